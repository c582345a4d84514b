"""Annotations for GitHub Actions, as workflow commands."""

from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.messages import Message
from skill_standardization.core.results import Report
from skill_standardization.report import common

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
# GitHub's limits.
_MAX_ANNOTATIONS_PER_LEVEL = 10
_MAX_MESSAGE_LENGTH = 4096

_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def _format_annotation(finding: Finding) -> str:
    properties = {"title": finding.check, "file": common.escape_ci_commands(common.make_printable(finding.path))}
    if finding.line:
        properties |= {"line": str(finding.line), "endLine": str(finding.end_line)}
    # GitHub accepts columns only for a single line, and its end column is inclusive.
    if finding.column and finding.end_column and finding.line == finding.end_line:
        properties |= {"col": str(finding.column), "endColumn": str(max(finding.column, finding.end_column - 1))}
    # The log displays only the message, so the message repeats the location.
    location = common.format_location(finding)
    hint = Message("fix: {guidance} [{id}]", guidance=common.make_printable(finding.guidance), id=finding.id)
    message = common.escape_ci_commands(f"{location}: {finding.check} {common.format_message(finding)}\n{hint}")
    if len(message) > _MAX_MESSAGE_LENGTH:
        message = message[: _MAX_MESSAGE_LENGTH - 1] + "…"
    property_text = ",".join(f"{key}={value.translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return f"::{_COMMANDS[finding.severity]} {property_text}::{message.translate(_DATA_ESCAPES)}"


def render(report: Report, notes: bool) -> str:
    findings = common.list_displayed_findings(report, notes)
    levels = [[finding for finding in findings if finding.severity is severity] for severity in Severity]
    footer, limit = common.format_footer(report, notes), _MAX_ANNOTATIONS_PER_LEVEL
    if any(len(level) > limit for level in levels):
        footer.append(Message("GitHub shows only {limit} annotations per level; this log lists them all.", limit=limit))
    annotations = [_format_annotation(finding) for level in levels for finding in level]
    return "\n".join([*annotations, *map(common.escape_ci_commands, footer + common.format_summary(report, notes)), ""])
