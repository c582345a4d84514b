"""A project's files on disk."""

import errno
import os
import stat
import sys

from skill_standardization import data
from skill_standardization.core import read_errors
from skill_standardization.core.caching import cached_property
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    ENTRY_FILE,
    EntryKind,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
)
from skill_standardization.core.read_errors import ReadError
from skill_standardization.filesystem import git
from skill_standardization.filesystem.base import BINARY_SNIFF_BYTES, Entries, FileSystem, is_binary
from skill_standardization.filesystem.native_paths import contains_entry, make_project_path

_IGNORE_FILE = ".gitignore"
# Opening a pipe must not wait for a writer.
_READ_FLAGS = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY"))


def _get_entry_kind(entry: os.DirEntry[str]) -> EntryKind:
    if entry.is_file(follow_symlinks=False):
        return "file"
    if entry.is_symlink():
        return "link"
    if sys.platform == "win32" and entry.stat().st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return "link"
    return "directory" if entry.is_dir() else "special"


def _make_read_error(error: OSError) -> ReadError:
    return ReadError(Message("cannot be read: {detail}", detail=(error.strerror or str(error)).lower()))


def _is_utf8_path(path: str) -> bool:
    """Return whether `path` is valid UTF-8. The walker cannot yield other paths, so no ignore rule hides them."""
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)


class DiskFileSystem(FileSystem):
    def __init__(
        self,
        root: str,
        follow_links: bool = False,
        boundary: str = "",
        symlink_boundary: str = "",
        *,
        uses_ignore_files: bool = True,
    ) -> None:
        super().__init__(os.path.basename(root))
        self.root = root
        self.boundary = boundary
        self._symlink_boundary = symlink_boundary
        self.follow_links = follow_links
        self._prefix = os.path.join(root, "")
        self._entries_by_directory: dict[str, Entries | ReadError] = {}
        self._has_rules_by_directory: dict[str, bool] = {}
        self._unignored_names: dict[str, set[str] | None] = {}
        self._uses_ignore_files = uses_ignore_files
        self.ships_ignored_files = not (uses_ignore_files and self.in_git)

    def list_entries(self, directory: str) -> Entries | ReadError:
        if directory not in self._entries_by_directory:
            try:
                with os.scandir(self._prefix + directory) as scan:
                    entries = dict(sorted([(entry.name, _get_entry_kind(entry)) for entry in scan]))
                for name in map(get_base_name, self._emulated_symlinks.get(directory, ())):
                    if entries.get(name) == "file":
                        entries[name] = "link"
                self._entries_by_directory[directory] = entries
            except OSError as error:
                self._entries_by_directory[directory] = _make_read_error(error)
        return self._entries_by_directory[directory]

    def read_text(self, path: str) -> bytes | ReadError:
        return self.read(path, text_only=True)

    def read(self, path: str, limit_name: str = "file-bytes", text_only: bool = False) -> bytes | ReadError:
        try:
            descriptor = os.open(self._prefix + path, _READ_FLAGS)
            try:
                status = os.fstat(descriptor)
                if not stat.S_ISREG(status.st_mode):
                    return read_errors.NOT_REGULAR
                head = os.read(descriptor, BINARY_SNIFF_BYTES) if text_only else b""
                if is_binary(head):
                    return read_errors.BINARY
                size_error = read_errors.check_size(status.st_size, limit_name)
                return size_error or head + os.read(descriptor, status.st_size + 1)
            finally:
                os.close(descriptor)
        except OSError as error:
            return _make_read_error(error)

    @cached_property
    def _emulated_symlinks(self) -> dict[str, list[str]]:
        """The paths, by directory, of the symlinks that `core.symlinks=false` checks out as text files."""
        if not (self.in_git and git.may_track_symlinks(self.root) and self._is_disabled("core.symlinks")):
            return {}
        return group_by((path for path, mode in self._tracked_modes.items() if mode == git.SYMLINK_MODE), get_parent)

    def _read_symlink_target(self, path: str) -> str | None:
        if self.lookup(path) != (get_base_name(path), "link"):
            return None
        if os.path.islink(self._prefix + path):
            return os.readlink(self._prefix + path)
        content = self.read(path)
        return os.fsdecode(content).strip() if isinstance(content, bytes) else None

    def follow(self, link: str) -> str | ReadError:
        if self._emulated_symlinks and not os.path.islink(self._prefix + link):
            return super().follow(link)
        try:
            target = os.path.realpath(self._prefix + link, strict=True)
        except OSError as error:
            if error.errno == errno.ELOOP:
                return read_errors.SYMLINK_LOOP
            if error.errno in (errno.ENOENT, errno.ENOTDIR) and os.path.islink(self._prefix + link):
                return read_errors.make_dangling_error(os.readlink(self._prefix + link))
            return _make_read_error(error)
        if os.path.splitdrive(target)[0] != os.path.splitdrive(self.root)[0]:
            return read_errors.OUTSIDE
        path = make_project_path(target, self.root)
        return path if self.follow_links or is_under(path, self._symlink_boundary) else read_errors.OUTSIDE

    def make_relative(self, absolute_path: str) -> str:
        return make_project_path(absolute_path, self.root)

    def is_executable(self, path: str) -> bool:
        # If neither the disk nor git records a mode, there is no evidence that the bit is missing.
        return self.read_executable_bit(path) is not False

    def read_executable_bit(self, path: str) -> bool | None:
        """Return None if neither the disk nor git records the mode of `path`."""
        if not self._has_file_modes:
            return self._tracked_modes[path] != "100644" if path in self._tracked_modes else None
        try:
            return bool(os.stat(self._prefix + path).st_mode & stat.S_IXUSR)
        except OSError:
            return False

    def is_committed_with_lf(self, path: str) -> bool:
        blob = git.run_git(self.root, "cat-file", "blob", f":0:{path}") if self.in_git else None
        return blob is not None and b"\r\n" not in blob

    def list_visible_entries(self, directory: str) -> Entries | ReadError:
        entries = self.list_entries(directory)
        if isinstance(entries, ReadError) or not self._has_ignore_rules(directory) or not _is_utf8_path(directory):
            return entries
        if directory not in self._unignored_names:
            self._apply_ignore_files(directory)
        unignored = self._unignored_names[directory]
        if unignored is None or len(unignored) == len(entries):
            return entries
        return {name: kind for name, kind in entries.items() if name in unignored or self._is_exempt(directory, name)}

    def _is_exempt(self, directory: str, name: str) -> bool:
        """Return whether ignore rules do not apply to the entry `name`. Git does not ignore tracked files."""
        return not _is_utf8_path(name) or (name != ".git" and join_path(directory, name) in self._tracked_modes)

    @cached_property
    def in_git(self) -> bool:
        return contains_entry(self.root, ".git")

    @cached_property
    def _has_blocking_git_file(self) -> bool:
        return self.in_git and git.find_blocking_file(self.root) is not None

    @cached_property
    def _has_file_modes(self) -> bool:
        return os.name != "nt" and not (self.in_git and self._is_disabled("core.filemode"))

    def _is_disabled(self, git_option: str) -> bool:
        return git.query_git(self.root, "config", "--bool", git_option) == "false"

    @cached_property
    def _tracked_modes(self) -> dict[str, str]:
        modes = git.read_tracked_modes(self.root) if self.in_git else {}
        for path in list(modes):
            while (path := get_parent(path)) and path not in modes:
                modes[path] = "040000"
        return modes

    def _has_ignore_rules(self, directory: str) -> bool:
        if not self._uses_ignore_files:
            return False
        if directory not in self._has_rules_by_directory:
            is_inherited = self.in_git or (bool(directory) and self._has_ignore_rules(get_parent(directory)))
            self._has_rules_by_directory[directory] = is_inherited or self._get_ignore_file_kind(directory) is not None
        return self._has_rules_by_directory[directory]

    def _get_ignore_file_kind(self, directory: str) -> EntryKind | None:
        entries = self.list_entries(directory)
        return None if isinstance(entries, ReadError) else entries.get(_IGNORE_FILE)

    def _apply_ignore_files(self, start: str) -> None:
        parent_names = self._unignored_names.get(get_parent(start))
        is_ignored = start and parent_names is not None and get_base_name(start) not in parent_names
        if is_ignored and start in self._tracked_modes:
            self._unignored_names[start] = set()  # only its tracked files are visible
            return
        # Outside git the walker must not read parent ignore files, so start at the top directory that has one.
        top = start if self.in_git else next(filter(self._has_ignore_rules, reversed(list_ancestors(start))))
        if top != start and top not in self._unignored_names:
            self._apply_ignore_files(top)
            names = self._unignored_names.get(start)
            if names and (ENTRY_FILE in names or not self.lookup(join_path(start, ENTRY_FILE))):
                return
        # For a whole repository, starting git is much faster than the walker.
        ignored_paths = (
            git.list_ignored_paths(self.root) if self.in_git and not start and not self.lookup(ENTRY_FILE) else None
        )
        unignored = self._walk_unignored(start) if ignored_paths is None else self._subtract_ignored(ignored_paths)
        entries = self.list_entries(start)
        assert not isinstance(entries, ReadError)
        if unignored is None:
            self._unignored_names[start] = None
        elif not unignored[start] or (ENTRY_FILE in entries and ENTRY_FILE not in unignored[start]):
            # A walk starts at a directory that the user specified, which is audited even if ignored.
            junk_names = data.load("vocabulary")["junk-folders"]
            self._unignored_names[start] = {name for name in entries if name not in junk_names and name != ".DS_Store"}
        else:
            self._unignored_names.update(unignored)

    def _subtract_ignored(self, ignored_paths: set[str]) -> dict[str, set[str]]:
        """Return the names in each directory that are not among `ignored_paths`. Nested repositories are omitted."""
        ignored_by_directory = group_by(ignored_paths, get_parent)
        unignored, pending = {}, [""]
        for directory in pending:
            entries = self.list_entries(directory)
            if not isinstance(entries, ReadError) and not (directory and ".git" in entries):
                names = entries.keys() - {".git", *map(get_base_name, ignored_by_directory.get(directory, ()))}
                unignored[directory] = names
                pending += [join_path(directory, name) for name in names if entries[name] == "directory"]
        return unignored

    def _walk_unignored(self, start: str) -> dict[str, set[str]] | None:
        """Return the unignored names in each directory under `start`, or None if an ignore file could block."""
        import rignore

        are_ancestors_safe = all(map(self._has_safe_ignore_file, list_ancestors(start)))
        if self._has_blocking_git_file or not are_ancestors_safe or not self._is_safe_to_walk(start):
            return None
        unignored: dict[str, set[str]] = {start: set()}
        walker = rignore.walk(
            self._prefix + start,  # type: ignore[arg-type]
            ignore_hidden=False,
            read_ignore_files=False,
            read_parents_ignores=self.in_git,
            read_global_git_ignore=self.in_git,
            require_git=self.in_git,
            overrides=["!.git"],
        )
        prefix_length = len(self._prefix)
        while True:
            try:
                walked_path = next(walker, None)
            except (OSError, ValueError):  # an unreadable directory, which is reported elsewhere, or a non-UTF-8 name
                continue
            if walked_path is None:
                return unignored
            path = str(walked_path)[prefix_length:].replace(os.sep, "/")
            directory, _, name = path.rpartition("/")
            entries = self._entries_by_directory.get(directory)
            if path != start and directory in unignored and isinstance(entries, dict):
                unignored[directory].add(name)
                if entries.get(name) == "directory":
                    unignored[path] = set()
                    if not self._is_safe_to_walk(path):
                        return None

    def _has_safe_ignore_file(self, directory: str) -> bool:
        """Return False if the ignore file is a pipe or a symlink, since the walker could block on opening it."""
        return self._get_ignore_file_kind(directory) in (None, "file")

    def _is_safe_to_walk(self, directory: str) -> bool:
        pending = [directory]
        for path in pending:
            if not self._has_safe_ignore_file(path):
                return False
            entries = self.list_entries(path)
            # The walker also enters directories with non-UTF-8 names, without yielding them first.
            if (path == directory or not _is_utf8_path(self._prefix + path)) and not isinstance(entries, ReadError):
                pending += [join_path(path, name) for name, kind in entries.items() if kind == "directory"]
        return True
