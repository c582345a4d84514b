"""Group paths into jobs, one for each project, and check the skills of a job."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from skill_standardization.config.options import Options, validate_options
from skill_standardization.core.errors import UsageError
from skill_standardization.core.findings import Finding
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.paths import SkillLocation, list_ancestors
from skill_standardization.core.results import NotChecked
from skill_standardization.engine.collections import collect_collection_findings
from skill_standardization.engine.discovery import discover
from skill_standardization.engine.prefetch import prefetch_diagnostics
from skill_standardization.engine.project import Project, open_projects
from skill_standardization.engine.runner import SkillResult, check_skill, open_skill
from skill_standardization.engine.workers import map_skills
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.state.waiver_file import Waiver, normalize_waiver_path

_SKILL_BATCH_SIZE = 5000


class Job(NamedTuple):
    """The skills to work on in one project."""

    project: Project
    locations: list[SkillLocation]
    not_checked: set[NotChecked]
    start_paths: list[str]
    """The paths that the user specified, relative to the project root."""


def plan_jobs(paths: Sequence[str], options: Options, *, writes: bool = False) -> list[Job]:
    validate_options(options)
    jobs = []
    projects = open_projects(paths, options, writes=writes)
    for project, start_paths in projects:
        project.audited_roots = [other.root for other, _ in projects]
        # Without paths, `--staged` selects only the skills that the staged changes affect.
        project.config.named_directories = frozenset(start_paths)
        search_paths = start_paths if paths or not options.staged else []
        locations, not_checked, empty_directories = discover(project.files, project.config, search_paths)
        if len(search_paths) == 1:
            project.discovered[search_paths[0]] = locations
        if empty_directories:
            raise UsageError(_describe_empty_directory(project, empty_directories[0], not_checked))
        if not locations and not not_checked and not options.staged:
            not_checked = {NotChecked(path, Message("it is not part of any audited skill")) for path in start_paths}
        project.get_waivers("")  # a corrupt waiver file stops the run before any check
        if options.changed is not None or options.staged:
            locations = _narrow_to_changes(project, locations, options)
        jobs.append(Job(project, locations, not_checked, start_paths))
    return jobs


def _describe_empty_directory(project: Project, directory: str, not_checked: set[NotChecked]) -> Message:
    message = Message(
        "No skill found in {directory}: SKILL.md is missing, ignored by git or excluded by the configuration.",
        directory=project.get_display_path(directory),
    )
    lines = [join_messages([project.get_display_path(path), reason], ": ") for path, reason, _ in sorted(not_checked)]
    return join_messages([join_messages([message, Message("Not searched:")]), *lines], "\n  ") if lines else message


def _narrow_to_changes(project: Project, locations: list[SkillLocation], options: Options) -> list[SkillLocation]:
    from skill_standardization.engine.change_impact import find_affected_skills
    from skill_standardization.filesystem.git_changes import find_base_commit, list_changed_paths, list_staged_paths
    from skill_standardization.filesystem.git_revision import GitFileSystem

    disk = DiskFileSystem(project.root)
    if not disk.in_git:
        root = project.get_display_path("")
        raise UsageError(Message("--changed and --staged require a git repository, but {root} is not one.", root=root))
    repository = project.repository
    is_staged = options.changed is None
    repository.changed_paths = (
        list_staged_paths(disk.root) if options.changed is None else list_changed_paths(disk, options.changed)
    )
    if base_commit := find_base_commit(disk.root, options.changed):
        repository.base_files = GitFileSystem(disk.root, base_commit)
    affected = find_affected_skills(
        project, repository.all_locations if is_staged else locations, repository.changed_paths
    )
    return sorted({*locations, *affected}) if is_staged else affected


def check_job(job: Job, on_result: Callable[[], None] | None = None) -> list[SkillResult]:
    """Return the result of each skill and manifest before waivers, in the order of `job.locations`."""
    results = []
    for result in _iter_results(job):
        results.append(result)
        if on_result:
            on_result()
    return add_collection_findings(job.project, results)


def add_collection_findings(project: Project, skill_results: list[SkillResult]) -> list[SkillResult]:
    results = list(skill_results)
    added, failures = collect_collection_findings(project, [result.facts for result in results if result.facts])
    for index, result in enumerate(results):
        if result.directory in added:
            findings = [*result.findings, *added[result.directory]]
            findings.sort(key=Finding.get_position_key)
            results[index] = result._replace(findings=findings)
    if failures:
        results[0] = results[0]._replace(failures=[*results[0].failures, *failures])
    return results


def _iter_results(job: Job) -> Iterator[SkillResult]:
    project = job.project
    if not project.uses_cache:
        yield from (result for result, _ in map_skills(_check_location, project, job.locations, prefetch_diagnostics))
        return
    from skill_standardization.engine.cache import open_cache

    cache = open_cache(project)
    for start in range(0, len(job.locations), _SKILL_BATCH_SIZE):
        locations = job.locations[start : start + _SKILL_BATCH_SIZE]
        cached, entries = cache.load(locations), {}
        uncached = [location for location in locations if location not in cached]
        with closing(map_skills(_check_location, project, uncached, prefetch_diagnostics)) as new_results:
            for location in locations:
                result, entries[location] = (cached[location], None) if location in cached else next(new_results)
                yield result
        cache.store({location: entry for location, entry in entries.items() if entry})


def _check_location(project: Project, location: SkillLocation) -> tuple[SkillResult, str | None]:
    """Return the result of the skill at `location`, and its cache entry if it is to be cached."""
    skill = open_skill(project.repository, project.config, location)
    result = check_skill(skill, project.config)
    skill.clear_cache()
    if not project.uses_cache:
        return result, None
    from skill_standardization.engine.cache import build_cache_entry

    return result, build_cache_entry(skill, result)


def find_removed_skill_waivers(job: Job) -> list[Waiver]:
    """Return the waivers of the skills under `job.start_paths` that no longer exist."""
    directories = {normalize_waiver_path(location.directory) for location in job.locations}
    start_paths = set(job.start_paths)
    return [
        waiver
        for waiver in job.project.waivers
        if normalize_waiver_path(waiver.skill) not in directories
        and not start_paths.isdisjoint(list_ancestors(waiver.skill))
        and job.project.is_removed(waiver.skill)
    ]


def list_outermost_skills(locations: list[SkillLocation]) -> list[SkillLocation]:
    skills = [location for location in locations if not location.is_manifest]
    directories = {location.directory for location in skills}
    return [skill for skill in skills if directories.isdisjoint(list_ancestors(skill.directory)[1:])]


def locate_single_skill(path: str, options: Options) -> tuple[Project, SkillLocation]:
    """Return the one skill that `path` selects, not counting the skills nested in it."""
    [job] = plan_jobs([path], options)
    outermost = list_outermost_skills(job.locations)
    if len(outermost) != 1:
        raise UsageError(Message("{path} selects {count} skills; expected one.", path=path, count=len(outermost)))
    return job.project, outermost[0]
