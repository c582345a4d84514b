"""Collect the extra data of the HTML report: the repository, source excerpts, host verdicts and capabilities."""

import os
import re
from contextlib import suppress
from typing import Any

from skill_standardization.analysis.capabilities import is_fully_scanned, scan_with_docs
from skill_standardization.analysis.declarations import get_declared_flag
from skill_standardization.commands.common import map_strings
from skill_standardization.commands.inspect import serialize_evidence
from skill_standardization.core.errors import SkillStdError
from skill_standardization.core.findings import Finding
from skill_standardization.core.paths import SkillLocation, list_ancestors
from skill_standardization.core.results import NotChecked
from skill_standardization.core.secrets import redact
from skill_standardization.engine.findings import get_masked_line
from skill_standardization.engine.host_verdicts import compute_host_verdicts
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult, open_skill
from skill_standardization.engine.workers import map_skills
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.git import query_git
from skill_standardization.filesystem.git_changes import get_pre_commit_range, list_changed_paths, split_range
from skill_standardization.filesystem.git_revision import resolve_commit
from skill_standardization.model.skill import Skill

_CONTEXT_LINE_COUNT = 2
# Captures only the path of a remote URL, since the other components can contain credentials.
_REMOTE_URL = re.compile(r"(?:(?:https?|ssh|git)://[^/]+/|[\w.-]+@[\w.-]+:)([\w./-]+?)(?:\.git)?/?", re.ASCII)


def _resolve_audited_commit(project: Project, locations: list[SkillLocation]) -> tuple[str, bool]:
    """Return the commit, and whether the audited `locations` can differ from it. Raises SkillStdError without one."""
    if isinstance(project.files, DiskFileSystem):
        commit = resolve_commit(project.root, "HEAD")
        changed_paths = {
            parent for path in list_changed_paths(project.files, commit) for parent in list_ancestors(path)
        }
        return commit, any(location.directory in changed_paths for location in locations)
    changed = project.config.options.changed
    revision_range = split_range(changed) if changed else get_pre_commit_range()
    return resolve_commit(project.root, revision_range[1] if revision_range else "HEAD"), not revision_range


def _describe_repository(project: Project, locations: list[SkillLocation]) -> dict[str, Any]:
    """Return the name of `project` and its commit. The git metadata of an untrusted project is not read."""
    name, commit, is_modified = os.path.basename(project.root), None, False
    if not project.config.options.untrusted:
        with suppress(SkillStdError, UnicodeDecodeError):
            commit, is_modified = _resolve_audited_commit(project, locations)
            if match := _REMOTE_URL.fullmatch(query_git(project.root, "config", "--get", "remote.origin.url")):
                name = match[1]
    return {"name": redact(name), "commit": commit, "modified": is_modified}


def _describe_skill(project: Project, location: SkillLocation) -> dict[str, Any]:
    if location.is_manifest:
        return {}
    skill = open_skill(project.repository, project.config, location)
    evidence = [
        row | {"what": redact(row["what"])} for row in serialize_evidence(project, skill, scan_with_docs(skill))
    ]
    declared = {name: get_declared_flag(skill, name) for name in ("sensitive_access", "critical_write")}
    try:
        hosts = map_strings(redact, compute_host_verdicts(project, location))
    except SkillStdError:
        hosts = []  # displayed as unknown, so that an exception in one check does not fail the report
    # The scan can skip scripts that no selected check read, and the report must not imply that they are clean.
    skipped = [NotChecked(project.get_display_path(path), redact(reason)) for path, reason, _ in skill.not_checked]
    is_scan_complete = is_fully_scanned(skill) and not skill.collect_read_errors()
    unread_paths = {entry.path for entry in skipped}.union(map(project.get_display_path, skill.collect_read_errors()))
    skill.clear_cache()
    return {
        "hosts": hosts,
        "evidence": evidence,
        "declared": declared,
        "not_checked": sorted(skipped),
        "unread": None if is_scan_complete else sorted(unread_paths),
    }


def _list_context_lines(skill: Skill, finding: Finding) -> list[tuple[int, str]]:
    """Return the number and masked text of the lines before and after the line of `finding`."""
    line = finding.line
    # Masking does not recognize UTF-16, which contains NUL bytes.
    if not line or not (source := skill.read_source(finding.path)) or b"\0" in source.data:
        return []
    numbers = range(max(line - _CONTEXT_LINE_COUNT, 1), min(line + _CONTEXT_LINE_COUNT, source.line_count) + 1)
    return [(number, get_masked_line(source, number)) for number in numbers if number != line]


def collect_details(project: Project, locations: list[SkillLocation], results: list[SkillResult]) -> dict[str, Any]:
    """Return the value of `Report.details`, keyed by each skill's display path."""
    details_by_path, descriptions = {}, map_skills(_describe_skill, project, locations)
    repository = _describe_repository(project, locations)
    for location, result, description in zip(locations, results, descriptions, strict=True):
        skill = open_skill(project.repository, project.config, location)
        excerpts = {finding.id: _list_context_lines(skill, finding) for finding in result.findings}
        path = project.get_display_path(location.directory)
        details_by_path[path] = description | {"excerpts": excerpts, "repository": repository}
    return details_by_path
