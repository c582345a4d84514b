"""R-02: the name."""

from collections.abc import Iterator

from skill_standardization.analysis.names import (
    canonicalize_name,
    is_valid_name,
    iter_skills_with_name,
    list_name_errors,
)
from skill_standardization.analysis.plugins import is_project_skill
from skill_standardization.core import hosts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import get_base_name
from skill_standardization.fixers.frontmatter import add_directory_name, use_directory_name
from skill_standardization.model.skill import Skill
from skill_standardization.rules.portable._shared import iter_length_problems, iter_required_string_problems
from skill_standardization.rules.registry import check


@check(
    "R-02/missing",
    Severity.ERROR,
    guidance="Add `name:` with the directory name.",
    fixer=add_directory_name,
    options=["--host"],
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must have a `name` that is a string.

    Some hosts fall back to the directory name, and others silently skip the skill.
    """
    yield from iter_required_string_problems(skill, "name")


@check(
    "R-02/too-long", Severity.ERROR, guidance="Shorten the name, and rename the directory to match.", options=["--host"]
)
def check_too_long(skill: Skill) -> Iterator[Problem]:
    """The name must have at most 64 characters.

    The open spec sets this limit, and Codex does not load a skill with a longer name.
    """
    if name := skill.frontmatter.string("name"):
        yield from iter_length_problems("name", name.span, len(canonicalize_name(name.text)))


@check(
    "R-02/format",
    Severity.ERROR,
    guidance="Use only lowercase letters, digits and single hyphens in the name and the directory name.",
    fixer=use_directory_name,
    options=["--host"],
)
def check_format(skill: Skill) -> Iterator[Problem]:
    """The name must contain only lowercase letters, digits and single hyphens between them.

    The open spec and the claude.ai upload reject a skill with any other name.

    Non-ASCII letters are valid, except for the claude.ai upload.
    """
    name = skill.frontmatter.string("name")
    if name is None:
        return
    if errors := list_name_errors(name.text):
        condition = "name-underscore" if "_" in name.text else "name-format"
        message = Message("the name {name} contains {errors}", name=format_code(name.text), errors=format_list(errors))
        yield Problem(name.span, message, condition=condition, cause=format_list(errors))
    elif not name.text.isascii() and hosts.harms_any_host(skill.settings.hosts, "name-not-ascii"):
        message = Message("the name {name} is not ASCII", name=format_code(name.text))
        yield Problem(name.span, message, condition="name-not-ascii")


@check("R-02/duplicate", Severity.WARNING, guidance="Rename one of the skills, or merge them.", options=["--host"])
def check_duplicate(skill: Skill) -> Iterator[Problem]:
    """Skills that are installed together must have different names.

    Some hosts load only one of two skills with the same name, so the other cannot be used.

    This applies to skills in one directory, in one plugin, or in directories that one host reads together. Names that
    differ only in letter case, `_` and `-` are considered equal. Symlinks to one skill, and identical copies, count as
    one skill. Within a directory, the skill whose directory name equals the name is not reported. Names that are only
    nearly equal, and one skill's variants in the directories of several hosts, give a note.
    """
    name = skill.frontmatter.string("name")
    if name is None:
        return
    owns_name = name.text == skill.folder_name and is_valid_name(name.text)
    if duplicate := next(iter_skills_with_name(skill, name.text, thorough=not owns_name), None):
        directory, other_name = map(format_code, duplicate)
        if duplicate[1] == name.text:
            message = Message("the skill in {directory} is also named {name}", directory=directory, name=other_name)
            is_host_variant = duplicate[0].startswith("../../") and get_base_name(duplicate[0]) == skill.folder_name
            severity = Severity.NOTE if is_host_variant and is_project_skill(skill) else None
            yield Problem(name.span, message, None, severity, "name-duplicate", convention="")
        else:
            message = Message("{directory} has the nearly identical name {name}", directory=directory, name=other_name)
            yield Problem(name.span, message, severity=Severity.NOTE, cause="near-equal names")


@check(
    "R-02/reserved",
    Severity.NOTE,
    guidance="Rename the skill if it must work on that host.",
    options=["vocabulary.builtin-commands", "vocabulary.reserved-names", "--host"],
)
def check_reserved(skill: Skill) -> Iterator[Problem]:
    """The name should not be one that a host reserves.

    The open spec allows these names, but some hosts reject them. A name that equals a built-in command of Claude Code,
    such as `status`, makes the slash command ambiguous.
    """
    name, vocabulary = skill.frontmatter.string("name"), skill.settings.vocabulary
    if name is None:
        return
    if word := next((word for word in vocabulary["reserved-names"] if word in name.text.lower()), None):
        message = Message("the name contains the reserved word {word}", word=format_code(word))
        yield Problem(name.span, message, condition="name-reserved")
    if skill.folder_name.lower() in vocabulary["reserved-folders"]:
        message = Message("the directory name {name} is reserved", name=format_code(skill.folder_name))
        yield Problem(name.span, message, condition="folder-reserved")
    command = canonicalize_name(name.text).lower()
    if command in vocabulary["builtin-commands"] and (
        not skill.settings.hosts or "claude-code" in skill.settings.hosts
    ):
        message = Message(
            "the name equals Claude Code's built-in command {command}", command=format_code(f"/{command}")
        )
        yield Problem(name.span, message, subject="command", cause="built-in command")
