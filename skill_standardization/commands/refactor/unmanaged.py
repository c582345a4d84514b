"""Find the files of a skill that a refactor does not back up, and that `--abort` must therefore never delete."""

from collections.abc import Collection
from hashlib import sha256

from skill_standardization import data
from skill_standardization.core.paths import join_path, list_ancestors
from skill_standardization.core.read_errors import ReadError
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.state.refactor_state import RefactorState
from skill_standardization.state.writer import FileState


def list_unmanaged_paths(files: FileSystem, skill_directory: str, backup_paths: Collection[str]) -> dict[str, str]:
    """Return the paths under `skill_directory` that are not in `backup_paths`, for `RefactorState.unmanaged`."""
    skipped_names = {".git", *data.load("vocabulary")["junk-folders"]}
    digests, directories = {}, [skill_directory]
    for directory in directories:
        entries = files.list_entries(directory)
        if isinstance(entries, ReadError):
            digests[directory] = ""
            continue
        for name, kind in entries.items():
            path = join_path(directory, name)
            if kind == "directory" and name not in skipped_names:
                directories.append(path)
            elif path not in backup_paths:
                content = files.read_large_file(path) if kind == "file" else None
                digests[path] = sha256(content).hexdigest() if isinstance(content, bytes) else ""
    return digests


def find_paths_to_keep(state: RefactorState, files: FileSystem, current_files: dict[str, FileState]) -> list[str]:
    """Return the `current_files` that are not in the backup, but may have existed before the refactor."""
    new_files = {path: file for path, file in current_files.items() if path not in state.backup}
    if state.unmanaged is None:  # only the files that the fixers created are known to be new
        return [path for path in new_files if path not in state.inventory]
    moved_digests = {digest for path, digest in state.unmanaged.items() if not files.lookup(path)}
    return [
        path
        for path, file in new_files.items()
        if not state.unmanaged.keys().isdisjoint(list_ancestors(path))
        or sha256(file.content).hexdigest() in moved_digests
    ]
