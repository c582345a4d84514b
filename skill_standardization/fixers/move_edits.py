"""Move a file, and update the references to it."""

from collections.abc import Iterator
from urllib.parse import quote

from skill_standardization.analysis.references.resolution import resolve_path
from skill_standardization.analysis.scripts.relocation import is_location_dependent
from skill_standardization.core.changes import Change, Edit, Move
from skill_standardization.core.paths import get_base_name, get_parent, join_path, make_relative, normalize_path
from skill_standardization.fixers.edits import replace_text
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import iter_local_links


def move_file(skill: Skill, name: str, target: str) -> Iterator[Change]:
    """Yield nothing if `target` exists, a script could break, or a reference cannot be updated."""
    old_path, new_path = skill.get_path(name), normalize_path(skill.get_path(target))
    existing = skill.file_system.locate(new_path)
    is_occupied = existing is not None and existing.real_path != old_path
    if is_occupied or skill.files.get(name) != "file" or skill.read_source(old_path) is None:
        return
    needle = get_base_name(name).encode(errors="surrogateescape")
    changes_only_case = get_parent(new_path) == get_parent(old_path) and new_path.lower() == old_path.lower()
    if not changes_only_case and is_location_dependent(skill, name):
        return
    edits: list[Edit] = []
    for document in filter(None, map(skill.read_document, (other for other in skill.files if other.endswith(".md")))):
        if document.path == old_path or needle in document.data or quote(needle).encode() in document.data:
            updates = _update_references(skill, document, old_path, new_path)
            if updates is None:
                return
            edits += updates
    yield from edits
    yield Move(old_path, new_path)


def _update_references(skill: Skill, document: Document, old_path: str, new_path: str) -> list[Edit] | None:
    old_directory = get_parent(document.path)
    directory = get_parent(new_path) if document.path == old_path else old_directory
    edits, targets = [], set()
    for link in iter_local_links(document):
        targets.add(link.span.start)
        if not link.path or link.path.startswith("/"):
            continue
        linked_path = normalize_path(join_path(old_directory, link.path))
        if linked_path == old_path or (directory != old_directory and skill.file_system.exists(linked_path)):
            target = link.replace_path(make_relative(new_path if linked_path == old_path else linked_path, directory))
            if target is None:
                return None
            edits.append(replace_text(document, link.span.start, link.span.end, target))
    for path, start, end in skill.list_mentions(document):
        if start in targets or start < document.body_start or get_base_name(path) != get_base_name(old_path):
            continue
        # A bare `README.md` in prose may be the reader's file.
        is_bundled = "/" in path or not get_base_name(old_path).upper().startswith(("README", "LICEN", "SKILL"))
        if is_bundled and not document.get_text_before(start, 12).endswith("── "):
            is_anchored = path.startswith("/") and document.data[start - 1] in b"}>"
            text = path.removeprefix("/") if is_anchored else path
            if skill.get_path(resolve_path(skill, document, text).name or "") == old_path:
                prefix = "/" if is_anchored else "./" if path.startswith("./") else ""
                edits.append(replace_text(document, start, end, prefix + make_relative(new_path, skill.directory)))
    return edits
