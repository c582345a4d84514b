"""R-20: wording."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.wording import find_missing_spaces, find_mixed_terms, iter_vague_words
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.contract.wording import add_spaces, use_preferred_term
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check


@check(
    "R-20/mixed-terms",
    Severity.WARNING,
    guidance="Use the preferred term throughout the file. If the two differ in meaning, edit `vocabulary.term-groups`.",
    fixer=use_preferred_term,
    options=["vocabulary.term-groups"],
)
def check_mixed_terms(skill: Skill) -> Iterator[Problem]:
    """A Markdown file must use only one term from each group of synonyms.

    An agent may interpret two terms as two different actions.

    Of the terms that the file uses, the first in the group is preferred. Longer words, fixed phrases,
    quotations, links, linked headings and trigger phrases are ignored. 建立, 修改, 变更 and 设置 have other
    meanings, so they count only before a typical object, or one that also follows the preferred term.
    """
    for span, (use, preferred_term, _) in find_mixed_terms(skill).items():
        terms = {"term": format_code(use.term), "preferred": format_code(preferred_term)}
        yield Problem(span, Message("the file uses both {term} and its preferred synonym {preferred}", **terms))


@check(
    "R-20/vague-word",
    Severity.WARNING,
    guidance="Replace the word with an exact condition, number or requirement: `if X, then Y`, `at most 3`, `must`.",
    options=["vocabulary.vague-words"],
)
def check_vague_word(skill: Skill) -> Iterator[Problem]:
    """A Markdown file must not use vague words.

    An agent cannot determine whether a vague instruction is mandatory.

    Questions, quotations, tool output, trigger phrases and longer words such as 尽可能 are exempt, and
    so is 可能 where it states a risk, a cause or alternatives.
    """
    for use in iter_vague_words(skill):
        yield Problem(use.span, Message("{term} is vague", term=format_code(use.term)))


@check(
    "R-20/cjk-spacing",
    Severity.WARNING,
    guidance="Add a space between Chinese text and each Latin word.",
    fixer=add_spaces,
)
def check_cjk_spacing(skill: Skill) -> Iterator[Problem]:
    """A space must separate a Chinese character from a word of two or more ASCII letters.

    Without it, the word is hard to read and to search for.

    Each line produces at most one finding. Paths, identifiers, placeholders, quotations, links, linked headings and
    trigger phrases are exempt, since a space would change them.
    """
    for span, use in find_missing_spaces(skill).items():
        yield Problem(span, Message("a space is missing between {word} and Chinese text", word=format_code(use.term)))
