"""Find the bundled files that a run of the skill created."""

import fnmatch
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.file_access import find_writer, may_scripts_read
from skill_standardization.analysis.contract.guides import is_license_file
from skill_standardization.analysis.contract.layout import find_artifact_directories, find_unexpected_data_files
from skill_standardization.core.paths import get_base_name, get_parent
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES

_WORD = compile_lazily(r"[a-z]+")
# A process lock is empty, or has a process id and a timestamp. A dependency lock file is larger.
_MAX_PROCESS_LOCK_SIZE = 128


class RuntimeFile(NamedTuple):
    subdirectory: str
    """The directory of the data root in which the file belongs."""
    writer: str | None
    """The name of a script that writes the file."""
    is_certain: bool
    """False if the file may be shipped on purpose."""


@lru_cache(maxsize=32)
def _compile_globs(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(pattern.lower()) for pattern in patterns) or "(?!)")


def _matches_any(name: str, patterns: Iterable[str]) -> bool:
    return _compile_globs(tuple(patterns)).match(get_base_name(name).lower()) is not None


def _has_word(path: str, kind: str) -> bool:
    return not set(_WORD.findall(path.lower())).isdisjoint(data.load("contract/layout")[f"{kind}-words"])


def _is_dependency_lock(skill: Skill, name: str) -> bool:
    if _matches_any(name, data.load("contract/layout")["dependency-locks"]):
        return True
    source = skill.bundled(name) if name.endswith(".lock") and not get_base_name(name).startswith(".") else None
    return source is not None and len(source.data) > _MAX_PROCESS_LOCK_SIZE


def _classify_file(skill: Skill, name: str) -> RuntimeFile | None:
    patterns_by_subdirectory = data.load("contract/layout")["runtime-files"]
    subdirectory = next((key for key, value in patterns_by_subdirectory.items() if _matches_any(name, value)), None)
    # A script that writes a reference document or a host's file is an authoring tool.
    is_authored = name.startswith("agents/") or (name.startswith("references/") and name.endswith(".md"))
    writer = None if is_authored else find_writer(skill, name)
    if not (subdirectory or writer) or _has_word(get_parent(name), "fixture") or _is_dependency_lock(skill, name):
        return None
    is_static = _has_word(get_parent(name), "static")
    if subdirectory and writer:
        return RuntimeFile(subdirectory, writer.name, True)
    if writer:
        is_shipped = is_static or _has_word(get_base_name(writer.name), "build") or may_scripts_read(skill, name)
        return RuntimeFile("outputs", writer.name, not is_shipped)
    if not subdirectory or _has_word(name, "fixture"):
        return None
    return RuntimeFile(subdirectory, None, not (is_static and subdirectory == "logs"))


@memoize
def find_runtime_files(skill: Skill) -> dict[str, RuntimeFile]:
    """Return the runtime files by name, except those that another check of R-11 or R-22 reports."""
    exempt_names = {skill.entry_name, *find_unexpected_data_files(skill)}
    exempt_names.update(name for names in find_artifact_directories(skill).values() for name in names)
    exempt_patterns = [*data.load("contract/layout")["root-files"], *skill.settings.vocabulary["junk-files"]]
    return {
        name: runtime_file
        for name in skill.files
        if name not in exempt_names and not name.endswith(SCRIPT_SUFFIXES)
        if (runtime_file := _classify_file(skill, name))
        if not _matches_any(name, [*exempt_patterns, "readme*", "changelog*"]) and not is_license_file(name)
    }
