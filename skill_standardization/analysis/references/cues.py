"""Search the text around a path for the natural-language cues in data/cues.json."""

import re
from functools import cache
from typing import Any

from skill_standardization import data
from skill_standardization.core.findings import Span
from skill_standardization.parsers.document import Document


@cache
def compile_cue(name: str, for_bytes: bool = False) -> re.Pattern[Any]:
    """Compile the cue `name`, whose regular expression is stored as a list of fragments."""
    expression = "".join(data.load("cues")[name])
    return re.compile(expression.encode()) if for_bytes else re.compile(expression)


def has_cue(name: str, text: str | bytes) -> bool:
    return compile_cue(name, isinstance(text, bytes)).search(text) is not None


def get_surrounding_sentence(document: Document, start: int, end: int) -> tuple[str, str]:
    return document.get_text_before(start).rpartition(". ")[2], document.get_text_after(end).partition(". ")[0]


def is_example_or_optional(document: Document, span: Span) -> bool:
    """Return whether the sentence around `span` presents the path as an example or as possibly missing."""
    before, after = get_surrounding_sentence(document, span.start, span.end)
    return has_cue("example", before) or has_cue("optional", f"{before} {after}")


def is_example_link(document: Document, span: Span) -> bool:
    """Return whether the link at `span` is presented as an example, or `document` is a page of examples."""
    before, _ = get_surrounding_sentence(document, span.start, span.end)
    return has_cue("example-document", document.name) or has_cue("example", before)
