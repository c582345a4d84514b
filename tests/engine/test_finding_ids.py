"""Finding ids are unique and stable."""

from helpers import BROKEN_LINK


def test_ids_are_unique_and_stable_when_lines_move(workspace):
    workspace.write_skill("oat", BROKEN_LINK)
    workspace.write_skill("rye", BROKEN_LINK * 2)
    before = workspace.audit()["findings"]
    workspace.write_skill("rye", "# Rye\n\n" + BROKEN_LINK * 2)
    after = workspace.audit()["findings"]
    assert [finding["line"] for finding in after] == [6, 8, 9]
    assert [finding["id"] for finding in after] == [finding["id"] for finding in before]
    assert len({finding["id"] for finding in after}) == 3


def test_ids_are_unique_across_projects(workspace):
    for project in ("one", "two", "three"):
        workspace.write(f"{project}/skillstd.toml", "")
        workspace.write_skill(f"{project}/rye", BROKEN_LINK)
    assert len({finding["id"] for finding in workspace.audit("one", "two", "three")["findings"]}) == 3
