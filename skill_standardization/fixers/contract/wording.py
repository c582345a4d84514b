"""Fixers for wording. The analysis excludes code, links, quotations and trigger phrases."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.wording import find_missing_spaces, find_mixed_terms
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.edits import define_fixer, insert_text, replace_text
from skill_standardization.model.skill import Skill


@define_fixer("Use the preferred term", Safety.UNSAFE)
def use_preferred_term(skill: Skill, problem: Problem) -> Iterator[Change]:
    (line, term, indexes), preferred_term, can_replace = find_mixed_terms(skill)[problem.span]
    for index in indexes if can_replace else ():
        old_text, new_text = line.source_text[index : index + len(term)], preferred_term
        if old_text != term and old_text.isupper():
            new_text = new_text.upper()
        elif old_text != term and old_text[0].isupper():
            new_text = new_text[0].upper() + new_text[1:]
        yield replace_text(line.document, *line.get_span(index, index + len(term))[1:], new_text)


@define_fixer("Add the missing spaces", Safety.SAFE)
def add_spaces(skill: Skill, problem: Problem) -> Iterator[Change]:
    line, _, indexes = find_missing_spaces(skill)[problem.span]
    offset, previous_index = line.start, 0
    for index in indexes:
        offset, previous_index = offset + len(line.source_text[previous_index:index].encode()), index
        yield insert_text(line.document, offset, " ")
