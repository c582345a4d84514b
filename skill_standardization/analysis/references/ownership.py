"""Evidence from the whole skill that a missing path is optional or belongs to another tree."""

from skill_standardization.analysis.references.extraction import Reference
from skill_standardization.analysis.references.generated_files import group_mentions_by_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document

_TEST_BEFORE = compile_lazily(r"""(?:\[|\btest) (?:! )?-[efsx] ["']?$|Test-Path ["']?$""")
_TEST_AFTER = compile_lazily(
    r"[`*\s]*(?:exists\b|is (?:present|absent|missing|available)\b|does not exist"
    r"|不?存在|が(?:存在|あれば|ある場合)|[이가] (?:있으면|존재))"
)
_POSSESSIVE = compile_lazily(
    r"([a-z0-9]+(?:-[a-z0-9]+)+)[`*]*(?: skill| ?技能| ?スキル| ?스킬)?(?:['\u2019]s| ?[的の의])[\s`*]*$"
)
_PRECEDING_COMMAND = compile_lazily(r"`/([a-z][a-z0-9-]*)` `$")
_CLONE = compile_lazily(rb"(?:git|repo) clone |\b[Cc]lone [<`]?https?://")


@memoize
def has_existence_test(skill: Skill, path: str) -> bool:
    """Return whether a document tests for `path`, in a shell condition or in prose."""
    return any(
        _TEST_BEFORE.search(document.get_text_before(start, 20)) or _TEST_AFTER.match(document.get_text_after(end, 30))
        for document, (_, start, end) in group_mentions_by_path(skill).get(path, [])
    )


def has_other_owner(skill: Skill, reference: Reference) -> bool:
    """Return whether `reference` follows the possessive form, or the slash command, of another skill."""
    before = reference.document.get_text_before(reference.span.start, 80)
    match = _POSSESSIVE.search(before) or _PRECEDING_COMMAND.search(before)
    return match is not None and match[1] not in (skill.folder_name, skill.name)


@memoize
def has_clone_command(skill: Skill, document: Document) -> bool:
    """Return whether `document` clones a repository other than the skill's own."""
    lines = (document.get_text_after(match.end()) for match in _CLONE.finditer(document.data))
    return any(skill.folder_name not in line and "skills" not in line for line in lines)
