"""The names that ruff reports as undefined, and whose use raises `NameError`."""

import ast
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.scripts.python import Module, may_contain_line, parse_python_module
from skill_standardization.analysis.scripts.python_syntax import list_diagnostics
from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source

_JUMP_STATEMENTS = (ast.Return, ast.Raise, ast.Continue, ast.Break)
_DYNAMIC_BINDING = compile_lazily(rb"(?<!in )globals\(\)(?!\.get)|locals\(\)\.update|(?<![\w.])exec\(|builtins\.\w+ ?=")


def find_undefined_names(skill: Skill, script: Source) -> dict[str, Span]:
    """Return the first use of each undefined name, in source order. Raises RuffError."""
    reported = {
        (entry.line, entry.message.split("`")[1])
        for entry in list_diagnostics(skill, script)
        if entry.is_undefined_name
    }
    module = parse_python_module(skill, script) if reported and not _DYNAMIC_BINDING.search(script.data) else None
    if module is None or module.star_modules:
        return {}
    injected_names = data.load("script-names")["injected"]
    line_numbers = sorted(line for line, _ in reported)
    nodes = [node for node in _iter_evaluated_names(module, line_numbers) if (node.lineno, node.id) in reported]
    spans: dict[str, Span] = {}
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        is_tested = any(f"{quote}{node.id}{quote} in ".encode() in script.data for quote in "'\"")
        if node.id not in spans and node.id not in injected_names and not is_tested:
            spans[node.id] = module.get_span(node)
    return spans


def _iter_evaluated_names(module: Module, line_numbers: list[int]) -> Iterator[ast.Name]:
    """Yield the names outside unreachable statements and the annotations that Python does not evaluate.

    Statements that contain none of the sorted `line_numbers` may be skipped.
    """
    is_postponed = "__future__.annotations" in module.imported_names
    pending: list[ast.AST] = [module.tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name):
            yield node
        elif not may_contain_line(node, line_numbers):
            continue
        is_skipped = is_postponed or (isinstance(node, ast.AnnAssign) and node.col_offset > 0)
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None) if is_skipped else None
        for _, value in ast.iter_fields(node):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and child is not annotation:
                    pending.append(child)
                if isinstance(child, _JUMP_STATEMENTS):
                    break
