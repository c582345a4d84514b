"""Time processes in interleaved runs, and format the results as Markdown."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Command(NamedTuple):
    arguments: Sequence[str]
    runs: int
    directory: Path | None = None
    exit_codes: Sequence[int] = (0, 1)
    """The exit codes of a successful run. A linter exits with 1 when it has findings."""
    prepare: Callable[[], object] | None = None
    """Called before each run, and not timed."""


class RunError(Exception):
    """The command failed, so its time is invalid."""


@contextmanager
def create_temp_directory() -> Iterator[Path]:
    """Yield a temporary directory, and redirect caches and undo journals to it until the context exits."""
    original_environment = os.environ.copy()
    with tempfile.TemporaryDirectory(prefix="skillstd-benchmark-") as name:
        for variable in ("XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "PRE_COMMIT_HOME"):
            os.environ[variable] = os.path.join(name, variable.lower())
        try:
            yield Path(name)
        finally:
            os.environ.clear()
            os.environ.update(original_environment)


def append_line(path: Path) -> None:
    """Append a line to `path`, so that its content differs from every earlier version."""
    text = path.read_bytes()
    path.write_bytes(text + b"\nThis line follows byte %d.\n" % len(text))


def time_once(command: Command) -> float:
    """Run `command` and return its wall time in seconds. Raises RunError if it fails."""
    if command.prepare:
        command.prepare()
    start = time.perf_counter()
    result = subprocess.run(command.arguments, cwd=command.directory, stdin=subprocess.DEVNULL, capture_output=True)
    seconds = time.perf_counter() - start
    # Python exits with 1 on a crash, too.
    if result.returncode not in command.exit_codes or b"Traceback (most recent call last)" in result.stderr:
        last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RunError(f"`{' '.join(command.arguments)}` exited with {result.returncode}: {last_line}")
    return seconds


def measure_interleaved(commands: Mapping[str, Command]) -> dict[str, float | RunError]:
    """Return the median seconds, or the error, of each command. Runs are interleaved to even out changes in load.

    A command with fewer runs has them spread over the rounds. A command that fails is not run again.
    """
    times: dict[str, list[float]] = {name: [] for name in commands}
    errors: dict[str, RunError] = {}
    round_count = max(command.runs for command in commands.values())
    for round_index in range(round_count):
        for name, command in commands.items():
            if name not in errors and len(times[name]) * round_count <= round_index * command.runs:
                try:
                    times[name].append(time_once(command))
                except RunError as error:
                    errors[name] = error
    return {name: errors[name] if name in errors else statistics.median(times[name]) for name in commands}


def format_duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def format_markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Format a table whose first column is left-aligned and whose other columns are right-aligned."""
    delimiter_row = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, delimiter_row, *rows))
