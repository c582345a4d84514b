"""The progress bar of `audit` and `fix`."""

import io
import sys

import pytest

from skill_standardization import cli
from skill_standardization.report import terminal


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def capture_stderr(workspace, monkeypatch):
    """Return a function that runs a command on two fixable skills, and returns what it wrote to `stream`."""
    workspace.write_skill("oat", name="oats")
    workspace.write_skill("rye", name="ryes")
    monkeypatch.setattr(terminal, "_REFRESH_INTERVAL_SECONDS", 0)
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)

    def run_command(stream, *arguments, delay_seconds=0, terminal_type="xterm"):
        monkeypatch.setattr(terminal, "_PROGRESS_DELAY_SECONDS", delay_seconds)
        monkeypatch.setenv("TERM", terminal_type)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", stream)
            assert cli.run(list(arguments)) in (0, 1)
        return stream.getvalue()

    return run_command


@pytest.mark.skipif(sys.platform == "win32", reason="rich controls a legacy console through the Windows API")
def test_the_bar_shows_each_stage_and_restores_the_cursor(capture_stderr):
    output = capture_stderr(Terminal(), "audit")
    assert ("Auditing" in output, "1/2" in output, "Verifying" in output) == (True, True, False)
    output = capture_stderr(Terminal(), "fix", "--unsafe")
    assert output.index("Auditing") < output.index("Verifying fixes") < output.rindex("Auditing")
    assert output.rindex("\x1b[?25h") > output.rindex("\x1b[?25l")


def test_no_bar_is_drawn_for_a_short_run_a_pipe_or_a_dumb_terminal(capture_stderr):
    assert capture_stderr(Terminal(), "audit", delay_seconds=3600) == ""
    assert capture_stderr(io.StringIO(), "audit") == ""
    assert capture_stderr(Terminal(), "audit", terminal_type="dumb") == ""
