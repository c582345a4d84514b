"""Notes that follow one convention of a collection are merged."""

import pytest

FIELD_CHECK = "R-01/unknown-field"
SUMMARY = f"`--select {FIELD_CHECK}` lists 2 more like this"


def write_skills(workspace, skill_count, field="hydration"):
    for index in range(skill_count):
        workspace.write_skill(f"{field}-{index}", fields=f"{field}: high\n")


def list_findings(workspace, *options):
    return [finding for finding in workspace.audit(*options)["findings"] if finding["check"] == FIELD_CHECK]


def test_three_notes_are_merged_into_the_first(workspace):
    write_skills(workspace, 3)
    first = list_findings(workspace, "--select", FIELD_CHECK)[0]
    for _ in range(2):  # the second audit reads the cache
        [merged] = list_findings(workspace)
        assert (merged["id"], merged["message"]) == (first["id"], f"{first['message']}; {SUMMARY}")


def test_two_notes_are_not_merged(workspace):
    write_skills(workspace, 2)
    assert ["more like this" in finding["message"] for finding in list_findings(workspace)] == [False, False]


def test_each_convention_is_merged_separately(workspace):
    write_skills(workspace, 3, "hydration")
    write_skills(workspace, 3, "salinity")
    assert [finding["path"] for finding in list_findings(workspace)] == ["hydration-0/SKILL.md", "salinity-0/SKILL.md"]


@pytest.mark.parametrize(
    "options", [("--select", FIELD_CHECK), ("--select", "R-01"), ("--fail-on", "note")], ids=" ".join
)
def test_notes_are_not_merged_if_they_are_selected_or_fail_the_audit(workspace, options):
    write_skills(workspace, 3)
    assert ["more like this" in finding["message"] for finding in list_findings(workspace, *options)] == [False] * 3


def test_warnings_are_not_merged(workspace):
    write_skills(workspace, 3)
    workspace.write_severities({FIELD_CHECK: "warning"})
    assert [finding["severity"] for finding in list_findings(workspace)] == ["warning"] * 3


def test_notes_without_a_convention_are_not_merged(workspace):
    for index in range(3):
        workspace.write_skill(f"rye-{index}", "See [the steps](#steps).\n")
    assert [finding["check"] for finding in workspace.audit()["findings"]] == ["R-23/broken-anchor"] * 3
