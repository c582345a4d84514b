"""Validate against an untrusted JSON Schema: with linear-time patterns, a step limit and no external references."""

import json
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from itertools import count
from typing import Any

from jsonschema import Draft3Validator, Draft202012Validator, SchemaError, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from skill_standardization.core.errors import ConfigError
from skill_standardization.core.messages import Message, format_code
from skill_standardization.parsers.json_document import format_syntax_error
from skill_standardization.parsers.user_pattern import compile_user_pattern, has_match

_MAX_STEPS = 20_000
_step_counter: ContextVar[Iterator[int]] = ContextVar("step_counter")


class StepLimitError(Exception):
    """The validation exceeded `_MAX_STEPS` or the recursion limit."""


def _validate_pattern(validator: Any, pattern: str, instance: Any, schema: Any) -> Iterator[ValidationError]:
    if isinstance(instance, str) and not has_match(pattern, instance):
        yield ValidationError(f"{instance!r} does not match {pattern!r}")


def _validate_pattern_properties(validator: Any, patterns: Any, instance: Any, schema: Any) -> Iterator[Any]:
    for key in instance if isinstance(instance, dict) else ():
        for pattern, subschema in patterns.items():
            if has_match(pattern, key):
                yield from validator.descend(instance[key], subschema, path=key, schema_path=pattern)


def _validate_additional_properties(validator: Any, subschema: Any, instance: Any, schema: Any) -> Iterator[Any]:
    patterns = schema.get("patternProperties", ())
    for key in instance if isinstance(instance, dict) else ():
        if key in schema.get("properties", ()) or any(has_match(pattern, key) for pattern in patterns):
            continue
        if subschema is False:
            yield ValidationError(Message("the key {key} is not allowed", key=format_code(key)), path=[key])
        else:
            yield from validator.descend(instance[key], subschema, path=key)


def _add_step_limit(validate_keyword: Callable[..., Any]) -> Callable[..., Any]:
    """Count the calls of `validate_keyword`, since nested references can take exponential time."""

    def validate(*arguments: Any) -> Any:
        if next(_step_counter.get()) > _MAX_STEPS:
            raise StepLimitError
        return validate_keyword(*arguments)

    return validate


def _iter_objects(value: Any) -> Iterator[dict[str, Any]]:
    """Yield each object in `value`. A reference can make any of them a schema."""
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _iter_objects(child)


def _check_references_and_patterns(schema: Any, objects: list[dict[str, Any]]) -> None:
    resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
    for node in objects:
        for reference in (node.get(key) for key in ("$ref", "$dynamicRef", "$recursiveRef")):
            if isinstance(reference, str):
                try:
                    resolver.lookup(reference)
                except Unresolvable:
                    message = Message("the reference {name} is not in the schema file.", name=format_code(reference))
                    raise ConfigError(message) from None
        keys = node.get("patternProperties")
        for pattern in (node.get("pattern"), *(keys if isinstance(keys, dict) else ())):
            if isinstance(pattern, str):
                compile_user_pattern(pattern)
    # jsonschema evaluates this combination with the backtracking `re` module.
    if all(any(key in node for node in objects) for key in ("unevaluatedProperties", "patternProperties")):
        raise ConfigError(
            Message("`unevaluatedProperties` cannot be combined with `patternProperties`; use `additionalProperties`.")
        )


class UserSchema:
    def __init__(self, content: bytes) -> None:
        """Raises ConfigError if `content` is not a supported JSON Schema."""
        try:
            self._validator = _build_validator(json.loads(content))
            self.list_errors({})
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            detail = (
                format_syntax_error(error) if isinstance(error, json.JSONDecodeError) else Message("it is not UTF-8")
            )
            raise ConfigError(Message("cannot parse the schema: {detail}.", detail=detail)) from None
        except SchemaError as error:
            message = Message(
                "the schema is invalid at {path}: {detail}.",
                path=format_code(error.json_path),
                detail=format_code(error.message),
            )
            raise ConfigError(message) from None
        except (StepLimitError, RecursionError):
            raise ConfigError(Message("the schema has a reference cycle, or is too complex.")) from None
        except (ValueError, TypeError, AttributeError, Unresolvable) as error:
            message = Message("the schema is not valid JSON Schema: {detail}.", detail=format_code(str(error)))
            raise ConfigError(message) from None

    def list_errors(self, instance: Any) -> list[tuple[list[str | int], str, str]]:
        """Return the path, keyword and message of each violation in `instance`. Raises StepLimitError."""
        _step_counter.set(count())
        try:
            return [
                (list(error.absolute_path), str(error.validator), error.message)
                for error in self._validator.iter_errors(instance)
            ]
        except RecursionError:
            raise StepLimitError from None


def _build_validator(schema: Any) -> Any:
    base: Any = validators.validator_for(schema, Draft202012Validator)
    if base is Draft3Validator:
        raise ConfigError(Message("JSON Schema draft 3 is not supported; use draft 4 or later."))
    base.check_schema(schema, format_checker=None)
    objects = list(_iter_objects(schema))
    for node in objects:
        # On `$schema`, jsonschema would switch to its own validator class, which uses `re`.
        if isinstance(node.get("$schema"), str):
            del node["$schema"]
    _check_references_and_patterns(schema, objects)
    keywords = base.VALIDATORS | {
        "pattern": _validate_pattern,
        "patternProperties": _validate_pattern_properties,
        "additionalProperties": _validate_additional_properties,
    }
    extend: Any = validators.extend
    # An explicit registry disables the retrieval of remote references.
    return extend(base, {name: _add_step_limit(function) for name, function in keywords.items()})(
        schema, registry=Registry()
    )
