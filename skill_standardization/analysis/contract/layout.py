"""Find the files and directories of a skill that the contract's layout does not allow."""

import re

from skill_standardization import data
from skill_standardization.analysis.contract.guides import is_license_file
from skill_standardization.core.paths import get_base_name, get_parent, get_suffix
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill

_DIRECTORY_COMMANDS = ("cd", "ls", "import", "find", "mkdir", "mkdir -p")


def get_data_subdirectory(directory_name: str) -> str | None:
    """Return the subdirectory of the data root that replaces `directory_name`, if that is an artifact directory."""
    names_by_target: dict[str, list[str]] = data.load("contract/layout")["artifact-folders"]
    return next((target for target, names in names_by_target.items() if directory_name.lower() in names), None)


@memoize
def _join_scripts(skill: Skill) -> str:
    return "\n".join(script.text() for script in skill.scripts)


@memoize
def is_directory_in_scripts(skill: Skill, directory: str) -> bool:
    """Return whether a script uses the base name of `directory` as a string, path component or command argument."""
    if get_base_name(directory) not in _join_scripts(skill):
        return False
    name = re.escape(get_base_name(directory))
    path_pattern = rf"{name}(?:(?<=[\"'`/\\]{name})(?![\w.-])|(?<![\w.-]{name})[/\\]|(?<=\s{name})(?=\.\w| import ))"
    # Each pattern starts with `name`, since a literal prefix makes the search fast.
    commands = "|".join(rf"(?<=\b{command} {name})" for command in _DIRECTORY_COMMANDS)
    command_pattern = rf"{name}(?![\w-])(?:{commands})"
    return any(re.search(pattern, _join_scripts(skill)) for pattern in (path_pattern, command_pattern))


def may_scripts_use_file(skill: Skill, name: str) -> bool:
    """Return whether a script could access `name` through a glob pattern or by appending its extension."""
    text, extension = _join_scripts(skill), get_suffix(name)
    return bool(extension) and any(f"{prefix}{extension}" in text for prefix in "*}\"'")


@memoize
def find_artifact_directories(skill: Skill) -> dict[str, list[str]]:
    """Map each artifact directory directly under the root, `scripts/` or `references/` to its files."""
    directories: dict[str, list[str]] = {}
    for name in skill.files:
        parts = name.split("/")[:-1]
        parts = parts[: 2 if parts and parts[0] in ("scripts", "references") else 1]
        if parts and get_data_subdirectory(parts[-1]) and get_base_name(name) not in (".gitkeep", ".gitignore"):
            directories.setdefault("/".join(parts), []).append(name)
    # A Python package may be named `db` or `reports`.
    return {directory: names for directory, names in directories.items() if f"{directory}/__init__.py" not in names}


@memoize
def find_unexpected_data_files(skill: Skill) -> list[str]:
    """Return the data files outside the standard directories, except in artifact directories, which R-11 reports."""
    layout, names = data.load("contract/layout"), []
    for name in skill.files:
        top_name, base_name = name.partition("/")[0], get_base_name(name)
        if get_suffix(name) not in layout["data-endings"] or top_name.startswith(".") or is_license_file(name):
            continue
        if top_name in layout["root-folders"] or top_name in find_artifact_directories(skill):
            continue
        if base_name in layout["root-files"]:
            continue
        is_used = base_name in _join_scripts(skill) or (get_parent(name) and is_directory_in_scripts(skill, top_name))
        if not is_used and not base_name.startswith(tuple(layout["tool-settings"])):
            names.append(name)
    return names
