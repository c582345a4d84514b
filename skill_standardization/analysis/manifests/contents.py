"""The skills that a manifest's plugins load, and the skills and plugins that its lists omit."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from skill_standardization.analysis.plugins import iter_component_files
from skill_standardization.core.grouping import group_by
from skill_standardization.core.paths import ENTRY_FILE, get_base_name, get_parent, join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.manifest import Manifest, list_child_directories, list_child_skills
from skill_standardization.model.manifest_formats import PluginDeclaration, list_locations, resolve_manifest_path
from skill_standardization.model.memo import memoize
from skill_standardization.parsers.json_document import JsonNode

_UNPUBLISHED_NAME = compile_lazily(r"(?i)^[._]|template|example|deprecated|archive")


class Omission(NamedTuple):
    directory: str
    last_sibling: JsonNode
    listed_count: int
    omitted_count: int

    @property
    def is_likely_unintended(self) -> bool:
        """Whether the list is nearly complete. A short list is a selection."""
        return self.listed_count >= 2 * self.omitted_count and not _UNPUBLISHED_NAME.search(
            get_base_name(self.directory)
        )


def _is_skill(manifest: Manifest, directory: str) -> bool:
    return manifest.file_system.exists(join_path(directory, ENTRY_FILE))


@memoize
def expand_skill_path(manifest: Manifest, path: str) -> list[str]:
    """Return the skills that `path`, a skill or a directory of skills, stands for."""
    return [path] if _is_skill(manifest, path) else list_child_skills(manifest.file_system, path)


def list_search_paths(manifest: Manifest, declaration: PluginDeclaration) -> set[str]:
    """Return the paths from which the host loads the skills of `declaration`."""
    if (root := declaration.root) is None:
        return set()
    paths = {path for path, _ in declaration.list_skill_paths()}
    # The list of an entry whose source is the marketplace root replaces the default directory.
    is_complete = (
        declaration.source is not None and root == manifest.root and any(map(manifest.file_system.exists, paths))
    )
    if declaration.source and (plugin := manifest.read_plugin(root)):
        paths |= {path for path, _ in plugin.list_skill_paths()}
    if not is_complete:
        default_path = join_path(root, "skills")
        is_single_skill = not paths and not manifest.file_system.exists(default_path) and _is_skill(manifest, root)
        paths.add(root if is_single_skill else default_path)
    return paths


def collect_skills(manifest: Manifest, declarations: Iterable[PluginDeclaration]) -> set[str]:
    paths = {path for declaration in declarations for path in list_search_paths(manifest, declaration)}
    return {skill for path in paths for skill in expand_skill_path(manifest, path)}


def collect_components(manifest: Manifest, declarations: Iterable[PluginDeclaration], kind: str) -> set[str]:
    """Return the Markdown files that Claude Code loads as `kind`, "commands" or "agents", for `declarations`."""
    paths: set[str | None] = set()
    for node, root, source in declarations:
        if root is not None:
            plugin = manifest.read_plugin(root) if source else None
            items = [*node.list_strings(kind), *(plugin.node.list_strings(kind) if plugin else ())]
            # Declared paths replace the default directory.
            paths |= {resolve_manifest_path(root, item.text) for item in items} or {join_path(root, kind)}
    files = (file for path in paths if path is not None for file in iter_component_files(manifest, path))
    return {file for file in files if file.endswith(".md")}


def is_readme(path: str) -> bool:
    return get_base_name(path).startswith(("README.", "README_"))


def has_nested_skills(manifest: Manifest, declarations: Iterable[PluginDeclaration]) -> bool:
    """Return whether a skill is two levels below a search path of `declarations`."""
    files = manifest.file_system
    paths = {path for declaration in declarations for path in list_search_paths(manifest, declaration)}
    return any(list_child_skills(files, child) for path in paths for child in list_child_directories(files, path))


def _iter_omissions(
    manifest: Manifest, nodes_by_path: dict[str, JsonNode], is_omitted: Callable[[str], bool]
) -> Iterator[Omission]:
    for parent, paths in group_by(nodes_by_path, get_parent).items():
        siblings = list_child_directories(manifest.file_system, parent)
        omitted = [path for path in siblings if path not in nodes_by_path and is_omitted(path)]
        yield from (Omission(path, nodes_by_path[paths[-1]], len(paths), len(omitted)) for path in omitted)


def _resolve_symlinks(manifest: Manifest, path: str) -> str:
    located = manifest.file_system.locate(path)
    return located.real_path if located else path


@memoize
def find_omitted_skills(manifest: Manifest) -> list[Omission]:
    nodes_by_path = {
        path: node
        for declaration in manifest.declarations
        for path, node in declaration.list_skill_paths()
        if path != declaration.root and _is_skill(manifest, path)
    }
    if not nodes_by_path:
        return []
    loaded = {_resolve_symlinks(manifest, path) for path in collect_skills(manifest, manifest.declarations)}

    def is_omitted(path: str) -> bool:
        return _is_skill(manifest, path) and _resolve_symlinks(manifest, path) not in loaded

    return list(_iter_omissions(manifest, nodes_by_path, is_omitted))


def find_omitted_plugins(manifest: Manifest) -> list[Omission]:
    nodes_by_path = {
        root: source for _, root, source in manifest.declarations if source and root and root != manifest.root
    }
    listed_paths = {_resolve_symlinks(manifest, path) for path in nodes_by_path}
    # An entry may fetch a plugin of this repository from a remote source.
    listed_names = {entry.node.get_text("name") for entry in manifest.declarations if entry.root is None}
    locations = list_locations("plugin", manifest.format.host)

    def is_omitted(path: str) -> bool:
        is_listed = get_base_name(path) in listed_names or _resolve_symlinks(manifest, path) in listed_paths
        return not is_listed and any(manifest.file_system.exists(join_path(path, name)) for name in locations)

    return list(_iter_omissions(manifest, nodes_by_path, is_omitted))
