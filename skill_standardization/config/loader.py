"""Find, read and validate the configuration file."""

import os
from collections.abc import Mapping
from itertools import product, starmap
from typing import Any

from skill_standardization.config.patterns import compile_path_patterns
from skill_standardization.core.errors import ConfigError
from skill_standardization.core.messages import Message, format_code, join_messages
from skill_standardization.core.paths import join_path, list_ancestors
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.native_paths import iter_ancestors

CONFIG_FILE = "skillstd.toml"
_PATTERN_KEYS = "exclude", "pack-exclude", "paths"
_PYPROJECT = "pyproject.toml"
_TOOL_TABLE = compile_lazily(
    rb"(?m)^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[ \t]*\[{0,2}[ \t]*tool[ \t]*\.[ \t]*[\"']?skillstd\b"
)
# Valid for git, but never intended: a leading `./`, or a backslash as a path separator.
_INVALID_PATH_PATTERN = compile_lazily(r"^!?\./|\\[\w.]|\\$")


def _has_tool_table(content: bytes) -> bool:
    """Also true for UTF-16, so that the encoding is reported instead of the configuration being ignored."""
    return _TOOL_TABLE.search(content.replace(b"\0", b"")) is not None


def find_config(directory: str, top_directory: str | None) -> str | None:
    """Return the nearest configuration file at or above `directory`, but not above `top_directory`."""
    for ancestor in iter_ancestors(directory):
        if os.path.lexists(path := os.path.join(ancestor, CONFIG_FILE)):
            return path
        if os.path.isfile(path := os.path.join(ancestor, _PYPROJECT)):
            content = DiskFileSystem(ancestor).read(_PYPROJECT)
            if isinstance(content, bytes) and _has_tool_table(content):
                return path
        if ancestor == top_directory:
            break
    return None


def find_committed_config(files: FileSystem, start: str) -> tuple[str | None, bytes | None]:
    """Return the path and content of the nearest configuration file at or above `start` in `files`."""
    for path in starmap(join_path, product(list_ancestors(start), (CONFIG_FILE, _PYPROJECT))):
        if (entry := files.lookup(path)) and entry[1] != "directory":
            target = files.follow(path) if entry[1] == "link" else path
            content = files.read(target) if isinstance(target, str) else target
            if path.endswith(CONFIG_FILE) and isinstance(content, ReadError):
                raise ConfigError(content.describe(path))
            if isinstance(content, bytes) and (path.endswith(CONFIG_FILE) or _has_tool_table(content)):
                return path, content
    return None, None


def read_config(path: str, root: str | None) -> bytes:
    """Read the configuration file at `path`. If `root` is given, `path` must resolve inside `root`."""
    real_path = os.path.realpath(path)
    if root and not real_path.startswith(os.path.join(root, "")):
        message = Message(
            "{path} is a symlink to a file outside the project; pass the target with --config.", path=path
        )
        raise ConfigError(message)
    content = DiskFileSystem(os.path.dirname(real_path)).read(os.path.basename(real_path))
    if isinstance(content, ReadError):
        raise ConfigError(content.describe(path))
    return content


def parse_config(path: str, content: bytes) -> dict[str, Any]:
    """Parse and validate the `content` of the configuration file at `path`."""
    import tomllib

    from skill_standardization.parsers.json_schema import iter_schema_errors

    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ConfigError(Message("{path} is not UTF-8.", path=path)) from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(Message("{path} is not valid TOML: {detail}.", path=path, detail=str(error))) from None
    if os.path.basename(path).lower() == _PYPROJECT:
        values = values.get("tool", {}).get("skillstd", {})
    elif "tool" in values:
        raise ConfigError(
            Message("{path}: `[tool.skillstd]` is only for pyproject.toml; move its keys to the top level.", path=path)
        )
    if schema_error := next(iter_schema_errors(values, "config"), None):
        if schema_error.path[:1] == ("house-rules",) and len(schema_error.path) > 1:
            from skill_standardization.config.house_rules import add_entry_name_to_errors

            index = int(schema_error.path[1])
            with add_entry_name_to_errors(path, values["house-rules"][index], index):
                raise ConfigError(schema_error.message)
        raise ConfigError(join_messages([path, schema_error.message], ": "))
    for table in (values, *values.get("overrides", ())):
        if detail := _find_pattern_error([path for key in _PATTERN_KEYS for path in table.get(key, ())]):
            raise ConfigError(Message("{path} has an invalid path pattern: {detail}", path=path, detail=detail))
    return values


def load_house_rules(values: Mapping[str, Any], path: str | None, files: FileSystem, directory: str) -> None:
    """Validate the `paths` of each house rule in `values`, and read its schema from `directory` of `files`.

    The schema's content becomes part of `values`, and so of the cache key and of a worker's configuration.
    """
    from skill_standardization.config.house_rules import add_entry_name_to_errors, read_schema

    for index, entry in enumerate(values["house-rules"]):
        with add_entry_name_to_errors(path, entry, index):
            if detail := _find_pattern_error(entry.get("paths", ())):
                raise ConfigError(detail)
            if "schema" in entry and "schema-content" not in entry:
                entry["schema-content"] = read_schema(files, directory, entry["schema"])


def _find_pattern_error(patterns: list[str]) -> str | None:
    if pattern := next(filter(_INVALID_PATH_PATTERN.search, patterns), None):
        return Message(
            "{pattern} must use `/` as the separator and must not start with `./`.", pattern=format_code(pattern)
        )
    try:
        if patterns:
            compile_path_patterns(patterns)
    except ValueError as error:
        return str(error)
    return None
