"""Extract the places where a skill's documents name another skill."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from skill_standardization.analysis.plugins import get_plugin_name
from skill_standardization.core.findings import Span
from skill_standardization.core.markers import define_marker
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document

_NAME = rb"[a-z][a-z0-9]{0,40}+(?:-[a-z0-9]{1,40}+){0,8}+"
# "Skill" or "skill", where a name can precede or follow it. A literal prefix makes the search fast.
_SKILL_WORD = compile_lazily(
    rb"kill\b(?<=[Ss]kill)(?:(?<=[`*\]].kill)|(?<=[`*\]] .kill)|(?= [`*]|\()|(?<=[a-z0-9] .kill)(?P<after_word>))"
)
_SKILL_WORD_MARKER = define_marker(rb"[`*\]] ?[Ss]kill\b|-[a-z0-9]+ [Ss]kill\b|[Ss]kill [`*]|Skill\(")
_CJK_SKILL_WORDS = "技能|スキル|스킬".encode()
_CJK_SKILL_WORD = compile_lazily(_CJK_SKILL_WORDS)
_CJK_SKILL_WORD_MARKER = define_marker(_CJK_SKILL_WORDS)
_NAME_BEFORE_WORD = compile_lazily(
    rb"(?:(?:`|\*\*|\[)[/$]?("
    + _NAME
    + rb")(?:`|\*\*|\])[`*]{0,2}|(?:the|[Uu]se) /?(?=\w+-)("
    + _NAME
    + rb")(?= )) ?(?:[Ss])?\Z"
)
_NAME_AFTER_WORD = compile_lazily(
    rb" (?:\*\*`?|`)[/$]?(" + _NAME + rb")(?:`|\*\*)|(\((?:skill[:=] ?)?[\"']?)(" + _NAME + rb")[\"']?[,)]"
)
_SLASH_COMMAND = compile_lazily(rb"/(?<=[\s`(*]/)(" + _NAME + rb")(?![\w/:{<*-]|\.\w)")
_NAMESPACED_NAME = compile_lazily(rb"(" + _NAME + rb")(?![\w/:{<*-]|\.\w)")
_RELATIVE_PATH = compile_lazily(rb"\.\./(?<![\w./(\[]\.\./)(" + _NAME + rb")/(?:SKILL\.md|references/|scripts/)")
_COLLECTION_PATH = compile_lazily(rb"skills/(?<![\w/.(\[-]skills/)(" + _NAME + rb")/(?![<{*])")
_RELATED_SKILLS = "(?i:related|companion|sibling|other|next|complementary) [Ss]kills|相关技能|関連スキル".encode()
_SKILL_HEADING = compile_lazily(rb"##(?<![^\n]##)#{0,2} [^\n]{0,40}(?:%b)[^\n]*\n([^#]*)" % _RELATED_SKILLS)
_SKILL_HEADING_MARKER = define_marker(_RELATED_SKILLS)
_NAMESPACE_MARKER = define_marker(rb":[a-z]")
_LIST_ITEM = compile_lazily(rb"(?m)^ ?(?:[-*+|]|\d+\.) (?:\*\*`?|`)/?(" + _NAME + rb")(?:`|\*\*)")


class Form(Enum):
    NAME = auto()
    """The `name` skill."""
    TOOL_CALL = auto()
    """Skill(name)"""
    SLASH_COMMAND = auto()
    NAMESPACED = auto()
    """plugin:name, with the name of the skill's own plugin."""
    RELATIVE_PATH = auto()
    """../name/SKILL.md, other than as a link target."""
    COLLECTION_PATH = auto()
    """skills/name/"""
    LIST_ITEM = auto()
    """An item under a heading such as "Related skills", most of whose items are siblings."""


_PATTERNS_BY_FORM = (
    (Form.SLASH_COMMAND, _SLASH_COMMAND, define_marker(rb"[\s\v`(*]/[a-z][a-z0-9-]*(?:[^\w/:{<*-]|$)")),
    (Form.COLLECTION_PATH, _COLLECTION_PATH, define_marker(rb"(?:^|[^\w/.(\[-])skills/[a-z][a-z0-9-]*/")),
    (Form.RELATIVE_PATH, _RELATIVE_PATH, define_marker(rb"\.\./[a-z][a-z0-9-]*/(?:SKILL|references/|scripts/)")),
)


class SkillReference(NamedTuple):
    document: Document
    name: str
    span: Span
    form: Form


def _iter_skill_words(document: Document) -> Iterator[tuple[int, int]]:
    content = document.data
    for match in _SKILL_WORD.finditer(content, document.body_start) if _SKILL_WORD_MARKER in document.markers else ():
        start = match.start()
        # A name without markup must contain a hyphen.
        if not match.lastgroup or b"-" in content[max(start - 80, 0) : start - 2].rpartition(b" ")[2]:
            yield match.span()
    if _CJK_SKILL_WORD_MARKER in document.markers:
        yield from (match.span() for match in _CJK_SKILL_WORD.finditer(content, document.body_start))


def _iter_named_skills(document: Document) -> Iterator[tuple[tuple[int, int], Form]]:
    content = document.data
    for start, end in _iter_skill_words(document):
        if before := _NAME_BEFORE_WORD.search(content, max(start - 80, 0), start):
            yield before.span(before.lastindex or 0), Form.NAME
        elif (after := _NAME_AFTER_WORD.match(content, end)) and (not after[2] or content[start - 1] == ord("S")):
            yield after.span(after.lastindex or 0), Form.TOOL_CALL if after[2] else Form.NAME


def _iter_namespaced_names(document: Document, plugin_name: str) -> Iterator[tuple[int, int]]:
    """Module specifiers and markers also have the form `a:b`, so require a slash or the word "skill" nearby."""
    prefix, content = f"{plugin_name}:".encode(errors="surrogateescape"), document.data
    offset = document.body_start
    while (offset := content.find(prefix, offset + 1)) >= 0:
        if content[offset - 1] in b"`\"'/(* " and (match := _NAMESPACED_NAME.match(content, offset + len(prefix))):
            context = content[max(offset - 24, 0) : offset] + content[match.end() : match.end() + 12]
            is_command = content[offset - 1] == ord("/") and not content[offset - 2 : offset - 1].isalnum()
            if (is_command or b"skill" in context.lower()) and b"<!--" not in context:
                yield match.span()


def _iter_listed_skills(skill: Skill, document: Document) -> Iterator[tuple[int, int]]:
    if _SKILL_HEADING_MARKER not in document.markers:
        return
    for section in _SKILL_HEADING.finditer(document.data, document.body_start):
        items = list(_LIST_ITEM.finditer(document.data, *section.span(1)))
        if 2 * sum(skill.siblings.find_adjacent(item[1].decode()) is not None for item in items) > len(items):
            yield from (item.span(1) for item in items)


@memoize
def find_skill_references(skill: Skill) -> list[SkillReference]:
    """Return the references to skills other than `skill`. A later, more explicit form replaces an earlier one."""
    references = []
    plugin_name = get_plugin_name(skill)
    for document in skill.docs_in_place:
        forms = {
            match.span(1): form
            for form, pattern, marker in _PATTERNS_BY_FORM
            if marker in document.markers
            for match in pattern.finditer(document.data, document.body_start)
        }
        forms.update(_iter_named_skills(document))
        if document is skill.entry:
            forms.update(dict.fromkeys(_iter_listed_skills(skill, document), Form.LIST_ITEM))
        if plugin_name and _NAMESPACE_MARKER in document.markers:
            forms.update(dict.fromkeys(_iter_namespaced_names(document, plugin_name), Form.NAMESPACED))
        if forms and not document.is_template:
            references += [
                SkillReference(document, name, document.span(start, end), form)
                for (start, end), form in sorted(forms.items())
                if (name := document.text(start, end)) not in (skill.name, skill.folder_name, plugin_name)
            ]
    return references
