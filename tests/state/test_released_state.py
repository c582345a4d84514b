"""Waivers, journals and refactor states that release 0.1.0 wrote still work. `releases/record.py` recorded them."""

import json
import sys
from pathlib import Path

import pytest
from state.releases.record import read_tree, write_tree

RELEASE_DIRECTORY = Path(__file__).parent / "releases" / "0.1.0"
WAIVER_FILE = ".skillstd-waivers.json"
TIDE_DIRECTORY = "skills/tide-table"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the recordings have POSIX file modes")


def restore_recording(workspace, name):
    recording = json.loads((RELEASE_DIRECTORY / f"{name}.json").read_bytes())
    write_tree(workspace.root, recording["tree"])
    workspace.run_git("init", "-q")
    return recording


def read_project_tree(workspace):
    return {path: file for path, file in read_tree(workspace.root).items() if "/skill-standardization/" not in path}


def read_waivers(workspace):
    return json.loads((workspace.root / WAIVER_FILE).read_bytes())["waivers"]


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_waiver_still_applies(workspace, language):
    restore_recording(workspace, "waivers")
    waivers = read_waivers(workspace)
    assert {waiver["category"] for waiver in waivers} == {"baseline", "accepted", "undecidable", "false-positive"}
    options = "--profile", "contract", "--select", ",".join({waiver["check"] for waiver in waivers}), "--lang", language
    report = workspace.audit(*options)
    assert (report["findings"], report["unused_waivers"], report["summary"]["waived"]) == ([], [], len(waivers))
    assert len(workspace.audit(*options, "--no-waivers")["findings"]) == len(waivers)


def test_finding_ids_are_unchanged(workspace):
    expected_ids = restore_recording(workspace, "waivers")["finding_ids"]
    findings = workspace.audit("--no-waivers")["findings"]
    assert set(expected_ids.items()) <= {(finding["check"], finding["id"]) for finding in findings}


def test_baseline_keeps_every_waiver(workspace):
    restore_recording(workspace, "waivers")
    expected_waivers = read_waivers(workspace)
    assert workspace.run("baseline", "--profile", "contract").code == 0
    waivers = read_waivers(workspace)
    assert [waiver for waiver in expected_waivers if waiver not in waivers] == []


def test_a_reasoned_waiver_lapses_when_its_line_changes(workspace):
    restore_recording(workspace, "waivers")
    entry = workspace.root / TIDE_DIRECTORY / "SKILL.md"
    entry.write_bytes(entry.read_bytes().replace(b"the harbors", b"the ports"))
    findings = workspace.audit("--select", "R-23/broken-link")["findings"]
    assert [finding["lapsed_reason"] for finding in findings] == ["Generated"]


@pytest.mark.parametrize("name", ["journal", "journal-standalone"])
def test_undo_restores_every_byte_and_mode(workspace, name):
    recording = restore_recording(workspace, name)
    for expected_tree in reversed(recording["trees_before"]):
        assert read_project_tree(workspace) != expected_tree
        assert (workspace.run("undo").code, read_project_tree(workspace)) == (0, expected_tree)
    assert workspace.run("undo").code == 2


def test_undo_list_moves_the_journal_out_of_a_standalone_skill(workspace):
    restore_recording(workspace, "journal-standalone")
    assert "fix" in workspace.run("undo", "--list").out
    assert not (workspace.root / ".standardization").exists()


@pytest.mark.parametrize("is_continued", [False, True])
@pytest.mark.parametrize(
    ("name", "path"),
    [("refactor", TIDE_DIRECTORY), ("refactor-contract", TIDE_DIRECTORY), ("refactor-standalone", ".")],
)
def test_refactor_abort_restores_every_byte_and_mode(workspace, name, path, is_continued):
    [expected_tree] = restore_recording(workspace, name)["trees_before"]
    if is_continued:
        result = workspace.run("refactor", path, "--continue")
        assert (result.code, "refactor/" in result.out.replace("data/refactor/", "")) == (3, False)
    assert read_project_tree(workspace) != expected_tree
    assert (workspace.run("refactor", path, "--abort").code, read_project_tree(workspace)) == (0, expected_tree)
    assert workspace.run("refactor", path, "--continue").code == 2


@pytest.mark.parametrize(("name", "path"), [("refactor", TIDE_DIRECTORY), ("refactor-standalone", ".")])
def test_refactor_continue_blocks_on_lost_content_and_then_finishes(workspace, name, path):
    restore_recording(workspace, name)
    workspace.write(f"{path}/references/harbors.md", "# Harbors\n\nBrest is a harbor.\n")
    chart = workspace.root / path / "assets/chart.bin"
    moved_chart = chart.rename(workspace.root.parent / chart.name)
    result = workspace.run("refactor", path, "--continue")
    assert (result.code, "chart.bin" in result.out) == (3, True)
    moved_chart.rename(chart)
    result = workspace.run("refactor", path, "--continue")
    assert (result.code, "[DONE]" in result.out) == (0, True)
    assert 'version: "1.3.0"' in (workspace.root / path / "SKILL.md").read_text(encoding="utf-8")
