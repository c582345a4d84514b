"""Write files atomically, and only inside the project."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from skill_standardization.core.errors import StateError
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import STATE_DIRECTORY, list_ancestors
from skill_standardization.core.read_errors import NOT_REGULAR

TEMP_FILE_NAME = ".skillstd-draft.tmp"


class FileState(NamedTuple):
    content: bytes
    mode: int


class AtomicWriter:
    """Paths are relative to `root`, and every path is validated."""

    def __init__(self, root: str) -> None:
        self.root = root

    def resolve_path(self, path: str) -> str:
        """Return the absolute `path`. Raises StateError if it leaves `root`, traverses a symlink or enters `.git`."""
        parts = path.split("/")
        absolute_path = os.path.join(self.root, *parts)
        is_invalid = "\0" in path or any(part.rstrip(". ").lower() in ("", ".git", "git~1") for part in parts)
        if is_invalid or os.path.normcase(os.path.realpath(absolute_path)) != os.path.normcase(absolute_path):
            raise StateError(Message("{path} is a symlink, or not a valid path inside the project.", path=path))
        if any(os.sep in part or os.path.splitdrive(part)[0] for part in parts):
            raise StateError(Message("{path} is not a valid path inside the project.", path=path))
        return absolute_path

    def read(self, path: str) -> FileState | None:
        """Return the content and mode of `path`, or None if no file has that name in exactly that letter case."""
        absolute_path = self.resolve_path(path)
        directory, name = os.path.split(absolute_path)
        if not os.path.lexists(absolute_path) or name not in os.listdir(directory):
            return None
        mode = os.stat(absolute_path).st_mode
        if not stat.S_ISREG(mode):
            raise StateError(NOT_REGULAR.describe(path))
        with open(absolute_path, "rb") as file:
            return FileState(file.read(), stat.S_IMODE(mode))

    def write(self, path: str, state: FileState | None) -> None:
        absolute_path = self.resolve_path(path)
        if state is None:
            os.remove(absolute_path)
            return
        directory = os.path.dirname(absolute_path)
        temp_path = os.path.join(directory, TEMP_FILE_NAME)
        os.makedirs(directory, exist_ok=True)
        self.discard_temp_file(path)
        try:
            with open(temp_path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(state.content)
                file.flush()
                os.fsync(file.fileno())
            if hasattr(os, "chown"):
                with suppress(OSError):  # only the superuser can, or needs to, restore the owner
                    owner = os.stat(absolute_path if os.path.exists(absolute_path) else directory)
                    os.chown(temp_path, owner.st_uid, owner.st_gid)
            os.chmod(temp_path, state.mode)
            os.replace(temp_path, absolute_path)
        finally:
            self.discard_temp_file(path)

    def discard_temp_file(self, path: str) -> None:
        temp_path = os.path.join(os.path.dirname(self.resolve_path(path)), TEMP_FILE_NAME)
        with suppress(FileNotFoundError, NotADirectoryError):
            if sys.platform == "win32":
                os.chmod(temp_path, stat.S_IWRITE)  # Windows does not remove a read-only file
            os.remove(temp_path)

    def list_missing_directories(self, path: str) -> list[str]:
        return [parent for parent in list_ancestors(path)[1:-1] if not os.path.lexists(self.resolve_path(parent))]

    def remove_empty(self, directories: list[str]) -> None:
        for directory in sorted(directories, reverse=True):
            with suppress(OSError):
                os.rmdir(self.resolve_path(directory))

    def list_names(self, directory: str) -> list[str]:
        absolute_path = self.resolve_path(directory)
        return sorted(os.listdir(absolute_path)) if os.path.isdir(absolute_path) else []

    def list_paths(self, directory: str) -> list[str]:
        return [f"{directory}/{name}" for name in self.list_names(directory)]

    @contextmanager
    def lock(self, timeout_seconds: float = 120) -> Iterator[None]:
        """Acquire the write lock. The operating system releases it if the process terminates."""
        from filelock import FileLock, Timeout

        os.makedirs(self.root, mode=0o700, exist_ok=True)
        os.makedirs(self.resolve_path(STATE_DIRECTORY), exist_ok=True)
        try:
            with FileLock(self.resolve_path(f"{STATE_DIRECTORY}/write.lock"), timeout=timeout_seconds):
                if self.read(f"{STATE_DIRECTORY}/.gitignore") is None:
                    self.write(f"{STATE_DIRECTORY}/.gitignore", FileState(b"*\n", 0o644))
                yield
        except Timeout:
            message = Message(
                "Timed out after {seconds} s waiting for another skillstd process to finish writing in {root}.",
                root=self.root,
                seconds=timeout_seconds,
            )
            raise StateError(message) from None
