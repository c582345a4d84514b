"""R-23: bundled Python scripts must parse, and define the names that the documents import."""

import sys
from collections.abc import Iterator

from skill_standardization.analysis.declarations import is_under_contract
from skill_standardization.analysis.references.invocations import find_invocations, find_invoked_script, scan_commands
from skill_standardization.analysis.scripts.bundle import get_sample_severity, list_scripts
from skill_standardization.analysis.scripts.imports.python import list_top_level_names
from skill_standardization.analysis.scripts.interfaces import read_interface
from skill_standardization.analysis.scripts.interfaces.model import UnknownInterface
from skill_standardization.analysis.scripts.python import find_module, parse_python_module
from skill_standardization.analysis.scripts.python_syntax import (
    exceeds_parser_limit,
    find_syntax_error,
    list_diagnostics,
)
from skill_standardization.analysis.scripts.syntax import iter_syntax_problems
from skill_standardization.analysis.scripts.undefined_names import find_undefined_names
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_suggestion
from skill_standardization.core.paths import is_under
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.scripts import add_import
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import Tag, check

_TEMPLATE_SYNTAX = compile_lazily(r"\{\{|\{%|<[A-Za-z][\w -]*+>|\$\{?\w")
_FROM_IMPORT = compile_lazily(rb"from ([\w.]+) import (\([^()]{1,2000}\)|[^\n#;]{1,500})")
_IMPORTED_NAME = compile_lazily(rb"#[^\n]*|(\w+)(?:\s+as\s+\w+)?")


@check(
    "R-23/script-syntax", Severity.ERROR, guidance="Correct the syntax.", tags=[Tag.PYTHON_LINT], options=["--profile"]
)
def check_script_syntax(skill: Skill) -> Iterator[Problem]:
    """A bundled script or JSON file must have valid syntax.

    A script with a syntax error fails when an agent runs it, and a program cannot load invalid JSON.

    This covers Python, shell, JavaScript and TypeScript. Templates and JSON with comments are not reported. The finding
    is a note if the script needs a newer Python than the one that runs the audit. A script or documented command that
    is too large or too deeply nested to analyze is reported, or listed as not checked, with the limit's name.
    """
    limit_errors = {}
    for script in skill.scripts:
        try:
            yield from _iter_syntax_problems(skill, script) if script.name.endswith(".py") else ()
        except LimitExceededError as error:
            limit_errors[Span(script.path)] = error.reason
    yield from iter_syntax_problems(skill)
    for span, reason in (_collect_limit_errors(skill) | limit_errors).items():
        yield _make_limit_problem(span, reason)


def _make_limit_problem(span: Span, reason: str) -> Problem:
    message = Message("this code is not analyzed because {reason}", reason=reason)
    return Problem(span, message, Message("Split or simplify the code."), Severity.WARNING)


def _collect_limit_errors(skill: Skill) -> dict[Span, str]:
    """Return the limits exceeded in the analyses of other checks."""
    errors = dict(scan_commands(skill)[1])
    for invocation in find_invocations(skill):
        script = find_invoked_script(skill, invocation)
        interface = read_interface(skill, script) if script else None
        if script and isinstance(interface, UnknownInterface) and interface.exceeds_limit:
            errors[Span(script.path)] = interface.reason
    if is_under_contract(skill):
        from skill_standardization.analysis.capabilities import get_scan_limit_errors

        errors |= get_scan_limit_errors(skill)
    return {span: reason for span, reason in errors.items() if is_under(span.path, skill.directory)}


def _iter_syntax_problems(skill: Skill, script: Source) -> Iterator[Problem]:
    error = find_syntax_error(skill, script)
    if error is None:
        return
    if exceeds_parser_limit(error):
        reason = Message("it exceeds a limit of Python's parser: {error}", error=error.msg)
        yield _make_limit_problem(Span(script.path), reason)
        return
    line = script.get_line(min(max(error.lineno or 1, 1), max(script.line_count, 1)))
    text = script.text(line.start, line.end)
    if is_template_path(script.name) or (_TEMPLATE_SYNTAX.search(text) and "f-string" not in error.msg):
        return
    diagnostics = [entry for entry in list_diagnostics(skill, script) if not entry.is_undefined_name]
    if diagnostics and all(entry.needs_newer_python for entry in diagnostics):
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        message = Message("this syntax needs a Python newer than {version}: {error}", version=version, error=error.msg)
        yield Problem(line, message, Message("Rewrite the code, or state the required version."), Severity.NOTE)
    else:
        yield Problem(line, Message("the script has a syntax error: {error}", error=format_code(error.msg).strip("`")))


@check(
    "R-23/undefined-name",
    Severity.WARNING,
    guidance="Define or import the name, or correct its spelling.",
    fixer=add_import,
    tags=[Tag.PYTHON_LINT],
)
def check_undefined_name(skill: Skill) -> Iterator[Problem]:
    """A bundled Python script must bind each name that it uses.

    Otherwise it raises `NameError` when it reaches that line.

    Code that is never evaluated, scripts with a star import, and names that a notebook or an embedding application
    injects are not reported. A sample or test gets one note.
    """
    for script in list_scripts(skill, ".py"):
        names = find_undefined_names(skill, script)
        severity = get_sample_severity(skill, script) if names else None
        for name, span in list(names.items())[: 1 if severity else None]:
            yield Problem(span, Message("the name {name} is not defined", name=format_code(name)), severity=severity)


@check("R-23/missing-symbol", Severity.WARNING, guidance="Import a name that the module defines.")
def check_missing_symbol(skill: Skill) -> Iterator[Problem]:
    """Sample code must import only names that the bundled module defines.

    An agent copies sample code, and the import then raises `ImportError`.

    Submodules count as defined names. A module with a star import or a `__getattr__` function is not checked.
    """
    if not any(script.name.endswith(".py") for script in skill.scripts):
        return
    for document in skill.docs_in_place:
        for match in _FROM_IMPORT.finditer(document.data):
            source = _find_imported_source(skill, dotted_name := match[1].decode())
            if source is None or document.get_text_before(match.start()).strip(" >") or document.is_template:
                continue
            items = [item for item in _IMPORTED_NAME.finditer(document.data, *match.span(2)) if item[1]]
            if list_top_level_names(skill, source).issuperset(item[1] for item in items):
                continue
            module = parse_python_module(skill, source)
            # The documents import the installed package, not a bundled wrapper of the same name.
            if module is None or dotted_name in module.imported_packages:
                continue
            for item in items if document.find_node(match.start()).kind == "CodeBlock" else ():
                if not module.binds_name(name := item[1].decode()):
                    path, hint = format_code(module.source.name), format_suggestion(name, module.definitions, 0.6)
                    message = Message("{path} does not define {name}", path=path, name=format_code(name))
                    guidance = Message("Import a name that the module defines.{hint}", hint=hint)
                    yield Problem(document.span(*item.span(1)), message, guidance)


def _find_imported_source(skill: Skill, dotted_name: str) -> Source | None:
    package = dotted_name.partition(".")[0]
    if not package or package in sys.stdlib_module_names:
        return None
    return find_module(skill, dotted_name, [skill.directory, skill.get_path("scripts")])
