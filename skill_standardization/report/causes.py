"""How the formats for people present a cause."""

from skill_standardization.core.causes import Cause
from skill_standardization.core.findings import Finding
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.report import common

FOLDING_HINT = Message("Findings with one cause are shown together. `--format concise` lists each one.")
_MAX_UNFOLDED_TOTAL = 20
_MAX_UNFOLDED_PER_CAUSE = 4
_EXAMPLE_COUNT = 2
_CODE_SPAN = compile_lazily(r"`[^`]*`")


def is_folded(cause: Cause, total_count: int) -> bool:
    """Return whether to show examples of `cause` instead of each finding, in a report of `total_count` findings."""
    if any(finding.lapsed_reason for finding in cause.findings):  # the reason of an expired waiver must stay visible
        return total_count > _MAX_UNFOLDED_TOTAL and len(cause.findings) > _MAX_UNFOLDED_PER_CAUSE
    if cause.findings[0].is_security:  # each is waived by its own id
        return len(cause.findings) > _MAX_UNFOLDED_TOTAL
    return total_count > _MAX_UNFOLDED_TOTAL or len(cause.findings) > _MAX_UNFOLDED_PER_CAUSE


def select_examples(cause: Cause) -> list[Finding]:
    """Return a few findings of `cause`, from different skills if it has several."""
    first_by_skill = [group[0] for group in group_by(cause.findings, lambda finding: finding.skill).values()]
    return (first_by_skill if len(first_by_skill) >= _EXAMPLE_COUNT else cause.findings)[:_EXAMPLE_COUNT]


def get_example_detail(cause: Cause, finding: Finding) -> str:
    """Return the values of `finding` that `cause` omits: those in its message, then the correction in its guidance."""
    values = [span for span in _CODE_SPAN.findall(finding.message) if span not in cause.title]
    corrections = [
        span
        for span in _CODE_SPAN.findall(finding.guidance)
        if span not in (*values, *_CODE_SPAN.findall(cause.guidance))
    ]
    return " -> ".join(filter(None, [", ".join(values), corrections[0] if len(corrections) == 1 else ""]))


def format_extent(cause: Cause) -> Message:
    findings, skills = common.format_finding_count(len(cause.findings)), common.format_skill_count(cause.skill_count)
    return Message("{findings} in {skills}", findings=findings, skills=skills)


def format_cause_label(cause: Cause) -> Message:
    return Message("cause {id}", id=cause.id)


def format_fix_command(cause: Cause) -> Message | None:
    if cause.fix not in common.FIX_COMMANDS:
        return None
    command = f"{common.FIX_COMMANDS[cause.fix]} --cause {cause.id}"
    return Message("`{command}` fixes {count:,}", command=command, count=cause.fixable_count)
