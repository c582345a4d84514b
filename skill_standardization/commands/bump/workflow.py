"""Plan and write a version bump: the version of a skill and of its plugin, and a changelog entry."""

import json
from typing import NamedTuple

from skill_standardization.analysis.contract.changelog import find_latest_entry
from skill_standardization.commands.audit import audit_jobs
from skill_standardization.commands.baseline import exclude_baseline_waivers
from skill_standardization.commands.bump.changelog import iter_changelog_changes
from skill_standardization.commands.bump.manifests import PluginManifests, find_plugin_manifests
from skill_standardization.commands.bump.versions import (
    copy_prefix,
    find_highest_version,
    find_version_error,
    get_version,
    increment_version,
    is_incrementable,
    iter_version_edits,
)
from skill_standardization.commands.common import contains_surrogates
from skill_standardization.config.options import Options
from skill_standardization.core.changes import Edit, FileChange
from skill_standardization.core.errors import RefusedError, StateError, UsageError
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import SkillLocation
from skill_standardization.core.results import Report
from skill_standardization.engine.fixes.apply import FixRefusedError
from skill_standardization.engine.fixes.planner import Planner
from skill_standardization.engine.jobs import Job, locate_single_skill
from skill_standardization.engine.project import Project, get_project_argument
from skill_standardization.engine.runner import open_skill
from skill_standardization.fixers.edits import replace_text
from skill_standardization.parsers.meta_json import META_FILE
from skill_standardization.state.journal import Journal


class BumpPlan(NamedTuple):
    old_version: str | None
    """None if the skill had no version."""
    new_version: str
    changes: list[FileChange]
    project_argument: str | None
    """The value of `undo --project`, or None for the project of the working directory."""
    manifest_messages: list[Message]
    """One message for each plugin manifest that is updated, or that cannot be."""


def _plan_manifest_edits(
    project: Project, manifests: PluginManifests, version: str
) -> tuple[list[Edit], list[Message]]:
    """Return the edits that set `version` in `manifests`, and a message for each manifest."""
    edits, messages = [], []
    for node in manifests.version_nodes:
        source, span = node.document.source, node.span
        assert source
        path = project.get_display_path(span.path)
        if is_incrementable(node.text):
            new_version = copy_prefix(node.text, version)
            edits.append(replace_text(source, span.start, span.end, json.dumps(new_version)))
            messages.append(
                Message("Plugin version in {path}: {old} to {new}.", path=path, old=node.text, new=new_version)
            )
        else:
            message = Message(
                "Update {path} manually: its version {version} is not in the form MAJOR.MINOR.PATCH.",
                path=path,
                version=format_code(node.text),
            )
            messages.append(message)
    for path, reason in manifests.parse_errors:
        path = project.get_display_path(path)
        messages.append(Message("Check the version in {path} manually: it {reason}.", path=path, reason=reason))
    return edits, messages


def plan_bump(
    project: Project, location: SkillLocation, level: str, message: str, category: str | None = None
) -> BumpPlan:
    skill = open_skill(project.repository, project.config, location)
    old_version = get_version(skill)
    if old_version is not None and (reason := find_version_error(skill)):
        raise RefusedError(Message("Cannot bump the version: {reason}. Set `version` under `metadata`.", reason=reason))
    if skill.entry is None or not skill.frontmatter.is_readable:
        raise RefusedError(Message("Cannot bump the version: the frontmatter cannot be parsed."))
    manifests, latest_entry = find_plugin_manifests(skill), find_latest_entry(skill)
    if skill.meta.error:
        manifests.parse_errors.append((skill.get_path(META_FILE), skill.meta.error[1]))
    plugin_versions = [node.text for node in manifests.version_nodes]
    base_version = old_version or find_highest_version([*plugin_versions, latest_entry.version if latest_entry else ""])
    new_version = increment_version(base_version, level)
    # A plugin whose version is higher than its skill's keeps its own sequence, since a host ignores a decrease.
    plugin_version = increment_version(find_highest_version([*plugin_versions, base_version or ""]), level)
    manifest_edits, manifest_messages = _plan_manifest_edits(project, manifests, plugin_version)
    try:
        changes = [
            *iter_version_edits(skill, new_version),
            *iter_changelog_changes(skill, new_version, message, category),
            *manifest_edits,
        ]
        plan = Planner(project, unsafe=False).plan_changes(location, changes)
    except FixRefusedError as error:
        raise RefusedError(Message("Cannot bump the version: {reason}.", reason=error.args[0])) from None
    file_changes = list(plan.files.values())
    return BumpPlan(old_version, new_version, file_changes, get_project_argument(project.root), manifest_messages)


def write_bump(journal: Journal, location: SkillLocation, plan: BumpPlan) -> None:
    _, errors = journal.write(f"bump to {plan.new_version}", {location.directory: plan.changes})
    if errors:
        raise StateError(Message("Cannot bump the version: {reason}", reason=errors[location.directory]))


def bump_version(
    path: str, level: str, message: str, category: str | None, options: Options, dry_run: bool
) -> BumpPlan | Report:
    """Return the plan, or the audit report if an error or warning blocks the bump."""
    if not message.strip():
        raise UsageError(Message("--message must not be empty."))
    if contains_surrogates(message):
        raise UsageError(Message("--message contains bytes that are invalid in this terminal's encoding."))
    project, location = locate_single_skill(path, options)
    journal = Journal(project.disk_root)
    if not dry_run:
        journal.recover()
        project = project.reopen()
    report = audit_jobs([Job(exclude_baseline_waivers(project), [location], set(), [])]).make_release_gate()
    if report.exit_code:
        return report
    plan = plan_bump(project, location, level, message, category)
    if not dry_run:
        write_bump(journal, location, plan)
    return plan
