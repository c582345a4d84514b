"""Render the output of `explain`."""

import textwrap
from collections.abc import Iterator
from typing import Any

from skill_standardization.commands.explain import Explanation
from skill_standardization.commands.notices import Notice
from skill_standardization.core.causes import Cause
from skill_standardization.core.findings import Finding
from skill_standardization.core.messages import Message, join_messages, localize
from skill_standardization.report import causes, common
from skill_standardization.report.formats.json import dump_json, serialize_cause, serialize_finding
from skill_standardization.report.rules import render_explanation, serialize_check
from skill_standardization.rules.registry import Check


def _serialize_explained_check(check: Check | Notice) -> dict[str, Any]:
    return serialize_check(check) | {"explanation": check.explanation, "guidance": check.guidance}


def render_explanation_json(explanation: Explanation) -> str:
    document = {
        "schema_version": 1,
        "id": explanation.id,
        "kind": explanation.kind,
        "checks": [_serialize_explained_check(check) for check in explanation.checks],
        "cause": serialize_cause(explanation.cause) if explanation.cause else None,
        "findings": [serialize_finding(finding) for finding in explanation.findings],
    }
    return dump_json(document)


def _format_finding(finding: Finding) -> str:
    return f"{common.format_location(finding)}: {finding.severity} [{finding.id}] {common.format_message(finding)}"


def _iter_finding_lines(finding: Finding) -> Iterator[str]:
    yield _format_finding(finding)
    if finding.line and finding.context:
        yield common.indent(f"{finding.line} | {finding.context}")
    yield common.indent(Message("Fix: {guidance}", guidance=finding.guidance))


def _iter_cause_lines(cause: Cause) -> Iterator[str]:
    yield Message("Cause {id}, {extent}: {title}", id=cause.id, extent=causes.format_extent(cause), title=cause.title)
    if command := causes.format_fix_command(cause):
        yield common.indent(command)


def _render_check(check: Check | Notice) -> str:
    if isinstance(check, Check):
        return render_explanation(check).rstrip("\n")
    paragraphs = (
        localize(check.title),
        check.rationale,
        Message("To fix: {guidance}", guidance=localize(check.guidance)),
    )
    return "\n\n".join([f"{check.id}: {check.severity}", *(textwrap.fill(paragraph, 79) for paragraph in paragraphs)])


def render_explanation_text(explanation: Explanation) -> str:
    lines: list[str] = []
    if explanation.kind == "finding":
        lines += _iter_finding_lines(explanation.findings[0])
    if cause := explanation.cause:
        lines += _iter_cause_lines(cause)
        if explanation.kind == "cause":
            lines.append(common.indent(Message("Fix: {guidance}", guidance=cause.guidance)))
            lines += (common.indent(_format_finding(finding)) for finding in cause.findings)
    return join_messages(
        ["\n".join(map(common.make_printable, lines)), *map(_render_check, explanation.checks)], "\n\n"
    )
