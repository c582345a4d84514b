"""A self-contained HTML page. The markup is constant, and all text from a skill is embedded as JSON."""

import json
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from html import escape
from string import Template
from typing import Any

from skill_standardization import data
from skill_standardization.commands.common import map_strings
from skill_standardization.core.causes import Cause
from skill_standardization.core.findings import Finding
from skill_standardization.core.language import get_language, translate
from skill_standardization.core.results import Report
from skill_standardization.core.version import __version__
from skill_standardization.report import common
from skill_standardization.report.formats.html_texts import (
    NOSCRIPT_TEMPLATE,
    TITLE,
    list_page_texts,
    read_page_file,
    read_script,
)
from skill_standardization.report.formats.json import serialize_skill

_DETAIL_KEYS = ("hosts", "evidence", "declared", "unread")
_LANGUAGE_TAGS = {"en": "en", "zh": "zh-CN"}
_PICTOGRAPH = r"[\u2194-\u2195\u2600-\u27bf\u2b05-\u2b55\U0001f300-\U0001faff]"
# Emoji that contain invisible characters: joiner sequences, and the flags of England, Scotland and Wales.
_EMOJI_SEQUENCE = re.compile(
    rf"({_PICTOGRAPH}(?:\ufe0f?\u200d{_PICTOGRAPH})+|\U0001f3f4\U000e0067\U000e0062"
    r"(?:\U000e0065\U000e006e\U000e0067|\U000e0073\U000e0063\U000e0074|\U000e0077\U000e006c\U000e0073)\U000e007f)"
)


def _escape_invisible_characters(text: str) -> str:
    """Apply `make_printable` to `text`, except to its emoji sequences."""
    if text.isprintable():
        return text
    parts = _EMOJI_SEQUENCE.split(text)
    return "".join(part if index % 2 else common.make_printable(part) for index, part in enumerate(parts))


def _build_excerpt(finding: Finding, skill_details: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Return the numbered lines. The line of `finding` is split at its span, since JavaScript indexes by UTF-16."""
    if finding.context is None or finding.line is None:
        return []
    context_lines = skill_details.get("excerpts", {}).get(finding.id, [])
    text, (start, end) = finding.context, finding.underline
    return sorted([*context_lines, (finding.line, text[:start], text[start:end], text[end:])], key=lambda line: line[0])


def _serialize_cause(cause: Cause) -> dict[str, Any]:
    return {
        **{key: getattr(cause, key) for key in ("id", "check", "severity", "title", "guidance")},
        "skillCount": cause.skill_count,
        "fixableCount": cause.fixable_count,
        "command": f"{common.FIX_COMMANDS[cause.fix]} --cause {cause.id}" if cause.fixable_count else None,
    }


def _build_content(report: Report, notes: bool) -> dict[str, Any]:
    details = report.details or {}
    # Findings refer to skills by index, since two paths can be equal after escaping.
    summaries = [*report.skills, *report.manifests]
    skill_indexes = {skill.path: index for index, skill in enumerate(summaries)}
    repositories = {str(entry["repository"]): entry["repository"] for entry in details.values()}
    skipped = (entry for skill_details in details.values() for entry in skill_details.get("not_checked", ()))
    return {
        "version": __version__,
        "repositories": list(repositories.values()),
        "summary": common.format_headline(report),
        "scope": [*common.format_scope(report), *common.iter_security_gaps(report)],
        "isRestricted": bool(common.list_scope_restrictions(report)),
        "fixCommands": common.FIX_COMMANDS,
        "fixCounts": Counter(finding.fix for finding in (*report.findings, *report.merged_notes)),
        "causes": [_serialize_cause(cause) for cause in report.causes],
        "exitCode": report.exit_code,
        "failOn": report.fail_on,
        "notes": notes or report.fail_on == "note",
        "layers": {layer: translate(title) for layer, title in data.load("layers").items()},
        "rules": {finding.rule: {"layer": "L4", "title": ""} for finding in (*report.findings, *report.merged_notes)}
        | {id: {"layer": rule["layer"], "title": translate(rule["title"])} for id, rule in data.load("rules").items()},
        "hosts": {name: translate(host["title"]) for name, host in data.load("hosts")["hosts"].items()},
        "capabilities": list(data.load("capabilities")["points"]),
        "skills": [
            serialize_skill(skill)
            | {"isManifest": index >= len(report.skills)}
            | {key: value for key, value in details.get(skill.path, {}).items() if key in _DETAIL_KEYS}
            for index, skill in enumerate(summaries)
        ],
        "findings": [
            {
                **{key: getattr(finding, key) for key in ("id", "rule", "check", "severity", "message", "guidance")},
                "skill": skill_indexes.get(finding.skill),
                "cause": finding.cause_id,
                "location": common.format_location(finding),
                "fix": finding.fix,
                "lapsedReason": finding.lapsed_reason,
                "source": _build_excerpt(finding, details.get(finding.skill, {})),
            }
            for finding in report.findings
        ],
        "unusedWaivers": common.format_unused_waivers(report),
        "notChecked": sorted({(entry.path, entry.reason) for entry in (*report.not_checked, *skipped)}),
    }


def _format_csp_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def render(report: Report, notes: bool) -> str:
    """Return the page. It always contains the notes, and `notes` sets the initial state of their filter."""
    page, style, script = read_page_file("page.html"), read_page_file("style.css"), read_script()
    values = map_strings(_escape_invisible_characters, _build_content(report, notes))
    if get_language() != "en":
        values["translations"] = {text: translate(text) for text in list_page_texts()}
    content = json.dumps(values, separators=(",", ":"))
    # These occur only inside strings. Escaping prevents them from closing the element or forming a CI command.
    for character in "<>&#":
        content = content.replace(character, f"\\u{ord(character):04x}")
    policy = (
        f"default-src 'none'; style-src {_format_csp_hash(style)}; script-src {_format_csp_hash(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return Template(page).substitute(
        policy=policy,
        style=style,
        script=script,
        content=content,
        language=_LANGUAGE_TAGS[get_language()],
        title=escape(translate(TITLE)),
        noscript=escape(translate(NOSCRIPT_TEMPLATE)).format(option="<code>--format markdown</code>"),
    )
