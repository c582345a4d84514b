"""R-25: the formatting of lists, callouts, fences and blank lines."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import groupby

from skill_standardization import data
from skill_standardization.analysis.contract.prose import get_first_line, get_prose
from skill_standardization.analysis.contract.sections import (
    get_body_start,
    get_entry,
    group_by_heading,
    list_items,
    list_sections,
    strip_decoration,
)
from skill_standardization.core.findings import Problem, Safety, Severity
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.format import add_checkboxes, quote_paragraph
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.markdown import Node
from skill_standardization.rules.contract._shared import check

_MIN_PAIR_COUNT = 5
_MIN_MIXED_ITEMS = 3
_MAX_LENGTH_WITHOUT_BOLD = 500

_PAIR = compile_lazily(r"[^→—:：]++[→—]++\s*+\S")
_QUOTED_OR_PARENTHESIZED = compile_lazily(r'"[^"]*+"|“[^“”]*+”|「[^「」]*+」|[(（][^()（）]*+[)）]')
_BOLD_LABEL = compile_lazily(r"[^\w*]{0,4}(?:\*\*|__)[^\w*]{0,4}([^\W_]++) ?(?:[:：!！]|\*\*|__)")
_BOLD_LINE = compile_lazily(r"\*\*[^*\n]++\*\*[:：]?")
_CHECKBOX = compile_lazily(rb"[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[[ xX]\]")
_FENCE = compile_lazily(rb"[ \t]*(`+|~+)")
_CROSS_REFERENCE_MARKER = define_marker("详见|→ ?[sS][eE][eE]".encode())
_CROSS_REFERENCE = compile_lazily(r"(?i)(详见|→ ?see)[ \t*]*+([:：]?)[ \t*。.)）]*+\Z")
_BLANK_LINES_MARKER = define_marker(rb"(?:^|\n)[ \t]*\r?\n[ \t]*\r?\n")
_BLANK_LINES = compile_lazily(rb"(?m)^(?:[ \t]*+\r?\n){2,}+")


@check("R-25/use-table", Severity.NOTE, guidance="Convert the list to a table with two columns.")
def check_use_table(skill: Skill) -> Iterator[Problem]:
    """A long list of pairs should be a table.

    A table names its columns, so a reader can see what each side of a pair means and look up an entry.

    This applies to five or more consecutive items that are each split by `→` or `—`. Sections that already have a table
    are exempt, as are Constraints and Workflow, which require lists.
    """
    entry = get_entry(skill)
    for section in list_sections(skill):
        if section.kind in ("constraints", "workflow") or any(section.iter_nodes("Table")):
            continue
        for block in section.iter_nodes("List"):
            spans = (get_first_line(entry, item) for item in block.children)
            for is_pair, group in groupby(spans, lambda span: _is_pair(get_prose(skill, entry).get_text(*span[1:]))):
                if is_pair and len(run := list(group)) >= _MIN_PAIR_COUNT:
                    yield Problem(run[0], Message("{count} consecutive items are `→` or `—` pairs", count=len(run)))


def _is_pair(item_text: str) -> bool:
    """Return whether `→` or `—` is the item's first delimiter outside quotations and parentheses."""
    return _PAIR.match(_QUOTED_OR_PARENTHESIZED.sub("x", item_text.lstrip("-*+ "))) is not None


@check("R-25/callout", Severity.WARNING, guidance="Start each line of the callout with `> `.", fixer=quote_paragraph)
def check_callout(skill: Skill) -> Iterator[Problem]:
    """A note, tip or warning must be in a blockquote.

    A blockquote separates it from the surrounding instructions.

    A label in a list item is exempt, and so is a bold word alone on a line, which acts as a heading.
    """
    entry = get_entry(skill)
    for block in entry.markdown.root.children:
        text = entry.text(block.start, block.end).strip() if block.kind == "Paragraph" else ""
        label = _BOLD_LABEL.match(text)
        is_heading = _BOLD_LINE.fullmatch(text) and ":" not in text and "：" not in text
        if label and label[1].lower() in data.load("contract/format")["callouts"] and not is_heading:
            message = Message("the callout {label} is not in a blockquote", label=format_code(label[1]))
            yield Problem(get_first_line(entry, block), message)


@check(
    "R-25/mixed-lists",
    Severity.WARNING,
    guidance="Use one list type, indent the bullets under their step, or add a heading between the lists.",
)
def check_mixed_lists(skill: Skill) -> Iterator[Problem]:
    """Long numbered and bulleted lists must not be under the same heading.

    With three or more items of each type, it is unclear which items are steps.

    A line that is entirely bold counts as a heading.
    """
    entry = get_entry(skill)
    for heading, blocks in group_by_heading(skill):
        groups: list[tuple[Node | None, list[Node]]] = [(heading, [])]
        for block in blocks:
            if block.kind == "Paragraph" and _BOLD_LINE.fullmatch(entry.text(block.start, block.end).strip()):
                groups.append((block, []))
            elif block.kind == "List":
                groups[-1][1].append(block)
        for title, lists in groups:
            bullet_count = sum(len(block.children) for block in lists if block.detail is None)
            number_count = len(list_items(lists)) - bullet_count
            if min(number_count, bullet_count) >= _MIN_MIXED_ITEMS:
                counts = {"numbered": number_count, "bulleted": bullet_count}
                message = Message("{numbered} numbered and {bulleted} bulleted items share one heading", **counts)
                yield Problem(get_first_line(entry, title or lists[0]), message)


@check("R-25/no-bold", Severity.NOTE, guidance="Format the most important terms as `**bold**`.")
def check_no_bold(skill: Skill) -> Iterator[Problem]:
    """A long body should emphasize its key terms.

    In more than 500 characters without bold text, rules are hard to distinguish from explanations.
    """
    entry = get_entry(skill)
    # CommonMark does not parse `**` next to Chinese punctuation as emphasis, but an agent reads the source text.
    has_bold = any(entry.markdown.find("Strong")) or b"**" in get_prose(skill, entry).data
    if not has_bold and len(entry.text(entry.body_start).replace("\r\n", "\n").strip()) > _MAX_LENGTH_WITHOUT_BOLD:
        message = Message("the body has more than {limit} characters and no bold text", limit=_MAX_LENGTH_WITHOUT_BOLD)
        yield Problem(get_body_start(skill), message)


@check(
    "R-25/fence-language",
    Severity.WARNING,
    guidance="Add a language after the opening fence, such as `bash` or `json`, or `text` for plain output.",
    fixer=define_replacement_fixer("Set the language to `text`", Safety.UNSAFE),
)
def check_fence_language(skill: Skill) -> Iterator[Problem]:
    """A code fence must specify a language.

    The language indicates to an agent whether to run the block, write it to a file or only read it.
    """
    entry = get_entry(skill)
    # After a broken fence, closing fences are parsed as opening fences.
    closer_offsets = {closer.start for _, closer in entry.fences.pairs}
    valid_end = min((defect.opener.start for defect in entry.fences.defects), default=len(entry.data))
    for block in entry.markdown.find("CodeBlock"):
        is_bare = block.is_fenced and block.start not in closer_offsets and not block.detail["Fenced"].strip()
        if is_bare and block.start < valid_end and (fence := _FENCE.match(entry.data, block.start)):
            message = Message("the code fence specifies no language")
            yield Problem(entry.span(*fence.span(1)), message, replacement=f"{fence[1].decode()}text")


@check(
    "R-25/checklist", Severity.WARNING, guidance="Start each item with a checkbox: `- [ ] ...`.", fixer=add_checkboxes
)
def check_checklist(skill: Skill) -> Iterator[Problem]:
    """The items of a checklist must have checkboxes.

    An agent copies the checkboxes to track its progress.

    A checklist is a list under a heading that ends in 检查清单, 自检, Checklist or Self-check.
    """
    entry, titles = get_entry(skill), tuple(data.load("contract/format")["checklists"])
    for heading, blocks in group_by_heading(skill):
        if heading and heading.level > 1 and strip_decoration(heading.text).lower().endswith(titles):
            items = list_items(blocks)
            if items and not any(_CHECKBOX.match(entry.data, item.start) for item in items):
                message = Message("the list under {title} has no `[ ]` checkboxes", title=format_code(heading.text))
                yield Problem(get_first_line(entry, heading), message)


@check(
    "R-25/dangling-pointer", Severity.WARNING, guidance="Add the target file or section, or remove the cross-reference."
)
def check_dangling_pointer(skill: Skill) -> Iterator[Problem]:
    """A cross-reference must have a target.

    A reader who is told to see something else, but not what, cannot find the information.

    A block that ends in 详见 or `→ see` has no target, unless a list, a table or a code fence follows it.
    """
    entry = get_entry(skill)
    if _CROSS_REFERENCE_MARKER not in entry.markers:
        return
    nodes = entry.markdown.nodes
    for node in entry.markdown.find("Paragraph", "Item", "TableCell"):
        if node.kind == "Item" and any(child.kind == "Paragraph" for child in node.children):
            continue
        match = _CROSS_REFERENCE.search(entry.text(max(node.start, node.end - 80), node.end).rstrip())
        if not match:
            continue
        end = node.start + len(entry.data[node.start : node.end].rstrip())
        start = end - len(match[0].encode())
        container = entry.markdown.find_node(start).find_ancestor("Paragraph", "Item", "TableCell", "CodeBlock")
        next_index = bisect_left(nodes, node.end, key=lambda other: other.start)
        target_kinds = ("List", "Table", "CodeBlock", *(("Paragraph", "BlockQuote") if match[2] else ()))
        if container is node and not (next_index < len(nodes) and nodes[next_index].kind in target_kinds):
            yield Problem(entry.span(start, end), Message("{phrase} has no target", phrase=format_code(match[1])))


@check(
    "R-25/blank-lines",
    Severity.WARNING,
    guidance="Keep one blank line.",
    fixer=define_replacement_fixer("Keep one blank line", Safety.SAFE),
)
def check_blank_lines(skill: Skill) -> Iterator[Problem]:
    """The body must not contain excess blank lines.

    Excess blank lines usually remain from an edit, and count toward the line limit of `SKILL.md`.

    Two blank lines after the frontmatter, or four elsewhere, are reported. Blank lines in code and HTML blocks are
    ignored.
    """
    entry = get_entry(skill)
    if _BLANK_LINES_MARKER not in entry.markers:
        return
    for match in _BLANK_LINES.finditer(entry.data, entry.body_start):
        count = match[0].count(b"\n")
        if match.start() == entry.body_start and entry.frontmatter.block is not None:
            message = Message("{count} blank lines follow the frontmatter, expected one", count=count)
        elif count >= 4:
            message = Message("found {count} consecutive blank lines, expected one", count=count)
        else:
            continue
        if entry.markdown.find_node(match.start()).find_ancestor("CodeBlock", "HtmlBlock") is None:
            yield Problem(entry.span(*match.span()), message, replacement="\n")
