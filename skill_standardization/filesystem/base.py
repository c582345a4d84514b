"""The interface through which skills read files, whether on disk, in memory, in an archive or in git.

Paths are relative to the project root, with forward slashes. The root itself is "".
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping

from skill_standardization.core.paths import EntryKind, fold_case, get_base_name, is_under, join_path, normalize_path
from skill_standardization.core.read_errors import BINARY, OUTSIDE, SYMLINK_LOOP, ReadError, make_dangling_error

Entries = Mapping[str, EntryKind]

_MAX_SYMLINK_HOPS = 40
BINARY_SNIFF_BYTES = 1024


def is_binary(head: bytes) -> bool:
    """Return whether a file that starts with `head` is binary. UTF-16 text also contains NUL bytes."""
    return b"\0" in head[:BINARY_SNIFF_BYTES] and not head.startswith((b"\xff\xfe", b"\xfe\xff"))


class FileSystem(ABC):
    """The files of a project. Results may be cached, so use one instance for one run only."""

    _outside_error = OUTSIDE

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_archive = False
        self.boundary = ""
        """The directory outside which a skill's references are not resolved."""
        self.ships_ignored_files = True
        """False in a git work tree, where an ignored, untracked file is not distributed."""
        self._names_by_folded_case: dict[str, dict[str, str]] = {}

    @abstractmethod
    def list_entries(self, directory: str) -> Entries | ReadError: ...

    @abstractmethod
    def read(self, path: str, limit_name: str = "file-bytes") -> bytes | ReadError:
        """Return the content of `path`, which must not traverse a symlink."""

    @abstractmethod
    def is_executable(self, path: str) -> bool: ...

    def is_committed_with_lf(self, path: str) -> bool:
        """Return whether git stores `path` with LF line endings, whatever its checkout has."""
        return False

    def list_visible_entries(self, directory: str) -> Entries | ReadError:
        """Return the entries of `directory` that git does not ignore."""
        return self.list_entries(directory)

    def follow(self, link: str) -> str | ReadError:
        """Return the path that the symlink `link` resolves to."""
        resolved, pending, hop_count = "", link.split("/")[::-1], 0
        while pending:
            path = normalize_path(join_path(resolved, pending.pop()))
            if not is_under(path, ""):
                return self._outside_error
            if (target := self._read_symlink_target(path)) is None:
                resolved = path
            elif target.startswith(("/", "\\")) or target[1:3] in (":/", ":\\"):  # absolute on POSIX or Windows
                return self._outside_error
            elif (hop_count := hop_count + 1) > _MAX_SYMLINK_HOPS:
                return SYMLINK_LOOP
            else:
                pending += target.split("/")[::-1]
        return resolved if self._exists(resolved) else make_dangling_error(self._read_symlink_target(link) or resolved)

    def _read_symlink_target(self, path: str) -> str | None:
        content = self.read(path) if self.lookup(path) == (get_base_name(path), "link") else None
        return os.fsdecode(content) if isinstance(content, bytes) else None

    def _exists(self, path: str) -> bool:
        return self.lookup(path) is not None

    def read_text(self, path: str) -> bytes | ReadError:
        """Return the content of `path`, or BINARY if it is not text."""
        content = self.read(path)
        return BINARY if isinstance(content, bytes) and is_binary(content) else content

    def read_large_file(self, path: str) -> bytes | ReadError:
        """Return the content of a file that skillstd wrote, which may exceed `file-bytes`."""
        return self.read(path, "waiver-file-bytes")

    def lookup(self, path: str) -> tuple[str, EntryKind] | None:
        """Return the actual letter case and the kind of the last component of `path`, or None if it is missing."""
        directory, _, name = path.rpartition("/")
        if name in ("", ".."):
            return name, "directory"
        entries = self.list_entries(directory)
        if isinstance(entries, ReadError):
            return None
        if name not in entries:
            if directory not in self._names_by_folded_case:
                self._names_by_folded_case[directory] = {fold_case(entry): entry for entry in entries}
            name = self._names_by_folded_case[directory].get(fold_case(name), "")
        return (name, entries[name]) if name else None
