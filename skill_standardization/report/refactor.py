"""Render the briefs and the status of a refactor."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from skill_standardization.commands.refactor.briefs import Brief
from skill_standardization.commands.refactor.content_loss import LOST_CONTENT
from skill_standardization.commands.refactor.workflow import RefactorResult
from skill_standardization.core.findings import Severity
from skill_standardization.core.messages import Message, format_list, join_messages, pluralize
from skill_standardization.report import common
from skill_standardization.report.formats.json import dump_json
from skill_standardization.state.refactor_state import BlockStatus


def _iter_brief_lines(number: int, brief: Brief) -> Iterator[str]:
    path, start, end = brief["path"], brief["start_line"], brief["end_line"]
    if start != end:
        path = Message("{path}, lines {start} to {end}", path=path, start=start, end=end)
    elif start:
        path = Message("{path}, line {line}", path=path, line=start)
    yield Message("Brief {number}: {location}", number=number, location=path)
    if brief["text"] is not None:
        yield from (f"  {line} | {text}" for line, text in enumerate(brief["text"].split("\n"), start))
    for finding in brief["findings"]:
        yield join_messages([f"  {finding['check']} [{finding['id']}]:", finding["message"]])
        yield common.indent(Message("Fix: {guidance}", guidance=finding["guidance"]), 4)
    for text in brief["vanished"]:
        yield from (common.indent(Message("Removed: {text}", text=line)) for line in text.splitlines())
    yield from (common.indent(Message("Requirement: {text}", text=constraint)) for constraint in brief["constraints"])
    yield ""


def render_briefs_text(result: RefactorResult) -> str:
    lines = [line for number, brief in enumerate(result.briefs, 1) for line in _iter_brief_lines(number, brief)]
    lines += [Message("For every brief:"), *map(common.indent, result.constraints), ""]
    return "\n".join(map(common.make_printable, lines))


def render_briefs_json(result: RefactorResult) -> str:
    header = {"schema_version": 1, "skill": result.skill_path, "state": result.status, "next": _format_command(result)}
    blocked = result.block_status._asdict() if result.block_status else None
    return dump_json(
        {**header, "blocked": blocked, "constraints": list(result.constraints), "briefs": list(result.briefs)}
    )


def render_brief_files(result: RefactorResult) -> dict[str, str]:
    return {"briefs.txt": render_briefs_text(result), "briefs.json": render_briefs_json(result)}


def _format_command(result: RefactorResult) -> str:
    return f"skillstd refactor {common.quote_shell_word(result.skill_path)} --continue"


def _format_check_counts(counts: Mapping[str, int]) -> str:
    return format_list((f"{id} ({count})" if count > 1 else id for id, count in counts.items()), max_count=30)


def _describe_fixed_checks(result: RefactorResult) -> Message | None:
    counts = Counter(finding.check for finding in result.fixed_findings)
    return Message("Automatically fixed: {ids}.", ids=_format_check_counts(counts)) if counts else None


def _describe_block_status(status: BlockStatus | None) -> Iterator[Message]:
    if status is None:
        return
    check_ids = _format_check_counts(status.checks)
    if status.reason == "no-progress":
        yield Message("Blocked since {time}. Reason: no progress on {ids}.", time=status.since, ids=check_ids)
    else:
        yield Message("Blocked since {time}. Reason: findings of {ids}.", time=status.since, ids=check_ids)


def _describe_remaining_findings(briefs: Sequence[Brief]) -> Message:
    check_ids = [finding["check"] for brief in briefs for finding in brief["findings"]]
    findings = common.format_finding_count(len(check_ids))
    total = pluralize("{findings} in 1 brief", "{findings} in {count:,} briefs", len(briefs), findings=findings)
    if count := check_ids.count(LOST_CONTENT):
        return Message("{total}, {count} of them for removed content", total=total, count=count)
    return total


def _iter_status_lines(result: RefactorResult) -> Iterator[Message]:
    path, command, remaining = result.skill_path, _format_command(result), _describe_remaining_findings(result.briefs)
    saved = Message("The briefs are saved in {paths}.", paths=format_list(result.brief_paths))
    match result.status:
        case "blocked":
            headline = Message("[BLOCKED] {path} needs manual edits: {findings}.", path=path, findings=remaining)
            yield join_messages([headline, _describe_fixed_checks(result)])
            yield from _describe_block_status(result.block_status)
            yield saved
            yield Message("Next: make the edits that the briefs describe, then run: {command}", command=command)
        case "waiting":
            yield Message("[BLOCKED] A refactor of {path} is already in progress.", path=path)
            yield from _describe_block_status(result.block_status)
            yield Message("Next: use --abort to cancel it, or show its briefs with: {command}", command=command)
        case "stalled":
            yield Message("[STOPPED] Three consecutive runs made no progress, so {path} needs a person.", path=path)
            yield Message("Remaining: {findings}.", findings=remaining)
            yield from _describe_block_status(result.block_status)
            yield join_messages([Message("The edits so far are kept."), saved])
            yield Message("After that person's edits, run: {command}", command=command)
        case "aborted":
            yield Message("The skill was restored from the backup.")
            if result.kept_paths:
                yield Message("Kept {paths}, which the backup does not contain.", paths=format_list(result.kept_paths))
            undo_command = common.format_undo_command(result.project_argument)
            yield Message("To recover the discarded edits, run {command}.", command=undo_command)
        case "done":
            counts = Counter(finding.severity for finding in result.initial_findings)
            totals = (
                common.format_severity_count(level, counts[level]) for level in (Severity.ERROR, Severity.WARNING)
            )
            old, new = (version or Message("none") for version in result.versions)
            yield join_messages([f"[DONE] {path}.", _describe_fixed_checks(result)])
            yield Message("Before: {findings}, version {version}.", findings=format_list(totals), version=old)
            yield Message("After: no errors or warnings, version {version}.", version=new)
            yield from result.manifest_messages
            yield Message("`skillstd audit --notes` lists any notes.")


def render_status(result: RefactorResult) -> Message:
    return join_messages(_iter_status_lines(result), "\n")
