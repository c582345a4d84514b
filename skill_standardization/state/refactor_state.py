"""The stored state of a refactor: its progress, its backup and its content inventory."""

import hashlib
import json
import os
from base64 import b64decode, b64encode
from typing import Any, Literal, NamedTuple

from skill_standardization.core.findings import compute_short_id
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import is_under
from skill_standardization.state.journal import decode_state, encode_state
from skill_standardization.state.location import REFACTOR_DIRECTORY
from skill_standardization.state.stored_json import make_corrupt_error, read_stored_json
from skill_standardization.state.writer import AtomicWriter, FileState

VERSION = 3
# The stored keys, in the order of the fields of RefactorState.
_KEYS = (
    "skill",
    "profile",
    "bump",
    "backup",
    "inventory",
    "outside",
    "lowest",
    "stalls",
    "bumping_to",
    "unmanaged",
    "blocked",
)


class BlockStatus(NamedTuple):
    """Why and since when a refactor is blocked. It is only displayed: no decision depends on it."""

    reason: Literal["findings", "no-progress"]
    since: str
    """The time of the first run that blocked, in ISO 8601 and UTC."""
    checks: dict[str, int]
    """The number of blocking findings in the last run, by check id."""


class RefactorState(NamedTuple):
    """See data/schemas/refactor.schema.json. No verdict is stored: each step audits the files again."""

    skill: str
    profile: str
    bump: str
    backup: dict[str, FileState]
    inventory: dict[str, bytes | None]
    external_paths: list[str]
    min_counts: dict[str, int]
    stall_count: int = 0
    target_version: str | None = None
    unmanaged: dict[str, str] | None = None
    """The paths that existed at the start but are not in `backup`, with a digest of each file. None in version 1."""
    block_status: BlockStatus | None = None
    """None before the first audit, and in versions 1 and 2."""


def _compute_checksum(record: dict[str, Any]) -> str:
    """Hash the values that the refactor is verified against. This detects an edit, but is not a signature."""
    values = [record[name] for name in ("skill", "profile", "backup", "inventory")]
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


class RefactorStore:
    def __init__(self, writer: AtomicWriter, skill: str) -> None:
        self.writer = writer
        self.skill = skill
        self.directory = f"{REFACTOR_DIRECTORY}/{compute_short_id(skill)}"
        self.state_file = f"{self.directory}/lock.json"

    def read(self) -> RefactorState | None:
        if not os.path.lexists(self.writer.resolve_path(self.state_file)):
            return None
        record = read_stored_json(self.writer, self.state_file, "refactor", VERSION)
        try:
            backup = {path: state for path, value in record["backup"].items() if (state := decode_state(value))}
            inventory = {path: None if text is None else b64decode(text) for path, text in record["inventory"].items()}
        except ValueError as error:
            raise make_corrupt_error(self.state_file, str(error)) from None
        has_valid_backup = record["skill"] == self.skill and all(is_under(path, self.skill) for path in backup)
        if not has_valid_backup or not all(".standardization/" in path for path in record["outside"]):
            raise make_corrupt_error(self.state_file, Message("it lists files that do not belong to this skill"))
        if record["checksum"] != _compute_checksum(record):
            detail = Message("its profile, backup or inventory was edited; revert the edit")
            raise make_corrupt_error(self.state_file, detail)
        block_status = BlockStatus(**record["blocked"]) if record.get("blocked") else None
        stored_state = RefactorState._make(map(record.get, _KEYS))
        return stored_state._replace(backup=backup, inventory=inventory, block_status=block_status)

    def save(self, state: RefactorState) -> None:
        record: dict[str, Any] = {"version": VERSION, **dict(zip(_KEYS, state, strict=True))}
        record["backup"] = {path: encode_state(file_state) for path, file_state in state.backup.items()}
        record["inventory"] = {
            path: None if content is None else b64encode(content).decode() for path, content in state.inventory.items()
        }
        record["blocked"] = state.block_status._asdict() if state.block_status else None
        record["checksum"] = _compute_checksum(record)
        self.writer.write(self.state_file, FileState(json.dumps(record).encode(), 0o600))

    def save_text(self, name: str, text: str) -> str:
        self.writer.write(f"{self.directory}/{name}", FileState(text.encode(errors="backslashreplace"), 0o644))
        return f"{self.directory}/{name}"

    def clear(self) -> None:
        # Delete the state file last, so that an interrupted call can be repeated.
        for path in sorted(self.writer.list_paths(self.directory), key=lambda path: path == self.state_file):
            self.writer.write(path, None)
        self.writer.remove_empty([self.directory])
