"""Approximate data flow in the text of a Python script, for checks that cannot afford its syntax tree."""

from functools import lru_cache

from skill_standardization.core.grouping import group_by
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

_ASSIGNMENT = compile_lazily(rb"\n[ \t]*+(?:for )?(\w++)(?: ?=|: \w++ =| in )(?=( ?\([^=]{0,300}|[^\n]{0,300}))")
_IDENTIFIER = compile_lazily(rb"[A-Za-z_]\w*+")
_MAX_DEPTH = 3
_MAX_VALUES = 10


@lru_cache(maxsize=1)
def _build_assignment_index(content: bytes) -> dict[bytes, list[tuple[bytes, bytes]]]:
    return group_by(_ASSIGNMENT.findall(b"\n" + content), lambda assignment: assignment[0])


def expand_variables(script: Source, expression: bytes) -> bytes:
    """Return `expression`, preceded by the values assigned to its variables anywhere in `script`, transitively."""
    assignments, seen_names = _build_assignment_index(script.data), set[bytes]()
    for _ in range(_MAX_DEPTH):
        names = sorted((set(_IDENTIFIER.findall(expression)) - seen_names) & assignments.keys())[:_MAX_VALUES]
        seen_names.update(names)
        values = [value for name in names for _, value in assignments[name][:_MAX_VALUES]]
        expression = b" ".join([*values[:_MAX_VALUES], expression])
    return expression
