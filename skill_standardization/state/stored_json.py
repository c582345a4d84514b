"""Read the versioned JSON files that skillstd stores."""

import json
from typing import Any

from skill_standardization.core.errors import StateError
from skill_standardization.core.messages import Message
from skill_standardization.state.writer import AtomicWriter


def make_corrupt_error(path: str, detail: str) -> StateError:
    return StateError(Message("{path} is corrupt: {detail}.", path=path, detail=detail))


def reject_newer_version(path: str, record: Any, max_version: int) -> None:
    if isinstance(record, dict) and isinstance(record.get("version"), int) and record["version"] > max_version:
        raise StateError(Message("{path} was written by a newer release of skillstd; upgrade to read it.", path=path))


def read_stored_json(writer: AtomicWriter, path: str, schema_name: str, max_version: int) -> Any:
    """Return the validated content of `path`. Raises StateError if the file is corrupt or from a newer release."""
    from skill_standardization.parsers.json_schema import iter_schema_errors

    state = writer.read(path)
    try:
        record = json.loads(state.content if state else b"")
    except (ValueError, RecursionError) as error:
        raise make_corrupt_error(path, str(error)) from None
    reject_newer_version(path, record, max_version)
    if schema_error := next(iter_schema_errors(record, schema_name), None):
        raise StateError(Message("{path} is corrupt: {sentence}", path=path, sentence=schema_error.message))
    return record
