"""Describe the results of `fix` and `undo`."""

from skill_standardization.core.causes import group_causes
from skill_standardization.core.messages import Message, format_list, join_messages
from skill_standardization.core.results import FixResult
from skill_standardization.report.causes import format_extent
from skill_standardization.report.common import (
    format_file_count,
    format_finding_count,
    format_location,
    format_undo_command,
    make_printable,
)
from skill_standardization.state.journal import Run

_MAX_LISTED_FIXES = 20


def describe_fixes(result: FixResult, is_written: bool) -> Message:
    lines = list(result.recovery_messages)
    for cause in group_causes(result.applied if is_written else ()):
        if len(cause.findings) > _MAX_LISTED_FIXES:
            lines.append(
                Message(
                    "Fixed {extent}: {id}, {title}",
                    extent=format_extent(cause),
                    id=cause.check,
                    title=make_printable(cause.title),
                )
            )
        else:
            lines += (
                Message("Fixed {location}: {id}", location=format_location(finding), id=cause.check)
                for finding in cause.findings
            )
    for finding, reason in result.refused:
        values = {"location": format_location(finding), "id": finding.check, "reason": reason}
        lines.append(Message("Refused {location}: {id}, because {reason}", **values))
    lines += [
        Message("Did not modify {path}: {reason}", path=path, reason=reason) for path, reason, _ in result.unwritten
    ]
    file_count = sum(change.after is not None for change in result.changes)
    counts = {"findings": format_finding_count(len(result.applied)), "files": format_file_count(file_count)}
    if not result.applied:
        lines.append(Message("Nothing was fixed.") if is_written else Message("There is nothing to fix."))
    elif is_written:
        undo = format_list(map(format_undo_command, result.project_roots))
        lines.append(Message("Fixed {findings} in {files}; to undo, run {command}.", **counts, command=undo))
        if result.needs_staging:
            lines.append(Message("Stage the fixes with `git add`: the report below is of the staged files."))
    else:
        lines.append(Message("This would fix {findings} in {files}.", **counts))
    return join_messages(lines, "\n")


def describe_run(run: Run) -> Message:
    return join_messages([f"{run.id}  {run.time}  {run.command} (", format_file_count(len(run.steps)), ")"], "")
