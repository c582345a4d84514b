"""R-13 and R-14: the flags `sensitive_access` and `critical_write` must match the capability scan."""

from collections.abc import Iterator

from skill_standardization.analysis.capabilities import is_fully_scanned, scan_capabilities, scan_with_docs
from skill_standardization.analysis.declarations import get_declared_flag, is_blank
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, join_messages, pluralize
from skill_standardization.fixers.contract.declarations import declare_scan_result
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check, describe_blank_field, format_evidence


def _describe_evidence(skill: Skill, category: str) -> Message | None:
    """Return a message that cites the first evidence of `category`, or None if the scan found none."""
    evidence = [item for item in scan_capabilities(skill) if item.category == category]
    if not evidence:
        return None
    return pluralize(
        "the script scan found {evidence}",
        "the script scan found {count:,} occurrences, including {evidence}",
        len(evidence),
        evidence=format_evidence(skill, evidence[0]),
    )


def _report_missing(skill: Skill, name: str) -> Iterator[Problem]:
    if skill.frontmatter.is_readable and is_blank(skill, name):
        evidence = _describe_evidence(skill, name)
        value = "true" if evidence else "false" if is_fully_scanned(skill) else None
        message = join_messages([describe_blank_field(skill, name), evidence], "; ")
        guidance = Message("Add `{name}: {value}` at the top level or under `metadata`.", name=name, value=value)
        span = skill.frontmatter.place_of(name)
        yield Problem(span, message, guidance if value else None, replacement=value, subject=name)


def _report_undeclared(skill: Skill, name: str) -> Iterator[Problem]:
    if get_declared_flag(skill, name) is False and (evidence := _describe_evidence(skill, name)):
        message = Message("`{name}` is false, but {evidence}", name=name, evidence=evidence)
        yield Problem(skill.frontmatter.place_of(name), message, replacement="true", subject=name, cause=name)


def _report_overdeclared(skill: Skill, name: str) -> Iterator[Problem]:
    if (
        get_declared_flag(skill, name)
        and is_fully_scanned(skill)
        and all(item.category != name for item in scan_with_docs(skill))
    ):
        message = Message("`{name}` is true, but the script scan found no evidence of it", name=name)
        yield Problem(skill.frontmatter.place_of(name), message)


@check(
    "R-13/missing",
    Severity.WARNING,
    guidance="Add `sensitive_access: true` if a script reads credentials or agent memory; otherwise use `false`.",
    fixer=declare_scan_result,
)
def check_sensitive_access_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must declare `sensitive_access`.

    It informs users whether the skill accesses their keys, passwords or agent memory files.
    """
    yield from _report_missing(skill, "sensitive_access")


@check(
    "R-13/undeclared",
    Severity.WARNING,
    guidance="Set `sensitive_access: true` and explain why in `references/permissions.md`, or remove the access.",
    fixer=declare_scan_result,
)
def check_sensitive_access_undeclared(skill: Skill) -> Iterator[Problem]:
    """`sensitive_access` must be true if a script reads credentials or agent memory.

    Users rely on the declaration instead of reading the code.

    `skillstd inspect` lists all the evidence.
    """
    yield from _report_undeclared(skill, "sensitive_access")


@check("R-13/overdeclared", Severity.NOTE, guidance="Set `sensitive_access: false`, unless the scan missed an access.")
def check_sensitive_access_overdeclared(skill: Skill) -> Iterator[Problem]:
    """`sensitive_access` should be true only if a script reads credentials or agent memory.

    Users learn to ignore a declaration that overstates the risk.

    The script scan can miss an access, so there is no automatic fix.
    """
    yield from _report_overdeclared(skill, "sensitive_access")


@check(
    "R-14/missing",
    Severity.WARNING,
    guidance="Add `critical_write: true` if a script modifies system files, keys or settings; otherwise use `false`.",
    fixer=declare_scan_result,
)
def check_critical_write_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must declare `critical_write`.

    It informs users whether the skill writes to critical paths: system directories, or their keys and settings.
    """
    yield from _report_missing(skill, "critical_write")


@check(
    "R-14/undeclared",
    Severity.WARNING,
    guidance="Set `critical_write: true` and explain why in `references/permissions.md`, or remove the write.",
    fixer=declare_scan_result,
)
def check_critical_write_undeclared(skill: Skill) -> Iterator[Problem]:
    """`critical_write` must be true if a script writes to a critical path.

    Users rely on the declaration instead of reading the code.

    `skillstd inspect` lists all the evidence.
    """
    yield from _report_undeclared(skill, "critical_write")


@check("R-14/overdeclared", Severity.NOTE, guidance="Set `critical_write: false`, unless the scan missed a write.")
def check_critical_write_overdeclared(skill: Skill) -> Iterator[Problem]:
    """`critical_write` should be true only if a script writes to a critical path.

    Users learn to ignore a declaration that overstates the risk.

    The script scan can miss a write, so there is no automatic fix.
    """
    yield from _report_overdeclared(skill, "critical_write")
