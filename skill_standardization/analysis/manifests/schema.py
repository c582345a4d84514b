"""Validate a manifest against its schema in data/manifests.json.

A schema has these keywords of JSON Schema: `type`, `required`, `properties`, `items`, `maxItems`, `maxLength` and
`pattern`. It adds `values` (the schema of every member), `extends` (a key of `definitions`), `reserved` (forbidden
strings), `variants` (the required keys for each value of one key) and `severity`, which descendants inherit.
"""

import re
from collections.abc import Iterator
from typing import Any

from skill_standardization import data
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.parsers.json_document import JsonNode

_TYPE_TITLES = {
    "object": Message("an object"),
    "array": Message("an array"),
    "string": Message("a string"),
    "boolean": Message("a boolean"),
    "number": Message("a number"),
    "null": Message("null"),
}


def validate_node(node: JsonNode, schema: dict[str, Any], severity: Severity = Severity.ERROR) -> Iterator[Problem]:
    severity = Severity(schema.get("severity", severity))
    if "type" in schema and node.type not in schema["type"]:
        expected = format_list((_TYPE_TITLES[name] for name in schema["type"] if name != "null"), "or")
        message = Message(
            "{key} is {actual}, expected {expected}",
            key=format_code(node.label),
            actual=_TYPE_TITLES[node.type],
            expected=expected,
        )
        yield Problem(node.key_span, message, severity=severity)
        return
    if "extends" in schema:
        yield from validate_node(node, data.load("manifests")["definitions"][schema["extends"]], severity)
    if node.type == "object":
        yield from _validate_object(node, schema, severity)
    for message in _iter_value_errors(node, schema):
        yield Problem(node.key_span, message, severity=severity)
    child_schema = schema.get("items" if node.type == "array" else "values")
    for child in node.iter_children() if child_schema else ():
        yield from validate_node(child, child_schema or {}, severity)


def _iter_value_errors(node: JsonNode, schema: dict[str, Any]) -> Iterator[Message]:
    if node.type == "array" and len(node.value) > schema.get("maxItems", len(node.value)):
        yield Message(
            "{key} has {count:,} items, expected at most {limit}",
            key=format_code(node.label),
            count=len(node.value),
            limit=schema["maxItems"],
        )
    if node.type != "string":
        return
    if len(node.text) > schema.get("maxLength", len(node.text)):
        yield Message(
            "{key} has {count:,} characters, expected at most {limit}",
            key=format_code(node.label),
            count=len(node.text),
            limit=schema["maxLength"],
        )
    if "pattern" in schema and not re.fullmatch(schema["pattern"], node.text):
        yield Message(
            "{key} is {value}, expected a match of `{pattern}`",
            key=format_code(node.label),
            value=format_code(node.text),
            pattern=schema["pattern"],
        )
    if node.text in schema.get("reserved", ()):
        yield Message("the name {name} is reserved for the host's vendor", name=format_code(node.text))


def _validate_object(node: JsonNode, schema: dict[str, Any], severity: Severity) -> Iterator[Problem]:
    required_keys = schema.get("required", [])
    if (variants := schema.get("variants")) and (variant := node.get(variants["key"])):
        required_keys = required_keys + variants["required"].get(variant.text, [])
        if variant.text not in variants["required"]:
            message = Message(
                "{key} is {value}, expected {expected}",
                key=format_code(variant.label),
                value=format_code(variant.text) if variant.text else _TYPE_TITLES[variant.type],
                expected=format_list(map(format_code, variants["required"]), "or"),
            )
            # A later version of the host may add a variant.
            yield Problem(variant.span, message, severity=Severity.WARNING)
    for key in required_keys:
        if key not in node.value:
            label = format_code(f"{node.label}.{key}".removeprefix("."))
            span = node.key_span._replace(end=node.key_span.start + 1) if node.key_span == node.span else node.key_span
            yield Problem(span, Message("the required key {key} is missing", key=label), severity=severity, subject=key)
    for key, child_schema in schema.get("properties", {}).items():
        if child := node.get(key):
            yield from validate_node(child, child_schema, severity)
