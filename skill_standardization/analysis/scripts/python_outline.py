"""Reduce a Python script to the code that concerns one analysis, because parsing dominates the audit's run time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.core.patterns import compile_lazily

_TOP_LEVEL = compile_lazily(rb"\n(?=[A-Za-z_@])")
_DEFINITION = compile_lazily(
    rb"(?:@[^\n]*+\n)*+(?P<header>(?:def|class|async def) (?P<name>\w++))"
    rb"|(?P<constant>_*+[A-Z][A-Z0-9_]*+)(?: = |: [^=\n]++= )"
)
_IDENTIFIER = compile_lazily(rb"[A-Za-z_]\w*+")


class OutlineRules(NamedTuple):
    relevant_code: re.Pattern[bytes]
    """Matches the top-level definitions to keep."""
    last_statement: re.Pattern[bytes] | None = None
    """Matches the statement at which a function can be truncated."""
    relevant_remainder: re.Pattern[bytes] | None = None
    """Matches the code after `last_statement` that prevents the truncation."""


IMPORT_OUTLINE = OutlineRules(relevant_code=compile_lazily(rb"import\b"))


def _iter_top_level_statements(content: bytes) -> Iterator[bytes]:
    """Split `content` before each unindented statement. A decorator stays with its definition."""
    parts: list[bytes] = []
    double_count = single_count = 0
    has_single_quotes = b"'''" in content
    for part in _TOP_LEVEL.split(content):
        parts.append(part)
        # An odd number of triple quotes means that the split is inside a string.
        double_count += part.count(b'"""')
        single_count += has_single_quotes and part.count(b"'''")
        if not (double_count % 2 or single_count % 2 or part.startswith(b"@")):
            yield b"\n".join(parts)
            parts.clear()
    if parts:
        yield b"\n".join(parts)


def _truncate_function(function: bytes, rules: OutlineRules) -> bytes:
    match = rules.last_statement.search(function) if rules.last_statement else None
    if not match or (rules.relevant_remainder and rules.relevant_remainder.search(function, match.end())):
        return function
    return function[: match.end()] + b"\n" * function.count(b"\n", match.end())


def build_outline(content: bytes, rules: OutlineRules) -> bytes:
    """Return `content` without the top-level functions, classes and constants that `rules` makes irrelevant.

    If the remaining code names one, a constant is kept, and a function or class becomes a stub. Line numbers are kept.
    """
    statements = list(_iter_top_level_statements(content))
    omitted: dict[bytes, list[tuple[int, bytes]]] = {}
    for index, statement in enumerate(statements):
        if not (definition := _DEFINITION.match(statement)):
            continue
        if not rules.relevant_code.search(statement):
            statements[index] = blank_lines = b"\n" * statement.count(b"\n")
            replacement = definition["header"] + b"(): pass" + blank_lines if definition["header"] else statement
            omitted.setdefault(definition["name"] or definition["constant"], []).append((index, replacement))
        elif statement.startswith(b"def "):
            statements[index] = _truncate_function(statement, rules)
    pending = [b"\n".join(statements)]
    while pending and omitted:
        for name in omitted.keys() & _IDENTIFIER.findall(pending.pop()):
            for index, replacement in omitted.pop(name):
                statements[index] = replacement
                pending.append(replacement)
    return b"\n".join(statements)
