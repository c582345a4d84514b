"""A plugin, marketplace or hooks manifest, which the engine audits as a unit of its own."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from skill_standardization.core.caching import cached_property
from skill_standardization.core.paths import (
    ENTRY_FILE,
    EntryKind,
    get_parent,
    join_path,
    list_ancestors,
    make_relative,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.recording import RecordingFileSystem
from skill_standardization.model.manifest_formats import (
    ListingIndex,
    ManifestFormat,
    PluginDeclaration,
    list_declarations,
    list_locations,
    load_formats,
    match_location,
)
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.json_document import JsonDocument
from skill_standardization.parsers.source import Source

MANIFEST_NAMES = frozenset(
    ("plugin.json", "marketplace.json", "api_marketplace.json", "gemini-extension.json", "hooks.json")
)


_HOST_DIRECTORY = compile_lazily(r"(?:^|/)\.[\w-]+-plugin$")


def is_manifest(files: FileSystem, path: str) -> bool:
    """Return whether a host reads `path`, whose base name is in MANIFEST_NAMES, as a manifest."""
    if not (match := match_location(path)):
        return False
    format, root = match
    view = RecordingFileSystem(files, root)
    if format.kind == "hooks":
        return not _HOST_DIRECTORY.search(root) and _find_hooks_format(view, path, root) is not None
    if get_parent(path) != root or format.host == "gemini":
        return True
    # Other software also uses these names, so a file outside a host's directory needs evidence.
    if _HOST_DIRECTORY.search(root):
        return False
    content = _read_file(view, path) or b""
    if format.kind == "marketplace":
        return _has_marketplace_keys(content) or _is_misplaced_marketplace(view, path, content)
    return (
        _has_root_format_marker(view, path, content)
        or bool(list_child_skills(view, join_path(root, "skills")))
        or (_is_listed_for_claude(view, root) and _is_misplaced_plugin(view, path, content))
    )


def _has_marketplace_keys(content: bytes) -> bool:
    return all(key in content for key in (b'"plugins"', b'"owner"', b'"source"'))


def _has_root_format_marker(files: RecordingFileSystem, path: str, content: bytes) -> bool:
    """Return whether the root `plugin.json` at `path` has the agent-plugins.org schema or Copilot agents."""
    located = files.locate(join_path(get_parent(path), "agents"))
    agents = files.list_entries(located.real_path) if located and located.kind == "directory" else {}
    has_agents = not isinstance(agents, ReadError) and any(name.endswith(".agent.md") for name in agents)
    return has_agents or b"//agent-plugins.org/" in content


def _list_manifests(files: RecordingFileSystem, roots: Iterable[str], kind: str, host: str | None = None) -> list[str]:
    paths = (join_path(root, location) for root in roots for location in list_locations(kind, host))
    return [path for path in paths if files.exists(path)]


def _is_misplaced_plugin(files: RecordingFileSystem, path: str, content: bytes) -> bool:
    """Return whether the root `plugin.json` at `path` is the only manifest of a plugin for Claude Code."""
    root = get_parent(path)
    return (
        (
            _is_listed_for_claude(files, root)
            or any(index.has_plugin_in(get_parent(root)) for index in _iter_claude_indexes(files, root))
        )
        and not _list_manifests(files, list_ancestors(root), "marketplace", "copilot")
        and _list_manifests(files, [root], "plugin") == [path]
        and not _has_root_format_marker(files, path, content)
    )


def _is_misplaced_marketplace(files: RecordingFileSystem, path: str, content: bytes) -> bool:
    """Return whether the root `marketplace.json` at `path` is the only marketplace of Claude Code plugins."""
    root = get_parent(path)
    if b'"plugins"' not in content:
        return False
    if _list_manifests(files, list_ancestors(root), "marketplace") != [path]:
        return False
    children = (child for name in (root, join_path(root, "plugins")) for child in list_child_directories(files, name))
    return bool(_list_manifests(files, [root, *children], "plugin", "claude-code"))


def _is_listed_for_claude(files: RecordingFileSystem, root: str) -> bool:
    """Return whether `root` is the source of an entry in a Claude Code marketplace."""
    return any(index.get_listing(root).plugin_root == root for index in _iter_claude_indexes(files, root))


def _iter_claude_indexes(files: RecordingFileSystem, root: str) -> Iterator[ListingIndex]:
    for path in _list_manifests(files, list_ancestors(root), "marketplace", "claude-code"):
        yield _build_marketplace_index(path, _read_file(files, path))


def _read_file(files: RecordingFileSystem, path: str) -> bytes | None:
    located = files.locate(path)
    content = files.read(located.real_path) if located and located.kind == "file" else None
    return content if isinstance(content, bytes) else None


def list_child_directories(files: RecordingFileSystem, directory: str) -> list[str]:
    """Return the paths of the directories and symlinks in `directory` that git does not ignore."""
    located = files.locate(directory)
    entries = files.list_visible_entries(located.real_path) if located and located.kind == "directory" else {}
    items = () if isinstance(entries, ReadError) else entries.items()
    return [join_path(directory, name) for name, kind in items if kind in ("directory", "link")]


def list_child_skills(files: RecordingFileSystem, directory: str) -> list[str]:
    return [path for path in list_child_directories(files, directory) if files.exists(join_path(path, ENTRY_FILE))]


def _find_hooks_format(files: RecordingFileSystem, path: str, root: str) -> ManifestFormat | None:
    """Return the format of the hooks file `path`, or None if `root` is not a plugin of a host that reads it."""
    formats = [format for format in load_formats().values() if format.kind == "hooks"]
    claude_format = load_formats()["claude-hooks"]
    is_claude_location = make_relative(path, root) in claude_format.locations
    plugin_path = join_path(root, "plugin.json")
    if (content := _read_file(files, plugin_path)) and _is_misplaced_plugin(files, plugin_path, content):
        return claude_format if is_claude_location else None
    for format in formats:
        if make_relative(path, root) in format.locations:
            manifest_paths = (join_path(root, location) for location in list_locations("plugin", format.host))
            if any(files.exists(candidate) and is_manifest(files.files, candidate) for candidate in manifest_paths):
                return format
    # A marketplace entry makes a plugin of a directory without a manifest.
    return claude_format if is_claude_location and _is_listed_for_claude(files, root) else None


@lru_cache(maxsize=16)
def _build_marketplace_index(path: str, content: bytes | None) -> ListingIndex:
    return ListingIndex(path, content)


class Manifest(Skill):
    """`directory` and `entry_path` are both the manifest's path. It has no entry file and no files of its own."""

    @cached_property
    def files(self) -> dict[str, EntryKind]:
        return {}

    @cached_property
    def entry(self) -> Document | None:
        return None

    @cached_property
    def doc_sources(self) -> list[Source]:
        return []

    @cached_property
    def _location_match(self) -> tuple[ManifestFormat, str]:
        match = match_location(self.entry_path)
        assert match
        return match

    @property
    def root(self) -> str:
        """The directory of the plugin or marketplace, at which the manifest's paths start."""
        return self._location_match[1]

    @cached_property
    def format(self) -> ManifestFormat:
        format = self._location_match[0]
        return (format.kind == "hooks" and _find_hooks_format(self.file_system, self.entry_path, self.root)) or format

    @cached_property
    def is_misplaced(self) -> bool:
        """Whether the manifest is intended for Claude Code, but is in its root instead of `.claude-plugin`."""
        if self.format.host != "copilot" or self.format.kind == "hooks" or get_parent(self.entry_path) != self.root:
            return False
        is_misplaced = _is_misplaced_plugin if self.format.kind == "plugin" else _is_misplaced_marketplace
        return isinstance(self.content, bytes) and is_misplaced(self.file_system, self.entry_path, self.content)

    @cached_property
    def is_ignored(self) -> bool:
        """Whether the manifest is misplaced, and nothing indicates that Copilot CLI must be able to load it."""
        if not self.is_misplaced or self.format.host in self.settings.hosts:
            return False
        assert isinstance(self.content, bytes)
        return self.format.kind == "plugin" or not _has_marketplace_keys(self.content)

    @cached_property
    def document(self) -> JsonDocument:
        return JsonDocument(self.read_source(self.entry_path))

    @cached_property
    def declarations(self) -> list[PluginDeclaration]:
        return list_declarations(self.document, self.format.kind, self.root)

    @memoize
    def read_plugin(self, root: str) -> PluginDeclaration | None:
        """Return the plugin manifest of this manifest's host in the directory `root`, if it exists and parses."""
        for location in list_locations("plugin", self.format.host):
            if self.file_system.exists(path := join_path(root, location)):
                return next(iter(list_declarations(JsonDocument(self.read_source(path)), "plugin", root)), None)
        return None

    def _read(self, path: str) -> bytes | ReadError:
        # The base class assumes that the unit's own path is a directory.
        return self.content if path == self.entry_path else super()._read(path)

    @cached_property
    def content(self) -> bytes | ReadError:
        path = self.entry_path
        entry = self.file_system.record(self.repository.files.lookup, path)
        target = self.file_system.follow(path) if entry and entry[1] == "link" else path
        return target if isinstance(target, ReadError) else self.file_system.read(target)
