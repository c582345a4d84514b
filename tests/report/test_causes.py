"""Findings are grouped by cause, and a cause can be fixed or waived as a whole."""

import pytest
from helpers import BROKEN_LINK, LINK_CHECK, TOKEN

import skill_standardization as skillstd

SKILL_COUNT = 6


@pytest.fixture
def collection(workspace):
    """Six skills with a wrong prefix in a link, and one with another kind of broken link and a wrong name."""
    workspace.write_skill("skills/oven", BROKEN_LINK, name="stove")
    for number in range(SKILL_COUNT):
        workspace.write_skill(f"skills/loaf{number}", f"See [it](../../tools{number}/oven/SKILL.md#no-heading).\n")
    workspace.commit()
    return workspace


def get_largest_cause():
    return max(skillstd.audit(".").causes, key=lambda cause: len(cause.findings))


@pytest.mark.parametrize("format", ["text", "markdown"])
def test_the_report_starts_with_the_largest_cause_and_its_command(format, collection):
    cause, output = get_largest_cause(), collection.run("audit", "--format", format).out
    assert output.index("6 findings in 6 skills") < output.index("missing.md")
    assert f"skillstd fix --unsafe --cause {cause.id}" in output
    assert [f"loaf{number}" in output for number in range(3)] == [True, True, False]
    assert "--format concise" in output


def test_a_title_keeps_only_the_values_that_all_findings_share(collection):
    cause = get_largest_cause()
    assert cause.title == "the link `…` has a wrong prefix for an existing skill"
    assert cause.guidance == "Change the link to `../oven/SKILL.md`."


def test_fix_changes_only_the_selected_cause(collection):
    collection.run("fix", "--unsafe", "--cause", get_largest_cause().id)
    assert "(../oven/SKILL.md#no-heading)" in (collection.root / "skills/loaf0/SKILL.md").read_text()
    assert collection.list_check_ids() == ["R-05/mismatch", LINK_CHECK]


def test_an_unknown_cause_is_a_usage_error(collection):
    assert collection.run("fix", "--cause", "0123abcd").code == 2
    assert collection.run("waive", "0123abcd", "--category", "accepted", "--reason", "Built.").code == 2


def test_waiving_a_cause_does_not_accept_a_later_finding(collection):
    assert collection.run("waive", get_largest_cause().id, "--category", "accepted", "--reason", "Built.").code == 0
    assert collection.audit()["summary"]["waived"] == SKILL_COUNT
    collection.write_skill("skills/roll", "See [it](../../oven/SKILL.md).\n")
    assert collection.list_check_ids().count(LINK_CHECK) == 2


def test_a_security_cause_cannot_be_waived_as_a_whole(workspace):
    workspace.write_skill(body=f"Use {TOKEN}.\n")
    result = workspace.run("waive", get_largest_cause().id, "--category", "accepted", "--reason", "Revoked.")
    assert result.code == 2
    assert workspace.list_check_ids() == ["R-13/embedded-secret"]


def test_a_link_with_two_plausible_targets_has_no_fix(workspace):
    workspace.write_skill("bakery/oven")
    workspace.write_skill("pizzeria/oven")
    workspace.write_skill("skills/loaf", "See [it](../../oven/SKILL.md).\n")
    workspace.commit()
    assert [finding["fix"] for finding in workspace.audit("--select", LINK_CHECK)["findings"]] == ["manual"]
