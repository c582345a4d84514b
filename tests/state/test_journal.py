"""The journal and `undo`."""

import json
import re
import sys

import pytest
from helpers import build_skill_text
from system_support import get_stored_mode, needs_file_modes

from skill_standardization.engine.fixes.planner import Planner

STATE_DIRECTORY = ".standardization/skill-standardization/data"
JOURNAL = f"{STATE_DIRECTORY}/journal"

# The format of the first release. Do not update it: later releases must read it unchanged.
VERSION_1 = """{"version": 1, "command": "fix --unsafe", "time": "2026-03-01 09:30:00", "groups": [[
{"path": "rye/old.md", "before": {"content": "b2xkDQo=", "mode": 416}, "after": null},
{"path": "rye/references/new.md", "before": null, "after": {"content": "bmV3DQo=", "mode": 493}}
]], "folders": ["rye/references"]}"""


def list_journal_files(workspace):
    return sorted(path.name for path in (workspace.root / JOURNAL).glob("*"))


def write_skill_with_bom(workspace, directory="rye"):
    return workspace.write(f"{directory}/SKILL.md", "\ufeff" + build_skill_text(directory))


def build_journal(path="rye/file", directories=(), mode=0o644):
    step = {"path": path, "before": {"content": "b2xk", "mode": mode}, "after": None}
    return json.dumps(
        {"version": 1, "command": "fix", "time": "then", "groups": [[step]], "folders": list(directories)}
    )


@needs_file_modes
def test_undo_restores_bytes_and_modes(workspace):
    text = build_skill_text("other", "```sh\n./scripts/mix.sh\n```").replace("\n", "\r\n")
    workspace.write("rye/skill.md", text).chmod(0o440)
    workspace.write("rye/scripts/mix.sh", "#!/bin/sh\n").chmod(0o640)
    before = workspace.snapshot()
    workspace.run("fix", "--unsafe")
    assert workspace.snapshot() == {
        "rye/SKILL.md": (text.replace("other", "rye").encode(), 0o440),
        "rye/scripts/mix.sh": (b"#!/bin/sh\n", 0o750),
    }
    assert workspace.run("undo").code == 0
    assert (workspace.snapshot(), list_journal_files(workspace)) == (before, [])
    assert workspace.run("undo").code == 2


@pytest.mark.parametrize(
    "edit",
    [
        lambda path: path.write_text("mine"),
        pytest.param(lambda path: path.chmod(0o600), marks=needs_file_modes),
        lambda path: path.unlink(),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
def test_undo_is_refused_and_lists_files_edited_after_the_run(workspace, edit):
    paths = [write_skill_with_bom(workspace, directory) for directory in ("oat", "rye", "spelt")]
    workspace.run("fix")
    for path in paths[1:]:
        edit(path)
    edited = workspace.snapshot()
    result = workspace.run("undo")
    assert (result.code, re.findall(r"\w+/SKILL.md", result.err)) == (1, ["rye/SKILL.md", "spelt/SKILL.md"])
    assert (workspace.snapshot(), list_journal_files(workspace)) == (edited, ["1.json"])


def test_runs_are_listed_and_can_be_undone_by_id(workspace):
    rye, oat = write_skill_with_bom(workspace), write_skill_with_bom(workspace, "oat")
    assert workspace.run("undo", "--list").out == "There is no run to undo.\n"
    workspace.run("fix", "rye")
    workspace.run("fix", "--unsafe")
    listed = re.sub(r"\d{4}-\S+ \S+", "TIME", workspace.run("undo", "--list").out)
    assert listed == "2  TIME  fix --unsafe (1 file)\n1  TIME  fix (1 file)\n"
    assert "Unknown run 3" in workspace.run("undo", 3).err
    assert workspace.run("undo", 1).out.startswith("Undid run 1 ")
    assert [path.read_bytes()[:3] for path in (rye, oat)] == [b"\xef\xbb\xbf", b"---"]
    assert list_journal_files(workspace) == ["2.json"]


def test_a_run_without_changes_creates_no_state(workspace):
    workspace.write_skill()
    assert [workspace.run(*command).code for command in (["fix"], ["undo"], ["undo", "--list"])] == [0, 2, 0]
    assert [path.name for path in workspace.root.iterdir()] == ["bread-plan"]


def test_git_ignores_the_journal(workspace):
    write_skill_with_bom(workspace)
    workspace.commit()
    workspace.run("fix")
    assert workspace.run_git("status", "--porcelain") == b" M rye/SKILL.md\n"


def test_the_last_twenty_runs_are_kept(workspace):
    for id in range(1, 22):
        workspace.write(f"{JOURNAL}/{id}.json", build_journal())
    write_skill_with_bom(workspace)
    workspace.run("fix")
    assert list_journal_files(workspace) == sorted(f"{id}.json" for id in range(3, 23))


@pytest.mark.parametrize("name", ["1.json", "1.pending.json", "1.undoing.json"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is corrupt"),
        (build_journal()[:-9], "is corrupt"),
        (b"\xff\x00\xfe", "is corrupt"),
        ("[]", "is corrupt"),
        (build_journal(mode="644"), "is corrupt"),
        (build_journal().replace("b2xk", "b2x!"), "is invalid"),
        ('{"version": 2}', "was written by a newer release"),
    ],
)
def test_an_unreadable_journal_is_reported_and_kept(workspace, name, content, message):
    workspace.write(f"{JOURNAL}/{name}", content)
    result = workspace.run("undo")
    assert result.code == 2
    assert f"{JOURNAL}/{name} {message}" in result.err
    assert (workspace.snapshot(), list_journal_files(workspace)) == ({}, [name])


def test_a_mode_may_be_an_integral_float(workspace):
    workspace.write(f"{JOURNAL}/1.json", build_journal(mode=416.0))
    assert workspace.run("undo").code == 0
    assert workspace.snapshot() == {"rye/file": (b"old", get_stored_mode(0o640))}


@pytest.mark.parametrize("name", ["1.json", "1.undoing.json"])
@pytest.mark.parametrize("is_directory", [False, True])
@pytest.mark.parametrize("path", ["../outside/x", "a/../../outside/x", "{}/x", "link/x", ".git/x", "a/.GIT/x", ""])
def test_unsafe_paths_in_a_journal_are_rejected(workspace, name, is_directory, path):
    outside = workspace.root.parent / "outside"
    outside.mkdir()
    (workspace.root / ".git").mkdir()
    (workspace.root / "link").symlink_to(outside)
    path = path.format(outside)
    workspace.write(f"{JOURNAL}/{name}", build_journal(directories=[path]) if is_directory else build_journal(path))
    result = workspace.run("undo")
    assert result.code == 2
    assert "not a valid path inside the project" in result.err
    assert [*outside.iterdir(), *(workspace.root / ".git").iterdir(), *workspace.snapshot()] == []


def test_a_skill_modified_after_planning_is_not_written(workspace, monkeypatch):
    rye, oat = write_skill_with_bom(workspace), write_skill_with_bom(workspace, "oat")
    plan = Planner.plan

    def plan_then_edit(*arguments, **options):
        plans = plan(*arguments, **options)
        rye.write_text(build_skill_text("rye", "Mine.\n"))
        return plans

    monkeypatch.setattr(Planner, "plan", plan_then_edit)
    result = workspace.run("fix")
    assert result.code == 2
    assert "Did not modify rye: rye/SKILL.md changed after it was read." in result.out
    assert (rye.read_text(), oat.read_text()) == (build_skill_text("rye", "Mine.\n"), build_skill_text("oat"))
    assert "fix (1 file)" in workspace.run("undo").out


@needs_file_modes
def test_a_version_1_journal_is_still_readable(workspace):
    workspace.write("rye/references/new.md", "new\r\n").chmod(0o755)
    workspace.write(f"{JOURNAL}/7.json", VERSION_1)
    assert workspace.run("undo").out == "Undid run 7  2026-03-01 09:30:00  fix --unsafe (2 files).\n"
    assert workspace.snapshot() == {"rye/old.md": (b"old\r\n", 0o640)}
    assert not (workspace.root / "rye/references").exists()


def test_the_undo_hint_names_a_project_outside_the_working_directory(workspace, monkeypatch):
    path = workspace.write("their skills/rye/SKILL.md", b"\xef\xbb\xbf" + build_skill_text("rye").encode())
    before = path.read_bytes()
    workspace.write_skill("mine/oat")
    monkeypatch.chdir(workspace.root / "mine")
    argument = '"../their skills"' if sys.platform == "win32" else "'../their skills'"
    assert f"`skillstd undo --project {argument}`." in workspace.run("fix", "../their skills").out
    assert path.read_bytes() != before
    assert workspace.run("undo", "--project", "../their skills").code == 0
    assert path.read_bytes() == before
    monkeypatch.chdir(workspace.root / "their skills")
    assert "to undo, run `skillstd undo`." in workspace.run("fix").out
