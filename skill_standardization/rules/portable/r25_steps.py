"""R-25: step numbers that an edit left inconsistent."""

from collections.abc import Iterator

from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.rules.registry import check

# An item with its indented and blank lines, and the number of the next item.
_ITEM_PAIR = compile_lazily(rb"\n([0-9]{1,2})\. [^\n]*+(?:\n(?:[ \t\r][^\n]*+|(?=\n)))*+(?=\n([0-9]{1,2})\. )")
_STEP_WORD = "Step|STEP|Phase|步骤|步驟|ステップ".encode()
_HEADING = compile_lazily(rb"\n(#{1,6}) ++(?:(%b) ?([0-9]{1,2})(?=[:.]\s| [-\xe2]|\xef\xbc\x9a))?" % _STEP_WORD)
_ITEM_MARKER = define_marker(rb"\n[0-9]+\. ")
_HEADING_MARKER = define_marker(rb"# +(?:%b) ?[0-9]" % _STEP_WORD)


def _iter_list_steps(entry: Document) -> Iterator[tuple[int, int, int]]:
    """Yield the offset and the number of each top-level list item, and the number of the previous item."""
    for match in _ITEM_PAIR.finditer(entry.data) if _ITEM_MARKER in entry.markers else ():
        if (number := int(match[2])) > 1:
            yield match.start(2), number, int(match[1])


def _iter_heading_steps(entry: Document) -> Iterator[tuple[int, int, int]]:
    """Yield the offset and the number of each step heading, and the number of its previous sibling heading."""
    previous_steps: dict[int, tuple[bytes, int]] = {}
    for match in _HEADING.finditer(entry.data) if _HEADING_MARKER in entry.markers else ():
        if (previous_steps or match[2]) and not entry.is_fenced(match.start(1)):
            level = len(match[1])
            previous = previous_steps.get(level)
            if previous and previous[0] == match[2]:
                yield match.start(1), int(match[3]), previous[1]
            previous_steps = {key: value for key, value in previous_steps.items() if key < level}
            if match[2]:
                previous_steps[level] = match[2], int(match[3])


@check("R-25/step-number", Severity.NOTE, guidance="Renumber the steps, and update the references to them.")
def check_step_number(skill: Skill) -> Iterator[Problem]:
    """Consecutive steps in `SKILL.md` should not repeat or skip a number.

    An agent reads the raw numbers, so a reference to a step is ambiguous, or a step seems to be missing.

    This covers numbered lists and headings such as "Step 2:". A list that numbers every item `1.` is not reported.
    """
    if entry := skill.entry:
        for offset, number, previous in (*_iter_list_steps(entry), *_iter_heading_steps(entry)):
            if number in (previous, previous + 2) and entry.is_prose(offset):
                message = Message(
                    "step {number} follows step {previous}, expected {expected}",
                    number=number,
                    previous=previous,
                    expected=previous + 1,
                )
                yield Problem(entry.find_line(offset), message)
