"""Find the root of the project that contains a path."""

import os
import stat
from itertools import islice, takewhile
from typing import NamedTuple

from skill_standardization.config.loader import find_config
from skill_standardization.core.paths import ENTRY_FILE
from skill_standardization.filesystem.native_paths import contains_entry, find_ancestor_with, iter_ancestors
from skill_standardization.state.location import has_manifest, list_state_files, open_state_writer
from skill_standardization.state.waiver_file import WAIVER_FILE
from skill_standardization.state.writer import AtomicWriter

_MAX_COLLECTION_DEPTH = 6


class ProjectRoot(NamedTuple):
    """All paths are absolute."""

    path: str
    """The directory of the waiver file. Finding ids are computed from paths relative to it."""
    config_file: str | None
    boundary: str
    """References are resolved inside this directory. It never depends on the working directory."""
    symlink_boundary: str
    """Symlinks are followed inside this directory."""


def _may_be_project(directory: str) -> bool:
    """Return False for the file system root, the home directory, and a shared directory such as /tmp."""
    is_root_or_home = directory in (os.path.dirname(directory), os.path.realpath(os.path.expanduser("~")))
    return not is_root_or_home and os.access(directory, os.R_OK) and not os.stat(directory).st_mode & stat.S_ISVTX


def _infer_boundaries(directory: str) -> tuple[str, str]:
    """Return the boundary and the symlink boundary of a `directory` without a repository or a configuration."""
    skill = find_ancestor_with(directory, ENTRY_FILE)
    start = skill or directory
    parents = list(takewhile(_may_be_project, islice(iter_ancestors(start), 1, _MAX_COLLECTION_DEPTH)))
    collection = start
    for depth, (child, ancestor) in enumerate(zip([start, *parents], parents, strict=False)):
        name = os.path.basename(child)
        is_skills_parent = name == "skills" and depth <= 2
        is_host_parent = name.startswith(".") and child == collection and contains_entry(child, "skills")
        if is_skills_parent or is_host_parent or contains_entry(ancestor, ENTRY_FILE) or has_manifest(ancestor):
            collection = ancestor
    # The parent of a standalone skill has its siblings, but may be as private as a downloads directory.
    is_standalone = collection == skill and bool(parents)
    return parents[0] if is_standalone else collection, collection


def locate_root(directory: str) -> ProjectRoot:
    """Return the project of `directory`, which is a real path."""
    git_root = find_ancestor_with(directory, ".git")
    config_file = find_config(directory, git_root)
    if root := git_root or (config_file and os.path.dirname(config_file)):
        return ProjectRoot(root, config_file, root, root)
    boundary, symlink_boundary = _infer_boundaries(directory)
    working_directory = os.path.realpath(os.getcwd())
    default_root = working_directory if working_directory in iter_ancestors(boundary) else boundary
    candidates = (path for path in iter_ancestors(directory) if len(path) >= len(default_root) or _may_be_project(path))
    root = next((ancestor for ancestor in candidates if contains_entry(ancestor, WAIVER_FILE)), default_root)
    return ProjectRoot(root, None, max(root, boundary, key=len), max(root, symlink_boundary, key=len))


def locate_working_root() -> ProjectRoot:
    return locate_root(os.path.realpath(os.getcwd()))


def locate_state_root(directory: str) -> str:
    """Return the root of the project whose journal and refactor state apply to `directory`.

    That is the project root, unless a directory between the two has state of its own.
    """
    root = locate_root(directory).path
    inner_directories = takewhile(lambda ancestor: ancestor != root, iter_ancestors(directory))
    for candidate in () if contains_entry(root, ".git") else inner_directories:
        if list_state_files(AtomicWriter(candidate)) or list_state_files(open_state_writer(candidate)):
            return candidate
    return root
