"""Determine how a Python script reads its arguments."""

import ast
import sys

from skill_standardization import data
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.argparse_reader import read_argparse
from skill_standardization.analysis.scripts.interfaces.argv import read_argv, reads_argv_directly
from skill_standardization.analysis.scripts.interfaces.decorator_reader import read_decorators
from skill_standardization.analysis.scripts.interfaces.model import Interface, NoCommandLine, Parser
from skill_standardization.analysis.scripts.interfaces.rejection import list_quoted_words
from skill_standardization.analysis.scripts.python import Function, Module, parse_python_module
from skill_standardization.analysis.scripts.python_outline import IMPORT_OUTLINE, OutlineRules
from skill_standardization.analysis.scripts.python_syntax import find_syntax_error, parse_imports
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import require_size
from skill_standardization.parsers.source import Source

# These patterns follow the prefix `ar`, because a literal prefix makes the search several times faster.
_ARGUMENT_CODE = rb"(?<=ArgumentPar)ser|(?<=add_ar)gument|se_(?:args|known|inter)|(?<=sys\.ar)gv|gv\[0\]"
_PARSER_USE = rb"(?<=par)sers?(?:[(),:]|\.add_|\.choices)|gparse\b(?!\.Namespace|\.ArgumentTypeError)"
_ARGPARSE_OUTLINE = OutlineRules(
    relevant_code=compile_lazily(rb"ar(?:%b|%b)" % (_ARGUMENT_CODE, _PARSER_USE)),
    last_statement=compile_lazily(rb"\n    \w++ = [\w.()]{1,80}\.parse_args\(\w*+\)(?!\))"),
    relevant_remainder=compile_lazily(rb"ar(?:%b|(?<=par)sers?\()" % _ARGUMENT_CODE),
)
_IMPORT_PACKAGES = frozenset(("importlib", "runpy"))
_READS_ARGUMENTS = compile_lazily(rb"argv|ArgumentParser|import (?:click|typer|fire)|from (?:click|typer)")
_ENTRY_POINT = compile_lazily(
    r"(?i)(?:^|[._])(?:main|cli|run|app|launch|start|serve|entry\w*|execute|parse\w*|\w*parser)(?:$|_)"
)
_REWRITES_ARGUMENTS = compile_lazily(rb"parse_args\((?!list\()\w+\(|argv\.insert\(")
_MAX_MODULES = 50
_MAX_DELEGATION_DEPTH = 3


def can_parse_outline(skill: Skill, script: Source) -> bool:
    """Return whether `script` has no syntax error, which an outline could omit."""
    return not find_syntax_error(skill, script)


def _read_outline(skill: Skill, script: Source) -> Interface | None:
    """Return the interface of `script` if an outline determines it."""
    if b"ArgumentParser" in script.data:
        outline = parse_python_module(skill, script, _ARGPARSE_OUTLINE)
        if outline and isinstance(parser := _read_module(outline), Parser) and parser.compared_strings is None:
            return parser
    elif not any(word in script.data for word in (b"argv", b".parse_args", b"click.", b"typer.")):
        outline = parse_python_module(skill, script, IMPORT_OUTLINE)
        if outline and not _may_delegate(outline):
            return NoCommandLine() if (interface := _read_module(outline)) is None else interface
    return None


def _may_delegate(module: Module) -> bool:
    packages = module.imported_packages
    return bool(packages - sys.stdlib_module_names or packages & _IMPORT_PACKAGES or module.bundled_imports)


def read_python(skill: Skill, script: Source, allows_outline: bool) -> Interface:
    if allows_outline and can_parse_outline(skill, script) and (interface := _read_outline(skill, script)) is not None:
        return interface
    module = parse_python_module(skill, script)
    if module is None:
        require_size(script.data, "python")
        return reasons.UNPARSABLE
    return _read_entry_module(module, _MAX_DELEGATION_DEPTH)


def _read_entry_module(module: Module, remaining_depth: int) -> Interface:
    interface = _read_module(module)
    # `main(sys.argv[1:])` passes the arguments unchanged.
    if interface is not None and (interface is not reasons.FORWARDS_ARGUMENTS or reads_argv_directly(module)):
        return interface
    # The script has no parser, so it may delegate to a bundled module.
    imported = _list_imported_sources(module)
    if imported is None:
        return reasons.UNPARSABLE_IMPORT
    readers = [other for other in imported if _READS_ARGUMENTS.search(other.data)]
    entry_points = [name for name in _list_called_imports(module) if _ENTRY_POINT.search(name)]
    if any(_is_installed(module, name) for name in entry_points) or (not readers and _ends_in_installed_call(module)):
        return reasons.DELEGATES_TO_PACKAGE
    if not readers:
        return interface or NoCommandLine()
    owners = {module.find_bundled_module(name.rpartition(".")[0] or ".") for name in entry_points}
    targets = [other for other in readers if other in owners]
    targets = targets or [other for other in imported if other in owners]
    if len(targets) == 1 and remaining_depth and (target := parse_python_module(module.skill, targets[0])):
        interface = _read_entry_module(target, remaining_depth - 1)
        if not isinstance(interface, NoCommandLine):
            return interface
    return reasons.PARSED_ELSEWHERE


def _read_module(module: Module) -> Interface | None:
    libraries = module.imported_packages
    if libraries.intersection(data.load("launchers")["unread-python-libraries"]) and "argparse" not in libraries:
        return reasons.UNSUPPORTED_LIBRARY
    interface: Interface | None = None
    if b"ArgumentParser" in module.source.data or b".parse_" in module.source.data:
        interface = read_argparse(module)
    if interface is None and libraries & {"click", "typer"}:
        interface = read_decorators(module)
    if isinstance(interface, Parser) and reads_argv_directly(module):
        interface.compared_strings = frozenset(list_quoted_words(module.source.text()))
        if _REWRITES_ARGUMENTS.search(module.source.data) or read_argv(module, []) is reasons.FORWARDS_ARGUMENTS:
            return reasons.FORWARDS_ARGUMENTS
    if interface is None and b"argv" in module.source.data:
        imported = _list_imported_sources(module)
        return reasons.UNPARSABLE_IMPORT if imported is None else read_argv(module, imported)
    return interface


def _list_imported_sources(module: Module) -> list[Source] | None:
    """Return the project files that `module` imports, directly or not, or None if one cannot be parsed."""
    skill, sources, importers = module.skill, [module.source], [module]
    for importer in importers:
        for source in importer.bundled_imports:
            imported = parse_imports(skill, source)
            if imported is None or len(sources) > _MAX_MODULES:
                return None
            if source not in sources:
                sources.append(source)
                importers.append(imported)
    return sources[1:]


def _list_called_imports(module: Module) -> set[str]:
    """Return the imported names that `module` calls or uses as decorators."""
    nodes = module.iter_marked_nodes([name for name in module.imports if "." not in name])
    callees = [node.func for node in nodes if isinstance(node, ast.Call)]
    callees += [decorator for statement in module.statements for decorator in getattr(statement, "decorator_list", ())]
    imported = {entry.dotted_name for entry in module.imports.values()}
    names = {module.qualify_name(callee) for callee in callees}
    star_calls = {f"{origin}.main" for origin in module.star_modules}
    return star_calls | {name for name in names if name in imported or name.rpartition(".")[0] in imported}


def _ends_in_installed_call(module: Module) -> bool:
    """Return whether `module` is a shim: it defines nothing, and ends in a call to a package without arguments."""
    last = module.statements[-1] if module.statements else None
    has_definitions = any(isinstance(statement, Function | ast.ClassDef) for statement in module.statements)
    if not isinstance(last, ast.Expr) or has_definitions:
        return False
    calls = [node for node in ast.walk(last) if isinstance(node, ast.Call) and not node.args]
    names = {module.qualify_name(call.func) for call in calls} & _list_called_imports(module)
    return any(_is_installed(module, name) for name in names)


def _is_installed(module: Module, name: str) -> bool:
    package = name.partition(".")[0]
    if package in _IMPORT_PACKAGES:
        return True
    is_standard = package in sys.stdlib_module_names
    return bool(package) and not is_standard and not module.find_bundled_module(name.rpartition(".")[0])
