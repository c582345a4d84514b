"""Read the literals of a JavaScript or TypeScript syntax tree."""

import re

from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants


def read_string(node: Node | None) -> str | None:
    """Return the value of `node`, or None unless it is a string without substitutions."""
    text = get_node_text(node)
    return text[1:-1] if node and node.type in ("string", "template_string") and "${" not in text else None


def read_strings(node: Node | None) -> list[str] | None:
    """Return the values of `node`, or None unless it is a string or an array of strings."""
    items = (
        [item for item in node.named_children if item.type != "comment"] if node and node.type == "array" else [node]
    )
    values = [value for item in items if (value := read_string(item)) is not None]
    return values if len(values) == len(items) else None


def read_object(root: Node, node: Node | None) -> dict[str, Node] | None:
    """Return the properties of the object literal or constant `node`, or None if any key is computed."""
    if node and node.type in ("identifier", "shorthand_property_identifier"):
        name = get_node_text(node)
        declarations = [
            item for item in iter_descendants(root, "variable_declarator") if get_field_text(item, "name") == name
        ]
        is_mutated = re.search(rf"\b{re.escape(name)}(?:\[[^]\n]{{1,80}}\]|\.\w+) =[^=]", get_node_text(root))
        node = declarations[0].child_by_field_name("value") if len(declarations) == 1 and not is_mutated else None
    while node and node.type in ("as_expression", "satisfies_expression"):
        node = node.named_children[0]
    if node is None or node.type != "object":
        return None
    properties = {}
    for member in node.named_children:
        key, value = member.child_by_field_name("key"), member.child_by_field_name("value")
        if member.type == "shorthand_property_identifier":
            properties[get_node_text(member)] = member
        elif key and value and key.type != "computed_property_name":
            properties[read_string(key) or get_node_text(key)] = value
        elif member.type != "comment":
            return None
    return properties


def get_method_name(call: Node) -> str:
    """Return the property that `call` invokes, or "" if its callee is not a member expression."""
    callee = call.child_by_field_name("function")
    return get_field_text(callee, "property") if callee else ""
