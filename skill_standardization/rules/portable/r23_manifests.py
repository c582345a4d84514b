"""R-23: the paths, lists and counts in a manifest agree with the files."""

import json
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.manifests.contents import (
    collect_components,
    collect_skills,
    find_omitted_plugins,
    find_omitted_skills,
    has_nested_skills,
    is_readme,
)
from skill_standardization.analysis.manifests.hosts import add_host_condition
from skill_standardization.core.findings import Problem, Safety, Severity
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message, format_code, pluralize
from skill_standardization.core.paths import ENTRY_FILE, join_path, list_ancestors, make_relative
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.manifest_formats import PluginDeclaration, is_remote, resolve_manifest_path
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.json_document import JsonNode
from skill_standardization.rules.registry import Scope, check

_COUNT = compile_lazily(
    r"(?i)(?<![a-z0-9.,~+<>#/$–-])([0-9]{1,5})(?:"
    r"(?P<skills> (?:(?!(?:and|or|of|for|with|to|in|as|[a-z]+[^s\W]s) )[a-z][a-z/-]* ){0,4}"
    r"skills\b| ?个 ?(?:技能|skills?\b))"
    # Any other adjective may select a subset, or name something else, as in "12 CLI commands" or "40 coding agents".
    r"|(?P<commands> (?:(?:local|custom) )?(?:slash[ -])?commands\b| ?[个条] ?(?:斜杠)?命令(?!行))"
    r"|(?P<agents> (?:(?:local|custom|speciali[sz]ed|specialist|expert) ){0,2}(?:sub-?)?agents\b| ?个 ?子代理))"
)
_APPROXIMATION = compile_lazily(r"(?i)(?:\b(?:over|than|about|around|nearly|least|to|top|plus|adds?|other)|超过|约) ?$")


@check(
    "R-23/manifest-path",
    Severity.ERROR,
    guidance="Correct the path or remove it. It must start with `./` and stay inside the plugin or marketplace.",
    fixer=define_replacement_fixer("Start the path with `./`", Safety.SAFE),
    scopes=[Scope.MANIFEST],
    options=["--host"],
)
def check_manifest_path(manifest: Manifest) -> Iterator[Problem]:
    """Each local path in a manifest must exist inside its plugin or marketplace, in the form that the host requires.

    Otherwise the host rejects the manifest, or omits the plugin or component.

    Remote sources are not checked. A missing path is a note if a build is likely to create it.
    """
    for declaration in () if manifest.is_ignored else manifest.declarations:
        problems = [_check_source(manifest, declaration)]
        if declaration.root is not None:
            problems += (
                _check_component(manifest, declaration.root, key, node)
                for key in manifest.format.components
                for node in declaration.node.list_strings(key)
                if not is_remote(node.text) and not any(character in node.text for character in "*$")
            )
        yield from (add_host_condition(manifest, problem) for problem in problems if problem)


def _check_source(manifest: Manifest, declaration: PluginDeclaration) -> Problem | None:
    node, format = declaration.source, manifest.format
    if node is None or (is_remote(node.text) and not format.requires_prefix):
        return None
    if is_remote(node.text):
        message = Message("the source {path} is a URL, expected a local path or an object", path=format_code(node.text))
        return Problem(node.span, message, Message('Use an object of the form `{{"source": "url", "url": URL}}`.'))
    prefix = manifest.document.root.get_text("metadata", "pluginRoot")
    path = declaration.root
    # Hosts differ on whether `pluginRoot` applies to a source that starts with `./`.
    prefixed_path = resolve_manifest_path(manifest.root, join_path(prefix, node.text))
    if path is not None and prefixed_path is not None and manifest.file_system.exists(prefixed_path):
        path = prefixed_path
    problem = _check_target(manifest, node, manifest.root, path, requires_directory=True)
    return problem or (_check_prefix(manifest, node) if not prefix else None)


def _check_component(manifest: Manifest, root: str, key: str, node: JsonNode) -> Problem | None:
    path, host, quoted = resolve_manifest_path(root, node.text), manifest.format.host, format_code(node.text)
    if problem := _check_target(manifest, node, root, path, requires_directory=key == "skills"):
        is_default = path == join_path(root, "skills") and not manifest.file_system.locate(path or "")
        # A plugin without skills loses nothing, unless the host then rejects it.
        if is_default and host != "claude-code" and not manifest.file_system.exists(join_path(root, ENTRY_FILE)):
            return problem._replace(severity=Severity.NOTE)
        return problem
    if host == "codex" and (path == root or ".." in node.text.split("/")):
        message = Message("Codex ignores the path {path}, which is the plugin root or contains `..`", path=quoted)
        return Problem(node.span, message, Message("Name a subdirectory of the plugin, such as `./skills/`."))
    if (key, node.text) != ("skills", ".") and (problem := _check_prefix(manifest, node)):
        return problem
    if host == "claude-code" and key == "hooks" and path == join_path(root, "hooks/hooks.json"):
        message = Message("{path} loads by default, and Claude Code 2.1.100 reports it as a duplicate", path=quoted)
        return Problem(node.span, message, Message("Remove the path."), Severity.NOTE)
    return None


def _check_prefix(manifest: Manifest, node: JsonNode) -> Problem | None:
    if not manifest.format.requires_prefix or node.text.startswith("./"):
        return None
    message = Message("the path {path} does not start with `./`", path=format_code(node.text))
    replacement = json.dumps("./" if node.text == "." else f"./{node.text}", ensure_ascii=False)
    return Problem(node.span, message, replacement=replacement if node.text else None)


def _check_target(
    manifest: Manifest, node: JsonNode, root: str, path: str | None, *, requires_directory: bool
) -> Problem | None:
    """Check that `path`, which `node` resolves to from `root`, exists. `path` is None if it is outside `root`."""
    quoted = format_code(node.text)
    if path is None:
        return Problem(node.span, Message("the path {path} is outside the plugin or marketplace root", path=quoted))
    located = manifest.file_system.locate(path)
    if located is None:
        severity = Severity.NOTE if may_be_generated(manifest, root, path) else None
        return Problem(node.span, Message("the path {path} does not exist", path=quoted), severity=severity)
    if located.kind == "link":
        return Problem(node.span, Message("the path {path} is a symlink to a path outside the project", path=quoted))
    if located.actual_case_path != path:
        actual = format_code(make_relative(located.actual_case_path, root))
        return Problem(
            node.span, Message("the path {path} differs in letter case from {actual}", path=quoted, actual=actual)
        )
    if requires_directory and located.kind != "directory":
        return Problem(node.span, Message("the path {path} is a file, expected a directory", path=quoted))
    return None


def may_be_generated(manifest: Skill, root: str, path: str) -> bool:
    """Return whether the missing `path` is in a build directory, is ignored by git, or has an original above `root`."""
    name = make_relative(path, root)
    if name.partition("/")[0] in data.load("manifests")["build-directories"]:
        return True
    for ancestor in filter(manifest.file_system.can_access, list_ancestors(root)):
        if not _read_ignored_paths(manifest, ancestor).isdisjoint(list_ancestors(make_relative(path, ancestor))[:-1]):
            return True
        if name.endswith(".json") and manifest.file_system.exists(join_path(ancestor, name)):
            return True
    return False


@memoize
def _read_ignored_paths(manifest: Skill, directory: str) -> set[str]:
    source = manifest.read_source(join_path(directory, ".gitignore"))
    return {line.strip().rstrip("*").strip("/") for line in source.text().splitlines()} if source else set()


@check(
    "R-23/unlisted-skill",
    Severity.WARNING,
    guidance="Add it to the list, or move it out of the directory of the listed ones.",
    scopes=[Scope.MANIFEST],
)
def check_unlisted_skill(manifest: Manifest) -> Iterator[Problem]:
    """A manifest that lists the skills or plugins of a directory must list all of them.

    Users cannot install what the list omits.

    A directory is not reported if the manifest lists nothing in it. A skill that the host finds by default is not
    reported either. The finding is a note if the list omits more than a third of the directory, or if the name
    indicates a template, an example or a retired item.
    """
    for is_plugin, omissions in ((False, find_omitted_skills(manifest)), (True, find_omitted_plugins(manifest))):
        for omission in omissions:
            name = make_relative(omission.directory, manifest.root)
            values = {"path": format_code(name), "count": omission.listed_count}
            message = (
                Message("the plugin {path} is not listed, unlike {count:,} of its siblings", **values)
                if is_plugin
                else Message("the skill {path} is not listed, unlike {count:,} of its siblings", **values)
            )
            severity = None if omission.is_likely_unintended else Severity.NOTE
            yield Problem(omission.last_sibling.span, message, severity=severity, subject=name)


@check(
    "R-23/stated-count",
    Severity.NOTE,
    guidance="Update the number, or remove it from the description.",
    fixer=define_replacement_fixer("Write the actual number", Safety.UNSAFE),
    scopes=[Scope.MANIFEST],
)
def check_stated_count(manifest: Manifest) -> Iterator[Problem]:
    """The number of skills, commands or agents in a manifest's description must equal the number that it contains.

    Users read the description to decide whether to install the plugin. The number becomes wrong whenever an item is
    added or removed.

    A bound such as "12+" or "over 12" is not reported, nor is a description with several counts of one kind. Commands
    and agents are counted only for Claude Code, and a count of commands may include the skills.
    """
    for declaration in manifest.declarations:
        yield from _check_counts(manifest, declaration.node.get("description"), [declaration])
    if manifest.format.kind == "marketplace":
        for keys in (("description",), ("metadata", "description")):
            yield from _check_counts(manifest, manifest.document.root.get(*keys), manifest.declarations)


def _check_counts(
    manifest: Manifest, node: JsonNode | None, declarations: list[PluginDeclaration]
) -> Iterator[Problem]:
    source = manifest.document.source
    if node is None or source is None:
        return
    for kind, (match, *other_matches) in group_by(
        _COUNT.finditer(node.text), lambda match: match.lastgroup or ""
    ).items():
        if other_matches or _APPROXIMATION.search(node.text[max(match.start() - 10, 0) : match.start()]):
            continue
        # The contents of a remote plugin are unknown, unless the phrase excludes them.
        if "local" not in match[0].lower().split() and any(declaration.root is None for declaration in declarations):
            continue
        count, *alternative_counts = _list_valid_counts(manifest, declarations, kind)
        omitted_count = 0
        if kind == "skills" and count and len(declarations) == len(manifest.declarations):
            omitted_count = sum(omission.is_likely_unintended for omission in find_omitted_skills(manifest))
        if count == 0 or int(match[1]) in (count + omitted_count, *alternative_counts):
            continue
        message = _describe_count(kind, count + omitted_count, format_code(match[0]))
        start = source.data.find(match[0].encode(), node.span.start, node.span.end)
        if start < 0:  # the phrase contains an escape sequence
            yield Problem(node.span, message)
        else:
            replacement = None if omitted_count else str(count)
            yield Problem(source.span(start, start + len(match[1])), message, replacement=replacement)


def _list_valid_counts(manifest: Manifest, declarations: list[PluginDeclaration], kind: str) -> list[int]:
    """Return the number of components of `kind`, or 0 if it is unknown, followed by other acceptable numbers."""
    host = manifest.format.host
    if kind == "skills":
        # Codex also finds nested skills, and how deep Cursor and Copilot search is unknown.
        is_unknown = host not in ("claude-code", "gemini") and has_nested_skills(manifest, declarations)
        return [0 if is_unknown else len(collect_skills(manifest, declarations))]
    # The description of a marketplace may also count the files in its root, which no plugin loads.
    has_unlisted_files = (
        len(declarations) > 1
        and all(declaration.root != manifest.root for declaration in declarations)
        and manifest.file_system.exists(join_path(manifest.root, kind))
    )
    if host != "claude-code" or has_unlisted_files:
        return [0]
    count = sum(not is_readme(path) for path in collect_components(manifest, declarations, kind))
    if kind == "agents":
        return [count]
    skill_count = len(collect_skills(manifest, declarations))  # a skill is also a slash command
    return [count, skill_count, count + skill_count]


def _describe_count(kind: str, count: int, stated: str) -> Message:
    if kind == "commands":
        return pluralize(
            "the description states {stated}, but there is 1 command",
            "the description states {stated}, but there are {count:,} commands",
            count,
            stated=stated,
        )
    if kind == "agents":
        return pluralize(
            "the description states {stated}, but there is 1 agent",
            "the description states {stated}, but there are {count:,} agents",
            count,
            stated=stated,
        )
    return pluralize(
        "the description states {stated}, but there is 1 skill",
        "the description states {stated}, but there are {count:,} skills",
        count,
        stated=stated,
    )
