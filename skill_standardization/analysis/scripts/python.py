"""A bundled Python module: its syntax tree, its imports and its constants."""

import ast
import warnings
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from skill_standardization.analysis.scripts.python_outline import OutlineRules, build_outline
from skill_standardization.core.caching import cached_property
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_parent, join_path, normalize_path
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import LimitExceededError, require_size
from skill_standardization.parsers.source import Source

FILE_NAME = "<skill script>"

_MAX_NAME_LENGTH = 200
_MAX_MARKERS = 50

Function = ast.FunctionDef | ast.AsyncFunctionDef
_Definition = Function | ast.ClassDef
_COMPOUND_TYPES = frozenset(kind for kind in ast.stmt.__subclasses__() if {"body", "cases"}.intersection(kind._fields))


class Import(NamedTuple):
    module: str
    """The module name, with its leading dots."""
    name: str | None
    """None for `import module`."""

    @property
    def dotted_name(self) -> str:
        return f"{self.module.removesuffix('.')}.{self.name}" if self.name else self.module


def suppress_parser_warnings() -> None:
    """Suppress the warnings that parsing a bundled script emits, such as for an invalid escape sequence."""
    warnings.filterwarnings("ignore", module=FILE_NAME)


def iter_statements(body: list[ast.stmt], into_functions: bool = False) -> Iterator[ast.stmt]:
    """Yield each statement of `body`, and its nested statements. This is much faster than `ast.walk`."""
    pending = body[::-1]  # no recursion, since each `elif` is a level
    while pending:
        yield (statement := pending.pop())
        if type(statement) in _COMPOUND_TYPES and (into_functions or not isinstance(statement, _Definition)):
            pending += reversed([inner for block in iter_blocks(statement) for inner in block])


def iter_blocks(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    yield getattr(statement, "body", [])
    for clause in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield clause.body
    yield getattr(statement, "orelse", [])
    yield getattr(statement, "finalbody", [])


def get_dotted_name(node: ast.AST) -> str:
    """Return `node` as `a.b.c`, or "" if it is another kind of expression."""
    suffix = ""
    while isinstance(node, ast.Attribute) and len(suffix) < _MAX_NAME_LENGTH:
        suffix = f".{node.attr}{suffix}"
        node = node.value
    return node.id + suffix if isinstance(node, ast.Name) else ""


def get_keyword_argument(call: ast.Call, name: str) -> ast.expr | None:
    for argument in call.keywords:
        if argument.arg == name:
            return argument.value
    return None


def get_argument(call: ast.Call, index: int, name: str) -> ast.expr | None:
    """Return the argument of `call` at the position `index`, or else the one with the keyword `name`."""
    return call.args[index] if index < len(call.args) else get_keyword_argument(call, name)


def get_targets(assignment: ast.Assign | ast.AnnAssign | ast.AugAssign) -> list[ast.expr]:
    return assignment.targets if isinstance(assignment, ast.Assign) else [assignment.target]


def contains_line(node: ast.expr | ast.stmt, line_numbers: Sequence[int], first_line: int = 0) -> bool:
    """Return whether `node` spans one of the sorted `line_numbers`. `first_line` overrides the start of `node`."""
    index = bisect_left(line_numbers, first_line or node.lineno)
    return index < len(line_numbers) and line_numbers[index] <= (node.end_lineno or node.lineno)


def may_contain_line(node: ast.AST, line_numbers: Sequence[int]) -> bool:
    """Return False only if `node` is a statement that, with its decorators, spans none of the sorted `line_numbers`."""
    if not isinstance(node, ast.stmt):
        return True
    return contains_line(node, line_numbers) or bool(getattr(node, "decorator_list", None))


def _find_line_numbers(content: bytes, marker: bytes) -> Iterator[int]:
    line_number, previous_offset = 1, 0
    offset = content.find(marker)
    while offset >= 0:
        line_number += content.count(b"\n", previous_offset, offset)
        yield line_number
        previous_offset, offset = offset, content.find(marker, content.find(b"\n", offset) + 1 or len(content))


class Module:
    def __init__(self, skill: Skill, source: Source, tree: ast.Module) -> None:
        self.skill = skill
        self.source = source
        self.tree = tree
        self._marked_lines: dict[tuple[bytes, ...], list[int]] = {}

    def find_marked_lines(self, markers: tuple[bytes, ...]) -> list[int]:
        """Return the sorted numbers of the lines that contain one of `markers`."""
        if markers not in self._marked_lines:
            numbers = {number for marker in markers for number in _find_line_numbers(self.source.data, marker)}
            self._marked_lines[markers] = sorted(numbers)
        return self._marked_lines[markers]

    def iter_marked_nodes(self, names: Collection[str]) -> Iterator[ast.AST]:
        """Yield the nodes of the tree, except those of some statements that contain none of `names`."""
        is_searchable = len(names) <= _MAX_MARKERS and self.source.data.count(b"\r") == self.source.data.count(b"\r\n")
        lines = self.find_marked_lines(tuple(name.encode() for name in names)) if is_searchable else None
        pending: list[ast.AST] = [self.tree]
        for node in pending:
            if lines is None or may_contain_line(node, lines):
                yield node
                pending += ast.iter_child_nodes(node)

    def get_span(self, node: ast.expr | ast.stmt) -> Span:
        start = self.source.get_line(node.lineno).start + node.col_offset
        end = self.source.get_line(node.end_lineno or node.lineno).start + (node.end_col_offset or 0)
        return self.source.span(start, end)

    @cached_property
    def statements(self) -> list[ast.stmt]:
        return list(iter_statements(self.tree.body, into_functions=True))

    @cached_property
    def imports(self) -> dict[str, Import]:
        """The imports by bound name. The key of a star import is `*` and its module."""
        imports = {}
        for statement in self.statements:
            if isinstance(statement, ast.Import):
                for alias in statement.names:
                    package = alias.name.partition(".")[0]
                    imports[alias.asname or package] = Import(alias.name if alias.asname else package, None)
                    imports.setdefault(alias.name, Import(alias.name, None))
            elif isinstance(statement, ast.ImportFrom):
                module = "." * statement.level + (statement.module or "")
                for alias in statement.names:
                    bound_name = f"*{module}" if alias.name == "*" else alias.asname or alias.name
                    imports[bound_name] = Import(module, alias.name)
        return imports

    @cached_property
    def imported_names(self) -> set[str]:
        """Each imported module, and the dotted name of each imported object."""
        return {name for entry in self.imports.values() for name in (entry.module, entry.dotted_name)}

    @cached_property
    def imported_packages(self) -> set[str]:
        """The top-level package of each import; "" for a relative import."""
        return {entry.module.partition(".")[0] for entry in self.imports.values()}

    @cached_property
    def star_modules(self) -> list[str]:
        return [entry.module for entry in self.imports.values() if entry.name == "*"]

    def qualify_name(self, node: ast.AST) -> str:
        """Return the dotted name of `node` with import aliases resolved, such as `os.path.join`."""
        first, dot, rest = get_dotted_name(node).partition(".")
        return (self.imports[first].dotted_name if first in self.imports else first) + dot + rest

    @cached_property
    def definitions(self) -> dict[str, list[ast.stmt]]:
        """The top-level statements that bind each name, except imports."""
        definitions: dict[str, list[ast.stmt]] = {}
        for statement in iter_statements(self.tree.body):
            if isinstance(statement, _Definition):
                definitions.setdefault(statement.name, []).append(statement)
            targets = [*getattr(statement, "targets", ()), getattr(statement, "target", None)]
            targets += [item.optional_vars for item in getattr(statement, "items", ())]
            for target in filter(None, targets):
                for node in [target] if isinstance(target, ast.Name) else ast.walk(target):
                    if isinstance(node, ast.Name):
                        definitions.setdefault(node.id, []).append(statement)
        return definitions

    def list_functions(self, name: str) -> list[Function]:
        return [node for node in self.definitions.get(name, ()) if isinstance(node, Function)]

    def get_constant(self, name: str) -> ast.expr | None:
        """Return the expression assigned to `name`, or None unless there is exactly one simple assignment."""
        bindings = self.definitions.get(name, [])
        if len(bindings) == 1 and isinstance(bindings[0], ast.Assign | ast.AnnAssign):
            return bindings[0].value if isinstance(get_targets(bindings[0])[0], ast.Name) else None
        return None

    def binds_name(self, name: str) -> bool:
        """Return whether `from <this module> import name` may succeed."""
        is_dynamic = any(
            marker in self.source.data for marker in (b"globals()", b"import *", b"sys.modules[", b"exec(")
        )
        is_global = any(name in node.names for node in self.statements if isinstance(node, ast.Global))
        if is_dynamic or is_global or name in self.imports or {name, "__getattr__"} & self.definitions.keys():
            return True
        if not self.source.name.endswith("__init__.py"):
            return False
        subdirectory = join_path(get_parent(self.source.path), name)
        return self.find_bundled_module(f".{name}") is not None or self.skill.file_system.exists(subdirectory)

    def find_bundled_module(self, dotted_name: str) -> Source | None:
        """Return the project file that importing `dotted_name` from this module would load, or None."""
        level, directory = len(dotted_name) - len(dotted_name.lstrip(".")), get_parent(self.source.path)
        if level:
            roots = [normalize_path(join_path(directory, "/".join([".."] * (level - 1))))]
        else:
            roots = [directory, get_parent(directory), self.skill.get_path("scripts"), self.skill.directory]
        return find_module(self.skill, dotted_name[level:], roots)

    @cached_property
    def bundled_imports(self) -> list[Source]:
        sources = (self.find_bundled_module(name) for name in sorted(self.imported_names))
        return [source for source in dict.fromkeys(sources) if source and source is not self.source]


def find_module(skill: Skill, dotted_name: str, roots: list[str]) -> Source | None:
    stem = dotted_name.replace(".", "/")
    for root in dict.fromkeys(roots):
        for path in (join_path(root, f"{stem}.py"), join_path(join_path(root, stem), "__init__.py")):
            if skill.file_system.exists(path):
                return skill.read_source(path)
    return None


@memoize
def parse_python_module(skill: Skill, source: Source, rules: OutlineRules | None = None) -> Module | None:
    """Return None if `source` has a syntax error under this Python version, or exceeds a limit.

    With `rules`, only the outline of `source` is parsed.
    """
    suppress_parser_warnings()
    try:
        require_size(source.data, "python")
        text = Source(source.path, source.name, build_outline(source.data, rules)) if rules else source
        if text.data not in skill.syntax_trees:
            skill.syntax_trees[text.data] = ast.parse(text.data, FILE_NAME)
        return Module(skill, text, skill.syntax_trees[text.data])
    except (SyntaxError, ValueError, RecursionError, MemoryError, LimitExceededError):
        return parse_python_module(skill, source) if rules else None
