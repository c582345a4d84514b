"""Decide whether a path is a skill or a plugin, and find its name and version."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

from skill_standardization.analysis.contract.changelog import find_latest_entry
from skill_standardization.commands.bump.manifests import find_plugin_manifests
from skill_standardization.commands.bump.versions import list_frontmatter_versions
from skill_standardization.core.errors import RefusedError, UsageError
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import SkillLocation, get_base_name, join_path, list_ancestors
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.engine.jobs import list_outermost_skills
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import open_skill
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.manifest_formats import list_locations
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.meta_json import META_FILE

_FILE_NAME = compile_lazily(r"\w[\w.-]{0,127}$")
_UNSAFE_CHARACTERS = compile_lazily(r"[^\w.+-]+")


class Target(NamedTuple):
    project: Project
    root: str
    name: str
    """The archive's top directory."""
    skills: list[Skill]
    """Without the skills that are nested in them."""
    manifests: list[Manifest]
    """The plugin manifests of `root`."""
    is_plugin: bool


def build_target(project: Project, root: str, locations: list[SkillLocation]) -> Target:
    """Return the plugin at `root`, or else the only skill among `locations`."""
    open_unit = partial(open_skill, project.repository, project.config)
    skills = list(map(open_unit, list_outermost_skills(locations)))
    units = (open_unit(location) for location in locations if location.is_manifest)
    manifests = [
        unit for unit in units if isinstance(unit, Manifest) and unit.format.kind == "plugin" and unit.root == root
    ]
    is_plugin = bool(manifests) or any(skill.plugin_root == root for skill in skills)
    if not is_plugin:
        if len(skills) != 1:
            message = Message(
                "{path} is not a plugin and contains {count} skills; expected a plugin or one skill.",
                path=project.get_display_path(root),
                count=len(skills),
            )
            raise UsageError(message)
        root = skills[0].directory
    names = [manifest.document.root.get_text("name") for manifest in manifests]
    names += [skill.name or "" for skill in skills if skill.directory == root]
    name = next(filter(_FILE_NAME.match, names), get_base_name(root) or project.files.name)
    return Target(project, root, name, skills, manifests, is_plugin)


def _list_skill_versions(skill: Skill, is_only_skill: bool) -> list[tuple[str, str]]:
    """Return each version that `skill` declares, after the path of its file."""
    versions = [(skill.entry_path, value.text) for value in list_frontmatter_versions(skill)]
    versions.append((skill.get_path(META_FILE), skill.meta.get_string("version") or ""))
    if entry := find_latest_entry(skill):
        versions.append((entry.version_span.path, entry.version))
    nodes = find_plugin_manifests(skill).version_nodes if is_only_skill else []
    return versions + [(node.span.path, node.text) for node in nodes]


def _list_plugin_versions(target: Target) -> Iterator[tuple[str, str]]:
    for manifest in target.manifests:
        yield manifest.entry_path, manifest.document.root.get_text("version")
    for unit in (*target.manifests, *target.skills)[:1]:
        for ancestor, location in product(list_ancestors(target.root), list_locations("marketplace")):
            listing = unit.read_listing(path := join_path(ancestor, location), target.root)
            if listing.plugin_root == target.root:
                yield path, listing.version


def _require_one_version(project: Project, declarations: Iterable[tuple[str, str]]) -> str | None:
    versions = dict.fromkeys((path, text.strip().removeprefix("v")) for path, text in declarations if text.strip())
    if len({version for _, version in versions}) > 1:
        items = (
            Message("{version} in {path}", version=format_code(version), path=project.get_display_path(path))
            for path, version in versions
        )
        raise RefusedError(Message("Cannot pack, since the versions differ: {versions}.", versions=format_list(items)))
    return next((version for _, version in versions), None)


def find_version(target: Target, expected_version: str | None) -> str | None:
    """Return the version of `target`. Raises RefusedError unless all of its declarations agree.

    The skills of a plugin that has several may each have a version of their own.
    """
    is_only_skill = len(target.skills) == 1
    versions = [
        _require_one_version(target.project, _list_skill_versions(skill, is_only_skill)) for skill in target.skills
    ]
    version = _require_one_version(target.project, _list_plugin_versions(target)) if target.is_plugin else None
    version = version or (versions[0] if is_only_skill else None)
    if expected_version is not None and version != expected_version.removeprefix("v"):
        values = {
            "actual": format_code(version) if version else Message("none"),
            "expected": format_code(expected_version),
        }
        raise RefusedError(Message("Cannot pack: the version is {actual}, expected {expected}.", **values))
    return version


def format_file_name(name: str, version: str | None) -> str:
    return f"{name}-{_UNSAFE_CHARACTERS.sub('-', version)}.zip" if version else f"{name}.zip"
