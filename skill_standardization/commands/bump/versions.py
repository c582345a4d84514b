"""Read, increment and write the version in a skill's frontmatter and `_meta.json`."""

from collections.abc import Iterable, Iterator

from skill_standardization.analysis.declarations import parse_version
from skill_standardization.core.changes import Edit
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.engine.fixes.apply import FixRefusedError
from skill_standardization.fixers.contract.declarations import set_meta
from skill_standardization.fixers.edits import insert_text
from skill_standardization.fixers.field_edits import add_to_metadata, quote_string, set_value
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.yaml import Value

LEVELS = ("major", "minor", "patch")

_VERSION = compile_lazily(r"(v?)([0-9]{1,9})\.([0-9]{1,9})\.([0-9]{1,9})")


def is_incrementable(version: str) -> bool:
    return _VERSION.fullmatch(version) is not None


def find_version_error(skill: Skill) -> Message | None:
    """Return why the version of `skill` cannot be incremented, or None if it can."""
    versions = _list_versions(skill)
    if not versions:
        return Message("the skill has no version")
    if invalid := next((format_code(version) for version in versions if not is_incrementable(version)), None):
        return Message("the version {version} is not in the form MAJOR.MINOR.PATCH, such as 1.0.0", version=invalid)
    if len({version.removeprefix("v") for version in versions}) > 1:
        listed = format_list(map(format_code, dict.fromkeys(versions)))
        return Message("the skill declares conflicting versions: {versions}", versions=listed)
    return None


def _list_frontmatter_versions(skill: Skill) -> list[Value]:
    metadata = skill.frontmatter.fields.get("metadata")
    fields = skill.frontmatter.fields.get("version"), metadata.value.get("version") if metadata else None
    return [field.value for field in fields if field and field.value.text.strip()]


def _list_versions(skill: Skill) -> list[str]:
    texts = *(value.text for value in _list_frontmatter_versions(skill)), skill.meta.get_string("version")
    return [text.strip() for text in texts if text]


def get_version(skill: Skill) -> str | None:
    return next((version.removeprefix("v") for version in _list_versions(skill)), None)


def find_highest_version(versions: Iterable[str]) -> str | None:
    """Return the highest incrementable item of `versions`, without a `v` prefix."""
    candidates = (version.removeprefix("v") for version in versions if is_incrementable(version))
    return max(candidates, key=parse_version, default=None)


def increment_version(version: str | None, level: str) -> str:
    """Increment the part `level` of `version`. None counts as 0.0.0."""
    numbers, index = parse_version(version or "0.0.0"), LEVELS.index(level)
    return ".".join(map(str, [*numbers[:index], numbers[index] + 1, 0, 0][:3]))


def copy_prefix(old_version: str, new_version: str) -> str:
    return f"v{new_version}" if old_version.startswith("v") else new_version


def iter_version_edits(skill: Skill, version: str) -> Iterator[Edit]:
    """Yield the edits that replace each version that `skill` declares, or that add its first version."""
    assert skill.entry
    if not _list_versions(skill):
        yield from _add_frontmatter_version(skill.entry, version)
        yield from set_meta(skill, "version", version)
    for value in _list_frontmatter_versions(skill):
        yield set_value(skill.entry, value, copy_prefix(value.text, version))
    if meta_version := skill.meta.get_string("version"):
        yield from set_meta(skill, "version", copy_prefix(meta_version, version))


def _add_frontmatter_version(entry: Document, version: str) -> list[Edit]:
    """Add `version` under `metadata`: the open specification and the claude.ai upload reject a top-level field."""
    field, metadata = entry.frontmatter.declared("version"), entry.frontmatter.fields.get("metadata")
    line = f"version: {quote_string(version)}"
    if field:  # the key exists, with an empty value or a collection
        edits = [set_value(entry, field.value, version)] if field.value.is_scalar else []
    elif metadata and metadata.value.type == "map" and metadata.value.style == "flow":
        edits = [insert_text(entry, metadata.value.span.start + 1, f"{line}, " if metadata.value.fields else line)]
    else:
        edits = list(add_to_metadata(entry, line))
    if not edits:
        raise FixRefusedError(Message("`metadata` is not a mapping to which a `version` string can be added"))
    return edits
