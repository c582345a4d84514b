"""Paths that a script builds, as far as they are statically known.

During evaluation, a path is a string. A leading control character represents its base directory, and `UNKNOWN`
represents a part that is known only at run time.
"""

from typing import NamedTuple

from skill_standardization.core.paths import normalize_path
from skill_standardization.core.patterns import compile_lazily

UNKNOWN, SKILL, HOME, TEMP, CWD = "\0\1\2\3\4"

_BASES = {SKILL: "skill", HOME: "home", TEMP: "temp", CWD: "cwd"}
_VARIABLES = {
    **dict.fromkeys(("HOME", "USERPROFILE"), HOME),
    "PWD": CWD,
    "CLAUDE_SKILL_DIR": SKILL,
    **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), TEMP),
}
_MAX_LENGTH = 1000
_ABSOLUTE = compile_lazily(r"/|[A-Za-z]:[/\\]")
_NO_FILE = compile_lazily(r"(?i)[\x00-\x1f]|://|^(?:/dev/|/proc/self/|(?:-|nul|con|:memory:)$)")
_SYSTEM_TEMP = compile_lazily(r"(?i)(?:(?:/private)?(?:/var)?/tmp|[a-z]:(?:/windows)?/te?mp)(?:/|$)")


class Location(NamedTuple):
    base: str
    """One of "skill", "home", "temp", "absolute" and "cwd"."""
    path: str
    """Normalized, with forward slashes, and relative to the base unless that is "absolute"."""


def get_environment_path(name: str) -> str:
    return _VARIABLES.get(name, UNKNOWN)


def concatenate(*parts: str) -> str:
    text = "".join(parts)
    return text if len(text) <= _MAX_LENGTH else UNKNOWN


def join_parts(*parts: str) -> str:
    """Join `parts` as `os.path.join` does: an absolute part discards the parts before it."""
    path = ""
    for part in parts:
        is_start = not path or part[:1] in _BASES or _ABSOLUTE.match(part)
        path = part if is_start else concatenate(path.removesuffix("/"), "/", part)
    return path


def get_directory(path: str) -> str:
    head, slash, name = path.replace("\\", "/").rpartition("/")
    if UNKNOWN in name:  # the unknown part may contain slashes
        return UNKNOWN
    if name == ".." or name in _BASES:
        return concatenate(path, "/..")
    return head or slash or "."


def expand_home(path: str) -> str:
    return HOME + path[1:] if path == "~" or path.startswith(("~/", "~\\")) else path


def classify_path(path: str) -> Location | None:
    """Return the location of `path`, or of its directory if the file name is unknown; None if unknown or a device."""
    path = expand_home(path.replace("\\", "/"))
    directory, slash, name = path.rpartition("/")
    if UNKNOWN in name:
        path = directory + slash if directory else ""
    base = _BASES.get(path[:1])
    rest = path[1:] if base else path
    if not path or _NO_FILE.search(rest) or (base and rest[:1] not in ("", "/")):
        return None
    if base or not _ABSOLUTE.match(path):
        return Location(base or "cwd", normalize_path(rest.lstrip("/")))
    path = normalize_path(path)
    temp = _SYSTEM_TEMP.match(path)
    return Location("temp", path[temp.end() :]) if temp else Location("absolute", path)
