"""Block imports from the audited tree without modifying the calling program's `sys.path`.

This module imports only modules that Python loads at startup.
"""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_INSTALL_ROOT = os.path.realpath(os.path.dirname(os.path.dirname(__file__)))
_roots_by_thread: dict[int, list[str]] = {}
"""The real paths that each thread is auditing, by thread id."""
_install_lock = _thread.allocate_lock()


def is_in_tree(path: str, root: str) -> bool:
    """Return whether `path` is under `root`, excluding a Python environment inside `root` such as `.venv`."""
    real_path = os.path.join(os.path.realpath(path), "")
    prefixes = (os.path.join(os.path.realpath(prefix), "") for prefix in (sys.prefix, sys.base_prefix))
    root_prefix = os.path.join(root, "")
    is_in_environment = any(real_path.startswith(prefix) and prefix != root_prefix for prefix in prefixes)
    return real_path.startswith(root_prefix) and not is_in_environment


def _is_trusted(entry: str, roots: list[str]) -> bool:
    real_path = os.path.realpath(entry)
    is_audited = real_path == os.getcwd() or any(is_in_tree(real_path, root) for root in roots)
    return real_path == _INSTALL_ROOT or not is_audited


class _Finder:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        roots = _roots_by_thread.get(_thread.get_ident())
        if roots is None or path is not None:  # a submodule is searched for only in its package
            return None
        trusted_entries = [entry for entry in sys.path if isinstance(entry, str) and _is_trusted(entry, roots)]
        is_blocked = False
        for finder in [finder for finder in sys.meta_path if finder is not _FINDER and hasattr(finder, "find_spec")]:
            is_path_finder = getattr(finder, "__name__", "") == "PathFinder"
            if spec := finder.find_spec(name, trusted_entries if is_path_finder else None):
                return spec
            is_blocked |= is_path_finder and finder.find_spec(name, None) is not None
        if is_blocked:  # otherwise the next finder would load a library's optional import from the audited tree
            raise ModuleNotFoundError(f"No module named {name!r} outside the audited directories", name=name)
        return None


_FINDER = _Finder()


class ImportGuard:
    """A context in which the current thread imports nothing from the working directory or from under `paths`."""

    def __init__(self, paths: list[str]) -> None:
        self._roots = [os.path.realpath(path) for path in paths]

    def __enter__(self) -> None:
        with _install_lock:
            if _FINDER not in sys.meta_path:
                sys.meta_path = [_FINDER, *sys.meta_path]  # another thread may be iterating over the old list
        self._outer_roots = _roots_by_thread.get(_thread.get_ident())
        _roots_by_thread[_thread.get_ident()] = [*(self._outer_roots or ()), *self._roots]

    def __exit__(self, *exception_info: object) -> None:
        if self._outer_roots is None:
            del _roots_by_thread[_thread.get_ident()]
        else:
            _roots_by_thread[_thread.get_ident()] = self._outer_roots
