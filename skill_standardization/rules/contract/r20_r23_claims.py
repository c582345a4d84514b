"""R-20 and R-23: statements in `SKILL.md` that cannot be verified, or that the scripts do not implement."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.claims import iter_unimplemented_mechanisms, iter_unverifiable_instructions
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check


@check(
    "R-20/unverifiable",
    Severity.NOTE,
    guidance='Replace it with a criterion that can be checked, such as "within 15% of the word count".',
)
def check_unverifiable(skill: Skill) -> Iterator[Problem]:
    """An instruction in `SKILL.md` should have a criterion that can be checked.

    Neither the agent nor a script can determine whether "you must write well" was followed.

    An instruction is reported if it requires a subjective quality and gives no number, code, definition or method.
    Questions, quotations and the Triggers, Antipatterns, Examples and Changelog sections are exempt. The terms are in
    `data/contract/claims.json`.
    """
    for span, term in iter_unverifiable_instructions(skill):
        yield Problem(
            span, Message("{term} cannot be verified; expected a measurable criterion", term=format_code(term))
        )


@check(
    "R-23/unimplemented-mechanism",
    Severity.NOTE,
    guidance="Implement the mechanism in a script, or remove the statement.",
)
def check_unimplemented_mechanism(skill: Skill) -> Iterator[Problem]:
    """A mechanism that `SKILL.md` attributes to the skill or its scripts should have code in a script.

    An agent that relies on a missing lock, resumption, retry, backup, rollback or atomic write can lose data.

    Comments and docstrings are not code. Instructions to the agent are exempt, and so is a skill that has no scripts or
    has code in a language that is not read. The terms and code patterns are in `data/contract/claims.json`.
    """
    for span, term in iter_unimplemented_mechanisms(skill):
        message = Message(
            "`SKILL.md` promises {term}, but no code for it was found in the scripts", term=format_code(term)
        )
        yield Problem(span, message)
