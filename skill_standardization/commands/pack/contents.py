"""Choose and read the files that an archive contains."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple, NoReturn

from skill_standardization import data
from skill_standardization.commands.common import contains_surrogates
from skill_standardization.config.loader import CONFIG_FILE
from skill_standardization.config.patterns import compile_path_patterns, normalize_for_matching
from skill_standardization.core.errors import RefusedError
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    EntryKind,
    fold_case,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
)
from skill_standardization.core.read_errors import SYMLINK_LOOP, ReadError
from skill_standardization.engine.project import Project
from skill_standardization.filesystem.archive import ARCHIVE_COMMENT
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.state.waiver_file import WAIVER_FILE
from skill_standardization.state.writer import TEMP_FILE_NAME

_STATE_NAMES = (".git", ".standardization", WAIVER_FILE, CONFIG_FILE, TEMP_FILE_NAME)
_CACHE_NAMES = (".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints", "__MACOSX", "._*")


class PackedFile(NamedTuple):
    name: str
    """The path relative to the archive's top directory."""
    real_path: str
    content: bytes
    is_executable: bool


class Contents(NamedTuple):
    files: list[PackedFile]
    omitted_names: list[str]
    """A directory's name ends in a slash."""

    def collect_paths(self, root: str) -> set[str]:
        """Return the project path of each file: both under the packed directory `root`, and with symlinks resolved."""
        return {path for file in self.files for path in (file.real_path, join_path(root, file.name))}


class _Collector:
    def __init__(self, project: Project, root: str, archive_name: str, patterns: Sequence[str]) -> None:
        assert isinstance(project.files, DiskFileSystem)
        self.project, self.disk, self.root, self.archive_name = project, project.files, root, archive_name
        self.contents = Contents([], [])
        self._list_visible_entries = cache(self.disk.list_visible_entries)
        self._spec = compile_path_patterns(patterns)
        vocabulary = project.config.get_settings(root).vocabulary
        self._junk_patterns = (*_STATE_NAMES, *_CACHE_NAMES, *vocabulary["junk-files"], *vocabulary["junk-folders"])
        self._byte_count = self._entry_count = 0

    def _refuse(self, path: str, reason: str) -> NoReturn:
        path = self.project.get_display_path(path)
        raise RefusedError(Message("Cannot pack {path}: it {reason}.", path=path, reason=reason))

    def _is_private(self, path: str) -> bool:
        """Return whether `path` is ignored by git, a cache, or skillstd's own state."""
        name, entries = get_base_name(path), self._list_visible_entries(get_parent(path))
        is_junk = any(fnmatchcase(name, pattern) for pattern in self._junk_patterns)
        return is_junk or isinstance(entries, ReadError) or name not in entries

    def _is_excluded(self, name: str) -> bool:
        is_configured = self.project.config.excludes_from_pack(join_path(self.root, name))
        return is_configured or self._spec.match_file(normalize_for_matching(name))

    def _follow(self, link: str, ancestors: tuple[str, ...]) -> tuple[str, EntryKind]:
        target = self.disk.follow(link)
        if isinstance(target, ReadError):
            self._refuse(link, target.reason)
        if any(is_under(ancestor, target) for ancestor in ancestors):
            self._refuse(link, SYMLINK_LOOP.reason)
        entry = self.disk.lookup(target)
        paths = (path for path in list_ancestors(target) if not is_under(self.root, path))
        if entry is None or any(map(self._is_private, paths)) or self.project.config.excludes_from_pack(target):
            self._refuse(link, Message("is a symlink to an ignored or excluded path"))
        return target, entry[1]

    def add_directory(self, directory: str, ancestors: tuple[str, ...]) -> None:
        """Add the directory whose real path is the last of `ancestors`, under the name `directory`."""
        entries = self.disk.list_entries(ancestors[-1])
        if isinstance(entries, ReadError):
            self._refuse(ancestors[-1], entries.reason)
        if len(ancestors) >= (limit := data.get_limit("folder-depth")):
            self._refuse(self.root, Message("exceeds the limit of {limit} directory levels", limit=limit))
        folded_names = set()
        for base_name, kind in entries.items():
            name, path = join_path(directory, base_name), join_path(ancestors[-1], base_name)
            label = f"{name}/" if kind == "directory" else name
            if self._is_private(path) or self._is_excluded(label):
                self.contents.omitted_names.append(label)
                continue
            self._entry_count += 1
            if self._entry_count > (limit := data.get_limit("archive-files")):
                self._refuse(self.root, Message("exceeds the limit of {limit:,} files in an archive", limit=limit))
            if "\\" in base_name or contains_surrogates(base_name):
                self._refuse(path, Message("has a name that is not UTF-8 or that contains a backslash"))
            if fold_case(base_name) in folded_names:
                self._refuse(path, Message("differs only in letter case from another file, which it would overwrite"))
            folded_names.add(fold_case(base_name))
            if kind == "link":
                path, kind = self._follow(path, ancestors)
            if kind == "directory":
                self.add_directory(name, (*ancestors, path))
            else:
                self._add_file(name, path)

    def _add_file(self, name: str, path: str) -> None:
        content = self.disk.read(path, "archive-bytes")
        if isinstance(content, ReadError):
            self._refuse(path, content.reason)
        if get_base_name(name).startswith(self.archive_name) and content.endswith(ARCHIVE_COMMENT):  # an earlier pack
            self.contents.omitted_names.append(name)
            return
        self._byte_count += len(content)
        if self._byte_count > (limit := data.get_limit("archive-bytes")):
            reason = Message("exceeds the limit of {limit:,} uncompressed bytes in an archive", limit=limit)
            self._refuse(self.root, reason)
        executable_bit = self.disk.read_executable_bit(path)
        is_executable = content.startswith(b"#!") if executable_bit is None else executable_bit
        self.contents.files.append(PackedFile(name, path, content, is_executable))


def collect_contents(project: Project, root: str, archive_name: str, patterns: Sequence[str]) -> Contents:
    """Return the files under `root`, except those that match `patterns`. A symlink is replaced with its target."""
    collector = _Collector(project, root, archive_name, patterns)
    collector.add_directory("", (root,))
    return Contents(sorted(collector.contents.files), sorted(collector.contents.omitted_names))
