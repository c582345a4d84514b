"""Read and write the waiver file."""

import json
import unicodedata
from collections.abc import Iterable
from typing import Any, NamedTuple

from skill_standardization.core.errors import StateError
from skill_standardization.core.findings import Finding
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.read_errors import NOT_REGULAR, ReadError
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.parsers.json_document import format_syntax_error
from skill_standardization.state.stored_json import make_corrupt_error, reject_newer_version

WAIVER_FILE = ".skillstd-waivers.json"
VERSION = 1
BASELINE = "baseline"
FALSE_POSITIVE = "false-positive"
CATEGORIES = (FALSE_POSITIVE, "undecidable", "accepted")


class Waiver(NamedTuple):
    """Accepts one finding. Paths are relative to the project root."""

    path: str
    check: str
    digest: str
    category: str
    skill: str
    message: str = ""
    """For reviewers of the file. It is not used for matching."""
    reason: str = ""
    size: int = 0

    @classmethod
    def create_for(cls, finding: Finding, category: str, reason: str = "") -> "Waiver":
        message = finding.get_english_message().partition("; ")[0]
        size = finding.size or 0
        return cls(finding.path, finding.check, finding.digest, category, finding.skill, message, reason, size)


# The stored keys, in the order of the fields of Waiver.
_REQUIRED_KEYS = ("path", "check", "digest", "category", "skill")
_OPTIONAL_DEFAULTS = {"message": "", "reason": "", "size": 0}
_KEYS = (*_REQUIRED_KEYS, *_OPTIONAL_DEFAULTS)


def normalize_waiver_path(path: str) -> str:
    """Return `path` in NFC, since git composes accents that macOS may store decomposed."""
    return unicodedata.normalize("NFC", path)


def get_waiver_key(item: Finding | Waiver) -> tuple[str, str]:
    return normalize_waiver_path(item.path), item.check


def parse_waivers(content: bytes) -> list[Waiver]:
    """Parse and validate `content` without jsonschema, which is slow to import. Tests compare the two."""
    try:
        record = json.loads(content)
    except UnicodeDecodeError:
        raise make_corrupt_error(WAIVER_FILE, Message("it is not UTF-8")) from None
    except (ValueError, RecursionError) as error:
        if b"\n<<<<<<< " in content:
            raise make_corrupt_error(WAIVER_FILE, Message("it contains a merge conflict")) from None
        if isinstance(error, json.JSONDecodeError):
            raise make_corrupt_error(WAIVER_FILE, format_syntax_error(error)) from None
        raise make_corrupt_error(WAIVER_FILE, Message("it is not valid JSON ({detail})", detail=str(error))) from None
    reject_newer_version(WAIVER_FILE, record, VERSION)
    version = record.get("version") if isinstance(record, dict) else None
    if type(version) is not int or version != VERSION or not isinstance(record.get("waivers"), list):
        detail = Message("it must have `version` {version} and a `waivers` list", version=VERSION)
        raise make_corrupt_error(WAIVER_FILE, detail)
    for number, entry in enumerate(record["waivers"], 1):
        if entry_error := _find_entry_error(entry, number):
            raise make_corrupt_error(WAIVER_FILE, entry_error)
    return [Waiver._make(map((_OPTIONAL_DEFAULTS | entry).get, _KEYS)) for entry in record["waivers"]]


def _find_entry_error(entry: Any, number: int) -> Message | None:
    if not isinstance(entry, dict):
        return Message("waiver {number} is not an object", number=number)
    for key, value in entry.items():
        if key not in _KEYS:
            return Message("waiver {number} has the unknown key {key}", number=number, key=format_code(key))
        if key == "size" and type(value) is not int:
            return Message("`size` of waiver {number} must be an integer", number=number)
        if key != "size" and type(value) is not str:
            return Message("`{key}` of waiver {number} must be a string", number=number, key=key)
    if missing_keys := format_list(map(format_code, sorted(set(_REQUIRED_KEYS) - entry.keys()))):
        return Message("waiver {number} is missing {keys}", number=number, keys=missing_keys)
    if entry["category"] not in (BASELINE, *CATEGORIES):
        return Message(
            "`category` of waiver {number} must be {expected}, got {actual}",
            number=number,
            actual=format_code(repr(entry["category"])),
            expected=format_list(map(format_code, (BASELINE, *CATEGORIES)), "or"),
        )
    if entry["category"] != BASELINE and not entry.get("reason"):
        return Message("waiver {number} is missing `reason`", number=number)
    return None


def read_waivers(files: FileSystem) -> list[Waiver]:
    entry = files.lookup(WAIVER_FILE)
    if entry is None:
        return []
    if entry[0] != WAIVER_FILE:  # on a case-insensitive file system, the next baseline would overwrite the file
        raise StateError(
            Message(
                "{actual} has the wrong letter case; rename it to {expected}.", actual=entry[0], expected=WAIVER_FILE
            )
        )
    content = files.read_large_file(WAIVER_FILE) if entry[1] == "file" else NOT_REGULAR
    if isinstance(content, ReadError):
        raise StateError(content.describe(WAIVER_FILE))
    return parse_waivers(content)


def format_waivers(waivers: Iterable[Waiver]) -> bytes:
    """Serialize `waivers` sorted, one per line and without dates, to avoid merge conflicts."""
    entries = (
        {key: value for key, value in zip(_KEYS, waiver, strict=True) if value or key in _REQUIRED_KEYS}
        for waiver in sorted(waivers)
    )
    lines = ",".join(f"\n    {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
    return f'{{\n  "version": {VERSION},\n  "waivers": [{lines}\n  ]\n}}\n'.encode(errors="backslashreplace")
