"""R-12: the declared data directory, and the Python constants that must resolve to it."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.data_paths import find_invalid_constants, format_location
from skill_standardization.analysis.contract.data_root import iter_data_root_entries
from skill_standardization.analysis.declarations import (
    get_data_root,
    get_declared_text,
    is_in_data_root,
    normalize_data_dir,
)
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.contract import data_dir as data_dir_fixers
from skill_standardization.fixers.contract.data_constant import rewrite_constant
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import build_mismatch_problem, check, describe_blank_field


def _report_blank_field(skill: Skill, name: str, guidance: str | None = None) -> Iterator[Problem]:
    """Yield a problem if the field `name` is missing or empty. R-01/contract-type reports a non-scalar value."""
    frontmatter, field = skill.frontmatter, skill.frontmatter.declared(name)
    if frontmatter.is_readable and (field is None or (field.value.is_scalar and not get_declared_text(skill, name))):
        yield Problem(frontmatter.place_of(name), describe_blank_field(skill, name), guidance)


def _build_data_dir_guidance(skill: Skill) -> Message:
    return Message("Set `data_dir` to {path}.", path=format_code(f"{get_data_root(skill)}/data/"))


@check(
    "R-12/missing",
    Severity.ERROR,
    guidance="Add `data_dir: ../.standardization/NAME/data/`, where NAME is the skill's name.",
    fixer=data_dir_fixers.add_data_dir,
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must declare `data_dir`.

    The field tells users which directory to back up, and to delete when they remove the skill.
    """
    yield from _report_blank_field(skill, "data_dir", _build_data_dir_guidance(skill))


@check(
    "R-12/flag-missing",
    Severity.ERROR,
    guidance="Add `external_data_dir: true`.",
    fixer=data_dir_fixers.add_external_flag,
)
def check_flag_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must declare `external_data_dir`.

    It states whether the skill's data is outside the skill directory, and is therefore preserved by an update.
    """
    yield from _report_blank_field(skill, "external_data_dir")


@check(
    "R-12/location",
    Severity.ERROR,
    guidance="Set `data_dir` to `../.standardization/NAME/data/`, where NAME is the skill's name.",
    fixer=data_dir_fixers.relocate_data_dir,
)
def check_location(skill: Skill) -> Iterator[Problem]:
    """Each `data_dir` must be in the data root, which is `.standardization/NAME/` next to the skill directory.

    Data there is preserved by an update, and is separate from other skills' data.

    The path may start with `../` or `skills/`. This check reads `_meta.json` and the frontmatter of every Markdown file
    except templates.
    """
    declarations = []
    for doc in skill.docs:
        field = doc.frontmatter.declared("data_dir") if b"data_dir" in doc.data and not doc.is_template else None
        if field and field.value.type == "string" and field.value.text.strip():
            declarations.append((field.value.span, field.value.text))
    if path := skill.meta.get_string("data_dir"):
        declarations.append((skill.meta.members["data_dir"].value, path))
    for span, path in declarations:
        if not is_in_data_root(skill, path):
            root = format_code(f"{get_data_root(skill)}/")
            message = Message("`data_dir` is {path}, expected a path under {root}", path=format_code(path), root=root)
            yield Problem(span, message, _build_data_dir_guidance(skill))


@check(
    "R-12/mismatch",
    Severity.ERROR,
    guidance="Set the same `data_dir` in `_meta.json` and in the frontmatter.",
    fixer=data_dir_fixers.copy_data_dir,
)
def check_mismatch(skill: Skill) -> Iterator[Problem]:
    """`_meta.json` and the frontmatter must declare the same `data_dir`.

    Otherwise some tools look for the data in the wrong directory.

    A leading `../` or `skills/` and a trailing `/` or `/data` are ignored. R-12/location reports a value outside the
    data root.
    """
    path, meta_path = get_declared_text(skill, "data_dir") or "", skill.meta.get_string("data_dir") or ""
    are_valid = is_in_data_root(skill, path) and is_in_data_root(skill, meta_path)
    if are_valid and normalize_data_dir(path) != normalize_data_dir(meta_path):
        yield build_mismatch_problem(skill, "data_dir", path, meta_path)


@check(
    "R-12/code-location",
    Severity.ERROR,
    guidance="Build the path from `__file__`, so that it resolves to a path under `../.standardization/NAME/`.",
    fixer=rewrite_constant,
)
def check_code_location(skill: Skill) -> Iterator[Problem]:
    """A Python constant for a data path must resolve to the data root or to bundled files.

    Otherwise the script stores data outside the declared directory.

    This check covers module constants whose name contains DATA, STORAGE, DB, CACHE or CONFIG and ends in `_DIR`,
    `_PATH` or `_RAW`. The temp directory, values that are not known statically, suffixes of longer paths, and other
    programs' directories (`~/.aws`) are exempt.
    """
    for module, name, node, _, location in find_invalid_constants(skill):
        path, root = format_code(format_location(location)), format_code(f"{get_data_root(skill)}/")
        message = Message("{name} resolves to {path}, outside the data root", name=format_code(name), path=path)
        if location.base == "skill" and location.path.startswith(".standardization"):
            message = Message(
                "{name} resolves to {path} inside the skill, but the data root is {root}",
                name=format_code(name),
                path=path,
                root=root,
            )
        guidance = Message("Build the path from `__file__`, so that it resolves to a path under {root}.", root=root)
        yield Problem(module.get_span(node), message, guidance)


@check(
    "R-12/layout",
    Severity.WARNING,
    guidance="Move it under `data/`, `cache/`, `outputs/`, `temp/`, `logs/`, `backup/` or `state/` in the data root.",
)
def check_layout(skill: Skill) -> Iterator[Problem]:
    """The data root may contain only `data`, `cache`, `outputs`, `temp`, `logs`, `backup` and `state`.

    Users and cleanup tools rely on the directory's name to decide whether its files must be preserved or can be
    deleted.

    The files `.state.json`, `.lock` and `.remaining.json` are also allowed. This check covers `data_dir`, Python module
    constants and statically known write targets, and reports each entry once. An entry that is only in `data_dir` or on
    disk is a note.
    """
    seen_names = set(data.load("contract/layout")["data-root-entries"])
    for span, name, is_in_script in iter_data_root_entries(skill):
        if name not in seen_names:
            seen_names.add(name)
            message = Message("{name} is not a standard entry of the data root", name=format_code(name))
            yield Problem(span, message, severity=None if is_in_script else Severity.NOTE, subject=name)
