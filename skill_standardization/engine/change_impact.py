"""Find the skills that a set of changed paths can affect."""

from skill_standardization.config.loader import CONFIG_FILE
from skill_standardization.core.paths import (
    ENTRY_FILE,
    SkillLocation,
    fold_case,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    list_ancestors,
    normalize_path,
    normalize_skill_name,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import open_skill, run_checks
from skill_standardization.model.manifest import MANIFEST_NAMES, Manifest
from skill_standardization.model.repository import PLUGIN_MARKERS, scan_skill_names
from skill_standardization.state.waiver_file import WAIVER_FILE

_MAX_SEARCH_TERMS = 100
_UNESCAPED_RUN = compile_lazily(rb"[a-z0-9-]+")


def _get_search_term(path: str) -> bytes:
    """Return a substring of every reference to `path`, even one that escapes characters or omits the extension."""
    name = get_base_name(get_parent(path) if get_base_name(path) == ENTRY_FILE else path)
    stem = name.rpartition(".")[0] or name
    return max(_UNESCAPED_RUN.findall(stem.encode(errors="replace").lower()), key=len, default=b"")


def _contains_symlink(project: Project, root: str) -> bool:
    directories = [root]
    for directory in directories:
        entries = project.files.list_visible_entries(directory)
        if isinstance(entries, ReadError) or "link" in entries.values():
            return True
        directories += [join_path(directory, name) for name, kind in entries.items() if kind == "directory"]
    return False


def may_affect_manifest(project: Project, manifest: Manifest, changed: set[str]) -> bool:
    """Return False if `changed` has only edits of documents that `manifest` cannot reach, as most commits do."""
    return any(
        is_under(path, manifest.root)
        or not path.endswith(".md")
        or not (
            project.files.lookup(path) and project.repository.base_files and project.repository.base_files.lookup(path)
        )
        for path in changed
    ) or _contains_symlink(project, manifest.root)


def find_affected_skills(project: Project, locations: list[SkillLocation], changed: set[str]) -> list[SkillLocation]:
    """Return the `locations` that contain a path in `changed`, or whose checks access one."""
    config_names = (CONFIG_FILE, "pyproject.toml") if project.config.values else (CONFIG_FILE,)
    schema_names = [entry["schema"] for entry in project.config.values.get("house-rules", ()) if "schema" in entry]
    config_paths = (normalize_path(join_path(project.config.base, name)) for name in (*config_names, *schema_names))
    if changed & {WAIVER_FILE, *config_paths}:
        return locations
    directories = {location.directory for location in locations}
    owners = {next(filter(directories.__contains__, list_ancestors(path)), None) for path in changed}
    # A changed symlink, submodule or `.gitignore` affects every skill below it.
    containers = changed | {get_parent(path) for path in changed if get_base_name(path) == ".gitignore"}
    # A link can refer to a directory, which is removed with its last file.
    removed = {path for file in changed for path in list_ancestors(file) if not project.files.lookup(path)}
    removed_suffixes = {"/".join(path.split("/")[-2:]) for path in removed}
    folded_paths = set(map(fold_case, changed | removed))
    search_terms = set(map(_get_search_term, changed | removed))
    entries = (project.files.read(path) for path in changed if get_base_name(path) == ENTRY_FILE)
    skill_names = {name for entry in entries if isinstance(entry, bytes) for name in scan_skill_names(entry)}

    entry_paths = [path for path in changed if get_base_name(path) in (ENTRY_FILE, *MANIFEST_NAMES)]
    old_names = project.repository.base_skill_names
    search_terms.update(map(_get_search_term, old_names))
    changes_manifest = any(get_base_name(path) in MANIFEST_NAMES for path in changed)

    def depends_on_change(location: SkillLocation) -> bool:
        skill = open_skill(project.repository, project.config, location)
        may_depend = (
            len(search_terms) > _MAX_SEARCH_TERMS
            or (isinstance(skill, Manifest) and may_affect_manifest(project, skill, changed))
            or changes_manifest
            or "link" in skill.files.values()
            or (skill.entry is not None and not skill_names.isdisjoint(scan_skill_names(skill.entry.data)))
            or (skill.is_nested and not owners.isdisjoint(skill.ancestors))
            or any(term in source.lower_case for source in skill.docs_and_scripts for term in search_terms)
        )
        if not may_depend:
            return False
        run_checks(skill, project.config, offer_fixes=False)
        # The target of a dangling symlink is recorded only in the read error.
        if any(suffix in error.target for error in skill.read_errors.values() for suffix in removed_suffixes):
            return True
        return any(map(is_affected_call, skill.file_system.access_log))

    def is_affected_call(call: tuple[str, ...]) -> bool:
        method_name, argument = call[:2]
        if method_name == "find_in_project":
            return normalize_skill_name(argument) in {*skill_names, *old_names}
        if method_name == "has_changes":
            return project.repository.has_changes(argument)
        if method_name in ("find_plugin_markers", "find_nearest_skill"):
            names = PLUGIN_MARKERS if method_name == "find_plugin_markers" else (ENTRY_FILE,)
            paths = (join_path(path, name) for path in list_ancestors(argument) for name in names)
            return not folded_paths.isdisjoint(map(fold_case, paths))
        return fold_case(argument) in folded_paths

    def has_changed_directory(location: SkillLocation) -> bool:
        """A manifest lists or counts the skills and plugins under its root, which is at most two levels up."""
        root = get_parent(get_parent(location.directory))
        return location.is_manifest and any(is_under(path, root) for path in entry_paths)

    return [
        location
        for location in locations
        if location.directory in owners
        or not containers.isdisjoint(list_ancestors(location.directory))
        or has_changed_directory(location)
        or (changed and depends_on_change(location))
    ]
