"""Parse the positive and negative triggers in the Triggers sections and the frontmatter."""

from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import (
    extract_cells,
    extract_plain_text,
    get_first_line,
    iter_table_rows,
)
from skill_standardization.analysis.contract.sections import find_sections, strip_decoration
from skill_standardization.analysis.declarations import get_declared_list
from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import find_terms

_LABEL = compile_lazily(
    r"[^\w*]{0,8}(?:\*\*([^*]{1,80})\*\*(?:[（(][^()（）]{0,60}[)）])?\s*[:：]?|([^:：]{1,80})[:：])"
)
_SEPARATOR = compile_lazily(r"[/、|]")
# A shorter trigger can equal a comment by coincidence.
_MIN_EXCERPT_BYTES = 20
_COMMA = compile_lazily(r"[,，]")
_MARKUP = compile_lazily(r"\*\*|`")


class Trigger(NamedTuple):
    text: str
    span: Span


class Triggers(NamedTuple):
    positive: list[Trigger]
    negative: list[Trigger]


@cache
def _load_polarities() -> dict[str, str]:
    """Map each label to its polarity, "positive" or "negative", which is a field name of Triggers."""
    labels = data.load("contract/triggers")
    return {term.lower(): name for name in Triggers._fields for terms in labels[name].values() for term in terms}


@lru_cache(maxsize=1024)
def _classify_label(label: str) -> str | None:
    """Return the polarity of the first term in `label`, since 不适用场景 and "Do not use when" contain both."""
    if strip_decoration(label).lower().endswith(" instead"):  # "Use the other skill instead"
        return "negative"
    for text in (strip_decoration(label), label[:200]):
        if matches := sorted(find_terms(text, _load_polarities()), key=lambda match: match[1]):
            return _load_polarities()[matches[0][0]]
    return None


def _classify_exact_label(label: str) -> str | None:
    """Return the polarity of `label` only on an exact match: the list item 排除故障 (troubleshoot) is a trigger."""
    title = strip_decoration(label).lower()
    variants = (title.removesuffix(suffix).strip() for suffix in ("", *data.load("contract/triggers")["label-endings"]))
    return next((_load_polarities()[variant] for variant in variants if variant in _load_polarities()), None)


def _split_label(line: str) -> tuple[str, str]:
    match = _LABEL.match(line)
    return (match[1] or match[2], line[match.end() :]) if match else ("", line)


def _split_phrases(text: str) -> list[str]:
    """Split `text` at separators, unless it is a single term such as "CI/CD"."""
    is_one_term = text.isascii() and len(_SEPARATOR.findall(text)) == 1 and " /" not in text and "|" not in text
    return [phrase for part in ([text] if is_one_term else _SEPARATOR.split(text)) if (phrase := part.strip())]


class _TriggerParser:
    """Collects triggers. A label sets their polarity until the next label or heading."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.has_negative_list = False
        """If True, later prose is commentary on that list, not a negative trigger."""
        self.triggers: dict[str, list[Trigger]] = {polarity: [] for polarity in Triggers._fields}

    def parse_blocks(self, blocks: list[Node], default_polarity: str) -> None:
        polarity, stack = default_polarity, [(0, default_polarity)]
        for block in chain.from_iterable(node.children if node.kind == "BlockQuote" else [node] for node in blocks):
            if block.kind == "Heading":
                stack = [heading for heading in stack if heading[0] < block.level]
                polarity = _classify_label(block.text) or stack[-1][1]
                stack.append((block.level, polarity))
            elif block.kind == "Paragraph":
                polarity = self._parse_paragraph(block, polarity)
            elif block.kind == "List":
                self.has_negative_list |= polarity == "negative"
                polarity = self._parse_list(block, polarity)
            elif block.kind == "Table":
                self._parse_table(block, polarity)

    def _add_triggers(self, polarity: str, texts: list[str], span: Span) -> None:
        for text in texts:
            if any(map(str.isalnum, text)):
                self.triggers[polarity].append(Trigger(" ".join(_MARKUP.sub("", text).split()), span))

    def _parse_paragraph(self, block: Node, polarity: str) -> str:
        start = block.start
        while start < block.end:
            span = self.document.span(start, max(start, min(self.document.find_line(start).end, block.end)))
            line, start = self.document.text(span.start, span.end).strip(), self.document.find_next_line(start)
            label, rest = _split_label(line)
            label_polarity = _classify_label(label)
            polarity = label_polarity or polarity
            if line.rstrip("*").endswith((":", "：")):  # the line introduces the next block
                continue
            if rest.strip().startswith(("(", "（")):  # a parenthetical about the label
                continue
            is_negative_prose = polarity == "negative" and rest.strip() and not self.has_negative_list
            if label_polarity or (label and _SEPARATOR.search(rest)):
                self._add_triggers(polarity, _split_phrases(rest), span)
            elif is_negative_prose or _starts_with_negative_label(line):
                self._add_triggers("negative", [line], span)
        return polarity

    def _parse_list(self, root: Node, polarity: str) -> str:
        """Add the items of `root`, and return the polarity after it. Iterative, since nesting depth is unbounded."""
        polarities = {root: polarity}
        for item in self.document.markdown.list_nodes_between(root.start, root.end):
            container = item.parent.parent if item.kind == "Item" and item.parent else None
            if container is None:
                continue
            content, trailer = self._split_trailing_label(item)
            text, span = extract_plain_text(self.document, content), get_first_line(self.document, item)
            label, rest = _split_label(text)
            label_polarity = _classify_exact_label(label or text)
            parent_polarity = polarities.get(container.find_ancestor("Item") or root, polarity)
            is_negative = text.isascii() and _starts_with_negative_label(text)
            polarities[item] = label_polarity or ("negative" if is_negative else parent_polarity)
            has_sublist = any(child.kind == "List" for child in item.children)
            if not label_polarity:
                if not (has_sublist and text.endswith((":", "："))):
                    self._add_triggers(polarities[item], [text], span)
            elif label and rest.strip():
                self._add_triggers(label_polarity, _split_phrases(rest), span)
            elif not has_sublist:
                polarity = polarities[root] = label_polarity
            if trailer:
                polarity = polarities[root] = self._parse_paragraph(trailer, polarity)
        return polarity

    def _split_trailing_label(self, item: Node) -> tuple[Node, Node | None]:
        """Split off an unindented label line, which Markdown parses as a lazy continuation of `item`."""
        start = self.document.find_next_line(item.start)
        end = next((child.start for child in item.children if child.kind in ("List", "CodeBlock")), item.end)
        while start < end:
            line = self.document.get_line_text(start)
            if not line[:1].isspace() and _classify_label(_split_label(line)[0]):
                content = Node("Item", item.start, start, None, None)
                content.children = []
                return content, Node("Paragraph", start, end, None, None)
            start = self.document.find_next_line(start)
        return item, None

    def _parse_table(self, table: Node, polarity: str) -> None:
        columns = list(map(_classify_exact_label, extract_cells(self.document, table.children[0])))
        for row in iter_table_rows(table):
            cells, span = extract_cells(self.document, row), get_first_line(self.document, row)
            if "negative" in columns:
                for column, cell in zip(columns, cells, strict=False):
                    self._add_triggers(column or polarity, [cell] if column else [], span)
            else:
                self._add_triggers(_classify_exact_label(cells[0]) or polarity, [" — ".join(filter(None, cells))], span)


def _starts_with_negative_label(line: str) -> bool:
    polarities = _load_polarities()
    matches = find_terms(strip_decoration(line), polarities)
    return any(index == 0 and polarities[term] == "negative" for term, index in matches)


@memoize
def find_triggers(skill: Skill) -> Triggers:
    """Return the triggers in the Triggers sections."""
    if skill.entry is None:
        return Triggers([], [])
    parser = _TriggerParser(skill.entry)
    for section in find_sections(skill, "triggers"):
        heading, blocks = section.heading, section.blocks
        # A `---` directly below a label turns its line into a setext heading, whose triggers still count.
        if skill.entry.data[heading.start] != ord("#") and _split_label(heading.text)[0]:
            blocks = [Node("Paragraph", heading.start, heading.end, None, None), *blocks]
        parser.parse_blocks(blocks, _classify_label(heading.text) or "positive")
    return Triggers(**parser.triggers)


def get_declared_triggers(skill: Skill, name: str = "trigger") -> list[str]:
    """Return the items of the field `name`. A string is split at `|`, else at commas, else at `/` and `、`."""
    field = skill.frontmatter.declared(name)
    if field is None or field.value.type != "string":
        return get_declared_list(skill, name)
    text = field.value.text
    if "|" in text:
        return [part.strip() for part in text.split("|") if part.strip()]
    return get_declared_list(skill, name) if _COMMA.search(text) else _split_phrases(text)


def list_distinct_texts(triggers: list[Trigger]) -> list[str]:
    """Return the texts of `triggers` without case-insensitive duplicates."""
    texts: dict[str, str] = {}
    for trigger in triggers:
        texts.setdefault(trigger.text.casefold(), trigger.text)
    return list(texts.values())


def have_common_trigger(left: list[str], right: list[str]) -> bool:
    """Return whether a trigger in one list is a case-insensitive substring of a trigger in the other."""
    left_set, right_set = ({text.strip().casefold() for text in texts} - {""} for texts in (left, right))
    left_text, right_text = "\0".join(left_set), "\0".join(right_set)
    return any(text in right_text for text in left_set) or any(text in left_text for text in right_set)


def has_script_excerpt(skill: Skill, texts: list[str]) -> bool:
    """Return whether one of `texts` is a whole docstring or comment line of a script, and so is not a user request."""
    candidates = {text for text in texts if len(text.encode()) >= _MIN_EXCERPT_BYTES}
    return any(
        line.strip("\"'#/* \t") in candidates
        for script in skill.scripts
        if any(text.encode() in script.data for text in candidates)
        for line in script.text().splitlines()
    )
