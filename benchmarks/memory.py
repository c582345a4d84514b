"""Sample the memory of a process tree. Linux only."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SAMPLE_SECONDS = 0.1


def measure_descendant_bytes(pid: int | str) -> int:
    """Return the total PSS of the descendants of `pid`. PSS counts a page that forked workers share once."""
    total = 0
    with suppress(OSError):  # a process may exit at any time
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in listing.read_text().split():
                total += measure_descendant_bytes(child)
                with suppress(OSError):
                    lines = Path(f"/proc/{child}/smaps_rollup").read_text().splitlines()
                    total += sum(int(line.split()[1]) * 1024 for line in lines if line.startswith("Pss:"))
    return total


@contextmanager
def sample_memory() -> Iterator[list[int]]:
    """Yield a list that receives samples, in bytes, of the child processes until the context exits."""
    samples: list[int] = []
    stop_event = threading.Event()

    def collect_samples() -> None:
        while not stop_event.wait(SAMPLE_SECONDS):
            samples.append(measure_descendant_bytes(os.getpid()))

    sampler = threading.Thread(target=collect_samples)
    sampler.start()
    try:
        yield samples
    finally:
        stop_event.set()
        sampler.join()
