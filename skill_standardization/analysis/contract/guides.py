"""Find the content that belongs under `references/` (antipatterns, FAQ, changelog, license) and the loading notice."""

from itertools import pairwise
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import extract_plain_text, get_first_line, get_prose, iter_table_rows
from skill_standardization.analysis.contract.sections import (
    Section,
    classify_heading,
    find_sections,
    get_entry,
    list_items,
    list_sections,
    strip_decoration,
)
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import find_terms, has_term

GUIDE_FILES = {kind: f"references/{kind}.md" for kind in ("antipatterns", "faq", "changelog")}
FAQ_FILE = GUIDE_FILES["faq"]
LICENSE_FILE = "references/LICENSE.md"
README_FILE = "references/README.md"

_MAX_CROSS_REFERENCE_LENGTH = 240
_TOPIC_END = compile_lazily(r"(?i)\s*(?:$|[与和及/&、,，:：]|and\b|指南|列表|清单|解答|汇总|guide\b|tips\b|to avoid\b)")
_VERSION = compile_lazily(r"(?i)\W{0,4}(?:(?:version |版本 ?)?v?\d+\.\d+\.\d|(?:version |版本 ?|v)\d+\.\d)")
_LICENSE_NAME = compile_lazily(
    r"(?i:licen[cs]e)(?:[-_.](?:[A-Z\d]|mit|apache|bsd|gpl)[\w-]*+(?:\.\d+)?)?(?i:\.md|\.txt|\.rst)?"
)
_LABEL = r"(?m)^(?:[^\w\n\0]|_|\d){0,12}?(?:%s)[ -]?\d*+[*_]*+ ?(?::|：|(?<=\d)[.、])[*_]*+"
_QUESTION, _ANSWER = compile_lazily(_LABEL % "Q|问"), compile_lazily(_LABEL % "A|答")
_LINE = compile_lazily(rb"[^\n]+")


class Passage(NamedTuple):
    document: Document
    blocks: list[Node]
    start: int
    end: int
    report_span: Span
    """The location of a finding about the whole passage."""


class FaqPair(NamedTuple):
    span: Span
    question: str
    answer: str
    end: int


def _is_stub(section: Section) -> bool:
    """Return whether `section` is empty or contains only a short cross-reference."""
    document = section.document
    blocks = [block for block in section.blocks if not document.data.startswith(b"<!--", block.start)]
    if any(block.kind not in ("Paragraph", "BlockQuote", "List") for block in blocks):
        return False
    nodes = [node for block in blocks for node in (block.children if block.kind == "List" else [block])]
    text = "\n".join(extract_plain_text(document, node) for node in nodes)
    if len(nodes) > 2 or len(text) > _MAX_CROSS_REFERENCE_LENGTH or _QUESTION.search(text):
        return False
    source_text = "".join(document.text(node.start, node.end) for node in nodes)
    return not nodes or ".md" in source_text or has_term(text, data.load("contract/guides")["pointer-cues"])


def _has_topic(section: Section, kind: str) -> bool:
    """Return whether `kind` is the topic of `section`. In `Changelog format` and `问答流程`, it is a modifier."""
    if section.kind != kind:
        return False
    definition, title = data.load("contract/sections")[kind], section.title
    matches = find_terms(title, (*definition["zh"], *definition["en"]))
    return any(_TOPIC_END.match(title, index + len(term)) for term, index in matches)


@memoize
def find_inline_sections(skill: Skill, kind: str) -> list[Section]:
    """Return the sections of `SKILL.md` whose text belongs in `GUIDE_FILES[kind]`."""
    return [
        section
        for section in list_sections(skill)
        if (_has_topic(section, kind) and not _is_stub(section))
        or (kind == "changelog" and _VERSION.match(section.heading.text))
    ]


def find_titled_sections(skill: Skill, titles_key: str) -> list[Section]:
    """Return the sections whose title is in the list `titles_key` of data/contract/guides.json."""
    titles = data.load("contract/guides")[titles_key]
    return [section for section in list_sections(skill) if section.title.lower() in titles]


def find_passages(skill: Skill, kind: str) -> list[Passage]:
    """Return the file and the inline sections of `kind`, so that moving text between them changes no content check."""
    passages = []
    if document := skill.read_document(GUIDE_FILES[kind]):
        blocks = document.markdown.root.children
        passages.append(Passage(document, blocks, document.body_start, len(document.data), Span(document.path)))
    elif GUIDE_FILES[kind] in skill.files:
        return []
    for section in find_inline_sections(skill, kind):
        passages += [Passage(section.document, section.blocks, section.body_start, section.end, section.heading_span)]
    return passages


def is_mentioned_in_entry(skill: Skill, name: str) -> bool:
    return get_base_name(name).encode(errors="surrogateescape") in get_entry(skill).data


def count_antipatterns(skill: Skill, passage: Passage) -> int:
    """Count the headings, else the list items, else the table rows; or the label pairs, if there are more."""
    terms, titles = data.load("contract/guides"), data.load("contract/sections")["antipatterns"]
    group_titles = {title.lower() for title in (*terms["not-entries"], *titles["zh"], *titles["en"])}
    wrong_count, right_count = (count_labels(skill, passage, label_kind) for label_kind in ("wrong", "right"))
    headings = [block for block in passage.blocks if block.kind == "Heading" and block.level in (2, 3)]
    if len(headings) == 1 and classify_heading(headings[0].text) == "antipatterns" and not right_count:
        headings = []  # the heading is the title of a list or a table
    entry_count = (
        sum(
            heading.level >= next_heading.level and strip_decoration(heading.text).lower() not in group_titles
            for heading, next_heading in pairwise(headings + headings[-1:])
        )
        or len(list_items(passage.blocks))
        or sum(1 for block in passage.blocks if block.kind == "Table" for _ in iter_table_rows(block))
    )
    return max(entry_count, min(wrong_count, right_count))


def count_labels(skill: Skill, passage: Passage, label_kind: str) -> int:
    """Count the "wrong" or "right" labels. An English term must start a line, cell or sentence, or be bold."""
    text = get_prose(skill, passage.document).get_text(passage.start, passage.end)
    count = 0
    for term, index in find_terms(text, data.load("contract/guides")[label_kind]):
        prefix = text[max(index - 12, 0) : index].rpartition("\n")[2].rstrip().removesuffix("Do").rstrip()
        count += not term.isascii() or not prefix[-1:].isalpha() or text.startswith((":", "**"), index + len(term))
    return count


def parse_faq_pairs(skill: Skill, passage: Passage) -> list[FaqPair]:
    """Return a pair for each `Q:` line or, if there is none, for each H3 and each H2 that ends in a question mark."""
    document, content = passage.document, get_prose(skill, passage.document).data
    headings = [block for block in passage.blocks if block.kind == "Heading"]
    lines = _LINE.finditer(content, passage.start, passage.end)
    spans = [document.find_line(line.start()) for line in lines if _QUESTION.match(line[0].decode(errors="replace"))]
    if not spans:
        questions = (node for node in headings if node.level == 3 or node.text.strip().endswith(("?", "？")))
        spans = [get_first_line(document, node) for node in questions if node.level > 1]
    # A heading that is deeper than the questions is part of an answer.
    levels = {node.start: node.level for node in headings}
    max_level = max((levels.get(span.start, 3) for span in spans), default=3)
    starts = {span.start for span in spans} | {start for start, level in levels.items() if level <= max_level}
    ends = dict(pairwise([*sorted(starts), passage.end]))
    return [_parse_pair(document, span, ends[span.start]) for span in spans]


def _parse_pair(document: Document, question_span: Span, end: int) -> FaqPair:
    line = _QUESTION.sub("", document.text(question_span.start, question_span.end), count=1)
    question, _, inline_answer = line.replace(" A:", "A：").partition("A：")
    body = document.text(question_span.end, end)
    label = _ANSWER.search(body)
    answer = inline_answer + (body[: label.start()] + body[label.end() :] if label else body)
    return FaqPair(question_span, _strip_markup(question), _strip_markup(answer), end)


def _strip_markup(text: str) -> str:
    return " ".join(text.replace("**", "").replace("`", "").split()).strip("#- ")


def find_notices(skill: Skill) -> list[Node]:
    """Return the blockquotes that mention progressive loading, starting with those in Capabilities or Workflow."""
    entry, terms = get_entry(skill), data.load("contract/guides")["notice-words"]
    quotes = (block for block in entry.markdown.root.children if block.kind == "BlockQuote")
    notices = [quote for quote in quotes if get_prose(skill, entry).find_terms(terms, quote.start, quote.end)]
    allowed_blocks = {block for section in find_notice_sections(skill) for block in section.blocks}
    return sorted(notices, key=lambda quote: quote not in allowed_blocks)


def find_notice_sections(skill: Skill) -> list[Section]:
    """Return the non-empty sections that may contain the loading notice."""
    return [section for section in find_sections(skill, "capabilities", "workflow") if section.blocks]


def is_license_file(name: str) -> bool:
    """Return whether `name` is a license file, such as `LICENSE-MIT` but not `license_check.py`."""
    return bool(_LICENSE_NAME.fullmatch(get_base_name(name))) and not name.lower().endswith(SCRIPT_SUFFIXES)


@memoize
def list_license_files(skill: Skill) -> list[str]:
    """Return the license files, starting with the one whose path most likely makes it the skill's license."""
    names = (name for name in skill.files if is_license_file(name) or get_base_name(name).startswith("COPYING"))
    return sorted(names, key=lambda name: (name != LICENSE_FILE, name.count("/"), not name.startswith("references/")))
