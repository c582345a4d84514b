"""Evaluate the constant expressions in option declarations."""

import ast
from typing import Any

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.python import Module, get_dotted_name, get_keyword_argument
from skill_standardization.core.patterns import compile_lazily

UNKNOWN: Any = object()

_MUTATION = compile_lazily(rb"\.(?:append|extend|insert|add|update|setdefault)\(|\[[^\]\n]*\] *=[^=]| *[+|]=")
_CALL_STATEMENT = compile_lazily(rb"[ \t]*(?!print)[\w.]+\(\w+\)[ \t\r]*(?:\n|$)")
_MAX_LENGTH = 1000
_BYTES_PER_STEP = 2000
_CONVERSIONS = ("list", "tuple", "sorted", "set", "frozenset")


def convert_to_choices(value: Any) -> tuple[str, ...] | None:
    items = list(value) if isinstance(value, list | dict) else None
    if items and all(isinstance(item, str | int) for item in items):
        return tuple(map(str, items))
    return None


class Evaluator:
    """Evaluates lists, tuples and sets to lists, and each part that is not constant to UNKNOWN."""

    def __init__(self, module: Module, names: dict[str, Any] | None = None) -> None:
        self.module = module
        self.names = {} if names is None else names

    def evaluate(self, node: ast.expr | None) -> Any:
        consume_steps(self.module.skill)
        match node:
            case None:
                return None
            case ast.Constant():
                return node.value
            case ast.Name() | ast.Attribute():
                return self._evaluate_name(node)
            case ast.List() | ast.Tuple() | ast.Set():
                return self.evaluate_all(node.elts)
            case ast.Dict():
                keys = [self.evaluate(key) if key else UNKNOWN for key in node.keys]
                has_scalar_keys = all(isinstance(key, str | int) for key in keys)
                return dict(zip(keys, map(self.evaluate, node.values), strict=True)) if has_scalar_keys else UNKNOWN
            case ast.JoinedStr():
                nodes = [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
                parts = self.evaluate_all(nodes)
                is_text = all(isinstance(part, str) for part in parts)
                return "".join(part[:_MAX_LENGTH] for part in parts)[:_MAX_LENGTH] if is_text else UNKNOWN
            case ast.BinOp(op=ast.Add()):
                left, right = self.evaluate(node.left), self.evaluate(node.right)
                can_add = isinstance(left, str | list) and type(left) is type(right)
                return left + right if can_add and len(left) + len(right) < _MAX_LENGTH else UNKNOWN
            case ast.Call():
                return self.evaluate_call(node)
        return self.evaluate_other(node)

    def evaluate_keyword(self, call: ast.Call, name: str) -> Any:
        node = get_keyword_argument(call, name)
        return None if node is None else self.evaluate(node)

    def evaluate_all(self, nodes: list[ast.expr]) -> list[Any]:
        items: list[Any] = []
        for node in nodes:
            values = self.evaluate(node.value) if isinstance(node, ast.Starred) else [self.evaluate(node)]
            items += values if isinstance(values, list | dict) and len(items) < _MAX_LENGTH else [UNKNOWN]
        consume_steps(self.module.skill, len(items) // 10)
        return items

    def evaluate_other(self, node: ast.expr) -> Any:
        return UNKNOWN

    def evaluate_call(self, node: ast.Call) -> Any:
        if get_dotted_name(node.func) in _CONVERSIONS and len(node.args) == 1:
            argument = self.evaluate(node.args[0])
            return list(argument) if isinstance(argument, list | dict) else UNKNOWN
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("keys", "items"):
            owner = self.evaluate(node.func.value)
            if isinstance(owner, dict):
                return list(owner) if node.func.attr == "keys" else [list(pair) for pair in owner.items()]
        return UNKNOWN

    def _evaluate_name(self, node: ast.Name | ast.Attribute) -> Any:
        name = get_dotted_name(node)
        if name not in self.names:
            if self.module.qualify_name(node) == "argparse.REMAINDER":
                return "..."
            self.names[name] = UNKNOWN  # terminates a circular definition
            if (expression := self.module.get_constant(name)) and not is_mutated(self.module, name):
                self.names[name] = self.evaluate(expression)
        return self.names[name]


def is_mutated(module: Module, name: str) -> bool:
    """Return whether `module` may modify the list or dictionary `name` after creating it."""
    content = (module.skill.read_source(module.source.path) or module.source).data  # not just its outline
    needle, offset = name.encode(), 0
    consume_steps(module.skill, len(content) // _BYTES_PER_STEP)
    while offset := content.find(needle, offset) + 1:
        consume_steps(module.skill)
        end = offset - 1 + len(needle)
        if content.startswith(b")", end) and _CALL_STATEMENT.match(content, content.rfind(b"\n", 0, offset) + 1):
            return True  # the callee may modify its argument
        if _MUTATION.match(content, end):
            return True
    return False
