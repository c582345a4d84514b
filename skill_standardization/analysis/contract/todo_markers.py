"""Find `[TODO(author): ...]` markers, which represent text that only the author can write."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source

# A marker may span lines and contain balanced brackets, but must end within its paragraph.
_TODO_MARKER = compile_lazily(rb"\[TODO\(author\):((?:[^\[\]\n]++|\[(?!TODO\()[^\[\]\n]*+\]|\n(?![ \t\r]*+\n))*+)\]")


class TodoMarker(NamedTuple):
    span: Span
    prompt: str


def iter_todo_markers(source: Source, start: int = 0, end: int | None = None) -> Iterator[TodoMarker]:
    """Yield the markers between `start` and `end`, except those in a code span."""
    for match in _TODO_MARKER.finditer(source.data, start, len(source.data) if end is None else end):
        offset = match.start()
        if not (
            isinstance(source, Document) and offset >= source.body_start and source.find_node(offset).kind == "Code"
        ):
            yield TodoMarker(source.span(*match.span()), match[1].decode(errors="replace").strip())


def has_todo_marker(source: Source, start: int = 0, end: int | None = None) -> bool:
    return next(iter_todo_markers(source, start, end), None) is not None
