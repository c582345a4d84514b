"""The capabilities of a JavaScript or TypeScript script."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.capabilities import evidence
from skill_standardization.analysis.capabilities.evidence import Evidence, load_call_categories
from skill_standardization.analysis.scripts.nodes import Node, get_field_text, list_call_arguments
from skill_standardization.core.findings import Span
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants

_WRAPPER_TYPES = ("await_expression", "parenthesized_expression", "as_expression", "non_null_expression")
_GLOBALS = ("Bun", "Deno", "process", "axios")
_SELF_MEMBERS = ("default", "promises")
_MAX_CHAIN_LENGTH = 8


class _SymbolTable:
    """The aliases and string constants of a script. All scopes are merged."""

    def __init__(self, root: Node) -> None:
        self.aliases: dict[str, str] = {}
        self.strings: dict[str, str] = {}
        self.arrays: dict[str, Node] = {}
        for node in iter_descendants(root, "import_statement", "variable_declarator", "function_declaration"):
            if node.type == "import_statement":
                self._add_import(node)
            else:
                self._add_declaration(node)

    def _add_import(self, statement: Node) -> None:
        module = _normalize_module(self.get_string(statement.child_by_field_name("source")))
        for node in iter_descendants(statement, "import_clause", "namespace_import", "import_specifier"):
            if node.type == "import_specifier":
                name = node.child_by_field_name("name")
                alias = get_node_text(node.child_by_field_name("alias") or name)
                self.aliases[alias] = _qualify_member(module, get_node_text(name))
            else:
                identifiers = (child for child in node.named_children if child.type == "identifier")
                self.aliases.update(dict.fromkeys(map(get_node_text, identifiers), module))

    def _add_declaration(self, node: Node) -> None:
        target, value = node.child_by_field_name("name"), node.child_by_field_name("value")
        owner = self.qualify_name(value)
        if target and target.type == "identifier":
            name = get_node_text(target)
            self.aliases[name] = owner or self.aliases.get(name, "")
            self.strings[name] = "" if name in self.strings else self.get_string(value)
            if value and value.type == "array":
                self.arrays[name] = value
        elif target and owner:
            self.aliases.update({bound: _qualify_member(owner, key) for key, bound, _ in _iter_destructured(target)})

    def qualify_name(self, node: Node | None, depth: int = 0) -> str:
        """Return the dotted name of `node` with imports resolved, such as `fs.rm`, or "" for a local object."""
        if node is None or depth > _MAX_CHAIN_LENGTH:
            return ""
        if node.type == "identifier":
            name = get_node_text(node)
            is_global = name in _GLOBALS or name in ("globalThis", "window") or name in _list_global_functions()
            return self.aliases.get(name, name if is_global else "")
        if node.type in _WRAPPER_TYPES:
            return self.qualify_name(next(iter(node.named_children), None), depth + 1)
        if node.type in ("member_expression", "subscript_expression"):
            owner = self.qualify_name(node.child_by_field_name("object"), depth + 1)
            return owner and _qualify_member(owner, self.get_key(node))
        if node.type == "call_expression" and (arguments := list_call_arguments(node)):
            function = node.child_by_field_name("function")
            is_identifier = function is not None and function.type in ("identifier", "import")
            if is_identifier and get_node_text(function) in ("require", "import"):
                return _normalize_module(self.get_string(arguments[0]))
            if self.qualify_name(function, depth + 1) == "util.promisify":
                return self.qualify_name(arguments[0], depth + 1)
        return ""

    def get_key(self, access: Node) -> str:
        return get_field_text(access, "property") or self.get_string(access.child_by_field_name("index"))

    def get_string(self, node: Node | None) -> str:
        """Return the source text of the string that `node` is or names, or ""."""
        if node and node.type in ("string", "template_string"):
            return get_node_text(node)[1:-1]
        return self.strings.get(get_node_text(node), "") if node and node.type == "identifier" else ""


def _list_global_functions() -> list[str]:
    table = data.load("capabilities")["javascript"]["calls"]
    return [name for modules in table.values() for name in modules.get("", ())]


def _normalize_module(specifier: str) -> str:
    name = specifier.removeprefix("node:")
    return str(data.load("capabilities")["javascript"]["same-module"].get(name, name))


def _qualify_member(owner: str, name: str) -> str:
    if owner in ("globalThis", "window"):
        return name
    return owner if name in _SELF_MEMBERS else f"{owner}.{name}"


def _iter_destructured(target: Node) -> Iterator[tuple[str, str, Node]]:
    """Yield the key, the bound name and the node of each item in a pattern such as `{a, b: c, d = 1}`."""
    for node in target.named_children if target.type == "object_pattern" else ():
        if node.type == "pair_pattern":
            yield get_field_text(node, "key"), get_field_text(node, "value"), node
        elif node.type != "comment":
            name = get_node_text(node.child_by_field_name("left") or node)
            yield name, name, node


def scan_javascript(script: Source, root: Node) -> Iterator[Evidence]:
    symbols, environments = _SymbolTable(root), data.load("capabilities")["javascript"]["environments"]
    kinds = ("call_expression", "new_expression", "member_expression", "subscript_expression", "variable_declarator")
    assigned = set()
    for node in iter_descendants(root, "assignment_expression", *kinds):
        span = script.span(node.start_byte, node.end_byte)
        if node.type == "assignment_expression":
            assigned.add(node.child_by_field_name("left"))
        elif node.type in ("call_expression", "new_expression"):
            yield from _scan_call(symbols, node, span)
        elif node.type == "variable_declarator":
            if symbols.qualify_name(node.child_by_field_name("value")) in environments:
                for key, _, part in _iter_destructured(node.named_children[0]):
                    yield from evidence.scan_variable(key, script.span(part.start_byte, part.end_byte))
        elif node not in assigned and symbols.qualify_name(node.child_by_field_name("object")) in environments:
            yield from evidence.scan_variable(symbols.get_key(node), span)


def _scan_call(symbols: _SymbolTable, call: Node, span: Span) -> Iterator[Evidence]:
    vocabulary = data.load("capabilities")["javascript"]
    function = symbols.qualify_name(call.child_by_field_name("function") or call.child_by_field_name("constructor"))
    arguments = list_call_arguments(call) if function else []
    if category := load_call_categories("javascript").get(function):
        yield Evidence(category, span, function)
        if category == "subprocess_call" and function != "eval" and arguments:
            arrays = (symbols.arrays.get(get_node_text(node), node) for node in arguments[:2])
            items = [item for node in arrays if node.type == "array" for item in node.named_children]
            words = [*symbols.get_string(arguments[0]).split(), *map(symbols.get_string, items)]
            yield from evidence.scan_subprocess(words, span)
    elif function in vocabulary["variable-readers"] and arguments:
        yield from evidence.scan_variable(symbols.get_string(arguments[0]), span)
    elif function in vocabulary["path-takers"]:
        for node in arguments:
            for operand in node.named_children if node.type == "binary_expression" else [node]:
                yield from evidence.scan_path(symbols.get_string(operand), span)
