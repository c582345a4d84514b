"""R-23: argparse declarations that raise an exception when the help is formatted."""

import ast
from collections.abc import Iterator

from skill_standardization.analysis.scripts.python import get_keyword_argument, parse_python_module
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import check

_HELP_WITH_PERCENT = compile_lazily(rb"help ?= ?\(?(?:\s*+f?[\"'](?:[^\n%]|%%|%\(){0,500}+){1,10}%(?![%(])")
_CONVERSION = compile_lazily(r"%%|%\(\w+\)")


def _find_invalid_help(node: ast.AST) -> ast.expr | None:
    """Return the `help` argument of `node`, if it declares an argument and its literal text has a bare `%`."""
    if not isinstance(node, ast.Call) or getattr(node.func, "attr", "") not in ("add_argument", "add_parser"):
        return None
    value = get_keyword_argument(node, "help")
    parts = value.values if isinstance(value, ast.JoinedStr) else [value]
    text = " ".join(str(part.value) for part in parts if isinstance(part, ast.Constant))
    return value if "%" in _CONVERSION.sub("", text) else None


@check("R-23/help-format", Severity.NOTE, guidance="Write `%%` for a percent sign.")
def check_help_format(skill: Skill) -> Iterator[Problem]:
    """A percent sign in an argparse `help` string should be doubled.

    argparse uses the string as a `%` format, so `--help` raises an exception or prints corrupted text. From Python 3.14
    on, the declaration itself can raise the exception, so the script does not start.
    """
    for script in skill.scripts:
        if script.name.endswith(".py") and _HELP_WITH_PERCENT.search(script.data):
            module = parse_python_module(skill, script)
            if module and "argparse" in module.imported_packages:
                for value in filter(None, map(_find_invalid_help, ast.walk(module.tree))):
                    yield Problem(module.get_span(value), Message("this help string has a bare `%`, expected `%%`"))
