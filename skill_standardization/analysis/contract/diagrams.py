"""Parse directory tree diagrams that are drawn with `├──`."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.core.findings import Span
from skill_standardization.core.paths import join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.document import Document

_BRANCH = compile_lazily(r"([│|\s]*)[├└]─+\s*(?:[📁📂📄]\s*)?([^\s#←（(，,:：]*)(.*)")
_SPACER = compile_lazily(r"\s*[│|]")


class DiagramEntry(NamedTuple):
    path: str
    """Relative to the diagram's root."""
    span: Span
    annotation: str
    """The text after the name, on the entry's line and on the lines of its parent directories."""


class Diagram(NamedTuple):
    root: str
    """The first word of the line above the branches, or empty."""
    entries: list[DiagramEntry]


def iter_diagrams(document: Document) -> Iterator[Diagram]:
    if "├─".encode() not in document.data and "└─".encode() not in document.data:
        return
    for block in document.markdown.find("CodeBlock"):
        first_line, last_line = (
            document.get_line_number(block.start) + block.is_fenced,
            document.get_line_number(block.end - 1),
        )
        yield from _parse_diagrams(document, range(first_line, last_line + 1))


def _parse_diagrams(document: Document, line_numbers: range) -> Iterator[Diagram]:
    diagram = Diagram("", [])
    stack: list[tuple[int, DiagramEntry]] = []
    for line_number in line_numbers:
        _, start, end = document.get_line(line_number)
        text = document.text(start, end)
        if branch := _BRANCH.match(text):
            while stack and stack[-1][0] >= len(branch[1]):
                stack.pop()
            directory, annotation = (stack[-1][1].path, stack[-1][1].annotation[:500]) if stack else ("", "")
            start += len(text[: branch.start(2)].encode())
            span = document.span(start, start + len(branch[2].encode()))
            entry = DiagramEntry(
                join_path(directory, branch[2].strip("/") or "..."), span, branch[3] + " " + annotation
            )
            diagram.entries.append(entry)
            stack.append((len(branch[1]), entry))
        elif not _SPACER.match(text):
            if diagram.entries:
                yield diagram
            diagram, stack = Diagram(next(iter(text.split()), ""), []), []
    if diagram.entries:
        yield diagram
