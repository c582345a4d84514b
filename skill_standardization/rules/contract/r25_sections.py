"""R-25: the presence, order and content of the sections of `SKILL.md`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.content import find_incomplete_sections, has_limits
from skill_standardization.analysis.contract.index import find_file_index, is_index_heading
from skill_standardization.analysis.contract.order import find_ordered_indexes, get_rank, list_known_sections
from skill_standardization.analysis.contract.prose import get_first_line
from skill_standardization.analysis.contract.sections import (
    find_sections,
    get_entry,
    get_section_title,
    is_accidental_heading,
    list_items,
    list_sections,
)
from skill_standardization.analysis.contract.todo_markers import has_todo_marker
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.order import reorder_sections
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.markdown import Node
from skill_standardization.rules.contract._shared import check, report_missing_section

_STARTS_WITH_VERSION = compile_lazily(r"\W*+[vV]?\d++\.\d++\.\d")
_CONTENT_TYPE_NAMES = {
    "list": Message("list"),
    "table": Message("table"),
    "fence": Message("code fence"),
    "steps": Message("H3 steps"),
}


@check(
    "R-25/section-order",
    Severity.WARNING,
    guidance="Move the section and its content to the stated position.",
    fixer=reorder_sections,
)
def check_section_order(skill: Skill) -> Iterator[Problem]:
    """The standard sections must be in the required order.

    If every skill has the same structure, readers know where to find each section.

    The findings list the smallest set of sections to move. Other sections may be in any position, and Hard rules may be
    anywhere above Workflow, so that an agent reads them before it acts.
    """
    sections, ordered = list_known_sections(skill), find_ordered_indexes(skill)
    ranks = [get_rank(sections[index]) for index in ordered]
    titles = [format_code(section.heading.text) for section in sections]
    for index in sorted(set(range(len(sections))) - set(ordered)):
        left, right = (search(ranks, get_rank(sections[index])) for search in (bisect_left, bisect_right))
        if right < len(ordered) and ordered[right] < index:
            message = Message("{title} belongs before {other}", title=titles[index], other=titles[ordered[right]])
        else:
            message = Message("{title} belongs after {other}", title=titles[index], other=titles[ordered[left - 1]])
        yield Problem(sections[index].heading_span, message)


@check(
    "R-25/unknown-section",
    Severity.NOTE,
    guidance="Use a standard title, make it an H3 of a standard section, or move it to a file under `references/`.",
)
def check_unknown_section(skill: Skill) -> Iterator[Problem]:
    """Each H2 should be a standard section.

    The content of an unknown section cannot be checked against the contract.

    Emoji, numbering and a trailing parenthetical in a title are ignored.
    """
    for section in list_sections(skill):
        title = section.heading.text
        if _STARTS_WITH_VERSION.match(title) or section.title.lower() in data.load("contract/format")["titles-of-r26"]:
            continue  # reports the section
        if section.kind is None and not is_index_heading(section.heading):
            message, guidance = Message("{title} is not a standard section", title=format_code(title)), None
            if is_accidental_heading(section):
                message = Message("the `---` line below {title} makes this paragraph an H2", title=format_code(title))
                guidance = Message("Add a blank line above the `---` line.")
            yield Problem(section.heading_span, message, guidance)


@check(
    "R-25/no-constraints",
    Severity.WARNING,
    guidance="Add `## Constraints` (`## 约束`) as the first section, and list what the agent must and must not do.",
)
def check_no_constraints(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must have a Constraints section.

    The section states what an agent must not do. It comes first, so that the agent reads it before acting.

    If the skill states no limitations at all, R-25/no-limits is reported instead.
    """
    if has_limits(skill):
        yield from report_missing_section(skill, "constraints")


@check(
    "R-25/section-content",
    Severity.WARNING,
    guidance="Add the required content, or replace the text with a link to a file under `references/`.",
    options=["thresholds.constraints"],
)
def check_section_content(skill: Skill) -> Iterator[Problem]:
    """Each standard section must contain its required type of content.

    If a section has the same form in every skill, readers and tools can find its entries without interpreting prose.

    Constraints requires a list of at most nine items. Capabilities, Hard rules, Config, Permissions and Cleanup require
    a table; Data requires a code fence; Quick start and Examples require a code fence or a dialogue; Workflow requires
    a list, H3 steps or a code fence; Limitations requires a list or a table. A section that only refers to a file under
    `references/`, or to the file index, is exempt.
    """
    for section in find_incomplete_sections(skill):
        is_empty = all(block.kind in ("Heading", "HtmlBlock") for block in section.blocks)
        if not (is_empty and section.kind in ("capabilities", "workflow")):  # reports the section
            types = data.load("contract/sections")[section.kind]["needs"]
            content = format_list((_CONTENT_TYPE_NAMES[name] for name in types), "or")
            title = get_section_title(skill, section.kind or "")
            message = Message("{title} has no {content}", title=format_code(section.heading.text), content=content)
            guidance = Message("Keep the text of this {title} section, and add a {type}.", title=title, type=content)
            yield Problem(section.heading_span, message, guidance)
    limit = skill.settings.thresholds["constraints"]
    for section in find_sections(skill, "constraints"):
        if (count := len(list_items(section.blocks))) > limit:
            message = Message("too many constraints: found {count}, expected at most {max}", count=count, max=limit)
            guidance = Message("Move the less important constraints to a table under `## Hard rules` (`## 强制约束`).")
            yield Problem(section.heading_span, message, guidance, size=count)


@check("R-25/duplicate", Severity.WARNING, guidance="Merge the duplicates.")
def check_duplicate(skill: Skill) -> Iterator[Problem]:
    """Each H2 title, and each file in the file index, must appear only once.

    An agent may stop at the first occurrence and miss the second.
    """
    entry, index = get_entry(skill), find_file_index(skill)
    titles = [(section.heading, section.heading.text.strip()) for section in list_sections(skill)]
    first_nodes: dict[tuple[str, str], Node] = {}
    for node, name in (*titles, *(index.rows if index else ())):
        first_node = first_nodes.setdefault((node.kind, name), node)
        if name and first_node is not node and not has_todo_marker(entry, node.start, node.end):
            line, text = entry.get_line_number(first_node.start), format_code(name)
            if node.kind == "Heading":
                message = Message("the {name} section already appears on line {line}", name=text, line=line)
            else:
                message = Message("a row for {name} already appears on line {line}", name=text, line=line)
            yield Problem(get_first_line(entry, node), message)
