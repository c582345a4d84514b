"""Convert the changes of a fixer to the text edits that a report publishes."""

from functools import lru_cache

from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import TextEdit
from skill_standardization.core.paths import is_under
from skill_standardization.core.secrets import find_sensitive_ranges
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source

_MAX_EDIT_BYTES = 8000
_MAX_PREFIX_BYTES = 1024


def build_text_edits(skill: Skill, changes: list[Change]) -> tuple[TextEdit, ...]:
    """Return all of `changes` as text edits, or none if one cannot be published.

    The order is by descending position, so applying an edit does not move those after it in the result.
    """
    edits = [change for change in changes if isinstance(change, Edit)]
    if len(edits) < len(changes) or sum(len(edit.expected + edit.replacement) for edit in edits) > _MAX_EDIT_BYTES:
        return ()
    text_edits = []
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: (edit.path, edit.line, edit.column, len(edit.expected))):
        source = skill.read_source(edit.path) if is_under(edit.path, "") else None
        text_edit = _convert_edit(source, edit) if source else None
        if text_edit is None:
            return ()
        text_edits.append(text_edit)
    return tuple(reversed(text_edits))


def _convert_edit(source: Source, edit: Edit) -> TextEdit | None:
    line_start = source.get_line_start(edit.line)
    if line_start is None or not source.data.startswith(edit.expected, line_start + edit.column):
        return None
    start, end = line_start + edit.column, line_start + edit.column + len(edit.expected)
    if _may_reveal_secret(source, edit) or (prefix := _find_prefix(source, line_start, start, end)) is None:
        return None
    try:
        old_text, new_text = (prefix + edit.expected).decode(), (prefix + edit.replacement).decode()
        prefix_text = prefix.decode()
    except UnicodeDecodeError:
        return None
    line, column = source.get_position(start - len(prefix))
    return TextEdit(edit.path, line, column, *source.get_position(end), old_text, new_text, prefix_text)


def _may_reveal_secret(source: Source, edit: Edit) -> bool:
    """Return whether `edit` may repeat text that reports mask. A masked edit would not produce the same bytes."""
    line_numbers = range(edit.line, edit.line + edit.expected[:-1].count(b"\n") + 1)
    return bool(
        source.secrets
        or any(source.find_credentials(source.get_line(number).start) for number in line_numbers)
        or _is_sensitive(edit.replacement)
    )


@lru_cache(maxsize=256)
def _is_sensitive(replacement: bytes) -> bool:
    return bool(find_sensitive_ranges(replacement))


def _find_prefix(source: Source, line_start: int, start: int, end: int) -> bytes | None:
    """Return enough bytes before `start` that a search from `line_start` first matches the range ending at `end`."""
    length = 0
    while length <= _MAX_PREFIX_BYTES:
        prefix_start = max(line_start, source.align_offset(max(start - length, 0))) if length else start
        if source.data.find(source.data[prefix_start:end], line_start, end) == prefix_start:
            return source.data[prefix_start:start]
        length = max(2 * length, 8)
    return None
