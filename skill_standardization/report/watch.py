"""Print the first report of `audit --watch`, and then the findings that appear and are resolved."""

import time
from collections.abc import Iterable

from skill_standardization.commands.watch.events import WatchUpdate
from skill_standardization.core.errors import SkillStdError
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.results import Report
from skill_standardization.report.common import (
    format_headline,
    format_location,
    format_message,
    list_displayed_findings,
)
from skill_standardization.report.output import print_error, print_failures, print_message, write_report


def _print_differences(marker: str, findings: list[Finding]) -> None:
    for finding in findings:
        location, message = format_location(finding), format_message(finding)
        print_message(f"{marker} {location}: {finding.severity} {finding.check} {message}")


def _build_finding_index(report: Report, notes: bool) -> dict[tuple[str, Severity], Finding]:
    return {(finding.id, finding.severity): finding for finding in list_displayed_findings(report, notes)}


def print_updates(updates: Iterable[WatchUpdate | SkillStdError], format: str, notes: bool) -> None:
    previous, previous_headline, previous_error = None, None, None
    for update in updates:
        if isinstance(update, SkillStdError):
            if update.args[0] != previous_error:
                print_error(join_messages(["skillstd:", update.args[0]]))
            previous_error = update.args[0]
            continue
        current, headline = _build_finding_index(update.report, notes), format_headline(update.report)
        if previous is None:
            write_report(update.report, format, notes, None)
            print_message(Message("Watching for changes. Press Ctrl-C to stop."))
        elif (
            update.checked_count or previous_error or (current.keys(), headline) != (previous.keys(), previous_headline)
        ):
            resolved = [finding for key, finding in previous.items() if key not in current]
            appeared = [finding for key, finding in current.items() if key not in previous]
            _print_differences("-", resolved)
            _print_differences("+", appeared)
            print_failures(update.report)
            summary = Message(
                "[{time}] {new_count:,} new, {resolved_count:,} resolved, {checked_count:,} checked again.",
                time=time.strftime("%H:%M:%S"),
                new_count=len(appeared),
                resolved_count=len(resolved),
                checked_count=update.checked_count,
            )
            print_message(join_messages([summary, headline]))
        previous, previous_headline, previous_error = current, headline, None
