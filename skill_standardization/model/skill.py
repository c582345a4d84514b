"""A skill: its entry file, docs and scripts, parsed on first use."""

from skill_standardization.core.caching import cached_property
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    ENTRY_FILE,
    SkillLocation,
    get_base_name,
    get_parent,
    is_under,
    list_ancestors,
)
from skill_standardization.core.read_errors import ReadError
from skill_standardization.core.settings import Settings
from skill_standardization.model.manifest_formats import Listing
from skill_standardization.model.memo import memoize
from skill_standardization.model.repository import PLUGIN_MARKERS, Repository
from skill_standardization.model.siblings import Siblings
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES, SkillFiles, is_doc
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.frontmatter import Frontmatter
from skill_standardization.parsers.mentions import Mention, find_mentions
from skill_standardization.parsers.meta_json import META_FILE, MetaJson
from skill_standardization.parsers.source import Source


class Skill(SkillFiles):
    def __init__(self, repository: Repository, location: SkillLocation, settings: Settings) -> None:
        super().__init__(repository.files, location.directory)
        self.repository = repository
        self.location = location
        self.folder_name = get_base_name(self.directory) or repository.files.name
        self.settings = settings
        self.entry_name = location.entry_name
        self.entry_path = location.entry_path
        self.is_named = False
        """Whether the user gave the skill's own directory as a path."""

    @property
    @memoize
    def siblings(self) -> Siblings:
        return Siblings(self.repository, self)

    @cached_property
    def entry_target(self) -> str | None:
        """The target of the entry file, if it is a symlink to a file outside the skill."""
        target = self.file_system.follow(self.entry_path) if self.files.get(self.entry_name) == "link" else None
        return target if isinstance(target, str) and not is_under(target, self.directory) else None

    @cached_property
    def is_alias(self) -> bool:
        """Whether the entry file is a symlink to another skill's entry file, which is audited there."""
        return self.entry_target is not None and get_base_name(self.entry_target) == ENTRY_FILE

    @cached_property
    def entry(self) -> Document | None:
        source = None if self.is_alias else self.read_source(self.entry_path)
        return source if isinstance(source, Document) else None

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return self.entry.frontmatter if self.entry else Frontmatter(Source(self.entry_path, self.entry_name, b""))

    @cached_property
    def meta(self) -> MetaJson:
        return MetaJson(self.bundled(META_FILE))

    @cached_property
    def name(self) -> str | None:
        value = self.frontmatter.string("name")
        return value.text.strip() if value else None

    @cached_property
    def doc_sources(self) -> list[Source]:
        """The entry file, then the other Markdown files except changelogs and licenses, in any encoding."""
        names = [self.entry_name, *(name for name in self.files if name != self.entry_name and is_doc(name))]
        return [] if self.is_alias else [source for name in names if (source := self.read_source(self.get_path(name)))]

    @cached_property
    def docs(self) -> list[Document]:
        return [source for source in self.doc_sources if isinstance(source, Document)]

    @cached_property
    def docs_in_place(self) -> list[Document]:
        """The docs that are not symlinks. The relative paths in a symlinked doc start at its target."""
        symlinked_docs = [doc for doc in self.docs if self.files.get(doc.name) == "link"]
        for doc in symlinked_docs:
            self.skip(doc.path, Message("it is a symlink, so its relative paths start at another directory"))
        return [doc for doc in self.docs if doc not in symlinked_docs]

    @cached_property
    def scripts(self) -> list[Source]:
        names = (name for name in self.files if name.endswith(SCRIPT_SUFFIXES))
        return [source for name in names if (source := self.read_source(self.get_path(name)))]

    @cached_property
    def docs_and_scripts(self) -> list[Source]:
        return [*self.docs, *self.scripts]

    def collect_read_errors(self) -> dict[str, ReadError]:
        """Read every doc and script, and return the errors by path."""
        readable_paths = {source.path for source in self.docs_and_scripts}
        return {path: error for path, error in self.read_errors.items() if path not in readable_paths}

    @memoize
    def list_mentions(self, source: Source) -> list[Mention]:
        return find_mentions(source)

    @cached_property
    def top_directories(self) -> set[str]:
        """The top-level directories that contain files."""
        return {name.partition("/")[0] for name in self.files if "/" in name}

    @cached_property
    def files_by_directory(self) -> dict[str, list[str]]:
        return group_by(self.files, get_parent)

    @cached_property
    def directories(self) -> set[str]:
        """The directories that contain files at any depth, and "" for the skill's root."""
        return {ancestor for directory in self.files_by_directory for ancestor in list_ancestors(directory)}

    @cached_property
    def files_by_base_name(self) -> dict[str, list[str]]:
        """The file names, keyed by their base name in lower case."""
        return group_by(self.files, lambda name: get_base_name(name).lower())

    @cached_property
    def ancestors(self) -> list[str]:
        """The directories above the skill that it may access, nearest first."""
        return list(filter(self.file_system.can_access, list_ancestors(self.directory)[1:]))

    @cached_property
    def enclosing_skill(self) -> str | None:
        if not self.ancestors:
            return None
        return self.file_system.record(self.repository.find_nearest_skill, self.ancestors[0])

    @property
    def has_arbitrary_directory_name(self) -> bool:
        """Whether the skill is the root of a repository or an archive, whose copies can have any name."""
        is_archive_root = not self.directory and self.repository.files.is_archive
        return is_archive_root or self.file_system.exists(self.get_path(".git"))

    @property
    def is_nested(self) -> bool:
        return self.enclosing_skill is not None

    def read_listing(self, path: str, directory: str) -> Listing:
        """Return what the manifest `path` states about `directory`, which is nothing if `path` is not a file."""
        located = self.file_system.locate(path)
        if located is None or located.kind != "file" or located.actual_case_path != path:
            return Listing()
        return self.file_system.record(self.repository.get_listing, located.real_path, path, directory)

    @cached_property
    def plugin_root(self) -> str | None:
        """The nearest directory that has a plugin manifest or is the source of a marketplace entry."""
        markers = list(filter(self.file_system.exists, map(self.get_path, PLUGIN_MARKERS)))
        if self.ancestors:
            markers += self.file_system.record(self.repository.find_plugin_markers, self.ancestors[0])
        roots = []
        for path in markers:
            roots.append(self.read_listing(f"{path}/marketplace.json", self.directory).plugin_root)
            roots.append(get_parent(path) if self.file_system.exists(f"{path}/plugin.json") else None)
        return max((root for root in roots if root is not None), key=len, default=None)
