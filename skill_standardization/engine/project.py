"""Group the paths that the user specifies by project, and open each project."""

import os
from collections.abc import Sequence
from itertools import islice

from skill_standardization.config.loader import CONFIG_FILE, find_committed_config, parse_config, read_config
from skill_standardization.config.options import Options
from skill_standardization.config.settings import Config
from skill_standardization.core.caching import cached_property
from skill_standardization.core.errors import ConfigError, UsageError
from skill_standardization.core.findings import Finding
from skill_standardization.core.grouping import group_by
from skill_standardization.core.language import apply_language_setting
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import (
    ENTRY_FILE,
    SkillLocation,
    get_base_name,
    is_under,
    join_path,
    list_ancestors,
    make_relative,
    normalize_path,
)
from skill_standardization.core.read_errors import MISSING
from skill_standardization.engine.discovery import discover
from skill_standardization.engine.roots import ProjectRoot, locate_root, locate_working_root
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.native_paths import contains_entry, iter_ancestors, make_project_path
from skill_standardization.model.repository import Repository
from skill_standardization.state.waiver_file import Waiver, normalize_waiver_path, read_waivers


class Project:
    def __init__(self, files: FileSystem, config: Config, root: str, scope: tuple[str, str] = ("", "")) -> None:
        self.files = files
        self.config = config
        self.root = root
        """An absolute path."""
        self.scope = scope
        """The boundary and the symlink boundary, relative to the root."""
        self.audited_roots = [root]
        """The roots of all projects in this run."""
        self._display_root = make_display_path(root)
        self._display_paths: dict[str, str] = {}
        self.discovered: dict[str, list[SkillLocation]] = {}
        """The skills and manifests under each directory that has been searched."""
        self.repository = Repository(files, self._discover)
        self.uses_cache = config.options.cache and not files.is_archive
        self.cache_rows: dict[str, tuple[str, str, str]] | None = None
        """Replaces the cache file, if set."""

    def use_memory_cache(self) -> None:
        self.uses_cache, self.cache_rows = True, {}

    def _discover(self, directory: str) -> list[SkillLocation]:
        if directory not in self.discovered:
            self.discovered[directory] = discover(self.files, self.config, [directory])[0]
        return self.discovered[directory]

    def get_display_path(self, path: str) -> str:
        """Convert the project-relative `path` to a path relative to the working directory."""
        if self._display_root.endswith("..") or path.startswith(".."):
            if path not in self._display_paths:
                self._display_paths[path] = make_display_path(os.path.join(self.root, path))
            return self._display_paths[path]
        return (path or ".") if self._display_root == "." else join_path(self._display_root, path)

    @cached_property
    def waivers(self) -> list[Waiver]:
        return read_waivers(self.files) if self.config.options.waivers else []

    @cached_property
    def _waivers_by_skill(self) -> dict[str, list[Waiver]]:
        return group_by(self.waivers, lambda waiver: normalize_waiver_path(waiver.skill))

    def get_waivers(self, directory: str) -> list[Waiver]:
        """Return the waivers of the skill or manifest `directory`, or those that it had before it was moved there."""
        key = normalize_waiver_path(directory)
        if key in self._waivers_by_skill or not self.waivers:
            return self._waivers_by_skill.get(key, [])
        candidates = self._removed_by_base_name.get(get_base_name(key), [])
        old = max(candidates, key=lambda path: len(set(path.split("/")) & set(key.split("/"))), default=None)
        return [
            waiver._replace(
                skill=directory, path=normalize_path(join_path(directory, make_relative(waiver.path, waiver.skill)))
            )
            for waiver in (self._waivers_by_skill[old] if old else ())
        ]

    def is_removed(self, directory: str) -> bool:
        """Return whether the project has no skill or manifest `directory`."""
        if not is_under(directory, ""):
            return False
        entry = self.files.lookup(directory)
        return not (entry and (entry[1] != "directory" or self.files.lookup(join_path(directory, ENTRY_FILE))))

    @cached_property
    def _removed_by_base_name(self) -> dict[str, list[str]]:
        return group_by(filter(self.is_removed, self._waivers_by_skill), get_base_name)

    @property
    def disk_root(self) -> str:
        """The root, for a command that writes. Raises UsageError for an archive."""
        if not os.path.isdir(self.root):
            message = Message("{path} is an archive, which can only be audited and inspected.", path=self._display_root)
            raise UsageError(message)
        return self.root

    def make_display_finding(self, finding: Finding) -> Finding:
        if self.files.is_archive or not is_under(finding.path, ""):
            finding = finding.remove_fix()
        edits = tuple(edit._replace(path=self.get_display_path(edit.path)) for edit in finding.edits)
        skill, path = self.get_display_path(finding.skill), self.get_display_path(finding.path)
        return finding._replace(skill=skill, path=path, edits=edits)

    def reopen(self) -> "Project":
        """Return the same project with an empty file system cache, so that it reads the disk again."""
        files = DiskFileSystem(self.root, self.config.options.follow_links, *self.scope)
        project = Project(files, self.config, self.root, self.scope)
        project.audited_roots = self.audited_roots
        project.uses_cache, project.cache_rows = self.uses_cache, self.cache_rows
        project.repository.base_files = self.repository.base_files
        project.repository.changed_paths = self.repository.changed_paths
        return project


def make_display_path(absolute_path: str) -> str:
    try:
        return os.path.relpath(absolute_path).replace(os.sep, "/")
    except ValueError:  # another drive
        return absolute_path.replace(os.sep, "/")


def get_project_argument(root: str) -> str | None:
    """Return `root` as a command-line argument, or None if it is the project of the working directory."""
    return None if locate_working_root().path == root else make_display_path(root)


def resolve_argument_path(path: str) -> str:
    """Return the absolute `path` with symlinks resolved, unless the last component is a symlink to a file."""
    if not os.path.lexists(path):
        raise UsageError(MISSING.describe(path))
    if os.path.isdir(path):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def open_projects(paths: Sequence[str], options: Options, *, writes: bool = False) -> list[tuple[Project, list[str]]]:
    """Return each project with those of `paths` that it contains, relative to its root.

    Unless the caller `writes`, a project has the files that `--staged` or a `--changed` range selects in git.
    """
    if options.untrusted:
        if writes:
            raise UsageError(Message("`untrusted` applies only to `audit` and `inspect`, which modify no file."))
        options = options._replace(waivers=False)
    roots: dict[str, ProjectRoot] = {}
    groups: dict[tuple[str, str | None], tuple[ProjectRoot, list[str]]] = {}
    archives = {}
    # A hook passes only the committed files, but must get the same verdict as an audit of the working directory.
    working_root = locate_working_root() if options.staged else None
    for path in paths or ["."]:
        path = os.path.abspath(path) if options.staged and not os.path.lexists(path) else resolve_argument_path(path)
        directory = path if os.path.isdir(path) else os.path.dirname(path)
        if _is_archive(path, options):
            archives[path] = _open_archive(path, options), [""]
            continue
        if directory not in roots:
            roots[directory] = locate_root(directory)
            if working_root and roots[directory].path == working_root.path:
                roots[directory] = working_root
        root = roots[directory]
        merged_root, start_paths = groups.get(root[:2], (root, []))
        start_paths.append(make_project_path(path, root.path))
        boundaries = (os.path.commonpath(pair) for pair in zip(merged_root[2:], root[2:], strict=True))
        groups[root[:2]] = ProjectRoot(root.path, root.config_file, *boundaries), start_paths
    projects = [(_open_project(root, options, writes), start_paths) for root, start_paths in groups.values()]
    for project, _ in projects:
        apply_language_setting(project.config.values.get("lang"))
    return [*archives.values(), *projects]


def open_project_at(directory: str, options: Options) -> Project:
    return _open_project(locate_root(directory), options, writes=True)


def _is_archive(path: str, options: Options) -> bool:
    """Return whether to open `path` as an archive. Not so if a skill bundles it, or if a hook passes it."""
    if options.staged or not path.lower().endswith((".zip", ".skill")) or os.path.isdir(path):
        return False
    return not any(contains_entry(parent, ENTRY_FILE) for parent in islice(iter_ancestors(path), 2, 4))


def _open_archive(path: str, options: Options) -> Project:
    """Open the archive at `path` with the configuration of its directory. Its content cannot configure the audit."""
    from skill_standardization.filesystem.archive import read_archive

    outer_config = open_project_at(os.path.dirname(path), options).config
    values = {key: value for key, value in outer_config.values.items() if key not in ("exclude", "overrides")}
    config = Config(
        values,
        options._replace(waivers=False, untrusted=True),
        "",
        outer_config.root,
        outer_config.is_in_skill,
        outer_config.path,
    )
    return Project(read_archive(path, make_display_path(path)), config, path)


def _open_git_file_system(root: str, options: Options) -> FileSystem | None:
    """Return the index or the commit that `options` selects, or None for the work tree."""
    if not contains_entry(root, ".git") or not (options.staged or options.changed):
        return None
    from skill_standardization.filesystem.git_changes import get_pre_commit_range, split_range
    from skill_standardization.filesystem.git_revision import GitFileSystem

    revision_range = split_range(options.changed) if options.changed else get_pre_commit_range()
    if revision_range:
        return GitFileSystem(root, revision_range[1])
    return GitFileSystem(root) if options.staged else None


def _open_project(root: ProjectRoot, options: Options, writes: bool) -> Project:
    scope = make_project_path(root.boundary, root.path), make_project_path(root.symlink_boundary, root.path)
    disk = DiskFileSystem(root.path, options.follow_links, *scope, uses_ignore_files=not options.untrusted)
    files = (None if writes else _open_git_file_system(root.path, options)) or disk
    return Project(files, _load_config(files, root, options), root.path, scope)


def _load_config(files: FileSystem, root: ProjectRoot, options: Options) -> Config:
    if options.untrusted and not options.config:
        return Config({}, options, root=root.path).validate()
    if not options.config and (entry := files.lookup(CONFIG_FILE)) and entry[0] != CONFIG_FILE:
        raise ConfigError(Message("{name} has the wrong letter case; rename it to skillstd.toml.", name=entry[0]))
    path, content = options.config or root.config_file, None
    if not options.config and not isinstance(files, DiskFileSystem):
        start = make_project_path(os.path.dirname(path), root.path) if path else ""
        name, content = find_committed_config(files, start)
        path = name and os.path.join(root.path, name)
    if path is None:
        if files.lookup(f".{CONFIG_FILE}"):
            raise ConfigError(Message(".skillstd.toml is not read; rename it to skillstd.toml."))
        return Config({}, options, root=root.path).validate()
    display_path = make_display_path(os.path.abspath(path))
    if content is None:
        content = read_config(display_path, None if options.config else root.path)
    directory = os.path.realpath(os.path.dirname(path))
    base = make_project_path(directory, root.path) if root.path in iter_ancestors(directory) else ""
    entry_paths = (join_path(ancestor, ENTRY_FILE) for ancestor in list_ancestors(base))
    is_in_skill = not options.config and any(map(files.lookup, entry_paths))
    config = Config(parse_config(display_path, content), options, base, root.path, is_in_skill, display_path)
    return config.validate(None if options.config else files)
