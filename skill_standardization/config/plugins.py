"""Load third-party checks from installed packages, never from the audited tree."""

import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from typing import NamedTuple

from skill_standardization.core.errors import ConfigError
from skill_standardization.core.messages import Message, add_suggestion, format_code, join_messages
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.filesystem.fingerprint import compute_code_fingerprint
from skill_standardization.import_guard import ImportGuard, is_in_tree
from skill_standardization.rules.registry import Check, list_package_checks

_ENTRY_POINT_GROUP = "skill_standardization.plugins"

_CHECK_ID = compile_lazily(r"(?!R-)[A-Z][A-Z0-9]*-[0-9]+/[a-z0-9]+(?:-[a-z0-9]+)*")
_REINSTALL_HINT = Message("Reinstall it without --editable.")


class Plugin(NamedTuple):
    checks: list[Check]
    fingerprint: str
    """Changes with the plugin's version and code, for the cache."""


@cache
def load_plugin(name: str, root: str) -> Plugin:
    """Load the plugin `name`, importing nothing from the project at `root`. Raises ConfigError."""
    plugin = format_code(name)
    with ImportGuard([root]):
        entry_point = _find_entry_point(name, root)
        package = entry_point.module.partition(".")[0]
        paths = _locate_package(package)
        if any(is_in_tree(path, root) for path in paths):
            message = Message("The plugin {plugin} is inside the audited project and cannot be loaded.", plugin=plugin)
            raise ConfigError(join_messages([message, _REINSTALL_HINT]))
        if not paths:
            message = Message(
                "The plugin {plugin} has no module `{package}` outside the project.", plugin=plugin, package=package
            )
            raise ConfigError(join_messages([message, _REINSTALL_HINT]))
        try:
            entry_point.load()
        except (Exception, SystemExit) as error:  # for any exception, the user needs the plugin's name
            detail = f"{type(error).__name__}: {error}"
            message = Message("The plugin {plugin} failed to load: {detail}", plugin=plugin, detail=detail)
            raise ConfigError(message) from error
    if not (checks := list_package_checks(package)):
        raise ConfigError(Message("The plugin {plugin} has no checks in `{package}`.", plugin=plugin, package=package))
    if id := next((format_code(check.id) for check in checks if not _CHECK_ID.fullmatch(check.id)), None):
        message = Message(
            "The plugin {plugin} has the invalid id {id}; expected the form `ACME-01/owner`.", plugin=plugin, id=id
        )
        raise ConfigError(message)
    return Plugin(checks, f"{entry_point.dist.version if entry_point.dist else ''} {compute_code_fingerprint(paths)}")


def _find_entry_point(name: str, root: str) -> metadata.EntryPoint:
    distributions = metadata.distributions(path=[path for path in sys.path if path and not is_in_tree(path, root)])
    entry_points = (entry_point for distribution in distributions for entry_point in distribution.entry_points)
    installed = metadata.EntryPoints(entry_points).select(group=_ENTRY_POINT_GROUP)
    if name not in installed.names:
        message = Message("The plugin {plugin} is not installed.", plugin=format_code(name))
        raise ConfigError(add_suggestion(message, name, installed.names))
    return installed[name]


def _locate_package(package: str) -> list[str]:
    with suppress(ModuleNotFoundError):  # ImportGuard blocks a package that exists only in the project
        if spec := find_spec(package):
            return list(filter(None, [spec.origin, *(spec.submodule_search_locations or ())]))
    return []
