"""The index of a project's skills. Every lookup that spans skills goes through it."""

from collections.abc import Callable

from skill_standardization.core.caching import cached_property
from skill_standardization.core.paths import (
    ENTRY_FILE,
    SkillLocation,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
    normalize_skill_name,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError
from skill_standardization.core.similarity import SimilarityIndex
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.overlay import OverlayFileSystem, PendingFiles
from skill_standardization.filesystem.recording import RecordingFileSystem
from skill_standardization.model.manifest_formats import Listing, ListingIndex
from skill_standardization.model.skill_files import SkillFiles, is_doc

PLUGIN_MARKERS = (".claude-plugin", ".codex-plugin", ".cursor-plugin")
_NAME_LINE = compile_lazily(rb"name[\"']?[ \t]*:\s*(?:[>|][-+]?\s+)?[\"']?([^\"'#\r\n]*)")
_LINK_TARGET = compile_lazily(rb"\](?:\(|: *)(?!http)([^\s)/]{0,300}+/[^\s)]*)")


_NAME_USE = compile_lazily(
    rb"[`:$]([\w-]{2,64}+)(?![/.]\w)|(?<![\w/.])/([\w-]{2,64}+)(?![/.]\w)|(?:the|\*\*) ?([\w-]{2,64}+)\W{1,3}skill\b"
)


def scan_skill_names(content: bytes) -> set[str]:
    """Return the normalized names that the entry file `content` may declare, without parsing YAML."""
    return {normalize_skill_name(name.decode(errors="replace")) for name in _NAME_LINE.findall(content, 0, 4096)}


class Repository:
    """Each index is built on first use. `discover` returns the skills and manifests under a directory."""

    QUERIES = (
        "find_skills_with_name",
        "find_in_project",
        "find_similar_names",
        "find_similar_in_directory",
        "read_base_file",
        "find_base_skill",
        "has_changes",
        "get_listing",
        "find_plugin_markers",
        "find_nearest_skill",
    )
    """The methods that a check may call through `RecordingFileSystem.record`, and that the cache replays."""

    def __init__(self, files: FileSystem, discover: Callable[[str], list[SkillLocation]] | None = None) -> None:
        self.files = files
        self._discover = discover
        self._directories_by_name: dict[str, dict[str, list[str]]] = {}
        self._listing_indexes: dict[str, ListingIndex] = {}
        self._markers_by_directory: dict[str, list[str]] = {}
        self._nearest_skills: dict[str, str | None] = {}
        self._similarity_by_directory: dict[str, SimilarityIndex] = {}
        self.base_files: FileSystem | None = None
        """With `--changed` or `--staged`, the files of the commit that the changes start from."""
        self.changed_paths: set[str] = set()
        self.packed_paths: set[str] | None = None
        """In `pack`, the files and directories that the archive contains."""

    def list_locations(self, directory: str) -> list[SkillLocation]:
        return self._discover(directory) if self._discover else []

    @cached_property
    def all_locations(self) -> list[SkillLocation]:
        """The skills and manifests inside the boundary."""
        return self.list_locations(self.files.boundary)

    @cached_property
    def locations(self) -> list[SkillLocation]:
        """The skills of the whole project."""
        locations = self.list_locations("") if self.files.boundary else self.all_locations
        return [location for location in locations if not location.is_manifest]

    @cached_property
    def _project_index(self) -> dict[str, list[str]]:
        """The skill directories by normalized directory name, and by the name in the frontmatter."""
        index: dict[str, list[str]] = {}
        for location in self.all_locations:
            if not location.is_manifest:
                content = self.files.read(location.entry_path)
                names = scan_skill_names(content) if isinstance(content, bytes) else set()
                for key in sorted(names | {normalize_skill_name(get_base_name(location.directory))}):
                    index.setdefault(key, []).append(location.directory)
        return index

    def find_in_project(self, name: str) -> list[str]:
        """Return the directories of the skills whose name or directory name is `name`."""
        return self._project_index.get(normalize_skill_name(name), [])

    @cached_property
    def _similarity_index(self) -> SimilarityIndex:
        return SimilarityIndex(self._project_index)

    def find_similar_names(self, name: str) -> list[str]:
        """Return the skill names that `name` may be a former name or a misspelling of."""
        return self._similarity_index.find_similar(normalize_skill_name(name))

    def get_listing(self, real_path: str, path: str, directory: str) -> Listing:
        """Return what the manifest `path`, which resolves to the file `real_path`, states about `directory`."""
        if path not in self._listing_indexes:
            content = self.files.read(real_path)
            self._listing_indexes[path] = ListingIndex(path, content if isinstance(content, bytes) else None)
        return self._listing_indexes[path].get_listing(directory)

    def find_plugin_markers(self, directory: str) -> list[str]:
        """Return the paths of the PLUGIN_MARKERS in `directory` and above it, within the boundary, nearest first."""
        if directory not in self._markers_by_directory:
            view = RecordingFileSystem(self.files, self.files.boundary)
            paths = (join_path(ancestor, name) for ancestor in list_ancestors(directory) for name in PLUGIN_MARKERS)
            self._markers_by_directory[directory] = list(filter(view.exists, paths))
        return self._markers_by_directory[directory]

    def find_nearest_skill(self, directory: str) -> str | None:
        """Return the nearest skill directory among `directory` and the three above it, within the boundary."""
        if directory not in self._nearest_skills:
            view = RecordingFileSystem(self.files, self.files.boundary)
            skills = (path for path in list_ancestors(directory)[:4] if view.exists(join_path(path, ENTRY_FILE)))
            self._nearest_skills[directory] = next(skills, None)
        return self._nearest_skills[directory]

    def find_similar_in_directory(self, directory: str, name: str) -> list[str]:
        """Return the names of the skill directories directly in `directory` that are similar to `name`."""
        if directory not in self._similarity_by_directory:
            entries = self.files.list_entries(directory)
            self._similarity_by_directory[directory] = SimilarityIndex(
                () if isinstance(entries, ReadError) else entries
            )
        names = self._similarity_by_directory[directory].find_similar(name)
        return [name for name in names if self.files.lookup(join_path(directory, f"{name}/{ENTRY_FILE}"))]

    @cached_property
    def _referrers_by_name(self) -> dict[bytes, list[str]]:
        """For each word that is written like a skill's name, the Markdown files and manifests that contain it."""
        index: dict[bytes, list[str]] = {}
        paths, directories = [], [self.files.boundary]
        for directory in directories:
            entries = self.files.list_visible_entries(directory)
            for name, kind in () if isinstance(entries, ReadError) else entries.items():
                if kind == "directory" and name not in (".git", "node_modules", ".standardization"):
                    directories.append(join_path(directory, name))
                elif kind == "file" and (
                    is_doc(name) or name.endswith(("plugin.json", "marketplace.json", "openai.yaml"))
                ):
                    paths.append(join_path(directory, name))
        for path in paths:
            if isinstance(content := self.files.read(path), bytes):
                for word in {b"".join(groups) for groups in _NAME_USE.findall(content)}:
                    index.setdefault(word, []).append(path)
        return index

    def find_referrers(self, name: str) -> list[str]:
        """Return the files that may refer to a skill by `name`."""
        return self._referrers_by_name.get(name.encode(errors="surrogateescape"), [])

    def read_base_file(self, path: str) -> bytes | None:
        """Return the content of `path` before the changes, or None if it is new or there is no base commit."""
        content = self.base_files.read(path) if self.base_files else None
        return content if isinstance(content, bytes) else None

    def has_changes(self, directory: str) -> bool:
        return any(is_under(path, directory) for path in self.changed_paths)

    @cached_property
    def base_skill_names(self) -> dict[str, str]:
        """The directory of each changed skill by the names that it had before the changes."""
        return {
            name: get_parent(path)
            for path in sorted(self.changed_paths)
            if get_base_name(path) == ENTRY_FILE and (content := self.read_base_file(path)) is not None
            for name in (*scan_skill_names(content), normalize_skill_name(get_base_name(get_parent(path))))
        }

    def find_base_skill(self, name: str) -> str | None:
        return self.base_skill_names.get(normalize_skill_name(name))

    def find_skills_with_name(self, directory: str, name_key: str) -> list[str]:
        """Return the skills directly in `directory` that may have the normalized name `name_key`."""
        if directory not in self._directories_by_name:
            index = self._directories_by_name[directory] = {}
            entries = self.files.list_entries(directory)
            for name, kind in () if isinstance(entries, ReadError) else entries.items():
                entry_path = join_path(directory, f"{name}/{ENTRY_FILE}")
                if kind == "directory" and self.files.lookup(entry_path) == (ENTRY_FILE, "file"):
                    content = self.files.read(entry_path)
                    for key in () if isinstance(content, ReadError) else scan_skill_names(content):
                        index.setdefault(key, []).append(get_parent(entry_path))
        return self._directories_by_name[directory].get(name_key, [])

    @cached_property
    def _parent_directories(self) -> list[str]:
        return sorted({get_parent(location.directory) for location in self.locations})

    def find_all_with_name(self, name_key: str) -> list[str]:
        """Return the skills of the whole project that may have the normalized name `name_key`."""
        return [skill for parent in self._parent_directories for skill in self.find_skills_with_name(parent, name_key)]

    @cached_property
    def _link_targets(self) -> dict[SkillLocation, bytes]:
        """For each skill, the concatenated link targets that contain a directory."""
        targets = {}
        for location in self.locations:
            skill = SkillFiles(self.files, location.directory)
            docs = filter(None, map(skill.read_document, filter(is_doc, skill.files)))
            targets[location] = b" ".join(match for doc in docs for match in _LINK_TARGET.findall(doc.data))
        return targets

    def find_linking_skills(self, directory: str) -> list[SkillLocation]:
        """Return the other skills that may link to a file in the skill `directory`."""
        search_text = f"{get_base_name(directory) or self.files.name}/".encode(errors="surrogateescape")
        return [
            location
            for location, targets in self._link_targets.items()
            if location.directory != directory
            and (search_text in targets or (targets and is_under(location.directory, directory)))
        ]


class OverlayRepository(Repository):
    """The repository `base` with `pending_files` applied in memory. It reuses the name index of `base`."""

    files: OverlayFileSystem

    def __init__(self, base: Repository, pending_files: PendingFiles | None = None) -> None:
        super().__init__(OverlayFileSystem(base.files))
        self.base_files, self.changed_paths = base.base_files, base.changed_paths
        self._base = base
        self.update(pending_files or {})

    @cached_property
    def locations(self) -> list[SkillLocation]:
        return self._base.locations

    def find_in_project(self, name: str) -> list[str]:
        key = normalize_skill_name(name)
        pending_skills = (skill for index in self._directories_by_name.values() for skill in index.get(key, ()))
        return sorted({*self._base.find_in_project(name), *pending_skills})

    def find_similar_names(self, name: str) -> list[str]:
        return self._base.find_similar_names(name)

    def update(self, pending_files: PendingFiles) -> None:
        self.files.update(pending_files)
        self._markers_by_directory.clear()
        self._nearest_skills.clear()
        for path, pending_file in pending_files.items():
            self._listing_indexes.pop(path, None)
            if pending_file and get_base_name(path) == ENTRY_FILE and (directory := get_parent(path)):
                index = self._directories_by_name.setdefault(get_parent(directory), {})
                for key in scan_skill_names(pending_file.content):
                    index.setdefault(key, []).append(directory)

    def find_skills_with_name(self, directory: str, name_key: str) -> list[str]:
        pending_skills = self._directories_by_name.get(directory, {}).get(name_key, ())
        return sorted({*self._base.find_skills_with_name(directory, name_key), *pending_skills})
