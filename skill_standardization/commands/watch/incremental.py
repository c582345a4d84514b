"""Keep each skill's result in memory, and check a skill again only if a file system call of its checks is affected."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from skill_standardization.commands.audit import build_report, merge_reports
from skill_standardization.config.options import Options
from skill_standardization.core.paths import ENTRY_FILE, SkillLocation, fold_case, get_base_name, list_ancestors
from skill_standardization.core.results import Report
from skill_standardization.engine.cache import Call, CallDigests, compute_call_digest
from skill_standardization.engine.jobs import Job, add_collection_findings, plan_jobs
from skill_standardization.engine.prefetch import prefetch_diagnostics
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult, check_skill, open_skill
from skill_standardization.engine.workers import map_skills
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.native_paths import make_project_path
from skill_standardization.model.repository import Repository

_CONTENT_METHODS = ("read", "read_text", "is_committed_with_lf")
# The operating system may drop events from a larger batch, so every call is replayed.
_MAX_TRUSTED_BATCH_SIZE = 1000


class _Entry(NamedTuple):
    result: SkillResult
    digests: dict[Call, str]
    """The digest of each call's return value, in call order."""


class _ProjectState(NamedTuple):
    job: Job
    entries: dict[SkillLocation, _Entry]


def _check_location(project: Project, location: SkillLocation) -> _Entry:
    skill = open_skill(project.repository, project.config, location)
    result = check_skill(skill, project.config)
    skill.clear_cache()
    return _Entry(result, {call: compute_call_digest(value) for call, value in skill.file_system.access_log.items()})


def _make_relative_paths(project: Project, changed_paths: set[str]) -> set[str]:
    return {make_project_path(path, project.root) for path in changed_paths}


def _is_content_edit(project: Project, changed_paths: set[str]) -> bool:
    """Return whether the directory listings, discovery and configuration of `project` are still valid.

    The temporary file of an atomic save is absent both before and after, so it does not count.
    """
    disk = DiskFileSystem(project.root)
    for path in _make_relative_paths(project, changed_paths):
        name = get_base_name(path)
        is_case_variant = name != ENTRY_FILE and name.upper() == ENTRY_FILE.upper()
        if is_case_variant or name.endswith((".json", ".toml", ".gitignore")) or path.startswith((".git/", "../")):
            return False
        if (entry := disk.lookup(path)) and entry[1] != "file":
            return False
        if any(disk.lookup(ancestor) != project.files.lookup(ancestor) for ancestor in list_ancestors(path)):
            return False
    return True


def _reset_indexes(job: Job) -> Job:
    """Return `job` with the same directory listings, but without the indexes that depend on file content."""
    project = Project(job.project.files, job.project.config, job.project.root, job.project.scope)
    project.discovered = job.project.discovered
    return job._replace(project=project)


def _has_same_config(old: Project, new: Project, changed_paths: set[str]) -> bool:
    values = str(new.config.values)
    changes_schema = any(path.endswith(".json") and os.path.basename(path) in values for path in changed_paths)
    is_equal = (old.config.values, old.config.path, old.scope) == (new.config.values, new.config.path, new.scope)
    return is_equal and not changes_schema


def _build_validator(project: Project, changed_paths: set[str], is_content_edit: bool) -> Callable[[_Entry], bool]:
    """Return a function that tells whether each call of an entry still returns the same value."""
    paths = set(map(fold_case, _make_relative_paths(project, changed_paths)))
    ancestors = {ancestor for path in paths for ancestor in list_ancestors(path)}
    replays_all = len(paths) > _MAX_TRUSTED_BATCH_SIZE

    digests = CallDigests(project.repository)

    @cache
    def compute_current_digest(call: Call) -> str | None:
        """Return the current digest of `call`, or None if no changed path can affect it."""
        name, path = call[:2]
        if name in Repository.QUERIES:
            return digests[call]
        if is_content_edit:
            is_affected = fold_case(path) in ancestors
        else:
            is_affected = (
                name not in _CONTENT_METHODS
                or (name == "is_committed_with_lf" and ".git/index" in paths)
                or not paths.isdisjoint(list_ancestors(fold_case(path)))
            )
        return digests[call] if is_affected or replays_all else None

    def is_valid(entry: _Entry) -> bool:
        # Stop at the first difference: a later path may now traverse a symlink that leaves the project.
        return all(compute_current_digest(call) in (None, digest) for call, digest in entry.digests.items())

    return is_valid


def _build_job_report(state: _ProjectState) -> Report:
    results = [state.entries[location].result for location in state.job.locations]
    return build_report(state.job, add_collection_findings(state.job.project, results))


class IncrementalAudit:
    def __init__(self, paths: Sequence[str], options: Options) -> None:
        self._paths, self._options = paths, options
        self._states: dict[tuple[str, ...], _ProjectState] = {}
        self._pending_paths: set[str] = set()
        """The changed paths since the last update that succeeded."""
        self._has_failed = False

    def update(self, changed_paths: set[str]) -> tuple[Report, int]:
        """Apply the absolute `changed_paths`. Return the report, and the number of skills and manifests checked."""
        self._pending_paths |= changed_paths
        changed_paths, jobs = self._pending_paths, [state.job for state in self._states.values()]
        is_content_edit = bool(jobs) and not self._has_failed and len(changed_paths) <= _MAX_TRUSTED_BATCH_SIZE
        is_content_edit = is_content_edit and all(_is_content_edit(job.project, changed_paths) for job in jobs)
        self._has_failed = True
        jobs = list(map(_reset_indexes, jobs)) if is_content_edit else plan_jobs(self._paths, self._options)
        states, checked_count = {}, 0
        for job in jobs:
            key, entries = (job.project.root, *job.start_paths), {}
            if (old := self._states.get(key)) and _has_same_config(old.job.project, job.project, changed_paths):
                is_valid = _build_validator(job.project, changed_paths, is_content_edit)
                entries = {
                    location: entry
                    for location in job.locations
                    if (entry := old.entries.get(location)) and is_valid(entry)
                }
            stale = [location for location in job.locations if location not in entries]
            entries.update(
                zip(stale, map_skills(_check_location, job.project, stale, prefetch_diagnostics), strict=True)
            )
            states[key] = _ProjectState(job, entries)
            checked_count += len(stale)
        reports = list(map(_build_job_report, states.values()))
        self._states, self._pending_paths, self._has_failed = states, set(), False
        return reports[0] if len(reports) == 1 else merge_reports(reports), checked_count
