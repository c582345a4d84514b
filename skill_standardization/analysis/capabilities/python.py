"""The capabilities of a Python script."""

import ast
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from skill_standardization import data
from skill_standardization.analysis.capabilities import evidence
from skill_standardization.analysis.capabilities.evidence import Evidence, load_call_categories
from skill_standardization.analysis.scripts.paths.python import DEFINITION_TYPES, list_marked_children
from skill_standardization.analysis.scripts.python import (
    Module,
    contains_line,
    get_argument,
    get_dotted_name,
    get_targets,
)
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill

_MAX_CONSTANT_LENGTH = 1000  # each use copies it
_MAX_MARKERS = 500  # with more, it is faster to visit every line
_MAX_ALIAS_DEPTH = 4
_MAX_WORD_COUNT = 50
_BUILTIN_FUNCTIONS = ("exec", "eval")


def scan_python(module: Module) -> Iterator[Evidence]:
    vocabulary = data.load("capabilities")
    constants = _collect_string_constants(module)
    markers = [*vocabulary["sensitive"]["signs"], *vocabulary["python"]["deleting-methods"]]
    markers += _iter_call_markers(module)
    markers += [name for name, text in constants.items() if evidence.is_sensitive_path(text) or text.startswith("AWS_")]
    for node in _iter_marked_nodes(module, markers):
        if isinstance(node, ast.Call):
            yield from _scan_call(module, node, constants)
        elif isinstance(node, ast.Subscript):
            if isinstance(node.ctx, ast.Load) and module.qualify_name(node.value) == "os.environ":
                yield from evidence.scan_variable(_evaluate_string(node.slice, constants), module.get_span(node))
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            yield from _scan_paths(module, [node.right], constants)


def _iter_call_markers(module: Module) -> Iterator[str]:
    """Yield the spelling in `module` of each function that has a category."""
    yield from (f"{name}(" for name in _BUILTIN_FUNCTIONS)
    functions = load_call_categories("python")
    packages = {function.partition(".")[0] for function in functions}
    for name, entry in module.imports.items():
        if entry.module.partition(".")[0] in packages:
            alias, prefix = ("", f"{entry.module}.") if entry.name == "*" else (name, entry.dotted_name)
            yield from (alias + function.removeprefix(prefix) for function in functions if function.startswith(prefix))


def _iter_marked_nodes(module: Module, markers: list[str]) -> Iterator[ast.AST]:
    """Yield the nodes that span a line with one of `markers`. Visiting every node would take longer than parsing."""
    source, content, marked_lines = module.source, module.source.data.lower(), set()
    needles = {marker.encode().lower() for marker in markers}
    for needle in needles if len(needles) <= _MAX_MARKERS else ():
        offset = content.find(needle)
        while offset >= 0:
            marked_lines.add(source.get_line_number(offset))
            offset = content.find(needle, source.find_next_line(offset))
    lines = sorted(marked_lines) if len(needles) <= _MAX_MARKERS else range(1, source.line_count + 1)
    pending: list[ast.AST] = [module.tree] if lines else []
    while pending:
        node = pending.pop()
        if isinstance(node, DEFINITION_TYPES) and not contains_line(
            node, lines, (*node.decorator_list, node)[0].lineno
        ):
            continue
        yield node
        pending += list_marked_children(node, lines)


def _collect_string_constants(module: Module) -> dict[str, str]:
    """Return the names that are assigned exactly once, in any scope, and to a string."""
    values: dict[str, ast.expr | None] = {}
    for node in module.statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and isinstance(target := get_targets(node)[0], ast.Name):
            values[target.id] = None if target.id in values else node.value
    return {name: text[:_MAX_CONSTANT_LENGTH] for name, node in values.items() if (text := _evaluate_string(node, {}))}


def _evaluate_string(node: ast.AST | None, constants: dict[str, str]) -> str:
    """Return the string value of `node`, with `*` for each computed part, or "" if it is not a string."""
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    if isinstance(node, ast.JoinedStr):
        return "".join(_evaluate_string(part, constants) or "*" for part in node.values)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        left, right = _evaluate_string(node.left, constants), _evaluate_string(node.right, constants)
        return (left or "*") + (right or "*") if left or right else ""
    return constants.get(node.id, "") if isinstance(node, ast.Name) else ""


def _scan_paths(module: Module, nodes: Iterable[ast.expr], constants: dict[str, str]) -> Iterator[Evidence]:
    for node in nodes:
        if text := _evaluate_string(node, constants):
            yield from evidence.scan_path(text, module.get_span(node))


def _resolve_function(module: Module, node: ast.expr) -> str:
    """Return the dotted name of the function `node`, or "" if the module defines it."""
    first = get_dotted_name(node).partition(".")[0]
    if first in module.imports:
        return module.qualify_name(node)
    if not isinstance(node, ast.Name) or first in module.definitions:
        return ""
    candidates = (f"{origin}.{first}" for origin in _list_relevant_star_imports(module.skill, module))
    return next((name for name in (*candidates, f"builtins.{first}") if name in load_call_categories("python")), first)


@memoize
def _list_relevant_star_imports(skill: Skill, module: Module) -> list[str]:
    modules = {function.rpartition(".")[0] for function in load_call_categories("python")}
    return [origin for origin in module.star_modules if origin in modules]


@memoize
def _group_assignments(skill: Skill, module: Module) -> dict[str, list[tuple[int, ast.expr]]]:
    """Return the line and value of each assignment, by name and in line order. All scopes are merged."""
    assignments: dict[str, list[tuple[int, ast.expr]]] = {}
    for node in sorted(module.statements, key=lambda node: node.lineno):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            assignments.setdefault(get_dotted_name(get_targets(node)[0]), []).append((node.lineno, node.value))
    return assignments


def _evaluate_words(module: Module, node: ast.expr, constants: dict[str, str], depth: int = 0) -> list[str]:
    """Return the leading words of the command line `node`. A variable has its last value before that line."""
    if depth > _MAX_ALIAS_DEPTH:
        return []
    if isinstance(node, ast.List | ast.Tuple):
        if node.elts and isinstance(node.elts[0], ast.Starred):
            return _evaluate_words(module, node.elts[0].value, constants, depth + 1)
        return [_evaluate_string(item, constants) for item in node.elts[:_MAX_WORD_COUNT]]
    if text := _evaluate_string(node, constants):
        return text.split()
    if isinstance(node, ast.BinOp):
        left, right = (_evaluate_words(module, side, constants, depth + 1) for side in (node.left, node.right))
        return left and left + right
    if isinstance(node, ast.Call) and node.args and module.qualify_name(node.func) == "shlex.split":
        return _evaluate_words(module, node.args[0], constants, depth + 1)
    if (name := get_dotted_name(node)) and (values := _group_assignments(module.skill, module).get(name)):
        index = max(bisect_left(values, node.lineno, key=lambda value: value[0]) - 1, 0)
        return _evaluate_words(module, values[index][1], constants, depth + 1)
    return []


def _scan_arguments(module: Module, call: ast.Call, constants: dict[str, str]) -> Iterator[Evidence]:
    """Yield the evidence for the command line that `call` runs."""
    if command := get_argument(call, 0, "args"):
        words = _evaluate_words(module, command, constants)
        words += [_evaluate_string(node, constants) for node in call.args[1:_MAX_WORD_COUNT]]
        yield from evidence.scan_subprocess(words, module.get_span(call))


def _scan_call(module: Module, call: ast.Call, constants: dict[str, str]) -> Iterator[Evidence]:
    vocabulary, function = data.load("capabilities")["python"], _resolve_function(module, call.func)
    method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    if category := load_call_categories("python").get(function):
        span = module.get_span(call)
        yield Evidence(category, span, function.removeprefix("builtins."))
        if category == "subprocess_call" and not function.startswith("builtins."):
            yield from _scan_arguments(module, call, constants)
    elif method in vocabulary["deleting-methods"] and not call.args:
        yield Evidence("file_delete", module.get_span(call), f"Path.{method}")
    elif function in vocabulary["variable-readers"]:
        yield from evidence.scan_variable(
            _evaluate_string(get_argument(call, 0, "key"), constants), module.get_span(call)
        )
    elif function.endswith("open") and function in vocabulary["path-takers"]:
        if not _evaluate_string(get_argument(call, 1, "mode"), constants).startswith(("w", "a", "x")):
            yield from _scan_paths(module, call.args[:1], constants)
    elif function in vocabulary["path-takers"] or method == "joinpath":
        yield from _scan_paths(module, call.args[:1] if function.startswith("shutil.") else call.args, constants)
