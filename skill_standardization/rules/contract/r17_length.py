"""R-17: the length of the entry file."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.sections import get_entry
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check


@check(
    "R-17/contract-length",
    Severity.ERROR,
    guidance="Move task-specific content to files under `references/`, and list them in the file index.",
    options=["thresholds.contract-entry-lines"],
)
def check_contract_length(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must have at most 230 lines, including the frontmatter.

    The whole file is loaded each time the skill is used, so it should be only an entry point.
    """
    entry, limit = get_entry(skill), skill.settings.thresholds["contract-entry-lines"]
    if entry.line_count > limit and len(entry.data) <= data.load("fields")["lengths"]["entry-bytes"]:
        message = Message("`SKILL.md` has {size:,} lines, expected at most {max:,}", size=entry.line_count, max=limit)
        yield Problem(entry.get_line(limit + 1), message, subject="lines", size=entry.line_count)
