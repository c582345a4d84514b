"""Find the changelog and parse its entries."""

from typing import NamedTuple

from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node

_VERSION = compile_lazily(
    r"(?i)[\W_]*+(?:(?:version|release|版本)\W*+)?v?([0-9]+\.[0-9]+\.[0-9]+(?:-[a-z][a-z0-9.]*)?)(?!\.?[0-9])"
)
_DATE = compile_lazily(rb"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")


class ChangelogEntry(NamedTuple):
    heading: Node
    version: str
    """Without a `v` prefix."""
    version_span: Span
    """The span of `version`, which excludes a `v` prefix."""
    date_span: Span | None


def find_changelog(skill: Skill) -> Document | None:
    for expected_name in ("references/changelog.md", "changelog.md"):
        for name in skill.files_by_base_name.get("changelog.md", ()):
            if name.lower() == expected_name:
                return skill.read_document(name)
    return None


def list_changelog_entries(document: Document) -> list[ChangelogEntry]:
    """Return the headings that start with a version, in document order (conventionally newest first)."""
    entries = []
    for block in document.markdown.root.children:
        if block.kind != "Heading" or block.level > 3:
            continue
        line = document.text(block.start, document.find_line(block.start).end)
        if match := _VERSION.match(line):
            start = block.start + len(line[: match.start(1)].encode())
            end = start + len(match[1].encode())
            date = _DATE.search(document.data, end, block.end)
            date_span = document.span(*date.span()) if date else None
            entries.append(ChangelogEntry(block, match[1], document.span(start, end), date_span))
    # An H3 is a group within an entry, unless every entry is an H3.
    return [entry for entry in entries if entry.heading.level < 3] or entries


@memoize
def find_latest_entry(skill: Skill) -> ChangelogEntry | None:
    document = find_changelog(skill)
    return next(iter(list_changelog_entries(document)), None) if document else None
