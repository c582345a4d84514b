"""Find a skill's hard constraints and the checkpoints that enforce them."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import (
    extract_cells,
    extract_plain_text,
    get_first_line,
    get_prose,
    iter_table_rows,
)
from skill_standardization.analysis.contract.sections import Section, find_sections
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import has_term

# The patterns start with a literal, such as a line break for `^`, since that makes the search several times faster.
_FUNCTION = compile_lazily(
    rb"\n[ \t]*+(?:(?:export |default |async )*+(?:def|function)[ \t]++([\w-]++)"
    rb"|(?:export )?const (\w++) = (?:async )?(?:\(|function)|(\w++)[ \t]*+\(\)[ \t]*+\{)"
)
# Matches a whole string literal or a shell `case` pattern, not a flag that the script passes to another command.
_DECLARED_FLAG = compile_lazily(
    rb"""--(?:(?<=["']--)([A-Za-z][\w-]*+)["'=]|(?<![\w-]--)([A-Za-z][\w-]*+)(?:=\*)?[|)])"""
)
_SUBCOMMAND = compile_lazily(rb"""(?:add_parser|\.command)\(\s*["']([\w-]++)|["']([a-z]++(?:-[a-z]++)++)["'] *:""")
_CODE_SPAN = compile_lazily(r"`([^`\n]++)`")
_COMPARED_NAME = compile_lazily(r"(?a)(\w++) *+(?:[<>]|[=!]=)")
_COMPOUND_NAME = compile_lazily(r"(?a)(?=\w*?(?:[^\W_]_[^\W_]|[a-z][A-Z]))(\w++)")
_CONDITION = compile_lazily(rb"\n[ \t}]*+(?:if|elif|else if|while|assert)\b([^\n#]*+)")
# A name that is followed by `.` or `/` is an object or a directory, and not the tested value.
_OPERAND = compile_lazily(rb"\b([A-Za-z_]\w*+)(?! *+[./(])")
_NAME = compile_lazily(r"(?a)(?:--)?\w[\w.-]*")


class Constraint(NamedTuple):
    span: Span
    text: str
    checkpoint: str | None
    """The bundled script, function, flag or tested setting in `text`, such as `verify()` or `max_retries`."""


@memoize
def find_hard_constraints(skill: Skill) -> list[Constraint]:
    """Return the items of Constraints and Hard rules that contain a binding term, such as "must" or "never".

    Under Hard rules, the other items of the same list or table are also returned, since the heading makes them binding.
    """
    constraints = []
    for section in find_sections(skill, "constraints", "hard-rules"):
        document = section.document
        for items in _iter_item_groups(section):
            binding_items = [item for item in items if _is_binding(skill, document, item)]
            for item in items if binding_items and section.kind == "hard-rules" else binding_items:
                is_row = item.kind == "TableRow"
                text = " | ".join(extract_cells(document, item)) if is_row else extract_plain_text(document, item)
                checkpoint = _find_checkpoint(skill, document.text(item.start, item.end))
                constraints.append(Constraint(get_first_line(document, item), text, checkpoint))
    return constraints


def _is_binding(skill: Skill, document: Document, item: Node) -> bool:
    terms, text = data.load("contract/guides"), get_prose(skill, document).get_text(item.start, item.end)
    for phrase in terms["not-binding"]:
        text = text.replace(phrase, " ")
    return has_term(text, terms["binding"])


def _iter_item_groups(section: Section) -> Iterator[list[Node]]:
    for block in section.blocks:
        if block.kind == "List":
            yield list(block.children)
        elif block.kind == "Table":
            yield list(iter_table_rows(block))


def _find_checkpoint(skill: Skill, text: str) -> str | None:
    scripts = _map_script_names(skill)
    names = [(match[0].rstrip(".-"), match.start()) for match in _NAME.finditer(text)]
    if script := next((scripts[name] for name, _ in names if name in scripts), None):
        return script
    for name, start in names:
        before, after = text[start - 1 : start], text[start + len(name) : start + len(name) + 1]
        # An ordinary word counts as a function name only if it is formatted as code.
        if name.startswith("--") or "_" in name or after == "(" or before == after == "`":
            symbol = name if name.startswith("--") else name.rpartition(".")[2] + "()"
            if symbol in _collect_symbols(skill):
                return symbol
            if module := _find_module(scripts, name):
                return module
            if before == after == "`" and name in _collect_subcommands(skill):
                return name
    return _find_tested_name(skill, text)


def _find_module(scripts: dict[str, str], name: str) -> str | None:
    """Return the script `name`. A compound name may omit a prefix, as `state_loader` does of `app_state_loader.py`."""
    prefixed = (script for base_name, script in scripts.items() if "_" in name and base_name.endswith(f"_{name}.py"))
    return scripts.get(f"{name}.py") or next(prefixed, None)


@memoize
def _collect_subcommands(skill: Skill) -> set[str]:
    matches = (match for script in skill.scripts for match in _SUBCOMMAND.findall(script.data))
    return {b"".join(groups).decode() for groups in matches}


def _find_tested_name(skill: Skill, text: str) -> str | None:
    """Return a variable or setting in a code span of `text` that a condition in a script tests."""
    for code in _CODE_SPAN.findall(text):
        # A single word, such as `name`, is too common to identify a condition unless it is compared.
        match = _COMPARED_NAME.match(code) or _COMPOUND_NAME.fullmatch(code)
        if match and match[1] in _collect_tested_names(skill):
            return match[1]
    return None


@memoize
def _collect_tested_names(skill: Skill) -> set[str]:
    conditions = (condition for script in skill.scripts for condition in _CONDITION.findall(b"\n" + script.data))
    return {name.decode() for condition in conditions for name in _OPERAND.findall(condition)}


@memoize
def _map_script_names(skill: Skill) -> dict[str, str]:
    """Map each base name to the first script that has it."""
    return {get_base_name(script.name): script.name for script in reversed(skill.scripts)}


@memoize
def _collect_symbols(skill: Skill) -> set[str]:
    symbols: set[str] = set()
    for script in skill.scripts:
        symbols.update(b"".join(groups).decode() + "()" for groups in _FUNCTION.findall(b"\n" + script.data))
        symbols.update("--" + b"".join(groups).decode() for groups in _DECLARED_FLAG.findall(script.data))
    return symbols
