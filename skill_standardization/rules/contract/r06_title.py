"""R-06: the title."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.prose import get_first_line
from skill_standardization.analysis.contract.sections import find_title, get_body_start, get_entry
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import normalize_skill_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.title import add_title, move_title
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import has_term
from skill_standardization.rules.contract._shared import check

_HTML_TITLE = compile_lazily(rb"(?i)<h1[\s>]")


def _is_comment(entry: Document, block: Node) -> bool:
    return block.kind == "HtmlBlock" and entry.data[block.start : block.end].lstrip().startswith(b"<!--")


def _normalize_title(text: str) -> str:
    return normalize_skill_name("-".join(text.split()))


@check("R-06/missing", Severity.WARNING, guidance="Start the body with `# ` and the skill's name.", fixer=add_title)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The body must have an H1 title.

    A host may pass the body to an agent without the frontmatter, so that only the title identifies the skill.
    """
    entry = get_entry(skill)
    html_blocks = (block for block in entry.markdown.find("HtmlBlock") if not _is_comment(entry, block))
    if not find_title(entry) and not any(_HTML_TITLE.search(entry.data, node.start, node.end) for node in html_blocks):
        yield Problem(get_body_start(skill), Message("the body has no H1 title"))


@check("R-06/name", Severity.WARNING, guidance="Add the skill's name to the title, as in `# pdf-tools: fill in forms`.")
def check_name(skill: Skill) -> Iterator[Problem]:
    """The H1 title must contain the skill's name.

    A reader can then match the body to the name that invoked it.

    The comparison is case-insensitive, and treats a space as a hyphen.
    """
    entry, name = get_entry(skill), skill.name
    title = find_title(entry)
    # If the title matches the directory name but not `name`, R-05 reports the mismatch.
    if title and name and not has_term(_normalize_title(title.text), map(_normalize_title, (name, skill.folder_name))):
        message = Message("the title does not contain the skill's name, {name}", name=format_code(name))
        yield Problem(get_first_line(entry, title), message)


@check("R-06/position", Severity.WARNING, guidance="Move the title directly below the frontmatter.", fixer=move_title)
def check_position(skill: Skill) -> Iterator[Problem]:
    """The H1 title must be the first block of the body.

    Text above the title is not part of any section.

    HTML comments are ignored.
    """
    entry = get_entry(skill)
    # Frontmatter that was not recognized would count as text above the title.
    if skill.frontmatter.block and (title := find_title(entry)):
        first_block = next(block for block in entry.markdown.root.children if not _is_comment(entry, block))
        if first_block is not title:
            yield Problem(get_first_line(entry, title), Message("the title is not the first block of the body"))
