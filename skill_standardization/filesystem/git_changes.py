"""List the paths that git reports as changed."""

import hashlib
import os

from skill_standardization.core.paths import join_path
from skill_standardization.core.read_errors import ReadError
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.git import make_blocking_file_error, read_git_records, require_usable_git, run_git
from skill_standardization.filesystem.git_revision import find_merge_base, resolve_commit

_NAME_ONLY_OPTIONS = "-z", "--name-only", "--no-renames"


def _build_filter_overrides(root: str) -> dict[str, str]:
    """Return the configuration that disables the filter commands that git would run to compare a file."""
    keys = read_git_records(root, "config", "--list", "--name-only", "-z")
    return {key: "false" if key.endswith(".required") else "" for key in keys if key.startswith("filter.")}


def _matches_blob(files: DiskFileSystem, path: str, blob_id: str) -> bool:
    content = files.read(path)
    if not isinstance(content, bytes):
        return False
    algorithm = "sha1" if len(blob_id) == 40 else "sha256"
    variants = content, content.replace(b"\r\n", b"\n")
    return any(hashlib.new(algorithm, b"blob %d\0%s" % (len(text), text)).hexdigest() == blob_id for text in variants)


def _reject_special_files(files: DiskFileSystem) -> None:
    """Raise UsageError if a `.gitignore` or `.gitattributes` is a pipe or a device, which would block git."""
    directories = [""]
    for directory in directories:
        entries, visible_entries = files.list_entries(directory), files.list_visible_entries(directory)
        if isinstance(entries, ReadError) or isinstance(visible_entries, ReadError):
            continue
        for name in (".gitignore", ".gitattributes"):
            if entries.get(name) == "special":
                raise make_blocking_file_error(join_path(directory, name))
        names = (name for name, kind in visible_entries.items() if kind == "directory" and name != ".git")
        directories += (join_path(directory, name) for name in names)


def split_range(revision: str) -> tuple[str, str] | None:
    """Return both ends of `A...B` or `A..B`, or None for a single revision. An omitted end is HEAD."""
    start, separator, end = revision.partition("..." if "..." in revision else "..")
    return (start or "HEAD", end or "HEAD") if separator else None


def get_pre_commit_range() -> tuple[str, str] | None:
    """Return the range that pre-commit checks on a push, or with `--from-ref` and `--to-ref`."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    return (start, end) if start and end else None


def _list_range_changes(root: str, start: str, end: str) -> set[str]:
    end_commit = resolve_commit(root, end)
    base = find_merge_base(root, resolve_commit(root, start), end_commit)
    return set(read_git_records(root, "diff-tree", "-r", *_NAME_ONLY_OPTIONS, base, end_commit))


def list_changed_paths(files: DiskFileSystem, revision: str) -> set[str]:
    """Return the edited, added, deleted and untracked files since the merge base of `revision` and HEAD.

    A rename counts under both names. For a range `A...B`, only the commits of `B` count.
    """
    root = files.root
    if revision_range := split_range(revision):
        return _list_range_changes(root, *revision_range)
    commit = find_merge_base(root, resolve_commit(root, revision), "HEAD")
    _reject_special_files(files)
    # `git diff` would rewrite the index. `diff-index` does not, but also lists files with only a new timestamp.
    arguments = "diff-index", "-z", "--no-renames", "--ignore-submodules=dirty", commit, "--"
    records = read_git_records(root, *arguments, overrides=_build_filter_overrides(root))
    changed_paths = set(read_git_records(root, "ls-files", "--others", "--exclude-standard", "-z"))
    for header, path in zip(records[::2], records[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = header.lstrip(":").split()
        is_hashed = bool(new_blob.strip("0"))  # git prints zeros for a file that it has not hashed
        if old_mode != new_mode or (is_hashed and new_blob != old_blob) or not _matches_blob(files, path, old_blob):
            changed_paths.add(path)
    return {path.rstrip("/") for path in changed_paths}


def list_staged_paths(root: str) -> set[str]:
    """Return the paths that the next commit changes, or that the range of `get_pre_commit_range` changes."""
    require_usable_git(root)
    if revision_range := get_pre_commit_range():
        return _list_range_changes(root, *revision_range)
    if run_git(root, "rev-parse", "--verify", "--quiet", "HEAD") is None:
        return set(read_git_records(root, "ls-files", "-z"))
    return set(read_git_records(root, "diff-index", "--cached", *_NAME_ONLY_OPTIONS, "HEAD", "--"))
