"""Compare the content of the sections of `SKILL.md` with the requirements in data/contract/sections.json."""

from skill_standardization import data
from skill_standardization.analysis.contract.guides import FAQ_FILE
from skill_standardization.analysis.contract.index import find_file_index
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.analysis.contract.sections import Section, classify_heading, find_sections, get_entry
from skill_standardization.analysis.contract.todo_markers import has_todo_marker
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import has_term

EXAMPLE_KINDS = ("quick-start", "examples")

_REFERENCE_PATH = compile_lazily(r"references/[^\s/`)]")
# A literal line break is found much faster than `^`.
_DIALOGUE = compile_lazily(r"(?i)\n[ \t>*_+\d.-]*+(?:用户(?:请求|输入|提问|说)?|User(?: request| says)?)[*_ ]*+[:：]")
_MAX_CROSS_REFERENCE_LENGTH = 400
_PLAIN_LANGUAGES = ("", "text", "txt", "markdown")
_COMMAND_LANGUAGES = ("bash", "sh", "shell", "zsh", "console", "powershell", "python")
_NODE_KINDS = {"list": "List", "table": "Table", "steps": "Heading"}


def _is_cross_reference(skill: Skill, section: Section) -> bool:
    """Return whether `section` is short and each block refers to a file under `references/` or to the file index."""
    blocks = [block for block in section.blocks if block.kind != "HtmlBlock"]
    texts = [section.document.text(block.start, block.end) for block in blocks]
    index_titles = data.load("contract/index")["heading"].values() if find_file_index(skill) else ()
    return 0 < sum(map(len, texts)) <= _MAX_CROSS_REFERENCE_LENGTH and all(
        _REFERENCE_PATH.search(text) or has_term(text, index_titles) for text in texts
    )


def is_content_exempt(skill: Skill, section: Section) -> bool:
    """Return whether `section` is a cross-reference or has a TODO marker, so that its content is not checked."""
    return _is_cross_reference(skill, section) or has_todo_marker(section.document, section.heading.start, section.end)


def _has_dialogue(text: str) -> bool:
    return _DIALOGUE.search("\n" + text) is not None


def _has_example(skill: Skill, section: Section) -> bool:
    text = get_prose(skill, section.document).get_text(section.body_start, section.end)
    return _has_content(section, "fence") or _has_dialogue(text)


def has_usage_example(skill: Skill) -> bool:
    """Return whether `SKILL.md` has a dialogue, or a doc has a code block that shows how to use the skill."""
    entry = get_entry(skill)
    plain_blocks = (block for block in entry.markdown.find("CodeBlock") if block.language in _PLAIN_LANGUAGES)
    texts = [get_prose(skill, entry).get_text(), *(entry.text(block.start, block.end) for block in plain_blocks)]
    return any(map(_has_dialogue, texts)) or any(
        _is_usage_block(document, block) for document in skill.docs for block in document.markdown.find("CodeBlock")
    )


def _is_usage_block(document: Document, block: Node) -> bool:
    kinds = {classify_heading(heading.text) for heading in document.markdown.list_enclosing_headings(block.start)}
    return not kinds.isdisjoint(EXAMPLE_KINDS) or ("workflow" in kinds and block.language in _COMMAND_LANGUAGES)


def _has_content(section: Section, content_type: str) -> bool:
    if content_type == "fence":
        return any(block.is_fenced for block in section.iter_nodes("CodeBlock"))
    return any(section.iter_nodes(_NODE_KINDS[content_type]))


@memoize
def find_incomplete_sections(skill: Skill) -> list[Section]:
    """Return the first section of each kind for which no section has the required content."""
    incomplete_sections = []
    for kind, definition in data.load("contract/sections").items():
        sections = find_sections(skill, kind) if definition["needs"] else []
        if sections and not any(
            any(_has_content(section, content_type) for content_type in definition["needs"])
            or (kind in EXAMPLE_KINDS and _has_example(skill, section))
            or is_content_exempt(skill, section)
            for section in sections
        ):
            incomplete_sections.append(sections[0])
    return incomplete_sections


def find_limit_sections(skill: Skill) -> list[Section]:
    return find_sections(skill, "constraints", "hard-rules", "boundaries", "limitations")


def find_faq_with_limits(skill: Skill) -> Document | None:
    faq = skill.read_document(FAQ_FILE)
    return faq if faq and has_term(get_prose(skill, faq).get_text(), data.load("contract/format")["limits"]) else None


def has_limits(skill: Skill) -> bool:
    return bool(find_limit_sections(skill) or find_faq_with_limits(skill))
