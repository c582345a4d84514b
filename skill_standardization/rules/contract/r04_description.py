"""R-04: the contract's additional requirements for the description."""

import re
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.declarations import get_declared_version
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check


@check(
    "R-04/contract-length",
    Severity.WARNING,
    guidance="Keep one sentence on what the skill does and when to use it. Move the rest to the Triggers section.",
    options=["thresholds.contract-description"],
)
def check_contract_length(skill: Skill) -> Iterator[Problem]:
    """The description must have at most 120 characters.

    The description uses tokens in every session, even if the skill is not used.

    Above 1,024 characters, R-04/too-long is reported instead.
    """
    description, limit = skill.frontmatter.string("description"), skill.settings.thresholds["contract-description"]
    if description is None or len(description.text) > data.load("fields")["lengths"]["description"]:
        return
    if (length := len(description.text.strip())) > limit:
        message = Message("the description has {size:,} characters, expected at most {max:,}", size=length, max=limit)
        yield Problem(description.span, message, size=length)


@check("R-04/has-version", Severity.ERROR, guidance="Remove the version from the description.")
def check_has_version(skill: Skill) -> Iterator[Problem]:
    """The description must not contain the skill's version.

    A version in the description becomes outdated with the next release, and does not help an agent select the skill.
    """
    description, version = skill.frontmatter.string("description"), get_declared_version(skill)
    pattern = rf"(?<![0-9])(?<![0-9]\.){re.escape(version or '')}(?!\.?[0-9])"
    if description and version and re.search(pattern, description.text):
        message = Message("the description contains the skill's version, {version}", version=format_code(version))
        yield Problem(description.span, message)
