"""SARIF 2.1.0, within the limits of GitHub code scanning."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from skill_standardization.core.findings import Finding, Safety, Severity, TextEdit
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.results import Report
from skill_standardization.core.version import __version__
from skill_standardization.report import common
from skill_standardization.report.formats.json import dump_json, serialize_scope
from skill_standardization.rules.registry import Check, list_loaded_checks

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub's limits.
_MAX_RESULTS = 25_000
_MAX_DESCRIPTION_LENGTH = 1024


def _build_message(text: str) -> dict[str, str]:
    """Escape `text`, since even in plain text SARIF reads `{0}` as a placeholder and `[text](target)` as a link."""
    return {"text": common.make_printable(text).replace("{", "{{").replace("}", "}}").replace("](", "] (")}


def _build_artifact(path: str) -> dict[str, str]:
    return {"uri": quote(path, errors="surrogateescape")}


def _build_region(span: Finding | TextEdit) -> dict[str, int | None]:
    if span.line is None:
        return {"startLine": 1}  # GitHub requires a line
    return {"startLine": span.line, "startColumn": span.column, "endLine": span.end_line, "endColumn": span.end_column}


def _build_rule(finding: Finding, check: Check | None) -> dict[str, Any]:
    title, explanation = (check.title, check.explanation) if check else (finding.check, finding.guidance)
    paragraphs = [*explanation.split("\n\n"), check.guidance] if check else [explanation]
    return {
        "id": finding.check,
        "shortDescription": _build_message(title),
        "fullDescription": {"text": _build_message(" ".join(explanation.split()))["text"][:_MAX_DESCRIPTION_LENGTH]},
        "help": {"text": "\n\n".join(_build_message(paragraph)["text"] for paragraph in paragraphs)},
        "defaultConfiguration": {"level": check.severity if check else finding.severity},
        "properties": {"tags": [finding.rule, check.layer, check.profile] if check else [finding.rule]},
    }


def _build_fix(finding: Finding) -> dict[str, Any]:
    replacements = [
        {"deletedRegion": _build_region(edit), "insertedContent": {"text": edit.text}} for edit in finding.edits
    ]
    label = Message("Safe fix") if finding.fix == Safety.SAFE else Message("Unsafe fix")
    return {
        "description": _build_message(join_messages([label, finding.guidance], ": ")),
        "artifactChanges": [{"artifactLocation": _build_artifact(finding.path), "replacements": replacements}],
    }


def _build_result(finding: Finding, rule_index: int) -> dict[str, Any]:
    location = {"artifactLocation": _build_artifact(finding.path), "region": _build_region(finding)}
    return {
        "ruleId": finding.check,
        "ruleIndex": rule_index,
        "level": finding.severity,
        "message": _build_message(f"{common.format_message(finding)} {finding.guidance}"),
        "locations": [{"physicalLocation": location}],
        # Not `primaryLocationLineHash`: GitHub's upload action computes that, and warns if the value differs.
        "partialFingerprints": {"skillstd/v1": finding.id},
        **({"fixes": [_build_fix(finding)]} if finding.edits else {}),
    }


def _iter_notifications(report: Report, omitted_count: int) -> Iterator[dict[str, Any]]:
    if omitted_count:
        findings, limit = common.format_finding_count(omitted_count), _MAX_RESULTS
        text = Message(
            "Omitted {findings} of the lowest severity: GitHub's limit is {limit:,}.", findings=findings, limit=limit
        )
        yield {"level": "warning", "message": _build_message(text)}
    failures = set(report.failures)
    for entry in report.not_checked:
        yield {
            "level": "error" if entry in failures else "note",
            "message": _build_message(Message("Not checked: {detail}", detail=entry.reason)),
            "locations": [{"physicalLocation": {"artifactLocation": _build_artifact(entry.path)}}],
        }
    for line in common.format_unused_waivers(report):
        yield {"level": "note", "message": _build_message(Message("Unused: {detail}", detail=line))}
    yield from ({"level": "note", "message": _build_message(text)} for text in common.format_scope(report))
    yield from ({"level": "warning", "message": _build_message(text)} for text in common.iter_security_gaps(report))


def render(report: Report, notes: bool) -> str:
    findings = common.list_displayed_findings(report, notes)
    findings.sort(key=lambda finding: list(Severity).index(finding.severity))
    included = findings[:_MAX_RESULTS]
    checks = {check.id: check for check in list_loaded_checks()}
    finding_by_check = {finding.check: finding for finding in included}
    rule_indexes = {id: index for index, id in enumerate(sorted(finding_by_check))}
    rules = [_build_rule(finding_by_check[id], checks.get(id)) for id in rule_indexes]
    invocation = {
        "executionSuccessful": not report.failures,
        "toolExecutionNotifications": list(_iter_notifications(report, len(findings) - len(included))),
    }
    run = {
        "tool": {"driver": {"name": "skillstd", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [invocation],
        "properties": {"scope": serialize_scope(report)},
        "results": [_build_result(finding, rule_indexes[finding.check]) for finding in included],
    }
    return dump_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, depth=4)
