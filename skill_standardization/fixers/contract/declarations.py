"""Set a contract field in the frontmatter or in `_meta.json`."""

import json
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.permission_statements import can_declare
from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.edits import define_fixer, insert_text, replace_text
from skill_standardization.fixers.field_edits import (
    add_to_metadata,
    add_top_level_field,
    format_yaml_string,
    quote_string,
    replace_value,
    set_value,
)
from skill_standardization.model.skill import Skill

FieldValue = str | bool | list[str]


def _format_metadata_value(value: FieldValue) -> str | None:
    """Return `value` as a string for `metadata`, or None for a list with a comma in an item."""
    if isinstance(value, list):
        return None if any("," in item or "，" in item for item in value) else ", ".join(value)
    return json.dumps(value) if isinstance(value, bool) else value


def _format_yaml_value(value: FieldValue) -> str:
    if isinstance(value, list):
        return f"[{', '.join(quote_string(item) if ',' in item else format_yaml_string(item) for item in value)}]"
    return json.dumps(value) if isinstance(value, bool) else format_yaml_string(value)


def set_field(skill: Skill, name: str, value: FieldValue) -> Iterator[Edit]:
    """Set the field `name`. A new field is added at the top level if other contract fields are, else to `metadata`."""
    entry, frontmatter, definitions = skill.entry, skill.frontmatter, data.load("fields")
    if entry is None or not frontmatter.is_readable:
        return
    field, text = frontmatter.declared(name), _format_metadata_value(value)
    prefers_top_level = name in definitions["open"] or any(key in frontmatter.fields for key in definitions["contract"])
    is_top_level = name in frontmatter.fields if field else prefers_top_level
    if not is_top_level and text is None:
        return
    if field is None:
        line = f"{name}: {_format_yaml_value(value if is_top_level else text or '')}"
        yield from add_top_level_field(entry, line) if is_top_level else add_to_metadata(entry, line)
    elif isinstance(value, str) or not is_top_level:
        yield set_value(entry, field.value, text or "")
    else:
        yield replace_value(entry, field.value, _format_yaml_value(value))


def set_meta(skill: Skill, key: str, value: FieldValue) -> Iterator[Edit]:
    """Set the member `key` of `_meta.json`, and preserve the rest of the file's text."""
    source, members = skill.meta.source, skill.meta.members
    if source is None or not members:
        return
    text = json.dumps(value, ensure_ascii=source.data.isascii() and b"\\u" in source.data)
    if key in members:
        yield replace_text(source, members[key].value.start, members[key].value.end, text)
        return
    last_member = max(members.values())
    indent = source.get_text_before(last_member.key.start)
    separator = " " if indent.strip() else f"\n{indent}"
    yield insert_text(source, last_member.value.end, f",{separator}{json.dumps(key)}: {text}")


@define_fixer("Set the field to the result of the script scan", Safety.UNSAFE)
def declare_scan_result(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Set the field `problem.subject`. There is no `problem.replacement` if the capability scan is inconclusive.

    If `references/permissions.md` states another value, its reasons are also outdated, and only the author can rewrite
    them.
    """
    if (text := problem.replacement) and can_declare(skill, problem.subject, text):
        yield from set_field(skill, problem.subject, {"true": True, "false": False}.get(text, text))
