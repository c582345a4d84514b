"""Render the list of checks, and the explanation of one check."""

import textwrap
from itertools import groupby
from typing import Any

from skill_standardization import data
from skill_standardization.commands.notices import Notice
from skill_standardization.core.messages import Message, format_code, format_list, localize
from skill_standardization.report.common import FIX_COMMANDS
from skill_standardization.report.formats.json import dump_json
from skill_standardization.rules.registry import HOUSE_RULE, Check


def _format_rule_heading(check: Check) -> str:
    origin = Message("House rules") if check.rule == HOUSE_RULE else Message("From a plugin")
    title = data.load("rules").get(check.rule, {"title": origin})["title"]
    title = localize(title)
    return f"{check.rule} {title} ({check.layer})"


def serialize_check(check: Check | Notice) -> dict[str, Any]:
    fields = "rule", "layer", "severity", "profile", "fix", "title"
    return {"check": check.id, **{name: getattr(check, name) for name in fields}}


def render_rules_text(checks: list[Check]) -> str:
    width, lines = max(len(check.id) for check in checks), []
    for heading, group in groupby(checks, _format_rule_heading):
        lines.append(heading)
        for check in group:
            lines.append(
                f"  {check.id:{width}}  {check.severity:7}  {check.profile:8}  {check.fix:6}  {localize(check.title)}"
            )
    return "\n".join(lines) + "\n"


def render_rules_json(checks: list[Check]) -> str:
    return dump_json(list(map(serialize_check, checks)))


def _format_option(name: str) -> str:
    table, _, key = name.partition(".")
    if table == "thresholds":
        return Message("{name} (default: {value})", name=format_code(name), value=data.load(table)[key])
    return format_code(name)


def render_explanation(check: Check) -> str:
    heading = Message("{check}: {severity}, {profile} profile, layer {layer}, {fix} fix", **serialize_check(check))
    paragraphs = [*check.explanation.split("\n\n"), Message("To fix: {guidance}", guidance=localize(check.guidance))]
    if check.contract_severity:
        paragraphs.insert(-1, Message("Its severity under the contract is {name}.", name=check.contract_severity))
    if check.fixer:
        command, title = FIX_COMMANDS[check.fixer.safety], check.fixer.title
        paragraphs.append(Message("With `{command}`, if unambiguous: {title}.", command=command, title=title))
    if check.options:
        paragraphs.append(Message("Options: {names}.", names=format_list(map(_format_option, check.options))))
    return "\n\n".join([heading, *(textwrap.fill(paragraph, 79) for paragraph in paragraphs)]) + "\n"
