"""Detect files that a skill does not bundle because the reader or a script creates them."""

from skill_standardization.analysis.references.cues import get_surrounding_sentence, has_cue
from skill_standardization.core.paths import get_base_name
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.mentions import Mention


@memoize
def is_generated(skill: Skill, name: str) -> bool:
    """Return whether a script writes the file `name`, or a document says to create it or shows its content."""
    suffixes = (name[start:] for start in range(len(name) - len(get_base_name(name)) + 1))
    is_data = not name.endswith(SCRIPT_SUFFIXES)
    # A script's bare name also appears in titles and in sentences about what the script does.
    spellings = suffixes if is_data else [name]
    is_introduced = any(_is_introduced(skill, path) for path in spellings if path in group_mentions_by_path(skill))
    return is_introduced or (is_data and get_base_name(name) in _list_script_outputs(skill))


@memoize
def _list_script_outputs(skill: Skill) -> set[str]:
    return {
        get_base_name(path)
        for script in skill.scripts
        for path, start, _ in skill.list_mentions(script)
        if has_cue("output-code", script.get_text_before(start, 80))
    }


@memoize
def _is_introduced(skill: Skill, path: str) -> bool:
    return any(_introduces_file(*mention) for mention in group_mentions_by_path(skill)[path])


@memoize
def group_mentions_by_path(skill: Skill) -> dict[str, list[tuple[Document, Mention]]]:
    mentions: dict[str, list[tuple[Document, Mention]]] = {}
    for document in skill.docs:
        for mention in skill.list_mentions(document):
            mentions.setdefault(mention.path.removeprefix("./"), []).append((document, mention))
    return mentions


def _introduces_file(document: Document, mention: Mention) -> bool:
    path, start, end = mention
    before, after = get_surrounding_sentence(document, start, end)
    if has_cue("creation", before):
        return True
    if any(map(str.isalnum, after)):
        return False
    if document.find_node(start).kind == "CodeBlock":
        return before.strip() in ("#", "//", "--")  # a comment that labels the block
    next_text = document.text(document.find_next_line(end), document.find_next_line(end) + 40).lstrip()
    is_code_block = next_text.startswith("```") and not next_text.split()[0].endswith("sh")
    return is_code_block and get_base_name(path) not in next_text and not has_cue("pointer", before)
