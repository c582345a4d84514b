"""Parse the file index: the table in `SKILL.md` that lists the files under `references/`."""

from typing import NamedTuple
from urllib.parse import unquote

from skill_standardization import data
from skill_standardization.analysis.contract.prose import extract_cells, extract_plain_text, iter_table_rows
from skill_standardization.core.paths import normalize_path
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import has_term


class IndexRow(NamedTuple):
    node: Node
    path: str
    """The path in the row's first cell, or "" for a separator row."""


class FileIndex(NamedTuple):
    table: Node
    columns: list[str]
    rows: list[IndexRow]


def is_index_heading(heading: Node) -> bool:
    return heading.level > 1 and has_term(heading.text, data.load("contract/index")["heading"].values())


@memoize
def find_file_index(skill: Skill) -> FileIndex | None:
    entry, is_under_heading = skill.entry, False
    for block in entry.markdown.root.children if entry else ():
        if block.kind == "Heading":
            is_under_heading = is_index_heading(block)
        elif entry and is_under_heading and block.kind == "Table":
            rows = [IndexRow(row, _parse_file_cell(skill, entry, row.children[0])) for row in iter_table_rows(block)]
            return FileIndex(block, extract_cells(entry, block.children[0]), rows)
    return None


def _parse_file_cell(skill: Skill, entry: Document, cell: Node) -> str:
    """Return the link target, else the code span, else the text. A bare name may refer to a file in `references/`."""
    nodes = entry.markdown.list_nodes_between(cell.start, cell.end)
    if link := next((node for node in nodes if node.kind == "Link"), None):
        text = unquote(link.detail["dest_url"].partition("#")[0])
    else:
        text = next((node.detail for node in nodes if node.kind == "Code"), None) or extract_plain_text(entry, cell)
    if not text.strip("-—:… "):
        return ""
    name = text if "://" in text else normalize_path(text)
    return f"references/{name}" if name not in skill.files and f"references/{name}" in skill.files else name


def is_indexed(skill: Skill, name: str) -> bool:
    index = find_file_index(skill)
    return index is not None and any(row.path == name for row in index.rows)


def list_reference_docs(skill: Skill) -> list[str]:
    """Return the Markdown files directly in `references/`."""
    return [name for name in skill.files_by_directory.get("references", ()) if name.endswith(".md")]
