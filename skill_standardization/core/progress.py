"""Report the progress of a stage of work to an optional callback."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import TypeVar

T = TypeVar("T")
ProgressCallback = Callable[[str, int, int], None]
"""Receives the label of the current stage, the number of its completed skills, and their total."""


def start_stage(on_progress: ProgressCallback | None, label: str, total_count: int) -> Callable[[], None]:
    """Report that the stage `label` starts, and return a function to call after each of its `total_count` steps."""
    completed_counts = count()

    def report_step() -> None:
        if on_progress:
            on_progress(label, next(completed_counts), total_count)

    report_step()
    return report_step


def track_progress(items: Sequence[T], on_progress: ProgressCallback | None, label: str) -> Iterator[T]:
    """Yield `items`, and report each as a completed step of the stage `label`."""
    report_step = start_stage(on_progress, label, len(items))
    for item in items:
        yield item
        report_step()
