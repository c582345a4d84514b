"""The static value of a Python expression that builds a path."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skill_standardization.analysis.scripts.paths import model as paths
from skill_standardization.analysis.scripts.paths.model import UNKNOWN
from skill_standardization.analysis.scripts.python import (
    Module,
    contains_line,
    get_keyword_argument,
    get_targets,
    parse_python_module,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill

Scopes = tuple[ast.AST, ...]
"""The functions, classes and comprehensions around an expression, outermost first."""

_SCOPES = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)
DEFINITION_TYPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_RANGED_TYPES = (ast.expr, ast.stmt)
_LEAF_TYPES = frozenset((ast.Name, ast.Constant, ast.Load, ast.Store, ast.alias, str, type(None)))
_PATH_TYPES = tuple(f"pathlib.{kind}Path" for kind in ("", "Pure", "Posix", "Windows"))
_IDENTITY_FUNCTIONS = ("str", "os.fspath", "os.path.abspath", "os.path.realpath", "os.path.normpath")
_MAX_DEPTH = 100
_SURROGATE = compile_lazily(r"[\ud800-\udfff]")  # an escape can produce one, but no portable file name contains it


class PathValue(NamedTuple):
    text: str
    """In the notation of the `paths.model` module."""
    is_path_object: bool = False
    """Whether the value is a `Path` and not a `str`."""


_UNKNOWN_VALUE = PathValue(UNKNOWN)
_DIRECTORIES = {
    "pathlib.Path.home": PathValue(paths.HOME, True),
    "pathlib.Path.cwd": PathValue(paths.CWD, True),
    "os.getcwd": PathValue(paths.CWD),
    "tempfile.gettempdir": PathValue(paths.TEMP),
    "tempfile.mkdtemp": PathValue(paths.TEMP),
}


def list_marked_children(node: ast.AST, line_numbers: Sequence[int]) -> list[ast.AST]:
    """Return the children of `node` that may contain a call on one of the sorted `line_numbers`."""
    children = []
    for field in node._fields:
        value = getattr(node, field)
        for child in value if type(value) is list else (value,):
            if type(child) in _LEAF_TYPES or not isinstance(child, ast.AST):
                continue
            # A definition starts after its decorators, so the caller must test it.
            if (
                not isinstance(child, _RANGED_TYPES)
                or type(child) in DEFINITION_TYPES
                or contains_line(child, line_numbers)
            ):
                children.append(child)
    return children


def iter_marked_calls(module: Module, markers: tuple[bytes, ...]) -> Iterator[tuple[ast.Call, Scopes]]:
    """Yield each call whose lines contain one of `markers`, with its scopes."""
    lines = module.find_marked_lines(markers)
    pending: list[tuple[ast.AST, Scopes]] = [(module.tree, ())]
    while pending:
        node, scopes = pending.pop()
        if isinstance(node, DEFINITION_TYPES) and not contains_line(node, lines):
            continue
        if isinstance(node, ast.Call):
            yield node, scopes
        inner = (*scopes, node) if isinstance(node, _SCOPES) else scopes
        pending += [(child, inner) for child in reversed(list_marked_children(node, lines))]


def evaluate_path(module: Module, node: ast.expr, scopes: Scopes = ()) -> PathValue:
    return _get_evaluator(module.skill, module).evaluate(node, scopes, 0)


@memoize
def _get_evaluator(skill: Skill, module: Module) -> "_Evaluator":
    return _Evaluator(module)


def _collect_bindings(scope: ast.AST, has_named_expression: bool) -> dict[str, list[ast.expr | None]]:
    """Return the bindings of each name in `scope`: the value for a simple assignment, otherwise None."""
    bindings: dict[str, list[ast.expr | None]] = {}
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Assign | ast.AnnAssign):
            for target in get_targets(node):
                if isinstance(target, ast.Name):
                    bindings.setdefault(target.id, []).append(node.value)
                else:
                    pending.append(target)
        elif isinstance(node, ast.arg):
            bindings.setdefault(node.arg, []).append(None)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            bindings.setdefault(node.id, []).append(None)
        elif isinstance(node, ast.expr) and not has_named_expression and not hasattr(node, "ctx"):
            continue  # without `:=`, only an assignment target binds a name
        elif not isinstance(node, _SCOPES):
            pending += ast.iter_child_nodes(node)
    return bindings


class _Evaluator:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.has_named_expression = b":=" in module.source.data
        self.bindings: dict[ast.AST, dict[str, list[ast.expr | None]]] = {}
        self.values: dict[ast.expr, PathValue] = {}
        declarations = (node for node in module.statements if isinstance(node, ast.Global | ast.Nonlocal))
        self.rebound_names = {name for node in declarations for name in node.names}

    def evaluate(self, node: ast.expr, scopes: Scopes, depth: int) -> PathValue:
        if node not in self.values:
            self.values[node] = _UNKNOWN_VALUE  # terminates a circular definition
            if depth < _MAX_DEPTH:
                self.values[node] = self._evaluate_node(node, scopes, depth + 1)
        return self.values[node]

    def _evaluate_node(self, node: ast.expr, scopes: Scopes, depth: int) -> PathValue:
        def evaluate(inner: ast.expr) -> PathValue:
            return self.evaluate(inner, scopes, depth)

        match node:
            case ast.Constant(value=str(text)) if not _SURROGATE.search(text):
                return PathValue(paths.concatenate(text))
            case ast.Name(id="__file__"):
                return PathValue(f"{paths.SKILL}/{self.module.source.name}")
            case ast.Name(id=name):
                return self._evaluate_name(name, scopes, depth)
            case ast.JoinedStr(values=parts):
                return PathValue(paths.concatenate(*(evaluate(part).text for part in parts)))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return evaluate(node.value)
            case ast.BinOp(op=ast.Add()):
                return PathValue(paths.concatenate(evaluate(node.left).text, evaluate(node.right).text))
            case ast.BinOp(op=ast.Div()):
                return PathValue(paths.join_parts(evaluate(node.left).text, evaluate(node.right).text), True)
            case ast.Attribute(attr="parent") if evaluate(node.value).is_path_object:
                return PathValue(paths.get_directory(evaluate(node.value).text), True)
            case ast.Attribute():
                return self._evaluate_import(self.module.qualify_name(node), depth)
            case ast.Subscript(value=ast.Attribute(attr="parents", value=owner), slice=ast.Constant(value=int(level))):
                text = evaluate(owner).text
                for _ in range(min(level, _MAX_DEPTH) + 1):
                    text = paths.get_directory(text)
                return PathValue(text, True)
            case ast.Subscript(owner, ast.Constant(value=str(key))) if self.module.qualify_name(owner) == "os.environ":
                return PathValue(paths.get_environment_path(key))
            case ast.Call() if not any(isinstance(argument, ast.Starred) for argument in node.args):
                owner_value = evaluate(node.func.value) if isinstance(node.func, ast.Attribute) else _UNKNOWN_VALUE
                return self._evaluate_call(node, owner_value, [evaluate(argument).text for argument in node.args])
        return _UNKNOWN_VALUE

    def _evaluate_call(self, call: ast.Call, owner: PathValue, arguments: list[str]) -> PathValue:
        name, first = self.module.qualify_name(call.func), arguments[0] if arguments else UNKNOWN
        if name == "tempfile.mkdtemp" and get_keyword_argument(call, "dir"):
            return _UNKNOWN_VALUE
        if name in _DIRECTORIES:
            return _DIRECTORIES[name]
        if name in _PATH_TYPES or name == "os.path.join":
            return PathValue(paths.join_parts(*arguments) or ".", name in _PATH_TYPES)
        if name in _IDENTITY_FUNCTIONS:
            return PathValue(first)
        if name == "os.path.dirname":
            return PathValue(paths.get_directory(first))
        if name == "os.path.expanduser":
            return PathValue(paths.expand_home(first))
        if name in ("os.getenv", "os.environ.get"):
            return PathValue(paths.get_environment_path(first))
        match call.func.attr if owner.is_path_object and isinstance(call.func, ast.Attribute) else "":
            case "resolve" | "absolute":
                return owner
            case "as_posix":
                return PathValue(owner.text)
            case "expanduser":
                return PathValue(paths.expand_home(owner.text), True)
            case "joinpath":
                return PathValue(paths.join_parts(owner.text, *arguments), True)
            case "with_name":
                return PathValue(paths.join_parts(paths.get_directory(owner.text), first), True)
        return _UNKNOWN_VALUE

    def _evaluate_name(self, name: str, scopes: Scopes, depth: int) -> PathValue:
        if name in self.rebound_names:
            return _UNKNOWN_VALUE
        for index, scope in reversed(list(enumerate(scopes))):
            if isinstance(scope, ast.ClassDef) and index < len(scopes) - 1:
                continue  # a method does not see its class's names
            if scope not in self.bindings:
                self.bindings[scope] = _collect_bindings(scope, self.has_named_expression)
            if values := self.bindings[scope].get(name):
                assigned = values[0] if len(values) == 1 else None
                return self.evaluate(assigned, scopes[: index + 1], depth) if assigned else _UNKNOWN_VALUE
        if name in self.module.imports:
            is_only_binding = name not in self.module.definitions
            return (
                self._evaluate_import(self.module.imports[name].dotted_name, depth)
                if is_only_binding
                else _UNKNOWN_VALUE
            )
        constant = self.module.get_constant(name)
        return self.evaluate(constant, (), depth) if constant else _UNKNOWN_VALUE

    def _evaluate_import(self, dotted_name: str, depth: int) -> PathValue:
        """Evaluate `dotted_name` as a constant of another bundled module."""
        origin, _, name = dotted_name.rpartition(".")
        source = self.module.find_bundled_module(origin) if origin and origin in self.module.imported_names else None
        if source and (module := parse_python_module(self.module.skill, source)):
            evaluator = _get_evaluator(module.skill, module)
            if name not in evaluator.rebound_names and (constant := module.get_constant(name)):
                return evaluator.evaluate(constant, (), depth)
        return _UNKNOWN_VALUE
