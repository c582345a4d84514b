"""Resolve the imports of JavaScript and TypeScript files."""

import re
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.scripts.bundle import list_enclosing_nodes, parse_script
from skill_standardization.analysis.scripts.imports.declarations import is_documented
from skill_standardization.analysis.scripts.imports.model import Failure, UnresolvedImport, is_installed_with_skill
from skill_standardization.analysis.scripts.nodes import Node
from skill_standardization.core.paths import get_parent, get_suffix, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import JAVASCRIPT_SUFFIXES, get_node_text, iter_descendants

_SPECIFIER = compile_lazily(rb"""(?:from|import|require) ?\(?["']([\w.@][\w./@-]*+)["']""")
_EXTENSIONS = ("", ".js", ".ts", ".mjs", ".cjs", ".json", ".tsx", ".jsx", ".mts", ".d.ts", ".node")
_GUARDS = frozenset(("try_statement", "if_statement", "ternary_expression", "binary_expression", "ERROR"))
_BUILD_OUTPUT = compile_lazily(r"(?:^|/)(?:node_modules|dist|build|out|\.?generated)/")
_OPEN_EXPORTS = compile_lazily(
    rb"export \*|export =|\.\.\.require|exports = require|exports\[|assign\((?:module\.)?exports"
)


def iter_unresolved_imports(skill: Skill, script: Source) -> Iterator[UnresolvedImport]:
    for match in _SPECIFIER.finditer(script.data):
        specifier, span = match[1].decode(), script.span(*match.span(1))
        package = "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])
        if package in data.load("script-names")["node-builtins"] or specifier.startswith("@/"):
            continue
        statement = _find_unguarded_import(list_enclosing_nodes(skill, script, span.start))
        if statement is None or _BUILD_OUTPUT.search(specifier):
            continue
        if not specifier.startswith("."):
            if not is_documented(skill, package):
                yield UnresolvedImport(Failure.UNDECLARED_PACKAGE, script, span, package)
            continue
        path = normalize_path(join_path(get_parent(script.path), specifier))
        target = _find_target(skill, path)
        if target is None and skill.file_system.can_access(path):
            yield UnresolvedImport(Failure.MISSING_MODULE, script, span, specifier)
        elif target and not is_installed_with_skill(skill, target):
            yield UnresolvedImport(Failure.OUTSIDE_SKILL, script, span, specifier, target)
        elif target and target.endswith(JAVASCRIPT_SUFFIXES) and (module := skill.read_source(target)):
            for node in _iter_imported_names(statement):
                if not _may_export(skill, module, name := get_node_text(node)):
                    name_span = script.span(node.start_byte, node.end_byte)
                    yield UnresolvedImport(Failure.MISSING_NAME, script, name_span, specifier, name)


def _find_unguarded_import(nodes: list[Node]) -> Node | None:
    """Return the statement or call whose module specifier is `nodes[0]`, unless it is guarded or imports only types."""
    types = [node.type for node in nodes]
    if types[:2] != ["string_fragment", "string"] or not _GUARDS.isdisjoint(types):
        return None
    if types[2] in ("import_statement", "export_statement"):
        return None if nodes[2].children[1].type == "type" else nodes[2]
    is_call = types[2:4] == ["arguments", "call_expression"] and types[4] != "member_expression"
    return nodes[3] if is_call and get_node_text(nodes[3].children[0]) in ("require", "import") else None


def _find_target(skill: Skill, path: str) -> str | None:
    # TypeScript files import each other by the name of the compiled file.
    stem = path.removesuffix(get_suffix(path)) if path.endswith((".js", ".mjs", ".cjs", ".jsx")) else None
    candidates = [path + extension for extension in _EXTENSIONS]
    candidates += [stem + extension for extension in (".ts", ".tsx", ".mts", ".cts")] if stem else []
    return next(filter(skill.file_system.exists, candidates), None)


def _iter_imported_names(statement: Node) -> Iterator[Node]:
    if statement.type == "call_expression":
        is_declared = statement.parent and statement.parent.type == "variable_declarator"
        pattern = statement.parent.children[0] if statement.parent and is_declared else statement
        yield from (node for node in pattern.named_children if node.type == "shorthand_property_identifier_pattern")
    for specifier in iter_descendants(statement, "import_specifier", "export_specifier"):
        if specifier.children[0].type == "identifier":
            yield specifier.children[0]


@memoize
def _list_exported_words(skill: Skill, module: Source) -> set[bytes] | None:
    """Return a superset of the names that `module` exports, or None if they are not static."""
    root = parse_script(skill, module)
    if isinstance(root, LimitExceededError) or root.has_error or _OPEN_EXPORTS.search(module.data):
        return None
    headers = []
    for statement in root.named_children:
        if statement.type == "export_statement":
            declaration = statement.child_by_field_name("declaration")
            body = declaration.child_by_field_name("body") if declaration else None
            headers.append(module.data[statement.start_byte : body.start_byte if body else statement.end_byte])
    return set(re.findall(rb"[\w$]+", b" ".join(headers) or module.data))


def _may_export(skill: Skill, module: Source, name: str) -> bool:
    words = _list_exported_words(skill, module)
    return words is None or not name.isascii() or name == "default" or name.encode() in words
