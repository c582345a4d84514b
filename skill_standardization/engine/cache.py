"""Cache each skill's result with the log of the file system calls that its checks made.

A result is reused only if every logged call still returns the same value, so no timestamp of an audited file is
trusted. Any cache error is treated as a cache miss.
"""

import json
import operator
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import sha256

from skill_standardization.core.findings import Finding, Severity, TextEdit
from skill_standardization.core.language import get_language
from skill_standardization.core.paths import SkillLocation
from skill_standardization.core.results import NotChecked, SkipReason, UnusedWaiver
from skill_standardization.core.secrets import find_secrets
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult
from skill_standardization.filesystem.fingerprint import compute_environment_fingerprint
from skill_standardization.filesystem.native_paths import get_user_directory
from skill_standardization.model.collection import SkillFacts
from skill_standardization.model.repository import Repository
from skill_standardization.model.skill import Skill

MAX_BYTES = 300_000_000
"""A cache file that exceeds this size is deleted."""

_FILE_METHODS = (
    *("list_entries", "list_visible_entries", "read", "read_text", "follow", "lookup"),
    *("is_executable", "is_committed_with_lf"),
)
_CACHE_ERRORS = sqlite3.Error, OSError, UnicodeDecodeError
_LOCK_TIMEOUT_SECONDS = 0.2
_KEY_BATCH_SIZE = 900  # old SQLite versions accept at most 999 parameters

_DIGEST_LENGTH = 32

Call = tuple[str, ...]
Row = tuple[str, str, str]
"""The key, the checksum and the entry."""
CacheEntry = str
"""JSON: the logged calls, the digests of their return values, and the SkillResult."""


def get_cache_path() -> str:
    return os.path.join(get_user_directory("XDG_CACHE_HOME", "~/.cache"), "skill-standardization", "results.sqlite")


def compute_call_digest(value: object) -> str:
    """Return a text that differs for different results of a logged call. A short result is its own digest."""
    if isinstance(value, bytes):
        return sha256(value).hexdigest()[:_DIGEST_LENGTH]
    text = ascii(value)
    return text if len(text) < _DIGEST_LENGTH else "#" + sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


class CallDigests(dict[Call, str | None]):
    """The current digest of each logged call, computed on first use. It is None for an unknown method."""

    def __init__(self, repository: Repository) -> None:
        self._methods = {name: getattr(repository.files, name) for name in _FILE_METHODS}
        self._methods |= {name: getattr(repository, name) for name in repository.QUERIES}

    def __missing__(self, call: Call) -> str | None:
        method = self._methods.get(call[0])
        digest = self[call] = method and compute_call_digest(method(*call[1:]))
        return digest


def _compute_checksum(key: str, entry_json: str) -> str:
    """Return a checksum that detects a corrupt row, or a row under another key."""
    return compute_call_digest(f"{key}{entry_json}".encode())


def _contains_secret(skill: Skill, entry_json: str) -> bool:
    """Return whether any file that was read has a secret, since `entry_json` could quote a part of that secret."""
    sources = [*skill.docs_and_scripts, *skill.scanned_sources.values()]
    if any(source.secrets for source in sources):
        return True
    scanned = {source.data for source in sources}
    contents = (value for value in skill.file_system.access_log.values() if isinstance(value, bytes))
    return any(any(find_secrets(content)) for content in (entry_json.encode(), *contents) if content not in scanned)


def build_cache_entry(skill: Skill, result: SkillResult) -> CacheEntry | None:
    if result.failures:
        return None
    log = skill.file_system.access_log
    entry_json = json.dumps([list(log), list(map(compute_call_digest, log.values())), result], separators=(",", ":"))
    return None if _contains_secret(skill, entry_json) else entry_json


def _validate_entry(current_digests: CallDigests, entry_json: str) -> SkillResult | None:
    calls, digests, values = json.loads(entry_json)
    # Stop at the first difference: a later path may now traverse a symlink that leaves the project.
    if not all(map(operator.eq, map(current_digests.__getitem__, map(tuple, calls)), digests)):
        return None
    result = SkillResult(*values)
    return result._replace(
        findings=[_decode_finding(Finding(*fields)) for fields in result.findings],
        not_checked=[NotChecked(path, reason, SkipReason(kind)) for path, reason, kind in result.not_checked],
        unused_comments=[UnusedWaiver(*entry) for entry in result.unused_comments],
        facts=SkillFacts(*result.facts) if result.facts else None,
    )


def _decode_finding(finding: Finding) -> Finding:
    (start, end), edits = finding.underline, tuple(TextEdit(*edit) for edit in finding.edits)
    return finding._replace(severity=Severity(finding.severity), underline=(start, end), edits=edits)


class Cache(ABC):
    def __init__(self, project: Project, key_prefix: str, is_usable: bool) -> None:
        self._files, self._digests = project.files, CallDigests(project.repository)
        self._named_directories = project.config.named_directories
        self._key_prefix, self.is_usable = key_prefix, is_usable

    @abstractmethod
    def _read_rows(self, keys: list[str]) -> list[Row]: ...

    @abstractmethod
    def _write_rows(self, rows: list[Row]) -> None: ...

    def _get_key(self, location: SkillLocation) -> str:
        """The digest of the entry file keeps apart the skills that different projects or branches have at one path."""
        path, is_named = location.entry_path, location.directory in self._named_directories
        root_name = "" if location.directory else self._files.name
        is_file = self._files.lookup(path) == (location.entry_name, "file")
        return f"{self._key_prefix}{root_name!a}{path!a}{is_named}{is_file and self._digests['read', path]}"

    def load(self, locations: list[SkillLocation]) -> dict[SkillLocation, SkillResult]:
        """Return the cached results for `locations` that are still valid."""
        self._digests.clear()
        locations_by_key = {self._get_key(location): location for location in locations if self.is_usable}
        return {
            locations_by_key[key]: result
            for key, checksum, entry_json in self._read_rows(list(locations_by_key))
            if key in locations_by_key and checksum == _compute_checksum(key, entry_json)
            if (result := _validate_entry(self._digests, entry_json))
        }

    def store(self, entries: dict[SkillLocation, CacheEntry]) -> None:
        if entries and self.is_usable:
            keys = map(self._get_key, entries)
            self._write_rows(
                [(key, _compute_checksum(key, entry), entry) for key, entry in zip(keys, entries.values(), strict=True)]
            )


class _FileCache(Cache):
    def __init__(self, project: Project) -> None:
        self.path, config = get_cache_path(), project.config
        # No input is an absolute path or a timestamp, so that another checkout or installation gets the same keys.
        options = config.options._replace(
            fail_on=None, changed=None, staged=False, details=False, workers=None, config=None
        )
        inputs = (
            compute_environment_fingerprint(),
            [plugin.fingerprint for plugin in config.load_plugins()],
            (project.scope, project.files.ships_ignored_files),
            (config.base, config.values, config.is_in_skill, options),
            get_language(),
        )
        key_prefix = sha256(ascii(inputs).encode()).hexdigest()[:_DIGEST_LENGTH]
        # A cache inside the audited tree could be supplied by a pull request.
        audited_prefixes = tuple(os.path.join(root, "") for root in project.audited_roots)
        super().__init__(project, key_prefix, not os.path.realpath(self.path).startswith(audited_prefixes))

    @contextmanager
    def _open_database(self) -> Iterator[sqlite3.Connection]:
        os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, timeout=_LOCK_TIMEOUT_SECONDS)) as database, database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, digest TEXT, entry TEXT)")
                yield database
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message can quote corrupt bytes
            if getattr(error, "sqlite_errorcode", 0) & 0xFF not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                os.remove(self.path)
            raise

    def _read_rows(self, keys: list[str]) -> list[Row]:
        rows: list[Row] = []
        with suppress(*_CACHE_ERRORS):
            for start in range(0, len(keys), _KEY_BATCH_SIZE):
                batch = keys[start : start + _KEY_BATCH_SIZE]
                query = f"SELECT key, digest, entry FROM results WHERE key IN ({','.join('?' * len(batch))})"
                with self._open_database() as database:
                    rows += database.execute(query, batch)
        return rows

    def _write_rows(self, rows: list[Row]) -> None:
        with suppress(*_CACHE_ERRORS):
            if os.path.exists(self.path) and os.path.getsize(self.path) > MAX_BYTES:
                os.remove(self.path)
            with self._open_database() as database:
                database.executemany("INSERT OR REPLACE INTO results VALUES (?, ?, ?)", rows)


class _MemoryCache(Cache):
    """Lets the second audit of a command reuse the first under `--no-cache`."""

    def __init__(self, project: Project, rows: dict[str, Row]) -> None:
        super().__init__(project, "", is_usable=True)
        self._rows = rows

    def _read_rows(self, keys: list[str]) -> list[Row]:
        return [self._rows[key] for key in keys if key in self._rows]

    def _write_rows(self, rows: list[Row]) -> None:
        self._rows.update((row[0], row) for row in rows)


def open_cache(project: Project) -> Cache:
    return _FileCache(project) if project.cache_rows is None else _MemoryCache(project, project.cache_rows)
