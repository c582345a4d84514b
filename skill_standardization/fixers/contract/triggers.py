"""Copy triggers between the frontmatter and the Triggers section."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.prose import detect_skill_language
from skill_standardization.analysis.contract.sections import get_entry, get_section_title, list_sections
from skill_standardization.analysis.contract.triggers import (
    find_triggers,
    get_declared_triggers,
    has_script_excerpt,
    have_common_trigger,
    list_distinct_texts,
)
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.contract.declarations import set_field
from skill_standardization.fixers.edits import define_fixer, insert_lines
from skill_standardization.model.skill import Skill


@define_fixer("Create the Triggers section from the trigger fields", Safety.UNSAFE, changes_structure=True)
def build_triggers_section(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, language = get_entry(skill), detect_skill_language(skill)
    positive, negative = get_declared_triggers(skill), get_declared_triggers(skill, "trigger_negative")
    if (
        not negative
        or len(set(positive)) < skill.settings.thresholds["triggers"]
        or has_script_excerpt(skill, positive)
    ):
        return
    text = f"## {get_section_title(skill, 'triggers')}\n"
    for polarity, items in (("positive", positive), ("negative", negative)):
        label = data.load("contract/triggers")[polarity][language][0] + ("：" if language == "zh" else ":")
        text += f"\n**{label}**\n\n" + "".join(f"- {' '.join(item.split())}\n" for item in items)
    next_section = next((section for section in list_sections(skill) if section.kind != "constraints"), None)
    offset = entry.find_line(next_section.heading.start).start if next_section else len(entry.data)
    separator = "" if entry.data.endswith((b"\n\n", b"\n\r\n"), 0, offset) else "\n"
    yield from insert_lines(entry, offset, f"{separator}{text}\n" if next_section else separator + text)


@define_fixer("Copy the triggers from the Triggers section", Safety.SAFE)
def copy_section_triggers(skill: Skill, problem: Problem) -> Iterator[Change]:
    name, triggers = problem.subject, find_triggers(skill)
    texts = list_distinct_texts(triggers.positive if name == "trigger" else triggers.negative)
    if has_script_excerpt(skill, texts):
        return
    meta_triggers = skill.meta.get_strings("triggers")
    if name == "trigger" and meta_triggers and not have_common_trigger(texts, meta_triggers):
        return  # the field would conflict with `_meta.json`
    edits = list(set_field(skill, name, texts))
    # Under `metadata` a list is one string, so items that contain commas are separated by `|`.
    if not edits and not any("|" in text for text in texts):
        edits = list(set_field(skill, name, " | ".join(texts)))
    yield from edits
