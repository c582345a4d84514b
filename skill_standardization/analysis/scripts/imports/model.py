"""An import that the skill does not satisfy."""

from enum import Enum, auto
from typing import NamedTuple

from skill_standardization.core.findings import Span
from skill_standardization.core.paths import is_under
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source


class Failure(Enum):
    MISSING_MODULE = auto()
    MISSING_NAME = auto()
    OUTSIDE_SKILL = auto()
    """The module exists, but an installer does not copy it."""
    UNDECLARED_PACKAGE = auto()


class UnresolvedImport(NamedTuple):
    failure: Failure
    script: Source
    span: Span
    module: str
    """As written; for UNDECLARED_PACKAGE, the package to install."""
    detail: str = ""
    """The name for MISSING_NAME, and the path for OUTSIDE_SKILL."""


def is_installed_with_skill(skill: Skill, path: str) -> bool:
    return is_under(path, skill.directory) or any(
        root is not None and is_under(path, root) for root in (skill.plugin_root, skill.enclosing_skill)
    )
