"""`fix` and `undo` change each skill atomically, whichever file system call fails."""

import errno
import os
import shutil
from itertools import count, product

import pytest
from fault_injection import KILLED, NOT_REACHED, run_with_fault
from helpers import DESCRIPTION, build_skill_text

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
SKILLS = ("oat", "rye")


def build_rye_text(name):
    return build_skill_text(name, "```sh\n./scripts/mix.sh\n```\n", description=DESCRIPTION)


def write_skills(workspace):
    for path in workspace.root.iterdir():
        shutil.rmtree(path)
    workspace.write("oat/SKILL.md", build_skill_text("porridge"))
    workspace.write("rye/skill.md", build_rye_text("other")).chmod(0o640)
    workspace.write("rye/scripts/mix.sh", "#!/bin/sh\n")


def filter_skill_files(tree, skill):
    return {path: state for path, state in tree.items() if path.startswith(f"{skill}/")}


@pytest.mark.parametrize(
    ("command", "failure"),
    [*product(["fix --unsafe", "undo"], ["killed", "one write fails"]), ("fix --unsafe", "disk stays full")],
)
def test_each_skill_is_changed_atomically(workspace, monkeypatch, command, failure):
    command = command.split()
    # fsync matters only on power loss, and would dominate the run time.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    write_skills(workspace)
    before = workspace.snapshot()
    workspace.run("fix", "--unsafe")
    after = workspace.snapshot()
    workspace.run("undo")
    assert sorted(after) == ["oat/SKILL.md", "rye/SKILL.md", "rye/scripts/mix.sh"]
    assert after["rye/scripts/mix.sh"][1] & 0o100
    for step in count(1):
        write_skills(workspace)
        if command == ["undo"]:
            workspace.run("fix", "--unsafe")
        code = run_with_fault(command, failure, step)
        if code == NOT_REACHED:
            break
        assert code in ((KILLED,) if failure == "killed" else (0, 2)), step
        if code == 0:
            assert workspace.snapshot() == (before if command == ["undo"] else after), step
        assert workspace.run("undo", "--list").code == 0, step
        tree = workspace.snapshot()
        assert all(
            filter_skill_files(tree, skill) in (filter_skill_files(before, skill), filter_skill_files(after, skill))
            for skill in SKILLS
        ), step
        assert tree.keys() <= before.keys() | after.keys(), step
        assert {path.name for path in workspace.root.glob(".standardization/*/data/journal/*")} <= {"1.json"}, step
        assert workspace.run("undo").code == (2 if tree == before else 0), step
        assert workspace.snapshot() == before, step
    assert step > 15


@pytest.mark.parametrize(
    ("command", "expected_message"),
    [(["fix", "--unsafe"], "Run 1 was interrupted"), (["undo"], "The interrupted undo of run 1")],
    ids=["fix", "undo"],
)
def test_a_skill_partially_written_on_a_full_disk_is_reported_and_restored(
    workspace, monkeypatch, command, expected_message
):
    write_skills(workspace)
    if command == ["undo"]:
        workspace.run("fix", "--unsafe")
    replace = os.replace

    def replace_unless_in_rye(source, target):
        if "/rye/" in target:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace_unless_in_rye)
        result = workspace.run(*command)
    assert result.code == 2
    assert "The next `fix` or `undo` will restore them." in result.err
    result = workspace.run("fix", "--unsafe")
    assert (result.code, expected_message in result.out) == (0, True)
    assert (workspace.root / "rye/SKILL.md").read_text() == build_rye_text("rye")
