"""The commands that a host runs without the agent's decision: hooks and load-time `!` commands."""

import shlex
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from skill_standardization.analysis.plugins import list_component_paths
from skill_standardization.analysis.scripts.nodes import Node
from skill_standardization.core.findings import Span
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import is_under, join_path, make_relative, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.manifest_formats import list_locations
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.json_document import JsonDocument, JsonNode
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import parse_within_limits

# Claude Code ignores Markdown structure here, so both forms also run inside a fence.
_INLINE_COMMAND = compile_lazily(rb"!`(?<![^\s]!`)([^`]++)`")
_FENCED_COMMAND = compile_lazily(rb"```!\s*+((?s:.*?))(?:```|\Z)")
_LOAD_TIME_MARKER = define_marker(b"!`|```!")
_COMMAND_LINE = compile_lazily(rb"""(?m)^[ \t-]++command:[ \t]++["']?+([^\r\n]*[^\s"'])""")
_COMMAND_KEYS = ("command", "bash", "powershell")


class Trigger(StrEnum):
    HOOK = "hook"
    LOAD_TIME = "load-time"


class AutomaticCommand(NamedTuple):
    trigger: Trigger
    code: bytes
    """Shell code, without YAML or JSON escapes."""
    source: Source
    span: Span

    def locate_text(self, text: str) -> Span:
        """Return the span of `text` in the command, or that of the whole command if the file escapes `text`."""
        needle = text.encode()
        start = self.source.data.find(needle, self.span.start, self.span.end)
        return self.span if start < 0 else self.source.span(start, start + len(needle))

    def map_range(self, start: int, end: int) -> Span:
        """Convert a range of `code` to a span of the file."""
        if self.span.end - self.span.start == len(self.code):
            return self.source.span(self.span.start + start, self.span.start + end)
        return self.locate_text(self.code[start:end].decode(errors="replace").partition("\n")[0])


def _make_hook(source: Source, span: Span, command: str, arguments: list[str] | None) -> AutomaticCommand:
    """Return a hook. With `arguments`, the host starts `command` without a shell."""
    code = shlex.join([command, *arguments]) if arguments else command
    return AutomaticCommand(Trigger.HOOK, code.encode(errors="replace"), source, span)


def _iter_frontmatter_hooks(document: Document) -> Iterator[AutomaticCommand]:
    frontmatter = document.frontmatter
    if field := frontmatter.fields.get("hooks"):
        for value in field.value.walk():
            if (command := value.get("command")) and command.value.type == "string":
                arguments = [item.text for item in args.value.children] if (args := value.get("args")) else None
                yield _make_hook(document, command.value.span, command.value.text, arguments)
    elif frontmatter.error and (block := frontmatter.block):
        # A lenient host repairs some invalid YAML, and then registers the hooks.
        start = document.data.find(b"\nhooks:", block.opener, block.end)
        for match in _COMMAND_LINE.finditer(document.data, start, block.end) if start >= 0 else ():
            yield AutomaticCommand(Trigger.HOOK, match[1], document, document.span(*match.span(1)))


def _iter_json_hooks(node: JsonNode) -> Iterator[AutomaticCommand]:
    if node.document.source is None:
        return
    for child in node.iter_children():
        if child.type == "string" and child.path[-1] in _COMMAND_KEYS:
            arguments = [item.text for item in node.list_strings("args")]
            yield _make_hook(node.document.source, child.span, child.text, arguments)
        else:
            yield from _iter_json_hooks(child)


def iter_hook_configurations(manifest: Manifest) -> Iterator[JsonNode]:
    """Yield the JSON values that configure the hooks of `manifest`: inline, or in the files that it names."""
    if manifest.format.kind == "hooks":
        yield manifest.document.root
    for node, root, _ in manifest.declarations:
        if hooks := node.get("hooks"):
            yield hooks
        for item in node.list_strings("hooks") if root is not None else ():
            path = normalize_path(join_path(root or "", item.text))
            located = manifest.file_system.locate(path)
            is_audited_separately = make_relative(path, root or "") in list_locations("hooks", manifest.format.host)
            if located and located.kind == "file" and not is_audited_separately:
                yield JsonDocument(manifest.read_source(located.real_path)).root


@memoize
def list_hooks(skill: Skill) -> list[AutomaticCommand]:
    """Return the hook commands of a skill's frontmatter, or of a manifest and the hooks files that it names."""
    if isinstance(skill, Manifest):
        return [hook for node in iter_hook_configurations(skill) for hook in _iter_json_hooks(node)]
    return list(_iter_frontmatter_hooks(skill.entry)) if skill.entry else []


def _iter_command_files(manifest: Manifest) -> Iterator[Source]:
    """Yield the `commands/*.md` files of a Claude Code plugin, which are skills in single files."""
    if (manifest.format.host, manifest.format.kind) == ("claude-code", "plugin"):
        for path in list_component_paths(manifest, "commands"):
            if path.endswith(".md") and is_under(path, manifest.root) and (source := manifest.read_source(path)):
                yield source


@memoize
def list_load_time_commands(skill: Skill) -> list[AutomaticCommand]:
    """Return the `!` commands that Claude Code runs when it loads `skill`."""
    sources = _iter_command_files(skill) if isinstance(skill, Manifest) else [skill.entry] if skill.entry else []
    return [
        AutomaticCommand(Trigger.LOAD_TIME, match[1], source, source.span(*match.span(1)))
        for source in sources
        if _LOAD_TIME_MARKER in source.markers
        for pattern in (_INLINE_COMMAND, _FENCED_COMMAND)
        for match in pattern.finditer(source.data, source.body_start if isinstance(source, Document) else 0)
    ]


def list_automatic_commands(skill: Skill) -> list[AutomaticCommand]:
    return [*list_hooks(skill), *list_load_time_commands(skill)]


@memoize
def parse_command(skill: Skill, command: AutomaticCommand) -> Node | None:
    """Return the syntax tree of `command`. If it exceeds a limit, list it as not checked and return None."""
    try:
        return parse_within_limits(command.code.replace(b"\r\n", b" \n").replace(b"\\ \n", b" \\\n"), "bash")
    except LimitExceededError as error:
        reason = Message("a hook or load-time command was not checked because {reason}", reason=error.reason)
        skill.skip(command.source.path, reason)
        return None
