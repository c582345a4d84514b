"""Load the entries of `house-rules`, and name the entry in each error."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from skill_standardization.config.patterns import compile_path_patterns
from skill_standardization.core.errors import ConfigError
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import is_under, join_path, normalize_path
from skill_standardization.core.read_errors import MISSING, ReadError
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.rules.house import build_house_check
from skill_standardization.rules.registry import Check


@contextmanager
def add_entry_name_to_errors(config_path: str | None, entry: Any, index: int) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        id = entry.get("id") if isinstance(entry, Mapping) else None
        name = format_code(id) if id and isinstance(id, str) else index + 1
        message = Message("{path}: house rule {name}: {detail}", path=config_path, name=name, detail=error.args[0])
        raise ConfigError(message) from None


def read_schema(files: FileSystem, directory: str, name: str) -> bytes:
    """Read the schema file `name`, which is relative to `directory` and must resolve inside `files`."""
    path = normalize_path(join_path(directory, name))
    if name.startswith("/") or ":" in name or "\\" in name or "\0" in name or not is_under(path, ""):
        message = Message("`schema` is {name}; expected a relative path inside the project.", name=format_code(name))
        raise ConfigError(message)
    target = files.follow(path) if files.lookup(path) else MISSING
    content = files.read(target) if isinstance(target, str) else target
    if isinstance(content, ReadError):
        raise ConfigError(content.describe(name))
    return content


def _build_path_filter(patterns: Sequence[str] | None, make_match_path: Callable[[str], str]) -> Callable[[str], bool]:
    spec = compile_path_patterns(patterns) if patterns else None
    return lambda path: spec is None or spec.match_file(make_match_path(path))


def build_house_checks(
    entries: Sequence[Mapping[str, Any]], config_path: str | None, make_match_path: Callable[[str], str]
) -> list[Check]:
    checks: dict[str, Check] = {}
    for index, entry in enumerate(entries):
        with add_entry_name_to_errors(config_path, entry, index):
            if entry["id"] in checks:
                raise ConfigError(Message("an earlier entry has the same `id`."))
            checks[entry["id"]] = build_house_check(entry, _build_path_filter(entry.get("paths"), make_match_path))
    return list(checks.values())
