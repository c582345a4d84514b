"""Declare the data directory."""

from collections.abc import Iterator

from skill_standardization.analysis.declarations import (
    get_contract_name,
    get_data_root,
    get_declared_text,
    is_in_data_root,
)
from skill_standardization.analysis.names import is_valid_name
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.contract.declarations import set_field, set_meta
from skill_standardization.fixers.edits import define_fixer
from skill_standardization.fixers.field_edits import set_value
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document


def _choose_data_dir(skill: Skill) -> str | None:
    """Return a valid `data_dir` from the frontmatter or `_meta.json`, or else the default."""
    for value in (get_declared_text(skill, "data_dir"), skill.meta.get_string("data_dir")):
        if value and is_in_data_root(skill, value):
            return value
    return f"{get_data_root(skill)}/data/" if is_valid_name(get_contract_name(skill)) else None


@define_fixer("Declare the data directory", Safety.SAFE)
def add_data_dir(skill: Skill, problem: Problem) -> Iterator[Change]:
    if value := _choose_data_dir(skill):
        yield from set_field(skill, "data_dir", value)


@define_fixer("Declare `external_data_dir: true`", Safety.SAFE)
def add_external_flag(skill: Skill, problem: Problem) -> Iterator[Change]:
    if is_in_data_root(skill, get_declared_text(skill, "data_dir") or ""):
        yield from set_field(skill, "external_data_dir", True)


@define_fixer("Set `data_dir` to a path in the data root", Safety.UNSAFE)
def relocate_data_dir(skill: Skill, problem: Problem) -> Iterator[Change]:
    source, value = skill.read_source(problem.span.path), _choose_data_dir(skill)
    if value and not isinstance(source, Document):
        yield from set_meta(skill, "data_dir", value)
    elif value and isinstance(source, Document) and (field := source.frontmatter.declared("data_dir")):
        yield set_value(source, field.value, value)


@define_fixer("Copy `data_dir` from the frontmatter", Safety.UNSAFE)
def copy_data_dir(skill: Skill, problem: Problem) -> Iterator[Change]:
    yield from set_meta(skill, "data_dir", get_declared_text(skill, "data_dir") or "")
