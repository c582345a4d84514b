"""R-07: positive and negative triggers."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.sections import find_sections
from skill_standardization.analysis.contract.triggers import find_triggers, list_distinct_texts
from skill_standardization.analysis.declarations import is_blank
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.triggers import build_triggers_section, copy_section_triggers
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.terms import find_terms, has_term
from skill_standardization.rules.contract._shared import check, report_missing_section

_GENERIC = compile_lazily(
    r"(?i)\W*+(?:(?:用户)?需要[^，,：:；;]{0,6}(?:工具|功能|能力)|用户需要\w{0,5}"
    r"|(?:when )?(?:the )?(?:user |you )?needs? (?:(?:a|an|the|this|some) )?"
    r"(?:\w+ )?(?:tool|feature|capability|help))\W*"
)
_CLAUSE_END = compile_lazily(r"[,.;，。；]")


@check(
    "R-07/missing",
    Severity.ERROR,
    guidance="Add `## Triggers` (`## 触发条件`) with one list under `**Use when:**` (`**正向触发：**`) and one "
    "under `**Do not use:**` (`**否定条件：**`).",
    fixer=build_triggers_section,
    options=["thresholds.triggers"],
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The body must have a Triggers section.

    An agent that has loaded the skill uses this section to decide whether the skill applies to the request.
    """
    yield from report_missing_section(skill, "triggers")


@check(
    "R-07/too-few",
    Severity.ERROR,
    guidance="Add example user requests, one per list item.",
    options=["thresholds.triggers"],
)
def check_too_few(skill: Skill) -> Iterator[Problem]:
    """The Triggers section must list at least 3 distinct positive triggers.

    One or two examples do not define the skill's scope.

    A trigger is a list item, a table row, or a phrase delimited by `/`, `、` or `|` on the same line as a label.
    """
    sections, minimum = find_sections(skill, "triggers"), skill.settings.thresholds["triggers"]
    if sections and (count := len(list_distinct_texts(find_triggers(skill).positive))) < minimum:
        message = Message("expected at least {min} distinct positive triggers, found {count}", min=minimum, count=count)
        yield Problem(sections[0].heading_span, message)


@check(
    "R-07/no-negative",
    Severity.ERROR,
    guidance="Add a `**Do not use:**` (`**否定条件：**`) list of similar requests that are out of scope.",
)
def check_no_negative(skill: Skill) -> Iterator[Problem]:
    """The Triggers section must state when the skill does not apply.

    Without negative triggers, an agent uses the skill for requests that are similar but out of scope.
    """
    sections = find_sections(skill, "triggers")
    if sections and not find_triggers(skill).negative:
        yield Problem(sections[0].heading_span, Message("the Triggers section has no negative trigger"))


@check("R-07/generic", Severity.NOTE, guidance="Rewrite the trigger as a user request, with an action and an object.")
def check_generic(skill: Skill) -> Iterator[Problem]:
    """A positive trigger should describe a specific request.

    Users ask for a result, so a trigger such as "the user needs a tool" matches no real request.
    """
    for text, span in find_triggers(skill).positive:
        if _GENERIC.fullmatch(text):
            yield Problem(span, Message("the trigger {text} is too generic", text=format_code(text)), subject=text)


def _is_negated(text: str, index: int) -> bool:
    """Return whether a negation precedes `text[index]` in the same clause."""
    clause = _CLAUSE_END.split(text[max(index - 80, 0) : index])[-1]
    negations = data.load("contract/triggers")["negations"]
    return has_term(clause[-4:], negations["zh"]) or has_term(clause, negations["en"])


@check(
    "R-07/unattended",
    Severity.ERROR,
    guidance="Remove the instruction to act without confirmation. Describe confirmation steps in the workflow.",
)
def check_unattended(skill: Skill) -> Iterator[Problem]:
    """A positive trigger must not tell the agent to act without confirmation.

    A trigger only defines when the skill applies. If it also skips confirmation, a false match causes an action that
    the user did not request.
    """
    for text, span in find_triggers(skill).positive:
        matches = find_terms(text, data.load("contract/triggers")["unattended"])
        if term := next((term for term, index in matches if not _is_negated(text, index)), None):
            yield Problem(span, Message("the trigger skips confirmation: {term}", term=format_code(term)), subject=text)


@check(
    "R-07/field-missing",
    Severity.WARNING,
    guidance="Copy the triggers from the Triggers section to the field, at the top level or under `metadata`.",
    fixer=copy_section_triggers,
)
def check_field_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must repeat the section's triggers in `trigger` and `trigger_negative`.

    Tools that select a skill read the frontmatter, not the body.
    """
    messages = {
        "trigger": Message("the Triggers section has entries, but `trigger` is not set"),
        "trigger_negative": Message("the Triggers section has negative entries, but `trigger_negative` is not set"),
    }
    for (name, message), triggers in zip(messages.items(), find_triggers(skill), strict=True):
        if triggers and skill.frontmatter.is_readable and is_blank(skill, name):
            yield Problem(skill.frontmatter.place_of(name), message, subject=name)
