"""Audit and fix the skill that contains a file, with the editor's unsaved text as an overlay on the disk."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from skill_standardization.config.options import Options
from skill_standardization.core.changes import Edit, FileChange
from skill_standardization.core.paths import SkillLocation, is_under
from skill_standardization.engine.discovery import Discovery
from skill_standardization.engine.findings import CheckResult
from skill_standardization.engine.fixes.planner import Planner
from skill_standardization.engine.project import Project, open_project_at
from skill_standardization.engine.runner import open_skill, run_checks
from skill_standardization.engine.suppression import filter_unwaived
from skill_standardization.filesystem.overlay import OverlayFileSystem, PendingFile
from skill_standardization.model.skill import Skill


def has_text_only_fix(result: CheckResult) -> bool:
    return bool(result.changes) and all(isinstance(change, Edit) for change in result.changes)


class AuditedSkill(NamedTuple):
    project: Project
    location: SkillLocation
    skill: Skill
    results: list[CheckResult]

    @property
    def entry_path(self) -> str:
        return self.make_absolute(self.location.entry_path)

    def make_absolute(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.project.root, path))

    def plan_fixes(self, id: str | None) -> list[FileChange]:
        """Return the verified changes that fix the finding `id`, or all the safe fixes if `id` is None."""
        planner = Planner(
            self.project, id is not None, lambda result: has_text_only_fix(result) and id in (None, result.finding.id)
        )
        [plan] = planner.plan([self.location], rounds=1 if id else None)
        return list(plan.files.values())


def audit_containing_skill(path: str, open_texts: Mapping[str, str]) -> AuditedSkill | None:
    """Audit the skill that contains `path`. `open_texts` has each open file's text. Paths are absolute and resolved."""
    directory = os.path.dirname(path)
    while not os.path.isdir(directory) and directory != os.path.dirname(directory):
        directory = os.path.dirname(directory)
    project = open_project_at(directory, Options())
    pending_files = {}
    for open_path, text in open_texts.items():
        if open_path.startswith(os.path.join(project.root, "")):
            relative_path = _make_relative(project, open_path)
            pending_files[relative_path] = PendingFile(text.encode(errors="replace"), relative_path)
    project = Project(OverlayFileSystem(project.files, pending_files), project.config, project.root, project.scope)
    location = Discovery(project.files, project.config).find_owner(_make_relative(project, path))
    if location is None or project.config.excludes_skill(location.entry_path) or not is_under(location.directory, ""):
        return None
    skill = open_skill(project.repository, project.config, location)
    return AuditedSkill(project, location, skill, filter_unwaived(run_checks(skill, project.config)[0], skill, project))


def _make_relative(project: Project, path: str) -> str:
    return os.path.relpath(path, project.root).replace(os.sep, "/")
