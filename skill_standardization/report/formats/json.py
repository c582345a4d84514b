"""The JSON report, as data/schemas/report.schema.json describes it."""

import json
from typing import Any

from skill_standardization.core.causes import Cause
from skill_standardization.core.findings import Finding, Severity, TextEdit
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.results import Report, SkillSummary

_CONTAINER_TYPES = list, dict
_encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
# Control, invisible and bidirectional characters, and the surrogates of file names that are not UTF-8.
_ESCAPED_CHARACTER = compile_lazily(
    r"[\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2028-\u202e\u2060-\u206f\u3164"
    r"\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff]"
)


def serialize_skill(skill: SkillSummary) -> dict[str, Any]:
    return {
        "path": skill.path,
        "name": skill.name,
        "profile": skill.profile,
        "verdict": skill.verdict,
        "role": skill.role,
    }


def _serialize_edit(edit: TextEdit) -> dict[str, Any]:
    return {
        "path": edit.path,
        "line": edit.line,
        "column": edit.column,
        "old_text": edit.old_text,
        "new_text": edit.new_text,
    }


def serialize_cause(cause: Cause) -> dict[str, Any]:
    return {
        "id": cause.id,
        "check": cause.check,
        "severity": cause.severity,
        "count": len(cause.findings),
        "skill_count": cause.skill_count,
        "fixable_count": cause.fixable_count,
        "title": cause.title,
        "guidance": cause.guidance,
        "fix": cause.fix,
    }


def serialize_finding(finding: Finding) -> dict[str, Any]:
    return {
        "id": finding.id,
        "rule": finding.rule,
        "check": finding.check,
        "severity": finding.severity,
        "skill": finding.skill,
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "end_line": finding.end_line,
        "end_column": finding.end_column,
        "message": finding.message,
        "guidance": finding.guidance,
        "context": finding.context,
        "fix": finding.fix,
        "lapsed_reason": finding.lapsed_reason,
        "cause": finding.cause_id,
        "edits": [_serialize_edit(edit) for edit in finding.edits],
    }


def serialize_scope(report: Report) -> dict[str, Any]:
    scope = report.scope
    return {
        "config": scope.config,
        **scope._asdict(),
        "overrides": [override._asdict() for override in scope.overrides],
        "waived": report.waived,
        "fail_on": report.fail_on,
    }


def serialize_report(report: Report) -> dict[str, Any]:
    return {
        "schema_version": 1,
        "summary": {
            "skills": len(report.skills),
            "files": report.files,
            **{f"{severity}s": report.count_findings(severity) for severity in Severity},
            "waived": report.waived,
        },
        "scope": serialize_scope(report),
        "security": {
            "waived": report.waived_security_count,
            "disabled_checks": list(report.disabled_security_checks),
            "untrusted_paths": list(report.untrusted_paths),
        },
        "causes": [serialize_cause(cause) for cause in report.causes],
        "skills": [serialize_skill(skill) for skill in report.skills],
        "manifests": [
            {"path": manifest.path, "verdict": manifest.verdict, "role": manifest.role} for manifest in report.manifests
        ],
        "findings": [serialize_finding(finding) for finding in report.findings],
        "not_checked": [{"path": entry.path, "reason": entry.reason} for entry in report.not_checked],
        "unused_waivers": [
            {"path": waiver.path, "line": waiver.line, "check": waiver.check, "reason": waiver.reason}
            for waiver in report.unused_waivers
        ],
    }


def render(report: Report, notes: bool) -> str:
    return dump_json(serialize_report(report))


def _is_object_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _format_value(value: Any, depth: int, indent: str = "") -> str:
    if not value or not isinstance(value, _CONTAINER_TYPES) or depth < 1:
        return _encode_json(value)
    inner_indent = indent + "  "
    if isinstance(value, list):
        brackets, rows = "[]", [_format_value(item, depth - 1, inner_indent) for item in value]
    elif indent and not any(isinstance(item, _CONTAINER_TYPES) for item in value.values()):
        return _encode_json(value)
    else:
        brackets, rows = "{}", []
        for key, item in value.items():
            item_depth = max(depth - 1, 1) if _is_object_list(item) else depth - 1
            rows.append(f"{_encode_json(key)}: {_format_value(item, item_depth, inner_indent)}")
    return f"{brackets[0]}\n{inner_indent}" + f",\n{inner_indent}".join(rows) + f"\n{indent}{brackets[1]}"


def _escape_invisible_characters(line: str) -> str:
    if line.isascii() and "\x7f" not in line:
        return line
    return _ESCAPED_CHARACTER.sub(lambda match: json.dumps(match[0])[1:-1], line)


def dump_json(document: dict[str, Any] | list[Any], depth: int = 2) -> str:
    """Return JSON with one line for each value at `depth`. `json.dumps(indent=)` would disable the C encoder.

    Visible characters are not escaped, so the result must be written as UTF-8, as `output.write_json` does.
    """
    text = _format_value(document, depth)
    if not text.isascii() or "\x7f" in text:
        text = "\n".join(map(_escape_invisible_characters, text.split("\n")))
    # CI runners execute `##[command]` anywhere in a job's output.
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[") + "\n"
