"""Resolve the scripts that hooks and load-time commands run."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.automatic_commands import (
    AutomaticCommand,
    Trigger,
    list_automatic_commands,
    parse_command,
)
from skill_standardization.analysis.references.invocations import split_launcher
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.paths import join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.shell import Word, list_command_words
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import SHELL_SUFFIXES, iter_descendants

_VARIABLE_PREFIX = compile_lazily(r"(?:\$\{(\w+)(?::?-[^}]*)?\}|\$(\w+))/(.+)")
_NOT_LITERAL = compile_lazily(r"[$`*?{}<>%\\:]|^[/~]")
_PROJECT_ROOT = compile_lazily(r"(?:^|/)\.claude/skills/")
_PLUGIN_VARIABLES = ("CLAUDE_PLUGIN_ROOT", "CODEX_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath")


class ScriptReference(NamedTuple):
    name: str
    """The path as written, after any variable."""
    variable: str | None
    """The variable at which `name` starts; None for a relative path."""
    base: str | None
    """The directory at which the author expects `name` to start; None if it is not in the project."""

    @property
    def path(self) -> str | None:
        return None if self.base is None else normalize_path(join_path(self.base, self.name))


def _resolve_base(skill: Skill, variable: str | None) -> str | None:
    if isinstance(skill, Manifest):
        is_plugin_path = variable is None or variable in _PLUGIN_VARIABLES
        return skill.root if is_plugin_path and skill.format.kind != "marketplace" else None
    if variable in _PLUGIN_VARIABLES:
        return skill.plugin_root
    if variable == "CLAUDE_PROJECT_DIR":
        match = _PROJECT_ROOT.search(skill.directory)
        return skill.directory[: match.start()] if match and skill.plugin_root is None else None
    return skill.directory if variable in (None, "CLAUDE_SKILL_DIR") else None


def _find_script_word(command: Node) -> str | None:
    words = [Word(text, 0, 0, False) for text in list_command_words(command)]
    if launch := split_launcher(words):
        return launch[0].text
    programs = [word.text for word in words[:2]]
    if programs and programs[0] in data.load("launchers")["interpreters"]:
        del programs[0]
    return programs[0] if programs and "/" in programs[0] else None


@memoize
def list_script_references(skill: Skill, command: AutomaticCommand) -> list[ScriptReference]:
    """Return the scripts that `command` runs by a literal path."""
    root, references = parse_command(skill, command), []
    changes_directory = False
    for node in iter_descendants(root, "command") if root else ():
        changes_directory = changes_directory or get_field_text(node, "name") in ("cd", "pushd")
        word = (_find_script_word(node) or "").replace("${/}", "/")
        match = _VARIABLE_PREFIX.fullmatch(word)
        name, variable = (match[3], match[1] or match[2]) if match else (word, None)
        if name and not _NOT_LITERAL.search(name) and (variable or not changes_directory):
            references.append(ScriptReference(name, variable, _resolve_base(skill, variable)))
    return references


def iter_automatic_scripts(skill: Skill) -> Iterator[tuple[Trigger, Source]]:
    """Yield each script in the project that a hook or load-time command of `skill` runs directly, once."""
    seen_paths = set()
    for command in list_automatic_commands(skill):
        for reference in list_script_references(skill, command):
            located = skill.file_system.locate(reference.path) if reference.path else None
            if located and located.kind == "file" and located.real_path not in seen_paths:
                seen_paths.add(located.real_path)
                if source := skill.read_source(located.real_path):
                    yield command.trigger, source


def iter_automatic_shell_code(skill: Skill) -> Iterator[AutomaticCommand]:
    """Yield each hook and load-time command, and the whole text of each shell script that one runs."""
    yield from list_automatic_commands(skill)
    for trigger, source in iter_automatic_scripts(skill):
        if is_shell_script(source):
            yield AutomaticCommand(trigger, source.data, source, source.span(0, len(source.data)))


def is_shell_script(source: Source) -> bool:
    first_line = source.data[:200].partition(b"\n")[0]
    return source.name.endswith(SHELL_SUFFIXES) or (first_line.startswith(b"#!") and b"sh" in first_line)
