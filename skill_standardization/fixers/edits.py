"""Declare fixers, and build the edits that they yield."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source

FixFunction = Callable[[Skill, Problem], Iterator[Change]]


class Fixer(NamedTuple):
    title: str
    safety: Safety
    run: FixFunction
    reveals_text: bool
    """Whether the fix exposes text that the checks could not read, so that findings in that text are not new."""
    changes_structure: bool
    """Whether the fix intentionally changes how the surrounding Markdown is parsed."""
    revealed_checks: tuple[str, ...] = ()
    """The checks that could not run before the fix, such as that of a repaired link's anchor."""


def define_fixer(
    title: str, safety: Safety, *, reveals_text: bool = False, changes_structure: bool = False
) -> Callable[[FixFunction], Fixer]:
    return lambda run: Fixer(title, safety, run, reveals_text, changes_structure)


def replace_text(source: Source, start: int, end: int, text: str) -> Edit:
    """Return an edit that replaces the bytes from `start` to `end` with `text`, in the line endings of `source`."""
    column = start - source.data.rfind(b"\n", 0, start) - 1
    replacement = text.replace("\r\n", "\n").replace("\n", source.newline).encode(errors="surrogateescape")
    return Edit(source.path, source.get_line_number(start), column, source.data[start:end], replacement)


def insert_text(source: Source, offset: int, text: str) -> Edit:
    return replace_text(source, offset, offset, text)


def insert_lines(source: Source, offset: int, text: str) -> Iterator[Edit]:
    """Insert the lines `text` at `offset`, which is the start of a line or the end of `source`."""
    if offset == len(source.data) > 0 and not source.data.endswith(b"\n"):
        yield insert_text(source, offset, "\n" + text.removesuffix("\n"))
    else:
        yield insert_text(source, offset, text)


def delete_lines(source: Source, start: int, end: int) -> Edit:
    """Delete each line that overlaps the range from `start` to `end`."""
    return replace_text(source, source.find_line(start).start, source.find_next_line(max(start, end - 1)), "")


def define_replacement_fixer(title: str, safety: Safety) -> Fixer:
    """Return a fixer that replaces a problem's span with its `replacement`."""

    def apply_replacement(skill: Skill, problem: Problem) -> Iterator[Change]:
        source = skill.read_source(problem.span.path)
        if source and problem.replacement is not None:
            yield replace_text(source, problem.span.start, problem.span.end, problem.replacement)

    return define_fixer(title, safety)(apply_replacement)
