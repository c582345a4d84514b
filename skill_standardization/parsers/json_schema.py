"""Validate JSON values against the schemas in data/schemas, and describe the errors."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, cast

from jsonschema import Draft202012Validator

from skill_standardization import data
from skill_standardization.core.messages import Message, add_suggestion, format_code, format_list

_TYPE_NAMES = {
    "array": Message("a list"),
    "object": Message("a table"),
    "integer": Message("an integer"),
    "boolean": Message("true or false"),
    "string": Message("a string"),
    "null": Message("null"),
}


class SchemaError(NamedTuple):
    keyword: str
    path: tuple[str | int, ...]
    message: str


@cache
def _load_validator(name: str) -> Draft202012Validator:
    return Draft202012Validator(data.load(f"schemas/{name}.schema"))


def iter_schema_errors(value: Any, schema_name: str) -> Iterator[SchemaError]:
    for error in _load_validator(schema_name).iter_errors(value):
        keyword, path = str(error.validator), tuple(error.absolute_path)
        expected: Any = error.validator_value
        instance: Any = error.instance
        field = format_code(".".join(map(str, path))) if path else Message("the top level")
        if keyword == "additionalProperties":
            known_keys = cast("Any", error.schema)["properties"]
            for key in (key for key in instance if key not in known_keys):
                message = Message("unknown key {key} in {field}.", key=format_code(key), field=field)
                yield SchemaError(keyword, (*path, key), add_suggestion(message, key.lower(), known_keys))
            continue
        if keyword == "enum":
            text = instance if isinstance(instance, str) else json.dumps(instance, default=str)
            message = Message("{field} cannot be {value}.", field=field, value=format_code(text))
            hint = Message(" Use {choices}.", choices=format_list(map(format_code, expected), "or", 12))
            message = add_suggestion(message, text.lower(), expected, 0.6, fallback=hint)
        elif keyword == "type":
            names = (_TYPE_NAMES.get(name, name) for name in ([expected] if isinstance(expected, str) else expected))
            message = Message("{field} must be {types}.", field=field, types=format_list(names, "or"))
        else:
            message = Message("in {field}, {detail}.", field=field, detail=error.message[:200])
        yield SchemaError(keyword, path, message)
