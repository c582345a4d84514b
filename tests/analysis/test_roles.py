"""Each `SKILL.md` has a role, and only an installed skill gets errors and warnings."""

import json

import pytest
from helpers import BROKEN_LINK, LINK_CHECK, TOKEN

NON_INSTALLED = [
    ("tests/fixtures/bread-plan", "fixture"),
    ("templates/bread-plan", "template"),
    ("docs/zh-CN/skills/bread-plan", "copy"),
    ("dist/skills/bread-plan", "copy"),
]


def get_roles(report):
    return {skill["path"]: skill["role"] for skill in report["skills"]}


@pytest.mark.parametrize(("directory", "role"), NON_INSTALLED)
def test_a_role_is_reported_and_lowers_findings_to_notes(directory, role, workspace):
    workspace.write_skill("skills/bread-plan")
    workspace.write_skill(directory, BROKEN_LINK)
    report = workspace.audit()
    assert get_roles(report) == {"skills/bread-plan": "installed", directory: role}
    assert [finding["severity"] for finding in report["findings"] if finding["check"] == LINK_CHECK] == ["note"]
    assert role in workspace.run("audit").out


@pytest.mark.parametrize(("directory", "role"), NON_INSTALLED)
def test_a_role_does_not_hide_a_secret(directory, role, workspace):
    workspace.write_skill("skills/bread-plan")
    workspace.write_skill(directory, f"Use {TOKEN}.\n")
    assert workspace.list_check_ids() == ["R-13/embedded-secret"]


def test_a_named_directory_is_installed(workspace):
    workspace.write_skill("tests/fixtures/bread-plan", BROKEN_LINK)
    assert workspace.list_check_ids("tests/fixtures/bread-plan") == [LINK_CHECK]


@pytest.mark.parametrize("directory", ["skills/testing/bread-plan", "docs/zh-CN/skills/bread-plan", "skills/test"])
def test_a_category_or_a_skill_without_an_original_is_installed(directory, workspace):
    workspace.write_skill(directory)
    assert get_roles(workspace.audit()) == {directory: "installed"}


def test_a_manifest_overrides_the_directory_name(workspace):
    workspace.write_skill("templates/bread-plan")
    workspace.write(".claude-plugin/plugin.json", json.dumps({"name": "bakery", "skills": ["./templates/bread-plan"]}))
    assert get_roles(workspace.audit()) == {"templates/bread-plan": "installed"}


def test_a_sub_document_needs_no_frontmatter_but_its_links_are_checked(workspace):
    workspace.write_skill("bread-plan", "Read `steps/shape/SKILL.md`.\n")
    workspace.write("bread-plan/steps/shape/SKILL.md", BROKEN_LINK)
    assert get_roles(workspace.audit())["bread-plan/steps/shape"] == "sub-document"
    assert workspace.list_check_ids() == [LINK_CHECK]
