"""Decide what a `SKILL.md` is for. Only an installed skill must satisfy the hosts."""

from enum import StrEnum
from functools import lru_cache

from skill_standardization.core.paths import ENTRY_FILE, get_parent, join_path, make_relative
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import is_template_path

_FIXTURE_DIRECTORY = compile_lazily(
    r"(?i)(?:^|/)(?:[\w.-]*fixtures?_*|_*tests?_*|test[-_]?(?:data|cases)|_*snapshots_*|e2e|evals?|golden|sandbox)/"
)
_TEMPLATE_DIRECTORY = compile_lazily(
    r"(?i)(?:^|/)(?:[_.]?(?:skill[-_])?templates?|boilerplate|skeletons?|scaffolds?|[^/]*\{\{[^/]*)/"
)
_HOST_DIRECTORY = compile_lazily(r"^(?:[^/]+/)*?\.[\w-]+/skills?/[^/]+/$")
_LANGUAGE = r"(?:zh|ja|ko|es|fr|de|pt|ru|it|tr|vi|id|th|ar|hi|pl|uk|nl)(?:[-_][A-Za-z]{2,4})?"
_LANGUAGE_DIRECTORY = compile_lazily(
    rf"(?:^|/)(?:(?:docs?|i18n|locales?|translations?)/{_LANGUAGE}|(?:i18n|translations?)/[^/]+)/"
)
_ARCHIVE_DIRECTORY = compile_lazily(
    r"(?i)(?:^|/)[_.]?(?:archived?|deprecated|retired|backups?|trash|disabled)(?:[-_]skills)?/"
)
_BUILD_DIRECTORY = compile_lazily(r"(?:^|/)(?:dist|build|out|generated|\.generated)/")
_FRAGMENT_DIRECTORY = compile_lazily(r"(?i)(?:^|/)_?(?:variants?|overlays?|overrides|fragments?|partials?|patches)/")


class Role(StrEnum):
    INSTALLED = "installed"
    FIXTURE = "fixture"
    TEMPLATE = "template"
    COPY = "copy"
    """A translation or a generated copy of another skill."""
    ARCHIVED = "archived"
    FRAGMENT = "fragment"
    """A part that a build merges into another skill."""
    SUBDOCUMENT = "sub-document"
    """A document that the enclosing skill reads by its path. The agent follows it, but no host needs to load it."""


@memoize
def get_role(skill: Skill) -> Role:
    if skill.is_named:
        return Role.INSTALLED
    role = _infer_role(skill)
    return Role.INSTALLED if role is Role.INSTALLED or _is_distributed(skill) else role


def _infer_role(skill: Skill) -> Role:
    """Only the path below the boundary counts, so the role does not depend on the working directory."""
    path = make_relative(skill.directory, skill.repository.files.boundary) + "/"
    parent_path = get_parent(path[:-1]) + "/"
    # In `skills/testing/name`, the directory between is a category.
    outer_path, separator, _ = f"/{parent_path}".rpartition("/skills/")
    scope_path = f"{outer_path}/" if separator and not skill.is_nested else parent_path
    if role := _infer_parent_role(parent_path, scope_path):
        return role
    if skill.location.is_manifest:
        return Role.TEMPLATE if _TEMPLATE_DIRECTORY.search(scope_path) or _is_in_sample(skill) else Role.INSTALLED
    if _is_in_sample(skill) or (
        _TEMPLATE_DIRECTORY.search(scope_path if separator else path) and not _HOST_DIRECTORY.match(path)
    ):
        return Role.TEMPLATE
    if skill.folder_name.lower().strip("_.") in ("template", "skill-template") and skill.name != skill.folder_name:
        return Role.TEMPLATE
    if skill.is_nested:
        return Role.SUBDOCUMENT if _is_read_by_parent(skill) else Role.INSTALLED
    has_no_frontmatter = skill.entry is not None and skill.frontmatter.block is None
    if has_no_frontmatter and _FRAGMENT_DIRECTORY.search(parent_path) and _has_original(skill):
        return Role.FRAGMENT
    is_derived = _LANGUAGE_DIRECTORY.search(path) or _BUILD_DIRECTORY.search(scope_path)
    return Role.COPY if is_derived and _has_original(skill) else Role.INSTALLED


@lru_cache(maxsize=256)
def _infer_parent_role(parent_path: str, scope_path: str) -> Role | None:
    """Return the role that a directory gives every skill in it, if any."""
    if _FIXTURE_DIRECTORY.search(scope_path) or "fixture" in parent_path.lower():
        return Role.FIXTURE
    return Role.ARCHIVED if _ARCHIVE_DIRECTORY.search(parent_path) else None


def _is_in_sample(skill: Skill) -> bool:
    """Return whether another skill ships `skill` among its assets, templates or examples."""
    if skill.enclosing_skill is None:
        return False
    path = make_relative(get_parent(skill.directory), skill.enclosing_skill) + "/"
    return is_template_path(path) or path.startswith(("examples/", "example/"))


def _is_read_by_parent(skill: Skill) -> bool:
    """Return whether the enclosing skill's entry file names the path, or the directory, of `skill`."""
    parent = skill.enclosing_skill or ""
    source = skill.read_source(join_path(parent, ENTRY_FILE))
    name = make_relative(skill.directory, parent)
    needles = f"{name}/", f"{name}`", f"{get_parent(name)}/" if "/" in name else f"/{ENTRY_FILE}"
    return source is not None and any(needle.encode(errors="surrogateescape") in source.data for needle in needles)


def _has_original(skill: Skill) -> bool:
    """Return whether a skill with the same directory name, and a shorter path, exists elsewhere in the project."""
    depth = skill.directory.count("/")
    return any(path.count("/") < depth for path in skill.siblings.find_in_project(skill.folder_name))


def _is_distributed(skill: Skill) -> bool:
    """Return whether a manifest above `skill` lists its path."""
    for ancestor in () if skill.location.is_manifest else skill.ancestors:
        needle = f'"./{make_relative(skill.directory, ancestor)}'.encode(errors="surrogateescape")
        for name in (".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", ".codex-plugin/plugin.json"):
            path = join_path(ancestor, name)
            source = skill.read_source(path) if skill.file_system.exists(path) else None
            if source and (needle + b'"' in source.data or needle + b'/"' in source.data):
                return True
    return False
