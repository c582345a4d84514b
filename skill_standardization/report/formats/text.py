"""The default report: the causes in order of importance, each with its findings or with examples."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.core.causes import Cause, group_causes
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.messages import Message, localize
from skill_standardization.core.results import Report
from skill_standardization.report import common
from skill_standardization.report.causes import (
    FOLDING_HINT,
    format_cause_label,
    format_extent,
    format_fix_command,
    get_example_detail,
    is_folded,
    select_examples,
)

_DEFAULT_WIDTH = 120
_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}


class StyledLine(NamedTuple):
    segments: list[tuple[str, str]]
    """Pairs of text and its `rich` style."""
    indent: int = 0
    wraps: bool = True


def _measure_width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide_count = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide_count - sum(unicodedata.category(character) in ("Mn", "Me") for character in text)


def _truncate(text: str, width: int, keep_end: bool = False) -> str:
    if _measure_width(text) <= width:
        return text
    text = text[-width:] if keep_end else text[:width]
    while text and _measure_width(text) >= width:
        text = text[1:] if keep_end else text[:-1]
    return "" if width < 1 else f"…{text}" if keep_end else f"{text}…"


def _iter_source_lines(finding: Finding, width: int) -> Iterator[StyledLine]:
    text, (start, end) = finding.context, finding.underline
    if text is None or not text.strip():
        return
    before, inside, after = map(common.make_printable, (text[:start], text[start:end], text[end:]))
    gutter = f"{finding.line} | "
    width = max(width - len(gutter) - 2, 12)
    max_before_width = max(width // 3, width - _measure_width(inside) - min(_measure_width(after), 12))
    before = _truncate(before.lstrip(), max_before_width, keep_end=True)
    inside = _truncate(inside, width - _measure_width(before))
    after = _truncate(after, width - _measure_width(before + inside))
    yield StyledLine([(gutter, "dim"), (before + inside + after, "")], 2, wraps=False)
    carets = " " * _measure_width(before) + "^" * max(_measure_width(inside), 1)
    yield StyledLine([("| ".rjust(len(gutter)), "dim"), (carets, _STYLES[finding.severity])], 2, wraps=False)


def _iter_finding_lines(finding: Finding, width: int) -> Iterator[StyledLine]:
    severity = common.format_severity(finding.severity), _STYLES[finding.severity]
    yield StyledLine([(common.format_location(finding), "bold")], wraps=False)
    yield StyledLine([severity, (f" {finding.check}", "bold"), (f" [{finding.id}]", "dim")], 2)
    yield StyledLine([(common.format_message(finding), "")], 2)
    yield from _iter_source_lines(finding, width)
    hint = f" ({command})" if (command := common.FIX_COMMANDS.get(finding.fix)) else ""
    yield StyledLine([(Message("fix: "), "green"), (common.make_printable(finding.guidance), ""), (hint, "dim")], 2)
    yield StyledLine([])


def _iter_cause_lines(cause: Cause, width: int) -> Iterator[StyledLine]:
    severity = common.format_severity(cause.severity), _STYLES[cause.severity]
    yield StyledLine(
        [severity, (f" {cause.check}: {format_extent(cause)}", "bold"), (f" [{format_cause_label(cause)}]", "dim")]
    )
    yield StyledLine([(common.make_printable(cause.title), "")], 2)
    for finding in select_examples(cause):
        location = common.format_location(finding)
        detail = common.make_printable(get_example_detail(cause, finding))
        yield StyledLine([(location, "dim"), (_truncate(f" {detail}".rstrip(), width), "")], 4, wraps=False)
    hint = f" ({command})" if (command := format_fix_command(cause)) else ""
    yield StyledLine([(Message("fix: "), "green"), (common.make_printable(cause.guidance), ""), (hint, "dim")], 2)
    yield StyledLine([])


def iter_lines(report: Report, notes: bool, width: int = _DEFAULT_WIDTH) -> Iterator[StyledLine]:
    findings = common.list_displayed_findings(report, notes)
    causes = group_causes(findings)
    has_folded = any(is_folded(cause, len(findings)) for cause in causes)
    if has_folded and len(causes) > 1:
        values = {"findings": common.format_finding_count(len(findings)), "count": len(causes)}
        yield StyledLine([(Message("{findings} with {count:,} causes, the most important first:", **values), "bold")])
        yield StyledLine([])
    for cause in causes:
        if is_folded(cause, len(findings)):
            yield from _iter_cause_lines(cause, width)
        else:
            yield from (line for finding in cause.findings for line in _iter_finding_lines(finding, width))
    for heading, entries in (
        (Message("Not checked:"), common.format_not_checked(report, notes)),
        (Message("Unused:"), common.format_unused_waivers(report)),
    ):
        if entries:
            yield StyledLine([(heading, "bold")])
            yield from (StyledLine([(entry, "dim")], 2) for entry in entries)
            yield StyledLine([])
    headline, *hints = common.format_summary(report, notes)
    yield StyledLine([(headline, "bold red" if report.exit_code else "bold green")])
    yield from (StyledLine([(hint, "")]) for hint in hints)
    if has_folded:
        yield StyledLine([(localize(FOLDING_HINT), "")])


def render(report: Report, notes: bool) -> str:
    rows = (" " * line.indent + "".join(text for text, _ in line.segments) for line in iter_lines(report, notes))
    return common.escape_ci_commands("\n".join(rows)) + "\n"
