"""The files that a skill can reach do not depend on the working directory."""

import pytest


@pytest.mark.parametrize(
    "directory", ["skills/bread-plan", "bread-plan", ".claude/skills/bread-plan", "a/b/bread-plan"]
)
def test_a_skill_has_one_verdict_from_every_working_directory(workspace, monkeypatch, directory):
    workspace.write_skill(directory, "Read [one](../rye/guide.md) and [two](../../../../guide.md).\n")
    for working_directory in (
        workspace.root,
        workspace.root / directory,
        workspace.root.parent,
        (workspace.root / directory).parent,
    ):
        monkeypatch.chdir(working_directory)
        assert workspace.list_check_ids(workspace.root / directory) == ["R-23/broken-link"]


def test_a_symlink_of_a_standalone_skill_does_not_reach_its_parent(workspace):
    workspace.write_skill()
    workspace.write("private.md", "```sh\nprivate text\n")
    (workspace.root / "bread-plan/notes.md").symlink_to("../private.md")
    output = workspace.run("audit", "bread-plan", "--notes").out
    assert ("--follow-links" in output, "private" in output) == (True, False)
