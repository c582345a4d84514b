"""`refactor --abort` deletes no file that its backup does not cover."""

import json

import pytest

STATE_DIRECTORY = ".standardization/skill-standardization/data"


@pytest.fixture
def refactoring(workspace):
    workspace.write_skill(body="Read [the guide](missing.md).\n")
    workspace.write("bread-plan/.gitignore", "notes.txt\n")
    workspace.write_skill("bread-plan/rye")
    workspace.write("bread-plan/rye/starter.txt", "Feed it daily.\n")
    workspace.commit()
    workspace.write("bread-plan/notes.txt", "The only copy.\n")
    assert workspace.run("refactor", "bread-plan", "--profile", "portable").code == 3
    workspace.write("bread-plan/new.txt", "Written during the refactor.\n")
    return workspace


@pytest.mark.parametrize(
    ("source", "target", "kept_name"),
    [
        (".gitignore", "ignore.txt", "notes.txt"),
        ("notes.txt", "moved.txt", "moved.txt"),
        ("rye/SKILL.md", "rye.md", "rye/starter.txt"),
    ],
)
def test_abort_keeps_a_file_that_the_backup_does_not_cover(refactoring, source, target, kept_name):
    skill = refactoring.root / "bread-plan"
    (skill / source).rename(skill / target)
    result = refactoring.run("refactor", "bread-plan", "--abort")
    assert (result.code, kept_name in result.out) == (0, True)
    assert ((skill / kept_name).exists(), (skill / "new.txt").exists()) == (True, False)


def test_abort_with_state_version_1_deletes_no_unknown_file(refactoring):
    [path] = refactoring.root.glob(f"{STATE_DIRECTORY}/refactor/*/lock.json")
    record = json.loads(path.read_text())
    del record["unmanaged"]
    path.write_text(json.dumps(record | {"version": 1}))
    refactoring.write("bread-plan/.gitignore", "")
    assert refactoring.run("refactor", "bread-plan", "--abort").code == 0
    assert (refactoring.root / "bread-plan/notes.txt").exists()
