"""The manifest formats of data/manifests.json, and the plugins and skills that a manifest lists."""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from skill_standardization import data
from skill_standardization.core.paths import get_parent, is_under, join_path, list_ancestors, normalize_path
from skill_standardization.parsers.json_document import JsonDocument, JsonNode
from skill_standardization.parsers.source import Source


class ManifestFormat(NamedTuple):
    host: str
    kind: str
    """"plugin", "marketplace" or "hooks"."""
    locations: list[str]
    """The manifest's paths relative to its root, in the host's lookup order."""
    schema: dict[str, Any]
    components: list[str]
    """The keys whose strings are paths relative to the plugin root."""
    requires_prefix: bool = False
    """Whether a path must start with `./`."""

    @property
    def condition(self) -> str:
        return f"manifest-{self.host}"


@cache
def load_formats() -> dict[str, ManifestFormat]:
    return {name: ManifestFormat(**fields) for name, fields in data.load("manifests")["formats"].items()}


@cache
def list_locations(kind: str, host: str | None = None) -> tuple[str, ...]:
    formats = (format for format in load_formats().values() if format.kind == kind and host in (None, format.host))
    return tuple(location for format in formats for location in format.locations)


def match_location(path: str) -> tuple[ManifestFormat, str] | None:
    """Return the format whose location is the longest suffix of `path`, and the root that precedes the suffix."""
    matches = (
        (format, path.removesuffix(location).removesuffix("/"))
        for format in load_formats().values()
        for location in format.locations
        if f"/{path}".endswith(f"/{location}")
    )
    return min(matches, key=lambda match: len(match[1]), default=None)


def is_remote(text: str) -> bool:
    return "://" in text or text.startswith("git@")


def resolve_manifest_path(root: str, text: str) -> str | None:
    """Return the project-relative path of `text`, or None if it is remote, absolute or outside `root`."""
    path = normalize_path(text)
    is_inside = not path.startswith("/") and is_under(path, "") and not is_remote(text)
    return join_path(root, path) if is_inside else None


@lru_cache(maxsize=16)
def parse_manifest(path: str, content: bytes) -> JsonDocument:
    """Return a document that the skills of a plugin share, so the caller must not modify its values."""
    return JsonDocument(Source(path, path, content))


class PluginDeclaration(NamedTuple):
    """A plugin manifest, or an entry of a marketplace."""

    node: JsonNode
    root: str | None
    """None if the source is remote or invalid."""
    source: JsonNode | None = None
    """The string that gives an entry's local source."""

    def list_skill_paths(self) -> list[tuple[str, JsonNode]]:
        """Return each valid path under `skills`, with its node."""
        if self.root is None:
            return []
        paths = ((resolve_manifest_path(self.root, node.text), node) for node in self.node.list_strings("skills"))
        return [(path, node) for path, node in paths if path is not None]


def list_declarations(document: JsonDocument, kind: str, root: str) -> list[PluginDeclaration]:
    """Return the plugins that `document`, a manifest of `kind` for the directory `root`, declares."""
    if kind == "plugin" and document.is_readable:
        return [PluginDeclaration(document.root, root)]
    plugins = document.root.get("plugins")
    if kind != "marketplace" or plugins is None or plugins.type != "array":
        return []
    declarations, prefix = [], document.root.get_text("metadata", "pluginRoot")
    for entry in (child for child in plugins.iter_children() if child.type == "object"):
        source = entry.get("source", "path") if entry.get_text("source", "source") == "local" else entry.get("source")
        if source and source.type == "string":
            text = source.text if source.text.startswith((".", "/")) else join_path(prefix, source.text)
            declarations.append(PluginDeclaration(entry, resolve_manifest_path(root, text), source))
        else:
            declarations.append(PluginDeclaration(entry, None))
    return declarations


class Listing(NamedTuple):
    """What one manifest states about one directory. It is small, so that the cache can store it for each skill."""

    plugin_root: str | None = None
    """The root of the nearest declared plugin that contains the directory."""
    version: str = ""
    """The version that the manifest gives that plugin."""
    marketplace_version: str = ""
    """The marketplace's own version, if that plugin is its only entry."""
    has_skill_list: bool = False
    """Whether that plugin has a path under `skills` other than the default."""
    is_skill_listed: bool = False
    """Whether a path under `skills` is the directory or its parent."""


class ListingIndex:
    """The declarations of one manifest, indexed by path."""

    def __init__(self, path: str, content: bytes | None) -> None:
        self._listings: dict[str, Listing] = {}
        self._skill_paths: set[str] = set()
        self._plugin_parents: set[str] = set()
        if content is None or not (match := match_location(path)):
            return
        document = parse_manifest(path, content)
        declarations = list_declarations(document, match[0].kind, match[1])
        own_version = document.root.get_text("metadata", "version") or document.root.get_text("version")
        for declaration in declarations:
            if (root := declaration.root) is not None:
                paths = {path for path, _ in declaration.list_skill_paths()}
                self._skill_paths |= paths
                if root != match[1]:
                    self._plugin_parents.add(get_parent(root))
                # Entries that share a root are separate plugins, so none of their versions is that of the root.
                version = "" if root in self._listings else declaration.node.get_text("version")
                has_list = (
                    bool(paths - {join_path(root, "skills")}) or self._listings.get(root, Listing()).has_skill_list
                )
                self._listings[root] = Listing(root, version, own_version if len(declarations) == 1 else "", has_list)

    def has_plugin_in(self, directory: str) -> bool:
        """Return whether the root of a declared plugin is a child of `directory`."""
        return directory in self._plugin_parents

    def get_listing(self, directory: str) -> Listing:
        listing = next(filter(None, map(self._listings.get, list_ancestors(directory))), Listing())
        is_listed = directory in self._skill_paths or get_parent(directory) in self._skill_paths
        return listing._replace(is_skill_listed=True) if is_listed else listing
