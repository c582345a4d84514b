"""Classify the H2 sections of `SKILL.md` by data/contract/sections.json, whose keys are in the required order."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import detect_skill_language, get_first_line
from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import find_terms

_DECORATION = compile_lazily(
    r"^[\W_]*(?:(?:\d+(?:\.\d+)*|[一二三四五六七八九十]+)[.、)）\s]+)?|\s*[（(][^()（）]*[)）]\s*$|[\W_]+$"
)


class Section(NamedTuple):
    document: Document
    kind: str | None
    """A key of sections.json, or None if the title matches none."""
    heading: Node
    blocks: list[Node]
    """The top-level blocks below the heading."""
    end: int

    @property
    def title(self) -> str:
        return strip_decoration(self.heading.text)

    @property
    def heading_span(self) -> Span:
        return get_first_line(self.document, self.heading)

    @property
    def body_start(self) -> int:
        return self.document.find_next_line(self.heading.end - 1)

    def iter_nodes(self, *kinds: str) -> Iterator[Node]:
        """Yield the nodes of `kinds` below the heading, at any depth."""
        nodes = self.document.markdown.list_nodes_between(self.heading.end, self.end)
        return (node for node in nodes if node.kind in kinds)


def get_entry(skill: Skill) -> Document:
    """Return the entry file. The engine runs contract checks and fixers only if it is readable."""
    assert skill.entry
    return skill.entry


@lru_cache(maxsize=1024)
def strip_decoration(heading: str) -> str:
    """Return `heading` without emoji, numbering and a trailing parenthetical."""
    return _DECORATION.sub("", heading.strip()[:200])


@cache
def _load_kinds_by_term() -> dict[str, str]:
    definitions = data.load("contract/sections")
    return {
        term.lower(): kind
        for kind, definition in definitions.items()
        for term in (*definition["zh"], *definition["en"])
    }


@lru_cache(maxsize=1024)
def classify_heading(heading: str) -> str | None:
    """Return the kind of the longest term in `heading`. The last term wins a tie: 配置示例 is "examples"."""
    matches = find_terms(strip_decoration(heading), _load_kinds_by_term())
    term, _ = max(matches, key=lambda match: (len(match[0]), match[1]), default=("", 0))
    return _load_kinds_by_term().get(term)


@memoize
def list_sections(skill: Skill) -> list[Section]:
    entry = skill.entry
    if entry is None:
        return []
    sections: list[Section] = []
    is_in_section = False
    for block in entry.markdown.root.children:
        if block.kind == "Heading" and block.level <= 2:
            if is_in_section:
                sections[-1] = sections[-1]._replace(end=entry.find_line(block.start).start)
            if is_in_section := block.level == 2:
                sections.append(Section(entry, classify_heading(block.text), block, [], len(entry.data)))
        elif is_in_section:
            sections[-1].blocks.append(block)
    return sections


def find_sections(skill: Skill, *kinds: str) -> list[Section]:
    return [section for section in list_sections(skill) if section.kind in kinds]


def get_section_title(skill: Skill, kind: str) -> str:
    """Return the preferred title of `kind` in the skill's language."""
    return str(data.load("contract/sections")[kind][detect_skill_language(skill)][0])


def get_body_start(skill: Skill) -> Span:
    """Return an empty span at the first line of the body, which is the location of a finding about missing content."""
    entry = get_entry(skill)
    blocks = entry.markdown.root.children
    start = blocks[0].start if blocks else entry.find_line(max(entry.body_start - 1, 0)).start
    return entry.span(start, start)


def find_title(document: Document) -> Node | None:
    return next(
        (block for block in document.markdown.root.children if block.kind == "Heading" and block.level == 1), None
    )


@memoize
def group_by_heading(skill: Skill) -> list[tuple[Node | None, list[Node]]]:
    """Return each heading with the top-level blocks under it. The first group has no heading."""
    groups: list[tuple[Node | None, list[Node]]] = [(None, [])]
    for block in get_entry(skill).markdown.root.children:
        if block.kind == "Heading":
            groups.append((block, []))
        else:
            groups[-1][1].append(block)
    return groups


def list_items(blocks: list[Node]) -> list[Node]:
    """Return the top-level items of the lists in `blocks`."""
    return [item for block in blocks if block.kind == "List" for item in block.children]


def is_accidental_heading(section: Section) -> bool:
    """Return whether the heading of `section` is a labeled paragraph that a `---` line turns into a setext heading."""
    source_text = section.document.text(section.heading.start, section.heading.end).lstrip()
    return not source_text.startswith("#") and any(mark in source_text for mark in (": ", ":*", "：", "。"))
