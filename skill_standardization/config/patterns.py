"""Match paths against patterns in `.gitignore` syntax."""

import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import PathSpec


def compile_path_patterns(patterns: Iterable[str]) -> "PathSpec[Any]":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(map(normalize_for_matching, patterns))


def normalize_for_matching(path: str) -> str:
    """Return `path` in NFC, with non-UTF-8 bytes replaced, since some pathspec backends fail on them."""
    return path if path.isascii() else unicodedata.normalize("NFC", path).encode(errors="replace").decode()
