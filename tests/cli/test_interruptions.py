"""Permission errors, full disks, closed pipes and signals give a message and an exit code, and lose no data."""

import errno
import os
import shutil
import signal
import subprocess
import sys
from functools import wraps

import pytest
from helpers import build_skill_text

from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.report import FORMATS
from skill_standardization.state.location import JOURNAL_DIRECTORY
from skill_standardization.state.writer import AtomicWriter

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, signals and non-UTF-8 file names")

SKILLS = ["oat", "rye"]
# Imports the modules before dropping privileges, because the unprivileged user may be unable to read them.
UNPRIVILEGED = """
import contextlib
from skill_standardization.cli import run
with open(os.devnull, "w") as null, contextlib.redirect_stdout(null), contextlib.redirect_stderr(null):
    run(["fix", "--diff", "--no-cache"]), run(["audit", "--no-cache"])
import filelock, skill_standardization.engine.cache
os.chmod("LOCKED", MODE)
if os.getuid() == 0:
    os.chroot('.')  # other users cannot access the ancestors of the project
    os.chdir('/')
    os.setuid(65534)
"""
INTERNAL_ERROR_CODE = 99
DETECT_INTERNAL_ERROR = f"""
import os, signal
from skill_standardization import SkillStdError
from skill_standardization.cli import main, skillstd
def invoke_or_exit(context, invoke=skillstd.invoke):
    try:
        return invoke(context)
    except (SkillStdError, OSError):
        raise
    except Exception:
        os._exit({INTERNAL_ERROR_CODE})
skillstd.invoke = invoke_or_exit
"""
CTRL_C = """
import gc, multiprocessing
from skill_standardization.engine import jobs
from skill_standardization.state.writer import AtomicWriter
def interrupt_before(owner, name, when=lambda *arguments: True):
    original = getattr(owner, name)
    def call(*arguments):
        if when(*arguments):
            os.killpg(0, signal.SIGINT)
        return original(*arguments)
    setattr(owner, name, call)
"""


@pytest.fixture
def initial_snapshot(workspace):
    for name in SKILLS:
        workspace.write(f"{name}/SKILL.md", "\ufeff" + build_skill_text(name))
    return workspace.snapshot()


def run_child(command, prelude="", **options):
    """Run `command` through the real entry point in a child process, after the Python code `prelude`."""
    program = f"{DETECT_INTERNAL_ERROR}\n{prelude}\nmain()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    arguments = [sys.executable, "-c", program, *command.split()]
    process = subprocess.run(arguments, text=True, timeout=60, start_new_session=True, **options)
    assert process.returncode != INTERNAL_ERROR_CODE and "Traceback" not in (process.stderr or ""), process.stderr
    return process


@pytest.mark.parametrize(
    ("command", "denied_path", "mode", "code", "message"),
    [
        ("audit", "rye", 0, 1, "rye: the directory cannot be read: permission denied"),
        ("audit rye", "rye", 0, 2, "rye: the directory cannot be read: permission denied"),
        ("audit", "rye/SKILL.md", 0, 1, "permission denied"),
        ("fix", ".", 0o555, 2, "Permission denied"),
    ],
)
def test_permission_errors_are_reported_and_change_nothing(
    workspace, initial_snapshot, command, denied_path, mode, code, message
):
    prelude = UNPRIVILEGED.replace("LOCKED", denied_path).replace("MODE", str(mode))
    original_mode = (workspace.root / denied_path).stat().st_mode
    process = run_child(f"{command} --no-cache", prelude)
    (workspace.root / denied_path).chmod(original_mode)
    assert (process.returncode, message in process.stdout + process.stderr, workspace.snapshot()) == (
        code,
        True,
        initial_snapshot,
    ), process


@pytest.mark.parametrize("command", ["audit", "audit --format html", "fix", "baseline", "inspect rye"])
@pytest.mark.parametrize("method_name", ["list_entries", "read"])
def test_a_skill_deleted_during_the_run_is_reported(workspace, initial_snapshot, monkeypatch, command, method_name):
    workspace.commit()
    original = getattr(DiskFileSystem, method_name)

    @wraps(original)  # the access log records the name of the method
    def delete_skill_and_call(files, path, *rest):
        if path.startswith("rye"):
            shutil.rmtree(workspace.root / "rye", ignore_errors=True)
        return original(files, path, *rest)

    monkeypatch.setattr(DiskFileSystem, method_name, delete_skill_and_call)
    result = workspace.run(*command.split())
    assert not (workspace.root / "rye").exists()
    assert command == "baseline" or "no such file" in result.out + result.err, result


@pytest.mark.parametrize("in_git", [False, True])
def test_every_command_accepts_file_names_that_are_not_utf8(workspace, in_git):
    name = os.fsdecode(b"caf\xe9")
    workspace.write(f"{name}/SKILL.md", "\ufeff" + build_skill_text("cafe"))
    workspace.write(f"{name}/references/{name}.md", "See [it](gone.md).\n")
    workspace.write(f"{name}/scripts/{name}.py", "import subprocess\nsubprocess.run(['ls'])\n")
    workspace.write(".gitignore", "ignored\n")
    workspace.write_skill("ignored")
    if in_git:
        workspace.run_git("init", "-q")
    assert [skill["path"] for skill in workspace.audit()["skills"]] == [name]
    initial_snapshot = workspace.snapshot()
    for command, code in [
        *((f"audit --format {format} --output ../report", 1) for format in FORMATS),
        ("audit --workers 2", 1),
        (f"inspect {name}", 0),
        ("fix --diff --output ../report", 1),
        ("fix", 1),
        ("undo", 0),
    ]:
        result = workspace.run(*command.split())
        assert (result.code, result.exception) == (code, None), (command, result.err)
    assert workspace.snapshot() == initial_snapshot
    assert (workspace.run("baseline").code, workspace.run("audit").code) == (0, 0)


def test_a_named_pipe_below_a_non_utf8_directory_does_not_block(workspace, initial_snapshot):
    workspace.commit()
    os.mkfifo(workspace.write(os.fsdecode(b"caf\xe9/a/b/note"), "").with_name(".gitignore"))
    assert run_child("audit").returncode == 1


def test_a_project_directory_name_may_be_non_utf8(workspace):
    name = os.fsdecode(b"caf\xe9")
    workspace.write_skill(f"{name}/skills/rye")
    workspace.run_git("init", "-q", name)
    assert [skill["name"] for skill in workspace.audit(name)["skills"]] == ["rye"]


@pytest.mark.parametrize("command", ["audit", "fix --diff", "fix"])
@pytest.mark.parametrize(
    ("is_disk_full", "reason"), [(True, "No space left on device"), (False, "the reader closed the pipe")]
)
def test_unwritable_standard_output_exits_2(workspace, initial_snapshot, command, is_disk_full, reason):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as device, open(writer, "w") as pipe:
        process = run_child(command, stdout=device if is_disk_full else pipe)
    assert (process.returncode, process.stderr) == (2, f"skillstd: Cannot write to standard output: {reason}.\n")
    workspace.run("undo")
    assert workspace.snapshot() == initial_snapshot


def test_the_exit_code_is_set_without_usable_output_streams(initial_snapshot):
    with open("/dev/full", "w") as device:
        assert run_child("audit", stdout=device, stderr=device).returncode == 2
    assert run_child("audit", preexec_fn=lambda: (os.close(1), os.close(2))).returncode == 1


@pytest.mark.parametrize("command", ["audit", "fix --diff"])
def test_a_report_file_on_a_full_disk_exits_2(workspace, initial_snapshot, command):
    result = workspace.run(*command.split(), "--output", "/dev/full")
    assert (result.code, result.err) == (2, "skillstd: Cannot write /dev/full: No space left on device.\n")


@pytest.mark.parametrize("command", ["fix", "baseline", "refactor rye"])
def test_a_full_disk_changes_nothing(workspace, initial_snapshot, monkeypatch, command):
    def raise_disk_full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    result = workspace.run(*command.split())
    assert (result.code, "No space left on device" in result.err, workspace.snapshot()) == (2, True, initial_snapshot)


@pytest.mark.parametrize(
    ("command", "interrupt_arguments"),
    [
        ("audit --workers 1", "jobs, 'check_skill'"),
        ("audit --workers 2", "jobs, 'check_skill', lambda skill, config: skill.folder_name == 'oat'"),
        ("audit --workers 2", "gc, 'freeze', lambda: multiprocessing.parent_process() is not None"),
        ("fix", "AtomicWriter, 'write', lambda _, path, state: path == 'rye/SKILL.md'"),
    ],
)
def test_ctrl_c_exits_130_and_loses_no_data(workspace, initial_snapshot, command, interrupt_arguments):
    process = run_child(command, f"{CTRL_C}interrupt_before({interrupt_arguments})")
    assert (process.returncode, process.stderr.splitlines()[-1]) == (130, "skillstd: interrupted.")
    if command == "fix":
        assert "undo --list" in process.stderr
        assert [workspace.snapshot()[path] == initial_snapshot[path] for path in sorted(initial_snapshot)] == [
            False,
            True,
        ]
        assert workspace.run("undo").code == 0
    assert workspace.snapshot() == initial_snapshot


def test_audit_reports_an_interrupted_fix(workspace, initial_snapshot):
    kill = CTRL_C.replace("os.killpg(0, signal.SIGINT)", "os._exit(9)")
    prelude = kill + "interrupt_before(AtomicWriter, 'write', lambda _, path, state: path == 'oat/SKILL.md')"
    assert run_child("fix", prelude).returncode == 9
    [entry] = workspace.audit()["not_checked"]
    assert (entry["path"], "`skillstd undo`" in entry["reason"]) == (f"{JOURNAL_DIRECTORY}/1.pending.json", True)
    assert AtomicWriter(str(workspace.root)).list_names(JOURNAL_DIRECTORY) == ["1.pending.json"]
    assert (workspace.run("undo").code, workspace.audit()["not_checked"], workspace.snapshot()) == (
        0,
        [],
        initial_snapshot,
    )


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_workers_exit_when_the_parent_is_killed(initial_snapshot, start_method):
    prelude = f"""
from skill_standardization.commands import audit
from skill_standardization.engine import workers
workers.START_METHOD = {start_method!r}
audit.start_audit_stage = lambda *arguments: lambda: os.kill(os.getpid(), signal.SIGKILL)
"""
    # The workers inherit the output pipes, so `run_child` returns only after they exit.
    assert run_child("audit --workers 2 --no-cache", prelude).returncode == -signal.SIGKILL
