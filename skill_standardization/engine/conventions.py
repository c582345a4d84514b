"""Merge the notes that report one convention of a collection."""

from skill_standardization.config.settings import Config
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message, join_messages

_MIN_NOTE_COUNT = 3


def merge_convention_notes(findings: list[Finding], config: Config) -> list[Finding]:
    """Keep the first note of each convention, unless notes fail the audit or their check is selected."""
    if config.fail_on == "note":
        return findings
    selected_ids = set(config.get_settings("").select)
    notes = (
        finding
        for finding in findings
        if finding.convention is not None
        and finding.severity is Severity.NOTE
        and selected_ids.isdisjoint((finding.check, finding.rule))
    )
    replacements: dict[str, Finding | None] = {}
    for first, *others in group_by(notes, lambda note: (note.check, note.convention)).values():
        if len(others) + 1 >= _MIN_NOTE_COUNT:
            summary = Message("`--select {check}` lists {count:,} more like this", check=first.check, count=len(others))
            replacements[first.id] = first._replace(message=join_messages([first.message, summary], "; "))
            replacements.update(dict.fromkeys(other.id for other in others))
    return [kept for finding in findings if (kept := replacements.get(finding.id, finding))]
