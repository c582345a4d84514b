"""R-10: the frontmatter, `_meta.json` and the changelog must be consistent."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.changelog import find_changelog, find_latest_entry
from skill_standardization.analysis.contract.triggers import get_declared_triggers, have_common_trigger
from skill_standardization.analysis.declarations import (
    get_declared_list,
    get_declared_text,
    get_declared_version,
    is_under_contract,
    normalize_version,
    parse_version,
)
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_list, join_messages
from skill_standardization.fixers.contract import identity as identity_fixers
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import build_mismatch_problem, check
from skill_standardization.rules.registry import Tag


def _strip_v_prefix(version: str) -> str:
    return normalize_version(version) or version.strip()


@check("R-10/v-prefix", Severity.ERROR, guidance="Remove the leading `v`.", fixer=identity_fixers.remove_v_prefix)
def check_v_prefix(skill: Skill) -> Iterator[Problem]:
    """The current version must not have a leading `v`.

    Tools compare the versions in the frontmatter, `_meta.json` and the changelog as strings.

    Older changelog entries may have the prefix.
    """
    occurrences: list[tuple[Span, str | None]] = []
    if field := skill.frontmatter.declared("version"):
        occurrences.append((field.value.span, field.value.text))
    if text := skill.meta.get_string("version"):
        occurrences.append((skill.meta.get_span("version"), text))
    if (document := find_changelog(skill)) and (latest_entry := find_latest_entry(skill)):
        span = latest_entry.version_span._replace(start=max(latest_entry.version_span.start - 1, 0))
        occurrences.append((span, document.text(span.start, span.end)))
    for span, text in occurrences:
        if text and text[0] in "vV" and (version := normalize_version(text)):
            message = Message("the version {version} starts with `{prefix}`", version=format_code(text), prefix=text[0])
            yield Problem(span, message, replacement=version)


@check(
    "R-10/meta-version",
    Severity.ERROR,
    guidance="Set the same version in `_meta.json` and in the frontmatter.",
    fixer=identity_fixers.use_higher_version,
)
def check_meta_version(skill: Skill) -> Iterator[Problem]:
    """The version in `_meta.json` must equal the version in the frontmatter.

    Otherwise an installer and an agent report different versions.
    """
    version, meta_version = get_declared_version(skill), skill.meta.values.get("version")
    if version and isinstance(meta_version, str) and _strip_v_prefix(meta_version) != version:
        yield build_mismatch_problem(skill, "version", version, meta_version)


@check(
    "R-10/changelog-version",
    Severity.ERROR,
    guidance="Add `## [x.y.z] - YYYY-MM-DD` for the current version at the top of the changelog, or correct `version`.",
)
def check_changelog_version(skill: Skill) -> Iterator[Problem]:
    """The first changelog entry must match the version in the frontmatter.

    Otherwise a release is undocumented, or the version was not incremented.

    Headings without a version, such as `Unreleased`, are ignored.
    """
    version, entry = get_declared_version(skill), find_latest_entry(skill)
    if version is None or entry is None or entry.version == version:
        return
    # If only the frontmatter is outdated, R-10/meta-version reports it.
    meta_version = normalize_version(skill.meta.get_string("version"))
    if meta_version != entry.version or parse_version(entry.version) <= parse_version(version):
        versions = {"actual": format_code(entry.version), "expected": format_code(version)}
        message = Message("the first entry is for {actual}, but the frontmatter's version is {expected}", **versions)
        yield Problem(entry.version_span, message)


@check(
    "R-10/expected-version",
    Severity.ERROR,
    guidance="Set `version` to the release version, or correct `--expect-version`.",
    tags=[Tag.EXPECTED_VERSION],
    options=["--expect-version", "--profile"],
)
def check_expected_version(skill: Skill) -> Iterator[Problem]:
    """The version must equal the value of `--expect-version`.

    A release job can pass its tag to reject a skill whose version was not incremented.

    The option enables this check in every profile.
    """
    expected, actual = skill.settings.expect_version, get_declared_text(skill, "version")
    if expected is None or _strip_v_prefix(actual or "") == _strip_v_prefix(expected):
        return
    # In the contract profile, R-03 reports a missing or malformed version.
    if not skill.frontmatter.is_readable or (is_under_contract(skill) and not get_declared_version(skill)):
        return
    actual_text = format_code(actual) if actual else Message("no version")
    message = Message("expected version {expected}, found {actual}", expected=format_code(expected), actual=actual_text)
    yield Problem(skill.frontmatter.place_of("version"), message)


def _find_text_mismatch(skill: Skill, key: str) -> tuple[str, str] | None:
    """Return the values of `key` in the frontmatter and `_meta.json`, if they differ by more than whitespace."""
    field, value = skill.frontmatter.string(key), skill.meta.values.get(key)
    return (field.text, value) if field and isinstance(value, str) and field.text.split() != value.split() else None


@check(
    "R-10/meta-name",
    Severity.ERROR,
    guidance="Copy the frontmatter's `name` to `_meta.json`.",
    fixer=identity_fixers.overwrite_meta,
)
def check_meta_name(skill: Skill) -> Iterator[Problem]:
    """The name in `_meta.json` must equal the name in the frontmatter.

    Otherwise the skill is installed under one name and invoked by another.
    """
    names = _find_text_mismatch(skill, "name")
    if names and names[1].strip() != skill.folder_name:  # otherwise the frontmatter is wrong, which R-05 reports
        yield build_mismatch_problem(skill, "name", *names)._replace(subject="name")


@check(
    "R-10/meta-description",
    Severity.ERROR,
    guidance="Copy the frontmatter's `description` to `_meta.json`.",
    fixer=identity_fixers.overwrite_meta,
)
def check_meta_description(skill: Skill) -> Iterator[Problem]:
    """The description in `_meta.json` must equal the description in the frontmatter.

    Otherwise a catalog shows users a different description from the one that the agent reads.
    """
    if _find_text_mismatch(skill, "description"):
        message = Message("`description` in `_meta.json` differs from the frontmatter")
        yield Problem(skill.meta.get_span("description"), message, subject="description")


@check(
    "R-10/meta-tags",
    Severity.ERROR,
    guidance="List the same tags in `_meta.json` and in the frontmatter.",
    fixer=identity_fixers.use_meta_tags,
)
def check_meta_tags(skill: Skill) -> Iterator[Problem]:
    """`_meta.json` and the frontmatter must list the same tags.

    Otherwise a search finds the skill in one catalog but not in another.

    The order of the tags is ignored.
    """
    tags, meta_list = set(get_declared_list(skill, "tags")), skill.meta.get_strings("tags")
    meta_tags = {tag.strip() for tag in meta_list or ()} - {""}
    if tags and meta_list is not None and tags != meta_tags:
        clauses = []
        if names := format_list(map(format_code, sorted(tags - meta_tags)), max_count=4):
            clauses.append(Message("only the frontmatter has {tags}", tags=names))
        if names := format_list(map(format_code, sorted(meta_tags - tags)), max_count=4):
            clauses.append(Message("only `_meta.json` has {tags}", tags=names))
        message = Message("the tags differ: {differences}", differences=join_messages(clauses, "; "))
        yield Problem(skill.frontmatter.place_of("tags"), message)


@check(
    "R-10/meta-triggers",
    Severity.ERROR,
    guidance="List the same user requests in the frontmatter's `trigger` and in `triggers` in `_meta.json`.",
    fixer=identity_fixers.overwrite_meta,
)
def check_meta_triggers(skill: Skill) -> Iterator[Problem]:
    """`_meta.json` and the frontmatter must have a trigger in common.

    Otherwise the two lists describe different uses of the skill.

    Two triggers match if one contains the other.
    """
    triggers, meta_triggers = get_declared_triggers(skill), skill.meta.get_strings("triggers")
    if triggers and meta_triggers and not have_common_trigger(triggers, meta_triggers):
        message = Message("no trigger in `_meta.json` matches one in the frontmatter's `trigger`")
        yield Problem(skill.meta.get_span("triggers"), message, subject="triggers")
