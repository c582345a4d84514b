"""Syntax trees of shell, JavaScript and TypeScript, from tree-sitter."""

import importlib
import re
import time
from bisect import bisect_left
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from skill_standardization.core.messages import Message
from skill_standardization.parsers.limits import LimitExceededError, get_script_limit, require_size

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

SHELL_SUFFIXES = (".sh", ".bash")
JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts")

_CHUNK_BYTES = 256
_MAX_WORDS = 50
_GRAMMARS = {
    "bash": ("tree_sitter_bash", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),  # also parses JavaScript
    "javascript": ("tree_sitter_javascript", "language"),
}


@cache
def _load_language(name: str) -> "Language":
    from tree_sitter import Language

    module, function = _GRAMMARS[name]
    return Language(getattr(importlib.import_module(module), function)())


def parse(content: bytes, language: str, old_tree: "Tree | None" = None) -> "Node":
    from tree_sitter import Parser

    parser = Parser(_load_language(language))
    return (parser.parse(content, old_tree) if old_tree else parser.parse(content)).root_node


def parse_within_limits(content: bytes, language: str) -> "Node":
    """Parse `content`. Raises LimitExceededError if parsing it or traversing the tree would be slow."""
    require_size(content, language)
    is_large = len(content) > get_script_limit("tree-sitter", "unwatched-bytes")
    root = _parse_large_content(content, language) if is_large else parse(content, language)
    if isinstance(root, tuple):
        raise LimitExceededError(*root)
    max_depth = get_script_limit(language, "depth")
    level = [root]
    for remaining_depth in range(max_depth, -1, -1):
        # Only a node with that many descendants can reach the limit, and most scripts have none.
        level = [child for node in level if node.descendant_count > remaining_depth for child in node.named_children]
        if not level:
            return root
    raise LimitExceededError(max_depth, Message("levels of nesting"))


@lru_cache(maxsize=4)
def _parse_large_content(content: bytes, language: str) -> "Node | tuple[int, str]":
    """Parse `content` in chunks, so that quadratic lookahead or error recovery can be aborted at a limit.

    Return the root node, or the exceeded limit and its unit.
    """
    from tree_sitter import Parser

    max_bytes = get_script_limit("tree-sitter", "reread-bytes")
    timeout_seconds = get_script_limit("tree-sitter", "seconds")
    remaining_bytes, deadline = max_bytes + 4 * len(content), time.thread_time() + timeout_seconds
    exceeded_limit = None

    def read_chunk(offset: int, _: object) -> bytes:
        nonlocal remaining_bytes, exceeded_limit
        remaining_bytes -= _CHUNK_BYTES
        if not exceeded_limit and remaining_bytes < 0:
            exceeded_limit = max_bytes, Message("bytes reread by the parser")
        elif not exceeded_limit and time.thread_time() > deadline:
            exceeded_limit = timeout_seconds, Message("seconds of parsing")
        return b"" if exceeded_limit else content[offset : offset + _CHUNK_BYTES]

    tree = Parser(_load_language(language)).parse(read_chunk)
    # The nodes of `tree` would read their text through `read_chunk`. An incremental parse reuses all of them.
    return exceeded_limit or parse(content, language, None if tree.root_node.has_error else tree)


def iter_descendants(root: "Node", *types: str) -> Iterator["Node"]:
    """Yield the nodes under `root` whose type is in `types`, in source order."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in types:
            yield node
        if node.child_count:
            pending += reversed(node.named_children)


def iter_marked_descendants(root: "Node", words: Collection[str], *types: str) -> Iterator["Node"]:
    """Yield `iter_descendants(root, *types)`, except some nodes whose text contains none of `words`."""
    if len(words) > _MAX_WORDS:
        yield from iter_descendants(root, *types)
        return
    content, base_offset = root.text or b"", root.start_byte
    matches = (match for word in words for match in re.finditer(re.escape(word.encode()), content))
    offsets = [*sorted(base_offset + match.start() for match in matches), root.end_byte]
    pending = [root]
    while pending:
        node = pending.pop()
        if offsets[bisect_left(offsets, node.start_byte)] < node.end_byte:
            if node.type in types:
                yield node
            pending += reversed(node.named_children)


def get_node_text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
