"""Lint the Python scripts of a batch of skills in one process, before their checks run."""

from contextlib import suppress

from skill_standardization.core.findings import Profile
from skill_standardization.core.paths import SkillLocation
from skill_standardization.engine.project import Project
from skill_standardization.engine.selection import select_checks
from skill_standardization.model.skill_files import SkillFiles
from skill_standardization.rules.registry import Tag

_MAX_BATCH_BYTES = 50_000_000


def prefetch_diagnostics(project: Project, locations: list[SkillLocation]) -> None:
    """This only saves time: a skill that is left out starts its own process, and reports any failure."""
    if len(locations) == 1:
        return
    skills = (SkillFiles(project.repository.files, item.directory) for item in locations if not item.is_manifest)
    python_skills = [skill for skill in skills if any(name.endswith(".py") for name in skill.files)]
    checks = select_checks(Profile.PORTABLE, project.config, locations[0].entry_path).checks if python_skills else ()
    if any(Tag.PYTHON_LINT in check.tags for check in checks):
        _lint_skills(python_skills)


def _lint_skills(skills: list[SkillFiles]) -> None:
    from skill_standardization.analysis.scripts.python_syntax import iter_lintable_scripts
    from skill_standardization.parsers.ruff import RuffError, lint_scripts

    scripts: list[bytes] = []
    byte_count = 0
    for skill in skills:
        if byte_count < _MAX_BATCH_BYTES:
            skill_scripts = list(iter_lintable_scripts(skill))
            scripts += skill_scripts
            byte_count += sum(map(len, skill_scripts))
    with suppress(RuffError):
        lint_scripts(scripts)
