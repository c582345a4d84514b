"""Run git without executing any command that the repository's configuration specifies."""

import os
from collections.abc import Sequence
from contextlib import suppress

from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message

SYMLINK_MODE = "120000"
_TIMEOUT_SECONDS = 60
# git blocks on an ignore file that is a pipe.
_IGNORED_PATHS_TIMEOUT_SECONDS = 2
_SAFE_OPTIONS = (
    *("--no-pager", "--no-optional-locks", "--literal-pathspecs"),
    *("-c", "core.fsmonitor=false"),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "protocol.allow=never"),
)
# A partial clone fetches missing objects with a command that its configuration specifies.
_SAFE_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "", "GIT_TERMINAL_PROMPT": "0"}
_METADATA_FILES = (
    *("HEAD", "commondir", "config", "config.worktree", "index", "packed-refs", "shallow"),
    *("info/attributes", "info/exclude", "info/grafts", "objects/info/alternates"),
)


def _is_special_file(path: str) -> bool:
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def _read_directory_pointer(pointer_path: str, prefix: bytes = b"") -> str | None:
    """Return the directory that a file such as a linked work tree's `.git` refers to."""
    with suppress(OSError):
        if os.path.isfile(pointer_path):
            with open(pointer_path, "rb") as file:
                name = file.readline(4096).removeprefix(prefix).strip()
            return os.path.join(os.path.dirname(pointer_path), os.fsdecode(name))
    return None


def _locate_git_directory(root: str) -> str:
    dot_git = os.path.join(root, ".git")
    return _read_directory_pointer(dot_git, b"gitdir:") or dot_git


def find_blocking_file(root: str) -> str | None:
    """Return a git metadata file that is a pipe or a device, and so would block a reader."""
    git_directory = _locate_git_directory(root)
    directories = filter(None, [git_directory, _read_directory_pointer(os.path.join(git_directory, "commondir"))])
    paths = (os.path.join(directory, name) for directory in directories for name in _METADATA_FILES)
    return next(filter(_is_special_file, [os.path.join(root, ".git"), *paths]), None)


def make_blocking_file_error(path: str) -> UsageError:
    return UsageError(Message("Cannot run git, because {path} is not a regular file.", path=path))


def make_git_error(root: str, subcommand: str) -> UsageError:
    return UsageError(Message("`git {subcommand}` failed in {root}.", subcommand=subcommand, root=root))


def require_usable_git(root: str) -> None:
    if path := find_blocking_file(root):
        raise make_blocking_file_error(path)


def may_track_symlinks(root: str) -> bool:
    """Return False if the index has no symlink entry, which is quicker to test than to start git."""
    index_path = os.path.join(_locate_git_directory(root), "index")
    with suppress(OSError):
        if os.path.isfile(index_path):
            with open(index_path, "rb") as file:
                return int(SYMLINK_MODE, 8).to_bytes(4) in file.read()
    return False


def build_git_command(
    root: str, arguments: Sequence[str], overrides: dict[str, str] | None = None
) -> tuple[list[str], dict[str, str]] | None:
    """Return the command line and environment that run git safely, or None if git cannot be run in `root`."""
    import shutil

    executable = shutil.which("git")
    # Windows searches the working directory first, which gives a relative path.
    if executable is None or not os.path.isabs(executable) or find_blocking_file(root):
        return None
    environment = os.environ | _SAFE_ENVIRONMENT
    # Append to the existing variables, because CI may set safe.directory through them.
    configured_count = environment.get("GIT_CONFIG_COUNT", "")
    first_index = int(configured_count) if configured_count.isdecimal() else 0
    for index, (key, value) in enumerate((overrides or {}).items(), first_index):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        environment["GIT_CONFIG_COUNT"] = str(index + 1)
    return [executable, *_SAFE_OPTIONS, "-C", root, "--git-dir=.git", "--work-tree=.", *arguments], environment


def run_git(
    root: str, *arguments: str, overrides: dict[str, str] | None = None, timeout_seconds: float = _TIMEOUT_SECONDS
) -> bytes | None:
    """Return git's output, or None if git fails. To read the work tree, pass `overrides` that disable filters."""
    import subprocess

    invocation = build_git_command(root, arguments, overrides)
    if invocation is None:
        return None
    command, environment = invocation
    try:
        process = subprocess.run(command, input=b"", capture_output=True, env=environment, timeout=timeout_seconds)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return process.stdout if process.returncode == 0 else None


def query_git(root: str, *arguments: str) -> str:
    """Return the single value that git prints, or "" if git fails."""
    return (run_git(root, *arguments) or b"").decode().strip()


def read_git_records(root: str, *arguments: str, overrides: dict[str, str] | None = None) -> list[str]:
    """Return the NUL-terminated records that git prints. Raises UsageError if git fails."""
    output = run_git(root, *arguments, overrides=overrides)
    if output is None:
        raise make_git_error(root, arguments[0])
    return os.fsdecode(output).split("\0")[:-1]


def read_tracked_modes(root: str) -> dict[str, str]:
    """Return the git mode, such as "100755", of each tracked path."""
    records = os.fsdecode(run_git(root, "ls-files", "--stage", "-z") or b"").split("\0")
    return {record.partition("\t")[2]: record[:6] for record in records if record}


def list_ignored_paths(root: str) -> set[str] | None:
    """Return the untracked paths that git ignores, without those below them, or None if git fails or is slow."""
    arguments = "ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"
    overrides = {"core.ignoreCase": "false", "core.precomposeUnicode": "false"}
    output = run_git(root, *arguments, overrides=overrides, timeout_seconds=_IGNORED_PATHS_TIMEOUT_SECONDS)
    return None if output is None else {path.removesuffix("/") for path in os.fsdecode(output).split("\0")[:-1]}
