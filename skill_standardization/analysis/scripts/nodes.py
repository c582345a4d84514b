"""Accessors for the tree-sitter nodes of shell and JavaScript scripts."""

from typing import TYPE_CHECKING, Any

from skill_standardization.parsers.tree_sitter import get_node_text

if TYPE_CHECKING:
    from tree_sitter import Node as Node
else:
    Node = Any  # tree-sitter is imported only when a script is parsed


def get_field_text(node: Node, field_name: str) -> str:
    return get_node_text(node.child_by_field_name(field_name))


def list_call_arguments(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return [node for node in arguments.named_children if node.type != "comment"] if arguments else []
