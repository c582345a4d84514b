"""Write to standard output, standard error or a file."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from skill_standardization.core.errors import SkillStdError
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.results import Report
from skill_standardization.report import render
from skill_standardization.report.common import escape_ci_commands, make_printable


@contextmanager
def _convert_write_errors(path: str | None) -> Iterator[None]:
    """Convert an OSError to a SkillStdError. A `path` of None means standard output."""
    try:
        yield
    except OSError as error:
        reason = Message("the reader closed the pipe") if isinstance(error, BrokenPipeError) else error.strerror
        if path is None:
            raise SkillStdError(Message("Cannot write to standard output: {reason}.", reason=reason)) from None
        raise SkillStdError(Message("Cannot write {path}: {reason}.", path=path, reason=reason)) from None


def _write_bytes(content: bytes, path: str | None) -> None:
    if path is None:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
        return
    # An audited tree can contain a symlink with the name that its CI job gives the report.
    directory, real_directory = os.path.join(os.getcwd(), ""), os.path.join(os.path.realpath(os.getcwd()), "")
    if os.path.abspath(path).startswith(directory) and not os.path.realpath(path).startswith(real_directory):
        reason = Message("it resolves outside the working directory through a symlink; pass the resolved path")
        raise SkillStdError(Message("Cannot write {path}: {reason}.", path=path, reason=reason))
    with _convert_write_errors(path), open(path, "wb") as file:
        file.write(content)


def write_stdout(text: str) -> None:
    with _convert_write_errors(None):
        sys.stdout.write(text)
        sys.stdout.flush()


def write_json(text: str, path: str | None = None) -> None:
    """Write the JSON `text` to `path` or standard output as UTF-8, regardless of the locale or the code page."""
    with _convert_write_errors(path):
        _write_bytes(text.encode(), path)


def write_patch(patch: bytes, path: str | None) -> None:
    """Write `patch` to `path` or standard output. The bytes are unchanged, unless the output is a terminal."""
    if path is None and sys.stdout.isatty():
        print_message(patch.decode(errors="replace").replace("\r\n", "\n"))
    else:
        with _convert_write_errors(path):
            _write_bytes(patch, path)


def _escape_lines(message: str) -> str:
    return escape_ci_commands("".join(make_printable(line) + "\n" for line in message.split("\n")))


def print_message(message: str) -> None:
    write_stdout(_escape_lines(message))


def print_error(message: str) -> None:
    with suppress(OSError):  # the exit code still reports the error
        sys.stderr.write(_escape_lines(message))


def write_report(report: Report, format: str, notes: bool, path: str | None) -> None:
    if path is not None or format not in ("text", "concise"):
        # Programs read these as UTF-8, regardless of the console's encoding.
        _write_bytes(render(report, format, notes).encode(errors="backslashreplace"), path)
    elif format == "text" and sys.stdout.isatty():
        from skill_standardization.report.terminal import print_report

        print_report(report, notes)
    else:
        write_stdout(render(report, format, notes))
    print_failures(report)


def print_failures(report: Report) -> None:
    for failure in report.failures[:10]:  # the report lists every failure
        print_error(join_messages(["skillstd", failure.path, failure.reason], ": "))
