"""R-25: the file index."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.guides import GUIDE_FILES, LICENSE_FILE, is_mentioned_in_entry
from skill_standardization.analysis.contract.index import find_file_index, list_reference_docs
from skill_standardization.analysis.contract.prose import detect_skill_language, extract_cells, get_first_line
from skill_standardization.analysis.contract.sections import find_sections, get_body_start, get_entry
from skill_standardization.analysis.contract.todo_markers import has_todo_marker
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import is_under
from skill_standardization.fixers.contract.index import add_file_to_index, write_index
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check


def _is_reported_elsewhere(skill: Skill, name: str) -> bool:
    """Return whether R-18, R-19 or R-26 reports that `SKILL.md` does not mention the file `name`."""
    return name in (GUIDE_FILES["antipatterns"], GUIDE_FILES["faq"], LICENSE_FILE) and not is_mentioned_in_entry(
        skill, name
    )


@check(
    "R-25/no-index",
    Severity.WARNING,
    guidance="At the end of the Capabilities section, add `### File index` (`### 渐进式文件索引`) and a table "
    "with the columns File, Category, Contents and Rules (文件名, 分类, 包含内容, 审计关联).",
    fixer=write_index,
)
def check_no_index(skill: Skill) -> Iterator[Problem]:
    """A skill with Markdown files directly in `references/` must list them in a file index.

    An agent uses the index to select a file without opening each one.
    """
    if list_reference_docs(skill) and find_file_index(skill) is None:
        span = next((section.heading_span for section in find_sections(skill, "capabilities")), get_body_start(skill))
        yield Problem(span, Message("the file index for the Markdown files in `references/` is missing"))


@check(
    "R-25/unlisted", Severity.WARNING, guidance="Add a row that describes the file's contents.", fixer=add_file_to_index
)
def check_unlisted(skill: Skill) -> Iterator[Problem]:
    """Each Markdown file directly in `references/` must have a row in the file index.

    An agent that relies on the index never loads an unlisted file.

    If `SKILL.md` does not mention the antipatterns, FAQ or license file at all, R-18, R-19 or R-26 is reported instead.
    """
    if index := find_file_index(skill):
        entry, indexed_names = get_entry(skill), {row.path for row in index.rows}
        span = get_first_line(entry, entry.markdown.list_enclosing_headings(index.table.start)[0])
        for name in list_reference_docs(skill):
            if name not in indexed_names and not _is_reported_elsewhere(skill, name):
                message = Message("the file index has no row for {name}", name=format_code(name))
                yield Problem(span, message, subject=name)


@check(
    "R-25/foreign-row", Severity.WARNING, guidance="Remove the row, and describe the file in the section that uses it."
)
def check_foreign_row(skill: Skill) -> Iterator[Problem]:
    """The file index must list only files under `references/`.

    It lists the files that an agent may read. If it lists a script, the agent may read the script instead of running
    it.
    """
    entry, index = get_entry(skill), find_file_index(skill)
    for node, name in index.rows if index else ():
        if not name or is_under(name, "references") or has_todo_marker(entry, node.start, node.end):
            continue
        # A row is a caption if its first cell is not a path and its other cells are empty.
        if "." in name or "/" in name or any(extract_cells(entry, node)[1:]):
            message = Message("the file index lists {name}, which is not under `references/`", name=format_code(name))
            yield Problem(get_first_line(entry, node), message)


@check(
    "R-25/index-columns",
    Severity.WARNING,
    guidance="Change the columns to File, Category, Contents and Rules (文件名, 分类, 包含内容, 审计关联).",
)
def check_index_columns(skill: Skill) -> Iterator[Problem]:
    """The file index must have the four standard columns, in order.

    With the same columns in every skill, an agent can select a file without opening it. They state each file's name,
    category, contents and related rules.

    The column names may be in English or Chinese.
    """
    index, columns = find_file_index(skill), data.load("contract/index")["columns"]
    if index and all([*map(str.lower, index.columns)] != [*map(str.lower, names)] for names in columns.values()):
        actual = format_code(" | ".join(index.columns))
        expected = format_code(" | ".join(columns[detect_skill_language(skill)]))
        message = Message("the index has the columns {actual}, expected {expected}", actual=actual, expected=expected)
        yield Problem(get_first_line(get_entry(skill), index.table), message)
