"""R-23: what bundled scripts import must be bundled or declared."""

from collections.abc import Iterator

from skill_standardization.analysis.plugins import is_project_skill
from skill_standardization.analysis.scripts.bundle import get_sample_severity, is_sample, is_template
from skill_standardization.analysis.scripts.imports import javascript, python, shell
from skill_standardization.analysis.scripts.imports.model import Failure, UnresolvedImport
from skill_standardization.core.findings import Problem, Safety, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import is_utf8
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.requirements import iter_invalid_requirements
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import JAVASCRIPT_SUFFIXES, SHELL_SUFFIXES
from skill_standardization.rules.registry import check

# A skill in a host's directory runs in place, beside the other files of its project.
_SEARCH_PATH_ARGUMENTS = compile_lazily(rb"sys\.path\.(?:insert|append)\(([^\n]{0,200}+(?:\n[ \t]+[^\n]{0,200}+){0,4})")
_DIRECTORY_LITERAL = compile_lazily(rb"[\"'/]([A-Za-z][\w-]*)(?=[\"'/])")
_REQUIREMENTS_FILE = compile_lazily(r"(?i)(?:^|/)(?:(?:dev|test)[-_])?requirements(?:[-_.][\w.-]+)?\.txt$")


@memoize
def _list_unresolved_imports(skill: Skill) -> list[UnresolvedImport]:
    imports: list[UnresolvedImport] = []
    for script in skill.scripts:
        # The imports of a template or a symlink are resolved in another directory.
        if is_template(skill, script) or skill.files[script.name] == "link":
            continue
        if script.name.endswith(".py"):
            imports += python.iter_unresolved_imports(skill, script)
        elif script.name.endswith(JAVASCRIPT_SUFFIXES):
            imports += javascript.iter_unresolved_imports(skill, script)
        elif script.name.endswith(SHELL_SUFFIXES):
            imports += shell.iter_unresolved_imports(skill, script)
    return imports


@check("R-23/missing-module", Severity.WARNING, guidance="Add the module to the skill, or correct the import.")
def check_missing_module(skill: Skill) -> Iterator[Problem]:
    """A module that a bundled script imports or sources must be in the skill, and must define the imported names.

    Otherwise the script fails at the import when an agent runs it.

    This covers Python, JavaScript, TypeScript and shell. Guarded imports and templates are not reported. Each module or
    name is reported once. All samples and tests together get one note, and so does a module of another skill, or of the
    project that a skill under `.claude/skills/` belongs to.
    """
    problems: dict[object, Problem] = {}
    for entry in _list_unresolved_imports(skill):
        if entry.failure is not Failure.UNDECLARED_PACKAGE:
            problem = _describe_import(skill, entry)
            if severity := get_sample_severity(skill, entry.script):
                problems.setdefault(severity, problem._replace(severity=severity))
            else:
                problems.setdefault(
                    entry.detail if entry.failure is Failure.OUTSIDE_SKILL else problem.message, problem
                )
    yield from problems.values()


def _describe_import(skill: Skill, entry: UnresolvedImport) -> Problem:
    module = format_code(entry.module)
    if entry.failure is Failure.MISSING_NAME:
        message = Message(
            "the bundled module {module} does not define {name}", module=module, name=format_code(entry.detail)
        )
        return Problem(entry.span, message, Message("Import a name that the module defines."), subject=entry.detail)
    if entry.failure is Failure.MISSING_MODULE:
        message = Message("the imported module {module} is not in the skill", module=module)
        return Problem(
            entry.span, message, severity=Severity.NOTE if _has_external_search_path(skill, entry.script) else None
        )
    path = format_code(skill.get_name(entry.detail))
    message = Message("the imported module {module} is outside the skill, at {path}", module=module, path=path)
    guidance = Message("Move the module into the skill, because an installer copies only the skill's directory.")
    outer_directory = skill.get_name(entry.detail).lstrip("./").partition("/")[0].encode(errors="surrogateescape")
    is_documented = skill.entry is not None and outer_directory + b"/" in skill.entry.data
    may_be_present = is_documented or is_project_skill(skill) or skill.siblings.contains_path(entry.detail)
    return Problem(entry.span, message, guidance, Severity.NOTE if may_be_present else None)


def _has_external_search_path(skill: Skill, script: Source) -> bool:
    """Return whether `script` adds a directory that the skill lacks to the module search path."""
    bundled_names = {*map(get_base_name, skill.directories), skill.folder_name}
    arguments = b" ".join(_SEARCH_PATH_ARGUMENTS.findall(script.data))
    return any(name.decode() not in bundled_names for name in _DIRECTORY_LITERAL.findall(arguments))


@check(
    "R-23/undeclared-dependency",
    Severity.NOTE,
    guidance="Name the packages in `compatibility`, a requirements file, `package.json` or a PEP 723 block.",
)
def check_undeclared_dependency(skill: Skill) -> Iterator[Problem]:
    """A skill should name the third-party packages that its scripts import.

    Otherwise an agent discovers that a package is needed only when the script fails.

    A mention in any doc, dependency file, installation command or PEP 723 block counts. Guarded imports, samples and
    tests are not reported. One note lists all the packages.
    """
    entries = [
        entry
        for entry in _list_unresolved_imports(skill)
        if entry.failure is Failure.UNDECLARED_PACKAGE and not is_sample(skill, entry.script)
    ]
    if entries:
        packages = ", ".join(map(format_code, sorted({entry.module for entry in entries})))
        yield Problem(
            entries[0].span,
            Message("the scripts import {packages}, which no doc or dependency file names", packages=packages),
        )


@check(
    "R-23/invalid-requirement",
    Severity.WARNING,
    guidance="Write the requirement in a form such as `name==1.2`, or turn the line into a comment.",
    fixer=define_replacement_fixer("Replace `=` with `==`", Safety.SAFE),
)
def check_invalid_requirement(skill: Skill) -> Iterator[Problem]:
    """Each line of a bundled `requirements.txt` must be valid for pip.

    One invalid line makes pip install nothing.

    Options, paths, URLs, templates and files exported by conda are not reported.
    """
    for name in skill.files:
        source = skill.bundled(name) if name.endswith(".txt") and _REQUIREMENTS_FILE.search(name) else None
        if source and is_utf8(source.data) and "conda" not in name.lower() and not is_template_path(name):
            for span, correction in iter_invalid_requirements(source, source.text_start, len(source.data)):
                message = Message(
                    "pip rejects the requirement {text}", text=format_code(source.get_masked_text(span.start, span.end))
                )
                yield Problem(span, message, severity=get_sample_severity(skill, source), replacement=correction)
