"""List and read the files of one skill, within the size limits."""

from collections.abc import Hashable
from typing import Any

from skill_standardization import data
from skill_standardization.core.caching import cached_property, clear_cached_properties
from skill_standardization.core.messages import Message, refresh_message
from skill_standardization.core.paths import (
    ENTRY_FILE,
    EntryKind,
    get_base_name,
    get_suffix,
    is_under,
    make_relative,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import MISSING, NOT_REGULAR, OUTSIDE, ReadError, make_limit_error
from skill_standardization.core.results import NotChecked, SkipReason, make_outside_symlink_entry
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.recording import RecordingFileSystem
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown_limits import check_markdown_limits, count_markup
from skill_standardization.parsers.source import Source

SCRIPT_SUFFIXES = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".bash", ".ps1", ".bat")
_NON_DOC_NAME = compile_lazily(r"changelog|changes\.|history\.|licen[sc]e|copying|notice\.|third[_-]party")


def is_utf8(content: bytes) -> bool:
    """Return whether `content` is UTF-8 text. NUL is valid UTF-8, but in a text file it indicates UTF-16."""
    try:
        return (content.isascii() or bool(content.decode())) and 0 not in content
    except UnicodeDecodeError:
        return False


def is_doc(name: str) -> bool:
    return get_suffix(name) == ".md" and not _NON_DOC_NAME.match(get_base_name(name).lower())


class SkillFiles:
    """A `name` is relative to the skill's directory, and a `path` to the project root."""

    def __init__(self, files: FileSystem, directory: str) -> None:
        self.file_system = RecordingFileSystem(files, directory)
        self.directory = directory
        self._prefix = directory and f"{directory}/"
        self.not_checked: set[NotChecked] = set()
        self.read_errors: dict[str, ReadError] = {}
        """The files and directories of the skill that could not be read so far, by path."""
        self.junk_directories: list[str] = []
        self.nested_skills: list[str] = []
        self.scanned_sources: dict[str, Source] = {}
        """The text files that only the security checks read, by path."""
        self.syntax_trees: dict[bytes, Any] = {}
        """Keyed by content, so that the fix attempts of one skill can share them."""
        self.cached_results: dict[Hashable, Any] = {}
        """For `memoize` only."""
        self._sources: dict[str, Source | None] = {}
        self._byte_count = self._markup_count = 0
        self._uncounted_docs: list[bytes] = []

    def clear_cache(self) -> None:
        """Free the analyses now. They refer to the skill or to a source, so each forms a reference cycle."""
        self.cached_results.clear()
        self.syntax_trees.clear()
        for source in filter(None, (*self._sources.values(), *self.scanned_sources.values())):
            clear_cached_properties(source, kept_name="secrets")  # the result cache tests `secrets` later

    def get_path(self, name: str) -> str:
        return self._prefix + name if name else self.directory

    def get_name(self, path: str) -> str:
        is_inside = self._prefix and path.startswith(self._prefix)
        return path[len(self._prefix) :] if is_inside else make_relative(path, self.directory)

    def skip(self, path: str, reason: str, kind: SkipReason = SkipReason.OTHER) -> None:
        """List `path` as not checked."""
        self.not_checked.add(NotChecked(path, refresh_message(reason), kind))

    @cached_property
    def files(self) -> dict[str, EntryKind]:
        """The kind of each non-directory entry by name, except ignored files and those of nested skills."""
        kinds: dict[str, EntryKind] = {}
        junk_names = data.load("vocabulary")["junk-folders"]
        max_count, max_depth = data.get_limit("files-in-skill"), data.get_limit("folder-depth")
        directories = [""]
        for directory in directories:
            path = self.get_path(directory)
            if path.count("/") >= max_depth:
                reason = Message("exceeds the limit of {limit} directory levels", limit=max_depth)
                self.read_errors[path] = make_limit_error(reason)
            elif isinstance(entries := self.file_system.list_visible_entries(path), ReadError):
                symlink_error = None if directory else self.file_system.follow(path)
                self.read_errors[path] = symlink_error if isinstance(symlink_error, ReadError) else entries
            elif directory and ENTRY_FILE in entries:
                self.nested_skills.append(directory)
            elif len(kinds) + len(directories) + len(entries) > max_count:
                reason = Message("makes the skill exceed the limit of {limit:,} files", limit=max_count)
                self.read_errors[path] = make_limit_error(reason)
                break
            else:
                prefix = directory and f"{directory}/"
                for name, kind in entries.items():
                    if name in junk_names:
                        self.junk_directories.append(prefix + name)
                    elif name in (".git", ".standardization"):
                        continue
                    elif kind == "directory" and name != ENTRY_FILE:
                        directories.append(prefix + name)
                    else:
                        kinds[prefix + name] = kind
        return dict(sorted(kinds.items()))

    def read_source(self, path: str) -> Source | None:
        """Return any file of the project, as a Document if it is UTF-8 Markdown, or None if it cannot be read."""
        if path not in self._sources:
            content = self._read(path)
            self._sources[path] = None
            if isinstance(content, bytes):
                is_markdown = get_suffix(path) == ".md" and is_utf8(content)
                source = (Document if is_markdown else Source)(path, self.get_name(path), content)
                if not (reason := self._check_limits(source)):
                    self._sources[path] = source
                    return source
                content = make_limit_error(reason)
            if content == OUTSIDE:
                self.not_checked.add(make_outside_symlink_entry(path))
            elif is_under(path, self.directory) and self.directory not in self.read_errors:
                self.read_errors[path] = content
        return self._sources[path]

    def read_scanned_source(self, path: str) -> Source | None:
        """Return the source that the offsets of a security problem in `path` refer to."""
        return self.scanned_sources.get(path) or self.read_source(path)

    def _check_limits(self, source: Source) -> str | None:
        """Count `source` toward the skill's totals, since it stays in memory. Return the exceeded limit, if any."""
        content, is_markdown = source.data, isinstance(source, Document)
        if self._byte_count + len(content) > (limit := data.get_limit("skill-bytes")):
            return Message("makes the skill exceed the limit of {limit:,} bytes of docs and scripts", limit=limit)
        if is_markdown and (reason := check_markdown_limits(content, source.markers)):
            return reason
        self._byte_count += len(content)
        if is_markdown:
            self._uncounted_docs.append(content)
            if self._byte_count > (limit := data.get_limit("skill-markup")):
                self._markup_count += sum(map(count_markup, self._uncounted_docs))
                self._uncounted_docs.clear()
                if self._markup_count > limit:
                    return Message(
                        "makes the skill exceed the limit of {limit:,} lines, markup characters and table cells",
                        limit=limit,
                    )
        return None

    def _read(self, path: str) -> bytes | ReadError:
        kind = self.files.get(self.get_name(path))
        if kind is None and (located := self.file_system.locate(path)):
            path, kind = located.real_path, located.kind
        if kind is None:
            return MISSING
        if kind == "link":
            target = self.file_system.follow(path)
            return target if isinstance(target, ReadError) else self.file_system.read(target)
        return self.file_system.read(path) if kind == "file" else NOT_REGULAR

    def bundled(self, name: str) -> Source | None:
        """Return the skill's own file `name`, or None if it has no such file."""
        return self.read_source(self.get_path(name)) if name in self.files else None

    def read_document(self, name: str) -> Document | None:
        source = self.bundled(name)
        return source if isinstance(source, Document) else None
