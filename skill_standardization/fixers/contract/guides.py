"""Fixers that move sections and files to `references/`, and list them in `SKILL.md`."""

from collections.abc import Iterator
from functools import partial

from skill_standardization import data
from skill_standardization.analysis.contract.guides import (
    GUIDE_FILES,
    LICENSE_FILE,
    README_FILE,
    find_inline_sections,
    find_notice_sections,
    find_notices,
    find_titled_sections,
    is_license_file,
)
from skill_standardization.analysis.contract.index import find_file_index, is_indexed, list_reference_docs
from skill_standardization.analysis.contract.prose import (
    detect_skill_language,
    get_line_numbers,
    skip_blank_lines_before,
)
from skill_standardization.analysis.contract.sections import find_sections, get_entry, get_section_title
from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import get_base_name, get_suffix, make_relative
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.extraction import move_sections
from skill_standardization.fixers.contract.index import add_index_row, format_index_header, format_index_row
from skill_standardization.fixers.edits import Fixer, FixFunction, define_fixer, insert_lines, insert_text, replace_text
from skill_standardization.fixers.field_edits import set_value
from skill_standardization.fixers.move_edits import move_file
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import is_doc
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node

_BLANK_LINES = compile_lazily(rb"(?:[ \t]*+\r?\n)*+")
_PATH = compile_lazily(r"(?a)[\w:./-]*[\w-]")


def _insert_notice(skill: Skill, text: str | None = None) -> Iterator[Edit]:
    """Insert `text` or the default notice. Empty sections are skipped, since the notice would count as content."""
    if sections := sorted(find_notice_sections(skill), key=lambda section: section.kind != "capabilities"):
        entry = get_entry(skill)
        text = text or data.load("contract/guides")["notice"][detect_skill_language(skill)]
        yield insert_text(entry, entry.find_line(sections[0].blocks[0].start).start, f"{text}\n\n")


def _add_to_index(skill: Skill, name: str) -> Iterator[Edit]:
    """Add a row for `name`. Create the index only for the first reference doc; otherwise R-25/no-index creates it."""
    sections = [section for section in find_sections(skill, "capabilities") if section.blocks]
    if find_file_index(skill) or list_reference_docs(skill) or not sections or not name.endswith(".md"):
        yield from add_index_row(skill, name)
        return
    entry = get_entry(skill)
    offset = skip_blank_lines_before(entry, sections[0].blocks[-1].end)
    # The header is a separate edit, because the engine applies equal edits of several fixes only once.
    yield from insert_lines(entry, offset, format_index_header(skill))
    yield from insert_lines(entry, offset, format_index_row(skill, name))


def _register_reference(skill: Skill, name: str) -> Iterator[Edit]:
    """Add the index row and the loading notice that the new file `name` requires."""
    yield from _add_to_index(skill, name)
    if is_doc(name) and not find_notices(skill):
        yield from _insert_notice(skill)


def _delete_block(entry: Document, block: Node) -> Edit:
    blank_lines = _BLANK_LINES.match(entry.data, entry.find_next_line(block.end - 1))
    assert blank_lines
    start = entry.find_line(block.start).start
    # Keep the blank lines below `block` if no blank line above it separates the adjacent blocks.
    end = blank_lines.start() if entry.get_line_text(start - 1).strip() else blank_lines.end()
    return replace_text(entry, start, end, "")


@define_fixer("Add the loading notice", Safety.UNSAFE, changes_structure=True)
def add_notice(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, notices = get_entry(skill), find_notices(skill)
    if not notices:
        yield from _insert_notice(skill)
    elif edits := list(_insert_notice(skill, entry.text(notices[0].start, notices[0].end).rstrip("\r\n"))):
        yield from edits
        yield _delete_block(entry, notices[0])


@define_fixer("Remove the duplicate loading notice", Safety.SAFE, changes_structure=True)
def remove_duplicate_notice(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, seen_texts = get_entry(skill), set()
    for notice in find_notices(skill):
        text = entry.text(notice.start, notice.end).strip()
        if notice.start == problem.span.start and text in seen_texts:
            yield _delete_block(entry, notice)
        seen_texts.add(text)


def _move_guide(kind: str, skill: Skill, problem: Problem) -> Iterator[Change]:
    sections, name = find_inline_sections(skill, kind), GUIDE_FILES[kind]
    if sections[0].kind == kind:
        title = sections[0].title
    else:
        title = "" if find_sections(skill, kind) else get_section_title(skill, kind)
    # Only the author can merge entries into an existing changelog.
    if changes := move_sections(skill, sections, name, title=title, allow_append=kind != "changelog"):
        yield from (*changes, *_register_reference(skill, name))


def _move_titled_sections(titles_key: str, name: str, skill: Skill, problem: Problem) -> Iterator[Change]:
    """Move the sections with their headings, which the check rejects. The index row is the only cross-reference."""
    sections, is_license = find_titled_sections(skill, titles_key), name == LICENSE_FILE
    if not any(section.blocks for section in sections) or not any(_add_to_index(skill, name)):
        return
    if is_license and any(map(is_license_file, skill.files)):
        return
    if changes := move_sections(skill, sections, name, verbatim=is_license):
        yield from (*changes, *_register_reference(skill, name))


def _define_move_fixer(name: str, run: FixFunction) -> Fixer:
    return define_fixer(Message("Move the text to `{name}`", name=name), Safety.UNSAFE, changes_structure=True)(run)


GUIDE_FIXERS = {kind: _define_move_fixer(name, partial(_move_guide, kind)) for kind, name in GUIDE_FILES.items()}
move_license_section = _define_move_fixer(LICENSE_FILE, partial(_move_titled_sections, "licence-titles", LICENSE_FILE))
move_readme_section = _define_move_fixer(README_FILE, partial(_move_titled_sections, "readme-titles", README_FILE))


def _move_and_register(skill: Skill, name: str, target: str) -> list[Change]:
    changes = list(move_file(skill, name, target))
    if not changes or (is_indexed(skill, name) and _has_index_edit(skill, changes)):  # the move updates the row
        return changes
    return [*changes, *_register_reference(skill, target)]


def _has_index_edit(skill: Skill, changes: list[Change]) -> bool:
    entry, index = get_entry(skill), find_file_index(skill)
    line_numbers = get_line_numbers(entry, index.table.start, index.table.end) if index else ()
    return any(isinstance(edit, Edit) and edit.path == entry.path and edit.line in line_numbers for edit in changes)


@define_fixer("Move the license to `references/`", Safety.UNSAFE, changes_structure=True)
def move_license(skill: Skill, problem: Problem) -> Iterator[Change]:
    name = make_relative(problem.span.path, skill.directory)
    base_name, extension = get_base_name(name), get_suffix(name)
    can_rename = base_name.lower().removesuffix(extension) in ("license", "licence") and extension != ".rst"
    # The move does not update a bare `LICENSE.txt` in prose, so a file that is mentioned that way keeps its name.
    is_mentioned = any(
        path == base_name and start >= doc.body_start and not doc.get_text_before(start, 2).endswith("(")
        for doc in skill.docs
        for path, start, _ in skill.list_mentions(doc)
    )
    target = LICENSE_FILE if can_rename and not is_mentioned else f"references/{base_name}"
    changes = _move_and_register(skill, name, target)
    if not changes or any(isinstance(change, Edit) and is_license_file(change.path) for change in changes):
        return
    yield from changes
    if field := skill.frontmatter.string("license"):
        text = _PATH.sub(lambda match: target if match[0] in (name, f"./{name}", base_name) else match[0], field.text)
        if text != field.text:
            yield set_value(get_entry(skill), field, text)


@define_fixer("Move the README to `references/`", Safety.UNSAFE, changes_structure=True)
def move_readme(skill: Skill, problem: Problem) -> Iterator[Change]:
    yield from _move_and_register(skill, make_relative(problem.span.path, skill.directory), README_FILE)
