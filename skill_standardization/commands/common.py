"""String helpers that several commands share."""

from collections.abc import Callable
from typing import Any


def contains_surrogates(argument: str) -> bool:
    """Return whether a command-line `argument` had bytes that are invalid in the file system encoding."""
    return any("\ud800" <= character <= "\udfff" for character in argument)


def map_strings(function: Callable[[str], str], value: Any) -> Any:
    """Return a copy of the JSON-like `value`, with `function` applied to each string except the keys."""
    if isinstance(value, dict):
        return {key: map_strings(function, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(function, item) for item in value]
    return function(value) if isinstance(value, str) else value
