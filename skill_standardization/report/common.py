"""Helpers that the formats share: escaping, locations, counts and the summary."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import (
    Message,
    format_code,
    format_list,
    join_messages,
    pluralize,
    refresh_message,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.results import Report, SkipReason

FIX_COMMANDS = {"safe": "skillstd fix", "unsafe": "skillstd fix --unsafe"}
_MAX_SCOPE_ITEMS = 5

# Control, invisible and bidirectional characters, and the surrogates of file names that are not UTF-8.
_UNPRINTABLE = compile_lazily(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200b-\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\U000e0000-\U000e007f]"
)
_CI_COMMAND = compile_lazily(r"(?m)^([ \t]*):(?=:)|#(?=#(?:vso)?\[)")


def make_printable(text: str) -> str:
    """Escape the characters in `text` that could control a terminal or hide text."""
    text = refresh_message(text)
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: " " if match[0] == "\t" else f"<U+{ord(match[0]):04X}>", text)


def escape_ci_commands(output: str) -> str:
    """Insert a space in each `::command::` and `##[command]` in `output`, which a CI runner would execute."""
    return _CI_COMMAND.sub(r"\g<0> ", output) if "::" in output or "##" in output else output


def quote_shell_word(path: str) -> str:
    import shlex

    quoted = shlex.quote(path)
    return f'"{path}"' if sys.platform == "win32" and quoted != path else quoted  # cmd.exe has no single quotes


def indent(text: str, width: int = 2) -> Message:
    return join_messages([" " * width, text], "")


def format_finding_count(count: int) -> Message:
    return pluralize("{count:,} finding", "{count:,} findings", count)


def format_file_count(count: int) -> Message:
    return pluralize("{count:,} file", "{count:,} files", count)


def format_skill_count(count: int) -> Message:
    return pluralize("{count:,} skill", "{count:,} skills", count)


def format_severity(severity: Severity) -> str:
    return {Severity.ERROR: Message("error"), Severity.WARNING: Message("warning"), Severity.NOTE: Message("note")}[
        severity
    ]


def format_severity_count(severity: Severity, count: int) -> Message:
    return {
        Severity.ERROR: pluralize("{count:,} error", "{count:,} errors", count),
        Severity.WARNING: pluralize("{count:,} warning", "{count:,} warnings", count),
        Severity.NOTE: pluralize("{count:,} note", "{count:,} notes", count),
    }[severity]


def format_undo_command(project: str | None) -> str:
    return "`skillstd undo`" if project is None else f"`skillstd undo --project {quote_shell_word(project)}`"


def format_location(finding: Finding) -> str:
    return make_printable(finding.path) + (f":{finding.line}:{finding.column}" if finding.line else "")


def format_message(finding: Finding) -> str:
    if not finding.lapsed_reason:
        return make_printable(finding.message)
    note = Message("(the content changed, so its waiver expired: {reason})", reason=finding.lapsed_reason)
    return make_printable(join_messages([finding.message, note]))


def list_displayed_findings(report: Report, notes: bool) -> list[Finding]:
    """Return the findings of `report`. Notes are included if `notes` is set, or if they fail the audit."""
    notes = notes or report.fail_on == "note"
    return [finding for finding in report.findings if notes or finding.severity is not Severity.NOTE]


def format_headline(report: Report) -> Message:
    counts = [
        format_severity_count(severity, count) for severity in Severity if (count := report.count_findings(severity))
    ]
    if report.waived:
        counts.append(Message("{count:,} waived", count=report.waived))
    results = join_messages(counts, ", ") or Message("nothing found")
    if not report.skills:
        return Message("Audited 0 skills: {results}.", results=results)
    profile_counts = Counter(skill.profile for skill in report.skills)
    profiles = format_list(f"{count} {name}" for name, count in profile_counts.items())
    if len(profile_counts) == 1:
        profiles = Message("{name} profile", name=report.skills[0].profile)
    values = {"skills": format_skill_count(len(report.skills)), "files": format_file_count(report.files)}
    return Message("Audited {skills} ({files}, {profiles}): {results}.", **values, profiles=profiles, results=results)


def format_summary(report: Report, notes: bool) -> list[Message]:
    lines = [format_headline(report)]
    fix_counts = Counter(finding.fix for finding in (*report.findings, *report.merged_notes))
    hints = [
        Message("`{command}` would fix {count:,}", command=FIX_COMMANDS[safety], count=count)
        for safety, count in (("safe", fix_counts["safe"]), ("unsafe", fix_counts["safe"] + fix_counts["unsafe"]))
        if fix_counts[safety]
    ]
    if hints:
        lines.append(Message("With the same arguments, {hints}.", hints=join_messages(hints, "; ")))
    if report.manifests:
        lines.append(pluralize("Also audited 1 manifest.", "Also audited {count:,} manifests.", len(report.manifests)))
    lines += iter_roles(report, notes)
    lines += format_scope(report)
    lines += iter_security_gaps(report)
    if len(list_displayed_findings(report, notes)) < len(report.findings):
        lines.append(Message("Add --notes to list the notes."))
    return lines


def _format_code_list(items: Iterable[str]) -> str:
    return format_list((make_printable(format_code(item)) for item in items), max_count=_MAX_SCOPE_ITEMS)


def list_scope_restrictions(report: Report) -> list[Message]:
    """Return a clause for each way in which the audit omits checks, paths or findings."""
    scope, clauses = report.scope, []
    if scope.changed is not None:
        clauses.append(Message("only skills changed since {revision}", revision=_format_code_list([scope.changed])))
    elif scope.staged:
        clauses.append(Message("only staged changes"))
    if count := len(scope.disabled_checks):
        checks = pluralize("{count:,} check", "{count:,} checks", count)
        clauses.append(
            Message("{checks} disabled ({ids} selected)", checks=checks, ids=_format_code_list(scope.selection))
            if scope.selection
            else Message("{checks} disabled ({ids})", checks=checks, ids=_format_code_list(scope.disabled_checks))
        )
    if scope.overrides:
        ids = _format_code_list(sorted({id for override in scope.overrides for id in override.disabled_checks}))
        clauses.append(Message("{ids} disabled for some paths", ids=ids))
    if scope.excluded_paths:
        clauses.append(Message("{patterns} excluded", patterns=_format_code_list(scope.excluded_paths)))
    if report.waived:
        clauses.append(Message("{findings} waived", findings=format_finding_count(report.waived)))
    return clauses


def format_scope(report: Report) -> list[Message]:
    """Return a sentence that states the scope, and a second one if the audit fails without an error."""
    config = Message("no configuration file")
    if report.scope.configs:
        config = Message("configured by {paths}", paths=_format_code_list(report.scope.configs))
    clauses = list_scope_restrictions(report) or [Message("nothing disabled, excluded or waived")]
    lines = [Message("Scope: {clauses}.", clauses=join_messages([config, *clauses], "; "))]
    if report.exit_code == 1 and not report.gates_release and not report.count_findings(Severity.ERROR):
        lines.append(
            Message("Warnings alone fail this audit; it would pass with `--fail-on error`.")
            if report.count_findings(Severity.WARNING)
            else Message("Notes alone fail this audit; it would pass with `--fail-on warning`.")
        )
    return lines


def iter_roles(report: Report, notes: bool) -> Iterator[Message]:
    """Yield a sentence for each role that lowers severities. Only with `notes` does it list every path."""
    summaries = (summary for summary in (*report.skills, *report.manifests) if summary.role != "installed")
    for role, group in group_by(summaries, lambda summary: summary.role).items():
        paths = format_list((make_printable(summary.path) for summary in group), max_count=len(group) if notes else 3)
        yield Message("Treated as {role}, not as installed: {paths}.", role=role, paths=paths)


def iter_security_gaps(report: Report) -> Iterator[Message]:
    """Yield a sentence each for the waived security findings, the disabled security checks and the untrusted paths."""
    if count := report.waived_security_count:
        yield pluralize("Waivers accept 1 security finding.", "Waivers accept {count:,} security findings.", count)
    if check_ids := report.disabled_security_checks:
        yield Message("The configuration disables these security checks: {ids}.", ids=format_list(check_ids))
    if paths := report.untrusted_paths:
        yield Message(
            "Audited as untrusted, without its own configuration, waivers, comments and ignore files: {paths}. "
            "Static checks do not prove a skill safe.",
            paths=format_list(map(format_code, map(make_printable, paths)), max_count=3),
        )


def format_not_checked(report: Report, notes: bool) -> list[str]:
    """Return one line for each skipped path if `notes` is set, and otherwise one line for each reason."""
    groups: dict[tuple[str, SkipReason], list[str]] = {}
    for path, reason, kind in report.not_checked:
        groups.setdefault((reason, kind), []).append(path)
    lines = []
    for (reason, kind), paths in groups.items():
        if not notes and kind != SkipReason.OUTSIDE_SYMLINK and len(paths) > 1:
            paths = [Message("{path} and {count} more", path=paths[0], count=len(paths) - 1)]
        lines += [make_printable(join_messages([path, reason], ": ")) for path in paths]
    return lines


def _describe_unused_comment(check_id: str) -> Message:
    from skill_standardization.rules.registry import list_loaded_checks

    if any(check.is_security and check.id == check_id for check in list_loaded_checks()):
        return Message("a comment cannot ignore the security check {id}; use `skillstd waive`", id=check_id)
    if "-" in check_id and any(map(str.isdigit, check_id)):
        return Message("this comment matches no finding of {id}", id=check_id)
    reason = Message("{id} is not a check id", id=check_id) if check_id else Message("this comment has no check id")
    return Message("{reason}; expected `skillstd: ignore ID -- reason`", reason=reason)


def format_unused_waivers(report: Report) -> list[str]:
    """Return a line for each unused comment, one for each unused waiver with a reason, and a count of the others."""
    lines, hint = [], Message("run `skillstd baseline` to remove unused waivers")
    for path, line, check_id, reason in report.unused_waivers:
        if line:
            lines.append(join_messages([f"{path}:{line}:", _describe_unused_comment(check_id)]))
        elif reason:
            message = Message("the waiver of {id} ({reason}) matches no finding", id=check_id, reason=reason)
            lines.append(join_messages([f"{path}: ", message, "; ", hint], ""))
    if count := len(report.unused_waivers) - len(lines):
        message = pluralize("1 baseline waiver is obsolete", "{count:,} baseline waivers are obsolete", count)
        lines.append(join_messages([message, hint], "; "))
    return [make_printable(line) for line in lines]


def format_footer(report: Report, notes: bool) -> list[Message]:
    """Return the labeled lines for skipped paths and unused waivers, for the formats that have no headings."""
    lines = [Message("Not checked: {detail}", detail=line) for line in format_not_checked(report, notes)]
    return lines + [Message("Unused: {detail}", detail=line) for line in format_unused_waivers(report)]
