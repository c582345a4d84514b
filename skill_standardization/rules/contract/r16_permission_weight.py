"""R-16: the permission weight."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.capabilities import (
    compute_risk_level,
    compute_risk_points,
    is_fully_scanned,
    scan_capabilities,
    scan_with_docs,
)
from skill_standardization.analysis.contract.permission_statements import find_statements
from skill_standardization.analysis.contract.permissions import get_declared_level, get_level_rank, read_permissions_doc
from skill_standardization.analysis.declarations import get_declared_flag, get_declared_text, is_blank
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_list, join_messages
from skill_standardization.fixers.contract.declarations import declare_scan_result
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.terms import has_term
from skill_standardization.rules.contract._shared import check, describe_blank_field, format_evidence

_FIELD = "permission_weight"


def _compute_level(skill: Skill) -> str:
    return compute_risk_level(scan_capabilities(skill))


def _describe_score(skill: Skill) -> Message:
    """State the computed level, with the points and the first evidence of each category."""
    evidence = scan_capabilities(skill)
    first_evidence = {item.category: item for item in reversed(evidence)}
    terms = [
        Message("{points} for {evidence}", points=points, evidence=format_evidence(skill, first_evidence[category]))
        for category, points in data.load("capabilities")["points"].items()
        if category in first_evidence
    ]
    level, points = compute_risk_level(evidence), compute_risk_points(evidence)
    total = Message("the computed level is {level} ({points} points)", level=level, points=points)
    if level == "LOW" and not is_fully_scanned(skill):
        total = Message("the computed level is unknown, because a script was not scanned")
    return join_messages([total, format_list(terms)], ": ")


def _describe_mismatch(skill: Skill, level: str) -> Message:
    return Message("`permission_weight` is {level}, but {score}", level=level, score=_describe_score(skill))


@check(
    "R-16/missing",
    Severity.WARNING,
    guidance="Set `permission_weight` to LOW, MEDIUM, HIGH or CRITICAL, and no lower than the computed level.",
    fixer=declare_scan_result,
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """`permission_weight` must be LOW, MEDIUM, HIGH or CRITICAL.

    The field shows users the skill's risk level without requiring them to read its code.

    The value is case-insensitive.
    """
    field, text = skill.frontmatter.declared(_FIELD), get_declared_text(skill, _FIELD)
    if skill.frontmatter.is_readable and is_blank(skill, _FIELD):
        error = describe_blank_field(skill, _FIELD)
    elif field and field.value.type == "string" and not get_declared_level(skill):  # R-01 reports other types
        error = Message("`permission_weight` has the invalid value {value}", value=format_code(text or ""))
    else:
        return
    level, message = _compute_level(skill), join_messages([error, _describe_score(skill)], "; ")
    # An unrecognized value, or a script that was not scanned, may mean a higher level than the computed one.
    replacement = level if level == "CRITICAL" or (is_fully_scanned(skill) and not text) else None
    yield Problem(skill.frontmatter.place_of(_FIELD), message, replacement=replacement, subject=_FIELD)


@check(
    "R-16/too-low",
    Severity.WARNING,
    guidance="Set `permission_weight` to the computed level, and update `references/permissions.md`.",
    fixer=declare_scan_result,
)
def check_too_low(skill: Skill) -> Iterator[Problem]:
    """`permission_weight` must not be lower than the level that the script scan computes.

    Users rely on the declared level when they decide to install the skill, so a level that is too low hides a risk.

    Sensitive access scores 40 points, a critical write 30, network access and subprocesses 20 each, and file deletion
    10. MEDIUM starts at 30 points, HIGH at 60 and CRITICAL at 80.
    """
    declared_level = get_declared_level(skill)
    if declared_level and get_level_rank(declared_level) < get_level_rank(level := _compute_level(skill)):
        message = _describe_mismatch(skill, declared_level)
        yield Problem(skill.frontmatter.place_of(_FIELD), message, replacement=level, subject=_FIELD, cause="too low")


@check("R-16/too-high", Severity.NOTE, guidance="Lower `permission_weight`, unless the scan missed a capability.")
def check_too_high(skill: Skill) -> Iterator[Problem]:
    """`permission_weight` should not be higher than the level that the script scan computes.

    Users learn to ignore a declaration that overstates the risk.

    The script scan can miss a capability, so there is no automatic fix.
    """
    level = get_declared_level(skill)
    if (
        level
        and is_fully_scanned(skill)
        and get_level_rank(level) > get_level_rank(compute_risk_level(scan_with_docs(skill)))
    ):
        yield Problem(skill.frontmatter.place_of(_FIELD), _describe_mismatch(skill, level), cause="too high")


@check(
    "R-16/unexplained",
    Severity.WARNING,
    guidance="Add a line such as `Risk level: LOW` (`风险等级：LOW`), and explain the level.",
)
def check_unexplained(skill: Skill) -> Iterator[Problem]:
    """`references/permissions.md` must mention the permission weight or risk level.

    `permission_weight` states only the level. Users need the reasons for it to decide whether to accept the risk.
    """
    document = read_permissions_doc(skill)
    if document and not has_term(document.text(document.body_start), data.load("contract/permissions")["weight"]):
        yield Problem(Span(document.path), Message("the file mentions no permission weight or risk level"))


@check(
    "R-16/contradicted",
    Severity.WARNING,
    guidance="State the same value in `references/permissions.md` and in the frontmatter, and update the reasons.",
)
def check_contradicted(skill: Skill) -> Iterator[Problem]:
    """`references/permissions.md` must agree with `permission_weight`, `sensitive_access` and `critical_write`.

    Otherwise a user cannot determine which declaration is correct.

    The level of a single operation is ignored. If the script scan shows that the field is too low, R-13, R-14 or
    R-16/too-low is reported instead.
    """
    for name, declared_value in _iter_plausible_declarations(skill):
        for span, value in find_statements(skill, name):
            if value != declared_value:
                values = {"name": name, "actual": value, "expected": declared_value}
                message = Message("the file states {actual}, but `{name}` is {expected} in the frontmatter", **values)
                yield Problem(span, message)


def _iter_plausible_declarations(skill: Skill) -> Iterator[tuple[str, str]]:
    """Yield the name and value of each permission field that is valid and not lower than the script scan's result."""
    level = get_declared_level(skill)
    if level and get_level_rank(level) >= get_level_rank(_compute_level(skill)):
        yield _FIELD, level
    categories = {item.category for item in scan_capabilities(skill)}
    for name in ("sensitive_access", "critical_write"):
        flag = get_declared_flag(skill, name)
        if flag or (flag is False and name not in categories):
            yield name, str(flag).lower()
