"""Decide whether a path that resolves to no file should be bundled. The first row that matches decides."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from skill_standardization.analysis.references.cues import get_surrounding_sentence, has_cue
from skill_standardization.analysis.references.extraction import Reference
from skill_standardization.analysis.references.features import CONVENTIONAL_NAMES, ReferenceFeatures
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import get_base_name, normalize_path
from skill_standardization.model.skill import Skill


class Intent(Enum):
    BUNDLED = auto()
    AMBIGUOUS = auto()
    EXEMPT = auto()
    """The file could be bundled, but a heuristic exempts it. Reports list it as not checked."""
    EXTERNAL = auto()


class Row(NamedTuple):
    name: str
    intent: Intent
    matches: Callable[[ReferenceFeatures], bool]


BUNDLED, AMBIGUOUS, EXEMPT, EXTERNAL = Intent

_COMMON_ROWS = (
    Row("pattern", EXTERNAL, lambda path: path.has_placeholder_syntax),
    Row("sample code", EXTERNAL, lambda path: path.is_in_code_block and not path.is_executed),
)
_BARE_NAME_ROWS = (
    Row("bare name in template", EXTERNAL, lambda path: path.has_placeholder_name or path.is_in_template),
    Row(
        "script without directory",
        BUNDLED,
        lambda path: (
            path.omits_scripts_directory
            and path.is_in_entry
            and not (path.is_in_complete_script or path.has_full_command)
        ),
    ),
    # A reference document often shortens a command that `SKILL.md` gives in full.
    Row("shortened command", AMBIGUOUS, lambda path: path.omits_scripts_directory),
    Row("other bare command", EXTERNAL, lambda path: path.is_executed),
    Row("other bare name", EXTERNAL, lambda path: not (path.is_possible_page or path.is_listed_with_bundled_files)),
    Row("bare name elsewhere", EXTERNAL, lambda path: path.belongs_to_sibling or path.exists_in_ancestor),
    Row("optional bare name", EXEMPT, lambda path: path.is_example_or_optional or path.is_generated),
    Row("listed outside the entry", AMBIGUOUS, lambda path: path.is_listed_with_bundled_files and not path.is_in_entry),
    Row("listed with bundled files", BUNDLED, lambda path: path.is_listed_with_bundled_files),
    Row("page with dot", BUNDLED, lambda path: path.starts_with_dot and path.entry_names_pages_with_dot),
    Row("page of the reader", EXEMPT, lambda path: path.starts_with_dot or path.is_about_skills),
    Row("bare page", AMBIGUOUS, lambda path: True),
)
_PATH_ROWS = (
    Row(
        "foreign directory",
        EXTERNAL,
        lambda path: (
            not (path.is_anchored or path.starts_with_skill_name or path.is_in_bundle_directory or path.has_directory)
        ),
    ),
    Row("placeholder", EXEMPT, lambda path: path.has_placeholder_name),
    Row("template", EXEMPT, lambda path: path.is_in_template),
    Row("example or optional", EXEMPT, lambda path: path.is_example_or_optional),
    Row("generated", EXEMPT, lambda path: path.is_generated),
    Row("sibling's file", EXTERNAL, lambda path: not path.is_executed and path.belongs_to_sibling),
    Row("anchored", BUNDLED, lambda path: path.is_anchored or path.starts_with_skill_name),
    Row("project's copy", EXEMPT, lambda path: path.is_copy_of_bundled_file),
    # A skill about skills also shows the paths of the skills that its reader writes.
    Row(
        "own file of a skill about skills",
        BUNDLED,
        lambda path: (
            path.is_about_skills
            and path.has_resolved_siblings
            and (path.follows_pointer or path.starts_sentence or path.is_executed)
        ),
    ),
    Row(
        "command of a skill about skills",
        BUNDLED,
        lambda path: (
            path.is_about_skills
            and path.is_in_entry
            and path.is_executed
            and path.is_in_code_block
            and not path.is_among_project_commands
        ),
    ),
    Row(
        "instruction in a skill about skills",
        AMBIGUOUS,
        lambda path: path.is_about_skills and path.is_in_entry and path.follows_pointer,
    ),
    Row("example in a skill about skills", EXEMPT, lambda path: path.is_about_skills),
    Row("moved", BUNDLED, lambda path: path.has_file_with_same_name),
    Row("in references", BUNDLED, lambda path: path.is_in_references),
    Row("built program", AMBIGUOUS, lambda path: path.is_executed and not path.has_extension and path.has_directory),
    Row(
        "command",
        BUNDLED,
        lambda path: (
            path.is_executed
            and (path.is_in_entry or path.document_runs_bundled_scripts)
            and not path.is_among_project_commands
        ),
    ),
    Row(
        "possible project command",
        AMBIGUOUS,
        lambda path: path.is_executed and (path.is_in_entry or path.has_directory),
    ),
    Row("project command", EXEMPT, lambda path: path.is_executed),
    Row("inventory", BUNDLED, lambda path: path.is_in_inventory and (path.is_in_entry or path.has_directory)),
    Row("pointer", BUNDLED, lambda path: path.follows_see or (path.follows_pointer and path.has_directory)),
    Row(
        "pointer without directory",
        BUNDLED,
        lambda path: (
            path.is_in_entry
            and path.follows_pointer
            and path.is_script_or_document
            and not (path.is_project_skill or path.document_names_external_paths)
        ),
    ),
    Row(
        "alone or near match",
        BUNDLED,
        lambda path: (
            path.is_in_entry
            and path.has_directory
            and ((path.starts_sentence and path.is_script_or_document) or path.has_similar_file)
        ),
    ),
    Row("no cue in entry", AMBIGUOUS, lambda path: path.is_in_entry and path.is_in_bundle_directory),
    Row("no cue", EXEMPT, lambda path: True),
)
# Counterevidence, which overrides a `BUNDLED` row.
_OWNERSHIP_ROWS = (
    Row("existence test", AMBIGUOUS, lambda path: path.has_existence_test),
    Row("other owner", AMBIGUOUS, lambda path: path.has_other_owner),
    Row("other checkout", AMBIGUOUS, lambda path: not path.has_ownership_evidence and path.uses_other_checkout),
    Row(
        "shortened path",
        AMBIGUOUS,
        lambda path: path.omits_leading_directory and (not path.is_executed or path.has_template_with_same_name),
    ),
    Row(
        "foreign subdirectory",
        AMBIGUOUS,
        lambda path: path.is_in_unknown_tree and not (path.follows_pointer or path.is_executed),
    ),
    Row(
        "runtime data",
        AMBIGUOUS,
        lambda path: path.is_data_file and not (path.has_directory or path.is_in_bundle_directory),
    ),
    Row(
        "quotation or heading",
        AMBIGUOUS,
        lambda path: path.is_quoted_or_heading and not (path.is_in_entry and path.has_directory),
    ),
    Row("nested skill", AMBIGUOUS, lambda path: path.is_in_nested_skill and not path.is_executed),
    Row("no instruction", AMBIGUOUS, lambda path: not (path.is_in_entry or path.is_followed_reference)),
    Row("no ownership evidence", AMBIGUOUS, lambda path: not (path.is_in_entry or path.has_ownership_evidence)),
)


def classify_reference(skill: Skill, reference: Reference) -> Row:
    features = ReferenceFeatures(skill, reference)
    rows = (*_COMMON_ROWS, *(_BARE_NAME_ROWS if features.is_bare_name else _PATH_ROWS))
    row = next(row for row in rows if row.matches(features))
    overrides = _OWNERSHIP_ROWS if row.intent is BUNDLED else ()
    return next((override for override in overrides if override.matches(features)), row)


def record_exemption(skill: Skill, name: str) -> None:
    """List the missing file `name` as not checked."""
    reason = Message("the file is missing, and is assumed to be an example, a generated file or a user's file")
    skill.skip(normalize_path(skill.get_path(name)), reason)


def is_case_error(skill: Skill, reference: Reference) -> bool:
    """Return whether `reference`, which matches a bundled file except in case, is intended to name that file."""
    document, text, span, resolved, node, invocation = reference[:6]
    if "/" in text and text.partition("/")[0].isupper():  # a placeholder such as `SCRIPTS/`
        return False
    if invocation or "/" in text.removeprefix("./"):
        return node.kind != "CodeBlock" or invocation is not None
    is_prose = node.kind != "CodeBlock" and not node.find_ancestor("Heading")
    if not is_prose or text.lower() in CONVENTIONAL_NAMES or resolved.name == document.name:
        return False
    # A skill that also uses the exact name means another file, such as a `DESIGN.md` of the user's project.
    exact_name = get_base_name(resolved.name or "").encode(errors="surrogateescape")
    if text[:-3].isupper() and any(exact_name in other.data for other in skill.docs):
        return False
    before, _ = get_surrounding_sentence(document, span.start, span.end)
    return has_cue("pointer", before) and not has_cue("creation", before) and text.endswith((".md", ".py"))
