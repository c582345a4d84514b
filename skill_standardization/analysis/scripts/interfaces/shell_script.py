"""A parsed shell script, and the parts of it that receive the script's arguments."""

from collections.abc import Iterator

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.bundle import require_tree
from skill_standardization.analysis.scripts.interfaces.rejection import is_rejection
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.caching import cached_property
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.shell import get_command_name, list_command_words
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants, parse_within_limits

ALL_ARGUMENTS = compile_lazily(r"\$\{?[@*]")
_CONDITIONAL_TYPES = ("if_statement", "case_item")
_SHIFT = compile_lazily(r"(?:shift\b|set --)(?!.*OPTIND)")
_MAX_ERROR_BYTES = 200
_STATEMENT_TYPES = "command", "variable_assignment", "case_statement", "if_statement", "function_definition"


class ShellScript:
    def __init__(self, skill: Skill, source: Source) -> None:
        self.skill = skill
        self.text = source.text().replace("\r\n", "\n")
        content = self.text.encode()
        self.root = require_tree(skill, source) if content == source.data else parse_within_limits(content, "bash")
        self._shift_offsets: dict[Node, int] = {}

    @cached_property
    def is_parsed(self) -> bool:
        """Whether every syntax error is within one line. The grammar rejects some valid strings."""
        errors = iter_descendants(self.root, "ERROR") if self.root.has_error else ()
        return all(len(text) < _MAX_ERROR_BYTES and "\n" not in text for text in map(get_node_text, errors))

    @cached_property
    def _statements(self) -> list[Node]:
        """The nodes whose type is in `_STATEMENT_TYPES`, in source order, so that the tree is traversed once."""
        return list(iter_descendants(self.root, *_STATEMENT_TYPES))

    def list_nodes(self, node_type: str) -> list[Node]:
        """Return the nodes of `node_type`, which must be in `_STATEMENT_TYPES`."""
        return [node for node in self._statements if node.type == node_type]

    @cached_property
    def _statements_by_scope(self) -> dict[Node, list[Node]]:
        """The `_statements` by their innermost function, or by the root."""
        statements: dict[Node, list[Node]] = {self.root: []}
        functions: list[Node] = []
        for node in self._statements:
            while functions and node.start_byte >= functions[-1].end_byte:
                functions.pop()
            statements[functions[-1] if functions else self.root].append(node)
            if node.type == "function_definition":
                functions.append(node)
                statements[node] = []
        return statements

    @cached_property
    def functions(self) -> dict[str, Node]:
        return {get_field_text(node, "name"): node for node in self.list_nodes("function_definition")}

    @cached_property
    def argument_scopes(self) -> dict[Node, bool]:
        """The root and each function that receives `$@`, and whether it always receives all of the arguments."""
        scopes, pending = {self.root: True}, [self.root]
        for scope in pending:
            for command in self.iter_nodes(scope, "command"):
                function = self.functions.get(get_command_name(command))
                arguments = list_command_words(command)[1:] if function and function not in scopes else []
                if function and any(map(ALL_ARGUMENTS.search, arguments)):
                    is_guarded = "BASH_SOURCE" in get_node_text(command.parent)
                    is_direct = arguments == ["$@"] and (is_guarded or is_unconditional(command))
                    scopes[function] = scopes[scope] and is_direct and not self.is_after_shift(scope, command)
                    pending.append(function)
        return scopes

    @property
    def main_scopes(self) -> list[Node]:
        return [scope for scope, has_all_arguments in self.argument_scopes.items() if has_all_arguments]

    def iter_nodes(self, scope: Node, *types: str) -> Iterator[Node]:
        """Yield the nodes of `scope` whose type is in `types`, except those in the functions that it defines."""
        for node in self._statements_by_scope[scope]:
            if node.type in types:
                consume_steps(self.skill)
                yield node

    def is_after_shift(self, scope: Node, node: Node) -> bool:
        """Return whether `scope` may discard a positional argument before `node`."""
        if scope not in self._shift_offsets:
            shifts = (item for item in self.iter_nodes(scope, "command") if _SHIFT.match(get_node_text(item)))
            self._shift_offsets[scope] = next((shift.start_byte for shift in shifts), scope.end_byte)
        return self._shift_offsets[scope] < node.start_byte


@memoize
def parse_shell_script(skill: Skill, source: Source) -> ShellScript:
    return ShellScript(skill, source)


def is_unconditional(node: Node) -> bool:
    """Return whether `node` is outside every branch of its function."""
    while node.parent and node.type != "function_definition":
        node = node.parent
        if node.type in _CONDITIONAL_TYPES:
            return False
    return True


def list_case_items(case: Node) -> list[Node]:
    return [node for node in case.named_children if node.type == "case_item"]


def list_item_patterns(item: Node) -> list[str]:
    return [get_node_text(value).strip("\"'") for value in item.children_by_field_name("value")]


def is_rejecting_item(item: Node) -> bool:
    names = (get_field_text(command, "name") for command in iter_descendants(item, "command"))
    return is_rejection(get_node_text(item), names) and not any(iter_descendants(item, "variable_assignment"))
