"""One skill's view of a file system. It logs every call, so that the cache can replay the calls."""

from collections.abc import Callable
from typing import Any, TypeVar

from skill_standardization import data
from skill_standardization.core.paths import LocatedPath, is_under, join_path
from skill_standardization.core.read_errors import OUTSIDE, ReadError
from skill_standardization.filesystem.base import Entries, FileSystem

T = TypeVar("T")


class RecordingFileSystem:
    def __init__(self, files: FileSystem, skill_directory: str) -> None:
        self.files = files
        self._skill_directory = skill_directory
        self.access_log: dict[tuple[str, ...], Any] = {}
        """The result of each call, by the method's name and arguments. The first argument is always a path."""
        self._located_paths: dict[str, LocatedPath | None] = {
            root: LocatedPath(root, root, "directory") for root in (skill_directory, files.boundary)
        }
        self._max_depth = data.get_limit("folder-depth")

    def record(self, method: Callable[..., T], *arguments: str) -> T:
        """Call `method`, of the file system or of its repository, at most once with these `arguments`."""
        key = method.__name__, *arguments
        if key not in self.access_log:
            self.access_log[key] = method(*arguments)
        result: T = self.access_log[key]
        return result

    def list_entries(self, directory: str) -> Entries | ReadError:
        return self.record(self.files.list_entries, directory)

    def list_visible_entries(self, directory: str) -> Entries | ReadError:
        return self.record(self.files.list_visible_entries, directory)

    def read(self, path: str) -> bytes | ReadError:
        return self.record(self.files.read, path)

    def read_text(self, path: str) -> bytes | ReadError:
        return self.record(self.files.read_text, path)

    def follow(self, link: str) -> str | ReadError:
        return self.record(self.files.follow, link)

    def is_executable(self, path: str) -> bool:
        return self.record(self.files.is_executable, path)

    def is_committed_with_lf(self, path: str) -> bool:
        return self.record(self.files.is_committed_with_lf, path)

    def list_subdirectories(self, directory: str) -> list[str]:
        entries = self.list_entries(directory)
        return [] if isinstance(entries, ReadError) else [name for name, kind in entries.items() if kind == "directory"]

    def can_access(self, path: str) -> bool:
        """Return whether the skill may access the normalized `path`."""
        return is_under(path, self.files.boundary) or is_under(path, self._skill_directory)

    def locate(self, path: str) -> LocatedPath | None:
        """Find the normalized `path` in any letter case, following symlinks."""
        if path in self._located_paths:
            return self._located_paths[path]
        located = self._located_paths[path] = self._resolve_path(path)
        return located

    def _resolve_path(self, path: str) -> LocatedPath | None:
        directory, _, name = path.rpartition("/")
        # Whatever is in a located directory is accessible, except `..`.
        parent = self._located_paths.get(directory) if name != ".." else None
        if path.count("/") > self._max_depth or not (parent or self.can_access(path)):
            return None
        parent = parent or self.locate(directory)
        if parent is None or parent.kind != "directory":
            return parent._replace(actual_case_path=path) if parent and parent.kind == "link" else None
        # A listing that is already logged answers for its entries, so the cache has one call less to replay.
        listing = self.access_log.get(("list_visible_entries", parent.real_path))
        if isinstance(listing, dict) and name in listing:
            kind = listing[name]
        elif entry := self.record(self.files.lookup, join_path(parent.real_path, name)):
            name, kind = entry
        else:
            return None
        actual_case_path, real_path = join_path(parent.actual_case_path, name), join_path(parent.real_path, name)
        if kind != "link":
            return LocatedPath(actual_case_path, real_path, kind)
        target = self.follow(real_path)
        if isinstance(target, ReadError):
            return LocatedPath(actual_case_path, real_path, "link") if target == OUTSIDE else None
        entry = self.record(self.files.lookup, target)
        return LocatedPath(actual_case_path, target, entry[1]) if entry else None

    def exists(self, path: str) -> bool:
        """Return whether `path` exists in exactly this letter case."""
        located = self.locate(path)
        return located is not None and located.actual_case_path == path
