"""The name, agents and commands of the plugin that contains a skill."""

from collections.abc import Iterator
from typing import Any

from skill_standardization.core.paths import get_base_name, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError
from skill_standardization.model.manifest_formats import parse_manifest
from skill_standardization.model.memo import memoize
from skill_standardization.model.repository import scan_skill_names
from skill_standardization.model.skill import Skill

_MAX_COMPONENT_DEPTH = 3
_HOST_DIRECTORY = compile_lazily(r"(?:^|/)\.[\w-]+/skills?/")

_OTHER_HOST_DIRECTORY = compile_lazily(r"(?:\.agents|\.github|\b(?:codex|cursor|gemini|opencode))(?:/skills)?/[^/]+$")


def is_for_other_host(skill: Skill) -> bool:
    """Return whether `skill` is in the directory of a host other than Claude Code, and Claude Code is not targeted."""
    return "claude-code" not in skill.settings.hosts and _OTHER_HOST_DIRECTORY.search(skill.directory) is not None


def is_project_skill(skill: Skill) -> bool:
    """Return whether `skill` is in a host directory such as `.claude/skills`, and so runs in its repository."""
    return _HOST_DIRECTORY.search(skill.directory + "/") is not None


@memoize
def _read_plugin_manifest(skill: Skill) -> dict[str, Any]:
    path = join_path(skill.plugin_root or "", ".claude-plugin/plugin.json")
    source = skill.read_source(path) if skill.plugin_root is not None and skill.file_system.exists(path) else None
    return parse_manifest(source.path, source.data).values if source else {}  # R-01/manifest-invalid reports errors


def get_plugin_name(skill: Skill) -> str | None:
    name = _read_plugin_manifest(skill).get("name")
    return name if isinstance(name, str) and name else get_base_name(skill.plugin_root or "") or None


def iter_component_files(skill: Skill, path: str, depth: int = 0) -> Iterator[str]:
    located = skill.file_system.locate(path)
    if located and located.kind == "file" and path.endswith((".md", ".toml", ".js")):
        yield path
    elif located and located.kind == "directory" and depth < _MAX_COMPONENT_DEPTH:
        entries = skill.file_system.list_entries(located.real_path)
        for name in () if isinstance(entries, ReadError) else entries:
            yield from iter_component_files(skill, join_path(path, name), depth + 1)


@memoize
def list_component_paths(skill: Skill, kind: str) -> list[str]:
    """Return the files of a `kind` such as "agents": in the skill, in its plugin and in the project's `.claude`."""
    declared = _read_plugin_manifest(skill).get(kind)
    names = [
        kind,
        *(name for name in (declared if isinstance(declared, list) else [declared]) if isinstance(name, str)),
    ]
    paths = [] if skill.plugin_root is None else [normalize_path(join_path(skill.plugin_root, name)) for name in names]
    paths += [skill.get_path(kind), *(join_path(ancestor, f".claude/{kind}") for ancestor in skill.ancestors)]
    return [file for path in dict.fromkeys(paths) for file in iter_component_files(skill, path)]


@memoize
def list_component_names(skill: Skill, kind: str) -> set[str]:
    """Return the names of the components of `kind`, from their files, directories and frontmatter."""
    names: set[str] = set()
    for path in list_component_paths(skill, kind):
        names.update(part.partition(".")[0] for part in path.rpartition(f"{kind}/")[2].split("/"))
        if source := skill.read_source(path):
            names |= {name.rpartition(":")[2] for name in scan_skill_names(source.data)}
    return names
