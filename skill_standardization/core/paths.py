"""Functions on paths that are relative to the project root and use forward slashes. The root is ""."""

import posixpath
import unicodedata
from typing import Literal, NamedTuple

EntryKind = Literal["file", "directory", "link", "special"]
ENTRY_FILE = "SKILL.md"
STATE_DIRECTORY = ".standardization/skill-standardization/data"


def join_path(directory: str, name: str) -> str:
    return f"{directory}/{name}" if directory and name else directory or name


def get_parent(path: str) -> str:
    return path.rpartition("/")[0]


def list_ancestors(path: str) -> list[str]:
    """Return `path`, then each directory above it, up to the project root."""
    paths = [path]
    if is_under(path, ""):
        while path:
            paths.append(path := path.rpartition("/")[0])
    return paths


def get_base_name(path: str) -> str:
    return path.rpartition("/")[2]


def get_suffix(path: str) -> str:
    _, dot, extension = path.rpartition(".")
    return dot + extension.lower() if dot and "/" not in extension else ""


def normalize_path(path: str) -> str:
    normalized = posixpath.normpath(path)
    return "" if normalized == "." else normalized


def is_under(path: str, directory: str) -> bool:
    """Return whether `path` equals `directory` or is inside `directory`."""
    if not directory:
        return path != ".." and not path.startswith("../")
    return path == directory or path.startswith(directory + "/")


def make_relative(path: str, directory: str) -> str:
    if directory and path.startswith(directory + "/") and path != directory + "/":
        return path[len(directory) + 1 :]
    path_parts, directory_parts = path.split("/") if path else [], directory.split("/") if directory else []
    common_count = 0
    for path_part, directory_part in zip(path_parts, directory_parts, strict=False):
        if path_part != directory_part:
            break
        common_count += 1
    return "/".join([".."] * (len(directory_parts) - common_count) + path_parts[common_count:]) or "."


def fold_case(name: str) -> str:
    """Return the form in which a case-insensitive file system compares `name`."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def normalize_skill_name(name: str) -> str:
    """Return a key that is equal for skill names that differ only in letter case, `_` and `-`."""
    return unicodedata.normalize("NFKC", name).strip().casefold().replace("_", "-")


class LocatedPath(NamedTuple):
    actual_case_path: str
    """The requested path, in the letter case that it has in the file system."""
    real_path: str
    """`actual_case_path` with symlinks resolved."""
    kind: EntryKind
    """"link" only for a symlink that resolves outside the project."""


class SkillLocation(NamedTuple):
    directory: str
    entry_name: str = ENTRY_FILE

    @property
    def entry_path(self) -> str:
        return join_path(self.directory, self.entry_name)

    @property
    def is_manifest(self) -> bool:
        """Whether this locates a manifest, which is audited like a skill. `directory` is then the manifest's path."""
        return not self.entry_name
