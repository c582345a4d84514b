"""ruff runs once per batch, isolated from the tree, and its failure is visible."""

import subprocess

import pytest
import ruff

from skill_standardization.parsers import ruff as ruff_runner

SELECT = "--select", "R-23/undefined-name"


@pytest.fixture(autouse=True)
def clear_recent_results(monkeypatch):
    monkeypatch.setattr(ruff_runner, "_recent_results", {})


def write_skills(workspace, count):
    for index in range(count):
        workspace.write_skill(f"tea-{index}")
        workspace.write(f"tea-{index}/scripts/brew.py", f"print(cups_{index})\n")


@pytest.fixture
def batch_sizes(monkeypatch):
    sizes, run_ruff = [], ruff_runner._run_ruff

    def record_batch(scripts):
        sizes.append(len(scripts))
        return run_ruff(scripts)

    monkeypatch.setattr(ruff_runner, "_run_ruff", record_batch)
    return sizes


@pytest.mark.parametrize("max_bytes, expected_sizes", [(100, [1, 1]), (1, [1, 1, 1])])
def test_earlier_batches_are_retained_up_to_a_limit(max_bytes, expected_sizes, batch_sizes, monkeypatch):
    monkeypatch.setattr(ruff_runner, "_MAX_RETAINED_BYTES", max_bytes)
    for script in (b"cups\n", b"pots\n", b"cups\n"):
        assert len(ruff_runner.lint_scripts([script])[script]) == 1
    assert batch_sizes == expected_sizes


def test_one_process_lints_a_batch_of_skills(workspace, batch_sizes):
    write_skills(workspace, 5)
    findings = workspace.audit("--no-cache", "--workers", "1", *SELECT)["findings"]
    assert [finding["message"] for finding in findings] == [
        f"the name `cups_{index}` is not defined" for index in range(5)
    ]
    assert batch_sizes == [5]


def test_a_missing_ruff_is_a_visible_failure(workspace, monkeypatch, tmp_path):
    write_skills(workspace, 2)
    monkeypatch.setattr(ruff, "find_ruff_bin", lambda: str(tmp_path / "missing"))
    result = workspace.run("audit", "--no-cache", *SELECT)
    assert result.code != 0
    assert "cannot run ruff" in result.out + result.err


def test_a_crash_raises_an_error(monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda command, **options: subprocess.CompletedProcess(command, -6, b"[]"))
    with pytest.raises(ruff_runner.RuffError, match="status -6"):
        ruff_runner.lint_scripts([b"print(1)\n"])


@pytest.mark.parametrize(
    "script", [b"\xef\xbb\xbf\nprint(cups)\n", b"\r\nprint(cups)\r\n", b"# coding: latin-1\nprint('\xe9', cups)\n"]
)
def test_the_encoding_and_the_environment_do_not_change_the_result(script, monkeypatch, tmp_path):
    monkeypatch.setenv("RUFF_OUTPUT_FILE", str(tmp_path / "output"))
    [diagnostic] = ruff_runner.lint_scripts([script])[script]
    assert (diagnostic.is_undefined_name, diagnostic.line) == (True, 2)
