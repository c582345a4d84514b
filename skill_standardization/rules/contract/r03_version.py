"""R-03: the version."""

from collections.abc import Iterator

from skill_standardization.analysis.declarations import get_declared_version, is_blank
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.contract.identity import add_version
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check, describe_blank_field


@check(
    "R-03/missing",
    Severity.ERROR,
    guidance="Add a `version` field, such as `version: 1.0.0`, at the top level or under `metadata`.",
    fixer=add_version,
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must declare `version`.

    Without a version, users cannot determine which of two copies is newer.
    """
    if skill.frontmatter.is_readable and is_blank(skill, "version"):
        yield Problem(skill.frontmatter.place_of("version"), describe_blank_field(skill, "version"))


@check("R-03/format", Severity.ERROR, guidance="Change the version to MAJOR.MINOR.PATCH, such as `1.0.0`.")
def check_format(skill: Skill) -> Iterator[Problem]:
    """The version must have the format MAJOR.MINOR.PATCH.

    Other formats cannot be compared or incremented.

    R-10/v-prefix reports a leading `v`.
    """
    field = skill.frontmatter.declared("version")
    if field and not is_blank(skill, "version") and not get_declared_version(skill):
        value = format_code(field.value.text) if field.value.is_scalar else Message("a {type}", type=field.value.type)
        yield Problem(field.span, Message("the version is {value}, expected MAJOR.MINOR.PATCH", value=value))
