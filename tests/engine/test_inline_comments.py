"""Suppressing findings with inline comments."""

import pytest
from helpers import LINK_CHECK

BROKEN_LINK = "See [the rye notes](rye.md).\n"
OTHER_BROKEN_LINK = "See [the spelt notes](spelt.md).\n"


def list_unused_waivers(workspace, *arguments):
    return [(entry["check"], entry["line"]) for entry in workspace.audit(*arguments)["unused_waivers"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("body", "finding_count", "expected_unused"),
    [
        (f"<!-- skillstd: ignore {LINK_CHECK} -->\n{BROKEN_LINK}{OTHER_BROKEN_LINK}", 1, []),
        (f"<!-- skillstd: ignore R-23 -- built later -->\n\n{BROKEN_LINK}", 0, []),
        (f"{BROKEN_LINK}{OTHER_BROKEN_LINK}\n<!-- skillstd: ignore-file {LINK_CHECK}-->\n", 0, []),
        (f"<!-- skillstd: ignore R-20, {LINK_CHECK} -->\n{BROKEN_LINK}", 0, [("R-20", 6)]),
        (f"<!-- skillstd: ignore {LINK_CHECK} -->\n<!-- skillstd: ignore R-20 -->\n{BROKEN_LINK}", 0, [("R-20", 7)]),
        (f"<!-- skillstd: ignore {LINK_CHECK} -->\nKnead.\n{BROKEN_LINK}", 1, [(LINK_CHECK, 6)]),
        (f"{BROKEN_LINK}\n<!-- skillstd: ignore {LINK_CHECK} -->", 1, [(LINK_CHECK, 8)]),
        (f"<!-- skillstd: ignore R-23/broken -->\n{BROKEN_LINK}", 1, [("R-23/broken", 6)]),
        (f"<!-- skillstd: ignore -->\n{BROKEN_LINK}", 1, [("", 6)]),
        (f"<!-- skillstd: ignore-file R-08 -->\n{BROKEN_LINK}", 1, []),
        (f"```md\n<!-- skillstd: ignore-file {LINK_CHECK} -->\n```\n{BROKEN_LINK}", 1, []),
        (f"# skillstd: ignore-file {LINK_CHECK}\n{BROKEN_LINK}", 1, []),
        (f"Write `<!-- skillstd: ignore-file {LINK_CHECK} -->`.\n{BROKEN_LINK}", 1, []),
    ],
)
def test_an_inline_comment_suppresses_only_its_target(workspace, body, finding_count, expected_unused, newline):
    path = workspace.write_skill(body=body)
    path.write_bytes(path.read_bytes().replace(b"\n", newline.encode()))
    assert (workspace.list_check_ids(), list_unused_waivers(workspace)) == (
        [LINK_CHECK] * finding_count,
        expected_unused,
    )
    assert workspace.list_check_ids("--no-waivers") == [LINK_CHECK] * body.count("See [")


def test_comments_apply_in_scripts_and_before_fences(workspace):
    workspace.write_skill(body="<!-- skillstd: ignore R-23 -->\n```bash\nls\npython scripts/gone.py\n```\n")
    workspace.write("bread-plan/scripts/mix.py", "# skillstd: ignore R-11\nopen('/Users/qk204/flour.csv')\n")
    assert (workspace.list_check_ids(), list_unused_waivers(workspace)) == ([], [])
    assert workspace.list_check_ids("--no-waivers") == ["R-23/missing-file", "R-11/personal-path"]


def test_fix_skips_findings_suppressed_by_comments(workspace):
    path = workspace.write_skill(body="<!-- skillstd: ignore R-23 -->\nSee [a](Rye.md).\n")
    workspace.write("bread-plan/rye.md", "# Notes\n")
    for options, link in (([], "(Rye.md)"), (["--no-waivers"], "(rye.md)")):
        assert workspace.run("fix", *options).code == 0
        assert link in path.read_text()


@pytest.mark.parametrize("comment", ["skillstd: disable R-23", "skillstd ignore R-23", "skillstd: ignore R-20 because"])
def test_a_malformed_comment_gets_the_correct_syntax(workspace, comment):
    workspace.write_skill(body=f"<!-- {comment} -->\nSee [the guide](missing.md).\n")
    result = workspace.run("audit")
    assert (result.code, "expected `skillstd: ignore ID -- reason`" in result.out) == (1, True)
