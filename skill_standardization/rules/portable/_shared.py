"""Conditions that checks of several rules have in common."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.core.findings import Problem, Span
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.yaml import Value, iter_duplicate_keys

QUOTE_VALUE = Message("Put the value in quotes.")


def iter_required_string_problems(skill: Skill, name: str) -> Iterator[Problem]:
    """Yield a problem unless the required field `name` is a non-empty string."""
    frontmatter = skill.frontmatter
    if not frontmatter.is_readable or frontmatter.string(name):
        return
    field, span = frontmatter.fields.get(name), frontmatter.place_of(name)
    # Lenient parsers differ on an empty or mistyped value, so only a missing field has a condition per host.
    if field is None:
        yield Problem(span, Message("the required field `{name}` is missing", name=name), condition=f"{name}-missing")
    elif field.value.type in ("null", "string"):
        yield Problem(span, Message("`{name}` is empty", name=name), condition="required-type")
    else:
        yield Problem(span, describe_type_error(name, field.value, ["string"]), QUOTE_VALUE, condition="required-type")


def iter_length_problems(name: str, span: Span, length: int) -> Iterator[Problem]:
    """Yield a problem if `length` exceeds the limit for the required field `name`."""
    if length > (limit := data.load("fields")["lengths"][name]):
        message = Message(
            "`{name}` has {length:,} characters, expected at most {limit:,}", name=name, length=length, limit=limit
        )
        yield Problem(span, message, condition=f"{name}-too-long")


def describe_type_error(name: str, value: Value, expected_types: list[str]) -> Message:
    name, expected = format_code(name), format_list(expected_types, "or")
    return Message("{name} has type {actual}, expected {expected}", name=name, actual=value.type, expected=expected)


def iter_duplicate_key_problems(root: Value | None, condition: str) -> Iterator[Problem]:
    for key in iter_duplicate_keys(root) if root else ():
        yield Problem(key.span, Message("duplicate key {key}", key=format_code(key.text)), condition=condition)
