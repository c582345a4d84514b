"""Rewrite a Python constant to a path under the data root, and import `Path` if necessary."""

import ast
import json
import re
from collections.abc import Iterator

from skill_standardization.analysis.contract.data_paths import DataConstant, find_invalid_constants, is_under_location
from skill_standardization.analysis.contract.layout import get_data_subdirectory
from skill_standardization.analysis.declarations import get_contract_name
from skill_standardization.analysis.names import is_valid_name
from skill_standardization.analysis.scripts.paths.model import classify_path
from skill_standardization.analysis.scripts.paths.python import evaluate_path, iter_marked_calls
from skill_standardization.analysis.scripts.python import Module, get_keyword_argument, parse_python_module
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.core.paths import get_suffix, is_under
from skill_standardization.fixers.edits import define_fixer, insert_text, replace_text
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import is_utf8
from skill_standardization.parsers.limits import LimitExceededError, require_fit_for_libcst
from skill_standardization.parsers.source import Source


@define_fixer("Build the path from the data root", Safety.UNSAFE)
def rewrite_constant(skill: Skill, problem: Problem) -> Iterator[Change]:
    constant = next(item for item in find_invalid_constants(skill) if item.module.get_span(item.node) == problem.span)
    module, source = constant.module, constant.module.source
    if not is_valid_name(get_contract_name(skill)) or not is_utf8(source.data) or not _can_move(skill, constant):
        return
    class_name = _find_path_class_name(module, constant.node.lineno)
    if class_name is None:
        # The new import must not conflict with another binding of `Path`.
        may_be_defined = "Path" in module.definitions or any(name.startswith("*") for name in module.imports)
        is_other_import = "Path" in module.imports and module.imports["Path"].dotted_name != "pathlib.Path"
        offset = None if may_be_defined or is_other_import else _find_import_offset(source, constant.node.lineno)
        if offset is None:
            return
        yield insert_text(source, offset, "from pathlib import Path\n")
    yield replace_text(source, *problem.span[1:], _build_path_expression(skill, constant, class_name or "Path"))


def _can_move(skill: Skill, constant: DataConstant) -> bool:
    """Return whether nothing exists at the old path of `constant`, and the scripts would work with the new path."""
    base, path = constant.location
    if base not in ("skill", "cwd") or not path or not is_under(path, ""):
        return False
    if skill.file_system.locate(skill.get_path(path)) or (base == "cwd" and skill.file_system.locate(path)):
        return False
    if any(_has_other_reference(constant, script.path, script.data) for script in skill.scripts):
        return False
    recursive_flags = list(_iter_mkdir_recursive_flags(skill, constant))
    if get_suffix(path):  # the old file's directory exists, but a script must create the new one
        return bool(recursive_flags) and all(recursive_flags)
    if not all(recursive_flags) or not (recursive_flags or constant.name.endswith("_DIR")):
        return False
    parent_access = rf"{constant.name}(?:\.resolve\(\))?\.(?:parent|name|rel)|(?:name|relpath)\({constant.name}\b"
    return not any(re.search(parent_access, script.text()) for script in skill.scripts)


def _has_other_reference(constant: DataConstant, path: str, content: bytes) -> bool:
    """Return whether `content` refers to the old path other than through `constant`."""
    if path == constant.module.source.path:
        _, start, end = constant.module.get_span(constant.node)
        content = content[:start] + content[end:]
    name = re.escape(constant.location.path.rpartition("/")[2].encode())
    return re.search(rb"[\"'/]" + name + rb"[\"'/]", content) is not None


def _iter_mkdir_recursive_flags(skill: Skill, constant: DataConstant) -> Iterator[bool]:
    """Yield, for each call that creates a directory from `constant`, whether it also creates parent directories."""
    for script in skill.scripts:
        uses_constant = script.name.endswith(".py") and constant.name.encode() in script.data
        if not uses_constant or not (module := parse_python_module(skill, script)):
            continue
        for call, scopes in iter_marked_calls(module, (b"mkdir", b"makedirs")):
            name = module.qualify_name(call.func)
            if name in ("os.mkdir", "os.makedirs") and call.args:
                target, is_recursive = call.args[0], name == "os.makedirs"
            elif isinstance(call.func, ast.Attribute) and call.func.attr == "mkdir":
                target = call.func.value
                is_recursive = getattr(get_keyword_argument(call, "parents"), "value", None) is True
            else:
                continue
            location = classify_path(evaluate_path(module, target, scopes).text)
            is_under_constant = location and is_under_location(location, constant.location)
            if is_under_constant or constant.name in script.text(*module.get_span(target)[1:]):
                yield is_recursive


def _find_path_class_name(module: Module, line_number: int) -> str | None:
    """Return the name of `pathlib.Path` in `module`, if a top-level import above `line_number` binds one."""
    for statement in module.tree.body:
        for alias in statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else ():
            bound_name, module_name = alias.asname or alias.name, getattr(statement, "module", None)
            if statement.lineno < line_number and bound_name not in module.definitions:
                if (module_name, alias.name) == ("pathlib", "Path"):
                    return bound_name
                if isinstance(statement, ast.Import) and alias.name == "pathlib":
                    return f"{bound_name}.Path"
    return None


def _find_import_offset(source: Source, line_number: int) -> int | None:
    """Return the offset after the docstring and the leading imports, or else after the header comments."""
    import libcst
    from libcst import matchers

    try:
        require_fit_for_libcst(source.data)
        tree = libcst.parse_module(source.text(source.text_start))
    except (libcst.ParserSyntaxError, RecursionError, LimitExceededError):
        return None
    docstring = matchers.Expr(matchers.SimpleString() | matchers.ConcatenatedString())
    preamble = matchers.SimpleStatementLine([matchers.Import() | matchers.ImportFrom() | docstring])
    preamble_length = next((index for index, node in enumerate(tree.body) if not matchers.matches(node, preamble)), 0)
    line_count = sum(tree.code_for_node(node).count("\n") for node in (*tree.header, *tree.body[:preamble_length]))
    offset = source.get_line_start(line_count + 1) if line_count < line_number else None
    return None if offset is None else max(offset, source.text_start)


def _build_path_expression(skill: Skill, constant: DataConstant, class_name: str) -> str:
    """Return an expression for the new path, with the type and trailing slash of the old value."""
    parts = constant.location.path.removeprefix("scripts/").split("/")
    directory = get_data_subdirectory(parts[0]) or ("cache" if "CACHE" in constant.name else "data")
    parts = [".standardization", get_contract_name(skill), directory, *(parts[1:] if parts[0] == directory else parts)]
    depth = constant.module.source.name.count("/") + 1
    literals = (json.dumps(part, ensure_ascii=False) for part in parts)
    code = " / ".join([f"{class_name}(__file__).resolve().parents[{depth}]", *literals])
    if constant.value.is_path_object:
        return code
    return f'str({code}) + "/"' if constant.value.text.endswith(("/", "\\")) else f"str({code})"
