"""Declare contract checks, and build the problems and messages that several of them have in common."""

from collections.abc import Iterator
from functools import partial

from skill_standardization.analysis.capabilities.evidence import Evidence
from skill_standardization.analysis.contract.guides import is_mentioned_in_entry
from skill_standardization.analysis.contract.sections import Section, find_sections, get_body_start, get_section_title
from skill_standardization.core.findings import Problem, Profile, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.model.skill import Skill
from skill_standardization.rules import registry

check = partial(registry.check, profile=Profile.CONTRACT)


def describe_blank_field(skill: Skill, name: str) -> Message:
    if skill.frontmatter.declared(name):
        return Message("the `{name}` field is empty", name=name)
    return Message("the `{name}` field is missing", name=name)


def format_evidence(skill: Skill, evidence: Evidence) -> Message:
    script = skill.read_source(evidence.span.path)
    assert script
    location = format_code(f"{script.name}:{script.get_line_number(evidence.span.start)}")
    return Message("{code} at {location}", code=format_code(evidence.description), location=location)


def report_inline_sections(sections: list[Section], name: str) -> Iterator[Problem]:
    """Yield one problem for all `sections`, whose text belongs in the file `name`."""
    if sections:
        span, title = sections[0].heading_span, format_code(sections[0].heading.text)
        yield Problem(span, Message("the {title} section belongs in `{name}`", title=title, name=name))


def report_missing_section(skill: Skill, kind: str) -> Iterator[Problem]:
    if not find_sections(skill, kind):
        message = Message("the `## {title}` section is missing", title=get_section_title(skill, kind))
        yield Problem(get_body_start(skill), message)


def build_empty_section_problem(section: Section) -> Problem:
    return Problem(section.heading_span, Message("the {title} section is empty", title=format_code(section.title)))


def build_mismatch_problem(skill: Skill, key: str, value: str, meta_value: str) -> Problem:
    """Return a problem at `key` in `_meta.json`, whose `meta_value` differs from the frontmatter's `value`."""
    values = {"actual": format_code(meta_value.strip() or '""'), "expected": format_code(value)}
    message = Message("`{key}` is {actual} in `_meta.json`, but {expected} in the frontmatter", key=key, **values)
    return Problem(skill.meta.get_span(key), message)


def build_missing_file_problem(skill: Skill, name: str) -> Problem:
    return Problem(Span(skill.entry_path), Message("`{name}` is missing", name=name), subject=name)


def report_unmentioned_files(skill: Skill, names: list[str]) -> Iterator[Problem]:
    """Yield one problem if some of `names` exist, but `SKILL.md` mentions none of them."""
    names = [name for name in names if name in skill.files]
    if names and not any(is_mentioned_in_entry(skill, name) for name in names):
        message = Message("`SKILL.md` does not mention {name}", name=format_code(names[0]))
        yield Problem(get_body_start(skill), message, subject=names[0])
