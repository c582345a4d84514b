"""Edits to frontmatter fields. They splice text, and never serialize the document again."""

import json
from collections.abc import Iterator

from skill_standardization.core.changes import Edit
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import insert_text, replace_text
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.yaml import Field, Value, infer_scalar_type

_PLAIN_SCALAR = compile_lazily(r"(?:\w|\.\.?/)(?:[\w./()+,;-]| (?! ))*+(?<! )")
# Scalars that YAML 1.1 parses as a boolean, a number or a date.
_YAML_1_1_NON_STRING = compile_lazily(
    r"(?i)y|n|yes|no|on|off|[\d_,]+(?:\.[\d_]*)?|0b[01_]+|\d{4}-\d\d?-\d\d?(?:[Tt ].*)?"
)
_COMMENTED_HEADER = compile_lazily(r"[|>][-+\d]*([ \t]+#[^\r\n]*)")


def quote_string(text: str) -> str:
    """Double-quote `text`. Escape invisible characters and `---`, at which some hosts end the frontmatter."""
    escaped = json.dumps(text, ensure_ascii=False).replace("---", "-\\x2d-")
    return "".join(char if char.isprintable() or char in "\u00a0\u3000" else f"\\U{ord(char):08x}" for char in escaped)


def format_yaml_string(text: str) -> str:
    """Return `text` as a plain scalar if every parser reads that as the same string, otherwise double-quoted."""
    is_plain = _PLAIN_SCALAR.fullmatch(text) and "---" not in text and not _YAML_1_1_NON_STRING.fullmatch(text)
    return text if is_plain and infer_scalar_type(text) == "string" else quote_string(text)


def set_value(document: Document, value: Value, text: str) -> Edit:
    """Replace `value` with the string `text`, keeping its quoting style."""
    if value.style == "'" and "'" not in text and text.isprintable():
        return replace_value(document, value, f"'{text}'")
    return replace_value(document, value, quote_string(text) if value.style == '"' else format_yaml_string(text))


def replace_value(document: Document, value: Value, yaml: str) -> Edit:
    _, start, end = value.span
    if value.style == "" and not value.is_scalar:  # a block list starts on the next line
        start = len(document.data[:start].rstrip())
    elif value.style in ("|", ">") and (header := _COMMENTED_HEADER.match(document.text(start, end))):
        yaml += header[1]
    return replace_text(document, start, end, f" {yaml}" if document.data[start - 1 : start] == b":" else yaml)


def has_comment(skill: Skill, field: Field, end: int) -> bool:
    """Return whether the text from the start of `field` to `end` contains a `#` outside a scalar."""
    text = skill.frontmatter.source.text(field.span.start, end)
    return text.count("#") > sum(part.text.count("#") for part in field.value.walk())


def find_field(skill: Skill, offset: int) -> Field | None:
    """Return the frontmatter field, at any depth, whose key starts at `offset`."""
    values = skill.frontmatter.root.walk() if skill.frontmatter.root else ()
    return next((field for value in values for field in value.fields if field.key.span.start == offset), None)


def add_top_level_field(document: Document, line: str, first: bool = False) -> Iterator[Edit]:
    block, root = document.frontmatter.block, document.frontmatter.root
    if block and document.frontmatter.is_readable and not (root and root.style):
        indent = document.get_text_before(root.span.start) if root else ""
        if not indent.strip():
            yield insert_text(document, block.start if first else block.end, f"{indent}{line}\n")


def add_to_metadata(document: Document, line: str) -> Iterator[Edit]:
    metadata = document.frontmatter.fields.get("metadata")
    if metadata is None:
        # The engine applies equal edits once, so several fixes can each yield this line.
        for header in add_top_level_field(document, "metadata:"):
            yield header
            yield from add_top_level_field(document, f"  {line}")
    elif metadata.value.type == "map" and not metadata.value.style:
        indent = document.get_text_before(metadata.value.span.start)
        yield insert_text(document, document.find_next_line(metadata.value.span.end - 1), f"{indent}{line}\n")
    elif metadata.value.type == "null" and not metadata.value.text:
        yield insert_text(document, document.find_next_line(metadata.key.span.end), f"  {line}\n")
