"""Find the file that a broken link to another directory is meant for."""

from skill_standardization.analysis.references.resolution import BUNDLE_DIRECTORIES
from skill_standardization.core.paths import get_parent, join_path, list_ancestors, normalize_path
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document

_MAX_PARENT_COUNT = 5


@memoize
def find_sibling_target(skill: Skill, link_path: str) -> str | None:
    """Return the only existing file that `link_path` names from the directory name of another skill onwards."""
    parts = [part for part in link_path.split("/") if part not in ("", ".", "..")]
    candidates: set[str] = set()
    for index, name in enumerate(parts):
        if name not in BUNDLE_DIRECTORIES and "." not in name:
            adjacent = skill.siblings.find_adjacent(name)
            directories = [adjacent] if adjacent else skill.siblings.find_in_project(name)
            candidates.update("/".join([directory, *parts[index + 1 :]]) for directory in directories)
    return _get_only_existing(skill, candidates)


def find_target_at_other_depth(skill: Skill, document: Document, link_path: str) -> str | None:
    """Return the only existing file that `link_path` names with another number of leading `../`."""
    tail = normalize_path(link_path).replace("../", "")
    if "/" not in tail:  # a bare name such as `README.md` exists in many directories by chance
        return None
    ancestors = list_ancestors(get_parent(document.path))[:_MAX_PARENT_COUNT]
    return _get_only_existing(skill, {join_path(ancestor, tail) for ancestor in ancestors})


def _get_only_existing(skill: Skill, paths: set[str]) -> str | None:
    existing = [path for path in sorted(paths) if skill.file_system.can_access(path) and skill.file_system.exists(path)]
    return existing[0] if len(existing) == 1 else None
