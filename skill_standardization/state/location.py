"""Where the journal and refactor state of a project are stored."""

import os
from contextlib import suppress
from hashlib import sha256

from skill_standardization.core.paths import ENTRY_FILE, STATE_DIRECTORY, list_ancestors
from skill_standardization.filesystem.native_paths import contains_entry, find_ancestor_with, get_user_directory
from skill_standardization.state.writer import AtomicWriter

JOURNAL_DIRECTORY = f"{STATE_DIRECTORY}/journal"
REFACTOR_DIRECTORY = f"{STATE_DIRECTORY}/refactor"
_MANIFEST_PATHS = (
    *(".claude-plugin", ".codex-plugin", ".cursor-plugin", ".plugin", ".github/plugin", ".agents/plugins"),
    *("gemini-extension.json", "plugin.json", "marketplace.json"),
)


def has_manifest(directory: str) -> bool:
    """Return whether `directory` is the root of a plugin, a marketplace or an extension."""
    return contains_entry(directory, *_MANIFEST_PATHS)


def _is_distributed(root: str) -> bool:
    """Return whether an installer or a zip would copy a directory that is created in `root`."""
    return find_ancestor_with(root, ENTRY_FILE) is not None or has_manifest(root)


def _get_user_state_root(root: str) -> str:
    state_home = os.path.realpath(get_user_directory("XDG_STATE_HOME", "~/.local/state"))
    return os.path.join(state_home, "skill-standardization", sha256(os.fsencode(root)).hexdigest()[:16])


def open_state_writer(root: str) -> AtomicWriter:
    """Return the writer for the journal and refactor state of the project at `root`. Nothing is written.

    They contain copies of files, so they are in the user's state directory if the project root is distributed, or is
    only the inferred parent of the working directory.
    """
    user_root = _get_user_state_root(root)
    if _is_distributed(root) or os.path.isdir(user_root):
        return AtomicWriter(user_root)
    has_root_marker = contains_entry(root, ".git", "skillstd.toml", STATE_DIRECTORY)
    is_above_working_directory = os.path.realpath(os.getcwd()).startswith(os.path.join(root, ""))
    return AtomicWriter(user_root if is_above_working_directory and not has_root_marker else root)


def list_journal_files(root: str) -> list[str]:
    return [*open_state_writer(root).list_names(JOURNAL_DIRECTORY), *AtomicWriter(root).list_names(JOURNAL_DIRECTORY)]


def list_state_files(writer: AtomicWriter) -> list[str]:
    """Return the paths of the journal and refactor files under `writer.root`."""
    directories = JOURNAL_DIRECTORY, *writer.list_paths(REFACTOR_DIRECTORY)
    return [path for directory in directories for path in writer.list_paths(directory)]


def move_state(source: AtomicWriter, target: AtomicWriter) -> None:
    """Move the journal and refactor files. A file stays in `source` if `target` has different content at its path."""
    paths = list_state_files(source)
    for path in paths:
        state = source.read(path)
        if target.read(path) in (None, state):
            target.write(path, state)
            source.write(path, None)
    if paths and not list_state_files(source):
        for name in (".gitignore", "write.lock"):
            with suppress(FileNotFoundError):
                source.write(f"{STATE_DIRECTORY}/{name}", None)
    source.remove_empty(sorted({directory for path in paths for directory in list_ancestors(path)[1:-1]}))
