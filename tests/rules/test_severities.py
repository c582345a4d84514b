"""Severities that depend on the profile, and the fixes of notes that report a definite defect."""

import pytest
from helpers import BROKEN_LINK, build_fence, build_skill_text

from skill_standardization.rules.registry import list_builtin_checks

NESTED_FENCE = build_fence("Run:\n\n" + build_fence("ls") + "\nDone.", "markdown")
ROOT_RELATIVE_LINK = {
    "SKILL.md": build_skill_text(body="Read `references/rye.md` and `references/oven.md`.\n"),
    "references/rye.md": "See [the oven](references/oven.md).\n",
    "references/oven.md": "# Oven\n",
}


def build_files(**parts):
    return {"SKILL.md": build_skill_text(**parts)}


def write_files(workspace, files):
    for path, text in files.items():
        workspace.write(f"bread-plan/{path}", text)


SEVERITY_CASES = [
    ("R-01/compatibility-length", build_files(fields=f"compatibility: {'x' * 501}\n"), "warning", "error"),
    ("R-05/mismatch", build_files(name="rye"), "warning", "error"),
    ("R-20/hidden-character", build_files(body="Knead\u200b the dough.\n"), "note", "warning"),
    ("R-22/junk-file", build_files() | {".DS_Store": "x"}, "note", "warning"),
    ("R-23/broken-anchor", build_files(body="See [the steps](#steps).\n"), "note", "warning"),
    ("R-23/broken-link", build_files(body=BROKEN_LINK), "warning", "error"),
    ("R-23/broken-link", ROOT_RELATIVE_LINK, "note", "error"),
    ("R-23/broken-link", build_files(body="![A loaf](assets/loaf.png)\n"), "note", "error"),
    ("R-25/nested-fence", build_files(body=NESTED_FENCE), "note", "warning"),
    ("R-25/unclosed-fence", build_files(body="```bash\nls\n"), "note", "warning"),
    ("R-26/license-file", build_files(fields="license: See LICENSE.txt\n"), "note", "warning"),
]


@pytest.mark.parametrize(("check", "files", "portable_severity", "contract_severity"), SEVERITY_CASES)
def test_severity_depends_on_the_profile(workspace, check, files, portable_severity, contract_severity):
    write_files(workspace, files)
    for profile, expected_severity in (("portable", portable_severity), ("contract", contract_severity)):
        findings = workspace.audit("--select", check, "--profile", profile)["findings"]
        assert [finding["severity"] for finding in findings] == [expected_severity], profile


def test_each_contract_severity_has_a_case():
    tested_ids = {check for check, *_ in SEVERITY_CASES}
    assert {check.id for check in list_builtin_checks() if check.contract_severity} <= tested_ids


def test_the_contract_severity_applies_to_a_skill_that_declares_the_contract(workspace):
    workspace.write_skill("rye", BROKEN_LINK, "data_dir: ../.standardization/rye/\n")
    workspace.write_skill("spelt", BROKEN_LINK)
    findings = workspace.audit("--select", "R-23/broken-link")["findings"]
    assert [(finding["path"], finding["severity"]) for finding in findings] == [
        ("rye/SKILL.md", "error"),
        ("spelt/SKILL.md", "warning"),
    ]


def test_a_configured_severity_overrides_the_contract_severity(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    workspace.write("skillstd.toml", 'profile = "contract"\n[severity]\n"R-23/broken-link" = "note"\n')
    assert [finding["severity"] for finding in workspace.audit("--select", "R-23/broken-link")["findings"]] == ["note"]


@pytest.mark.parametrize(
    ("files", "path", "expected_text"),
    [
        (build_files(body="Knead\u200b the dough.\n"), "SKILL.md", "Knead the dough.\n"),
        (build_files(body="## Mix & rest\n\nSee [the steps](#mix-rest).\n"), "SKILL.md", "(#mix--rest)"),
        (build_files(body=NESTED_FENCE), "SKILL.md", "\n````markdown\n"),
        (ROOT_RELATIVE_LINK, "references/rye.md", "[the oven](oven.md)"),
    ],
    ids=["hidden-character", "broken-anchor", "nested-fence", "root-relative-link"],
)
def test_the_unsafe_fix_of_a_certain_note_needs_no_selection(workspace, files, path, expected_text):
    write_files(workspace, files)
    original_tree = workspace.snapshot()
    assert [finding["severity"] for finding in workspace.audit()["findings"]] == ["note"]
    assert workspace.run("fix").code == 0
    assert workspace.snapshot() == original_tree
    assert workspace.run("fix", "--unsafe").code == 0
    assert expected_text in (workspace.root / "bread-plan" / path).read_text(encoding="utf-8")
    assert workspace.audit()["findings"] == []


def test_the_unsafe_fix_of_an_uncertain_note_needs_selection(workspace):
    entry = workspace.write_skill(fields="hydration: high\n")
    original_tree = workspace.snapshot()
    assert workspace.run("fix", "--unsafe").code == 0
    assert workspace.snapshot() == original_tree
    assert workspace.run("fix", "--unsafe", "--select", "R-01/unknown-field").code == 0
    assert "metadata:\n  hydration: high\n" in entry.read_text(encoding="utf-8")
