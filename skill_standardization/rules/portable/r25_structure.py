"""R-25: tables, tags and merge conflicts that an edit left behind."""

from collections.abc import Iterator
from itertools import islice

from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.rules.registry import check

# A delimiter row, then the rows and one-line comments below it.
_TABLE_BODY = compile_lazily(rb"\n(\|[ :]*+-[-:| \t]*+)\r?((?:\n(?:\||<!--)[^\n]*+)++)")
_TABLE_MARKER = define_marker(rb"\n\|[ :]*-")
_CLOSING_TAG = compile_lazily(rb"</(?<=\n</)([A-Za-z][\w:-]{0,60})>[ \t\r]*+(?=\n|\Z)")
_CLOSING_TAG_MARKER = define_marker(rb"\n</[A-Za-z]")
_OPENING_TAG = compile_lazily(rb"<([a-z][\w:-]{0,60})")
_CONFLICT = compile_lazily(rb"<<<<<<< (?<![^\n]<<<<<<< )")
_CONFLICT_MARKER = define_marker(b"<<<<<<< ")


def _count_cells(row: bytes) -> int:
    return row.replace(b"\\|", b"").rstrip().removesuffix(b"|").count(b"|")


def _find_table_defect(body: bytes, column_count: int) -> tuple[int, Message] | None:
    """Return the offset in `body` of the first defective line, and its message."""
    offset = 0
    for row in body.split(b"\n"):
        if row.startswith(b"<!--"):
            message = Message("this comment ends the table, so the rows below it are rendered as text")
            return (offset, message) if body.find(b"\n|", offset) >= 0 else None
        cells = row.rstrip(b"| \t\r")
        if cells.count(b"|") > column_count and (count := _count_cells(cells)) > column_count:
            return offset, Message(
                "this row has {count} cells, expected at most {limit} as in the header", count=count, limit=column_count
            )
        offset += len(row) + 1
    return None


def _iter_table_problems(document: Document) -> Iterator[Problem]:
    for match in _TABLE_BODY.finditer(document.data):
        body, column_count = match[2], _count_cells(match[1])
        if body.count(b"|") == body.count(b"\n") * (column_count + 1) and b"<!--" not in body:
            continue
        header = document.data[document.find_line(match.start() - 1).start : match.start()]
        defect = _find_table_defect(body, column_count) if header.startswith(b"|") else None
        if defect and document.is_prose(match.start(1)):
            if (count := _count_cells(header)) == column_count:
                yield Problem(document.find_line(match.start(2) + defect[0]), defect[1])
            else:
                message = Message(
                    "the number of cells in this delimiter row is {actual}, expected {count} as in the header",
                    actual=column_count,
                    count=count,
                )
                yield Problem(document.find_line(match.start(1)), message, Message("Give each column one `---` cell."))


@check(
    "R-25/malformed-table",
    Severity.NOTE,
    guidance="Escape each `|` inside a cell with a backslash, and keep comments outside the table.",
)
def check_malformed_table(skill: Skill) -> Iterator[Problem]:
    """A table row should not have more cells than the header, and a comment should not separate two rows.

    A renderer discards the excess cells, and ends the table at a comment.

    A `|` separates cells even in a code span. Only the first defect of a document is reported.
    """
    for document in skill.docs:
        if _TABLE_MARKER in document.markers:
            yield from islice(_iter_table_problems(document), 1)


@check("R-25/unmatched-tag", Severity.NOTE, guidance="Remove the closing tag, or add its opening tag.")
def check_unmatched_tag(skill: Skill) -> Iterator[Problem]:
    """A closing tag on a line of its own, outside code, should have an opening tag.

    Such a tag is usually left over from the tool call that wrote the file, or from a deleted section.

    Only the first one of a document is reported.
    """
    for document in skill.docs:
        closers = list(_CLOSING_TAG.finditer(document.data)) if _CLOSING_TAG_MARKER in document.markers else []
        opened_names = set(_OPENING_TAG.findall(document.lower_case)) if closers else set()
        for match in closers:
            if match[1].lower() not in opened_names and document.is_prose(match.start()):
                message = Message("{tag} has no opening tag", tag=format_code(match[0].strip().decode()))
                yield Problem(document.find_line(match.start()), message)
                break


@check("R-25/conflict-marker", Severity.NOTE, guidance="Resolve the merge conflict, and remove its markers.")
def check_conflict_marker(skill: Skill) -> Iterator[Problem]:
    """A document should not contain an unresolved merge conflict outside code.

    An agent reads both versions of the text as instructions.
    """
    for document in skill.docs:
        match = _CONFLICT.search(document.data) if _CONFLICT_MARKER in document.markers else None
        if match and document.data.find(b"\n>>>>>>> ", match.end()) >= 0 and document.is_prose(match.start()):
            yield Problem(document.find_line(match.start()), Message("this line starts an unresolved merge conflict"))
