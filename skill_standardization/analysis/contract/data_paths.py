"""Find the Python constants that define where a script stores its data."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.file_access import get_identifier
from skill_standardization.analysis.declarations import get_contract_name
from skill_standardization.analysis.scripts.paths.model import UNKNOWN, Location, classify_path
from skill_standardization.analysis.scripts.paths.python import PathValue, evaluate_path
from skill_standardization.analysis.scripts.python import Module, parse_python_module
from skill_standardization.core.paths import get_parent, is_under, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill

_PREFILTER = compile_lazily(rb"_(?:DIR|PATH|RAW)[ \t]*[:=]")
_CONSTANT_NAME = compile_lazily(
    r"(?:^|_)(?:DATA(?:BASE|SETS?)?|STORAGE|DB|CACHE|CONFIGS?)(?:_[A-Z\d_]*)?_(?:DIR|PATH|RAW)$"
)
_NON_PATH_CHARACTER = compile_lazily(r"[{}<>*?|\"=%$]")
_BASE_PREFIXES = {"skill": "", "cwd": "./", "home": "~/", "absolute": "", "temp": "$TMPDIR/"}


class DataConstant(NamedTuple):
    module: Module
    name: str
    node: ast.expr
    value: PathValue
    location: Location


def format_location(location: Location) -> str:
    return _BASE_PREFIXES[location.base] + location.path or "."


def is_allowed_location(skill: Skill, location: Location) -> bool:
    """Return whether `location` is under the temp directory or the data root, or is the parent of the data root."""
    root, (base, path) = f".standardization/{get_contract_name(skill)}", location
    if base == "skill":
        path = path.replace("../../skills/", "../", 1)
        return is_under(path, f"../{root}") or path == "../.standardization"
    # From any other base, the path to the skills directory depends on where the skills are installed.
    return base == "temp" or f"/{root}/" in f"/{path}/" or f"/{path}".endswith("/.standardization")


def is_under_location(inner: Location, outer: Location) -> bool:
    return inner.base == outer.base and is_under(inner.path, outer.path)


@memoize
def find_invalid_constants(skill: Skill) -> list[DataConstant]:
    """Return the constants that resolve to neither an allowed location nor bundled files.

    A constant that is derived from another invalid constant is omitted.
    """
    scripts = (script for script in skill.scripts if script.name.endswith(".py") and _PREFILTER.search(script.data))
    modules = filter(None, (parse_python_module(skill, script) for script in scripts))
    constants = [constant for module in modules for constant in _iter_invalid_constants(module)]
    names = {constant.name for constant in constants}
    return [
        constant
        for constant in constants
        if names.intersection(map(get_identifier, ast.walk(constant.node))) <= {constant.name}
    ]


def _iter_invalid_constants(module: Module) -> Iterator[DataConstant]:
    skill = module.skill
    for name in module.definitions:
        if len(name) >= 100 or not _CONSTANT_NAME.search(name) or not (node := module.get_constant(name)):
            continue
        value = evaluate_path(module, node)
        location = None if UNKNOWN in value.text else classify_path(value.text)
        if not location or _NON_PATH_CHARACTER.search(location.path) or is_allowed_location(skill, location):
            continue
        if _is_external(location):  # R-11/write-location reports a write to it
            continue
        is_suffix = location.base in ("cwd", "absolute") and name in _find_suffix_names(skill, module)
        if not is_suffix and not _is_bundled(module, location):
            yield DataConstant(module, name, node, value, location)


def _is_external(location: Location) -> bool:
    """Return whether `location` is in another program's directory, such as a shared model cache."""
    directories = data.load("contract/layout")["external-directories"]
    return any(is_under_location(location, Location("home", directory)) for directory in directories)


def _is_bundled(module: Module, location: Location) -> bool:
    roots = {"skill": [""], "cwd": ["", get_parent(module.source.name)]}.get(location.base, [])
    paths = [normalize_path(join_path(root, location.path)) for root in roots]
    return any(is_under(name, path) for path in paths for name in module.skill.files)


@memoize
def _find_suffix_names(skill: Skill, module: Module) -> set[str]:
    """Return the names that `module` appends to another value, so that they are only a suffix of a path or URL."""
    names: set[str] = set()
    for node in ast.walk(module.tree):
        suffixes: list[ast.expr] = []
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Add):
            suffixes = [node.right]
        elif isinstance(node, ast.Call) and get_identifier(node.func).endswith(("join", "joinpath", "Path")):
            suffixes = node.args[0 if get_identifier(node.func) == "joinpath" else 1 :]
        elif isinstance(node, ast.JoinedStr):
            suffixes = [
                part.value
                for previous, part in zip(node.values, node.values[1:], strict=False)
                if isinstance(part, ast.FormattedValue)
                and (not isinstance(previous, ast.Constant) or str(previous.value).endswith("/"))
            ]
        names.update(suffix.id for suffix in suffixes if isinstance(suffix, ast.Name))
    return names
