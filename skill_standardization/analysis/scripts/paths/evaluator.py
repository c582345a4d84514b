"""The base class for evaluating the paths in a tree-sitter syntax tree."""

from abc import ABC, abstractmethod

from skill_standardization.analysis.scripts.nodes import Node
from skill_standardization.analysis.scripts.paths import model as paths
from skill_standardization.analysis.scripts.paths.model import UNKNOWN
from skill_standardization.core.findings import Span
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text

_MAX_DEPTH = 100


class PathEvaluator(ABC):
    """A name has a value only if the whole script binds it once."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.script_path = f"{paths.SKILL}/{source.name}"
        self.bindings: dict[str, list[Node | None]] = {}
        self._values: dict[int, str] = {}
        self._depth = 0

    def bind(self, name: Node | None, value: Node | None = None) -> None:
        self.bindings.setdefault(get_node_text(name), []).append(value)

    def evaluate_name(self, name: str) -> str:
        values = self.bindings.get(name, [])
        return self.evaluate(values[0]) if len(values) == 1 else UNKNOWN

    def evaluate(self, node: Node | None) -> str:
        if node is None or self._depth > _MAX_DEPTH:
            return UNKNOWN
        if node.id not in self._values:
            self._values[node.id] = UNKNOWN  # terminates a circular definition
            self._depth += 1
            self._values[node.id] = self._evaluate_node(node)
            self._depth -= 1
        return self._values[node.id]

    def evaluate_target(self, node: Node) -> tuple[Span, str]:
        return self._source.span(node.start_byte, node.end_byte), self.evaluate(node)

    @abstractmethod
    def _evaluate_node(self, node: Node) -> str: ...
