"""The waiver file, `waive` and `baseline`."""

import json
from pathlib import Path

import jsonschema
import pytest
from helpers import LINK_CHECK, TOKEN

import skill_standardization

WAIVER_FILE = ".skillstd-waivers.json"
SCHEMA = json.loads((Path(skill_standardization.__file__).parent / "data/schemas/waivers.schema.json").read_text())
BROKEN_LINK = "See [the rye notes](rye.md).\n"
OTHER_BROKEN_LINK = "See [the spelt notes](spelt.md).\n"


def read_waivers(workspace):
    record = json.loads((workspace.root / WAIVER_FILE).read_bytes())
    jsonschema.validate(record, SCHEMA)
    return record["waivers"]


def run_baseline(workspace, *arguments):
    result = workspace.run("baseline", *arguments)
    assert result.code == 0, result.err
    return read_waivers(workspace)


def waive_finding(workspace, check=LINK_CHECK, *arguments, category="accepted", reason="Made at build time"):
    id = next(finding["id"] for finding in workspace.audit(*arguments)["findings"] if finding["check"] == check)
    result = workspace.run("waive", id, "--category", category, "--reason", reason, *arguments)
    assert result.code == 0, result.err
    return id


def list_unused_waivers(workspace, *arguments):
    return [(entry["check"], entry["line"]) for entry in workspace.audit(*arguments)["unused_waivers"]]


def test_after_a_baseline_only_new_findings_fail(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    assert workspace.run("audit").code == 1
    assert [(entry["check"], entry["category"]) for entry in run_baseline(workspace)] == [(LINK_CHECK, "baseline")]
    assert workspace.run("audit").code == 0
    before = workspace.snapshot()
    assert "up to date" in workspace.run("baseline").out
    assert workspace.snapshot() == before
    workspace.write_skill(body=OTHER_BROKEN_LINK + BROKEN_LINK)
    assert [finding["context"] for finding in workspace.audit()["findings"]] == [OTHER_BROKEN_LINK.strip()]
    assert workspace.list_check_ids("--no-waivers") == [LINK_CHECK, LINK_CHECK]


@pytest.mark.parametrize("category", ["false-positive", "undecidable", "accepted"])
def test_waive_accepts_one_finding(workspace, category):
    workspace.write_skill(body=BROKEN_LINK + OTHER_BROKEN_LINK)
    waive_finding(workspace, category=category)
    assert [(entry["category"], entry["reason"]) for entry in read_waivers(workspace)] == [
        (category, "Made at build time")
    ]
    assert [finding["context"] for finding in workspace.audit()["findings"]] == [OTHER_BROKEN_LINK.strip()]


@pytest.mark.parametrize(
    "arguments",
    [
        ["ID", "--category", "baseline", "--reason", "x"],
        ["ID", "--category", "accepted", "--reason", " "],
        ["ID", "--category", "accepted"],
        ["ID", "--reason", "x"],
        ["0" * 12, "--category", "accepted", "--reason", "x"],
    ],
)
def test_waive_needs_a_finding_a_category_and_a_reason(workspace, arguments):
    workspace.write_skill(body=BROKEN_LINK)
    id = workspace.audit()["findings"][0]["id"]
    assert workspace.run("waive", *(id if word == "ID" else word for word in arguments)).code == 2
    assert not (workspace.root / WAIVER_FILE).exists()


def test_waive_replaces_the_earlier_waiver(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    id = workspace.audit()["findings"][0]["id"]
    run_baseline(workspace)
    for reason in ("First", "First", "Second"):
        assert workspace.run("waive", id, "--category", "accepted", "--reason", reason).code == 0
        assert [entry["reason"] for entry in read_waivers(workspace)] == [reason]


@pytest.mark.parametrize(
    ("old", "new"), [(b"See", b"# Plan\n\nKnead.\n\nSee"), (b"\n", b"\r\n"), (b"See ", b" See   "), (b").\n", b").")]
)
def test_a_waiver_survives_moves_spacing_and_line_endings(workspace, old, new):
    path = workspace.write_skill(body=BROKEN_LINK)
    waive_finding(workspace)
    path.write_bytes(path.read_bytes().replace(old, new))
    assert (workspace.list_check_ids(), list_unused_waivers(workspace)) == ([], [])


@pytest.mark.parametrize("lines", [["Knead it."] * 600, ["Knead the dough, and rest it. " * 8] * 300])
def test_converting_to_crlf_lapses_no_contract_waiver(workspace, lines):
    path = workspace.write_skill(
        body="# Plan\n\n\n\n* a\n- b\n\n```\nx\n```\n\n" + "\n".join(lines) + "\n" + BROKEN_LINK
    )
    run_baseline(workspace, "--profile", "contract")
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert [finding["message"] for finding in workspace.audit("--profile", "contract")["findings"]] == []


def test_a_lapsed_finding_returns_with_its_reason(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    waive_finding(workspace)
    workspace.write_skill(body=OTHER_BROKEN_LINK + BROKEN_LINK.replace("See", "Always read"))
    assert [finding["lapsed_reason"] for finding in workspace.audit()["findings"]] == [None, "Made at build time"]
    for format in ("text", "concise"):
        assert "its waiver expired: Made at build time" in " ".join(
            workspace.run("audit", "--format", format).out.split()
        )
    workspace.write_skill(body=BROKEN_LINK.replace("See", "Always read"))
    waive_finding(workspace, reason="Still so")
    assert [entry["reason"] for entry in read_waivers(workspace)] == ["Still so"]


@pytest.mark.parametrize("accept", [run_baseline, waive_finding])
def test_a_duplicate_of_a_waived_finding_is_reported(workspace, accept):
    workspace.write_skill(body=BROKEN_LINK)
    accept(workspace)
    workspace.write_skill(body=BROKEN_LINK + "\n" + BROKEN_LINK)
    assert workspace.list_check_ids() == [LINK_CHECK]
    assert len(run_baseline(workspace)) == 2
    assert workspace.list_check_ids() == []


@pytest.mark.parametrize(("lines", "reasons"), [(590, []), (600, []), (601, ["Made at build time"])])
def test_a_size_finding_returns_when_the_file_grows(workspace, lines, reasons):
    workspace.write_skill(body="Knead.\n" * 600)
    waive_finding(workspace, "R-17/too-long")
    workspace.write_skill(body="Shape.\n" * lines)
    assert [finding["lapsed_reason"] for finding in workspace.audit()["findings"]] == reasons


@pytest.mark.parametrize("body", ["Fixed.\n", f"<!-- skillstd: ignore {LINK_CHECK} -->\n{BROKEN_LINK}", None])
def test_unused_waivers_are_reported_and_pruned(workspace, body):
    path = workspace.write_skill("rye", BROKEN_LINK)
    workspace.write_skill("spelt", OTHER_BROKEN_LINK)
    waive_finding(workspace, LINK_CHECK, "rye")
    waive_finding(workspace, LINK_CHECK, "spelt", reason="Still valid")
    workspace.write_skill("rye", body) if body else path.unlink()
    assert list_unused_waivers(workspace) == [(LINK_CHECK, None)]
    assert workspace.run("audit").code == 0
    assert "Made at build time" in workspace.run("baseline").out
    assert [entry["reason"] for entry in read_waivers(workspace)] == ["Still valid"]


@pytest.mark.parametrize("path", ["rye", "rye/SKILL.md"])
def test_baseline_keeps_the_waivers_of_other_skills(workspace, path):
    paths = [workspace.write_skill(directory, BROKEN_LINK) for directory in ("rye", "rye-two", "gone")]
    run_baseline(workspace)
    paths[2].unlink()
    workspace.write_skill("rye")
    workspace.write_skill("rye-two")
    assert list_unused_waivers(workspace, path) == [(LINK_CHECK, None)]
    assert [entry["skill"] for entry in run_baseline(workspace, path)] == ["gone", "rye-two"]


@pytest.mark.parametrize(
    ("check", "waive_options", "baseline_options"),
    [
        (LINK_CHECK, [], ["--select", "R-01"]),
        (LINK_CHECK, [], ["--ignore", LINK_CHECK]),
        (LINK_CHECK, [], ["--host", "claude-upload"]),
        ("R-01/unknown-field", ["--host", "claude-upload"], []),
        ("R-01/unknown-field", ["--host", "claude-upload"], ["--host", "codex", "--select", "R-01"]),
        ("R-08/missing", ["--profile", "contract"], []),
        ("R-08/missing", ["--select", "R-08"], ["--select", "R-23"]),
        ("R-10/expected-version", ["--expect-version", "2.0.0"], ["--profile", "contract"]),
    ],
)
def test_options_never_prune_a_valid_waiver(workspace, check, waive_options, baseline_options):
    workspace.write_skill(body="## Steps\n\n" + BROKEN_LINK, fields="version: 1.0.0\nargument-hint: day\n")
    waive_finding(workspace, check, *waive_options)
    [waiver] = read_waivers(workspace)
    assert waiver in run_baseline(workspace, *baseline_options)


def test_a_file_that_was_not_checked_keeps_its_waivers(workspace):
    workspace.write_skill(body="See [the notes](notes.md).\n")
    workspace.write("bread-plan/notes.md", BROKEN_LINK)
    waive_finding(workspace)
    [waiver] = read_waivers(workspace)
    workspace.write("bread-plan/notes.md", BROKEN_LINK + "Knead.\n" * 3_000_000)
    assert (workspace.list_check_ids(), list_unused_waivers(workspace)) == (["R-01/unreadable"], [])
    assert waiver in run_baseline(workspace)


def test_fix_skips_waived_findings(workspace):
    path = workspace.write_skill(body="See [a](Rye.md).\n\nSee [b](Spelt.md).\n")
    for name in ("rye", "spelt"):
        workspace.write(f"bread-plan/{name}.md", "# Notes\n")
    waive_finding(workspace, "R-23/path-spelling")
    assert workspace.run("fix").code == 0
    assert path.read_text().endswith("See [a](Rye.md).\n\nSee [b](spelt.md).\n")
    assert workspace.run("fix", "--no-waivers").code == 0
    assert "[a](rye.md)" in path.read_text()


def test_secrets_are_never_written_to_the_waiver_file(workspace):
    workspace.write_skill(body=f"Use {TOKEN} with [it](gone.md).\n\nSee [it]({TOKEN}.md).\n", fields=f"{TOKEN}: 1\n")
    waive_finding(workspace, "R-13/embedded-secret", reason=f"{TOKEN} is revoked")
    assert "[redacted] is revoked" in [entry.get("reason") for entry in run_baseline(workspace)]
    assert TOKEN[4:16] not in (workspace.root / WAIVER_FILE).read_text()
    assert workspace.list_check_ids() == []


# Users have committed files like this one. If the test fails, fix the code and keep the digests.
VERSION_1 = """{"version": 1, "waivers": [
  {"path": "bread-plan/.DS_Store", "check": "R-22/junk-file", "digest": "e3b0c44298fc1c14",
   "category": "baseline", "skill": "bread-plan"},
  {"path": "bread-plan/SKILL.md", "check": "R-05/mismatch", "digest": "26c6ca296d45d892",
   "category": "baseline", "skill": "bread-plan"},
  {"path": "bread-plan/SKILL.md", "check": "R-17/too-long", "digest": "5ea44c3961f16643",
   "category": "baseline", "skill": "bread-plan", "size": 608},
  {"path": "bread-plan/SKILL.md", "check": "R-23/broken-anchor", "digest": "ee915d9bdf93ae50",
   "category": "baseline", "skill": "bread-plan"},
  {"path": "bread-plan/SKILL.md", "check": "R-23/broken-link", "digest": "e91c8623794f5d83",
   "category": "accepted", "skill": "bread-plan", "reason": "Made at build time"}
]}"""


def test_a_version_1_file_still_matches(workspace):
    workspace.write_skill(body=BROKEN_LINK + "\nSee [the oven](#oven).\n" + "Knead.\n" * 600, name="loaf")
    workspace.write("bread-plan/.DS_Store", "x")
    assert len(workspace.audit()["findings"]) == VERSION_1.count("digest") == 5
    workspace.write(WAIVER_FILE, VERSION_1)
    assert (workspace.audit()["findings"], list_unused_waivers(workspace)) == ([], [])


ENTRY = {"path": "a", "check": LINK_CHECK, "digest": "0", "category": "baseline", "skill": "a"}
BAD_ENTRIES = [1, {}, ENTRY | {"x": 1}, ENTRY | {"size": "1"}, ENTRY | {"path": 1}, ENTRY | {"category": "accepted"}]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        *((text, "is corrupt") for text in ("", "{", "[]", '{"version": 1}', '{"version": true, "waivers": []}')),
        *((json.dumps({"version": 1, "waivers": [entry]}), "is corrupt") for entry in BAD_ENTRIES),
        ("{\n<<<<<<< HEAD\n", "merge conflict"),
        ('{"version": 2}', "newer release"),
    ],
)
def test_an_invalid_waiver_file_exits_2_and_is_not_modified(workspace, content, expected_message):
    workspace.write("bread-plan/SKILL.md", b"\xef\xbb\xbf" + workspace.write_skill(body=BROKEN_LINK).read_bytes())
    workspace.write(WAIVER_FILE, content)
    before = workspace.snapshot()
    for arguments in (["audit"], ["fix"], ["baseline"], ["waive", "0", "--category", "accepted", "--reason", "x"]):
        result = workspace.run(*arguments)
        assert (result.code, expected_message in result.err) == (2, True)
    assert workspace.snapshot() == before
    assert workspace.run("audit", "--no-waivers").code == 1


def test_rewriting_keeps_line_endings_and_empty_values(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    workspace.write(WAIVER_FILE, json.dumps({"version": 1, "waivers": [ENTRY | {"digest": ""}]}) + "\r\n")
    assert len(run_baseline(workspace, "bread-plan")) == 2
    content = (workspace.root / WAIVER_FILE).read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n")


@pytest.mark.parametrize(
    ("reason", "expected_code"),
    [
        *((reason, 2) for reason in ["x", "x y z", "xxxx yyyy", "n/a", "123 456", "test test", "...", "误报"]),
        *((reason, 2) for reason in ["This is a false positive.", "这是一个误报，可以忽略", "哈哈哈哈哈哈"]),
        *((reason, 0) for reason in ["The file is generated", "构建时生成", "示例路径", "由CI生成", "Файл создаётся"]),
    ],
)
def test_a_false_positive_waiver_needs_a_specific_reason(workspace, reason, expected_code):
    workspace.write_skill(body=BROKEN_LINK)
    id = workspace.audit()["findings"][0]["id"]
    result = workspace.run("waive", id, "--category", "false-positive", "--reason", reason)
    assert (result.code, (workspace.root / WAIVER_FILE).exists()) == (expected_code, expected_code == 0)


def test_a_stored_false_positive_waiver_with_a_short_reason_still_applies(workspace):
    workspace.write_skill(body=BROKEN_LINK + OTHER_BROKEN_LINK)
    waive_finding(workspace)
    stored_waiver = read_waivers(workspace)[0] | {"category": "false-positive", "reason": "x"}
    workspace.write(WAIVER_FILE, json.dumps({"version": 1, "waivers": [stored_waiver]}))
    waive_finding(workspace)
    assert (workspace.run("audit").code, stored_waiver in read_waivers(workspace)) == (0, True)


def test_waiving_a_cause_replaces_its_baseline_entries(workspace):
    for name in ("rye", "oat", "spelt"):
        workspace.write_skill(name, "See [the notes](../shared/notes.md).\n")
    [cause] = workspace.audit()["causes"]
    run_baseline(workspace)
    assert workspace.run("waive", cause["id"], "--category", "accepted", "--reason", "Generated.").code == 0
    assert [entry["category"] for entry in read_waivers(workspace)] == ["accepted"] * 3
