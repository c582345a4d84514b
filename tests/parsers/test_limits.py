"""Large and deeply nested input, audited in a process with 1 GiB of memory and 5 s of CPU time."""

import json
from pathlib import Path

import pytest
from helpers import ROOT, TOKEN, build_skill_text, run_with_limits

from skill_standardization import data

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(30))


def audit_with_limits(workspace, files, *arguments):
    """Add `files` to the skill `oat`, and return its findings. The next skill must still be audited."""
    workspace.write_skill("oat")
    workspace.write_skill("rye", "[gone](gone.md)\n")
    for name, content in files.items():
        workspace.write(f"oat/{name}", content)
    out = run_with_limits("audit", "--no-cache", "--format", "json", *arguments).out
    findings = json.loads(out)["findings"]
    assert TOKEN not in out
    assert ("rye/SKILL.md", "R-23/broken-link") in [(finding["path"], finding["check"]) for finding in findings]
    return [finding for finding in findings if finding["path"].startswith("oat")]


def build_entry(body="", fields=""):
    return {"SKILL.md": build_skill_text("oat", body, fields)}


def repeat_numbered(text, count):
    return "".join(text.replace("@", str(number)) for number in range(count))


EXCEEDING_CASES = {
    "file size": (lambda: build_entry("a" * 5_000_000), "5,000,000 bytes"),
    "frontmatter size": (lambda: build_entry(fields=f"x: {'a' * 64_000}\n"), "64,000 bytes"),
    "YAML depth": (lambda: build_entry(fields=f"x: {'[' * 30_000}\n"), "40 levels of nesting"),
    "aliases": (lambda: build_entry(fields=ALIASES), "50,000 values"),
    "JSON depth": (lambda: {"_meta.json": "[" * 500_000}, "40 levels"),
    "JSON size": (lambda: {"_meta.json": "[" + "1," * 600_000 + "1]"}, "1,000,000 bytes of JSON"),
    "quotes": (lambda: build_entry(">" * 50_000), "100 levels of Markdown"),
    "list markers": (lambda: build_entry("- " * 500 + "a"), "100 levels of Markdown"),
    "list indents": (lambda: build_entry("".join("  " * n + "- a\n" for n in range(200))), "100 levels of Markdown"),
    "brackets": (lambda: build_entry("[" * 4_900_000), "100,000 lines"),
    "filled cells": (
        lambda: build_entry(("|a" * 900 + "\n" + "|-" * 900 + "\n" + "x\n" * 290 + "\n") * 20),
        "100,000 line",
    ),
    "file names": (lambda: build_entry("a.md " * 900_000), "10,000 file names"),
    "hidden": (lambda: build_entry("a\u200b" * 1_000_000), "50,000 invisible"),
    "files": (lambda: {f"assets/{n}": "" for n in range(5001)}, "5,000 files"),
    "directory depth": (lambda: {"a/" * 101 + "x.md": ""}, "100 directory levels"),
    "skill markup": (lambda: {f"{n}.md": "a_" * 99_000 for n in range(11)}, "1,000,000 lines"),
    "findings": (lambda: build_entry(repeat_numbered("[a](no@.md)\n", 600)), "500 in one file"),
}


@pytest.mark.parametrize("case", EXCEEDING_CASES)
def test_a_finding_names_the_limit(workspace, case):
    files, limit = EXCEEDING_CASES[case]
    findings = audit_with_limits(workspace, files(), *(["--profile", "contract"] if "JSON" in case else []))
    severities = [finding["severity"] for finding in findings if f"limit of {limit}" in finding["message"]]
    # The finding that counts the excess findings has their severity.
    assert severities == ["warning" if case == "findings" else "error"]


WITHIN_LIMIT_CASES = {
    "long line": (lambda: "中文" * 700_000 + " [a](no.md)" * 400, "R-23/broken-link", 400),
    "anchors": (lambda: repeat_numbered("[a](#x@)\n\n## h@\n\n", 3000) + "```\n", "R-23/broken-anchor", 501),
    "commands": (lambda: repeat_numbered("```sh\npython scripts/a@.py\n```\n\n", 4000), "R-23/missing-file", 501),
    "one block": (
        lambda: "```sh\n" + repeat_numbered("python scripts/a@.py\n", 4000) + "```\n",
        "R-23/missing-file",
        501,
    ),
    "one name": (lambda: repeat_numbered("Read references/@/a.md\n", 4000), "R-23/missing-file", 501),
    "unclosed fences": (lambda: "```sh\nx\n" * 10_000, "R-25/unclosed-fence", 501),
    "nested fences": (lambda: "```md\n```py\nx\n```\n```\n\n" * 2000, "R-25/nested-fence", 501),
    "backticks": (lambda: "`" * 90_000 + "x`\n", "R-25/unclosed-fence", 0),
    "emphasis": (lambda: "*a " * 30_000 + "see references/a.md " * 3000 + " a*" * 30_000, "R-23/missing-file", 501),
    "secrets": (lambda: f"{TOKEN} " * 20_000, "R-13/embedded-secret", 501),
    "comments": (lambda: "<!-- skillstd: ignore R-23 -->\n" * 20_000 + "[a](no.md)\n", "R-23/broken-link", 0),
    "JSON example": (lambda: "```json\n{" + "\n" * 40_000 + '"\\' * 40_000 + "\n```\n", "R-25/unclosed-fence", 0),
    "tables": (lambda: "| a | b |\n|-|-|\n|1|2|\n\n" * 4000, "R-01/unreadable", 0),
}


@pytest.mark.parametrize("case", WITHIN_LIMIT_CASES)
def test_large_documents_within_the_limits_are_checked(workspace, case):
    body, check, count = WITHIN_LIMIT_CASES[case]
    checks = [
        finding["check"] for finding in audit_with_limits(workspace, build_entry(body()), "--profile", "contract")
    ]
    assert (checks.count(check), checks.count("R-01/unreadable")) == (count, 0)


def build_manifest(values):
    return {".claude-plugin/plugin.json": json.dumps({"name": "oat"} | values)}


@pytest.mark.parametrize(
    ("build_files", "expected_text"),
    [
        (lambda: {".claude-plugin/plugin.json": '{"a":' * 100_000}, "limit of 40 levels"),
        (lambda: build_manifest({"keywords": ["a"] * 250_000}), "limit of 1,000,000 bytes of JSON"),
        (lambda: build_manifest({"skills": [f"./no{n}" for n in range(2000)]}), "limit of 500 in one file"),
        (lambda: build_manifest({"keywords": [1] * 5000}), "limit of 500 in one file"),
    ],
    ids=["depth", "size", "paths", "values"],
)
def test_a_large_manifest_gets_a_finding_that_names_the_limit(workspace, build_files, expected_text):
    assert any(expected_text in finding["message"] for finding in audit_with_limits(workspace, build_files()))


@pytest.mark.parametrize(
    ("rule", "entry", "expected_text"),
    [
        ("forbid = '(a+)+b|x'", {"body": ("a" * 50 + " x\n\n") * 10_000}, "limit of 500 in one file"),
        ('schema = "a.json"', {"fields": "x: [" + "a," * 25_000 + "]\n"}, "exceeds the step limit"),
    ],
    ids=["matches", "steps"],
)
def test_a_house_rule_stops_at_a_limit(workspace, rule, entry, expected_text):
    workspace.write("skillstd.toml", f'[[house-rules]]\nid = "own"\n{rule}\n')
    workspace.write("a.json", '{"properties": {"x": {"items": {"type": "string"}}}}')
    assert any(expected_text in finding["message"] for finding in audit_with_limits(workspace, build_entry(**entry)))


def test_notes_do_not_hide_a_warning_beyond_the_findings_limit(workspace):
    workspace.write_skill(body=repeat_numbered("[a](/site/@.html)\n", 510) + "[a](no.md)\n")
    [warning] = [finding for finding in workspace.audit()["findings"] if finding["severity"] == "warning"]
    assert warning["message"] == "the number of findings exceeds the limit of 500 in one file by 11"


def test_fix_continues_beyond_the_findings_limit(workspace):
    workspace.write("oat/rye.md", "# Rye\n")
    workspace.write_skill("oat", "[a](Rye.md)\n" * 700)
    assert run_with_limits("fix", "--unsafe", "--diff").out.count("+[a](rye.md)") == 700


def test_a_fix_that_exceeds_the_weight_limit_is_refused(workspace):
    workspace.write("oat/rye.md", "# Rye\n")
    workspace.write_skill("oat", "[a](Rye.md)\n" + "a\n" * 50_000)
    result = workspace.run("fix", "--diff")
    assert "exceeds the `fix-weight` limit of 50,000" in result.out + result.err


def iter_table_rows(limits, prefix=""):
    for name, value in limits.items():
        if isinstance(value, dict):
            yield from iter_table_rows(value, f"{prefix}{name}.")
        else:
            yield f"| `{prefix}{name}` | {value:,} |".replace(".|`", ".\\|`")


def test_each_limit_is_documented():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    paths = Path(data.__file__).parent.glob("*limits.json")
    rows = {path.stem: list(iter_table_rows(data.load(path.stem))) for path in paths}
    assert {"limits", "script-limits"} <= {name for name in rows if rows[name]}
    assert [row for name in rows for row in rows[name] if row not in page] == []


def test_hundreds_of_data_constants_are_each_reported(workspace):
    workspace.write_skill()
    workspace.write("bread-plan/scripts/mix.py", "".join(f"A{n}_DATA_DIR = 'data/x{n}'\n" for n in range(400)))
    assert len(workspace.list_check_ids("--select", "R-12/code-location")) == 400
