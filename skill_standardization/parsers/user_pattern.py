"""Compile a regular expression from the configuration with RE2, which searches in linear time."""

import re
from functools import lru_cache
from typing import Any

from skill_standardization.core.errors import ConfigError
from skill_standardization.core.messages import Message, format_code


def _encode(text: str) -> bytes:
    return text.encode(errors="replace")  # a YAML or JSON escape can produce a lone surrogate


@lru_cache(maxsize=256)
def compile_user_pattern(pattern: str) -> Any:
    """Return an RE2 object that searches UTF-8 bytes. Raises ConfigError if `pattern` is invalid."""
    import re2

    options = re2.Options()
    options.log_errors = False
    # Python and JSON Schema write a code point as `\\uXXXX`, and RE2 as `\\x{XXXX}`.
    translated = re.sub(
        r"\\u([0-9A-Fa-f]{4})|\\.", lambda match: rf"\x{{{match[1]}}}" if match[1] else match[0], pattern
    )
    try:
        return re2.compile(_encode(translated), options)
    except re2.error as error:
        detail = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        message = Message(
            "{pattern} is not a valid RE2 pattern ({detail}). RE2 has no lookaround and no backreferences.",
            pattern=format_code(pattern),
            detail=format_code(detail),
        )
        raise ConfigError(message) from None


def has_match(pattern: str, text: str) -> bool:
    return compile_user_pattern(pattern).search(_encode(text)) is not None
