"""Recognize the deletion of a script's own temporary files."""

import re

from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

_TEMPORARY_NAME = compile_lazily(
    r"(?i)(?<![a-z])(?:te?mp(?:dir|file)?|mk[sd]?temp|temporary|(?:py)?cache|lock|pid|flag|done|aux|resume|incomplete)(?![a-z])"
)
_IDENTIFIER = compile_lazily(r"[A-Za-z_]\w*+")
_COMMENT = compile_lazily(r"\s(?:#|//) .*")
_MAX_LOOKBEHIND_BYTES = 600


def is_cleanup(script: Source, offset: int) -> bool:
    """Return whether the deletion at `offset`, or a nearby assignment to its variable, names a temporary file."""
    line = script.find_line(offset)
    statement = _COMMENT.sub("", script.get_text_after(line.start))
    context = script.text(script.align_offset(max(line.start - _MAX_LOOKBEHIND_BYTES, 0)), line.start)
    texts = [statement]
    for name in set(_IDENTIFIER.findall(statement)):
        texts += re.findall(rf"(?m)^[ \t]*+(?:const |let |local )?{name} ?=(?!=)([^#\n]*)", context)[-1:]
    return any(map(_TEMPORARY_NAME.search, texts))
