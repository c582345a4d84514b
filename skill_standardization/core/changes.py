"""The changes that a fixer returns. Paths are relative to the project root. No change deletes a file."""

from typing import NamedTuple


class Edit(NamedTuple):
    """Replace `expected` with `replacement`. The edit is refused if `expected` is not at `line` and `column`."""

    path: str
    line: int
    column: int
    """A zero-based byte offset in the line."""
    expected: bytes
    replacement: bytes


class Create(NamedTuple):
    path: str
    content: bytes


class Move(NamedTuple):
    path: str
    target: str


class MakeExecutable(NamedTuple):
    path: str


Change = Edit | Create | Move | MakeExecutable


class FileChange(NamedTuple):
    """The content of the file at `path` before and after a run. None means that the file does not exist."""

    path: str
    before: bytes | None
    after: bytes | None
    origin: str | None = None
    """The file that supplies the mode: `path` itself, the source of a move, or None for a new file."""
    made_executable: bool = False
