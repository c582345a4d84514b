"""Apply changes in memory."""

from collections.abc import Iterable
from typing import NamedTuple

from skill_standardization.core.changes import Change, Create, Edit, MakeExecutable, Move
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name, is_under, list_ancestors
from skill_standardization.filesystem.overlay import PendingFile, PendingFiles
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source


class FixRefusedError(Exception):
    """A fix cannot be applied, or failed verification. The only argument is the reason."""


def _format_name(path: str) -> str:
    return format_code(get_base_name(path))


class Splice(NamedTuple):
    start: int
    end: int
    replacement: bytes

    def overlaps(self, other: "Splice") -> bool:
        """Return whether the ranges overlap. Insertions at one offset do not: they are applied in order."""
        return self.start < other.end and other.start < self.end


class PendingChanges(NamedTuple):
    files: dict[str, PendingFile | None]
    splices: dict[str, list[Splice]]
    """Sorted by offset, and keyed by each file's path before any move."""
    moves: dict[str, str]


def _read_writable_source(skill: Skill, path: str) -> Source:
    located, source = skill.file_system.locate(path), skill.read_source(path)
    if not is_under(path, ""):
        raise FixRefusedError(Message("the file is outside the project"))
    if located is None or source is None:
        raise FixRefusedError(Message("{name} cannot be read", name=_format_name(path)))
    if located.real_path != path:
        raise FixRefusedError(
            Message("{name} is a symlink, and other files may use its target", name=_format_name(path))
        )
    return source


def resolve_edit(skill: Skill, edit: Edit) -> Splice:
    source = _read_writable_source(skill, edit.path)
    start = source.get_line_start(edit.line)
    if start is None or not source.data.startswith(edit.expected, start + edit.column):
        raise FixRefusedError(Message("line {line} does not contain the expected text", line=edit.line))
    if b"\n" in source.data[start : start + edit.column]:
        raise FixRefusedError(Message("line {line} is shorter than expected", line=edit.line))
    return Splice(start + edit.column, start + edit.column + len(edit.expected), edit.replacement)


def _require_available_path(
    skill: Skill, path: str, pending_files: PendingFiles, vacated_path: str | None = None
) -> None:
    existing, name = skill.file_system.locate(path), _format_name(path)
    if not is_under(path, ""):
        raise FixRefusedError(Message("it would write outside the project"))
    if pending_files.get(path) or (existing and existing.real_path != vacated_path):
        raise FixRefusedError(Message("{name} already exists", name=name))
    if any(is_under(path, other) or is_under(other, path) for other in pending_files if pending_files[other]):
        raise FixRefusedError(Message("{name} would be both a file and a directory", name=name))
    for directory in list_ancestors(path)[1:]:
        located = skill.file_system.locate(directory)
        if located and (located.real_path != directory or located.kind != "directory"):
            raise FixRefusedError(
                Message("{name} is not a real directory with exactly that name", name=_format_name(directory))
            )


def apply_changes(skill: Skill, changes: Iterable[Change]) -> PendingChanges:
    """Apply `changes` in memory, ignoring duplicates. Raises FixRefusedError."""
    changes = list(dict.fromkeys(changes))
    pending = PendingChanges({}, {}, {})
    for edit in changes:
        if isinstance(edit, Edit):
            pending.splices.setdefault(edit.path, []).append(resolve_edit(skill, edit))
    for path, splices in pending.splices.items():
        splices.sort(key=lambda splice: splice[:2])
        pending.files[path] = PendingFile(_apply_splices(_read_writable_source(skill, path).data, splices), path)
    for change in sorted(changes, key=lambda change: isinstance(change, Move)):
        if isinstance(change, Create):
            _require_available_path(skill, change.path, pending.files)
            pending.files[change.path] = PendingFile(change.content)
        elif not isinstance(change, Edit):
            if change.path not in pending.files:
                pending.files[change.path] = PendingFile(_read_writable_source(skill, change.path).data, change.path)
            pending_file = pending.files[change.path]
            if pending_file is None:
                raise FixRefusedError(Message("{name} would be moved twice", name=_format_name(change.path)))
            if isinstance(change, MakeExecutable):
                pending.files[change.path] = pending_file._replace(made_executable=True)
            else:
                _require_available_path(skill, change.target, pending.files, vacated_path=change.path)
                pending.files.update({change.path: None, change.target: pending_file})
                pending.moves[change.path] = change.target
    return pending


def _apply_splices(content: bytes, splices: list[Splice]) -> bytes:
    parts, position = [], 0
    for start, end, replacement in splices:
        if start < position:
            raise FixRefusedError(Message("its edits overlap"))
        parts += [content[position:start], replacement]
        position = end
    return b"".join([*parts, content[position:]])
