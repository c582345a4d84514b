"""Read the subcommands that a Python script selects by comparing `sys.argv[1]`."""

import ast
from collections.abc import Iterator
from itertools import takewhile

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.interfaces.constants import Evaluator, convert_to_choices
from skill_standardization.analysis.scripts.interfaces.model import Dispatch
from skill_standardization.analysis.scripts.interfaces.rejection import (
    COMMAND_VARIABLE,
    is_rejection,
    list_quoted_words,
)
from skill_standardization.analysis.scripts.python import (
    Function,
    Module,
    contains_line,
    get_dotted_name,
    parse_python_module,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source

_ARGUMENT_ACCESS = compile_lazily(rb"argv\[1")
_ARGUMENT_REMOVAL = compile_lazily(rb"arg[sv]\.(?:pop\([01]\)|insert\()|del sys\.argv")
_CASE_CONVERSION = compile_lazily(r"\.(?:lower|strip)\(\)")


def read_python_dispatch(skill: Skill, script: Source) -> Dispatch | None:
    if not _ARGUMENT_ACCESS.search(script.data) or _ARGUMENT_REMOVAL.search(script.data):
        return None
    if (module := parse_python_module(skill, script)) is None:
        return None
    lines = module.find_marked_lines((b"argv",))
    for block in (node for node in module.statements if isinstance(node, Function | ast.If)):
        if not contains_line(block, lines):
            continue
        is_entry = isinstance(block, Function) or "__name__" in ast.unparse(block.test)
        if is_entry and (commands := _read_block(module, block.body)):
            break
    else:
        commands = _read_block(module, module.tree.body)
    return Dispatch(commands, frozenset(list_quoted_words(script.text()))) if commands else None


def _list_alternatives(node: ast.expr) -> list[str]:
    """Return the source of each value that `node` can have, as in `a if b else c` and `a or c`."""
    parts = [node.body, node.orelse] if isinstance(node, ast.IfExp) else getattr(node, "values", [node])
    return [_CASE_CONVERSION.sub("", ast.unparse(part)) for part in parts]


def _iter_unconditional_statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        if isinstance(statement, ast.Try | ast.With):
            yield from _iter_unconditional_statements(statement.body)
        else:
            yield statement


def _read_block(module: Module, body: list[ast.stmt]) -> list[str]:
    subjects = {"sys.argv[1]"}
    if b"(sys.argv[1:])" in module.source.data:
        subjects.add("argv[0]")
    elif b"(sys.argv)" in module.source.data.replace(b"len(sys.argv)", b""):
        subjects.add("argv[1]")
    earlier_commands: list[str] = []
    for statement in _iter_unconditional_statements(body):
        consume_steps(module.skill)
        match statement:
            case ast.Assign(targets=[ast.Tuple(elts=[target, *_])], value=ast.Tuple(elts=[value, *_])) | (
                ast.Assign(targets=[target], value=value)
            ) if isinstance(target, ast.Name | ast.Tuple):
                sources = _list_alternatives(value)
                name = get_dotted_name(target.elts[0] if isinstance(target, ast.Tuple) and target.elts else target)
                is_first = not subjects.isdisjoint(sources)
                subjects -= {name, f"{name}[0]", f"{name}[1]"}
                if is_first:
                    subjects.add(name)
                elif "sys.argv[1:]" in sources:
                    subjects.add(name if isinstance(target, ast.Tuple) else f"{name}[0]")
            case ast.If(test=ast.Compare(left, [ast.NotIn()], [table]), body=branch) if ast.unparse(left) in subjects:
                commands = convert_to_choices(Evaluator(module).evaluate(table))
                if commands and _is_rejection(branch):
                    return [*earlier_commands, *commands]
            case ast.If():
                names, default = _read_chain(module, statement, subjects)
                # Without a default branch, an unknown subcommand does nothing only if no code follows.
                is_last = statement is body[-1] and len(names) > 1 and any(map(COMMAND_VARIABLE.fullmatch, subjects))
                if names and (_is_rejection(default) if default else is_last):
                    return [*earlier_commands, *names]
                earlier_commands += names
            case ast.Match() if subjects.intersection(_list_alternatives(statement.subject)):
                *cases, last = statement.cases
                if isinstance(last.pattern, ast.MatchAs) and _is_rejection(last.body):
                    patterns = [ast.unparse(case.pattern) for case in cases]
                    if all(pattern.startswith("'") for pattern in patterns):
                        return list_quoted_words(" ".join(patterns))
    # Each branch returns, so the statements after the last one are the default branch.
    final_statements = list(takewhile(lambda node: not isinstance(node, ast.If), reversed(body)))
    ends_in_rejection = len(earlier_commands) > 1 and final_statements and _is_rejection(final_statements)
    return earlier_commands if ends_in_rejection and any(map(COMMAND_VARIABLE.fullmatch, subjects)) else []


def _read_chain(module: Module, chain: ast.If, subjects: set[str]) -> tuple[list[str], list[ast.stmt]]:
    """Return the strings that `chain` compares a subject with, and its `else` block, if it has no other test."""
    names: list[str] = []
    block: list[ast.stmt] = [chain]
    while len(block) == 1 and isinstance(branch := block[0], ast.If):
        if not (compared := _list_compared_strings(module, branch.test, subjects)) and not _is_rejection(branch.body):
            return [], []
        names += compared
        block = branch.orelse
    return names, block


def _list_compared_strings(module: Module, test: ast.expr, subjects: set[str]) -> list[str]:
    match test:
        case ast.BoolOp(operator, operands):
            results = [_list_compared_strings(module, operand, subjects) for operand in operands]
            return (
                [name for names in results for name in names] if isinstance(operator, ast.And) or all(results) else []
            )
        case ast.Compare(left, [ast.Eq() | ast.In()], [right]) if subjects.intersection(_list_alternatives(left)):
            value = Evaluator(module).evaluate(right)
            return list(convert_to_choices([value] if isinstance(value, str) else value) or ())
    return []


def _is_rejection(block: list[ast.stmt]) -> bool:
    calls = (node for statement in block for node in ast.walk(statement) if isinstance(node, ast.Call))
    return is_rejection("\n".join(map(ast.unparse, block)), (ast.unparse(call.func) for call in calls))
