"""R-10: versions agree between manifests, and increase with each change."""

import json
from collections.abc import Iterator

from skill_standardization.analysis.declarations import is_under_contract, parse_version
from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import join_path, list_ancestors
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.manifest_formats import list_declarations, list_locations
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.frontmatter import Frontmatter
from skill_standardization.parsers.json_document import JsonDocument, JsonNode
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import Scope, check

_VERSION = compile_lazily(r"[vV]?([0-9]{1,20}(?:\.[0-9]{1,20}){0,3})(-[\w.-]+)?(?:\+[\w.-]+)?")


def _compute_version_key(version: str) -> tuple[int, ...] | None:
    """Return a sort key in which a prerelease precedes its release, or None if `version` is not numeric."""
    match = _VERSION.fullmatch(version.strip())
    return (*(*parse_version(match[1]), 0, 0, 0)[:4], int(not match[2])) if match else None


def _is_lower(version: str, other_version: str) -> bool:
    key, other_key = _compute_version_key(version), _compute_version_key(other_version)
    return key is not None and other_key is not None and key < other_key


@check(
    "R-10/manifest-version",
    Severity.WARNING,
    guidance="Use the same version in both files, or declare it only in `plugin.json`.",
    fixer=define_replacement_fixer("Write the higher version", Safety.UNSAFE),
    scopes=[Scope.MANIFEST],
)
def check_manifest_version(manifest: Manifest) -> Iterator[Problem]:
    """A marketplace entry and the `plugin.json` of its plugin must have the same version.

    The version in `plugin.json` takes precedence. If it is the lower one, users do not receive the release that the
    marketplace announces.

    The finding is located at the lower version. It is a note if the marketplace entry has the lower version.
    """
    for entry, root, source in manifest.declarations:
        version = entry.get("version")
        if version is None or not version.text or root is None:
            continue
        if source is None:
            yield from _compare_with_marketplaces(manifest, version)
            continue
        plugin = manifest.read_plugin(root)
        actual = plugin.node.get_text("version") if plugin else ""
        if actual and actual != version.text and not _is_lower(actual, version.text):
            message = Message(
                "the entry {name} has the version {version}, but its `plugin.json` has {actual}",
                name=format_code(entry.get_text("name")),
                version=format_code(version.text),
                actual=format_code(actual),
            )
            yield Problem(version.span, message, severity=Severity.NOTE, replacement=json.dumps(actual))


def _compare_with_marketplaces(manifest: Manifest, version: JsonNode) -> Iterator[Problem]:
    for ancestor in list_ancestors(manifest.root):
        for location in list_locations("marketplace", manifest.format.host):
            listing = manifest.read_listing(join_path(ancestor, location), manifest.root)
            if listing.plugin_root != manifest.root:
                continue
            actual = format_code(version.text)
            if _is_lower(version.text, listing.version):
                message = Message(
                    "the version {actual} is lower than {expected} in the marketplace entry",
                    actual=actual,
                    expected=format_code(listing.version),
                )
                yield Problem(version.span, message, replacement=json.dumps(listing.version))
                return
            # The marketplace's own version is independent, but usually tracks that of a single plugin at its root.
            if (
                ancestor == manifest.root
                and not listing.version
                and _is_lower(version.text, listing.marketplace_version)
            ):
                message = Message(
                    "the version {actual} is lower than {expected} of the marketplace, which has only this plugin",
                    actual=actual,
                    expected=format_code(listing.marketplace_version),
                )
                yield Problem(version.span, message, severity=Severity.NOTE)
                return


@check("R-10/host-version", Severity.NOTE, guidance="Use the same version in both files.", scopes=[Scope.MANIFEST])
def check_host_version(manifest: Manifest) -> Iterator[Problem]:
    """The manifests that describe one plugin to different hosts should have the same version.

    A release that updates only one of them does not reach the users of the other host.

    The finding is located at the lower version.
    """
    plugin = manifest.document.root
    version = plugin.get("version") if manifest.format.kind == "plugin" else None
    if version is None:
        return
    for location in list_locations("plugin"):
        path = join_path(manifest.root, location)
        if path == manifest.entry_path or not manifest.file_system.exists(path):
            continue
        other = JsonDocument(manifest.read_source(path)).root
        if other.get_text("name") == plugin.get_text("name") and _is_lower(version.text, other.get_text("version")):
            message = Message(
                "the version {actual} is lower than {expected} in {path}",
                actual=format_code(version.text),
                expected=format_code(other.get_text("version")),
                path=format_code(location),
            )
            yield Problem(version.span, message)
            return


@check(
    "R-10/version-regressed",
    Severity.WARNING,
    guidance="Set a version that is higher than the previous one.",
    scopes=[Scope.SKILL, Scope.MANIFEST],
    options=["--changed", "--profile"],
)
def check_version_regressed(unit: Skill) -> Iterator[Problem]:
    """With `--changed` or `--staged`, a version must not be lower than in the base commit.

    Hosts and registries detect an update by its version, so users do not receive a release whose version is lower.

    If the content changed and an explicit version did not, the finding is a note, or an error for a skill under the
    contract.
    """
    if isinstance(unit, Manifest):
        yield from _compare_manifest_with_base(unit)
    elif (field := unit.frontmatter.declared("version")) and (base := _read_base_source(unit)):
        base_field = Frontmatter(base).declared("version")
        if base_field and field.value.is_scalar and base_field.value.is_scalar:
            severity = Severity.ERROR if is_under_contract(unit) else Severity.NOTE
            versions = field.value.text.strip(), base_field.value.text.strip()
            yield from _compare_with_base(unit, unit.directory, field.span, *versions, severity)


def _read_base_source(unit: Skill) -> Source | None:
    content = unit.file_system.record(unit.repository.read_base_file, unit.entry_path)
    return None if content is None else Source(unit.entry_path, unit.entry_name, content)


def _compare_manifest_with_base(manifest: Manifest) -> Iterator[Problem]:
    if not (base := _read_base_source(manifest)):
        return
    base_declarations = list_declarations(JsonDocument(base), manifest.format.kind, manifest.root)
    base_versions = {node.get_text("name"): node.get_text("version") for node, _, _ in base_declarations}
    for node, root, source in manifest.declarations:
        if version := node.get("version"):
            # A version in `plugin.json` takes precedence, and is checked there.
            plugin = manifest.read_plugin(root) if source and root is not None else None
            directory = None if plugin and plugin.node.get("version") else root
            base_version = base_versions.get(node.get_text("name"), "")
            yield from _compare_with_base(manifest, directory, version.span, version.text, base_version, Severity.NOTE)


def _compare_with_base(
    unit: Skill, directory: str | None, span: Span, version: str, base_version: str, unchanged_severity: Severity
) -> Iterator[Problem]:
    """`directory` has the content that `version` describes, and is None if only a decrease is to be reported."""
    if _is_lower(version, base_version):
        message = Message(
            "the version {version} is lower than the previous version {previous}",
            version=format_code(version),
            previous=format_code(base_version),
        )
        yield Problem(span, message)
    elif (
        version
        and version == base_version
        and directory is not None
        and unit.file_system.record(unit.repository.has_changes, directory)
    ):
        message = Message("the content changed, but the version is still {version}", version=format_code(version))
        yield Problem(span, message, severity=unchanged_severity)
