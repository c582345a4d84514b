"""A change to one skill is reported in the skills that refer to it."""

import shutil

import pytest
from helpers import BROKEN_LINK

SIBLING_CHECK = "R-23/missing-sibling"


@pytest.fixture
def collection(workspace):
    workspace.write_skill("skills/bread-plan", "Then use the `oven-timer` skill.\n")
    workspace.write_skill("skills/oven-timer")
    workspace.commit()
    return workspace


@pytest.mark.parametrize("options", [["--staged"], ["--changed", "HEAD"]])
def test_a_rename_is_reported_in_an_unchanged_skill(options, collection):
    shutil.rmtree(collection.root / "skills/oven-timer")
    collection.write_skill("skills/bake-clock")
    collection.run_git("add", "-A")
    findings = collection.audit(*options)["findings"]
    assert [finding["path"] for finding in findings if finding["check"] == SIBLING_CHECK] == [
        "skills/bread-plan/SKILL.md"
    ]


def test_a_cached_result_follows_a_sibling_rename(collection):
    assert collection.list_check_ids() == []
    shutil.rmtree(collection.root / "skills/oven-timer")
    collection.write_skill("skills/oven-timers")
    assert collection.list_check_ids() == [SIBLING_CHECK]


def test_a_baseline_survives_moving_a_skill(workspace):
    workspace.write_skill("skills/bread-plan", BROKEN_LINK)
    workspace.commit()
    assert workspace.run("baseline").code == 0
    (workspace.root / "skills/baking").mkdir()
    workspace.run_git("mv", "skills/bread-plan", "skills/baking/bread-plan")
    assert workspace.list_check_ids() == []


@pytest.mark.parametrize(("body", "is_renamed"), [("Use the `oven-clock` skill.\n", False), ("# Plan\n", True)])
def test_a_fix_renames_a_skill_only_if_nothing_uses_its_name(body, is_renamed, workspace):
    workspace.write_skill("skills/bread-plan", body)
    entry_file = workspace.write_skill("skills/oven-timer", name="oven-clock")
    workspace.run("fix", "--unsafe", "--select", "R-05/mismatch")
    assert ("name: oven-timer" in entry_file.read_text()) == is_renamed


def test_a_configured_host_command_is_not_a_missing_sibling(workspace):
    workspace.write_skill("skills/bread-plan", "Then run `/cake-plans`.\n")
    workspace.write_skill("skills/cake-plan")
    assert "R-23/missing-sibling" in workspace.list_all_check_ids()
    workspace.write("skillstd.toml", '[vocabulary]\nbuiltin-commands = ["cake-plans"]\n')
    assert "R-23/missing-sibling" not in workspace.list_all_check_ids()
