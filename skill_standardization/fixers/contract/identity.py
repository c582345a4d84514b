"""Fixers that copy a value between the frontmatter, `_meta.json` and the changelog."""

import json
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.changelog import find_latest_entry
from skill_standardization.analysis.contract.sections import get_entry
from skill_standardization.analysis.contract.triggers import (
    find_triggers,
    get_declared_triggers,
    has_script_excerpt,
    have_common_trigger,
    list_distinct_texts,
)
from skill_standardization.analysis.declarations import (
    get_declared_list,
    get_declared_text,
    get_declared_version,
    is_in_data_root,
    normalize_version,
    parse_version,
)
from skill_standardization.core.changes import Change, Create
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.contract.declarations import FieldValue, set_field, set_meta
from skill_standardization.fixers.edits import define_fixer, delete_lines, replace_text
from skill_standardization.fixers.field_edits import has_comment
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.meta_json import META_FILE


def _get_meta_triggers(skill: Skill) -> list[str] | None:
    """Return the skill's triggers, or None if they are less reliable than those that `_meta.json` may have."""
    section_triggers = list_distinct_texts(find_triggers(skill).positive)
    triggers = get_declared_triggers(skill) or section_triggers
    if have_common_trigger(section_triggers, skill.meta.get_strings("triggers") or []):
        return None
    return triggers if triggers and not has_script_excerpt(skill, triggers) else None


def _get_meta_value(skill: Skill, key: str) -> FieldValue | None:
    """Return the value for `key` in `_meta.json`, or None if the skill declares no valid one."""
    if key == "triggers":
        return _get_meta_triggers(skill)
    if key == "tags":
        return get_declared_list(skill, key) or None
    if key == "version":
        return get_declared_version(skill)
    if key in ("name", "description") and not skill.frontmatter.string(key):
        return None
    text = get_declared_text(skill, key)
    return None if key == "data_dir" and not is_in_data_root(skill, text or "") else text


@define_fixer("Remove the key", Safety.SAFE)
def remove_key(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, field, root = get_entry(skill), skill.frontmatter.fields[problem.subject], skill.frontmatter.root
    if root and not root.style and not has_comment(skill, field, entry.find_next_line(field.span.end - 1)):
        yield delete_lines(entry, field.span.start, field.span.end)


@define_fixer("Copy the value from `_meta.json`", Safety.SAFE)
def copy_from_meta(skill: Skill, problem: Problem) -> Iterator[Change]:
    name = problem.subject
    if value := skill.meta.get_strings(name) if name == "tags" else skill.meta.get_string(name):
        yield from set_field(skill, name, value)


@define_fixer("Create `_meta.json` from the frontmatter", Safety.SAFE)
def create_meta(skill: Skill, problem: Problem) -> Iterator[Change]:
    values = {key: _get_meta_value(skill, key) for key in data.load("schemas/meta.schema")["required"]}
    if all(values.values()):
        text = json.dumps(values, ensure_ascii=False, indent=2) + "\n"
        yield Create(skill.get_path(META_FILE), text.replace("\n", get_entry(skill).newline).encode())


def _copy_to_meta(skill: Skill, problem: Problem) -> Iterator[Change]:
    if value := _get_meta_value(skill, problem.subject):
        yield from set_meta(skill, problem.subject, value)


add_to_meta = define_fixer("Copy the value from the frontmatter", Safety.SAFE)(_copy_to_meta)
overwrite_meta = define_fixer("Use the frontmatter's value", Safety.UNSAFE)(_copy_to_meta)


@define_fixer("Copy the version from `_meta.json` or the changelog", Safety.SAFE)
def add_version(skill: Skill, problem: Problem) -> Iterator[Change]:
    latest_entry = find_latest_entry(skill)
    version_texts = filter(None, (skill.meta.get_string("version"), latest_entry.version if latest_entry else None))
    versions = set(map(normalize_version, version_texts))
    if len(versions) == 1 and (version := versions.pop()):
        yield from set_field(skill, "version", version)


@define_fixer("Remove the leading `v`", Safety.SAFE)
def remove_v_prefix(skill: Skill, problem: Problem) -> Iterator[Change]:
    source, version = skill.read_source(problem.span.path), problem.replacement
    assert source and version
    if source is skill.entry:
        yield from set_field(skill, "version", version)
    elif source is skill.meta.source:
        yield from set_meta(skill, "version", version)
    elif f"[v{version}]:".lower().encode() not in source.data.lower():  # a link definition requires the `v`
        yield replace_text(source, problem.span.start, problem.span.end, version)


@define_fixer("Use the higher version", Safety.UNSAFE)
def use_higher_version(skill: Skill, problem: Problem) -> Iterator[Change]:
    version, meta_version = get_declared_version(skill), normalize_version(skill.meta.get_string("version"))
    assert version
    if meta_version and parse_version(meta_version) > parse_version(version):
        latest_entry = find_latest_entry(skill)
        if not latest_entry or latest_entry.version != version:  # otherwise the changelog confirms the lower version
            yield from set_field(skill, "version", meta_version)
    elif meta_version or not skill.meta.get_string("version"):
        yield from set_meta(skill, "version", version)


@define_fixer("Use the tags from `_meta.json`", Safety.UNSAFE)
def use_meta_tags(skill: Skill, problem: Problem) -> Iterator[Change]:
    field, tags = skill.frontmatter.declared("tags"), skill.meta.get_strings("tags")
    if not tags:
        yield from set_meta(skill, "tags", get_declared_list(skill, "tags"))
    elif field and not has_comment(skill, field, field.span.end):
        yield from set_field(skill, "tags", tags)
