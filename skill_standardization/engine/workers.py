"""Distribute skills over worker processes, if the estimated run time justifies starting them."""

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from skill_standardization.core.errors import SkillStdError
from skill_standardization.core.findings import Profile
from skill_standardization.core.language import get_language, set_language
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import SkillLocation
from skill_standardization.engine.project import Project

T = TypeVar("T")
Task = Callable[[Project, SkillLocation], T]
Prefetch = Callable[[Project, list[SkillLocation]], None]

# Forking is unsafe on macOS and absent on Windows, and a spawned worker takes five times as long to start.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_MIN_SECONDS_PER_WORKER = {"fork": 0.04, "spawn": 0.3}
_MIN_SECONDS_PER_SKILL = 0.002
_IMPORT_SECONDS = 0.05
_MAX_WORKERS = 8
_MAX_BATCH_SIZE = 100
_MAX_POOL_SIZE = 61  # the limit on Windows
_GC_THRESHOLD = 100_000

_worker_arguments: tuple[Task[Any], Project, Prefetch | None]


def _initialize_worker(task: Task[Any], project: Project, prefetch: Prefetch | None, language: str) -> None:
    global _worker_arguments
    set_language(language)
    _worker_arguments = task, project, prefetch
    gc.freeze()  # garbage collection would copy the pages that are shared with the parent process
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent process handles Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A pool does not stop its workers if the parent process is killed."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(batch: list[SkillLocation]) -> list[Any]:
    task, project, prefetch = _worker_arguments
    if prefetch:
        prefetch(project, batch)
    return [_run_task(task, project, location) for location in batch]


def _run_task(task: Task[T], project: Project, location: SkillLocation) -> T:
    # Between skills most young objects are garbage, so collection is cheapest here.
    if gc.get_count()[0] > _GC_THRESHOLD:
        gc.collect(0)
    return task(project, location)


def _choose_worker_count(seconds: float) -> int:
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(core_count, _MAX_WORKERS, int(seconds / _MIN_SECONDS_PER_WORKER[START_METHOD]))


def map_skills(
    task: Task[T], project: Project, locations: list[SkillLocation], prefetch: Prefetch | None = None
) -> Generator[T, None, None]:
    """Yield `task(project, location)` for `locations` in order. The time per skill so far sets the worker count.

    `prefetch` is called with each batch of `locations` before its tasks run, in the same process.
    """
    requested_count, start_time = project.config.options.workers, time.perf_counter()
    for completed_count, location in enumerate(locations):
        remaining_count = len(locations) - completed_count
        # The time of the first skill includes imports.
        elapsed_seconds = max(time.perf_counter() - start_time - _IMPORT_SECONDS, 0)
        remaining_seconds = remaining_count * (elapsed_seconds / max(completed_count, 1) + _MIN_SECONDS_PER_SKILL)
        worker_count = min(requested_count or _choose_worker_count(remaining_seconds), remaining_count, _MAX_POOL_SIZE)
        if worker_count > 1:
            yield from _map_in_workers(task, project, locations[completed_count:], worker_count, prefetch)
            return
        if prefetch and completed_count % _MAX_BATCH_SIZE == 0:
            prefetch_start = time.perf_counter()
            prefetch(project, locations[completed_count : completed_count + _MAX_BATCH_SIZE])
            start_time += time.perf_counter() - prefetch_start  # it would inflate the time per skill
        yield _run_task(task, project, location)


@contextmanager
def _mask_interrupts() -> Iterator[None]:
    """Block SIGINT until the context exits. New workers inherit the mask, so Ctrl-C cannot interrupt their start."""
    if sys.platform == "win32":
        yield
        return
    previous_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous_mask)


def _iter_batches(locations: list[SkillLocation], worker_count: int) -> Iterator[list[SkillLocation]]:
    """Large batches share the cost of a prefetch. The last ones are small, so that the workers finish together."""
    start = 0
    while start < len(locations):
        size = min(max((len(locations) - start) // (worker_count * 3), 1), _MAX_BATCH_SIZE)
        yield locations[start : start + size]
        start += size


def _map_in_workers(
    task: Task[T], project: Project, locations: list[SkillLocation], worker_count: int, prefetch: Prefetch | None
) -> Iterator[T]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    project.config.checks.list_profile(Profile.PORTABLE)  # forked workers inherit the import
    pool = ProcessPoolExecutor(
        worker_count, get_context(START_METHOD), _initialize_worker, (task, project, prefetch, get_language())
    )
    try:
        with _mask_interrupts():
            results = pool.map(_run_in_worker, _iter_batches(locations, worker_count))
        for batch_results in results:
            yield from batch_results
    except BrokenProcessPool:
        message = Message("A worker process crashed. To find the cause, run with --workers 1 on fewer skills.")
        raise SkillStdError(message) from None
    finally:
        pool.shutdown(cancel_futures=True)
