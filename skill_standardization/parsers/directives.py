"""Inline comments that suppress a check: `skillstd: ignore ID` and `skillstd: ignore-file ID`."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.core.markers import define_marker
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source

_DIRECTIVE = compile_lazily(rb"skillstd(?:: *ignore(-file)?\b([^\r\n]*)|[: -]+(?:ignore|disable)\b)")
_DIRECTIVE_MARKER = define_marker(b"skillstd")
_COMMENT_OPENER = compile_lazily(r"[\s>]*(<!--|#|//|REM|::)\s*")
_REASON_SEPARATOR = compile_lazily(r"\s--|-->")
_BLANK_LINES = compile_lazily(rb"(?:[ \t>]*(?:(?:<!--|#|//) *skillstd:[^\n]*)?\r?\n)*+")


class Directive(NamedTuple):
    path: str
    line: int
    id: str
    """A rule or check id. Empty if the comment has no id, or uses another linter's syntax."""
    lines: range | None
    """The line numbers that the comment applies to; None for the whole file."""


def iter_directives(source: Source) -> Iterator[Directive]:
    target_start, target_lines = 0, range(0)
    for match in _DIRECTIVE.finditer(source.data) if _DIRECTIVE_MARKER in source.markers else ():
        opener = _COMMENT_OPENER.fullmatch(source.get_text_before(match.start()).lstrip("\ufeff"))
        if opener and _is_comment(source, match.start(), opener[1]):
            ids = _REASON_SEPARATOR.split((match[2] or b"").decode(errors="replace"))[0].replace(",", " ").split()
            # Stacked comments share their target.
            if not match[1] and match.end() > target_start:
                target_start, target_lines = _find_target_lines(source, match.end())
            lines = None if match[1] else target_lines
            yield from (Directive(source.path, source.get_line_number(match.start()), id, lines) for id in ids or [""])


def _is_comment(source: Source, offset: int, opener: str) -> bool:
    """Return whether `opener` starts a comment. `<!--` does so only outside a code block, and the rest only inside."""
    if not isinstance(source, Document) or offset < source.body_start:
        return True
    return (source.find_node(offset).kind == "CodeBlock") != (opener == "<!--")


def _find_target_lines(source: Source, offset: int) -> tuple[int, range]:
    """Return the offset and line numbers of the next non-blank line, or of the code block that the line opens."""
    blank_lines = _BLANK_LINES.match(source.data, source.find_next_line(offset))
    assert blank_lines
    start = end = blank_lines.end()
    if isinstance(source, Document):
        pairs = source.fences.pairs
        index = bisect_left(pairs, start, key=lambda pair: pair[0].start)
        if index < len(pairs) and pairs[index][0].start - pairs[index][0].indent == start:
            end = pairs[index][1].start
    return start, range(source.get_line_number(start), source.get_line_number(end) + 1)
