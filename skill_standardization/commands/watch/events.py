"""Convert file system events to a sequence of audit results."""

import gc
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import watchfiles

from skill_standardization.commands.watch.incremental import IncrementalAudit
from skill_standardization.config.options import Options
from skill_standardization.core.errors import SkillStdError, UsageError
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import is_under
from skill_standardization.core.results import Report
from skill_standardization.engine.jobs import plan_jobs

# A batch ends after this interval without an event, so that the steps of an atomic save are one change.
_QUIET_MILLISECONDS = 20
_MAX_BATCH_MILLISECONDS = 1000
_TIMEOUT_MILLISECONDS = 200


class WatchUpdate(NamedTuple):
    report: Report
    checked_count: int
    """The number of skills and manifests whose checks ran."""


def _is_relevant(change: watchfiles.Change, path: str) -> bool:
    """Return False for git's internal files, except those that determine which paths are ignored."""
    _, separator, git_path = path.replace(os.sep, "/").rpartition("/.git/")
    return not separator or git_path in ("index", "info/exclude")


def _list_watched_directories(paths: Sequence[str], options: Options) -> set[str]:
    directories = set()
    for job in plan_jobs(paths, options):
        project = job.project
        if project.files.is_archive:
            raise UsageError(Message("--watch requires a directory, but {path} is an archive.", path=project.root))
        linked = (location.directory for location in job.locations if not is_under(location.directory, ""))
        directories |= {os.path.realpath(os.path.join(project.root, path)) for path in (project.scope[0], *linked)}
        if not is_under(project.config.base, project.scope[0]):
            directories.add(project.root)
    return directories


def _get_modification_time(path: str | None) -> int | None:
    try:
        return os.stat(path).st_mtime_ns if path else None
    except OSError:
        return None


def watch_paths(paths: Sequence[str], options: Options) -> Iterator[WatchUpdate | SkillStdError]:
    """Yield the first audit, then one for each batch of changes. A later error is yielded instead of raised."""
    batches = watchfiles.watch(
        *_list_watched_directories(paths, options),
        watch_filter=_is_relevant,
        debounce=_MAX_BATCH_MILLISECONDS,
        step=_QUIET_MILLISECONDS,
        rust_timeout=_TIMEOUT_MILLISECONDS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(batches):
        next(batches)  # registers the watches, so that a change during the first audit is not lost
        audit, config_time = IncrementalAudit(paths, options), _get_modification_time(options.config)
        yield WatchUpdate(*audit.update(set()))
        for batch in batches:
            changed_paths = {path for _, path in batch}
            # The file of --config is polled, since its directory may be as large as the home directory.
            if options.config and (current_time := _get_modification_time(options.config)) != config_time:
                config_time = current_time
                changed_paths.add(os.path.abspath(options.config))
            if changed_paths:
                try:
                    yield WatchUpdate(*audit.update(changed_paths))
                except SkillStdError as error:
                    yield error
                gc.collect()  # the thresholds that suit a single run would let replaced results accumulate
