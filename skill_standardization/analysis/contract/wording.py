"""Find mixed terms, vague words, and missing spaces next to Han characters in the prose of a skill's docs."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import get_line_numbers, get_prose, iter_markdown_files
from skill_standardization.analysis.contract.sections import find_sections
from skill_standardization.analysis.declarations import get_declared_list
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import fold_case
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import iter_local_links, slugify
from skill_standardization.parsers.terms import HAN, find_terms, has_term

_QUOTED_OR_PATH = compile_lazily(
    r'"[^"\n]*+"|“[^“”\n]*+”|「[^「」\n]*+」|『[^『』\n]*+』|‘[^‘’\n]*+’|《[^《》\n]*+》'
    r"|(?<![A-Za-z])'[^'\n]*+'(?![A-Za-z])|\{[^{}\n]*+\}|<[^<>\n]*+>"
    r"|(?<![\w./\\-])[\w./\\-]{0,200}?(?:[A-Za-z.][/\\]|\w\.[a-z]{2})[\w./\\-]*+"
    r"|(?:用户(?:需求|输入|说)?|User)\**[:：][^\n]*"
)
# A log line, or a table row that has both a severity and a result.
_TOOL_OUTPUT = compile_lazily(
    rb"(?m)^(?:[ \t>*-]*+\[(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|PASS|FAIL)\](?!\()"
    rb"|(?=\|)(?=.*?\| *+(?:INFO|WARN|WARNING|ERROR|BLOCK) *+\|)(?=.*?\| *+(?:PASS|FAIL|SKIP) *+\|)).*"
)
_CLAUSE_END = compile_lazily(r"[。！？；，;|]")
_OBJECT = compile_lazily(r"[了过]?+(?!的)([\u4e00-\u9fff]{2})")
_TOKEN = compile_lazily(r"(?a)[\w$@#%&+=~/\\-]++(?:[.:][\w/\\-]++)*+")
_WORD = compile_lazily(r"[A-Z]{2,}+[a-z]?|[A-Z][a-z]++|[a-z]{2,}+")
_SENTENCE = compile_lazily(r"(?:[^。！？!?.；;|]|\.(?=\w))++.?")
_QUESTION_LABEL = compile_lazily(r"[\W\d]{0,12}(?:Q|问)\d*\**[:：]")
_ARTICLE = compile_lazily(r"(?i)\ban? \W*$")
_HEADING = compile_lazily(r" {0,3}#")
_MISSING_SPACE = compile_lazily(r"[\u4e00-\u9fff](?:[A-Za-z]|(?<=[A-Za-z].))")


class ProseLine(NamedTuple):
    document: Document
    start: int
    text: str
    """`source_text` with code, quotations, paths and protected ranges replaced by NUL."""
    source_text: str

    def get_span(self, start: int, end: int) -> Span:
        offset = self.start + len(self.source_text[:start].encode())
        return self.document.span(offset, offset + len(self.source_text[start:end].encode()))


class TermUse(NamedTuple):
    """The indexes at which `term` occurs in `line`."""

    line: ProseLine
    term: str
    indexes: list[int]

    @property
    def span(self) -> Span:
        return self.line.get_span(self.indexes[0], self.indexes[0] + len(self.term))


class MixedTerm(NamedTuple):
    use: TermUse
    preferred_term: str
    can_replace: bool


@memoize
def _collect_linked_anchors(skill: Skill) -> set[str]:
    return {fold_case(link.fragment) for doc in iter_markdown_files(skill) for link in iter_local_links(doc)} - {""}


def _iter_protected_ranges(skill: Skill, document: Document, line_numbers: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the ranges that must not be reworded: links, linked headings, HTML, tool output and trigger phrases."""
    yield from ((node.start, node.end) for node in document.markdown.find("Link", "Image", "HtmlBlock"))
    for heading in document.markdown.headings:
        heading_lines = get_line_numbers(document, heading.start, heading.end)
        if bisect_left(line_numbers, heading_lines.start) == bisect_left(line_numbers, heading_lines.stop):
            continue  # it is on none of `line_numbers`, and collecting the anchors parses every doc
        anchor = fold_case(slugify(heading.text))
        if anchor in _collect_linked_anchors(skill) or f"{anchor}-1" in _collect_linked_anchors(skill):
            yield heading.start, heading.end
    yield from (match.span() for match in _TOOL_OUTPUT.finditer(document.data))
    if document is skill.entry:
        yield from ((section.heading.start, section.end) for section in find_sections(skill, "triggers"))
    phrases = {*get_declared_list(skill, "trigger"), *get_declared_list(skill, "trigger_negative")}
    phrases.update(skill.meta.get_strings("triggers") or ())
    yield from (
        (span.start, span.end) for _, span in get_prose(skill, document).find_terms(sorted(filter(None, phrases)))
    )


def _mask_match(match: re.Match[str]) -> str:
    return "\0" * len(match[0])


def find_candidate_lines(skill: Skill, document: Document) -> Sequence[int]:
    """Return the sorted numbers of the lines that may have a vague word, a mixed term or a missing space."""
    text, vocabulary = document.data.decode(errors="replace"), skill.settings.vocabulary
    indexes = [index for _, index in find_terms(text, vocabulary["vague-words"])]
    for group in vocabulary["term-groups"]:
        matches = list(find_terms(text, group))
        if len(dict(matches)) > 1:
            indexes += (index for _, index in matches)
    if not text.isascii():
        indexes += (match.start() for match in _MISSING_SPACE.finditer(text))
    line_starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0)) if indexes else []
    return sorted({bisect_right(line_starts, index) for index in indexes})


@memoize
def _list_prose_lines(skill: Skill) -> list[list[ProseLine]]:
    """Return the candidate lines of each doc, except templates, whose text is for another reader."""
    lines_by_doc = []
    for document in skill.docs:
        if document.is_template or not (line_numbers := find_candidate_lines(skill, document)):
            continue
        content = bytearray(get_prose(skill, document).data)
        for start, end in _iter_protected_ranges(skill, document, line_numbers):
            content[start:end] = bytes(end - start)
        lines, raw_lines = [], document.data.split(b"\n")
        line_starts = list(accumulate((len(line) + 1 for line in raw_lines), initial=0))
        for number in line_numbers:
            start, raw_line = line_starts[number - 1], raw_lines[number - 1]
            masked_line = content[start : start + len(raw_line)]
            if masked_line.strip(b"\0\r"):
                source_text = raw_line.decode()
                text = source_text if masked_line == raw_line else "".join(_apply_mask(source_text, masked_line))
                lines.append(ProseLine(document, start, _QUOTED_OR_PATH.sub(_mask_match, text), source_text))
        lines_by_doc.append(lines)
    return lines_by_doc


def _apply_mask(text: str, masked_bytes: bytearray) -> Iterator[str]:
    offset = 0
    for character in text:
        yield character if masked_bytes[offset] else "\0"
        offset += len(character.encode())


def _iter_term_uses(lines: list[ProseLine], terms: Iterable[str]) -> Iterator[TermUse]:
    """Yield the uses of `terms`, except those inside a longer word or a fixed phrase."""
    full_text = "\n".join(line.text for line in lines).lower()
    for term in (term for term in dict.fromkeys(terms) if term and term.lower() in full_text):
        compounds = [(word, word.find(term)) for word in data.load("contract/wording")["longer-words"] if term in word]
        for line in (line for line in lines if term.lower() in line.text.lower()):
            indexes = [
                index
                for _, index in find_terms(line.text, [term])
                if not any(index >= shift and line.text.startswith(word, index - shift) for word, shift in compounds)
            ]
            if indexes:
                yield TermUse(line, term, indexes)


@memoize
def find_mixed_terms(skill: Skill) -> dict[Span, MixedTerm]:
    """Return the uses of non-preferred terms. Of a group's terms that a file uses, the first listed is preferred."""
    mixed_terms = {}
    for lines in _list_prose_lines(skill):
        for group in skill.settings.vocabulary["term-groups"]:
            uses = list(_iter_term_uses(lines, group))
            preferred_objects = {text for use in uses if use.term == uses[0].term for text in _iter_objects(use)}
            for use in uses:
                if use.term != uses[0].term and _is_synonymous(use, preferred_objects):
                    mixed_terms[use.span] = MixedTerm(use, uses[0].term, _can_replace(use, uses[0].term, group))
    return mixed_terms


def _iter_objects(use: TermUse) -> Iterator[str]:
    """Yield the two Han characters after each occurrence of the term, which approximate its grammatical object."""
    matches = (_OBJECT.match(use.line.text, index + len(use.term)) for index in use.indexes)
    return (match[1] for match in matches if match)


def _is_synonymous(use: TermUse, preferred_objects: set[str]) -> bool:
    """Return whether `use` means the same as the preferred term. 修改 (edit) is 更新 (update) only for some objects."""
    vocabulary = data.load("contract/wording")
    if use.term not in vocabulary["polysemous-terms"]:
        return True
    typical_objects = (*vocabulary["typical-objects"], *vocabulary["swaps-before"][use.term])
    objects = preferred_objects | {text[:2] for text in typical_objects}
    is_negated = any(use.line.text.endswith(tuple(vocabulary["negations"]), 0, index) for index in use.indexes)
    return not is_negated and not objects.isdisjoint(_iter_objects(use))


def _can_replace(use: TermUse, preferred_term: str, group: list[str]) -> bool:
    """Return whether `preferred_term` can replace `use` without a change of meaning.

    The built-in terms are synonyms only before certain objects, and a line with two terms may contrast them.
    """
    vocabulary, text = data.load("contract/wording"), use.line.text
    if preferred_term != group[0] or _HEADING.match(text) or has_term(text, set(group) - {use.term}):
        return False
    objects = vocabulary["swaps-before"].get(use.term)
    for index in use.indexes:
        before, after = text[max(index - 20, 0) : index], text[index + len(use.term) : index + len(use.term) + 20]
        if _ARTICLE.search(before) or before.endswith("-") or after.startswith("-"):
            return False
        if objects and (not after.startswith(tuple(objects)) or has_term(before, vocabulary["no-swap-after"])):
            return False
    return True


def _is_factual(line: ProseLine, term: str, index: int) -> bool:
    """Return whether `term` at `index` states a risk, a cause or alternatives, or translates an English keyword."""
    vocabulary = data.load("contract/wording")
    if has_term(line.text[max(index - 40, 0) : index].replace("*", ""), vocabulary["translations"].get(term, ())):
        return True
    clause = _CLAUSE_END.split(line.text[index : index + 60])[0]
    return term in vocabulary["possibility-words"] and (
        clause.startswith(f"{term}是") or has_term(clause, vocabulary["factual-cues"])
    )


def iter_vague_words(skill: Skill) -> Iterator[TermUse]:
    for lines in _list_prose_lines(skill):
        for line, term, indexes in _iter_term_uses(lines, skill.settings.vocabulary["vague-words"]):
            statements = _SENTENCE.sub(
                lambda match: _mask_match(match) if match[0][-1] in "?？" else match[0], line.text
            )
            kept_indexes = [
                index for index in indexes if statements[index] != "\0" and not _is_factual(line, term, index)
            ]
            if kept_indexes and not _QUESTION_LABEL.match(line.text):
                yield TermUse(line, term, kept_indexes)


@memoize
def find_missing_spaces(skill: Skill) -> dict[Span, TermUse]:
    """Map the first word of each line that is adjacent to a Han character to the indexes of the missing spaces."""
    uses = {}
    for line in (line for lines in _list_prose_lines(skill) for line in lines if not line.text.isascii()):
        gaps = [
            (token, index)
            for token in _TOKEN.finditer(line.text)
            if _WORD.fullmatch(token[0])
            for index, adjacent_index in ((token.start(), token.start() - 1), (token.end(), token.end()))
            if adjacent_index >= 0 and HAN.match(line.text, adjacent_index)
        ]
        if gaps:
            first_token = gaps[0][0]
            uses[line.get_span(*first_token.span())] = TermUse(line, first_token[0], [index for _, index in gaps])
    return uses
