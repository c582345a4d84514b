"""The journal is never stored inside a skill or a plugin."""

import shutil

import pytest
from helpers import TOKEN

STATE_DIRECTORY = ".standardization/skill-standardization/data"
FIXABLE = f"{TOKEN}\n\nRead [the guide](Guide.md).\n"


@pytest.mark.parametrize("marker", [None, "skillstd.toml", ".git/HEAD"])
def test_no_state_is_stored_in_a_standalone_skill(workspace, monkeypatch, marker):
    workspace.write_skill(body=FIXABLE)
    workspace.write("bread-plan/guide.md", "# Guide\n")
    if marker:
        workspace.write(f"bread-plan/{marker}", "")
    monkeypatch.chdir(workspace.root / "bread-plan")
    before = workspace.snapshot()
    assert "Fixed 1 finding" in workspace.run("fix").out
    assert not list(workspace.root.rglob(".standardization"))
    assert (workspace.run("undo").code, workspace.snapshot()) == (0, before)


def test_no_state_is_stored_in_a_plugin(workspace):
    workspace.write_skill("skills/bread-plan", FIXABLE)
    workspace.write("skills/bread-plan/guide.md", "# Guide\n")
    workspace.write(".claude-plugin/plugin.json", '{"name": "bakery"}')
    assert "Fixed 1 finding" in workspace.run("fix").out
    assert not (workspace.root / ".standardization").exists()


def test_a_journal_inside_a_skill_is_reported_moved_out_and_still_undone(workspace, monkeypatch):
    workspace.write_skill(body="Read [the guide](Guide.md).\n")
    workspace.write("bread-plan/guide.md", "# Guide\n")
    before = workspace.snapshot()
    workspace.run("fix")
    journal = (workspace.root / STATE_DIRECTORY / "journal/1.json").read_text().replace('"bread-plan/', '"')
    shutil.rmtree(workspace.root / ".standardization")
    workspace.write(f"bread-plan/{STATE_DIRECTORY}/journal/1.json", journal)
    monkeypatch.chdir(workspace.root / "bread-plan")
    assert workspace.list_check_ids() == ["R-22/junk-file"]
    assert "fix (1 file)" in workspace.run("undo", "--list").out
    assert (workspace.list_check_ids(), list(workspace.root.rglob(".standardization"))) == ([], [])
    assert (workspace.run("undo").code, workspace.snapshot()) == (0, before)
