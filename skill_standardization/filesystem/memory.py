"""A file system that exists only in memory, such as the content of an archive."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from skill_standardization.core.messages import Message
from skill_standardization.core.paths import EntryKind
from skill_standardization.core.read_errors import MISSING, ReadError
from skill_standardization.filesystem.base import Entries, FileSystem


class MemoryFile(NamedTuple):
    content: bytes | ReadError
    """For a symlink, the target path."""
    kind: EntryKind = "file"
    is_executable: bool = False


def build_directory_index(kinds: Iterable[tuple[str, EntryKind]]) -> dict[str, dict[str, EntryKind]]:
    """Return the entries of each directory, given the path and kind of each file."""
    entries_by_directory: dict[str, dict[str, EntryKind]] = {"": {}}
    for path, kind in kinds:
        while path:
            directory, _, name = path.rpartition("/")
            is_indexed = directory in entries_by_directory
            entries_by_directory.setdefault(directory, {})[name] = kind
            path, kind = "" if is_indexed else directory, "directory"
    return entries_by_directory


class MemoryFileSystem(FileSystem):
    _outside_error = ReadError(Message("is a symlink to a path outside the archive"))

    def __init__(self, name: str, members: Mapping[str, MemoryFile]) -> None:
        super().__init__(name)
        self.members = members
        self._directories = build_directory_index((path, member.kind) for path, member in sorted(members.items()))

    def list_entries(self, directory: str) -> Entries | ReadError:
        return self._directories.get(directory, MISSING)

    def read(self, path: str, limit_name: str = "file-bytes") -> bytes | ReadError:
        return self.members[path].content if path in self.members else MISSING

    def _read_symlink_target(self, path: str) -> str | None:
        content = self.read(path) if path in self.members and self.members[path].kind == "link" else None
        return content.decode(errors="replace") if isinstance(content, bytes) else None

    def _exists(self, path: str) -> bool:
        return path in self.members or path in self._directories

    def is_executable(self, path: str) -> bool:
        return path in self.members and self.members[path].is_executable
