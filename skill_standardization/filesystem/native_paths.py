"""Functions on absolute paths of the operating system."""

import os
from collections.abc import Iterator


def iter_ancestors(directory: str) -> Iterator[str]:
    """Yield `directory`, then each directory above it."""
    yield directory
    while directory != (directory := os.path.dirname(directory)):
        yield directory


def contains_entry(directory: str, *names: str) -> bool:
    """Return whether any of `names` exists in `directory`. A dangling symlink exists."""
    return any(os.path.lexists(os.path.join(directory, name)) for name in names)


def find_ancestor_with(directory: str, name: str) -> str | None:
    return next((ancestor for ancestor in iter_ancestors(directory) if contains_entry(ancestor, name)), None)


def make_project_path(absolute_path: str, root: str) -> str:
    """Return `absolute_path` relative to `root`. A path outside `root` starts with `..`, even on another drive."""
    try:
        path = os.path.relpath(absolute_path, root).replace(os.sep, "/")
    except ValueError:
        return "../" + absolute_path.replace(os.sep, "/").lstrip("/")
    return "" if path == "." else path


def get_user_directory(variable: str, default: str) -> str:
    """Return the XDG base directory that the environment `variable` sets, or else `default`, on every platform."""
    configured = os.environ.get(variable, "")
    return configured if os.path.isabs(configured) else os.path.expanduser(default)
