"""Detect whether code or settings depend on the location of a file."""

import re

from skill_standardization.analysis.scripts.python import parse_python_module
from skill_standardization.core.paths import get_base_name, get_suffix
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.source import Source

_SETTINGS_SUFFIXES = (".json", ".toml", ".yaml", ".yml", ".cfg", ".ini", "akefile", "ockerfile", "ustfile", ".envrc")
_USES_LOCATION = compile_lazily(
    rb"__file__|__dirname|__filename|import\.meta|\$\{?0|BASH_SOURCE|sys\.argv\[0\]|sys\.path|(?i:PSScriptRoot|"
    rb"PSCommandPath|MyInvocation|%~\w{0,8}0)|(?:require|import|from)[ (]{0,3}[\"'`]\.\.?/|(?m:^[ \t]*(?:source|\.) )"
)


@memoize
def _list_code_and_settings(skill: Skill) -> list[Source]:
    names = (name for name in skill.files if name.endswith((*SCRIPT_SUFFIXES, *_SETTINGS_SUFFIXES)))
    return [source for name in names if (source := skill.bundled(name))]


def is_location_dependent(skill: Skill, name: str) -> bool:
    """Return whether moving the file `name` could break a script."""
    needle = get_base_name(name).encode(errors="surrogateescape")
    if any(source.name != name and needle in source.data for source in _list_code_and_settings(skill)):
        return True
    script = skill.bundled(name) if name.endswith(SCRIPT_SUFFIXES) else None
    if script is None:
        return False
    if skill.entry and needle in skill.entry.data[: skill.entry.body_start]:  # in a hook or an allowed tool
        return True
    return bool(_USES_LOCATION.search(script.data)) or _imports_siblings(skill, script) or _is_imported(skill, script)


def _imports_siblings(skill: Skill, script: Source) -> bool:
    if get_suffix(script.name) != ".py":
        return False
    module = parse_python_module(skill, script)
    if module is None or module.bundled_imports or get_base_name(script.name) in ("__init__.py", "conftest.py"):
        return True
    return not module.imported_packages.isdisjoint(("", *skill.top_directories))


def _is_imported(skill: Skill, script: Source) -> bool:
    """Return whether another file names `script` without its extension, as an import does."""
    stem = re.escape(get_base_name(script.name).rpartition(".")[0].encode(errors="surrogateescape"))
    usage = re.compile(
        rb"(?:\b(?:import|from|require)\b[^\n]{0,200}?|-m |[\"'])\b" + stem + rb"(?![\w-]|\.(?:py|sh)\b)"
    )
    others = (source for source in (*_list_code_and_settings(skill), *skill.docs) if source is not script)
    return any(usage.search(source.data) for source in others if source.name != "_meta.json")
