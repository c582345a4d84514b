"""Build briefs: for each region that needs a manual edit, its text, its findings and the constraints on the edit."""

from collections.abc import Iterator
from typing import Any

from skill_standardization.analysis.contract.prose import detect_skill_language
from skill_standardization.core.findings import Finding, Span
from skill_standardization.core.messages import Message, localize
from skill_standardization.engine.findings import get_masked_line
from skill_standardization.engine.project import Project
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document

Brief = dict[str, Any]

_MAX_QUOTED_LINES = 40
_FINDING_FIELDS = ("id", "check", "severity", "line", "message", "guidance")
_LANGUAGE_NAMES = {"en": Message("English"), "zh": Message("Chinese")}


def find_editable_region(skill: Skill, finding: Finding) -> Span | None:
    """Return the lines that an author may rewrite to fix `finding`, or None if the fix only adds text."""
    source = skill.read_source(finding.path) if finding.line else None
    is_empty_span = (finding.line, finding.column) == (finding.end_line, finding.end_column)
    if source is None or finding.line is None or is_empty_span or finding.size is not None:
        return None
    start, end = source.get_line(finding.line).start, source.get_line(min(finding.end_line or 0, source.line_count)).end
    if isinstance(source, Document) and start >= source.body_start:
        offset = start + len(source.get_line_text(start)[: (finding.column or 1) - 1].encode())
        if block := source.markdown.find_node(offset).find_ancestor("Paragraph", "Item", "TableRow"):
            start = source.find_line(block.start).start
            end = block.start + len(source.data[block.start : block.end].rstrip())
    return source.span(start, max(start, end))


def _group_by_region(skill: Skill, findings: list[Finding]) -> list[tuple[Span, list[Finding]]]:
    """Return each editable region with its findings. Overlapping and adjacent regions are merged."""
    regions = [(find_editable_region(skill, finding) or Span(finding.path), finding) for finding in findings]
    groups: list[tuple[Span, list[Finding]]] = []
    for span, finding in sorted(regions, key=lambda pair: pair[0]):
        last = groups[-1][0] if groups else None
        if last and last.path == span.path and last.is_whole_file == span.is_whole_file and span.start <= last.end + 2:
            groups[-1] = last._replace(end=max(last.end, span.end)), [*groups[-1][1], finding]
        else:
            groups.append((span, [finding]))
    return groups


def iter_briefs(project: Project, skill: Skill, findings: list[Finding]) -> Iterator[Brief]:
    titles = {check.id: localize(check.title) for check in project.config.checks.list_all()}
    for span, group in _group_by_region(skill, findings):
        start_line = end_line = text = None
        if not span.is_whole_file and (source := skill.read_source(span.path)):
            start_line, end_line = source.get_line_number(span.start), source.get_line_number(span.end)
            numbers = range(start_line, end_line + 1)[:_MAX_QUOTED_LINES]
            text = "\n".join(get_masked_line(source, number) for number in numbers)
        yield {
            "path": project.get_display_path(span.path),
            "start_line": start_line,
            "end_line": end_line,
            "text": text,
            "findings": [{name: getattr(finding, name) for name in _FINDING_FIELDS} for finding in group],
            "constraints": [titles[id] for id in dict.fromkeys(finding.check for finding in group) if id in titles],
            "vanished": [finding.context for finding in group if finding.rule == "refactor" and finding.context],
        }


def list_general_constraints(skill: Skill) -> list[Message]:
    language = _LANGUAGE_NAMES[detect_skill_language(skill)]
    return [
        Message("Write in {language}, and use only facts from the skill's text and scripts.", language=language),
        Message("If the skill does not state its author, version or license, ask its owner."),
        Message("Keep every file, section, code block and link outside the quoted lines. You may move them."),
        Message("If a section or list already has the content that a brief asks for, rename it; do not add another."),
        Message("Edit `_meta.json`, the index and the section order only if a brief asks: --continue fixes them."),
        Message("Review the `trigger` fields and the permission fields that the fixers fill in."),
        Message("When the refactor finishes, it increments the version and adds the changelog entry."),
    ]
