"""House rules about the frontmatter."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from skill_standardization.core.findings import Problem, Span
from skill_standardization.core.messages import Message, format_code, format_list, join_messages
from skill_standardization.core.secrets import redact
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.frontmatter import Frontmatter
from skill_standardization.parsers.user_pattern import compile_user_pattern, has_match
from skill_standardization.parsers.yaml import Value
from skill_standardization.rules.house.definition import RuleDefinition


def _find_value(frontmatter: Frontmatter, keys: Iterable[str | int]) -> tuple[Value | None, Span]:
    """Return the value at the path `keys`, and the span of the last key or item on that path that exists."""
    source = frontmatter.source
    value, span = frontmatter.root, source.span(source.text_start, source.text_start)
    for key in keys:
        if value and isinstance(key, int):
            value = value.children[key]
            span = value.span
        elif value and (field := value.get(str(key))):
            value, span = field.value, field.key.span
        else:
            return None, span
    return value, span


def _convert_to_json(value: Value) -> Any:
    if value.type == "map":
        return {field.name: _convert_to_json(field.value) for field in value.fields}
    if value.type == "list":
        return list(map(_convert_to_json, value.children))
    if value.type == "number":
        # JSON has no infinity, and jsonschema's arithmetic overflows on it. Such a number stays a string.
        with suppress(ValueError, OverflowError):
            is_integer = value.text.startswith(("0x", "0o")) or value.text.lstrip("+-").isdigit()
            number = int(value.text, 0 if value.text[1:2].isalpha() else 10) if is_integer else float(value.text)
            if math.isfinite(number):
                return number
    return {"null": None, "boolean": value.text.lower() == "true"}.get(value.type, value.text)


def _iter_value_problems(value: Value, name: str, choices: list[str], pattern: str | None) -> Iterator[Problem]:
    for item in value.children if value.type == "list" else [value]:
        text = item.text.lower() if item.type == "boolean" else item.text.strip()
        actual = format_code(text) if item.is_scalar else Message("a nested value")
        if choices and (not item.is_scalar or text not in choices):
            expected = format_list(map(format_code, choices), "or")
            message = Message("{name} has {actual}; expected {expected}", name=name, actual=actual, expected=expected)
        elif pattern and (not item.is_scalar or not has_match(pattern, text)):
            message = Message(
                "{name} has {actual}; expected a match of {pattern}",
                name=name,
                actual=actual,
                pattern=format_code(pattern),
            )
        else:
            continue
        yield Problem(item.span, message, cause="value")


def build_field_rule(entry: Mapping[str, Any]) -> RuleDefinition:
    name, pattern = format_code(entry["field"]), entry.get("matches")
    choices = [choice if isinstance(choice, str) else str(choice).lower() for choice in entry.get("one-of", ())]
    title = Message("The field {name} is missing or empty.", name=name)
    guidance = [Message("Set {name} in the frontmatter.", name=name)]
    if choices:
        guidance.append(Message("Use {choices}.", choices=format_list(map(format_code, choices), "or", len(choices))))
    if pattern:
        compile_user_pattern(pattern)
        guidance.append(Message("Use a value that matches {pattern}.", pattern=format_code(pattern)))
    if choices or pattern:
        title = Message("The field {name} is missing or has a value that is not allowed.", name=name)

    def find_problems(skill: Skill) -> Iterator[Problem]:
        if not skill.frontmatter.is_readable:
            return
        value, span = _find_value(skill.frontmatter, entry["field"].split("."))
        if value is None:
            yield Problem(span, Message("the required field {name} is missing", name=name))
        elif value.type == "null" or not (value.children or value.text.strip()):
            yield Problem(span, Message("the required field {name} is empty", name=name))
        else:
            yield from _iter_value_problems(value, name, choices, pattern)

    return RuleDefinition(title, join_messages(guidance), find_problems)


def build_schema_rule(entry: Mapping[str, Any]) -> RuleDefinition:
    from skill_standardization.parsers.user_schema import StepLimitError, UserSchema

    schema, name = UserSchema(entry["schema-content"]), format_code(entry["schema"])

    def find_problems(skill: Skill) -> Iterator[Problem]:
        frontmatter = skill.frontmatter
        if not frontmatter.is_readable:
            return
        try:
            errors = schema.list_errors(_convert_to_json(frontmatter.root) if frontmatter.root else {})
        except StepLimitError:
            errors = [([], "", Message("the validation exceeds the step limit"))]
        for keys, keyword, detail in errors:
            field = format_code(".".join(map(str, keys))) if keys else Message("the frontmatter")
            # jsonschema quotes the whole value before it states the violation.
            text = " ".join(redact(detail).split())
            text = text if len(text) <= 160 else f"{text[:60]}…{text[-100:]}"
            message = Message("{field} violates {schema}: {detail}", field=field, schema=name, detail=text)
            cause = None if keyword == "required" else f"{keys} {keyword}"
            yield Problem(_find_value(frontmatter, keys)[1], message, subject=f"{keys} {detail}", cause=cause)

    title = Message("The frontmatter violates the JSON Schema {name}.", name=name)
    return RuleDefinition(title, Message("Make the frontmatter conform to {name}.", name=name), find_problems)
