"""Fixers for the formatting of headings and blocks in `SKILL.md`."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.prose import get_line_numbers
from skill_standardization.analysis.contract.sections import get_entry, group_by_heading, list_items
from skill_standardization.analysis.declarations import get_declared_text
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_fixer, insert_text, replace_text
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node

_BRACKETS = {"(": ")", "（": "）", "[": "]"}
_SEPARATORS = " \t-–—:：,，|@"
_VERSION_WORD = compile_lazily(r"(?i)(?:\bversion|版本)[:： ]*$")
_HASHES = compile_lazily(r"^#+|(?<=[ \t])#+$")
_LIST_MARKER = compile_lazily(rb"[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?=\S)")
# A check mark symbol already records the item's state, and a block cannot start after a checkbox.
_CHECKBOX_CONFLICTS = (*"☐☑☒□■✅✓✔❌✗⬜", "```", "~~~", "> ", "- ", "# ")


def _find_problem_block(skill: Skill, problem: Problem, kind: str) -> tuple[Document, Node]:
    entry = get_entry(skill)
    block = entry.markdown.find_node(problem.span.start).find_ancestor(kind)
    assert block
    return entry, block


@define_fixer("Remove the version from the title", Safety.SAFE)
def remove_title_version(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, (_, start, end) = get_entry(skill), problem.span
    if entry.text(start, end).lstrip("vV") != (get_declared_text(skill, "version") or "").lstrip("vV"):
        return
    line = entry.find_line(start)
    left, right = _VERSION_WORD.sub("", entry.text(line.start, start)), entry.text(end, line.end)
    if right and _BRACKETS.get(left[-1:]) == right[0]:
        left, right = left[:-1], right[1:]
    elif left.endswith((*_BRACKETS, "*", "`", "/")) or right[:1] not in ("", " ", "\t", ":", "：", "（", "("):
        return  # the version is part of a longer phrase or of markup
    if left.strip(_SEPARATORS + "#"):
        # Keep the separator before the version if words follow the version without a separator.
        needs_separator = right.strip() and right.lstrip()[0] not in _SEPARATORS
        left = left.rstrip() if needs_separator else left.rstrip(_SEPARATORS)
        yield replace_text(entry, line.start + len(left.encode()), line.end - len(right.encode()), "")


@define_fixer("Convert the heading to a bold line", Safety.UNSAFE, changes_structure=True)
def convert_heading_to_bold(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, heading = _find_problem_block(skill, problem, "Heading")
    line = entry.find_line(heading.start)
    title = _HASHES.sub("", entry.text(line.start, line.end).strip()).strip()
    for strong in (child for child in heading.children if child.kind == "Strong"):
        title = title.replace(entry.text(strong.start, strong.end), entry.text(strong.start + 2, strong.end - 2), 1)
    if title and heading.parent is entry.markdown.root and not title.endswith("\\"):
        # Unlike a heading, a paragraph merges with adjacent lines.
        prefix = "\n" if line.start > entry.body_start and entry.get_line_text(line.start - 1).strip() else ""
        suffix = "\n" if entry.get_text_after(entry.find_next_line(line.start)).strip() else ""
        yield replace_text(entry, line.start, line.end, f"{prefix}**{title}**{suffix}")


@define_fixer("Convert the paragraph to a blockquote", Safety.SAFE)
def quote_paragraph(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, paragraph = _find_problem_block(skill, problem, "Paragraph")
    # After a colon, the callout continues for an unknown number of blocks.
    if not entry.text(paragraph.start, paragraph.end).rstrip().rstrip("*_").endswith((":", "：")):
        for line_number in get_line_numbers(entry, paragraph.start, paragraph.end):
            yield insert_text(entry, entry.get_line(line_number).start, "> ")


@define_fixer("Add a checkbox to each item", Safety.UNSAFE)
def add_checkboxes(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, heading = _find_problem_block(skill, problem, "Heading")
    items = next(list_items(blocks) for node, blocks in group_by_heading(skill) if node is heading)
    offsets = [marker.end() for item in items if (marker := _LIST_MARKER.match(entry.data, item.start))]
    has_conflict = any(entry.get_text_after(offset).startswith(_CHECKBOX_CONFLICTS) for offset in offsets)
    if len(offsets) == len(items) and not has_conflict:
        yield from (insert_text(entry, offset, "[ ] ") for offset in offsets)
