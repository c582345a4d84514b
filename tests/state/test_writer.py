"""The write lock, and symlinks in the state directory."""

import os
import subprocess
import sys
from functools import partialmethod

import pytest
from helpers import build_skill_text

from skill_standardization.state.writer import TEMP_FILE_NAME, AtomicWriter

STATE_DIRECTORY = ".standardization/skill-standardization/data"
JOURNAL = f"{STATE_DIRECTORY}/journal"


def write_skill_with_bom(workspace, directory="rye"):
    return workspace.write(f"{directory}/SKILL.md", "\ufeff" + build_skill_text(directory))


# Prints a newline after planning, and waits for a line on standard input before it writes.
PAUSED_FIX = """
import sys
from skill_standardization.cli import run
from skill_standardization.state.journal import Journal
write = Journal.write
Journal.write = lambda *arguments: (print(flush=True), input(), write(*arguments))[-1]
sys.exit(run(["fix", sys.argv[1]]))
"""
LOCK_HOLDER = """
import os
from skill_standardization.state.writer import AtomicWriter
with AtomicWriter(os.getcwd()).lock():
    print(flush=True)
    input()
"""


def start_paused(program, *arguments):
    process = subprocess.Popen(
        [sys.executable, "-c", program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    )
    assert process.stdout.readline() == os.linesep.encode()
    return process


@pytest.mark.parametrize(("paths", "codes", "run_count"), [((".", "."), [0, 2], 1), (("rye", "oat"), [0, 0], 2)])
def test_concurrent_fixes_are_serialized(workspace, paths, codes, run_count):
    files = [write_skill_with_bom(workspace), write_skill_with_bom(workspace, "oat")]
    before = workspace.snapshot()
    processes = [start_paused(PAUSED_FIX, path) for path in paths]
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
    assert sorted(process.returncode for process in processes) == codes
    assert [path.read_text() for path in files] == [build_skill_text("rye"), build_skill_text("oat")]
    assert [workspace.run("undo").code for _ in range(run_count + 1)] == [0] * run_count + [2]
    assert workspace.snapshot() == before


def test_the_lock_is_released_when_its_process_dies(workspace, monkeypatch):
    monkeypatch.setattr(AtomicWriter, "lock", partialmethod(AtomicWriter.lock, timeout_seconds=0))
    path = write_skill_with_bom(workspace)
    with start_paused(LOCK_HOLDER) as lock_holder:
        blocked = workspace.run("fix")
        lock_holder.kill()
    assert blocked.code == 2
    assert "waiting for another skillstd process" in blocked.err
    assert (workspace.run("fix").code, path.read_text()) == (0, build_skill_text("rye"))


def test_a_read_only_temporary_file_of_an_earlier_run_is_removed(workspace):
    write_skill_with_bom(workspace)
    workspace.write(f"rye/{TEMP_FILE_NAME}", "").chmod(0o444)
    workspace.run("fix")
    assert {path: content for path, (content, _) in workspace.snapshot().items()} == {
        "rye/SKILL.md": build_skill_text("rye").encode()
    }


@pytest.mark.parametrize("symlink", [".standardization", STATE_DIRECTORY, JOURNAL, f"{STATE_DIRECTORY}/write.lock"])
def test_state_is_never_written_through_a_symlink(workspace, symlink):
    path = write_skill_with_bom(workspace)
    outside = workspace.root.parent / "outside"
    outside.mkdir()
    (workspace.root / symlink).parent.mkdir(parents=True, exist_ok=True)
    (workspace.root / symlink).symlink_to(outside / "lock" if symlink.endswith("lock") else outside)
    result = workspace.run("fix")
    assert result.code == 2
    assert "is a symlink" in result.err
    assert (list(outside.iterdir()), path.read_bytes()[:3]) == ([], b"\xef\xbb\xbf")
