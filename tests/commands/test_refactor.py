"""`refactor`: state transitions, lost content, and recovery from a kill at each file system call."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from fault_injection import KILLED, NOT_REACHED, run_with_fault
from helpers import DESCRIPTION, build_skill_text

ENTRY = "rye/SKILL.md"
VERSION = "metadata:\n  version: 1.2.3\n"
BROKEN_LINK = "Read [the timings](gone.md) first.\n"
SECTION = "## Shaping\n\nFold the dough twice and rest it under a damp cloth.\n"
CODE = "```text\nflour 500 water 350 salt 10\n```\n"
LINK = "[the mill](https://example.com/mill)"
BODY = (
    f"# Rye\n\n{BROKEN_LINK}\n{SECTION}\n## Mixing\n\n"
    f"Weigh everything before you start, and buy the flour fresh each week from {LINK}. "
    f"Stir with a wooden spoon until no dry patch is left in the bowl.\n\n{CODE}"
)
NOTES = "Ovens differ, so check the crust after thirty minutes.\n"
START_OPTIONS = ("--profile", "portable")
REFACTOR_DIRECTORY = ".standardization/skill-standardization/data/refactor"


def run_refactor(workspace, *options):
    return workspace.run("refactor", "rye", *options)


def write_invalid_skill(workspace, fields=VERSION):
    """Write a skill with a name mismatch, which has a fixer, and a broken link, which needs a manual edit."""
    workspace.write_skill("rye", BODY, fields, name="other").chmod(0o640)
    workspace.write("rye/notes.txt", NOTES)


def edit_entry(workspace, old, new=""):
    text = (workspace.root / ENTRY).read_text()
    assert old in text
    workspace.write(ENTRY, text.replace(old, new))


def fix_broken_link(workspace):
    edit_entry(workspace, BROKEN_LINK, "Mind the clock.\n")


def list_findings(result):
    return [finding for brief in result.json["briefs"] for finding in brief["findings"]]


def list_state_files(workspace):
    return list(workspace.root.glob(f"{REFACTOR_DIRECTORY}/*/lock.json"))


def assert_done(workspace, result, version="1.3.0"):
    assert (result.code, "[DONE]" in result.out, list_state_files(workspace)) == (0, True, []), result
    assert f"version: {version}\n" in (workspace.root / ENTRY).read_text()
    assert (workspace.root / "rye/references/changelog.md").read_text().count("## [") == 1


@pytest.fixture
def blocked(workspace):
    write_invalid_skill(workspace)
    assert run_refactor(workspace, *START_OPTIONS).code == 3
    return workspace


def test_an_automatically_fixable_skill_is_done_in_one_run(workspace):
    workspace.write_skill("rye", fields=VERSION, name="other")
    result = run_refactor(workspace, *START_OPTIONS, "--bump", "major")
    assert_done(workspace, result, "2.0.0")
    assert "version 1.2.3" in result.out and "version 2.0.0" in result.out
    assert workspace.list_check_ids() == []


def test_refactor_blocks_with_text_and_json_briefs_and_resumes(workspace):
    write_invalid_skill(workspace)
    result = run_refactor(workspace, *START_OPTIONS, "--bump", "patch")
    assert result.code == 3
    for stream in (result.out, result.err):
        assert "[BLOCKED]" in stream and "skillstd refactor rye --continue" in stream
    assert "name: rye\n" in (workspace.root / ENTRY).read_text()
    directory = list_state_files(workspace)[0].parent
    assert (
        BROKEN_LINK in (directory / "briefs.txt").read_text() and (directory / "briefs.txt").read_text() in result.out
    )

    result = run_refactor(workspace, "--continue", "--format", "json")
    assert (result.code, result.json["state"], "[BLOCKED]" in result.err) == (3, "blocked", True)
    assert result.json == json.loads((directory / "briefs.json").read_text())
    [brief] = result.json["briefs"]
    assert (brief["path"], brief["start_line"], brief["end_line"], brief["text"]) == (
        ENTRY,
        10,
        10,
        BROKEN_LINK.strip(),
    )
    assert [finding["check"] for finding in brief["findings"]] == ["R-23/broken-link"]
    assert brief["constraints"]
    fix_broken_link(workspace)
    assert_done(workspace, run_refactor(workspace, "--continue"), "1.2.4")
    assert not directory.exists()


def test_the_default_profile_is_contract_and_abort_removes_created_files(workspace):
    write_invalid_skill(workspace)
    before = workspace.snapshot()
    result = run_refactor(workspace, "--format", "json")
    assert (result.code, json.loads(list_state_files(workspace)[0].read_text())["profile"]) == (3, "contract")
    assert "refactor/lost-content" not in {finding["check"] for finding in list_findings(result)}
    assert (run_refactor(workspace, "--abort").code, workspace.snapshot()) == (0, before)


@pytest.mark.parametrize("options", [["--continue"], ["--abort"], ["--continue", "--abort"]])
def test_continue_and_abort_require_a_started_refactor(workspace, options):
    write_invalid_skill(workspace)
    before = workspace.snapshot()
    assert (run_refactor(workspace, *options).code, workspace.snapshot()) == (2, before)


def test_a_second_start_prints_how_to_continue(blocked):
    before = blocked.snapshot(), list_state_files(blocked)[0].read_bytes()
    result = run_refactor(blocked)
    assert result.code == 3
    assert all("[BLOCKED]" in stream and "rye --continue" in stream for stream in (result.out, result.err))
    assert (blocked.snapshot(), list_state_files(blocked)[0].read_bytes()) == before


@pytest.mark.parametrize(
    ("old", "new", "expected_text"),
    [
        (None, None, "this file"),
        (SECTION, "", "Shaping"),
        (SECTION, f"<!--\n{SECTION}-->\n", "Shaping"),
        (CODE, "", "flour 500"),
        (LINK, "the mill", "https://example.com/mill"),
    ],
    ids=["file", "section", "commented out", "code block", "link"],
)
def test_lost_content_blocks_until_it_is_waived(blocked, old, new, expected_text):
    fix_broken_link(blocked)
    edit_entry(blocked, old, new) if old else (blocked.root / "rye/notes.txt").unlink()
    result = run_refactor(blocked, "--continue", "--format", "json")
    [loss] = list_findings(result)
    assert (result.code, loss["check"]) == (3, "refactor/lost-content")
    assert expected_text in loss["message"]
    assert blocked.run("waive", loss["id"], "--category", "accepted", "--reason", "The owner wants it gone.").code == 0
    assert_done(blocked, run_refactor(blocked, "--continue"))


def test_deleting_the_whole_skill_is_lost_content(blocked):
    shutil.rmtree(blocked.root / "rye")
    result = run_refactor(blocked, "--continue", "--format", "json")
    assert result.code == 3, result
    assert "refactor/lost-content" in {finding["check"] for finding in list_findings(result)}


def test_moved_content_is_not_lost_content(blocked):
    fix_broken_link(blocked)
    edit_entry(blocked, SECTION, "See [shaping](references/shaping.md).\n")
    edit_entry(blocked, CODE, NOTES)
    blocked.write("rye/references/shaping.md", f"{SECTION}\n{CODE}")
    (blocked.root / "rye/notes.txt").unlink()
    assert_done(blocked, run_refactor(blocked, "--continue"))


@pytest.mark.parametrize(
    ("overrides", "code"),
    [
        ({"lowest": {}, "stalls": 0, "bumping_to": "1.2.3", "state": "done"}, 3),
        ({"backup": {}, "inventory": {}}, 2),
        ({"inventory": {"rye/notes.txt": None}}, 2),
        ({"profile": "contract"}, 2),
        ({"skill": "oat"}, 2),
        ({"version": 99}, 2),
    ],
    ids=str,
)
def test_an_edited_state_file_cannot_complete_the_refactor(blocked, overrides, code):
    fix_broken_link(blocked)
    (blocked.root / "rye/notes.txt").unlink()
    [state_path] = list_state_files(blocked)
    state_path.write_text(json.dumps(json.loads(state_path.read_text()) | overrides))
    before = blocked.snapshot()
    assert (run_refactor(blocked, "--continue").code, blocked.snapshot()) == (code, before)
    if code == 3:
        blocked.write("rye/notes.txt", NOTES)
        assert_done(blocked, run_refactor(blocked, "--continue"))


def test_three_consecutive_runs_without_progress_stop_the_refactor(workspace):
    workspace.write_skill("rye", f"# Rye\n\n{BROKEN_LINK}\n[More](lost.md)\n", VERSION)
    assert [run_refactor(workspace, *options).code for options in (START_OPTIONS, ["--continue"], ["--continue"])] == [
        3,
        3,
        3,
    ]
    fix_broken_link(workspace)
    edited = workspace.snapshot()
    results = [run_refactor(workspace, "--continue") for _ in range(4)]
    assert [result.code for result in results] == [3, 3, 3, 1]
    assert all("[STOPPED]" in stream and "person" in stream for stream in (results[-1].out, results[-1].err))
    assert workspace.snapshot() == edited
    workspace.write("rye/lost.md", "# More\n")
    assert_done(workspace, run_refactor(workspace, "--continue"))


def test_a_missing_version_blocks_the_refactor(workspace):
    workspace.write_skill("rye")
    result = run_refactor(workspace, *START_OPTIONS, "--format", "json")
    assert (result.code, [finding["check"] for finding in list_findings(result)]) == (3, ["refactor/version"])
    workspace.write_skill("rye", fields=VERSION)
    assert_done(workspace, run_refactor(workspace, "--continue"))


@pytest.mark.parametrize("removed", ["rye/notes.txt", ENTRY, "rye"])
def test_abort_restores_the_skill_and_undo_recovers_the_edits(workspace, removed):
    write_invalid_skill(workspace)
    before = workspace.snapshot()
    run_refactor(workspace, *START_OPTIONS)
    fix_broken_link(workspace)
    workspace.write("rye/drafts/new.md", "# New\n")
    (shutil.rmtree if removed == "rye" else os.remove)(workspace.root / removed)
    edited = workspace.snapshot()
    result = run_refactor(workspace, "--abort")
    assert (result.code, workspace.snapshot(), list_state_files(workspace)) == (0, before, []), result
    assert not (workspace.root / "rye/drafts").exists()
    assert (workspace.run("undo").code, workspace.snapshot()) == (0, edited)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("stage", ["start", "continue", "finish", "abort"])
def test_refactor_recovers_from_a_kill_at_each_step(workspace, monkeypatch, stage):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    write_invalid_skill(workspace)
    original = workspace.snapshot()
    if stage != "start":
        run_refactor(workspace, *START_OPTIONS)
    if stage == "continue":
        edit_entry(workspace, "name: rye", "name: other")
    elif stage != "start":
        fix_broken_link(workspace)
    options = {"start": START_OPTIONS, "abort": ["--abort"]}.get(stage, ["--continue"])
    saved = shutil.copytree(workspace.root, workspace.root.parent / "saved")
    code, expected = run_refactor(workspace, *options).code, workspace.snapshot()
    assert code == (3 if stage in ("start", "continue") else 0)
    for step in count(1):
        for path in workspace.root.iterdir():
            shutil.rmtree(path)
        shutil.copytree(saved, workspace.root, dirs_exist_ok=True)
        child_code = run_with_fault(["refactor", "rye", *options], "killed", step)
        if child_code == NOT_REACHED:
            break
        assert child_code == KILLED, step
        if list_state_files(workspace):
            assert run_refactor(workspace, "--abort" if stage == "abort" else "--continue").code == code, step
        elif stage == "start":
            assert run_refactor(workspace, *START_OPTIONS).code == code, step
        assert (workspace.snapshot(), len(list_state_files(workspace))) == (expected, code == 3), step
        if code == 3:
            assert (run_refactor(workspace, "--abort").code, workspace.snapshot()) == (0, original), step
    assert step > 15


# The format of the first release. Do not update it: later releases must read it unchanged.
VERSION_1_STATE = """
{"version": 1, "skill": "rye", "profile": "portable", "bump": "patch", "backup": {"rye/SKILL.md": {"content":
 "LS0tCm5hbWU6IG90aGVyCmRlc2NyaXB0aW9uOiBQbGFucyBsb2F2ZXMgZnJvbSBhIGJha2VyJ3Mgc2NoZWR1bGUuIFVzZSB3aGVuIHRoZSB1
c2VyIGFza3Mgd2hlbiB0byBtaXgsIHNoYXBlIG9yIGJha2UuCm1ldGFkYXRhOgogIHZlcnNpb246IDEuMi4zCi0tLQoKIyBSeWUKClJlYWQgW3
RoZSB0aW1pbmdzXShnb25lLm1kKSBmaXJzdC4K", "mode": 420}}, "inventory": {"rye/SKILL.md": "LS0tCm5hbWU6IHJ5ZQpkZXN
jcmlwdGlvbjogUGxhbnMgbG9hdmVzIGZyb20gYSBiYWtlcidzIHNjaGVkdWxlLiBVc2Ugd2hlbiB0aGUgdXNlciBhc2tzIHdoZW4gdG8gbWl4L
CBzaGFwZSBvciBiYWtlLgptZXRhZGF0YToKICB2ZXJzaW9uOiAxLjIuMwotLS0KCiMgUnllCgpSZWFkIFt0aGUgdGltaW5nc10oZ29uZS5tZCk
gZmlyc3QuCg=="}, "outside": [], "lowest": {"R-23/broken-link rye/SKILL.md": 1}, "stalls": 0, "bumping_to": nul
l, "checksum": "e184b2994ac3c886651da475229f9e3731b5c4c8bb08a4c412c117882a6c3ab7"}
"""


@pytest.mark.parametrize("option", ["--continue", "--abort"])
def test_a_version_1_state_file_is_still_readable(workspace, option):
    workspace.write_skill("rye", "# Rye\n\nMind the clock.\n", VERSION)
    workspace.write(f"{REFACTOR_DIRECTORY}/bfac1a423031/lock.json", VERSION_1_STATE.replace("\n", ""))
    result = run_refactor(workspace, option)
    if option == "--continue":
        assert_done(workspace, result, "1.2.4")
    else:
        assert (result.code, (workspace.root / ENTRY).read_text()) == (
            0,
            build_skill_text("other", f"# Rye\n\n{BROKEN_LINK}", VERSION, DESCRIPTION),
        )


# The format of the second release, which added `unmanaged`.
VERSION_2_STATE = VERSION_1_STATE.replace('"version": 1,', '"version": 2, "unmanaged": {},')


@pytest.mark.parametrize("stored_text", [VERSION_1_STATE, VERSION_2_STATE], ids=["version 1", "version 2"])
def test_an_old_state_file_gets_a_block_status_on_continue(workspace, stored_text):
    workspace.write_skill("rye", f"# Rye\n\n{BROKEN_LINK}", VERSION)
    path = workspace.write(f"{REFACTOR_DIRECTORY}/bfac1a423031/lock.json", stored_text.replace("\n", ""))
    result = run_refactor(workspace, "--format", "json")
    assert (result.code, result.json["state"], result.json["blocked"]) == (3, "waiting", None)
    result = run_refactor(workspace, "--continue", "--format", "json")
    assert (result.code, result.json["blocked"]["checks"]) == (3, {"R-23/broken-link": 1})
    assert json.loads(path.read_text())["version"] == 3
    assert run_refactor(workspace, "--abort").code == 0
    assert "name: other\n" in (workspace.root / ENTRY).read_text()


def test_the_block_status_keeps_its_start_time_and_has_the_current_reason(blocked):
    [path] = list_state_files(blocked)
    record, since = json.loads(path.read_text()), "2020-01-02T03:04:05Z"
    assert abs(datetime.now(UTC) - datetime.fromisoformat(record["blocked"]["since"])) < timedelta(minutes=5)
    record["blocked"]["since"] = since
    path.write_text(json.dumps(record))
    assert f"Blocked since {since}. Reason: findings of R-23/broken-link." in run_refactor(blocked).out
    (blocked.root / "rye/notes.txt").unlink()
    results = [run_refactor(blocked, "--continue", "--format", "json") for _ in range(3)]
    checks = {"R-23/broken-link": 1, "refactor/lost-content": 1}
    assert results[0].json["blocked"] == {"reason": "findings", "since": since, "checks": checks}
    assert results[2].json["blocked"] == {"reason": "no-progress", "since": since, "checks": checks}
    assert f"Blocked since {since}. Reason: no progress on" in results[2].err
