"""The undo journal: every write is recorded first, so that it can be finished, rolled back or undone."""

import json
import os
import time
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from skill_standardization.core.changes import FileChange
from skill_standardization.core.errors import RefusedError, StateError, UsageError
from skill_standardization.core.messages import Message, format_list
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.state.location import JOURNAL_DIRECTORY, list_state_files, move_state, open_state_writer
from skill_standardization.state.stored_json import read_stored_json
from skill_standardization.state.writer import TEMP_FILE_NAME, AtomicWriter, FileState

VERSION = 1
MAX_STORED_RUNS = 20
_COMMITTED, _PENDING, _UNDOING = ".json", ".pending.json", ".undoing.json"
_RUN_FILE_NAME = compile_lazily(r"(0|[1-9][0-9]*)(\..+)")
_NO_RUNS = Message("There is no run to undo in this project.")
_NEW_FILE_MODE = 0o666 if os.name == "nt" else 0o644


class Step(NamedTuple):
    path: str
    before: FileState | None
    after: FileState | None

    def encode(self) -> dict[str, Any]:
        return {"path": self.path, "before": encode_state(self.before), "after": encode_state(self.after)}

    @classmethod
    def decode(cls, record: dict[str, Any]) -> "Step":
        return cls(record["path"], decode_state(record["before"]), decode_state(record["after"]))


class Run(NamedTuple):
    id: int
    command: str
    time: str
    groups: list[list[Step]]
    """The steps of each skill. A group is applied atomically."""
    directories: list[str]
    """The directories that the run created."""

    @property
    def steps(self) -> list[Step]:
        return [step for group in self.groups for step in group]


def encode_state(state: FileState | None) -> dict[str, Any] | None:
    return state and {"content": b64encode(state.content).decode(), "mode": state.mode}


def decode_state(value: dict[str, Any] | None) -> FileState | None:
    return FileState(b64decode(value["content"], validate=True), int(value["mode"])) if value else None


class Journal:
    """A run's file is `N.pending.json` while the tree is being changed, and `N.json` afterwards."""

    def __init__(self, root: str) -> None:
        self.writer = AtomicWriter(root)
        self.state_writer = open_state_writer(root)
        self.recovery_messages: list[str] = []
        """One message for each interrupted run that was recovered."""
        self._is_locked = False

    @contextmanager
    def lock(self) -> Iterator[None]:
        if self._is_locked:
            yield
            return
        with self.state_writer.lock():
            self._is_locked = True
            try:
                if self._has_misplaced_state():
                    move_state(self.writer, self.state_writer)
                self.state_writer.discard_temp_file(f"{JOURNAL_DIRECTORY}/{TEMP_FILE_NAME}")
                self._recover_runs()
                yield
            finally:
                self._is_locked = False

    def _recover_runs(self) -> None:
        for id in self._list_ids(_PENDING):
            self._finalize_run(self._load_run(id, _PENDING))
            message = Message("Run {id} was interrupted; its partially written skills were rolled back.", id=id)
            self.recovery_messages.append(message)
        for id in self._list_ids(_UNDOING):
            self._finish_undo(self._load_run(id, _UNDOING))
            self.recovery_messages.append(Message("The interrupted undo of run {id} is now complete.", id=id))

    def _has_misplaced_state(self) -> bool:
        """Return whether the project root has state that belongs in the user's state directory."""
        return self.state_writer.root != self.writer.root and bool(list_state_files(self.writer))

    def recover(self) -> None:
        has_temp_file = TEMP_FILE_NAME in self.state_writer.list_names(JOURNAL_DIRECTORY)
        if has_temp_file or self._has_misplaced_state() or self._list_ids(_PENDING, _UNDOING):
            with self.lock():
                pass

    def list_runs(self) -> list[Run]:
        """Return the committed runs, newest first."""
        return [self._load_run(id, _COMMITTED) for id in reversed(self._list_ids(_COMMITTED))]

    def write(self, command: str, changes: Mapping[str, list[FileChange]]) -> tuple[int | None, dict[str, str]]:
        """Write the `changes` of each skill. Return the run id, and the error of each skill that was not modified."""
        if not any(changes.values()):
            return None, {}
        with self.lock():
            groups, skill_errors = {}, {}
            for skill, file_changes in changes.items():
                try:
                    groups[skill] = self._plan_steps(file_changes)
                except (StateError, OSError) as error:
                    skill_errors[skill] = _describe_error(error)
            return self.write_steps(command, groups, skill_errors), skill_errors

    def write_steps(self, command: str, groups: Mapping[str, list[Step]], skill_errors: dict[str, str]) -> int | None:
        steps = [step for group in groups.values() for step in group]
        if not steps:
            return None
        id = max(self._list_ids(_COMMITTED), default=0) + 1
        directories = sorted({path for step in steps for path in self.writer.list_missing_directories(step.path)})
        run = Run(id, command, time.strftime("%Y-%m-%d %H:%M:%S"), list(filter(None, groups.values())), directories)
        self._save_run(run, _PENDING)
        try:
            for skill, group in groups.items():
                try:
                    self._apply_steps(group)
                except (StateError, OSError) as error:
                    skill_errors[skill] = _describe_error(error)
        finally:
            is_committed = self._finalize_run(run)
        return run.id if is_committed else None

    def undo(self, id: int | None) -> Run:
        if not self._list_ids(_COMMITTED, _PENDING, _UNDOING):
            raise UsageError(_NO_RUNS)
        with self.lock():
            ids = self._list_ids(_COMMITTED)
            if id is None and not ids:
                raise UsageError(_NO_RUNS)
            if id is not None and id not in ids:
                raise UsageError(Message("Unknown run {id}; `skillstd undo --list` lists the runs.", id=id))
            run = self._load_run(id or ids[-1], _COMMITTED)
            if modified := [path for path, before, after in run.steps if not self._has_state(path, after, before)]:
                paths = format_list(modified, max_count=50)
                message = Message(
                    "Cannot undo run {id}, because these files changed after it: {paths}", id=run.id, paths=paths
                )
                raise RefusedError(message)
            os.replace(self._get_path(run.id, _COMMITTED), self._get_path(run.id, _UNDOING))
            self._finish_undo(run)
            return run

    def _has_state(self, path: str, *states: FileState | None) -> bool:
        """Return whether `path` has one of `states`. A directory or a symlink at `path` has none of them."""
        try:
            return self.writer.read(path) in states
        except StateError:
            return False

    def _plan_steps(self, file_changes: list[FileChange]) -> list[Step]:
        current_states = {change.path: self.writer.read(change.path) for change in file_changes}
        steps = []
        for path, before, after, origin, made_executable in file_changes:
            state, origin_state = current_states[path], current_states.get(origin or "")
            if (state.content if state else None) != before:
                raise StateError(Message("{path} changed after it was read.", path=path))
            mode = origin_state.mode if origin_state else _NEW_FILE_MODE
            if made_executable and os.name != "nt":
                mode |= (mode & 0o444) >> 2  # executable for each class that can read
            steps.append(Step(path, state, None if after is None else FileState(after, mode)))
        return [step for step in steps if step.before != step.after]

    def _apply_steps(self, steps: list[Step]) -> None:
        # Remove first: on a case-insensitive file system, a case-only rename has the same old and new name.
        for path, before, after in sorted(steps, key=lambda step: step.after is not None):
            if self.writer.read(path) != before or (before is None and os.path.lexists(self.writer.resolve_path(path))):
                raise StateError(Message("{path} changed after it was read.", path=path))
            self.writer.write(path, after)

    def _roll_back(self, steps: list[Step]) -> None:
        """Revert `steps`, except for files that were modified afterward."""
        try:
            for step in steps:
                self.writer.discard_temp_file(step.path)
            reverse_steps = [Step(path, after, before) for path, before, after in steps if self._has_state(path, after)]
            self._apply_steps(reverse_steps)
        except OSError as error:
            message = Message(
                "Some files are not yet restored: {reason} The next `fix` or `undo` will restore them.",
                reason=_describe_error(error),
            )
            raise StateError(message) from None

    def _finalize_run(self, run: Run) -> bool:
        """Roll back each partially applied group, and commit the others. Return whether any group was committed."""
        committed_groups = []
        for group in run.groups:
            if all(self._has_state(step.path, step.after) for step in group):
                committed_groups.append(group)
            else:
                self._roll_back(group)
        self.writer.remove_empty(run.directories)
        if committed_groups:
            if len(committed_groups) < len(run.groups):
                self._save_run(run._replace(groups=committed_groups), _PENDING)
            os.replace(self._get_path(run.id, _PENDING), self._get_path(run.id, _COMMITTED))
        else:
            os.remove(self._get_path(run.id, _PENDING))
        for old_id in self._list_ids(_COMMITTED)[:-MAX_STORED_RUNS]:
            os.remove(self._get_path(old_id, _COMMITTED))
        return bool(committed_groups)

    def _finish_undo(self, run: Run) -> None:
        for group in run.groups:
            self._roll_back(group)
        self.writer.remove_empty(run.directories)
        os.remove(self._get_path(run.id, _UNDOING))

    def _list_ids(self, *suffixes: str) -> list[int]:
        matches = map(_RUN_FILE_NAME.fullmatch, self.state_writer.list_names(JOURNAL_DIRECTORY))
        return sorted(int(match[1]) for match in matches if match and match[2] in suffixes)

    def _get_path(self, id: int, suffix: str) -> str:
        return self.state_writer.resolve_path(f"{JOURNAL_DIRECTORY}/{id}{suffix}")

    def _save_run(self, run: Run, suffix: str) -> None:
        groups = [[step.encode() for step in group] for group in run.groups]
        record = {"version": VERSION, "command": run.command, "time": run.time}
        content = json.dumps(record | {"groups": groups, "folders": run.directories}).encode()
        self.state_writer.write(f"{JOURNAL_DIRECTORY}/{run.id}{suffix}", FileState(content, 0o600))

    def _load_run(self, id: int, suffix: str) -> Run:
        path = f"{JOURNAL_DIRECTORY}/{id}{suffix}"
        record = read_stored_json(self.state_writer, path, "journal", VERSION)
        try:
            groups = [list(map(Step.decode, group)) for group in record["groups"]]
            run = Run(id, record["command"], record["time"], groups, record["folders"])
            for target in (*run.directories, *(step.path for step in run.steps)):
                self.writer.resolve_path(target)
        except (ValueError, StateError) as error:
            detail = _describe_error(error)
            raise StateError(Message("{path} is invalid: {detail}", path=path, detail=detail)) from None
        return run


def _describe_error(error: Exception) -> str:
    if isinstance(error, OSError):
        return Message("writing failed: {detail}.", detail=error.strerror or str(error))
    return error.args[0] if isinstance(error, StateError) else str(error)
