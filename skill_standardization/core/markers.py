"""Prefilters for whole-file searches. One RE2 pass over a file tests the markers of all checks at once.

A marker is a short expression that occurs in every file in which a slower search has a result. It uses RE2 syntax on
bytes: there is no lookaround, and `\\s` excludes `\\v`. Prefer literals: each repetition multiplies the DFA's states.
"""

from functools import lru_cache
from threading import Lock
from typing import Any, NewType

Marker = NewType("Marker", int)

_expressions: list[bytes] = []
_registration_lock = Lock()


def define_marker(expression: bytes) -> Marker:
    """Register `expression`. Call this at import time, since a new marker makes each file be scanned again."""
    with _registration_lock:
        _expressions.append(expression)
        return Marker(len(_expressions) - 1)


@lru_cache(maxsize=1)
def _compile_markers(marker_count: int) -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    marker_set = re2.Set.SearchSet(options)
    for expression in _expressions[:marker_count]:
        marker_set.Add(expression)
    marker_set.Compile()
    return marker_set


class MarkerScan:
    """The markers that occur in `content`, which is scanned on the first `in` test."""

    __slots__ = ("_content", "_marker_count", "_matches")

    def __init__(self, content: bytes) -> None:
        self._content = content
        self._marker_count = 0
        self._matches: frozenset[Marker] = frozenset()

    def __contains__(self, marker: Marker) -> bool:
        if marker >= self._marker_count:
            marker_count = len(_expressions)
            self._matches = frozenset(_compile_markers(marker_count).Match(self._content) or ())
            self._marker_count = marker_count
        return marker in self._matches
