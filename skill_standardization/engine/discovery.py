"""Find every skill under the paths that the user specifies."""

from collections.abc import Iterable

from skill_standardization import data
from skill_standardization.config.loader import CONFIG_FILE
from skill_standardization.config.settings import Config
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    ENTRY_FILE,
    EntryKind,
    SkillLocation,
    get_base_name,
    get_parent,
    join_path,
    list_ancestors,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import OUTSIDE, ReadError
from skill_standardization.core.results import NotChecked, make_outside_symlink_entry
from skill_standardization.filesystem.base import Entries, FileSystem
from skill_standardization.model.manifest import MANIFEST_NAMES, is_manifest
from skill_standardization.parsers.frontmatter import find_block
from skill_standardization.parsers.source import Source

_KEY = compile_lazily(rb"(?m)^(\w+):")


class Discovery:
    def __init__(self, files: FileSystem, config: Config) -> None:
        self.files = files
        self.config = config
        self.locations: set[SkillLocation] = set()
        self.not_checked: set[NotChecked] = set()
        self._visited: set[str] = set()

    def add(self, path: str) -> bool:
        """Add the skills that `path` selects. Return False if `path` is a directory without a skill."""
        entry = self.files.lookup(path)
        if entry and entry[1] == "directory":
            path = join_path(get_parent(path), entry[0])
            if self._walk(path):
                return True
        if entry and self._is_manifest(path, entry[1]):
            self.locations.add(SkillLocation(path, ""))
        owner = self.find_owner(path)
        if owner is None and entry and entry[1] == "link":
            self._add_symlink(path, [])
        if owner and not self.config.excludes_skill(owner.entry_path):
            self._add_skill(owner)
        return owner is not None or entry is None or entry[1] != "directory"

    def find_owner(self, path: str) -> SkillLocation | None:
        """Return the innermost skill that contains `path`, which need not exist."""
        variant = None
        while path and path != self.files.boundary:
            path = get_parent(path)
            entries = self.files.list_entries(path)
            if not isinstance(entries, ReadError):
                if ENTRY_FILE in entries:
                    return SkillLocation(path)
                variant = self._find_case_variant(path, entries) or variant
        return variant

    def _walk(self, start: str) -> bool:
        previous_count = len(self.locations)
        skipped_names = (".git", ".standardization", *data.load("vocabulary")["junk-folders"])
        owner = self.find_owner(start)
        # Walk breadth first, so that a directory is reached directly before it is reached through a symlink.
        pending = [(start, owner is not None)]
        for directory, in_skill in pending:
            if directory in self._visited or (directory != start and self.config.excludes_skill(directory + "/")):
                continue
            self._visited.add(directory)
            entries = self.files.list_visible_entries(directory)
            if isinstance(entries, ReadError):
                if not in_skill:
                    self.not_checked.add(
                        NotChecked(directory, Message("the directory {reason}", reason=entries.reason))
                    )
                continue
            reads_tree_config = not (self.config.options.config or self.config.options.untrusted)
            if CONFIG_FILE in entries and directory not in (start, self.config.base) and reads_tree_config:
                reason = Message("this configuration applies only if you audit its directory or pass it with --config")
                self.not_checked.add(NotChecked(join_path(directory, CONFIG_FILE), reason))
            if ENTRY_FILE in entries or self._is_entry_file_self_ignored(directory, entries):
                location: SkillLocation | None = SkillLocation(directory)
            else:
                location = None if in_skill else self._find_case_variant(directory, entries)
            if location:
                in_skill = True
                if directory == start or not self.config.excludes_skill(location.entry_path):
                    self._add_skill(location)
            for name, kind in entries.items():
                if name in MANIFEST_NAMES and self._is_manifest(join_path(directory, name), kind):
                    self.locations.add(SkillLocation(join_path(directory, name), ""))
                elif kind == "directory" and name not in skipped_names:
                    pending.append((join_path(directory, name), in_skill))
                elif kind == "directory" and name in ("node_modules", ".venv") and not in_skill:
                    reason = Message("installed dependencies are searched only if you pass their directory as a path")
                    self.not_checked.add(NotChecked(join_path(directory, name), reason))
                elif kind == "link" and name != ENTRY_FILE and name not in skipped_names:
                    self._add_symlink(join_path(directory, name), pending, in_skill)
        if len(self.locations) > previous_count:
            return True
        # The skills under `start` may have been found through another path.
        walked_directories = {directory for directory, _ in pending}
        return any(not walked_directories.isdisjoint(list_ancestors(location.directory)) for location in self.locations)

    def _is_manifest(self, path: str, kind: EntryKind) -> bool:
        is_candidate = kind != "directory" and get_base_name(path) in MANIFEST_NAMES
        return is_candidate and not self.config.excludes(path) and is_manifest(self.files, path)

    def _is_entry_file_self_ignored(self, directory: str, visible_entries: Entries) -> bool:
        """Return whether a skill outside git lists its own `SKILL.md` in its own `.gitignore`."""
        entries = self.files.list_entries(directory) if self.files.ships_ignored_files else visible_entries
        return not isinstance(entries, ReadError) and ENTRY_FILE in entries and ".gitignore" in entries

    def _add_skill(self, location: SkillLocation) -> None:
        self.locations.add(location)
        is_symlink = self.files.lookup(location.entry_path) == (ENTRY_FILE, "link")
        target = self.files.follow(location.entry_path) if is_symlink else None
        if isinstance(target, str) and get_base_name(target) == ENTRY_FILE and not self.config.excludes_skill(target):
            self.locations.add(SkillLocation(get_parent(target)))

    def _add_symlink(self, link: str, pending: list[tuple[str, bool]], in_skill: bool = False) -> None:
        if self.config.excludes_skill(link + "/"):
            return
        target = self.files.follow(link)
        if isinstance(target, str):
            if (entry := self.files.lookup(target)) and entry[1] == "directory":
                pending.append((target, self.find_owner(target) is not None))
        elif target == OUTSIDE:
            self.not_checked.add(make_outside_symlink_entry(link))
        elif not in_skill and get_base_name(get_parent(link)) == "skills" and "." not in get_base_name(link):
            self.locations.add(SkillLocation(link))

    def _find_case_variant(self, directory: str, entries: Entries) -> SkillLocation | None:
        for name, kind in entries.items():
            if len(name) == len(ENTRY_FILE) and name.upper() == ENTRY_FILE.upper() and kind == "file":
                content = self.files.read(join_path(directory, name))
                if isinstance(content, ReadError) or not (block := find_block(Source(name, name, content))):
                    continue
                keys = _KEY.findall(content, block.opener, block.end)
                # A documentation page named `skill.md` has a `title` instead.
                if b"name" in keys or (b"description" in keys and b"title" not in keys):
                    return SkillLocation(directory, name)
        return None


def discover(
    files: FileSystem, config: Config, paths: Iterable[str]
) -> tuple[list[SkillLocation], set[NotChecked], list[str]]:
    """Return the skills under `paths`, the paths that were not searched, and the directories without a skill."""
    discovery = Discovery(files, config)
    empty_directories = [path for path in dict.fromkeys(paths) if not discovery.add(path)]
    return sorted(discovery.locations), discovery.not_checked, empty_directories
