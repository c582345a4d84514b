"""Run the checks that compare the skills of a collection, over the facts of the skills."""

import json
from hashlib import sha256

from skill_standardization import data
from skill_standardization.analysis.roles import Role, get_role
from skill_standardization.core.findings import Finding, Problem, Profile
from skill_standardization.core.grouping import group_by
from skill_standardization.core.paths import (
    ENTRY_FILE,
    EntryKind,
    SkillLocation,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
)
from skill_standardization.core.read_errors import ReadError
from skill_standardization.core.results import NotChecked
from skill_standardization.engine.findings import CheckResult, assign_ids
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult, describe_failure, iter_results, open_skill
from skill_standardization.engine.selection import select_checks
from skill_standardization.engine.suppression import apply_comments
from skill_standardization.filesystem.recording import RecordingFileSystem
from skill_standardization.model.collection import Collection, SkillFacts, extract_facts
from skill_standardization.rules.registry import Check, Scope


def _read_other_facts(
    project: Project, reader: RecordingFileSystem, audited: list[SkillFacts]
) -> list[SkillFacts] | None:
    """Return the facts of the skills beside `audited`, or None if they exceed the `collection-reads` limit."""
    audited_paths, entry_paths = {facts.entry_path for facts in audited}, []
    for parent in sorted({get_parent(get_parent(path)) for path in audited_paths if "/" in path}):
        if not is_under(parent, audited[0].collection):  # the skill is a plugin by itself
            continue
        entries = reader.list_visible_entries(parent)
        directories = (
            [] if isinstance(entries, ReadError) else [name for name in entries if entries[name] == "directory"]
        )
        paths = (join_path(parent, f"{name}/{ENTRY_FILE}") for name in directories)
        entry_paths += [path for path in paths if path not in audited_paths]
    if len(entry_paths) > data.get_limit("collection-reads"):
        return None
    locations = (
        SkillLocation(get_parent(path))
        for path in entry_paths
        if _get_kind(reader, path) and not project.config.excludes(path)
    )
    other_facts = []
    for location in locations:
        skill = open_skill(project.repository, project.config, location)
        if get_role(skill) is Role.INSTALLED and (facts := extract_facts(skill)):
            other_facts.append(facts)
        reader.access_log.update(skill.file_system.access_log)
    return other_facts


def _find_plugin_manifest(project: Project, reader: RecordingFileSystem, directory: str) -> str | None:
    """Return the manifest of the plugin at `directory`, unless it is excluded or outside the audited paths."""
    start_paths = project.config.named_directories
    if start_paths and start_paths.isdisjoint(list_ancestors(directory)):
        return None
    parents = (join_path(directory, name) for name in (".claude-plugin", ".codex-plugin"))
    paths = (f"{parent}/plugin.json" for parent in parents if _get_kind(reader, parent) == "directory")
    return next((path for path in paths if _get_kind(reader, path) and not project.config.excludes(path)), None)


def _get_kind(reader: RecordingFileSystem, path: str) -> EntryKind | None:
    entry = reader.record(reader.files.lookup, path)
    return entry[1] if entry and entry[0] == get_base_name(path) else None


def run_collection_checks(
    project: Project, audited: list[SkillFacts], reader: RecordingFileSystem | None = None
) -> tuple[dict[str, list[CheckResult]], list[NotChecked]]:
    """Return the results for the `audited` skills and their manifests by directory, and the checks that failed.

    `reader` logs every file system call that the results depend on.
    """
    reader = reader or RecordingFileSystem(project.files, "")
    config, failures = project.config, []
    problems: dict[str, list[tuple[Check, Problem]]] = {}
    locations: dict[str, SkillLocation] = {}
    for directory, members in group_by(audited, lambda facts: facts.collection).items():
        entry_path = members[0].entry_path
        checks = select_checks(Profile.PORTABLE, config, entry_path, is_markdown_only=True).checks_by_scope[
            Scope.COLLECTION
        ]
        others = _read_other_facts(project, reader, members) if checks else None
        if others is None:
            continue
        skills = sorted([*members, *(facts for facts in others if facts.collection == directory)])
        if manifest_path := _find_plugin_manifest(project, reader, directory):
            locations[manifest_path] = SkillLocation(manifest_path, "")
        collection = Collection(directory, skills, config.get_settings(entry_path).hosts, manifest_path)
        for check in checks:
            try:
                for problem in check.run(collection):
                    problems.setdefault(problem.span.path, []).append((check, problem))
            except Exception as error:  # the other checks must still run
                failures.append(describe_failure(check, entry_path, error))
    results = {}
    for path in (facts.entry_path for facts in audited if facts.entry_path in problems):
        locations[path] = SkillLocation(*path.rpartition("/")[::2])
    for location in (location for path, location in locations.items() if path in problems):
        skill = open_skill(project.repository, config, location)
        new_results = assign_ids(
            [
                result
                for check, problem in problems[location.entry_path]
                for result in iter_results(skill, check, [problem], config, False)
            ]
        )
        has_comments = skill.entry is not None and b"skillstd" in skill.entry.data
        results[location.directory] = apply_comments(skill, config, new_results)[0] if has_comments else new_results
        reader.access_log.update(skill.file_system.access_log)
    return results, failures


def collect_collection_findings(
    project: Project, audited: list[SkillFacts]
) -> tuple[dict[str, list[Finding]], list[NotChecked]]:
    """Return the findings of `run_collection_checks`, from the cache if `audited` and the files read are unchanged.

    A cache hit imports no check and no parser, which would otherwise take a quarter of a re-run's time.
    """
    if not project.uses_cache or not audited:
        return _run_for_findings(project, audited, None)
    from skill_standardization.engine.cache import build_cache_entry, open_cache

    # The phase is cached like a manifest without a file, once for each set of audited paths and facts.
    cache, facts_digest = open_cache(project), _hash_json(audited)
    location = SkillLocation(
        f"<collections {_hash_json([sorted(project.config.named_directories), facts_digest])}>", ""
    )
    if cached := cache.load([location]).get(location):
        return group_by(cached.findings, lambda finding: finding.skill), []
    unit = open_skill(project.repository, project.config, location)
    findings, failures = _run_for_findings(project, audited, unit.file_system)
    result = SkillResult(
        directory=location.directory,
        name=None,
        profile=Profile.PORTABLE,
        file_count=0,
        findings=[finding for group in findings.values() for finding in group],
        not_checked=[],
        failures=failures,
        ignored_count=0,
        unused_comments=[],
        is_complete=True,
        unread_paths=[],
        role=Role.INSTALLED,
        facts=None,
    )
    if entry := build_cache_entry(unit, result):
        cache.store({location: entry})
    return findings, failures


def _run_for_findings(
    project: Project, audited: list[SkillFacts], reader: RecordingFileSystem | None
) -> tuple[dict[str, list[Finding]], list[NotChecked]]:
    results, failures = run_collection_checks(project, audited, reader)
    return {directory: [item.finding for item in items] for directory, items in results.items()}, failures


def _hash_json(value: object) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:32]
