"""Resolve the imports of Python scripts. A text scan finds them, and only a failure is confirmed in the syntax tree."""

import ast
import sys
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.scripts.imports.declarations import is_declared, is_documented
from skill_standardization.analysis.scripts.imports.model import Failure, UnresolvedImport, is_installed_with_skill
from skill_standardization.analysis.scripts.python import find_module, parse_python_module
from skill_standardization.analysis.scripts.python_syntax import parse_imports
from skill_standardization.analysis.scripts.python_text import expand_variables
from skill_standardization.core.findings import Span
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
    normalize_path,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import get_script_limit
from skill_standardization.parsers.source import Source

_IMPORT_KEYWORD = compile_lazily(rb"import[ (]")
_STATEMENT = compile_lazily(rb"([ \t]*+)(?:from ([\w.]++) ++import *+(\([^()]*+\)|[^\n#;]*+)|import ([\w., ]++))")
_IMPORTED_NAME = compile_lazily(rb"#[^\n]*|([\w.]++)(?:\s+as\s+\w+)?")
_TOP_LEVEL_NAME = compile_lazily(rb"\n(?:def |class |async def |(?=\w++ ?[:=]))(\w++)")
_SEARCH_PATH_CHANGE = compile_lazily(
    rb"(?:path\.(?:insert|append|extend)\(|sys\.path\[|addsitedir\()([^\n]*+(?:\n[ \t]{4,}[^\n]*+){0,2})"
)
_STRING = compile_lazily(rb"""["']([\w./-]++)["']""")
_LOCAL_NAME = compile_lazily(
    r"^_|(?:^|_)(?:utils?|helpers?|common|shared|lib|config|constants|core|base|scripts|src|client|models|paths)$"
)


class _Statement(NamedTuple):
    module: str
    names: list[str]
    span: Span
    is_top_level: bool


@cache
def _load_standard_modules() -> frozenset[str]:
    return sys.stdlib_module_names.union(data.load("script-names")["other-stdlib"])


def _list_names(text: bytes) -> list[str]:
    return [name.decode() for name in _IMPORTED_NAME.findall(text) if name]


def _scan_imports(script: Source) -> Iterator[_Statement]:
    """Yield the imports that start a line, except those of the standard library."""
    content, standard_modules, line_end = script.data, _load_standard_modules(), 0
    for keyword in _IMPORT_KEYWORD.finditer(content):
        if keyword.start() < line_end:
            continue
        line_start = content.rfind(b"\n", 0, keyword.start()) + 1 or script.text_start
        line_end = script.find_next_line(keyword.start())
        if match := _STATEMENT.match(content, line_start):
            for module in [match[2].decode()] if match[2] else _list_names(match[4]):
                if module.partition(".")[0] not in standard_modules:
                    span = script.span(*match.span(2 if match[2] else 4))
                    yield _Statement(module, _list_names(match[3] or b""), span, not match[1])


@memoize
def _build_module_index(skill: Skill) -> dict[str, list[str]]:
    """Return the directories that contain each importable name, since a script can add any to `sys.path`."""
    index: dict[str, list[str]] = {}
    modules = (
        name for name in skill.files if name.endswith((".py", ".pyx", ".so", ".pyd")) or skill.files[name] == "link"
    )
    for name in {ancestor for module in modules for ancestor in list_ancestors(module)[:-1]}:
        index.setdefault(get_base_name(name).partition(".")[0], []).append(skill.get_path(get_parent(name)))
    return index


@memoize
def list_top_level_names(skill: Skill, module: Source) -> set[bytes]:
    return set(_TOP_LEVEL_NAME.findall(b"\n" + module.data))


@memoize
def _list_unguarded_lines(skill: Skill, script: Source) -> set[int]:
    """Return the lines of the imports that are outside any `try`, `if` and `with` statement."""
    module = parse_imports(skill, script)
    pending, lines = list(module.tree.body) if module else [], set()
    for statement in pending:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            lines.add(statement.lineno)
        elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            pending += statement.body
    return lines


def iter_unresolved_imports(skill: Skill, script: Source) -> Iterator[UnresolvedImport]:
    limit = get_script_limit("python", "imports")
    for index, statement in enumerate(_scan_imports(script)):
        if index == limit:
            skill.skip(script.path, Message("only its first {limit} imports were resolved", limit=limit))
            return
        for failure, module, detail in _resolve_import(skill, script, statement):
            start = statement.span.start
            if failure is Failure.UNDECLARED_PACKAGE:
                # This is frequent and only a note, so counting triple quotes replaces the syntax tree.
                is_confirmed = not any(script.data.count(quotes, 0, start) % 2 for quotes in (b'"' * 3, b"'" * 3))
            else:
                is_confirmed = script.get_line_number(start) in _list_unguarded_lines(skill, script)
            if is_confirmed:
                yield UnresolvedImport(failure, script, statement.span, module, detail)


def _resolve_import(skill: Skill, script: Source, statement: _Statement) -> Iterator[tuple[Failure, str, str]]:
    dotted_name = statement.module.lstrip(".")
    package, directory = dotted_name.partition(".")[0], get_parent(script.path)
    names = data.load("script-names")
    if level := len(statement.module) - len(dotted_name):
        root = normalize_path(join_path(directory, "/".join([".."] * (level - 1))))
        roots = [root] if is_under(root, skill.directory) else []
    else:
        roots = sorted(_build_module_index(skill).get(package, []))
        if package in names["packages"] or package in names["distributions"]:
            # A bundled wrapper often has the name of the package that it wraps.
            distribution = names["distributions"].get(package, package)
            is_named = (
                roots
                or not statement.is_top_level
                or is_documented(skill, distribution)
                or is_documented(skill, package)
            )
            yield from () if is_named else [(Failure.UNDECLARED_PACKAGE, distribution, "")]
            return
        if not roots:
            yield from _resolve_external_import(skill, script, statement, package) if statement.is_top_level else ()
            return
    # A root that contains the script is the most likely to resolve the import, and then no other module is parsed.
    likely_roots = sorted(roots, key=lambda root: (not is_under(directory, root), -len(root)))
    is_unresolved = roots and all(any(_resolve_in_directory(skill, script, statement, root)) for root in likely_roots)
    if is_unresolved and (level or _imports_bundled_package(skill, script, package, roots)):
        yield from _resolve_in_directory(skill, script, statement, roots[0])


def _imports_bundled_package(skill: Skill, script: Source, package: str, roots: list[str]) -> bool:
    """Return whether importing `package` loads it from one of `roots`, and not an installed package of that name."""
    directory = get_parent(script.path)
    if _has_dynamic_search_path(skill, script) or not any(is_under(directory, root) for root in roots):
        return False
    is_adjacent = find_module(skill, package, [directory]) is not None
    return is_adjacent or bool(_LOCAL_NAME.search(package)) or not is_declared(skill, package)


def _resolve_in_directory(
    skill: Skill, script: Source, statement: _Statement, root: str
) -> Iterator[tuple[Failure, str, str]]:
    dotted_name = statement.module.lstrip(".")
    path = join_path(root, dotted_name.replace(".", "/"))
    module = find_module(skill, dotted_name, [root])
    if module is script and not statement.module.startswith("."):
        return
    if module is None and not skill.file_system.exists(path):
        parent = find_module(skill, dotted_name.partition(".")[0], [root]) if "." in dotted_name else None
        is_dynamic = parent and (parent is script or b"__path__" in parent.data or b"sys.modules" in parent.data)
        siblings = skill.files_by_directory.get(skill.get_name(get_parent(path)).removeprefix("."), ())
        is_compiled = any(
            get_base_name(name).startswith(f"{get_base_name(path)}.") and name.endswith((".so", ".pyd", ".pyx", ".py"))
            for name in siblings
        )
        if not is_dynamic and not is_compiled and not path.endswith(("_pb2", "_pb2_grpc", "_version")):
            yield Failure.MISSING_MODULE, statement.module, ""
        return
    for name in statement.names:
        if module and name.encode() in list_top_level_names(skill, module):
            continue
        if skill.file_system.exists(f"{join_path(path, name)}.py") or skill.file_system.exists(join_path(path, name)):
            continue
        parsed = parse_python_module(skill, module) if module else None
        if module is None or (parsed and not parsed.binds_name(name) and not name.startswith("__")):
            yield Failure.MISSING_NAME, statement.module, name


@memoize
def _read_search_path_code(skill: Skill, script: Source) -> list[bytes]:
    """Return each expression that `script` adds to `sys.path`, after the definitions of its variables."""
    return [expand_variables(script, expression) for expression in _SEARCH_PATH_CHANGE.findall(script.data)[:10]]


def _has_dynamic_search_path(skill: Skill, script: Source) -> bool:
    """Return whether `script` adds a directory to `sys.path` that is known only at run time."""
    return any(b"__file__" not in code or b"environ" in code for code in _read_search_path_code(skill, script))


def _find_outside_module(skill: Skill, script: Source, package: str) -> str | None:
    """Return the path of `package` in a directory above `skill`, or in one that `script` adds to `sys.path`."""
    suffixes = [""]
    for expression in _read_search_path_code(skill, script):
        parts = [part for text in _STRING.findall(expression) for part in text.decode().split("/") if part.strip(".")][
            :8
        ]
        suffixes += ["/".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end)]
    for ancestor in skill.ancestors:
        for suffix in dict.fromkeys(suffixes):
            path = join_path(join_path(ancestor, suffix), package)
            for candidate in (f"{path}.py", path):
                if skill.file_system.exists(candidate):
                    return candidate
    return None


def _resolve_external_import(
    skill: Skill, script: Source, statement: _Statement, package: str
) -> Iterator[tuple[Failure, str, str]]:
    """Classify a top-level import of `package`, which is neither bundled nor a well-known package."""
    if not _LOCAL_NAME.search(package) and is_declared(skill, package):
        return
    expressions = _read_search_path_code(skill, script)
    if path := _find_outside_module(skill, script, package):
        if not is_installed_with_skill(skill, path) and (expressions or not is_documented(skill, package)):
            yield Failure.OUTSIDE_SKILL, statement.module, path
    elif _has_dynamic_search_path(skill, script):
        return
    elif _is_probably_local(skill, script, statement.module):
        yield Failure.MISSING_MODULE, statement.module, ""
    elif not is_documented(skill, package):
        yield Failure.UNDECLARED_PACKAGE, package, ""


def _is_probably_local(skill: Skill, script: Source, dotted_name: str) -> bool:
    """Return whether `dotted_name` is more likely a missing module of the skill than a third-party package."""
    package, _, submodule = dotted_name.partition(".")
    product = package.partition("_")[0]
    if package.endswith(("_client", "_core", "_sdk")) and product in skill.folder_name.split("-"):
        return _has_bundled_import(skill, script)  # the SDK of the product that the skill is about
    if _LOCAL_NAME.search(package):
        return not ("_" in package.strip("_") and is_declared(skill, package))
    if submodule:
        return False
    # Most packages have a one-word name, or start with the name of a product that the skill declares.
    is_compound = "_" in package and not is_declared(skill, package.partition("_")[0])
    extends_search_path = bool(_read_search_path_code(skill, script))
    if is_documented(skill, package):
        return is_compound and extends_search_path
    return is_compound or extends_search_path or _has_bundled_import(skill, script)


@memoize
def _has_bundled_import(skill: Skill, script: Source) -> bool:
    return any(statement.module in _build_module_index(skill) for statement in _scan_imports(script))
