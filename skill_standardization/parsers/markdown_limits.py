"""Detect a Markdown file that would take too much time or memory, before any check parses it."""

from collections.abc import Iterator
from itertools import islice

from skill_standardization import data
from skill_standardization.core.markers import MarkerScan, define_marker
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.markdown import measure_nesting_depth
from skill_standardization.parsers.mentions import FILE_EXTENSION

_MARKUP = b"\n\r*_[<>`|\\&"
_LIST_MARKER = compile_lazily(rb"[-+.)][ \t](?=[ \t]*+(?:[-+]|[0-9]{1,9}[.)])[ \t])")
_DELIMITER_ROW = compile_lazily(rb"\n([ \t>:|]*+-[ \t>:|-]*+)(?=\n)")
_BLANK_LINE = compile_lazily(rb"\n[ \t]*+\r?\n")
# Deep nesting needs a long line prefix of list markers, quote markers and indentation.
_LONG_PREFIX_MARKER = define_marker(rb"(?:^|[\n\r])[ \t>*+0-9.)-]{100}")


def count_markup(content: bytes) -> int:
    """Return an upper estimate of the number of nodes that parsing `content` creates."""
    return len(content) - len(content.translate(None, _MARKUP)) + _count_table_cells(content)


def check_markdown_limits(content: bytes, markers: MarkerScan) -> str | None:
    """Describe the limit that `content` exceeds, if any. A test is skipped if `content` is too short to fail it."""
    size, limit = len(content), data.get_limit("markdown-markup")
    if size > limit:
        is_exceeded = count_markup(content) + _count_matches(_LIST_MARKER.finditer(content), limit) > limit
    else:
        pipe_count = content.count(b"|") if size * size > 40 * limit and b"|" in content else 0
        may_have_many_cells = pipe_count * size > 40 * limit
        is_exceeded = (
            may_have_many_cells and pipe_count * _count_lines(content) > limit and _count_table_cells(content) > limit
        )
    if is_exceeded:
        return Message(
            "exceeds the limit of {limit:,} lines, markup characters and table cells in one file", limit=limit
        )
    limit = data.get_limit("markdown-file-names")
    if (
        size > 2 * limit
        and content.count(b".") > limit
        and _count_matches(FILE_EXTENSION.finditer(content), limit) > limit
    ):
        return Message("exceeds the limit of {limit:,} file names in one Markdown file", limit=limit)
    limit = data.get_limit("markdown-depth")
    if _LONG_PREFIX_MARKER in markers and measure_nesting_depth(content) > limit:
        return Message("exceeds the limit of {limit} levels of Markdown nesting", limit=limit)
    return None


def _count_matches(matches: Iterator[object], limit: int) -> int:
    return sum(1 for _ in islice(matches, limit + 1))


def _count_lines(content: bytes) -> int:
    return max(content.count(b"\n"), content.count(b"\r") if b"\r" in content else 0)


def _count_table_cells(content: bytes) -> int:
    """Count cells as the parser does: it pads short rows, so a few bytes can create many cells."""
    cell_count = end = row_count = 0
    for row in _DELIMITER_ROW.finditer(content.replace(b"\r", b"\n")):
        if column_count := row[1].strip(b" \t>|").count(b"|"):
            if row.end() > end:
                blank_line = _BLANK_LINE.search(content, row.end())
                end = blank_line.start() if blank_line else len(content)
                row_count = _count_lines(content[row.end() : end])
            cell_count += column_count * row_count
    return cell_count
