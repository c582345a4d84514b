"""Extract the paths in the prose, code spans and commands of a skill's documents, and resolve them."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.analysis.references.cues import has_cue
from skill_standardization.analysis.references.invocations import Invocation, find_invocations
from skill_standardization.analysis.references.resolution import (
    BUNDLE_DIRECTORIES,
    COMMON_NAMES,
    ResolvedPath,
    get_first_directory,
    resolve_path,
)
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_base_name, get_parent, get_suffix, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.mentions import Mention

_VARIABLE_BEFORE = compile_lazily(r"(?:\$?\{\{? ?[\w:~/.$ -]+\}\}?|<[\w /-]+>|\[[\w -]+\]|%\w+%|\$\([^()]*\))$")
_ITEM_PREFIX = compile_lazily(r"\s*(?:[-*+|]|\d+[.)])\s*(?:\*\*`?|`)")
_PATTERN_CHARACTERS = b"}>])%*\\:"


class Reference(NamedTuple):
    """A path that does not resolve directly to a file."""

    document: Document
    text: str
    span: Span
    resolved: ResolvedPath
    node: Node
    invocation: Invocation | None = None
    """Set if a command runs the file."""
    list_directory: str | None = None
    """For a bare name in a list of bundled files, the directory of the other items."""

    @property
    def is_exact(self) -> bool:
        """Whether `span` contains only the path, and no `cd` precedes it."""
        follows_cd = self.invocation is not None and bool(self.invocation.directory)
        return self.document.text(self.span.start, self.span.end) == self.text and not follows_cd


def _extend_path(document: Document, mention: Mention) -> tuple[str, int] | None:
    """Return the path with any leading variable, and its offset; None if `mention` ends a pattern or a URL."""
    path, start, _ = mention
    previous = document.data[start - 1 : start]
    if path.startswith("@") and path[1:].startswith(tuple(f"{directory}/" for directory in (*BUNDLE_DIRECTORIES, "."))):
        return path[1:], start + 1  # Claude Code's syntax for loading a file
    if previous == b"$":
        return "$" + path, start - 1
    if path.startswith("/") and (variable := _VARIABLE_BEFORE.search(document.get_text_before(start, 60))):
        start -= len(variable[0].encode())
        return None if document.data[start - 1 : start] in (b"/", b"-") else (variable[0] + path, start)
    is_bold = document.data[start - 2 : start] == b"**" and not path.startswith("/")
    is_label = previous == b":" and not path.startswith("/")
    return (path, start) if not previous or previous not in _PATTERN_CHARACTERS or is_bold or is_label else None


def _may_concern_skill(skill: Skill, path: str) -> bool:
    _, slash, base_name = path.rpartition("/")
    if base_name.lower() in skill.files_by_base_name:
        return True
    if not slash:
        return False
    directory = get_first_directory(path.removeprefix("@"))
    may_be_bundled = not directory or directory in BUNDLE_DIRECTORIES or directory in skill.top_directories
    return may_be_bundled or "_" in directory or f"{skill.folder_name}/" in path


def _refers_to_page(document: Document, mention: Mention) -> bool:
    """Return whether `mention` is a Markdown file name without a directory that follows "see" or starts with `./`."""
    path, start, _ = mention
    is_page = path.endswith(".md") and "/" not in path.removeprefix("./")
    return is_page and (path.startswith("./") or has_cue("see", document.get_text_before(start, 20)))


@memoize
def _get_resolved_paths(skill: Skill, directory: str) -> dict[str, ResolvedPath]:
    """Return the results of `resolve_path` so far, which the documents in `directory` share."""
    return {}


def _iter_mentioned_paths(skill: Skill, document: Document) -> Iterator[Reference]:
    resolved_paths = _get_resolved_paths(skill, get_parent(document.path))
    files, body_start, is_entry = skill.files, document.body_start, document is skill.entry
    for mention in skill.list_mentions(document):
        if mention.path in files or mention.start < body_start:
            continue
        is_page = is_entry and _refers_to_page(document, mention)
        if (is_page or _may_concern_skill(skill, mention.path)) and (extended := _extend_path(document, mention)):
            text, start = extended
            if text not in resolved_paths:
                resolved_paths[text] = resolve_path(skill, document, text)
            path = resolved_paths[text]
            if path.kind in ("case-mismatch", "rerooted") or (path.kind == "missing" and ("/" in text or is_page)):
                yield Reference(document, text, document.span(start, mention.end), path, document.find_node(start))


def _iter_listed_names(skill: Skill, document: Document) -> Iterator[Reference]:
    """Yield each missing bare name that starts an item of a list or table of mostly bundled files."""
    mentions = [mention for mention in skill.list_mentions(document) if "/" not in mention.path]
    bare_names = {mention.path.lower() for mention in mentions}
    bundled_names = skill.files_by_base_name.keys() & bare_names
    if bundled_names == bare_names or bundled_names.issubset(COMMON_NAMES):
        return
    mentions = [
        mention
        for mention in mentions
        if mention.start > document.body_start and _ITEM_PREFIX.fullmatch(document.get_text_before(mention.start, 40))
    ]
    missing_count = sum(mention.path.lower() not in skill.files_by_base_name for mention in mentions)
    if missing_count in (0, len(mentions)):
        return
    groups: dict[Node | None, list[Mention]] = {}
    for mention in mentions:
        groups.setdefault(document.find_node(mention.start).find_ancestor("List", "Table"), []).append(mention)
    for container, items in groups.items():
        names = [skill.files_by_base_name.get(item.path.lower(), [""])[0] for item in items]
        bundled = [name for name in names if name and get_base_name(name).lower() not in COMMON_NAMES]
        directories, extensions = set(map(get_parent, bundled)), set(map(get_suffix, bundled))
        if container is None or len(directories) != 1 or 2 * len(bundled) < len(items):
            continue
        for (path, start, end), name in zip(items, names, strict=True):
            if not name and get_suffix(path) in extensions:
                span, resolved = document.span(start, end), ResolvedPath("missing", None, path)
                yield Reference(document, path, span, resolved, document.find_node(start), None, min(directories))


def iter_rerooted_directories(skill: Skill) -> Iterator[Reference]:
    """Yield each `cd` target that reaches the skill through an install or repository path, to run a bundled script."""
    spans = set()
    for invocation in find_invocations(skill):
        document, word, script_path = invocation.document, invocation.directory_word, invocation.script.text
        if word and invocation.resolved.name and (span := invocation.get_span(word)) not in spans:
            spans.add(span)
            path = normalize_path(join_path(invocation.directory, script_path))
            starts_in_skill = skill.folder_name in word.text.split("/") and script_path[:1] not in "/~${<"
            if starts_in_skill and resolve_path(skill, document, path).kind == "rerooted":
                yield Reference(document, word.text, span, invocation.resolved, invocation.node, invocation)


@memoize
def find_unresolved_references(skill: Skill) -> list[Reference]:
    """Return the references in `skill`, except links, which resolve by stricter rules."""
    references, script_ends = [], set()
    for invocation in find_invocations(skill):
        document, script, resolved = invocation.document, invocation.script, invocation.resolved
        script_ends.add((document.path, script.end - script.is_quoted))
        if resolved.kind in ("case-mismatch", "rerooted", "missing"):
            quote_length = 1 if document.text(script.start + 1, script.end - 1) == script.text else 0
            span = document.span(script.start + quote_length, script.end - quote_length)
            references.append(Reference(document, script.text, span, resolved, invocation.node, invocation))
    for document in filter(skill.list_mentions, skill.docs_in_place):
        listed = {reference.span: reference for reference in _iter_listed_names(skill, document)}
        references += listed.values()
        for reference in _iter_mentioned_paths(skill, document):
            is_duplicate = reference.span in listed or (document.path, reference.span.end) in script_ends
            if not is_duplicate and not _is_in_link(reference):
                references.append(reference)
    return references


def _is_in_link(reference: Reference) -> bool:
    node, before = reference.node, reference.document.get_text_before(reference.span.start)
    if before.rstrip().endswith("]:"):
        return True
    if node.kind == "HtmlBlock":  # skills wrap prose in tags such as `<process>`, which Markdown parses as HTML
        return reference.document.data.startswith(b"<!--", node.start) or before.endswith(('="', "='"))
    return node.find_ancestor("Link", "Image", "HtmlBlock", "InlineHtml") is not None
