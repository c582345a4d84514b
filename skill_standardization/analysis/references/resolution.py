"""Resolve a path in a document: variables for the skill directory, other roots, and placeholders."""

from functools import lru_cache
from typing import Literal, NamedTuple

from skill_standardization.core.paths import (
    fold_case,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    make_relative,
    normalize_path,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source

BUNDLE_DIRECTORIES = ("references", "reference", "scripts", "assets", "templates", "resources", "examples")

_SKILL_VARIABLE = compile_lazily(
    r"(?i)(?:(?:\$\{?|\{\{?\s?|<|\[|%)?(?:claude_|this[-_ ]|path[-_ /]to[-_ /](?:this[-_ ])?)?"
    r"(?:skill[-_ ]?(?:base[-_ ]?)?(?:dir|directory|root|path|folder|home))(?:\s?\}\}?|>|\]|%)?"
    r"|\{base_?dir\}|<(?:this[-_ ]|path[-_ ]to[-_ ](?:this[-_ ])?)?skill>)/"
)
_PLUGIN_VARIABLE = compile_lazily(r"\$\{?(?:CLAUDE_)?PLUGIN_ROOT\}?/")
_PLACEHOLDER_SYNTAX = compile_lazily(r"(?i)[{}<>$*%|\[\]]|\.\.\.|…|(?:^|/)path/to(?:/|$)")
_GENERIC_NOUN = (
    "file|script|skill|doc|page|topic|module|project|repo|plugin|feature|component|template|reference|folder|dir"
)
_PLACEHOLDER_NAME = compile_lazily(
    r"(?i)(?:^|[/_-])(?:x{3,}|n{3,}|yyyy|foo|baz)(?:[/_.-]|$)|(?:^|/)bar(?:[/.]|$)"
    rf"|(?:^|/)(?:your|my|some)[_-](?:{_GENERIC_NOUN}|name|app|tool)(?:[_-]name)?(?:[/.]|$)"
    rf"|(?:^|/)(?:(?:{_GENERIC_NOUN})[_-])?(?:name|url|link|path)(?:\.\w+)?$"
    r"|(?:^|/)(?:file(?:name)?|script|example|topic|[xyn])\d?\.\w+$|(?-i:[a-z_-](?:N|X|NN|XX)[./_-])"
)
_POSSIBLE_PLACEHOLDER_NAME = compile_lazily(r"(?i)(?:^|/)(?:your|my|some)[_-]|[_-](?:name|url|link|path)(?:\.\w+)?$")
_HOST_VARIABLE = compile_lazily(r"(?i)\$\{?CLAUDE_|\{base_?dir\}")
COMMON_NAMES = ("skill.md", "readme.md", "index.md", "index.js", "index.ts", "main.py", "__init__.py")
_INSTALL_DIRECTORY = compile_lazily(r"(?:^|[/.-])skills/")

_INSTALL_PATH = compile_lazily(r"(?:^|[/.])skills/([\w-]+)/(.+)")


class ResolvedPath(NamedTuple):
    kind: Literal["bundled", "case-mismatch", "rerooted", "project", "missing", "external"]
    """
    - bundled: a file of the skill, relative to the document's directory or the skill directory
    - case-mismatch: the same, except for letter case
    - rerooted: a file of the skill, through an install or repository path
    - project: a file elsewhere in the project
    - missing: no file, although the path is relative or starts at the skill directory
    - external: a location that the audit cannot read
    """
    name: str | None = None
    """The name of the bundled file, if there is one."""
    target_path: str = ""
    """The path relative to the skill directory."""
    is_anchored: bool = False
    """Whether the path explicitly starts at the skill directory."""


def strip_skill_variable(path: str) -> str | None:
    """Return the rest of `path` after a leading variable such as `{baseDir}/`, or None if there is none."""
    match = _SKILL_VARIABLE.match(path) if path[:1] in "${<[%" or "_" in path.partition("/")[0] else None
    return path[match.end() :] if match else None


def get_first_directory(path: str) -> str:
    """Return the first component of `path` other than `.` and `..`."""
    for part in path.split("/"):
        if part not in (".", ".."):
            return part
    return ""


@lru_cache(maxsize=1024)
def is_placeholder(path: str) -> bool:
    return has_placeholder_syntax(path) or _PLACEHOLDER_NAME.search(path) is not None


def has_placeholder_syntax(path: str) -> bool:
    return _PLACEHOLDER_SYNTAX.search(path) is not None


def is_placeholder_in(skill: Skill, name: str) -> bool:
    """Return whether `name` is a placeholder. One such as `my-notes.md` is not, in a directory that `skill` has."""
    if is_placeholder(name):
        return True
    return _POSSIBLE_PLACEHOLDER_NAME.search(name) is not None and get_parent(name) not in skill.directories


def find_unique_file(skill: Skill, base_name: str) -> str | None:
    names = skill.files_by_base_name.get(base_name.lower(), [])
    return names[0] if len(names) == 1 else None


def correct_case(text: str, actual_path: str) -> str:
    """Return `text` with its trailing components in the case of `actual_path`."""
    parts, actual_parts = text.split("/"), actual_path.split("/")
    for index in reversed(range(len(parts))):
        if actual_parts and fold_case(parts[index]) == fold_case(actual_parts[-1]):
            parts[index] = actual_parts.pop()
    return "/".join(parts)


def resolve_path(skill: Skill, source: Source, text: str, directory: str = "") -> ResolvedPath:
    """Resolve `text` against the directory of `source`, the skill, then its ancestors. `directory` is a `cd` target."""
    if text in skill.files and not directory:
        return ResolvedPath("bundled", text, text)
    if directory and text[:1] not in "/~${<":
        return _resolve_after_cd(skill, source, text, directory)
    if match := _PLUGIN_VARIABLE.match(text):
        return _resolve_in_plugin(skill, text[match.end() :])
    suffix = strip_skill_variable(text)
    if suffix is None and text[:1] in "/~${<%":
        return _resolve_install_path(skill, text) or ResolvedPath("external")
    path = text if suffix is None else suffix
    local_roots = [skill.directory] if suffix is not None else [get_parent(source.path), skill.directory]
    resolved = _search_roots(skill, path, local_roots, [])
    if resolved is None and suffix is None:
        resolved = _resolve_install_path(skill, text)
    if resolved is None and "/" in path and not path.startswith("../"):
        resolved = _search_roots(skill, path, [], skill.ancestors)
        # Only a host's variable has a fixed meaning. Any other may name the parent skill or the collection.
        if resolved and resolved.kind == "rerooted" and suffix is not None and not _HOST_VARIABLE.match(text):
            return resolved._replace(kind="bundled")
    return resolved or ResolvedPath("missing", None, normalize_path(path), suffix is not None)


def _resolve_in_plugin(skill: Skill, path: str) -> ResolvedPath:
    root = skill.plugin_root
    resolved = None if root is None else _search_roots(skill, path, [root], [])
    if resolved is None and root is not None and get_first_directory(path) in (*BUNDLE_DIRECTORIES, "skills"):
        target_path = make_relative(normalize_path(join_path(root, path)), skill.directory)
        return ResolvedPath("missing", None, target_path, is_anchored=True)
    return resolved or ResolvedPath("external")


def _resolve_after_cd(skill: Skill, source: Source, text: str, directory: str) -> ResolvedPath:
    resolved = resolve_path(skill, source, normalize_path(join_path(directory, text)))
    if resolved.name or resolved.kind == "project":
        # The install path is in the `cd` command; the script's path is correct.
        return resolved._replace(kind="bundled") if resolved.kind == "rerooted" else resolved
    # Blocks often list alternatives, so a `cd` may not apply to the next command.
    without_cd = resolve_path(skill, source, text)
    is_outside = directory.startswith("../") and "skill" not in directory.lower() and not is_placeholder(directory)
    if without_cd.kind == "bundled" and not is_outside:
        return without_cd
    return resolved if resolved.is_anchored else ResolvedPath("external")


def _search_roots(skill: Skill, path: str, local_roots: list[str], ancestors: list[str]) -> ResolvedPath | None:
    case_mismatch = None
    for root in dict.fromkeys([*local_roots, *ancestors]):
        target_path = normalize_path(join_path(root, path))
        if not skill.file_system.can_access(target_path):
            return case_mismatch or ResolvedPath("external")
        if located := skill.file_system.locate(target_path):
            name = make_relative(located.actual_case_path, skill.directory)
            if not is_under(located.actual_case_path, skill.directory):
                return ResolvedPath("project")
            if located.actual_case_path == target_path:
                return ResolvedPath("bundled" if root in local_roots else "rerooted", name, name)
            case_mismatch = case_mismatch or ResolvedPath("case-mismatch", name, name)
    return case_mismatch


def _resolve_install_path(skill: Skill, text: str) -> ResolvedPath | None:
    for skill_name in dict.fromkeys((skill.folder_name, skill.name)):
        root, separator, name = f"/{text}".rpartition(f"/{skill_name}/")
        if separator and is_placeholder(root.replace("${HOME}", "").replace("$HOME", "")):
            return ResolvedPath("bundled", name, name) if name in skill.files else None
        if separator and name in skill.files and (not root or _INSTALL_DIRECTORY.search(root + "/")):
            return ResolvedPath("rerooted", name, name)
        # An installed skill may keep settings and data next to its bundled files.
        if separator and (not root or (root.endswith("/skills") and name.partition("/")[0] in BUNDLE_DIRECTORIES)):
            return ResolvedPath("missing", None, name, is_anchored=bool(root))
    return _resolve_prefixed_install_path(skill, text)


def _resolve_prefixed_install_path(skill: Skill, text: str) -> ResolvedPath | None:
    """Resolve a path such as `.skills/acme-tea/scripts/brew.py` in the skill `tea`, if no skill is named `acme-tea`."""
    match = _INSTALL_PATH.search(text)
    if not match or not match[1].endswith(f"-{skill.folder_name}") or has_placeholder_syntax(text):
        return None
    is_own_file = "/" in match[2] and match[2] in skill.files and not skill.siblings.find_in_project(match[1])
    return ResolvedPath("rerooted", match[2], match[2]) if is_own_file else None


def find_moved_file(skill: Skill, missing_path: str) -> str | None:
    """Return the only bundled file that `missing_path` can be intended to name, or None."""
    name = find_unique_file(skill, get_base_name(missing_path))
    if name is None or missing_path.startswith("../") or get_base_name(name).lower() in COMMON_NAMES:
        return None
    # `python/guide.md` does not mean `go/guide.md`.
    expected_parts = set(get_parent(missing_path).lower().split("/")) - {"", *BUNDLE_DIRECTORIES}
    actual_parts = set(get_parent(name).lower().split("/")) - {""}
    is_similar = all(any(part in other or other in part for other in actual_parts) for part in expected_parts)
    return name if is_similar else None
