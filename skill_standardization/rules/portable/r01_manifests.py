"""R-01: manifests are valid, and hosts discover each skill."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.manifests.contents import collect_components, is_readme
from skill_standardization.analysis.manifests.hosts import add_host_condition
from skill_standardization.analysis.manifests.schema import validate_node
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import ENTRY_FILE, get_base_name, get_parent, join_path, make_relative
from skill_standardization.core.read_errors import OUTSIDE, ReadError
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.manifest_formats import list_locations
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.frontmatter import find_block
from skill_standardization.parsers.json_document import JsonNode
from skill_standardization.rules.registry import Scope, check


@check(
    "R-01/manifest-invalid",
    Severity.ERROR,
    guidance="Correct the manifest, so that it is a JSON object with the keys and types that its host requires.",
    scopes=[Scope.MANIFEST],
    options=["--host"],
)
def check_manifest_invalid(manifest: Manifest) -> Iterator[Problem]:
    """A plugin, marketplace or hooks manifest must be valid JSON that satisfies its host's schema.

    A host does not load a plugin whose manifest has a syntax error, lacks a required key or has a value of the wrong
    type.

    Unknown keys are not reported, since hosts ignore them.
    """
    if manifest.is_ignored:  # R-01/manifest-misplaced reports it
        return
    document, path = manifest.document, manifest.entry_path
    error = (Span(path), manifest.content.reason) if isinstance(manifest.content, ReadError) else document.error
    if error:
        severity = Severity.WARNING if manifest.content == OUTSIDE else None
        yield Problem(error[0], Message("the manifest {reason}", reason=error[1]), severity=severity)
        return
    if document.source and document.source.text_start:
        message = Message("the manifest starts with a byte order mark, which a JSON parser may reject")
        yield Problem(Span(path), message, Message("Save the file as UTF-8 without a BOM."), Severity.NOTE)
    if document.overridden_keys:
        yield from _iter_duplicate_keys(document.root)
    for problem in (*validate_node(document.root, manifest.format.schema), *_iter_strict_conflicts(manifest)):
        yield add_host_condition(manifest, problem)


def _iter_duplicate_keys(node: JsonNode) -> Iterator[Problem]:
    overridden_keys = set(node.document.overridden_keys.get(id(node.value), ()))
    for child in node.iter_children():
        if child.path[-1] in overridden_keys:
            message = Message("the key {key} is repeated with a different value", key=format_code(child.label))
            yield Problem(child.key_span, message, Message("Keep one value for the key."), Severity.WARNING)
        yield from _iter_duplicate_keys(child)


def _iter_strict_conflicts(manifest: Manifest) -> Iterator[Problem]:
    components = manifest.format.components
    for entry, root, source in manifest.declarations if manifest.format.host == "claude-code" else ():
        strict = entry.get("strict")
        if not (source and strict and strict.value is False and root is not None):
            continue
        plugin = manifest.read_plugin(root)
        if keys := [key for key in components if plugin and plugin.node.get(key)]:
            message = Message(
                "the entry {name} has `strict: false`, but its `plugin.json` declares {keys}",
                name=format_code(entry.get_text("name")),
                keys=format_list(map(format_code, keys)),
            )
            guidance = Message("Remove `strict`, or declare the components only in the marketplace entry.")
            yield Problem(strict.key_span, message, guidance, subject=entry.get_text("name"))


@check(
    "R-01/manifest-misplaced",
    Severity.NOTE,
    guidance="Move the file into `.claude-plugin/`, unless it is only for Copilot CLI.",
    scopes=[Scope.MANIFEST],
)
def check_manifest_misplaced(manifest: Manifest) -> Iterator[Problem]:
    """A manifest for Claude Code must be in the `.claude-plugin` directory.

    Claude Code ignores a `plugin.json` or `marketplace.json` in the root, which only Copilot CLI reads.

    A root manifest is not reported if another manifest exists for the same plugin or marketplace, or if the plugin is
    for Copilot CLI.
    """
    if manifest.is_misplaced:
        name = get_base_name(manifest.entry_path)
        message = Message(
            "Claude Code ignores this {name}, expected it at {path}",
            name=format_code(name),
            path=format_code(list_locations(manifest.format.kind, "claude-code")[0]),
        )
        yield Problem(Span(manifest.entry_path), message)


@check(
    "R-01/unintended-command",
    Severity.NOTE,
    guidance="Move the file out of the directory of commands.",
    scopes=[Scope.MANIFEST],
)
def check_unintended_command(manifest: Manifest) -> Iterator[Problem]:
    """A plugin's directory of commands should not contain a README.

    Claude Code loads each Markdown file there as a command.

    A README with frontmatter is an intended command, and is not reported.
    """
    if manifest.format.host != "claude-code":
        return
    # A plugin with its own manifest is audited through that manifest.
    declarations = [
        declaration
        for declaration in manifest.declarations
        if declaration.root is not None and not (declaration.source and manifest.read_plugin(declaration.root))
    ]
    for path in sorted(collect_components(manifest, declarations, "commands")):
        if is_readme(path) and (source := manifest.read_source(path)) and not find_block(source):
            name = format_code(get_base_name(path))
            yield Problem(Span(path), Message("Claude Code loads {name} as a command", name=name))


@check(
    "R-01/undiscovered-skill",
    Severity.WARNING,
    guidance="Move the skill directly into `skills/`, or list its path under `skills` in the plugin's manifest.",
    options=["--host"],
)
def check_undiscovered_skill(skill: Skill) -> Iterator[Problem]:
    """A skill must not be nested deeper than its host searches.

    Claude Code and Gemini CLI search one level of a `skills` directory, so they miss `skills/category/name`.

    The finding is a note if the plugin lists other skills by path, since the omission is then likely to be intended. A
    skill inside another skill is not reported.
    """
    if "/skills/" not in f"/{get_parent(skill.directory)}" or get_base_name(get_parent(skill.directory)) == "skills":
        return
    skills_directory = next((path for path in skill.ancestors if get_base_name(path) == "skills"), None)
    if skills_directory is None or skill.is_nested or skill.plugin_root == skill.directory:
        return
    message = Message(
        "the skill is {depth} levels below {directory}, expected 1",
        depth=skill.directory.count("/") - skills_directory.count("/"),
        directory=format_code(make_relative(skills_directory, skill.repository.files.boundary) + "/"),
    )
    for host, is_selective in _iter_shallow_hosts(skill, get_parent(skills_directory)):
        if not _is_symlinked(skill, skills_directory):
            span = Span(skill.entry_path)
            if is_selective:
                yield Problem(span, message, severity=Severity.NOTE, subject=host)
            else:
                yield Problem(span, message, condition=f"undiscovered-{host}", subject=host)


def _iter_shallow_hosts(skill: Skill, root: str) -> Iterator[tuple[str, bool]]:
    """Yield each host that searches `skills/` in `root` and misses `skill`, and whether it has a list of skills."""
    if host := data.load("manifests")["flat-skill-directories"].get(get_base_name(root)):
        yield host, False
        return
    paths = [join_path(root, location) for location in list_locations("plugin", "claude-code")]
    paths += [
        join_path(path, name) for path in skill.ancestors for name in list_locations("marketplace", "claude-code")
    ]
    listings = [skill.read_listing(path, skill.directory) for path in paths]
    roots = [listing.plugin_root for listing in listings if listing.plugin_root is not None]
    if max(roots, key=len, default=None) == root and not any(listing.is_skill_listed for listing in listings):
        yield "claude-code", any(listing.has_skill_list for listing in listings)
    if any(skill.file_system.exists(join_path(root, name)) for name in list_locations("plugin", "gemini")):
        yield "gemini", False


def _is_symlinked(skill: Skill, skills_directory: str) -> bool:
    """Return whether a symlink directly in `skills_directory` has the name of `skill` and resolves to it."""
    located = skill.file_system.locate(join_path(skills_directory, f"{skill.folder_name}/{ENTRY_FILE}"))
    return located is not None and located.real_path == skill.entry_path
