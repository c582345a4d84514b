"""Planning and verifying fixes."""

import pytest
from helpers import DESCRIPTION, build_skill_text

import skill_standardization as skillstd
from skill_standardization.core.changes import Create, Edit, Move
from skill_standardization.fixers.edits import replace_text

ENTRY = "bread-plan/SKILL.md"


def replace_marker(text, *others):
    return lambda entry, span: [replace_text(entry, span.start, span.end, text), *others]


def replace_marker_and_text(old, new):
    def build_changes(entry, span):
        start = entry.data.index(old.encode())
        return [replace_text(entry, span.start, span.end, "done"), replace_text(entry, start, start + len(old), new)]

    return build_changes


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        (lambda *_: [Edit(ENTRY, 7, 0, b"MARX", b"done")], "line 7 does not contain the expected text"),
        (lambda *_: [Edit(ENTRY, 99, 0, b"MARK", b"done")], "line 99 does not contain the expected text"),
        (lambda *_: [Edit(ENTRY, 6, 1, b"MARK", b"done")], "line 6 is shorter than expected"),
        (replace_marker("MARK again"), "it would not resolve the finding"),
        (replace_marker("[it](gone.md)"), "it would cause R-23/"),
        (replace_marker("```"), "it would change the Markdown structure at line 9"),
        (replace_marker("\udcff"), "the file would not be UTF-8"),
        (replace_marker_and_text("MIT", "[MIT"), "the frontmatter would not parse"),
        (replace_marker_and_text("---\n\n", "  or not\n---\n\n"), "it would also change the field `license`"),
        (replace_marker_and_text("MARK", "other"), "its edits overlap"),
        (replace_marker("done", Edit("bread-plan/mix.py", 1, 0, b"x", b"(")), "the script would not parse"),
        (replace_marker("done", Edit("bread-plan/link.py", 1, 0, b"x", b"y")), "`link.py` is a symlink"),
        (replace_marker("done", Create("bread-plan/mix.py", b"")), "`mix.py` already exists"),
        (replace_marker("done", Move("bread-plan/mix.py", ENTRY)), "`SKILL.md` already exists"),
        (replace_marker("done", Create("../outside.txt", b"")), "it would write outside the project"),
        (replace_marker("done", Create("bread-plan/mix.py/a", b"")), "`mix.py` is not a real directory"),
        (
            replace_marker("done", Create("bread-plan/a", b""), Create("bread-plan/a/b", b"")),
            "`b` would be both a file and a directory",
        ),
    ],
)
def test_an_invalid_fix_is_refused_with_its_reason(workspace, marker_fixer, changes, reason):
    workspace.write_skill(body="MARK\n\n# Plan\n", fields="license: MIT\n")
    workspace.write("bread-plan/mix.py", "x = 1\n")
    (workspace.root / "bread-plan/link.py").symlink_to("mix.py")
    before = workspace.snapshot()
    marker_fixer(changes)
    assert f"R-23/marker, because {reason}" in workspace.run("fix").out
    assert workspace.snapshot() == before
    assert not (workspace.root / ".standardization").exists()


def test_a_refused_fix_does_not_block_other_fixes(workspace, marker_fixer):
    path = workspace.write(ENTRY, build_skill_text("loaves", "MARK\n", description=DESCRIPTION))
    marker_fixer(replace_marker("[it](gone.md)"))
    assert workspace.run("fix", "--unsafe").out.count("Refused") == 1
    assert path.read_text() == build_skill_text(body="MARK\n")


def test_a_move_may_not_break_another_skill(workspace, marker_fixer):
    workspace.write_skill(body="MARK\n")
    workspace.write("bread-plan/notes.md", "# Notes\n")
    workspace.write_skill("oven", body="See [it](../bread-plan/notes.md).\n")
    marker_fixer(replace_marker("done", Move("bread-plan/notes.md", "bread-plan/references/notes.md")))
    assert "R-23/marker, because it would cause R-23/" in workspace.run("fix", "bread-plan").out


@pytest.mark.parametrize(
    "names",
    [
        {".claude/skills/rye": "rye", ".agents/skills/rye": "dark-rye"},
        {".claude/skills/rye": "light-rye", ".agents/skills/rye": "dark-rye"},
        {"rye": "spelt", "spelt": "rye"},
        {"rye": "dark-rye", "spelt": "rye"},
    ],
)
@pytest.mark.parametrize("one_at_a_time", [False, True])
def test_no_fix_makes_two_skills_share_a_name(workspace, names, one_at_a_time):
    for directory, name in names.items():
        workspace.write_skill(directory, name=name)
    for path in names if one_at_a_time else ["."]:
        workspace.run("fix", "--unsafe", path)
    assert len({skill["name"] for skill in workspace.audit()["skills"]}) == 2


def test_a_finding_revealed_by_a_fix_does_not_refuse_the_fix(workspace):
    path = workspace.write(ENTRY, build_skill_text("loaves", description=DESCRIPTION.replace("Plans", "Plans:")))
    initial_ids = workspace.list_check_ids()
    assert skillstd.fix().refused == []
    assert 'description: "Plans: loaves' in path.read_text()
    assert len(initial_ids) == len(workspace.list_check_ids()) == 1
    assert workspace.list_check_ids() != initial_ids


@pytest.mark.parametrize(("depth", "expected_body"), [(1, "x"), (3, "x"), (4, "(x)")])
def test_overlapping_fixes_are_applied_in_at_most_three_rounds(workspace, marker_fixer, depth, expected_body):
    path = workspace.write_skill(body="(" * depth + "x" + ")" * depth + "\n")
    marker_fixer(
        lambda entry, span: [
            replace_text(entry, span.start, span.end, entry.data[span.start + 1 : span.end - 1].decode())
        ],
        pattern=b"|".join(rb"\({%d}x\){%d}" % (count, count) for count in range(1, 5)),
    )
    out = workspace.run("fix").out
    assert path.read_text() == build_skill_text(body=expected_body + "\n")
    assert ("it still overlaps other fixes after 3 rounds" in out) == (depth > 3)


def test_a_fix_does_not_assign_a_name_used_in_another_directory(workspace):
    workspace.write_skill("breads/rye", "# Rye bread\n")
    workspace.write_skill("drinks/rye", "# Rye whisky\n", name="whisky")
    before = workspace.snapshot()
    assert "`breads/rye` already has that name" in workspace.run("fix", "--unsafe", "drinks").out
    assert workspace.snapshot() == before
