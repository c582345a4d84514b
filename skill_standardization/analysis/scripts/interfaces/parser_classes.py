"""Recognize `argparse.ArgumentParser`, and the subclasses that parse as it does."""

import ast

from skill_standardization.analysis.scripts.python import Function, Module, parse_python_module

_OUTPUT_METHODS = ("error", "exit", "print_help", "print_usage", "format_help", "format_usage", "_print_message")
_MAX_INHERITANCE_DEPTH = 5


def list_parser_constructors(module: Module, callee: ast.expr, depth: int = 0) -> list[tuple[Module, Function]] | None:
    """Return the `__init__` methods of the parser class `callee`, base first, or None if it is not such a class."""
    qualified_name = module.qualify_name(callee)
    if qualified_name == "argparse.ArgumentParser":
        return []
    owner, _, name = qualified_name.rpartition(".")
    if depth > _MAX_INHERITANCE_DEPTH or not name.lstrip("_")[:1].isupper():
        return None
    if owner:
        source = module.find_bundled_module(owner) if "Parser" in name else None
        if not (source and (imported := parse_python_module(module.skill, source))):
            return None
        module = imported
    match module.definitions.get(name):
        case [ast.ClassDef(bases=[base], body=body)]:
            methods = [node for node in body if isinstance(node, Function) and node.name not in _OUTPUT_METHODS]
            inherited = list_parser_constructors(module, base, depth + 1)
            if inherited is not None and all(map(_is_plain_constructor, methods)):
                return [*inherited, *((module, method) for method in methods)]
    return None


def _is_plain_constructor(method: Function) -> bool:
    """Return whether `method` is an `__init__` that passes no setting which adds options."""
    return method.name == "__init__" and not any(word in ast.unparse(method) for word in ("parents", "prefix_chars"))
