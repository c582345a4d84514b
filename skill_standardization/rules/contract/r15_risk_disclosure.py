"""R-15: `references/permissions.md`."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.capabilities import compute_risk_level, scan_capabilities
from skill_standardization.analysis.contract.permissions import get_declared_level, get_level_rank, read_permissions_doc
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.analysis.contract.todo_markers import has_todo_marker
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.terms import has_term
from skill_standardization.rules.contract._shared import check


@check(
    "R-15/missing",
    Severity.ERROR,
    guidance="In `references/permissions.md`, state the risk level (LOW, MEDIUM, HIGH or CRITICAL) and what the "
    "skill reads, writes, runs and deletes. `skillstd inspect` reports both.",
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The skill must have a non-empty `references/permissions.md`.

    It documents the permissions that users grant by installing the skill, even if there are none.
    """
    name = data.load("contract/permissions")["file"]
    if name not in skill.files:
        yield Problem(Span(skill.entry_path), Message("`{name}` is missing", name=name))
    elif skill.read_document(name) and not read_permissions_doc(skill):
        yield Problem(Span(skill.get_path(name)), Message("the file is empty"))


@check("R-15/placeholder", Severity.ERROR, guidance="Replace the placeholder with what the skill does.")
def check_placeholder(skill: Skill) -> Iterator[Problem]:
    """`references/permissions.md` must not contain placeholders.

    An unedited template looks like a disclosure, but contains no information about the skill.
    """
    if not (document := read_permissions_doc(skill)):
        return
    seen_lines = set()
    for term, span in get_prose(skill, document).find_terms(data.load("contract/permissions")["placeholders"]):
        # The comparison is case-sensitive, since "todo list" is not a placeholder.
        if document.text(span.start, span.end) == term and (line := document.find_line(span.start)) not in seen_lines:
            seen_lines.add(line)
            if not has_todo_marker(document, line.start, line.end):  # R-25/unfinished reports a marker
                yield Problem(span, Message("the placeholder {term} was not replaced", term=format_code(term)))


@check(
    "R-15/no-risk-text",
    Severity.ERROR,
    guidance="Add `## Risks` (`## 风险`), and list what can fail and what requires the user's authorization.",
)
def check_no_risk_text(skill: Skill) -> Iterator[Problem]:
    """At risk level HIGH or above, `references/permissions.md` must mention risk or authorization.

    Users need to know the risk of a high-risk skill before they authorize it.

    The risk level is the higher of the declared level and the computed level.
    """
    document = read_permissions_doc(skill)
    if document and not has_term(document.text(document.body_start), data.load("contract/permissions")["risk"]):
        level = max(compute_risk_level(scan_capabilities(skill)), get_declared_level(skill), key=get_level_rank)
        if get_level_rank(level) >= get_level_rank("HIGH"):
            message = Message("the level is {level}, but the file mentions no risk or authorization", level=level)
            yield Problem(Span(document.path), message)
