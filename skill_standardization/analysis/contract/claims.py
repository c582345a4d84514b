"""Find instructions that cannot be verified, and promised mechanisms that no script implements."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.analysis.contract.sections import find_sections, get_entry
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_base_name, get_suffix
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.terms import find_terms, has_term

# A table row, or a paragraph or list item with its continuation lines, without the list marker.
_BLOCK = compile_lazily(
    rb"(?m)^[ \t>]*+(?:(?:[-*+]|\d++[.)])[ \t]++(?:\[[ xX]\] )?)?+"
    rb"([^#\s].*+(?:\n(?![ \t]*+(?:[-*+] |[>#|\0]|\d++[.)]|\r?$)).++)*+)"
)
_SENTENCE = compile_lazily(r"(?:[^。！？!?.；;]|\.(?=\w))++.?")
_QUOTATION_OR_QUESTION = compile_lazily(r"[\"“”「」?？]")
# A number, code, or punctuation that introduces a definition.
_CRITERION = compile_lazily(r"[\d\0:：(（—–→|\[]| --? ")
_LABEL = compile_lazily(r"^\W*+[\w ]{1,30}+\**+[:：]\**+")
_COMMENT_OR_DOCSTRING = compile_lazily(
    r"(?ms)^[ \t]*+(?:(?:#|//)[^\n]*+|\"\"\".*?(?:\"\"\"|\Z)|'{3}.*?(?:'{3}|\Z)|/\*.*?(?:\*/|\Z))"
    r"|=[ \t]*+[rfb]*+(?P<string>\"\"\".*?(?:\"\"\"|\Z))|[ \t](?:#|//) [^\n]*+"
)
_MAX_BLOCK_SIZE = 4000
_MAX_DIRECTIVE_DISTANCE = 40


class Sentence(NamedTuple):
    start: int
    """The byte offset in `SKILL.md`."""
    end: int
    text: str
    """The prose, with code replaced by NUL."""
    following_text: str
    """The rest of the block."""


class Claim(NamedTuple):
    span: Span
    term: str


@memoize
def _list_blocks(skill: Skill) -> list[tuple[int, str]]:
    """Return the offset and prose of each block of `SKILL.md`, except in sections that quote users or mistakes."""
    excluded_sections = find_sections(skill, "triggers", "antipatterns", "examples", "changelog")
    content = get_prose(skill, get_entry(skill)).data
    blocks = [(block.start(1), block[1]) for block in _BLOCK.finditer(content) if len(block[1]) <= _MAX_BLOCK_SIZE]
    for section in excluded_sections:
        blocks = [block for block in blocks if not section.heading.start <= block[0] < section.end]
    return [(start, text.decode(errors="replace")) for start, text in blocks]


def _iter_sentences(skill: Skill, terms: Collection[str]) -> Iterator[Sentence]:
    """Yield the sentences of the blocks that contain one of `terms`, except questions and quotations."""
    for start, text in _list_blocks(skill) if terms else ():
        for match in _SENTENCE.finditer(text) if has_term(text, terms) else ():
            if not _QUOTATION_OR_QUESTION.search(match[0]):
                offset = start + len(text[: match.start()].encode())
                yield Sentence(offset, offset + len(match[0].encode()), match[0], text[match.end() :])


def _build_claim(skill: Skill, sentence: Sentence, term: str, index: int) -> Claim:
    start = sentence.start + len(sentence.text[:index].encode())
    return Claim(get_entry(skill).span(start, start + len(term.encode())), term)


def iter_unverifiable_instructions(skill: Skill) -> Iterator[Claim]:
    """Yield the subjective term of each instruction that has no criterion in or after its sentence."""
    words = data.load("contract/claims")
    terms = {term for term, _ in find_terms(get_entry(skill).text(), words["subjective-terms"])}
    for sentence in _iter_sentences(skill, terms):
        matches = sorted(find_terms(sentence.text, terms), key=lambda match: (match[1], match[0]))
        if not matches:
            continue
        term, index = matches[0]
        text = _LABEL.sub("", sentence.text, count=1)
        if _CRITERION.search(text + sentence.following_text) or has_term(sentence.text, words["criterion-cues"]):
            continue
        is_imperative = text.lstrip("* \r\n").lower().partition(" ")[0] in words["imperatives"]
        prefix = sentence.text[max(index - _MAX_DIRECTIVE_DISTANCE, 0) : index]
        if (is_imperative or has_term(prefix, words["directives"])) and not has_term(text, words["negations"]):
            yield _build_claim(skill, sentence, term, index)


def iter_unimplemented_mechanisms(skill: Skill) -> Iterator[Claim]:
    """Yield the first promise of each mechanism whose code pattern matches no script."""
    words = data.load("contract/claims")
    if not skill.scripts or any(get_suffix(name) in words["unread-code-suffixes"] for name in skill.files):
        return
    entry_text = get_entry(skill).text()
    for mechanism in words["mechanisms"].values():
        terms = sorted({term for term, _ in find_terms(entry_text, mechanism["terms"])})
        claims = (
            _build_claim(skill, sentence, *match)
            for sentence in _iter_sentences(skill, terms)
            if (match := next(find_terms(sentence.text, terms), None)) and _is_promise(skill, sentence)
        )
        claim = next(claims, None)
        codes = (_strip_comments(skill, script) for script in skill.scripts)
        if claim and not any(re.search(mechanism["code"], code, re.IGNORECASE) for code in codes):
            yield claim


def _is_promise(skill: Skill, sentence: Sentence) -> bool:
    """Return whether `sentence` attributes a behavior to the skill or its scripts, and not to the agent."""
    words, text = data.load("contract/claims"), sentence.text
    if has_term(text, words["negations"]) or has_term(text, words["non-claim-cues"]):
        return False
    script_names = [get_base_name(script.name) for script in skill.scripts]
    if has_term(text, words["providers"]) or has_term(
        get_entry(skill).text(sentence.start, sentence.end), script_names
    ):
        return True
    sections = find_sections(skill, "capabilities")
    is_capability = any(section.heading.end <= sentence.start < section.end for section in sections)
    return is_capability and has_term(text, words["provision-cues"])


@memoize
def _strip_comments(skill: Skill, script: Source) -> str:
    """Return the text of `script` without comments and docstrings, which can repeat a promise."""
    return _COMMENT_OR_DOCSTRING.sub(r"\g<string>", script.text())
