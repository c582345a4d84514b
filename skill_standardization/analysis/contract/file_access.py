"""Find the scripts that write or read a bundled file."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.analysis.scripts.paths.model import SKILL, UNKNOWN, classify_path
from skill_standardization.analysis.scripts.paths.python import evaluate_path, iter_marked_calls
from skill_standardization.analysis.scripts.python import Module, get_argument, parse_python_module
from skill_standardization.analysis.scripts.writes import iter_write_targets
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_base_name, get_parent, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source

_PATH_METHOD_CALL = compile_lazily(rb"""\.(?:write_text\(|write_bytes\(|open\((?:mode=)?["'][wax]b?["'])""")
_TRAILING_NAME = compile_lazily(rb"(?<![\w.])\w++\Z")
_READ_MARKERS = (b"open", b"read", b"load", b"copy", b"connect")


class _Write(NamedTuple):
    script: Source
    span: Span
    path: str
    """In the notation of the `paths.model` module."""


def get_identifier(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _parse_script(skill: Skill, script: Source) -> Module | None:
    return parse_python_module(skill, script) if script.name.endswith(".py") else None


@memoize
def _list_direct_writes(skill: Skill, script: Source) -> list[_Write]:
    try:
        return [_Write(script, span, path) for span, path in iter_write_targets(skill, script)]
    except LimitExceededError:  # the capability scan reports it
        return []


def _iter_path_object_ranges(content: bytes) -> Iterator[tuple[int, int]]:
    """Yield the range of each name on which `content` calls a `Path` method that writes."""
    previous_end = 0
    for call in _PATH_METHOD_CALL.finditer(content):
        start = max(previous_end, content.rfind(b"\n", previous_end, call.start()))
        if name := _TRAILING_NAME.search(content, start, call.start()):
            yield name.span()
        previous_end = call.end()


@memoize
def _map_output_parameters(skill: Skill) -> dict[str, tuple[int, str]]:
    """Map each Python function that writes to the path in a parameter to that parameter's index and name."""
    parameters = {}
    for script in skill.scripts:
        # `iter_write_targets` omits a `Path` method if the type of its object is unknown, as a parameter's type is.
        ranges = list(_iter_path_object_ranges(script.data))
        ranges += [(span.start, span.end) for _, span, _ in _list_direct_writes(skill, script)]
        if not ranges or not (module := _parse_script(skill, script)):
            continue
        targets = [(script.get_line_number(start), script.text(start, end)) for start, end in ranges]
        for function in (node for node in module.statements if isinstance(node, ast.FunctionDef)):
            texts = {text for line, text in targets if function.lineno <= line <= (function.end_lineno or 0)}
            names = [argument.arg for argument in function.args.args if argument.arg not in ("self", "cls")]
            for index, name in enumerate(names):
                if name in texts or f"Path({name})" in texts:
                    parameters[function.name] = (index, name)
    return parameters


@memoize
def _list_writes(skill: Skill, script: Source) -> list[_Write]:
    """Return the direct writes of `script`, and its calls to bundled functions that write to an argument."""
    writes, parameters = list(_list_direct_writes(skill, script)), _map_output_parameters(skill)
    if parameters and (module := _parse_script(skill, script)):
        for call, scopes in iter_marked_calls(module, tuple(name.encode() for name in parameters)):
            parameter = parameters.get(get_identifier(call.func))
            if parameter and (target := get_argument(call, *parameter)):
                writes.append(_Write(script, module.get_span(target), evaluate_path(module, target, scopes).text))
    return writes


def _may_resolve_to(script: Source, path: str, name: str) -> bool:
    """Return whether `path` is the bundled file `name`, or is that file if the script is run in the skill."""
    path, location = path.replace("\\", "/"), classify_path(path)
    if path.startswith(SKILL):
        return location == ("skill", name)
    if path.startswith(f"{UNKNOWN}/"):
        location = classify_path(path.removeprefix(f"{UNKNOWN}/"))
    if not location or location.base != "cwd":
        return False
    return any(normalize_path(join_path(root, location.path)) == name for root in ("", get_parent(script.name)))


def _iter_mentioning_scripts(skill: Skill, name: str) -> Iterator[Source]:
    base_name = get_base_name(name).encode(errors="surrogateescape")
    return (script for script in skill.scripts if base_name in script.data)


def find_writer(skill: Skill, name: str) -> Source | None:
    """Return the first script that writes the bundled file `name`."""
    writes = (write for script in _iter_mentioning_scripts(skill, name) for write in _list_writes(skill, script))
    return next((script for script, _, path in writes if _may_resolve_to(script, path, name)), None)


def may_scripts_read(skill: Skill, name: str) -> bool:
    """Return whether a script may read or copy the bundled file `name`."""
    base_name = get_base_name(name)
    for script in _iter_mentioning_scripts(skill, name):
        write_spans = {write.span for write in _list_writes(skill, script) if write.path.endswith(base_name)}
        module = _parse_script(skill, script)
        if not module:
            if script.text().count(base_name) > len(write_spans):
                return True
            continue
        for call, scopes in iter_marked_calls(module, _READ_MARKERS):
            function_name = get_identifier(call.func).encode()
            if module.qualify_name(call.func) == "webbrowser.open" or not any(
                m in function_name for m in _READ_MARKERS
            ):
                continue
            owners = [call.func.value] if isinstance(call.func, ast.Attribute) else []
            sources = (node for node in (*owners, *call.args[:1]) if module.get_span(node) not in write_spans)
            if any(evaluate_path(module, node, scopes).text.endswith(base_name) for node in sources):
                return True
    return False
