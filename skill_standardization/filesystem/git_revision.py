"""The files of a project in the git index or at a revision."""

import os
from subprocess import DEVNULL, PIPE, Popen
from typing import NamedTuple

from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import EntryKind, list_ancestors
from skill_standardization.core.read_errors import MISSING, ReadError, check_size
from skill_standardization.filesystem import git
from skill_standardization.filesystem.base import Entries, FileSystem
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.memory import build_directory_index
from skill_standardization.filesystem.native_paths import contains_entry

_SUBMODULE_MODE = "160000"
_KINDS_BY_MODE: dict[str, EntryKind] = {git.SYMLINK_MODE: "link", _SUBMODULE_MODE: "directory"}
_EMPTY_BLOB_IDS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_CHUNK_BYTES = 1 << 20


class Blob(NamedTuple):
    mode: str
    id: str


def resolve_commit(root: str, revision: str) -> str:
    name = format_code(revision)
    if not contains_entry(root, ".git"):
        raise UsageError(Message("Cannot resolve {name}: {root} is not a git repository.", root=root, name=name))
    git.require_usable_git(root)
    if commit := git.query_git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"):
        return commit
    if git.query_git(root, "rev-parse", "--is-shallow-repository") == "true":
        message = Message(
            "The revision {name} is missing from this shallow clone. Fetch it, or clone the full history "
            "(`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab).",
            name=name,
        )
        raise UsageError(message)
    raise UsageError(Message("Unknown git revision {name}.", name=name))


def find_merge_base(root: str, commit: str, other_commit: str) -> str:
    """Return the merge base, or `commit` if a shallow clone has none; that selects more skills, never fewer."""
    return git.query_git(root, "merge-base", commit, other_commit) or commit


def _list_commit(root: str, commit: str) -> dict[str, Blob]:
    records = (record.partition("\t") for record in git.read_git_records(root, "ls-tree", "-r", "-z", commit))
    return {path: Blob(*header.split()[::2]) for header, _, path in records}


def _list_index(root: str) -> dict[str, Blob]:
    records = (record.partition("\t") for record in git.read_git_records(root, "ls-files", "--stage", "-z"))
    blobs = {path: Blob(*header.split()[:2]) for header, _, path in records}
    if any(blob.id in _EMPTY_BLOB_IDS for blob in blobs.values()):
        # `git add --intent-to-add` lists a file as empty, and the commit omits it.
        empty_tree = git.query_git(root, "hash-object", "-t", "tree", "--stdin")
        arguments = "diff-index", "--cached", "--ita-invisible-in-index", "--name-only", "-z", empty_tree
        return {path: blobs[path] for path in git.read_git_records(root, *arguments)}
    return blobs


class _BlobReader:
    """A `git cat-file --batch` process."""

    def __init__(self, root: str) -> None:
        invocation = git.build_git_command(root, ["cat-file", "--batch=%(objectsize)"])
        if invocation is None:
            raise git.make_git_error(root, "cat-file")
        self.owner_pid = os.getpid()
        self._process = Popen(invocation[0], stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=invocation[1])

    def read(self, blob_id: str, limit_name: str) -> bytes | ReadError:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{blob_id}\n".encode())
        self._process.stdin.flush()
        header = self._process.stdout.readline().strip()
        if not header.isdigit():
            raise UsageError(Message("The git object {id} is missing from this clone; fetch it.", id=blob_id[:12]))
        size = int(header)
        if error := check_size(size, limit_name):
            for offset in range(0, size + 1, _CHUNK_BYTES):
                self._process.stdout.read(min(_CHUNK_BYTES, size + 1 - offset))
            return error
        return self._process.stdout.read(size + 1)[:-1]

    def __del__(self) -> None:
        # Forked workers share the pipe, so closing it would not end the process.
        if getattr(self, "owner_pid", None) == os.getpid() and hasattr(self, "_process"):
            with self._process:
                self._process.kill()


class GitFileSystem(FileSystem):
    """The files of `revision`, or of the index if that is None. Blobs are read on demand.

    Submodules are read from the work tree, since the repository records only their commit ids.
    """

    def __init__(self, root: str, revision: str | None = None) -> None:
        super().__init__(os.path.basename(root))
        git.require_usable_git(root)
        self.root = root
        self._blobs = _list_index(root) if revision is None else _list_commit(root, resolve_commit(root, revision))
        self._submodules = {path for path, blob in self._blobs.items() if blob.mode == _SUBMODULE_MODE}
        self._disk = DiskFileSystem(root)
        self._reader: _BlobReader | None = None
        kinds = ((path, _KINDS_BY_MODE.get(blob.mode, "file")) for path, blob in self._blobs.items())
        self._directories = build_directory_index([(".git", "directory"), *kinds])

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_reader": None}

    def _is_in_submodule(self, path: str) -> bool:
        return bool(self._submodules) and not self._submodules.isdisjoint(list_ancestors(path))

    def list_entries(self, directory: str) -> Entries | ReadError:
        if self._is_in_submodule(directory):
            return self._disk.list_entries(directory)
        return self._directories.get(directory, MISSING)

    def list_visible_entries(self, directory: str) -> Entries | ReadError:
        is_in_submodule = self._is_in_submodule(directory)
        return self._disk.list_visible_entries(directory) if is_in_submodule else self.list_entries(directory)

    def read(self, path: str, limit_name: str = "file-bytes") -> bytes | ReadError:
        if self._is_in_submodule(path):
            return self._disk.read(path, limit_name)
        if path not in self._blobs:
            return MISSING
        if self._reader is None or self._reader.owner_pid != os.getpid():
            self._reader = _BlobReader(self.root)
        return self._reader.read(self._blobs[path].id, limit_name)

    def follow(self, link: str) -> str | ReadError:
        return self._disk.follow(link) if self._is_in_submodule(link) else super().follow(link)

    def is_executable(self, path: str) -> bool:
        return self._blobs[path].mode == "100755" if path in self._blobs else self._disk.is_executable(path)
