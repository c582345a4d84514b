"""GitLab's Code Quality report."""

from hashlib import sha256
from typing import Any

from skill_standardization.core.findings import Severity
from skill_standardization.core.results import Report
from skill_standardization.report import common
from skill_standardization.report.formats.json import dump_json

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}
_SCOPE_ID = "skillstd/scope"


def _build_issue(description: str, check: str, fingerprint: str, severity: str, path: str, line: int) -> dict[str, Any]:
    issue = {"description": description, "check_name": check, "fingerprint": fingerprint, "severity": severity}
    return {**issue, "location": {"path": common.make_printable(path), "lines": {"begin": line}}}


def render(report: Report, notes: bool) -> str:
    issues = []
    for finding in common.list_displayed_findings(report, notes):
        message, severity = common.format_message(finding), _SEVERITIES[finding.severity]
        period = "" if message.endswith(("?", ".")) else "."
        # A merge request displays the description without `check_name`.
        description = f"{finding.check}: {message}{period} {common.make_printable(finding.guidance)}"
        issues.append(_build_issue(description, finding.check, finding.id, severity, finding.path, finding.line or 1))
    for description in common.iter_security_gaps(report):
        fingerprint = sha256(description.encode()).hexdigest()[:12]
        issues.append(_build_issue(description, "skillstd/security-scope", fingerprint, "info", ".", 1))
    if common.list_scope_restrictions(report):
        # A constant fingerprint, so that a merge request does not display a changed count as a new issue.
        issues.append(_build_issue(common.format_scope(report)[0], _SCOPE_ID, _SCOPE_ID, "info", ".", 1))
    return dump_json(issues, depth=1)
