"""Color, line wrapping and the progress bar. `rich` is imported only when the output is a terminal."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from skill_standardization.core.progress import ProgressCallback
from skill_standardization.core.results import Report
from skill_standardization.report.formats import text

if TYPE_CHECKING:
    from rich.progress import Progress

_PROGRESS_DELAY_SECONDS = 1.0
_REFRESH_INTERVAL_SECONDS = 0.1


def print_report(report: Report, notes: bool) -> None:
    from rich.console import Console
    from rich.text import Text

    console, output = Console(), Text()
    for line in text.iter_lines(report, notes, console.width):
        content, width = Text.assemble(*line.segments), console.width - line.indent
        for row in content.wrap(console, width) if line.wraps and content.cell_len > width else [content]:
            output.append(" " * line.indent).append_text(row).append("\n")
    console.print(output, soft_wrap=True, end="")


def _create_progress_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.MofNCompleteColumn()
    # No refresh thread: a worker process that is forked while that thread holds a lock could deadlock.
    bar = progress.Progress(
        *columns,
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_interactive,
    )
    bar.add_task("")
    return bar


@contextmanager
def show_progress() -> Iterator[ProgressCallback | None]:
    """Yield a callback that draws a progress bar on standard error after a delay, or None if that is no terminal."""
    next_refresh_time = time.monotonic() + _PROGRESS_DELAY_SECONDS
    bar: Progress | None = None

    def update_progress(label: str, completed_count: int, total_count: int) -> None:
        nonlocal bar, next_refresh_time
        is_new_stage = bar is not None and completed_count == 0
        if time.monotonic() < next_refresh_time and not is_new_stage:
            return
        bar = bar or _create_progress_bar()
        bar.update(bar.task_ids[0], description=label, completed=completed_count, total=total_count)
        bar.start()  # has no effect after the first call
        bar.refresh()
        next_refresh_time = time.monotonic() + _REFRESH_INTERVAL_SECONDS

    try:
        yield update_progress if sys.stderr.isatty() else None
    finally:
        if bar and not bar.disable:
            bar.stop()
