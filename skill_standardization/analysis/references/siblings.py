"""Paths that belong to another skill of the same collection."""

from itertools import islice

from skill_standardization.analysis.references.extraction import Reference
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document

_WORD = compile_lazily(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_SKILL_WORD = compile_lazily(rb" [Ss]kill\b|/SKILL\.md")
_MAX_NAMES = 100


def belongs_to_sibling(skill: Skill, reference: Reference) -> bool:
    """Return whether the paragraph or heading of `reference` names a sibling skill that has the file."""
    document, span = reference.document, reference.span
    block = reference.node.find_ancestor("Paragraph", "Item", "TableRow") or reference.node
    text = document.text(max(block.start, span.start - 400), min(block.end, span.end + 200))
    text += " ".join(heading.text for heading in document.list_enclosing_headings(span.start)[:1])
    words = sorted(set(_WORD.findall(text.lower())))
    return skill.siblings.find_with_file(words, reference.resolved.target_path) is not None


def find_named_sibling(skill: Skill, reference: Reference) -> str | None:
    """Return a sibling skill that has the file of `reference` and is named anywhere in its document."""
    return skill.siblings.find_with_file(_list_skill_names(skill, reference.document), reference.resolved.target_path)


@memoize
def _list_skill_names(skill: Skill, document: Document) -> list[str]:
    """Return the first `_MAX_NAMES` words that `document` calls a skill, as in "follow the docx skill"."""
    prefixes = (document.get_text_before(match.start(), 70) for match in _SKILL_WORD.finditer(document.data))
    names = (word for prefix in prefixes for word in _WORD.findall(prefix.lower())[-1:])
    return list(dict.fromkeys(islice(names, _MAX_NAMES)))
