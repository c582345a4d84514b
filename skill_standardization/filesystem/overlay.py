"""In-memory files over a base file system: the pending files of a fix, or an editor's unsaved text."""

from collections.abc import Mapping
from typing import NamedTuple

from skill_standardization.core.paths import EntryKind, get_base_name, get_parent, list_ancestors
from skill_standardization.core.read_errors import MISSING, ReadError, check_size
from skill_standardization.filesystem.base import Entries, FileSystem


class PendingFile(NamedTuple):
    content: bytes
    origin: str | None = None
    """The path in the base file system that supplies the file mode. None for a new file."""
    made_executable: bool = False


PendingFiles = Mapping[str, PendingFile | None]
"""A value of None means that the file has moved to another path."""


class OverlayFileSystem(FileSystem):
    def __init__(self, base: FileSystem, pending_files: PendingFiles | None = None) -> None:
        super().__init__(base.name)
        self.base = base
        self.boundary = base.boundary
        self.ships_ignored_files = base.ships_ignored_files
        self.pending_files: dict[str, PendingFile | None] = {}
        self._changed_entries: dict[str, dict[str, EntryKind | None]] = {}
        self._merged_entries: dict[tuple[str, bool], Entries] = {}
        self.update(pending_files or {})

    def update(self, pending_files: PendingFiles) -> None:
        for path, pending_file in pending_files.items():
            self.pending_files[path] = pending_file
            self._set_entry(path, "file" if pending_file else None)
            for directory in list_ancestors(path)[1:-1] if pending_file else ():
                if self.base.lookup(directory) == (get_base_name(directory), "directory"):
                    break
                self._set_entry(directory, "directory")

    def _set_entry(self, path: str, kind: EntryKind | None) -> None:
        directory = get_parent(path)
        self._changed_entries.setdefault(directory, {})[get_base_name(path)] = kind
        self._names_by_folded_case.pop(directory, None)
        for only_visible in (True, False):
            self._merged_entries.pop((directory, only_visible), None)

    def _merge_entries(self, directory: str, only_visible: bool) -> Entries | ReadError:
        base_entries = (self.base.list_visible_entries if only_visible else self.base.list_entries)(directory)
        if directory not in self._changed_entries:
            return base_entries
        if (directory, only_visible) not in self._merged_entries:
            entries = {} if isinstance(base_entries, ReadError) else base_entries
            items = sorted({**entries, **self._changed_entries[directory]}.items())
            self._merged_entries[directory, only_visible] = {name: kind for name, kind in items if kind}
        return self._merged_entries[directory, only_visible]

    def list_entries(self, directory: str) -> Entries | ReadError:
        return self._merge_entries(directory, only_visible=False)

    def list_visible_entries(self, directory: str) -> Entries | ReadError:
        return self._merge_entries(directory, only_visible=True)

    def read(self, path: str, limit_name: str = "file-bytes") -> bytes | ReadError:
        if path not in self.pending_files:
            return self.base.read(path, limit_name)
        pending_file = self.pending_files[path]
        return MISSING if pending_file is None else check_size(len(pending_file.content)) or pending_file.content

    def read_text(self, path: str) -> bytes | ReadError:
        return super().read_text(path) if path in self.pending_files else self.base.read_text(path)

    def follow(self, link: str) -> str | ReadError:
        return link if self.pending_files.get(link) or link in self._changed_entries else self.base.follow(link)

    def is_committed_with_lf(self, path: str) -> bool:
        return self.base.is_committed_with_lf(path)

    def is_executable(self, path: str) -> bool:
        pending_file = self.pending_files.get(path)
        if pending_file is None:
            return self.base.is_executable(path)
        _, origin, made_executable = pending_file
        return made_executable or (origin is not None and self.base.is_executable(origin))
