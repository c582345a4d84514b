"""Fixers for the entry file and its frontmatter."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.names import is_valid_name, iter_skills_with_name
from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.paths import ENTRY_FILE
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_fixer, delete_lines, insert_lines, insert_text, replace_text
from skill_standardization.fixers.field_edits import (
    add_to_metadata,
    add_top_level_field,
    find_field,
    format_yaml_string,
    has_comment,
    quote_string,
    set_value,
)
from skill_standardization.fixers.move_edits import move_file
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.fences import looks_like_opener
from skill_standardization.parsers.yaml_errors import explain_yaml_error

_FENCE_LINE = compile_lazily(r"(`{3,}|~{3,})[\w.-]*")
_COMMENTS = compile_lazily(r"(?s)(?:\s*<!--.*?-->)+")
_COMMENT = compile_lazily(r"\s#(?:\s|$)|(?:  |\t)#")
_COLLECTION = compile_lazily(r"(?:\[.*\]|\{.*\})$|- |[\w.-]+:(?:\s|$)")
_ANCHOR_OR_ALIAS = compile_lazily(r"[&*][\w-]+(?:$|\s+[\[{*])|[\[{].*(?<![^\s,\[{])\*[\w-]+\s*[,\]}]")
_SECOND_KEY = compile_lazily(r"(?<!\S)(?:name|description):\s")
_FREE_TEXT_FIELDS = "description", "when_to_use", "argument-hint", "compatibility", "summary", "title"
_MAX_INVALID_VALUES = 20


@define_fixer("Rename the file to SKILL.md", Safety.UNSAFE)
def rename_entry_file(skill: Skill, problem: Problem) -> Iterator[Change]:
    yield from move_file(skill, skill.entry_name, ENTRY_FILE)


@define_fixer("Start the file with the frontmatter", Safety.SAFE, reveals_text=True, changes_structure=True)
def fix_opening_delimiter(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, block = skill.entry, skill.frontmatter.block
    assert entry and block
    above = entry.text(entry.text_start, block.opener).strip()
    if fence := _FENCE_LINE.fullmatch(above):
        closer = _find_wrapper_closer(entry, block.body, fence[1].encode())
        if closer is None:
            return
        yield delete_lines(entry, closer, closer + 1)
    elif _COMMENTS.fullmatch(above):
        yield from insert_lines(entry, block.body, above + "\n")
    elif above:
        return
    if block.opener > entry.text_start:
        yield replace_text(entry, entry.text_start, block.opener, "")
    if entry.text(block.opener + 3, block.start) not in ("\n", "\r\n"):
        yield replace_text(entry, block.opener + 3, block.start, "\n")


def _find_wrapper_closer(entry: Document, body: int, run: bytes) -> int | None:
    """Return the offset of the fence that closes a fence around the frontmatter or around the whole file."""
    fences = entry.fences.fence_lines
    if not fences:
        return None
    is_first, is_last = (not fence.info and fence.delimiter == run for fence in (fences[0], fences[-1]))
    is_last = is_last and not entry.data[fences[-1].end :].strip()
    first_may_open = looks_like_opener(entry, fences, 0)
    if is_first and fences[0].start == body:
        return None if first_may_open and (is_last or len(fences) % 2 == 0) else body
    if is_first and len(fences) > 1 and not first_may_open:  # the first fence could also be the closer
        return None
    return fences[-1].start if is_last and [defect.opener for defect in entry.fences.defects] == fences[-1:] else None


@define_fixer("Quote the value", Safety.SAFE, reveals_text=True)
def quote_broken_values(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Yield edits only if quoting makes the frontmatter parse, and each value can only be a string."""
    entry = document = skill.entry
    assert entry and document
    edits: list[Edit] = []
    while (error := document.frontmatter.error) and (block := document.frontmatter.block):
        value = explain_yaml_error(document, error, block.start).value
        text = document.text(value.start, value.end) if value else ""
        if value is None or len(edits) > _MAX_INVALID_VALUES:
            return
        if not _is_unambiguous_string(document.get_text_before(value.start).strip("-: \t"), text):
            return
        line = entry.get_line(document.get_line_number(value.start))
        start = line.start + value.start - document.find_line(value.start).start
        edits.append(replace_text(entry, start, start + value.end - value.start, quote_string(text)))
        content = document.data[: value.start] + edits[-1].replacement + document.data[value.end :]
        document = Document(document.path, document.name, content)
    if document.frontmatter.is_readable:
        yield from edits


def _is_unambiguous_string(key: str, text: str) -> bool:
    """Return False if the quotes, brackets or `#` in `text` may be intended as YAML syntax."""
    if _COMMENT.search(text) or _ANCHOR_OR_ALIAS.match(text):
        return False
    # Outside free text, what looks like a list, a mapping or the next key most likely is one.
    if not key.endswith(_FREE_TEXT_FIELDS) and (_COLLECTION.match(text) or _SECOND_KEY.search(text)):
        return False
    is_unclosed = text.count("[") != text.count("]") or text.count("{") != text.count("}")
    if text[0] in "\"'":
        return text[-1] != text[0] and text.count(text[0]) % 2 == 0
    return not (text[0] in "[{" and is_unclosed) and text[0] not in "|>"


@define_fixer("Remove the identical duplicate key", Safety.SAFE)
def remove_equal_duplicate(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, root = skill.entry, skill.frontmatter.root
    assert entry and root
    for value in root.walk():
        second = next((field for field in value.fields if field.key.span == problem.span), None)
        if second and not value.style and not entry.get_text_after(second.span.end).strip():
            values = (field.value.normalize() for field in value.fields if field.name == second.name)
            are_equal = all(other == second.value.normalize() for other in values)
            starts_line = not entry.get_text_before(second.span.start).strip()
            if are_equal and starts_line and not has_comment(skill, second, second.span.end):
                yield delete_lines(entry, second.span.start, second.span.end)


@define_fixer("Quote the value, including the text after #", Safety.UNSAFE)
def quote_with_comment(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry = skill.entry
    assert entry
    for field in skill.frontmatter.fields.values():
        if field.value.span.end == problem.span.start:
            sentence = field.value.text + entry.text(problem.span.start, problem.span.end)
            yield replace_text(entry, field.value.span.start, problem.span.end, quote_string(sentence))


@define_fixer("Quote the value", Safety.SAFE)
def quote_source_text(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Quote a number that is intended as text, or a hint such as `[file]`. Other lists are not modified."""
    entry, field = skill.entry, find_field(skill, problem.span.start)
    if entry is None or field is None:
        return
    value = field.value
    text = entry.text(value.span.start, value.span.end)
    is_hint = field.name == "argument-hint" and value.style == "flow" and not set(text) & set("\n\"'")
    expected = data.load("fields")["host"].get(field.name, {"types": ["string"]})
    is_text = value.type == "number" and "string" in expected["types"] and "choices" not in expected
    if is_hint or (is_text and field.name != "metadata"):
        yield replace_text(entry, value.span.start, value.span.end, quote_string(text))


@define_fixer("Move the field under metadata", Safety.UNSAFE)
def move_under_metadata(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Move only a scalar field that no host reads, for which the check sets `replacement`."""
    entry, field = skill.entry, find_field(skill, problem.span.start)
    if entry is None or field is None or problem.replacement is None or field.value.type in ("list", "map", "null"):
        return
    metadata = skill.frontmatter.fields.get("metadata")
    line = entry.find_line(field.span.start)
    if field.span.end > line.end or field.span.start > line.start or (metadata and metadata.value.get(field.name)):
        return
    value = field.value.span
    text = entry.text(value.start, value.end) if field.value.type == "string" else quote_string(field.value.text)
    new_line = entry.text(line.start, value.start) + text + entry.text(value.end, line.end)
    if additions := list(add_to_metadata(entry, new_line)):
        yield delete_lines(entry, line.start, line.end)
        yield from additions


def _can_use_directory_name(skill: Skill) -> bool:
    name = skill.folder_name
    # A clone can have any name, and a directory named `skills` or `src` indicates a misplaced file.
    is_intentional = not skill.has_arbitrary_directory_name and name not in ("skills", "skill", "src")
    return is_intentional and is_valid_name(name) and not any(iter_skills_with_name(skill, name, thorough=True))


@define_fixer("Add the directory name as the name", Safety.SAFE)
def add_directory_name(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, fields = skill.entry, skill.frontmatter.fields
    if entry is None or not _can_use_directory_name(skill):
        return
    if "name" not in fields:
        if not any(key.lower() == "name" for key in fields):  # a key such as `Name` has the author's choice
            yield from add_top_level_field(entry, f"name: {format_yaml_string(skill.folder_name)}", first=True)
    elif fields["name"].value.is_scalar and fields["name"].value.text.strip() in ("", skill.folder_name):
        yield set_value(entry, fields["name"].value, skill.folder_name)


@define_fixer("Change the name to the directory name", Safety.UNSAFE)
def use_directory_name(skill: Skill, problem: Problem) -> Iterator[Change]:
    """Rename the skill. This is unsafe because other files may refer to the old name."""
    entry, name = skill.entry, skill.frontmatter.string("name")
    # The directory name of a nested skill, such as `setup`, is too generic among all the installed names.
    if entry and name and name.text != skill.folder_name and not skill.is_nested and _can_use_directory_name(skill):
        yield set_value(entry, name, skill.folder_name)


@define_fixer("Copy the description from _meta.json", Safety.SAFE)
def copy_description_from_meta(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, text = skill.entry, skill.meta.get_string("description")
    field = skill.frontmatter.fields.get("description")
    if entry is None or text is None:
        return
    if field is None:
        name = skill.frontmatter.fields.get("name")
        if name and not entry.get_text_before(name.span.start):
            yield insert_text(
                entry, entry.find_next_line(name.span.end - 1), f"description: {format_yaml_string(text)}\n"
            )
        else:
            yield from add_top_level_field(entry, f"description: {format_yaml_string(text)}", first=True)
    elif field.value.is_scalar and not field.value.text.strip():
        yield set_value(entry, field.value, text)
