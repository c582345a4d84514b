"""One line for each finding, for editors and `grep`."""

from skill_standardization.core.results import Report
from skill_standardization.report import common


def render(report: Report, notes: bool) -> str:
    lines = [
        f"{common.format_location(finding)}: {finding.severity} {finding.check} {common.format_message(finding)}"
        for finding in common.list_displayed_findings(report, notes)
    ]
    lines += common.format_footer(report, notes) + common.format_summary(report, notes)
    return common.escape_ci_commands("\n".join(lines)) + "\n"
