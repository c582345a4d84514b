"""Reorder the sections of `SKILL.md`."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, dropwhile

from skill_standardization import data
from skill_standardization.analysis.contract.order import find_ordered_indexes, get_rank, list_known_sections
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.analysis.contract.sections import (
    Section,
    find_sections,
    get_entry,
    is_accidental_heading,
    list_sections,
)
from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_fixer, replace_text
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.terms import has_term

_STEP = compile_lazily(r"(?i)\W*(?:(?:step|phase|stage|步骤|阶段)\s*[\d一二三四五六七八九十]|第.{1,3}(?:步|阶段))")


@define_fixer("Reorder the sections", Safety.UNSAFE, changes_structure=True)
def reorder_sections(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Yield the same edits for every finding. The engine applies equal edits once."""
    yield from _build_reorder_edits(skill)


def _is_continuation(section: Section) -> bool:
    return bool(_STEP.match(section.heading.text)) or is_accidental_heading(section)


def _is_workflow_above_rules(skill: Skill, new_sections: list[Section]) -> bool:
    """Return whether a Hard rules section that precedes the workflow follows it in `new_sections`."""
    workflow_end = next((section.end for section in find_sections(skill, "workflow")), 0)
    later_sections = dropwhile(lambda section: section.kind != "workflow", new_sections)
    return any(section.kind == "hard-rules" and section.end < workflow_end for section in later_sections)


def _has_broken_positional_reference(skill: Skill, sections: list[Section], order: list[int]) -> bool:
    """Return whether a section that changes its relative position contains a phrase such as "the previous section"."""
    prose, phrases = get_prose(skill, get_entry(skill)), data.load("contract/format")["positional-references"]
    # A section keeps its relative position if its index is unchanged and no section crosses it.
    return any(
        not position == index == max_index
        and prose.find_terms(phrases, sections[index].body_start, sections[index].end)
        for position, (index, max_index) in enumerate(zip(order, accumulate(order, max), strict=True))
    )


def _find_footer_start(last_section: Section) -> int:
    """Return the offset of the credit line that ends the file, which must stay there, or else the file's size."""
    document, blocks = last_section.document, last_section.blocks
    if len(blocks) < 2 or blocks[-1].kind not in ("Paragraph", "BlockQuote"):
        return len(document.data)
    if not has_term(document.text(blocks[-1].start), data.load("contract/format")["credits"]):
        return len(document.data)
    start = document.find_line(blocks[-1].start).start
    # Without a blank line above it, the footer would merge with the section that moves there.
    return len(document.data) if document.get_line_text(start - 1).strip() else start


def _plan_order(skill: Skill) -> tuple[list[Section], list[int], set[int]]:
    """Return the sections that can move, their indexes in the new order, and the indexes that do not move.

    An H2 that continues the preceding section is not returned, so that it moves with that section.
    """
    known_starts = {section.heading.start for section in list_known_sections(skill)}
    first_end = list_known_sections(skill)[0].end
    candidates = (section for section in list_sections(skill) if section.end >= first_end)
    sections = [section for section in candidates if section.kind or not _is_continuation(section)]
    known_indexes = [index for index, section in enumerate(sections) if section.heading.start in known_starts]
    ordered = [known_indexes[index] for index in find_ordered_indexes(skill)]
    ranks = [get_rank(sections[index]) for index in ordered]
    # Each section moves the minimum distance. Sections with the same insertion point stay adjacent.
    positions: dict[int, float] = {}
    sort_keys: dict[int, tuple[float, int]] = {}
    for index in sorted({*known_indexes} - {*ordered}):
        slot = bisect_right(ranks, get_rank(sections[index]))
        position = ordered[slot] - 0.5 if slot < len(ordered) and ordered[slot] < index else ordered[slot - 1] + 0.5
        sort_keys[index] = positions.setdefault(slot, position), get_rank(sections[index])
    order = sorted(range(len(sections)), key=lambda index: sort_keys.get(index, (index, 0)))
    return sections, order, {*order} - {*sort_keys}


@memoize
def _build_reorder_edits(skill: Skill) -> list[Edit]:
    entry, (sections, order, fixed_indexes) = get_entry(skill), _plan_order(skill)
    starts = [entry.find_line(section.heading.start).start for section in sections]
    # Section boundaries are ambiguous after a second H1 or a broken fence.
    if entry.fences.defects or any(node.level == 1 and node.start > starts[0] for node in entry.markdown.headings):
        return []
    if _is_workflow_above_rules(skill, [sections[index] for index in order]):
        return []
    if _has_broken_positional_reference(skill, sections, order):
        return []
    footer_start = _find_footer_start(sections[-1])
    next_starts = [*starts[1:], footer_start]
    ends = [
        entry.find_line(start + len(entry.data[start:next_start].rstrip()) - 1).end
        for start, next_start in zip(starts, next_starts, strict=True)
    ]
    separators = [entry.data[end:next_start] for end, next_start in zip(ends, next_starts, strict=True)]
    # A separator is the whitespace after a section. The last one stays at the end of the file.
    separators[-1], separators[order[-1]] = separators[order[-1]], separators[-1]

    # Rewrite only the ranges between the fixed sections, so that other fixes can still edit those sections.
    offset = starts[0]
    splices: list[tuple[int, int, bytes]] = []
    pending: list[bytes] = []
    for index, next_index in zip(order, [*order[1:], None], strict=True):
        if index in fixed_indexes:
            splices.append((offset, starts[index], b"".join(pending)))
            offset, pending = ends[index], []
        else:
            pending.append(entry.data[starts[index] : ends[index]])
        pending.append(separators[index])
        if next_index not in (None, index + 1) and separators[index].count(b"\n") < 2:
            pending.append(entry.newline.encode())
    splices.append((offset, footer_start, b"".join(pending)))
    if not _keeps_headings(entry, splices):
        return []
    # Insert the original bytes, which preserves mixed line endings.
    edits = (replace_text(entry, start, end, "")._replace(replacement=content) for start, end, content in splices)
    return [edit for edit in edits if edit.expected != edit.replacement]


def _keeps_headings(entry: Document, splices: list[tuple[int, int, bytes]]) -> bool:
    """Return whether `splices` preserve the heading count. An unclosed HTML comment can hide the sections after it."""
    parts, offset = [], 0
    for start, end, content in splices:
        parts += [entry.data[offset:start], content]
        offset = end
    new_entry = Document(entry.path, entry.name, b"".join(parts))
    return len(new_entry.markdown.headings) == len(entry.markdown.headings)
