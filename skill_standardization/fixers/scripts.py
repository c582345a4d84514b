"""Fixers for bundled scripts."""

import ast
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.scripts.python import parse_python_module
from skill_standardization.core.changes import Change, Edit
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.edits import define_fixer, insert_text
from skill_standardization.model.skill import Skill


@define_fixer("Import the standard library module", Safety.UNSAFE)
def add_import(skill: Skill, problem: Problem) -> Iterator[Change]:
    script = skill.read_source(problem.span.path)
    module = parse_python_module(skill, script) if script else None
    if script is None or module is None:
        return
    name = script.text(problem.span.start, problem.span.end)
    attribute = script.get_text_after(problem.span.end)
    # `datetime.now()` needs the class, and a name such as `code` or `token` is more often a variable.
    if name not in data.load("script-names")["importable"] or not attribute.startswith("."):
        return
    for statement in module.tree.body:
        is_future = isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_future and not is_docstring:
            first_line = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
            if statement.col_offset == 0:
                yield insert_text(script, script.get_line(first_line).start, f"import {name}\n")
            return


@define_fixer("Convert the line endings to LF", Safety.SAFE, reveals_text=True)
def convert_line_endings(skill: Skill, problem: Problem) -> Iterator[Change]:
    if script := skill.read_source(problem.span.path):
        yield Edit(script.path, 1, 0, script.data, script.data.replace(b"\r\n", b"\n"))
