"""The text files that the security checks read: all that an installer copies, or that the skill refers to."""

import codecs
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    ENTRY_FILE,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    normalize_path,
)
from skill_standardization.core.read_errors import ReadError, ReadErrorKind
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.source import Source

PARENT_PATH_MARKER = define_marker(rb"\.\./")


class ShippedText(NamedTuple):
    source: Source
    is_instruction: bool
    """True for a document or a script, False for a data file."""
    may_be_local: bool = False
    """True for a git-ignored data file that the documents only mention, such as the user's settings."""


def _iter_paths(skill: Skill, ignored_only: bool) -> Iterator[tuple[str, str]]:
    """Yield the path and real path of each file that ships or, with `ignored_only`, that git ignores."""
    includes_ignored = ignored_only or skill.file_system.files.ships_ignored_files
    list_entries = skill.file_system.list_entries if includes_ignored else skill.file_system.list_visible_entries
    junk_names, max_count = data.load("vocabulary")["junk-folders"], data.get_limit("files-in-skill")
    max_depth = data.get_limit("folder-depth")
    nested_skills = set(map(skill.get_path, skill.nested_skills))
    directories, junk_directories = [(skill.directory, skill.directory)], list[tuple[str, str]]()
    visited, entry_count = {skill.directory}, 0
    while directories or (junk_directories and not ignored_only):
        directory, real_directory = (directories or junk_directories).pop()
        entries = list_entries(real_directory)
        if isinstance(entries, ReadError) or directory.count("/") >= max_depth:
            continue
        if (entry_count := entry_count + len(entries)) > max_count:
            reason = Message("the security checks stopped at the limit of {limit:,} files per skill", limit=max_count)
            skill.skip(directory, reason)
            return
        for name, kind in entries.items():
            path, real_path = join_path(directory, name), join_path(real_directory, name)
            if kind == "link" and (located := skill.file_system.locate(real_path)):
                real_path, kind = located.real_path, located.kind
            if kind == "file" and not (ignored_only and skill.get_name(path) in skill.files):
                yield path, real_path
            elif kind == "directory" and name != ".git" and path not in nested_skills and real_path not in visited:
                # A symlink to another skill, or to a parent, is audited at its target.
                is_audited = real_path != join_path(real_directory, name) and (
                    is_under(skill.directory, real_path) or skill.file_system.exists(join_path(real_path, ENTRY_FILE))
                )
                if not is_audited:
                    visited.add(real_path)
                    (junk_directories if name in junk_names else directories).append((path, real_path))


def _read_source(skill: Skill, path: str, real_path: str) -> Source | None:
    content = skill.file_system.read_text(real_path)
    if isinstance(content, ReadError):
        if content.kind is not ReadErrorKind.BINARY:
            skill.skip(path, Message("not scanned for security: the file {reason}", reason=content.reason))
        return None
    return Source(path, skill.get_name(path), convert_utf16(content))


def convert_utf16(content: bytes) -> bytes:
    """Return `content` in UTF-8 if it starts with a UTF-16 byte order mark, or else unchanged."""
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16", errors="replace").encode() if is_utf16 else content


def is_packed(skill: Skill, path: str) -> bool:
    """Return whether `pack` ships `path`. In an audit, that is assumed of every path inside `skill`."""
    packed_paths = skill.repository.packed_paths
    return is_under(path, skill.directory) if packed_paths is None else path in packed_paths


def _iter_external_paths(skill: Skill) -> Iterator[str]:
    """Yield the files outside `skill` that its documents name by a relative path, unless a sibling contains them."""
    for document in skill.docs:
        if PARENT_PATH_MARKER not in document.markers:
            continue
        for text in {mention.path for mention in skill.list_mentions(document) if mention.path.startswith("../")}:
            path = normalize_path(join_path(get_parent(document.path), text))
            located = None if is_under(path, skill.directory) else skill.file_system.locate(path)
            if located and located.kind == "file" and not skill.siblings.contains_path(located.real_path):
                yield located.real_path


@memoize
def list_shipped_texts(skill: Skill) -> list[ShippedText]:
    if skill.is_alias:
        return []
    texts = {source.path: ShippedText(source, True) for source in skill.docs_and_scripts}
    remaining_bytes = data.get_limit("skill-bytes")
    candidates = [(path, real_path, False) for path, real_path in _iter_paths(skill, ignored_only=False)]
    candidates += [(path, path, False) for path in sorted(set(_iter_external_paths(skill)))]
    if not skill.file_system.files.ships_ignored_files:
        # Documents mention a dotenv file to tell the user to create it, which is not a reference.
        candidates += [
            (path, real_path, not path.endswith((".md", *SCRIPT_SUFFIXES)))
            for path, real_path in _iter_paths(skill, ignored_only=True)
            if not (name := get_base_name(path)).startswith(".env") and is_mentioned(skill, name)
        ]
    for path, real_path, may_be_local in candidates:
        if path not in texts and path not in skill.read_errors and (source := _read_source(skill, path, real_path)):
            if (remaining_bytes := remaining_bytes - len(source.data)) < 0:
                skill.skip(path, Message("the security checks stopped at the size limit for one skill"))
                break
            skill.scanned_sources[path] = source
            texts[path] = ShippedText(source, False, may_be_local)
    return list(texts.values())


def is_mentioned(skill: Skill, text: str) -> bool:
    """Return whether a document or script of `skill` contains `text`."""
    needle = text.encode(errors="surrogateescape")
    return any(needle in source.data for source in skill.docs_and_scripts)
