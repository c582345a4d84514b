"""Find the versions in the manifests of a plugin that contains exactly one skill."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from skill_standardization.core.messages import Message
from skill_standardization.core.paths import ENTRY_FILE, join_path, list_ancestors
from skill_standardization.model.manifest import is_manifest, list_child_directories
from skill_standardization.model.manifest_formats import (
    PluginDeclaration,
    list_declarations,
    list_locations,
    match_location,
)
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.json_document import JsonDocument, JsonNode

_MAX_SKILL_DEPTH = 3


class PluginManifests(NamedTuple):
    version_nodes: list[JsonNode]
    """The `version` string of each plugin manifest and marketplace entry that has one."""
    parse_errors: list[tuple[str, str]]
    """The path and the reason for each manifest that may describe the plugin, but does not parse."""


def find_plugin_manifests(skill: Skill) -> PluginManifests:
    """Return the manifests, of every host, whose plugin has `skill` as its only skill."""
    plugins, unreadable_plugins = _read_declarations(skill, "plugin")
    entries, unreadable_marketplaces = _read_declarations(skill, "marketplace")
    nodes, is_single_skill_plugin = [], False
    for declaration in (*plugins, *entries):
        if _is_only_skill(skill, declaration, plugins):
            is_single_skill_plugin = True
            if (node := declaration.node.get("version")) and node.text:
                nodes.append(node)
    # A symlink and its target are the same manifest.
    unique_nodes = list({node.span: node for node in nodes}.values())
    return PluginManifests(
        unique_nodes, unreadable_plugins + (unreadable_marketplaces if is_single_skill_plugin else [])
    )


def _read_declarations(skill: Skill, kind: str) -> tuple[list[PluginDeclaration], list[tuple[str, str]]]:
    """Return the declarations of `kind` whose root contains `skill`, and each unreadable manifest's error."""
    declarations, parse_errors, ancestors = [], [], list_ancestors(skill.directory)
    for root, location in product(ancestors, list_locations(kind)):
        path = join_path(root, location)
        located, match = skill.file_system.locate(path), match_location(path)
        if located and match and match[1] == root and is_manifest(skill.repository.files, path):
            document = JsonDocument(skill.read_source(located.real_path))
            declarations += [item for item in list_declarations(document, kind, root) if item.root in ancestors]
            if not document.is_readable:
                parse_errors.append((path, document.error[1] if document.error else Message("cannot be read")))
    return declarations, parse_errors


def _is_only_skill(skill: Skill, declaration: PluginDeclaration, plugins: list[PluginDeclaration]) -> bool:
    """Return whether `declaration`, and the `plugins` that have the same root, contain `skill` and no other."""
    root = declaration.root
    assert root is not None
    manifests = [plugin for plugin in plugins if plugin.root == root]
    paths = {path for item in (declaration, *manifests) for path, _ in item.list_skill_paths()}
    # Without a plugin manifest, entries that share a root each select their own skills.
    if manifests or not paths:
        paths.add(join_path(root, "skills"))
        if skill.file_system.exists(join_path(root, ENTRY_FILE)):
            paths.add(root)
    matches = (directory == skill.directory for path in paths for directory in _iter_skill_directories(skill, path))
    return next(matches, False) and all(matches)


def _iter_skill_directories(skill: Skill, path: str, depth: int = 0) -> Iterator[str]:
    """Yield the real path of each outermost skill at or under `path`."""
    located = skill.file_system.locate(path)
    if located and skill.file_system.exists(join_path(path, ENTRY_FILE)):
        yield located.real_path
    elif depth < _MAX_SKILL_DEPTH:
        for child in list_child_directories(skill.file_system, path):
            yield from _iter_skill_directories(skill, child, depth + 1)
