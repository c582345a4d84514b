"""Exclude the baseline from the audit that a release must pass."""

from skill_standardization.engine.project import Project
from skill_standardization.state.waiver_file import BASELINE


def exclude_baseline_waivers(project: Project) -> Project:
    """Return a copy of `project` with only the waivers that have a reason.

    A baseline accepts every existing finding, so it would bypass the audit of `bump`, `pack` and `refactor`.
    """
    strict_project = Project(project.files, project.config, project.root, project.scope)
    strict_project.waivers = [waiver for waiver in project.waivers if waiver.category != BASELINE]
    return strict_project
