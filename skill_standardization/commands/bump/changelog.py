"""Add an entry to a skill's changelog, in the language and format of the existing entries."""

import time
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from skill_standardization.analysis.contract.changelog import ChangelogEntry, find_changelog, list_changelog_entries
from skill_standardization.analysis.contract.prose import detect_language, detect_skill_language
from skill_standardization.commands.bump.categories import find_category, get_default_label
from skill_standardization.commands.bump.versions import copy_prefix
from skill_standardization.core.changes import Change, Create, Edit
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.index import add_index_row
from skill_standardization.fixers.edits import insert_lines
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node

_LINK_TARGET = compile_lazily(r"(?<=\])\([^()]*\)")
_DELIMITER = compile_lazily(r"[\[\]()（）【】`]|\*+|_+")
_CLOSING_BRACKETS = {"[": "]", "(": ")", "（": "）", "【": "】"}
_DEFAULT_CHANGELOG = "references/changelog.md"
_CHANGELOG_TITLES = {"en": "Changelog", "zh": "更新日志"}
# A label at the start of a list item, such as `**Fixed**: `, `fix: ` or `[Fixed] `.
_ITEM_LABEL = compile_lazily(
    r"[-*+] +(\*\*[^*]{1,20}\*\*[:：]? *|[\[【][^\]】]{1,20}[\]】](?![(\[]) *|[^:：]{1,20}[:：] *)"
)
_EMOJI = compile_lazily(r"[\u2600-\u2bff\ufe0f\U0001f300-\U0001faff]+ *")
_SEPARATOR = compile_lazily(r"(?m)^ {0,3}(([-*_])(?:[ \t]*+\2){2,}+)[ \t\r]*$")
_LABEL_TEXT = compile_lazily(r"[^\W_](?:.*[^\W_])?")


class _Label(NamedTuple):
    """The text that introduces a group of changes, or one change."""

    node: Node
    """A subheading, a paragraph such as `**Fixed**`, or a list item."""
    text: str
    """The source text, with its markup but without `#` or the list marker."""


def iter_changelog_changes(skill: Skill, version: str, message: str, category: str | None) -> Iterator[Change]:
    """Yield the changes that record `message` under `version`. A skill without a changelog gets one."""
    assert skill.entry
    changelog, today, message = find_changelog(skill), time.strftime("%Y-%m-%d"), " ".join(message.split())
    if changelog and list_changelog_entries(changelog):
        yield from _prepend_entry(changelog, version, today, message, category)
        return
    language = (
        detect_language(changelog.text()) if changelog and changelog.data.strip() else detect_skill_language(skill)
    )
    subheading = f"### {get_default_label(category, language)}\n\n" if category else ""
    entry = f"## [{version}] - {today}\n\n{subheading}- {message}\n"
    if changelog:
        yield from insert_lines(changelog, len(changelog.data), f"\n{entry}" if changelog.data.strip() else entry)
    else:
        text = f"# {_CHANGELOG_TITLES[language]}\n\n{entry}".replace("\n", skill.entry.newline)
        yield Create(skill.get_path(_DEFAULT_CHANGELOG), text.encode())
        yield from add_index_row(skill, _DEFAULT_CHANGELOG)


def _prepend_entry(changelog: Document, version: str, today: str, message: str, category: str | None) -> Iterator[Edit]:
    entries = list_changelog_entries(changelog)
    bodies = _list_entry_bodies(changelog, entries)
    text = _format_heading(changelog, entries[0], version, today)
    text += _format_change(changelog, entries[0].heading, bodies, message, category)
    text += _copy_separator(changelog, entries, bodies)
    yield from insert_lines(changelog, changelog.find_line(entries[0].heading.start).start, text)


def _list_entry_bodies(changelog: Document, entries: list[ChangelogEntry]) -> list[list[Node]]:
    """Return the top-level blocks of each of `entries`, up to the next entry or heading of at least its level."""
    headings = {entry.heading.start for entry in entries}
    bodies: list[list[Node]] = []
    level = 0  # outside an entry
    for block in changelog.markdown.root.children:
        if block.start in headings:
            bodies.append([])
            level = block.level
        elif block.kind == "Heading" and block.level <= level:
            level = 0
        elif level:
            bodies[-1].append(block)
    return bodies


def _close_delimiters(text: str) -> str:
    """Return `text` followed by the closing delimiters of its unclosed brackets, code spans and emphasis."""
    expected: list[str] = []
    for delimiter in _DELIMITER.findall(text):
        if expected[-1:] == [delimiter]:
            expected.pop()
        else:
            expected.append(_CLOSING_BRACKETS.get(delimiter, delimiter))
    return text + "".join(reversed(expected))


def _copy_spacing(document: Document, block: Node) -> str:
    """Return a line ending, plus a blank line if one follows `block`."""
    return "\n" if document.get_text_after(document.find_next_line(block.end - 1)).strip() else "\n\n"


def _format_heading(changelog: Document, newest: ChangelogEntry, version: str, today: str) -> str:
    heading, line = newest.heading, changelog.find_line(newest.heading.start)
    old_version = changelog.text(newest.version_span.start, newest.version_span.end)
    replacements = [(newest.version_span, copy_prefix(old_version, version)), (newest.date_span, today)]
    title, offset = "", line.start
    for span, text in sorted((span, text) for span, text in replacements if span):
        title += _LINK_TARGET.sub("", changelog.text(offset, span.start)) + text
        offset = span.end
    underline = changelog.text(line.end, heading.end).strip()
    return _close_delimiters(title) + (f"\n{underline}" if underline else "") + _copy_spacing(changelog, heading)


def _iter_labels(changelog: Document, blocks: list[Node]) -> Iterator[_Label]:
    for block in blocks:
        if block.kind in ("Heading", "Paragraph"):
            text = changelog.text(block.start, block.end).strip().partition("\n")[0].strip("# \r")
            if block.kind == "Heading" or find_category(text):
                yield _Label(block, text)
        for item in block.children if block.kind == "List" else ():
            match = _ITEM_LABEL.match(changelog.get_text_after(item.start).strip())
            if match and find_category(match[1]):
                yield _Label(item, match[1])


def _format_change(
    changelog: Document, heading: Node, bodies: list[list[Node]], message: str, category: str | None
) -> str:
    """Return the list item for `message`, with a label if `category` is set or the newest entry has subheadings."""
    lists = (block for body in bodies for block in body if block.kind == "List")
    markers = (changelog.get_text_after(block.start).lstrip()[:1] for block in lists)
    bullet = next((marker for marker in markers if marker in ("-", "*", "+")), "-")
    item = f"{bullet} {message}\n\n"
    if category is None and not any(block.kind == "Heading" for block in bodies[0]):
        return item
    category = category or "changed"
    labels = [label for body in bodies for label in _iter_labels(changelog, body)]
    if not labels:
        label = get_default_label(category, detect_language(changelog.text()))
        return f"{'#' * (heading.level + 1)} {label}{_copy_spacing(changelog, heading)}{item}"
    node, text = labels[0].node, _select_label_text(labels, category)
    if node.kind == "Item":
        return f"{bullet} {text}{message}\n\n"
    prefix = f"{'#' * node.level} " if node.kind == "Heading" else ""
    return prefix + text + _copy_spacing(changelog, node) + item


def _select_label_text(labels: list[_Label], category: str) -> str:
    """Return the newest label of `category` with the kind and language of `labels[0]`, or else the default label."""
    kind = labels[0].node.kind
    texts = [label.text for label in labels if label.node.kind == kind]
    # A free-form subheading, such as a file name, is weak evidence of the language.
    template = next(filter(find_category, texts), texts[0])
    language = detect_language(template)
    for text in texts:
        if find_category(text) == category and detect_language(text) == language:
            return text
    default = get_default_label(category, language)
    default = default.lower() if template.islower() and find_category(template) else default
    if kind == "Heading":
        return default
    # An emoji is specific to the category of `template`, unlike its markup.
    return _LABEL_TEXT.sub(default, _EMOJI.sub("", template))


def _copy_separator(changelog: Document, entries: list[ChangelogEntry], bodies: list[list[Node]]) -> str:
    """Return the thematic break that ends the newest entry or at least half of the entries, or else ""."""
    # The syntax tree has no node for a thematic break, so search the text between an entry and the next block.
    blocks = changelog.markdown.root.children
    next_starts = {block.start: next_block.start for block, next_block in pairwise(blocks)}
    last_blocks = (body[-1] if body else entry.heading for entry, body in zip(entries, bodies, strict=True))
    gaps = (changelog.text(block.end, next_starts.get(block.start, len(changelog.data))) for block in last_blocks)
    candidates = list(map(_SEPARATOR.search, gaps))
    matches = list(filter(None, candidates))
    if not matches or (candidates[0] is None and 2 * len(matches) < len(entries) - 1):
        return ""
    is_compact = len(entries) > 1 and matches[0].string[matches[0].end() :] == "\n"
    return matches[0][1] + ("\n" if is_compact else "\n\n")
