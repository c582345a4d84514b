"""R-22: files that tools generate, which a skill should not ship."""

from collections.abc import Iterator
from functools import lru_cache

from skill_standardization.analysis.shipped_files import is_mentioned
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import STATE_DIRECTORY, get_base_name, get_parent, join_path
from skill_standardization.core.read_errors import ReadError
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import Tag, check


@check(
    "R-22/junk-file",
    Severity.NOTE,
    contract_severity=Severity.WARNING,
    guidance="Remove it, and add it to `.gitignore`.",
    tags=[Tag.REMOVAL],
    options=["vocabulary.junk-files"],
)
def check_junk_file(skill: Skill) -> Iterator[Problem]:
    """A skill must not ship caches, editor files or installed dependencies.

    They are installed with the skill, and can contain private paths and text.

    Files that git ignores, or that a document or script mentions, are not reported. There is one finding per directory.
    Backups of earlier file contents are a warning.
    """
    patterns = skill.settings.vocabulary["junk-files"]
    suffixes = _list_suffixes(tuple(patterns))
    by_directory: dict[str, list[str]] = {}
    for name in skill.files:
        base_name = get_base_name(name)
        if base_name in patterns or (name.endswith(suffixes) and not is_mentioned(skill, base_name)):
            by_directory.setdefault(get_parent(name), []).append(base_name)
    labels = {
        join_path(directory, names[0]): format_list(map(format_code, names), max_count=4)
        for directory, names in by_directory.items()
    }
    for directory in skill.junk_directories:
        entries = skill.file_system.list_visible_entries(skill.get_path(directory))
        if entries and not isinstance(entries, ReadError) and not _is_used(skill, directory, list(entries)):
            labels[directory] = format_code(f"{get_base_name(directory)}/")
    for name, label in labels.items():
        yield Problem(Span(skill.get_path(name)), Message("{names} should not be shipped with the skill", names=label))
    if skill.file_system.locate(skill.get_path(STATE_DIRECTORY.partition("/")[0])):
        yield from _iter_backup_problems(skill)


@lru_cache(maxsize=16)
def _list_suffixes(patterns: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name[1:] for name in patterns if name.startswith("*"))


def _iter_backup_problems(skill: Skill) -> Iterator[Problem]:
    for name in ("journal", "refactor"):
        path = skill.get_path(f"{STATE_DIRECTORY}/{name}")
        entries = skill.file_system.list_entries(path) if skill.file_system.exists(path) else {}
        if entries and not isinstance(entries, ReadError):
            message = Message("skillstd's backups of earlier file contents would be shipped with the skill")
            guidance = Message("Run `skillstd undo --list` in the skill directory to move them out of the skill.")
            yield Problem(Span(path), message, guidance, Severity.WARNING)


def _is_used(skill: Skill, directory: str, entries: list[str]) -> bool:
    """Return whether `skill` mentions a path inside `directory`. The name alone often appears in ignore lists."""
    paths = (f"{directory}/{name}" for name in entries[:200])
    return is_mentioned(skill, f"{directory}/") and any(is_mentioned(skill, path) for path in paths)
