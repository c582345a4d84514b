"""R-21: the loading notice."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.guides import find_notice_sections, find_notices
from skill_standardization.analysis.contract.index import list_reference_docs
from skill_standardization.analysis.contract.prose import get_first_line, get_prose
from skill_standardization.analysis.contract.sections import get_entry
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message
from skill_standardization.fixers.contract.guides import add_notice, remove_duplicate_notice
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import is_doc
from skill_standardization.rules.contract._shared import check


@check(
    "R-21/missing",
    Severity.WARNING,
    guidance='Start the Capabilities section with a blockquote such as "> **Progressive loading**: '
    'read a file under `references/` only when the task needs it" (渐进式加载).',
    fixer=add_notice,
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """A skill with Markdown files in `references/` must have a loading notice in Capabilities or Workflow.

    The notice instructs an agent to read those files only when it needs them, which saves tokens.

    A loading notice is a blockquote that contains 渐进式加载 or "progressive". If both sections are
    missing or empty, R-08 and R-09 are reported instead.
    """
    sections = find_notice_sections(skill)
    blocks = {block for section in sections for block in section.blocks}
    if sections and any(map(is_doc, list_reference_docs(skill))) and blocks.isdisjoint(find_notices(skill)):
        message = Message("neither Capabilities nor Workflow has a loading notice for the files in `references/`")
        yield Problem(sections[0].heading_span, message)


@check(
    "R-21/duplicate",
    Severity.WARNING,
    guidance="Keep the notice in Capabilities or Workflow, and remove the others.",
    fixer=remove_duplicate_notice,
)
def check_duplicate(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must have only one loading notice.

    Duplicates waste tokens and can become inconsistent.

    For this check, an English blockquote counts only if it contains "progressive loading" or "progressive disclosure".
    """
    prose, phrases = get_prose(skill, get_entry(skill)), data.load("contract/guides")["notice-phrases"]
    notices = [notice for notice in find_notices(skill) if prose.find_terms(phrases, notice.start, notice.end)]
    for notice in notices[1:]:
        yield Problem(get_first_line(prose.document, notice), Message("`SKILL.md` already has a loading notice"))
