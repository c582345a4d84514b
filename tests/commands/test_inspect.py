"""`inspect`, and the choice of a profile."""

import jsonschema
import pytest
from helpers import DESCRIPTION, TOKEN, build_skill_text

from skill_standardization import data
from skill_standardization.core.hosts import list_host_names

FIELDS = """\
license: MIT
metadata:
  version: "1.2.0"
  author: A baker
  tags: bread, plans
  data_dir: ../.standardization/bread-plan/data/
  external_data_dir: "true"
  sensitive_access: "false"
  critical_write: "false"
  permission_weight: LOW
"""
BODY = """\
# Bread plan

## Constraints

- Each plan must pass `scripts/plan.py`.
- Never skip `weigh_flour()`.
- You must not call `absent_check()`.
- Prefer rye.

## Triggers

**Use when**

- The user plans a loaf

**Do not use**

- For cakes

## Capabilities

| # | Task |
|---|---|
| 1 | Time the dough |

## Workflow

1. Run `python scripts/plan.py`.
"""
CHINESE = """\
# 面包计划

## 约束

- 必须先运行`scripts/plan.py`
- 禁止跳过发酵

## 触发条件

**正向触发**

- 安排烘焙时间

**否定条件**

- 制作蛋糕

## 核心能力

- 计算发酵时间

## 工作流程

### 称量面粉

先称量。
"""
SCRIPT = "bread-plan/scripts/plan.py"
IMPORTS = "import os, requests, subprocess\n"
FETCH = 'requests.get("https://example.com/rye")\n'


def inspect_json(workspace, *arguments, path="bread-plan"):
    result = workspace.run("inspect", path, "--format", "json", *arguments)
    assert result.code == 0, result.err
    jsonschema.validate(result.json, data.load("schemas/inspection.schema"))
    return result.json


def inspect_lines(workspace, *arguments):
    result = workspace.run("inspect", "bread-plan", *arguments)
    assert result.code == 0, result.err
    return [line.strip() for line in result.out.splitlines()]


def list_locations(evidence):
    return [(item["category"], item["path"], item["line"]) for item in evidence]


@pytest.fixture
def complete_skill(workspace):
    workspace.write_skill(body=BODY, fields=FIELDS)
    workspace.write(SCRIPT, IMPORTS + "def weigh_flour(): ...\n" + FETCH + 'os.environ["OVEN_TOKEN"]\n')


def test_each_layer_lists_its_declarations(workspace, complete_skill):
    layers = inspect_json(workspace)["layers"]
    assert [layer["gaps"] for layer in layers.values()] == [[]] * 5
    l1, l2, l3, l4, l5 = (layer["declared"] for layer in layers.values())
    assert list(l1.values()) == ["bread-plan", DESCRIPTION, "1.2.0", "A baker", "MIT", ["bread", "plans"]]
    assert list(l2.values()) == [["The user plans a loaf"], ["For cakes"], ["Time the dough"]]
    assert (l3["constraints"][3:], l3["critical_write"], l3["permission_weight"]) == (["Prefer rye."], False, "LOW")
    assert l4 == {"workflow": ["Run python scripts/plan.py."], "entry_points": ["scripts/plan.py"]}
    assert l5 == {"data_dir": "../.standardization/bread-plan/data/", "external_data_dir": True}


def test_undeclared_fields_are_listed_as_gaps(workspace):
    workspace.write_skill()
    assert {name: layer["gaps"] for name, layer in inspect_json(workspace)["layers"].items()} == {
        "L1": ["version", "author", "license", "tags"],
        "L2": ["triggers", "negative_triggers", "capabilities"],
        "L3": ["constraints", "sensitive_access", "critical_write", "permission_weight"],
        "L4": ["workflow"],
        "L5": ["data_dir", "external_data_dir"],
    }
    assert inspect_json(workspace)["coverage"] == {"constraints": [], "enforced": 0, "share": None}
    workspace.write(SCRIPT, "print(1)\n")
    assert "not declared: workflow and entry_points" in inspect_lines(workspace)


def test_a_workflow_in_prose_or_a_fence_is_not_a_gap(workspace):
    workspace.write_skill(body="## Workflow\n\n```bash\nbake --rye\n```\n\n## Capabilities\n\nTimes the dough.\n")
    layers = inspect_json(workspace)["layers"]
    assert layers["L4"]["declared"]["workflow"] == ["bake --rye"]
    assert layers["L2"]["declared"]["capabilities"] == ["Times the dough."]


def test_coverage_lists_the_checkpoint_of_each_constraint(workspace, complete_skill):
    coverage = inspect_json(workspace)["coverage"]
    checkpoints = [(item["line"], item["checkpoint"]) for item in coverage["constraints"]]
    assert checkpoints == [(20, "scripts/plan.py"), (21, "weigh_flour()"), (22, None)]
    assert (coverage["enforced"], coverage["share"]) == (2, 0.667)


def test_coverage_includes_tested_settings_and_all_rows_of_hard_rules(workspace):
    rules = [
        "Never skip proofing (`require_proofing`)",
        "Call `plan.py` first",
        "Stop at `attempts >= 3`",
        "Never change `attempts`",
        "Never set `oven_mode`",
        "Never leave `data_dir`",
    ]
    table = "| Rule |\n|---|\n" + "".join(f"| {rule} |\n" for rule in rules)
    workspace.write_skill(body=f"## Hard rules\n\n{table}\n- Background only\n")
    script = 'if options.get("require_proofing") and attempts >= 3 and data_dir.exists():\n    print("oven_mode")\n'
    workspace.write(SCRIPT, script)
    checkpoints = [item["checkpoint"] for item in inspect_json(workspace)["coverage"]["constraints"]]
    assert checkpoints == ["require_proofing", "scripts/plan.py", "attempts", None, None, None]


def test_detected_capabilities_are_listed_with_declared_ones(workspace, complete_skill):
    workspace.write("bread-plan/scripts/tidy.sh", "# curl is not used\nrm old.txt\n")
    workspace.write("bread-plan/scripts/bake.ps1", "Write-Host bake\n")
    inspection = inspect_json(workspace)
    assert [(row["declared"], list_locations(row["evidence"])) for row in inspection["capabilities"]] == [
        (False, [("sensitive_access", SCRIPT, 4)]),
        (False, []),
        (None, [("network_access", SCRIPT, 3)]),
        (None, []),
        (None, [("file_delete", "bread-plan/scripts/tidy.sh", 2)]),
    ]
    assert inspection["permission_weight"] == {"declared": "LOW", "computed": "unknown"}
    assert [entry["path"] for entry in inspection["not_checked"]] == ["bread-plan/scripts/bake.ps1"]


def test_text_output_summarizes_the_inspection(workspace, complete_skill):
    before, output_lines = workspace.snapshot(), inspect_lines(workspace)
    assert output_lines[0] == "bread-plan (bread-plan, contract profile)"
    assert {
        "tags: bread, plans",
        "Contract coverage: 2 of 3 hard constraints with a checkpoint (67%)",
        "[weigh_flour()] Never skip weigh_flour().",
        "Capabilities: computed permission weight HIGH, declared LOW",
        "sensitive_access: detected, declared false",
        "file_delete: not detected",
        "codex         loads",
    } <= set(output_lines)
    assert workspace.snapshot() == before


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (build_skill_text(), "loads loads loads loads"),
        ("\ufeff" + build_skill_text(), "skipped loads skipped unknown"),
        (build_skill_text("rye-plan"), "skipped loads loads unknown"),
        (build_skill_text(fields="model: opus\n"), "skipped loads loads unknown"),
        ("---\nname: bread-plan\n---\n", "skipped degraded skipped unknown"),
        ("# Bread plan\n", "skipped unknown skipped unknown"),
        (build_skill_text(body="[Gone](gone.md)\n"), "loads loads loads loads"),
    ],
    ids=["clean", "bom", "mismatch", "host field", "no description", "no frontmatter", "broken link"],
)
def test_host_verdicts_do_not_depend_on_ignored_checks(workspace, text, expected):
    workspace.write("skillstd.toml", 'ignore = ["R-01", "R-04", "R-05"]\n')
    workspace.write("bread-plan/SKILL.md", text)
    rows = {row["host"]: row for row in inspect_json(workspace)["hosts"]}
    assert [rows[host]["verdict"] for host in ("spec", "claude-code", "codex", "cursor")] == expected.split()
    assert all(bool(row["reasons"]) == (row["verdict"] != "loads") for row in rows.values())


@pytest.mark.parametrize("content", [b"", b"\xff\xfe-\0", b"---\n- a\n---\n", b"---\nname: [a]\nmetadata: 3\n---\n"])
def test_an_invalid_entry_file_is_skipped_by_the_spec(workspace, content):
    workspace.write("bread-plan/SKILL.md", content)
    assert inspect_json(workspace)["hosts"][0]["verdict"] == "skipped"
    assert inspect_lines(workspace)[0].startswith("Unnamed skill")


def test_token_counts_are_estimated(workspace):
    workspace.write("bread-plan/SKILL.md", "---\nname: loaf\ndescription: 烤面包\n---\n" + "rye\n" * 50)
    workspace.write("bread-plan/references/flour.md", "面粉" * 600)
    workspace.write(SCRIPT, "print(1)\n")
    assert inspect_json(workspace)["tokens"] == {"listing": 4, "body": 50, "references": 1200}
    assert "Estimated tokens: 4 listing, 50 body, 1,200 references" in inspect_lines(workspace)


def test_chinese_sections_are_recognized(workspace):
    workspace.write_skill(body=CHINESE)
    workspace.write(SCRIPT, "print(1)\n")
    inspection = inspect_json(workspace)
    assert list(inspection["layers"]["L2"]["declared"].values()) == [["安排烘焙时间"], ["制作蛋糕"], ["计算发酵时间"]]
    assert inspection["layers"]["L4"]["declared"]["workflow"] == ["称量面粉"]
    assert inspection["coverage"]["share"] == 0.5
    assert "[none] 禁止跳过发酵" in inspect_lines(workspace)


@pytest.mark.parametrize("format", ["text", "json"])
@pytest.mark.parametrize("padding", [0, 35, 85])
def test_secrets_and_escape_sequences_are_not_printed(workspace, format, padding):
    workspace.commit()
    text = f"\x1b[2J\x9b\u202e{'x' * padding} {TOKEN}"
    workspace.write_skill(body=f"## Constraints\n\n- Never {text}\n", fields=f"allowed-tools: Bash({TOKEN})\n")
    workspace.write(SCRIPT, f'open("/etc/{text}", "w")\nopen(".ssh/{text}")\n')
    out = workspace.run("inspect", "bread-plan", "--since", "HEAD", "--format", format).out
    assert "[redacted]" in out
    assert [part for part in (TOKEN[:8], "\x1b", "\x9b", "\u202e") if part in out] == []


def test_a_path_with_one_outermost_skill_inspects_that_skill(workspace):
    workspace.write_skill()
    workspace.write_skill("bread-plan/templates/inner")
    assert (
        inspect_json(workspace, path="bread-plan/SKILL.md")["name"]
        == inspect_json(workspace, path=".")["name"]
        == "bread-plan"
    )
    result = workspace.run("inspect", "absent")
    assert (result.code, result.out, "absent" in result.err) == (2, "", True)


@pytest.mark.parametrize(
    ("new_source", "gained", "lost", "new_lines"),
    [
        (FETCH, [], [], []),
        ("\n\ndef main():\n    " + FETCH, [], [], []),
        (FETCH + 'subprocess.run(["ls"])\n', ["subprocess_call"], [], [3]),
        (FETCH.replace("rye", "oat"), [], [], [2]),
        (FETCH * 2, [], [], [3]),
        ("", [], ["network_access"], []),
    ],
    ids=["same", "moved", "new capability", "new URL", "repeated", "lost"],
)
def test_since_lists_gained_and_lost_capabilities(workspace, new_source, gained, lost, new_lines):
    workspace.write_skill()
    workspace.write(SCRIPT, IMPORTS + FETCH)
    workspace.commit()
    workspace.write(SCRIPT, IMPORTS + new_source)
    since = inspect_json(workspace, "--since", "main")["since"]
    assert (since["existed"], since["gained"], since["lost"]) == (True, gained, lost)
    assert [item["line"] for item in since["new_evidence"]] == new_lines
    output_lines = inspect_lines(workspace, "--since", "main")
    assert (output_lines[2], "the scan detected nothing new" in output_lines) == ("Since main", not new_lines)


def test_since_detects_a_change_on_a_later_line_of_a_call(workspace):
    workspace.write_skill()
    workspace.write(SCRIPT, IMPORTS + 'subprocess.run(\n    ["ls"]\n)\n')
    workspace.commit()
    workspace.write(SCRIPT, IMPORTS + 'subprocess.run(\n    ["make"]\n)\n')
    assert list_locations(inspect_json(workspace, "--since", "HEAD")["since"]["new_evidence"]) == [
        ("subprocess_call", SCRIPT, 2)
    ]


def test_since_reads_a_symlinked_script_at_the_revision(workspace):
    workspace.write_skill()
    workspace.write("common/fetch.py", IMPORTS + FETCH)
    (workspace.root / "common/latest.py").symlink_to("fetch.py")
    (workspace.root / "bread-plan/fetch.py").symlink_to("../common/latest.py")
    workspace.commit()
    workspace.write("common/fetch.py", IMPORTS + FETCH + 'os.remove("old")\n')
    assert inspect_json(workspace, "--since", "HEAD")["since"]["gained"] == ["file_delete"]


@pytest.mark.parametrize("directory", [".", "skills/面包 plan"])
def test_since_lists_newly_allowed_tools(workspace, directory):
    workspace.write_skill(directory, name="bread-plan", fields="allowed-tools: Read Bash(git log:*)\n")
    workspace.commit()
    workspace.write_skill(
        directory, name="bread-plan", fields="allowed-tools: [Read, 'Bash(git log:*)', 'Bash(git push:*)']\n"
    )
    assert inspect_json(workspace, "--since", "HEAD", path=directory)["since"]["new_allowed_tools"] == [
        "Bash(git push:*)"
    ]


def test_since_accepts_a_revision_without_the_skill(workspace, complete_skill):
    workspace.run_git("init", "-q", "-b", "main")
    workspace.run_git("commit", "-q", "--allow-empty", "-m", "Start")
    since = inspect_json(workspace, "--since", "HEAD")["since"]
    assert (since["existed"], since["gained"]) == (False, ["network_access", "sensitive_access"])
    assert "Since HEAD, where the skill did not exist" in inspect_lines(workspace, "--since", "HEAD")


@pytest.mark.parametrize("revision", ["nowhere", "HEAD~9", "--all", ""])
def test_since_rejects_an_unknown_revision(workspace, revision):
    workspace.write_skill()
    assert "not a git repository" in workspace.run("inspect", "bread-plan", f"--since={revision}").err
    workspace.commit()
    result = workspace.run("inspect", "bread-plan", f"--since={revision}")
    assert (result.code, result.out, "Unknown git revision" in result.err) == (2, "", True)


@pytest.mark.parametrize(
    ("fields", "files", "profile"),
    [
        ("", {}, "portable"),
        ("version: 1.0.0\n", {}, "portable"),
        ("data_dir: state/\n", {}, "contract"),
        ("metadata:\n  data_dir: state/\n", {}, "contract"),
        ("", {"bread-plan/_meta.json": '{"data_dir": "state/"}'}, "contract"),
        ("", {"bread-plan/_meta.json": '{"slug": "bread-plan"}'}, "portable"),
        ("", {"bread-plan/_meta.json": "{"}, "portable"),
        ("", {"skillstd.toml": 'profile = "contract"'}, "contract"),
        ("data_dir: state/\n", {"skillstd.toml": 'profile = "portable"'}, "portable"),
    ],
)
def test_the_profile_follows_the_configuration_and_data_dir(workspace, fields, files, profile):
    workspace.write_skill(fields=fields)
    for name, content in files.items():
        workspace.write(name, content)
    assert inspect_json(workspace)["profile"] == workspace.audit()["skills"][0]["profile"] == profile
    assert ("R-07/missing" in workspace.list_check_ids()) == (profile == "contract")


@pytest.mark.parametrize("name", ["scripts/knead.rb", "scripts/knead"])
def test_a_script_in_another_language_is_listed_as_not_checked(name, workspace):
    workspace.write_skill()
    workspace.write(f"bread-plan/{name}", "system('oven')\n")
    skipped = workspace.run("inspect", "bread-plan", "--format", "json").json["not_checked"]
    assert [entry["path"] for entry in skipped] == [f"bread-plan/{name}"]


@pytest.mark.parametrize("target", ["missing.md", "rate-limit.md"])
def test_every_host_skips_an_entry_file_that_is_a_dangling_symlink(workspace, target):
    """The word "limit" in `target` must not make the read error count as an exceeded size limit."""
    (workspace.root / "bread-plan").mkdir()
    (workspace.root / "bread-plan/SKILL.md").symlink_to(target)
    verdicts = {row["host"]: row["verdict"] for row in inspect_json(workspace)["hosts"]}
    assert verdicts == dict.fromkeys(list_host_names(), "skipped")
