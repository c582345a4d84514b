"""Detect what a repository contains, and write the selected files in one journal run."""

import json
import os
from typing import NamedTuple

from skill_standardization.analysis.roles import Role, get_role
from skill_standardization.commands.init.hook import HOOK_FILE, insert_hook
from skill_standardization.commands.init.workflow import WORKFLOW_DIRECTORY, WORKFLOW_FILE, format_workflow
from skill_standardization.commands.waive import require_results
from skill_standardization.config.loader import CONFIG_FILE, parse_config
from skill_standardization.config.options import Options
from skill_standardization.config.settings import Config
from skill_standardization.core.changes import FileChange
from skill_standardization.core.errors import StateError, UsageError
from skill_standardization.core.hosts import list_host_names
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import SkillLocation, get_base_name
from skill_standardization.core.read_errors import ReadError
from skill_standardization.engine.jobs import Job
from skill_standardization.engine.project import Project, open_projects
from skill_standardization.engine.runner import open_skill
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.model.manifest_formats import match_location
from skill_standardization.state.journal import Journal
from skill_standardization.state.waiver_file import BASELINE, WAIVER_FILE, Waiver, format_waivers

_HOSTS_BY_DIRECTORY = {
    ".claude": "claude-code",
    ".codex": "codex",
    ".cursor": "cursor",
    ".gemini": "gemini",
    ".github": "copilot",
    ".opencode": "opencode",
}
_CONFIG_TEMPLATE = """\
# The configuration of skillstd. `skillstd rules` lists the checks.

# Report an error if one of these hosts would skip or misread a skill.
hosts = {hosts}

# The lowest severity that fails an audit: error, warning, note or never.
fail-on = "warning"

# Checks to skip, and paths not to audit (.gitignore syntax).
# ignore = ["R-04/no-use-case"]
# exclude = ["vendor/"]
"""


class Detection(NamedTuple):
    project: Project
    skill_count: int
    manifest_count: int
    hosts: list[str]
    in_git: bool
    has_hook: bool
    workflow_path: str | None
    """An existing workflow that runs the auditor, or that has the name of the generated one."""
    has_baseline: bool


class SetupResult(NamedTuple):
    changes: list[FileChange]
    unchanged_paths: list[str]
    waived_count: int | None
    """None unless a baseline was computed."""


def _read_optional_file(project: Project, path: str) -> bytes | None:
    if not project.files.lookup(path):
        return None
    content = project.files.read(path)
    if isinstance(content, ReadError):
        raise UsageError(content.describe(path))
    return content


def _find_workflow(project: Project) -> str | None:
    entries = project.files.list_entries(WORKFLOW_DIRECTORY)
    for name in () if isinstance(entries, ReadError) else entries:
        content = project.files.read(path := f"{WORKFLOW_DIRECTORY}/{name}")
        runs_audit = isinstance(content, bytes) and (
            b"skillstd audit" in content or b"/skill-standardization@" in content
        )
        if path == WORKFLOW_FILE or (runs_audit and name.endswith((".yml", ".yaml"))):
            return path
    return None


def _detect_host(project: Project, location: SkillLocation) -> str | None:
    if location.is_manifest:
        match = match_location(location.directory)
        host = match[0].host if match and match[0].kind != "hooks" else None
    else:
        host = _HOSTS_BY_DIRECTORY.get(get_base_name(location.directory.partition("/skills/")[0]))
    return (
        host if host and get_role(open_skill(project.repository, project.config, location)) is Role.INSTALLED else None
    )


def detect_repository(options: Options) -> Detection:
    """Describe the project of the working directory."""
    [(project, _)] = open_projects(["."], options, writes=True)
    in_git = os.path.lexists(os.path.join(project.root, ".git"))
    if not in_git and not project.config.path:  # the inferred root may be a parent that the user does not own
        root = os.path.realpath(os.getcwd())
        project = Project(DiskFileSystem(root), Config({}, options, root=root).validate(), root)
    locations = project.repository.all_locations
    manifest_count = sum(location.is_manifest for location in locations)
    detected_hosts = {_detect_host(project, location) for location in locations}
    hook_config = project.files.read(HOOK_FILE)
    return Detection(
        project=project,
        skill_count=len(locations) - manifest_count,
        manifest_count=manifest_count,
        hosts=[host for host in list_host_names() if host in detected_hosts],
        in_git=in_git,
        has_hook=isinstance(hook_config, bytes) and b"id: skillstd" in hook_config,
        workflow_path=_find_workflow(project),
        has_baseline=project.files.lookup(WAIVER_FILE) is not None,
    )


def _collect_baseline(project: Project) -> list[Waiver]:
    job = Job(project, project.repository.all_locations, set(), [""])
    return [Waiver.create_for(finding, BASELINE) for _, result in require_results(job) for finding in result.findings]


def set_up_repository(
    detection: Detection, *, hook: bool, workflow: bool, baseline: bool, source: str | None
) -> SetupResult:
    """Write the configuration and each selected file. Nothing is written if any of them cannot be generated."""
    project, changes, unchanged_paths, waived_count = detection.project, [], [], None
    if (hook or workflow) and not detection.in_git:
        raise UsageError(Message("--hook and --workflow require a git repository; run `git init` first."))
    if project.config.path:
        unchanged_paths.append(project.config.path)
    else:
        content = _CONFIG_TEMPLATE.format(hosts=json.dumps(detection.hosts)).encode()
        changes.append(FileChange(CONFIG_FILE, None, content))
        # The baseline must contain the findings under the new configuration.
        config = Config(parse_config(CONFIG_FILE, content), project.config.options, root=project.root).validate()
        project = Project(project.files, config, project.root)
    if hook:
        before = _read_optional_file(project, HOOK_FILE)
        if (after := insert_hook(before or b"")) == before:
            unchanged_paths.append(project.get_display_path(HOOK_FILE))
        else:
            changes.append(FileChange(HOOK_FILE, before, after, HOOK_FILE))
    if workflow and detection.workflow_path:
        unchanged_paths.append(project.get_display_path(detection.workflow_path))
    elif workflow:
        changes.append(FileChange(WORKFLOW_FILE, None, format_workflow(source)))
    if baseline and detection.has_baseline:
        unchanged_paths.append(project.get_display_path(WAIVER_FILE))
    elif baseline:
        waivers = _collect_baseline(project)
        waived_count = len(waivers)
        # Also written if empty, so that a second run cannot waive newer findings.
        changes.append(FileChange(WAIVER_FILE, None, format_waivers(waivers)))
    _, errors = Journal(project.root).write("init", {"": changes})
    if errors:
        raise StateError(Message("Cannot set up the repository: {reason}", reason=errors[""]))
    changes = [change._replace(path=project.get_display_path(change.path)) for change in changes]
    return SetupResult(changes, unchanged_paths, waived_count)
