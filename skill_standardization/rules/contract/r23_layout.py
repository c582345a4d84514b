"""R-23: references in the docs to the skill's files, its data directory and sibling skills."""

import re
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.diagrams import Diagram, iter_diagrams
from skill_standardization.analysis.contract.layout import get_data_subdirectory
from skill_standardization.analysis.declarations import get_contract_name, get_declared_text, is_in_data_root
from skill_standardization.analysis.references.resolution import find_unique_file, is_placeholder, strip_skill_variable
from skill_standardization.core.findings import Problem, Safety, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import (
    ENTRY_FILE,
    get_base_name,
    get_parent,
    join_path,
    list_ancestors,
    normalize_path,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.terms import has_term
from skill_standardization.rules.contract._shared import check

_FILE_NAME = compile_lazily(r"[\w./-]*\w\.[A-Za-z]\w{0,9}")
_IN_URL = compile_lazily(r"://\S*$")


def _has_cue(text: str, kind: str) -> bool:
    return has_term(text, data.load("contract/layout")[f"{kind}-cues"])


@check("R-23/tree-entry", Severity.WARNING, guidance="Correct or remove the line, or add the file.")
def check_tree_entry(skill: Skill) -> Iterator[Problem]:
    """A `├──` tree diagram of the skill or one of its directories must list only files that exist.

    An agent uses the diagram to locate files.

    A diagram is checked if its root has the skill's name, or if at least half of its files exist in the skill.
    Placeholders, files marked as generated or optional, and files in an artifact directory are exempt.
    """
    for diagram in (diagram for doc in skill.docs_in_place if not doc.is_template for diagram in iter_diagrams(doc)):
        if (root := _find_diagram_root(skill, diagram)) is None:
            continue
        for path, span, annotation in diagram.entries:
            name = join_path(root, path)
            if not _is_file_name(name) or _file_exists(skill, name) or _has_cue(annotation, "not-shipped"):
                continue
            if not any(get_data_subdirectory(get_base_name(parent)) for parent in list_ancestors(get_parent(name))):
                message = Message("the diagram lists {name}, which does not exist", name=format_code(name))
                if candidate := find_unique_file(skill, get_base_name(name)):
                    message = Message("{error}; did you mean {path}?", error=message, path=format_code(candidate))
                yield Problem(span, message)


def _is_file_name(name: str) -> bool:
    return len(name) < 300 and bool(_FILE_NAME.fullmatch(name)) and not is_placeholder(name)


def _file_exists(skill: Skill, name: str) -> bool:
    return skill.file_system.exists(normalize_path(skill.get_path(name)))


def _find_diagram_root(skill: Skill, diagram: Diagram) -> str | None:
    """Return the skill-relative directory that `diagram` shows, or None if it shows another directory."""
    label = diagram.root.replace("\\", "/").rstrip("/") + "/"
    if ".standardization/" in label:
        return None
    for name in (skill.folder_name, get_contract_name(skill)):
        _, separator, suffix = f"/{label}".rpartition(f"/{name}/")
        if separator:
            return normalize_path(suffix)
    inner_path = strip_skill_variable(label)
    if inner_path is None and is_placeholder(label):
        return None
    root = normalize_path(label.lstrip("/") if inner_path is None else inner_path)
    # Every skill has `SKILL.md` and `_meta.json`, so those two files do not identify this skill.
    files = [entry.path for entry in diagram.entries if _is_file_name(entry.path)]
    paths = [path for path in files if path not in (ENTRY_FILE, "_meta.json")] or files
    return root if 2 * sum(_file_exists(skill, join_path(root, path)) for path in paths) >= max(len(paths), 1) else None


@check(
    "R-23/old-data-path",
    Severity.WARNING,
    guidance="Change the path to the one under `.standardization/` that `data_dir` declares.",
    fixer=define_replacement_fixer("Change the path to the data root", Safety.UNSAFE),
)
def check_old_data_path(skill: Skill) -> Iterator[Problem]:
    """Markdown files must not refer to `skills/NAME/data/` if `data_dir` is in the data root.

    An agent that follows them reads and writes in the wrong directory.

    A line that describes the path as old or wrong is exempt, and so is a skill that contains a `data/` directory, which
    R-11/artifact-dir reports.
    """
    data_dir, name = get_declared_text(skill, "data_dir") or "", get_contract_name(skill)
    if not is_in_data_root(skill, data_dir) or "data" in skill.top_directories:
        return
    old_path = f"skills/{name}/data".encode(errors="replace")
    for doc in (doc for doc in skill.docs if old_path in doc.data):
        pattern = re.compile(rb"(?<![\w-])" + re.escape(old_path) + rb"(?![\w-]|\.\w)")
        for match in pattern.finditer(doc.data, doc.body_start):
            if not _is_exempt(doc, match.start(), "past-or-wrong"):
                path, value = format_code(f"skills/{name}/data"), format_code(data_dir)
                message = Message("the path is {path}, but `data_dir` is {value}", path=path, value=value)
                yield Problem(doc.span(*match.span()), message, replacement=f"skills/.standardization/{name}/data")


def _is_exempt(doc: Document, offset: int, kind: str) -> bool:
    """Return whether `offset` is in a URL, or on a line with a term from the list `{kind}-cues`."""
    before = doc.get_text_before(offset)
    return bool(_IN_URL.search(before)) or _has_cue(before + doc.get_text_after(offset), kind)
