"""Move files to the directories that the contract requires."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.file_access import may_scripts_read
from skill_standardization.analysis.contract.index import is_indexed
from skill_standardization.analysis.contract.layout import (
    find_artifact_directories,
    get_data_subdirectory,
    is_directory_in_scripts,
    may_scripts_use_file,
)
from skill_standardization.analysis.contract.runtime_files import find_runtime_files
from skill_standardization.analysis.declarations import get_contract_name, get_data_root
from skill_standardization.analysis.names import is_valid_name
from skill_standardization.analysis.scripts.relocation import is_location_dependent
from skill_standardization.core.changes import Change, Move
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.paths import get_base_name, get_suffix, make_relative, normalize_path
from skill_standardization.fixers.contract.index import add_index_row
from skill_standardization.fixers.edits import define_fixer
from skill_standardization.fixers.move_edits import move_file
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.links import iter_local_links

# Hosts look for these files by path, so they must not move.
_HOST_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")


def get_target_path(name: str) -> str | None:
    """Return the path to which the root file `name` should move, or None if that is unknown."""
    if name.startswith(".") or name in _HOST_INSTRUCTION_FILES:
        return None
    if get_suffix(name) == ".md":
        return "references/" + ("changelog.md" if name.lower() == "changelog.md" else name)
    return f"scripts/{name}" if name.endswith(SCRIPT_SUFFIXES) or name == "requirements.txt" else None


@define_fixer("Move the file to `references/` or `scripts/`", Safety.UNSAFE)
def move_root_file(skill: Skill, problem: Problem) -> Iterator[Change]:
    name = make_relative(problem.span.path, skill.directory)
    target = get_target_path(name)
    if target and (changes := list(move_file(skill, name, target))):
        yield from changes
        if target.startswith("references/") and not is_indexed(skill, name):  # the move updates an existing row
            yield from add_index_row(skill, target)


def _move_to_data_root(skill: Skill, name: str, target: str) -> list[Change]:
    """Return [] for a script, or a file that a doc or script may use, since the data root is not distributed."""
    base_name = get_base_name(name).encode(errors="surrogateescape")
    if (
        name.endswith(SCRIPT_SUFFIXES)
        or may_scripts_use_file(skill, name)
        or not is_valid_name(get_contract_name(skill))
    ):
        return []
    if any(doc.name != name and base_name in doc.data for doc in skill.docs):
        return []
    return list(move_file(skill, name, f"{get_data_root(skill)}/{target}"))


@define_fixer("Move the directory's files to the data root", Safety.UNSAFE)
def move_artifacts(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Move either every file of the directory or none."""
    directory = make_relative(problem.span.path, skill.directory)
    mention = f"{get_base_name(directory)}/".encode()
    if is_directory_in_scripts(skill, directory) or any(mention in doc.data[doc.body_start :] for doc in skill.docs):
        return
    target_directory = get_data_subdirectory(get_base_name(directory))
    changes: list[Change] = []
    for name in find_artifact_directories(skill)[directory]:
        file_changes = _move_to_data_root(skill, name, f"{target_directory}/{make_relative(name, directory)}")
        if not file_changes:
            return
        changes += file_changes
    yield from changes


@define_fixer("Move the file to the data root", Safety.UNSAFE)
def move_data_file(skill: Skill, problem: Problem) -> Iterator[Change]:
    name = make_relative(problem.span.path, skill.directory)
    yield from _move_to_data_root(skill, name, f"{'logs' if get_suffix(name) == '.log' else 'data'}/{name}")


@define_fixer("Move the file to the data root", Safety.UNSAFE)
def move_runtime_file(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Yield nothing for a file that a script may read or a doc links to."""
    name = make_relative(problem.span.path, skill.directory)
    subdirectory, writer, is_certain = find_runtime_files(skill)[name]
    if not is_certain or not is_valid_name(get_contract_name(skill)):
        return
    if may_scripts_read(skill, name) if writer else is_location_dependent(skill, name):
        return
    if any(get_base_name(link.path) == get_base_name(name) for doc in skill.docs for link in iter_local_links(doc)):
        return
    target = normalize_path(skill.get_path(f"{get_data_root(skill)}/{subdirectory}/{get_base_name(name)}"))
    if skill.files[name] == "file" and not skill.file_system.exists(target):
        yield Move(problem.span.path, target)
