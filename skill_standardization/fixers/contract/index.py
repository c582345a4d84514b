"""Create the file index, and add rows to it."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.guides import is_license_file
from skill_standardization.analysis.contract.index import (
    find_file_index,
    is_index_heading,
    is_indexed,
    list_reference_docs,
)
from skill_standardization.analysis.contract.prose import (
    detect_skill_language,
    extract_plain_text,
    skip_blank_lines_before,
)
from skill_standardization.analysis.contract.sections import find_sections, find_title, get_entry
from skill_standardization.analysis.contract.todo_markers import has_todo_marker
from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.paths import get_base_name
from skill_standardization.fixers.edits import define_fixer, insert_lines
from skill_standardization.model.skill import Skill


def format_index_header(skill: Skill) -> str:
    labels, language = data.load("contract/index"), detect_skill_language(skill)
    return f"\n### {labels['heading'][language]}\n\n| {' | '.join(labels['columns'][language])} |\n|---|---|---|---|\n"


def _describe_file(skill: Skill, name: str) -> dict[str, str]:
    """Return the cell texts for `name` by column. The contents are its H1, else the title of a standard file."""
    labels, language = data.load("contract/index"), detect_skill_language(skill)
    kind = "license" if is_license_file(name) else get_base_name(name).lower().removesuffix(".md")
    standard_file = labels["standard-files"].get(kind, {})
    cells: dict[str, str] = dict(labels["default-cells"][language])
    cells["rules"] = standard_file.get("rules", cells["rules"])
    cells["contents"] = _read_title(skill, name) or standard_file.get(language, "")
    return cells


def format_index_row(skill: Skill, name: str, columns: list[str] | None = None) -> str:
    """Return the row for `name` under `columns` (default: the standard ones), or "" if a cell's text is unknown."""
    labels, cells = data.load("contract/index"), _describe_file(skill, name)
    texts_by_title = {title: cells[key] for key, titles in labels["column-aliases"].items() for title in titles}
    texts = [
        f"`{name}`",
        *(texts_by_title.get(title.lower(), "") for title in (columns or labels["columns"]["en"])[1:]),
    ]
    row = " | ".join(" ".join(text.split()).replace("|", "\\|") for text in texts)
    return f"| {row} |\n" if all(texts) else ""


def add_index_row(skill: Skill, name: str) -> Iterator[Edit]:
    """Add a row for `name` if the skill has an index without that row, and the text of every cell is known."""
    index = find_file_index(skill)
    if skill.entry and index and not is_indexed(skill, name) and (row := format_index_row(skill, name, index.columns)):
        yield from insert_lines(skill.entry, skill.entry.find_next_line(index.table.end - 1), row)


@define_fixer("Add a row to the file index", Safety.SAFE)
def add_file_to_index(skill: Skill, problem: Problem) -> Iterator[Change]:
    if problem.subject.startswith("references/"):
        yield from add_index_row(skill, problem.subject)


@define_fixer("Create the file index", Safety.UNSAFE, changes_structure=True)
def write_index(skill: Skill, problem: Problem) -> Iterator[Change]:
    entry, sections = get_entry(skill), find_sections(skill, "capabilities")
    # An existing index heading means that the author has started an index in another format.
    if not sections or entry.fences.defects or any(map(is_index_heading, entry.markdown.headings)):
        return
    rows = [format_index_row(skill, name) for name in list_reference_docs(skill)]
    if not all(rows):
        return
    last_block = next(reversed(sections[0].blocks), sections[0].heading)
    offset = skip_blank_lines_before(entry, last_block.end)
    separator = "\n" if entry.get_text_after(offset).strip() else ""
    yield from insert_lines(entry, offset, format_index_header(skill) + "".join(rows) + separator)


def _read_title(skill: Skill, name: str) -> str:
    # A file that another fix is moving to `references/` is still in the skill's root.
    document = skill.read_document(name if name in skill.files else get_base_name(name))
    if document and (title := find_title(document)) and not has_todo_marker(document, title.start, title.end):
        return extract_plain_text(document, title)
    return ""
