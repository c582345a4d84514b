"""Render an inspection as text."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from skill_standardization.core.messages import Message, format_list, join_messages, pluralize
from skill_standardization.report.common import indent, make_printable

_MAX_ITEM_COUNT = 8
_MAX_ITEM_LENGTH = 110


def _iter_truncated_items(items: list[str], width: int) -> Iterator[str]:
    for item in items[:_MAX_ITEM_COUNT]:
        yield indent(item if len(item) <= _MAX_ITEM_LENGTH else item[: _MAX_ITEM_LENGTH - 1] + "…", width)
    if (omitted_count := len(items) - _MAX_ITEM_COUNT) > 0:
        yield indent(Message("and {count} more; --format json lists them all", count=omitted_count), width)


def _format_evidence(item: dict[str, Any], directory: str) -> str:
    return f"{item['path'].removeprefix(directory + '/')}:{item['line']}  {item['what']}"


def _iter_change_lines(since: dict[str, Any], directory: str) -> Iterator[str]:
    if since["existed"]:
        yield Message("Since {revision}", revision=since["revision"])
    else:
        yield Message("Since {revision}, where the skill did not exist", revision=since["revision"])
    if gained := since["gained"]:
        yield indent(Message("added capabilities: {names}", names=", ".join(gained)))
    if lost := since["lost"]:
        yield indent(Message("removed capabilities: {names}", names=", ".join(lost)))
    if tools := since["new_allowed_tools"]:
        yield indent(Message("newly allowed tools: {names}", names=", ".join(tools)))
    for item in since["new_evidence"]:
        yield indent(Message("new {name}: {detail}", name=item["category"], detail=_format_evidence(item, directory)))
    if not since["new_evidence"] and not tools:
        yield indent(Message("the scan detected nothing new"))


def _iter_layer_lines(name: str, layer: dict[str, Any]) -> Iterator[str]:
    yield f"{name} {layer['title']}"
    for key, value in layer["declared"].items():
        if isinstance(value, list) and value and key != "tags":
            yield f"  {key}:"
            yield from _iter_truncated_items(value, 4)
        elif value not in (None, []):
            text = ", ".join(value) if key == "tags" else json.dumps(value) if isinstance(value, bool) else value
            yield from _iter_truncated_items([f"{key}: {' '.join(text.split())}"], 2)
    if layer["gaps"]:
        yield indent(Message("not declared: {names}", names=format_list(layer["gaps"])))


def _iter_coverage_lines(constraints: list[dict[str, Any]], enforced: int, share: float | None) -> Iterator[str]:
    if not constraints:
        yield Message("Contract coverage: no hard constraint was found in a Constraints or Hard rules section")
        return
    total = pluralize("{count:,} hard constraint", "{count:,} hard constraints", len(constraints))
    values = {"count": enforced, "total": total, "share": share}
    yield Message("Contract coverage: {count} of {total} with a checkpoint ({share:.0%})", **values)
    yield from _iter_truncated_items([f"[{row['checkpoint'] or 'none'}] {row['text']}" for row in constraints], 2)


def _iter_capability_lines(inspection: dict[str, Any]) -> Iterator[str]:
    weights = {key: weight or Message("none") for key, weight in inspection["permission_weight"].items()}
    yield Message("Capabilities: computed permission weight {computed}, declared {declared}", **weights)
    for row in inspection["capabilities"]:
        status = Message("detected") if row["evidence"] else Message("not detected")
        if row["declared"] is not None:
            status = Message("{status}, declared {value}", status=status, value=json.dumps(row["declared"]))
        yield join_messages([f"  {row['category']}:", status])
        yield from _iter_truncated_items([_format_evidence(item, inspection["path"]) for item in row["evidence"]], 4)


def render_inspection(inspection: dict[str, Any]) -> str:
    path, tokens, name = inspection["path"], inspection["tokens"], inspection["name"] or Message("Unnamed skill")
    hosts = (f"  {row['host']:14}{row['verdict']:9}{'; '.join(row['reasons'][:3])}" for row in inspection["hosts"])
    sections: list[Iterable[str]] = [
        [Message("{name} ({path}, {profile} profile)", name=name, path=path, profile=inspection["profile"])],
        _iter_change_lines(inspection["since"], path) if inspection["since"] else [],
        [line for item in inspection["layers"].items() for line in _iter_layer_lines(*item)],
        _iter_coverage_lines(**inspection["coverage"]),
        _iter_capability_lines(inspection),
        [Message("Hosts"), *map(str.rstrip, hosts)],
        [Message("Estimated tokens: {listing:,} listing, {body:,} body, {references:,} references", **tokens)],
        [Message("Not checked: {path}: {reason}", **entry) for entry in inspection["not_checked"]],
    ]
    return "\n\n".join("\n".join(map(make_printable, section)) for section in sections if section)
