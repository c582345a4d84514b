"""Read the declared permission level and `references/permissions.md`."""

from skill_standardization import data
from skill_standardization.analysis.declarations import get_declared_text
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document


def get_declared_level(skill: Skill) -> str | None:
    level = (get_declared_text(skill, "permission_weight") or "").upper()
    return level if level in data.load("capabilities")["levels"] else None


def get_level_rank(level: str | None) -> int:
    return int(data.load("capabilities")["levels"].get(level, -1))


def read_permissions_doc(skill: Skill) -> Document | None:
    """Return None if the file is missing or blank, which R-15/missing reports, or unreadable, which R-01 reports."""
    document = skill.read_document(data.load("contract/permissions")["file"])
    return document if document and document.text(document.body_start).strip() else None
