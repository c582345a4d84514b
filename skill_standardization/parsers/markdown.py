"""Markdown as a tree of nodes with byte ranges, from pyromark's events."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate
from operator import attrgetter
from typing import Any

from skill_standardization import data
from skill_standardization.core.caching import cached_property

_get_start = attrgetter("start")


class Node:
    """A block or an inline element. `kind` is its name in pulldown-cmark, such as "Item" or "Code"."""

    __slots__ = ("children", "detail", "end", "kind", "parent", "start", "text_segments")

    children: "list[Node]"
    """Set by `Markdown.set_children`."""

    def __init__(self, kind: str, start: int, end: int, detail: Any, parent: "Node | None") -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.detail = detail
        self.parent = parent
        self.text_segments: list[tuple[int, str]] = []
        """The text segments of a heading or code block, each with its file offset."""

    @property
    def text(self) -> str:
        return "".join(segment for _, segment in self.text_segments)

    def starts_with(self, prefix: str) -> bool:
        return "".join(segment[: len(prefix)] for _, segment in self.text_segments[: len(prefix)]).startswith(prefix)

    @property
    def level(self) -> int:
        return int(self.detail["level"][1])

    @property
    def is_fenced(self) -> bool:
        return self.kind == "CodeBlock" and self.detail != "Indented"

    @property
    def language(self) -> str:
        words = self.detail["Fenced"].replace(",", " ").replace("{", " ").split() if self.is_fenced else []
        return str(words[0]).lower() if words else ""

    def find_ancestor(self, *kinds: str) -> "Node | None":
        """Return this node or its nearest ancestor whose kind is in `kinds`."""
        node: Node | None = self
        while node and node.kind not in kinds:
            node = node.parent
        return node

    def get_file_offset(self, index: int) -> int:
        """Return the file offset of byte `index` of `text`, which omits indentation and carriage returns."""
        for offset, segment in self.text_segments:
            size = len(segment) if segment.isascii() else len(segment.encode())
            if index < size:
                return offset + index
            index -= size
        return self.text_segments[-1][0] + len(self.text_segments[-1][1].encode()) if self.text_segments else self.start


@cache
def _load_parser() -> Callable[[str], Any]:
    import pyromark

    options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_FOOTNOTES
    return partial(pyromark.events_with_range, options=options)


def _parse_events(content: bytes) -> Any:
    return _load_parser()(content.decode(errors="replace"))


def measure_nesting_depth(content: bytes) -> int:
    events = (event for event, _ in _parse_events(content) if event.__class__ is not str)
    return max(accumulate(("Start" in event) - ("End" in event) for event in events), default=0)


class Markdown:
    def __init__(self, content: bytes, start: int, end: int) -> None:
        """Parse `content[start:end]`."""
        self.root = Node("Document", start, end, None, None)
        self.nodes: list[Node] = []
        """In document order."""
        self._build_tree(_parse_events(content[start:end]), start)

    def _build_tree(self, events: Any, base_offset: int) -> None:
        parent, nodes = self.root, self.nodes
        text_owner: Node | None = None
        # Emphasis can nest without bound. Levels beyond the limit are flattened, so that ancestor searches stay short.
        remaining_depth = data.get_limit("markdown-depth")
        for event, event_range in events:
            if event.__class__ is str:
                continue
            if "Text" in event:
                if text_owner:
                    text_owner.text_segments.append((event_range["start"] + base_offset, event["Text"]))
            elif "End" in event:
                remaining_depth += 1
                if remaining_depth > 0:
                    text_owner = None if parent is text_owner else text_owner
                    parent = parent.parent or parent
            else:
                # A tag is its name, or a mapping from its name to its detail.
                tag = event.get("Start", event)
                if tag.__class__ is str:
                    kind, detail = tag, None
                else:
                    [kind] = tag
                    detail = tag[kind]
                node = Node(kind, event_range["start"] + base_offset, event_range["end"] + base_offset, detail, parent)
                nodes.append(node)
                if tag is not event:
                    remaining_depth -= 1
                    if remaining_depth >= 0:
                        parent = node
                        text_owner = node if kind in ("Heading", "CodeBlock") else text_owner
                elif text_owner and kind == "Code":
                    text_owner.text_segments.append((node.start, event["Code"]))

    def set_children(self) -> None:
        """Set the `children` of each node. A tree without them has no reference cycle, so it is freed at once."""
        for node in (self.root, *self.nodes):
            node.children = []
            if node.parent:
                node.parent.children.append(node)

    def find(self, *kinds: str) -> Iterator[Node]:
        return (node for node in self.nodes if node.kind in kinds)

    def list_nodes_between(self, start: int, end: int) -> list[Node]:
        """Return the nodes that start at or after `start` and before `end`."""
        return self.nodes[bisect_left(self.nodes, start, key=_get_start) : bisect_left(self.nodes, end, key=_get_start)]

    @cached_property
    def headings(self) -> list[Node]:
        return list(self.find("Heading"))

    def find_node(self, offset: int) -> Node:
        """Return the innermost node that contains `offset`."""
        index = bisect_right(self.nodes, offset, key=_get_start)
        node = self.nodes[index - 1] if index else self.root
        while node.end <= offset and node.parent:
            node = node.parent
        return node

    def list_enclosing_headings(self, offset: int) -> list[Node]:
        """Return the headings whose sections contain `offset`, innermost first."""
        return self._open_headings[bisect_right(self.headings, offset, key=_get_start)]

    @cached_property
    def _open_headings(self) -> list[list[Node]]:
        """The open headings before the first heading and after each one, up to the nearest H1 or H2."""
        open_headings: list[list[Node]] = [[]]
        for heading in self.headings:
            level = heading.level
            open_headings.append([heading, *(outer for outer in open_headings[-1] if outer.level < level > 2)])
        return open_headings
