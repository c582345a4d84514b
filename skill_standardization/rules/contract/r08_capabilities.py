"""R-08: the Capabilities section."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.sections import find_sections
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import build_empty_section_problem, check, report_missing_section

_COMMENT = compile_lazily(rb"(?s)<!--.*?(?:-->|\Z)")


@check("R-08/missing", Severity.WARNING, guidance="Add `## Capabilities` (`## 核心能力`) with a table of capabilities.")
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The body must have a Capabilities section.

    It gives an agent an overview of the skill before the detailed instructions.
    """
    yield from report_missing_section(skill, "capabilities")


@check("R-08/empty", Severity.WARNING, guidance="Add a table with one row per capability.")
def check_empty(skill: Skill) -> Iterator[Problem]:
    """The Capabilities section must not be empty.

    An empty section gives an agent no overview of what the skill can do.

    Subheadings, horizontal rules and HTML comments do not count as content.
    """
    for section in find_sections(skill, "capabilities"):
        blocks = (block for block in section.blocks if block.kind != "Heading")
        if not any(_COMMENT.sub(b"", section.document.data[block.start : block.end]).strip() for block in blocks):
            yield build_empty_section_problem(section)
