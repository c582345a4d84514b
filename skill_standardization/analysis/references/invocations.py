"""Find the scripts that a skill's documents tell the reader to run, and their arguments."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.references.cues import compile_cue, has_cue
from skill_standardization.analysis.references.resolution import (
    BUNDLE_DIRECTORIES,
    ResolvedPath,
    find_unique_file,
    resolve_path,
)
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_base_name, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.shell import Word, read_commands
from skill_standardization.parsers.source import Source

_MAX_DIRECTORY_LENGTH = 1000
_MAX_BLOCK_BYTES = 4000
_CODE_INDENTATION = compile_lazily(rb"[ >*+\d.)-]*?(?:    |\t)")
_PYTHON = compile_lazily(r"python[\d.]*(?:\.exe)?")
_VARIABLE = compile_lazily(r"\$\{?\w+\}?|<[\w-]+>|\{\w+\}")
_NOT_A_PROGRAM = compile_lazily(r"\w+=.*|\d+[smh]?")
_MODULE_OPTION = compile_lazily(rb"-m (?<= -m )([A-Za-z_][\w.]*)")
_PLACEHOLDER_ROOT = compile_lazily(r"([<{$][^/]+)/(.+)")
_ROOT_WORDS = ("this", "skill", "base", "dir", "directory", "folder", "root", "path", "to", "absolute", "install")
_COMMAND_SEPARATOR = compile_lazily(r"[`;&|(]|\$ ")
_COMMAND_KEYWORD = compile_lazily(
    "|".join(map(re.escape, ("cd", "pushd", "-m", "./scripts/", *SCRIPT_SUFFIXES))).encode()
)
_LIST_MARKER = compile_lazily(r"\s*[-*+] \**")
_LINE_BREAK = compile_lazily(rb"[\r\n][\s>]*")


class Invocation(NamedTuple):
    document: Document
    node: Node
    """The code block or code span."""
    script: Word
    """Offsets, here and in `arguments`, are within the document."""
    arguments: list[Word]
    has_launcher: bool
    directory: str
    """The target of an earlier `cd` in the block, or ""."""
    is_synopsis: bool
    resolved: ResolvedPath
    directory_word: Word | None = None
    """The argument of that `cd`."""

    def get_span(self, word: Word) -> Span:
        return self.document.span(word.start, word.end)


@cache
def _load_value_options() -> dict[str, list[str]]:
    """Return the options that take a value, by the name of the wrapper or interpreter."""
    launchers = data.load("launchers")
    return {**launchers["wrappers"], **launchers["interpreters"]}


def split_launcher(words: list[Word]) -> tuple[Word, list[Word], bool] | None:
    """Return the script that the command `words` runs, its arguments, and whether a launcher starts it."""
    launchers, value_options = data.load("launchers"), _load_value_options()
    index, has_launcher = 0, False
    while index < len(words):
        word = words[index]
        if word.text.endswith(SCRIPT_SUFFIXES):
            return word, words[index + 1 :], has_launcher
        name = get_base_name(word.text) or word.text
        name = "python" if _PYTHON.fullmatch(name) else name
        two_words = f"{name} {words[index + 1].text}" if index + 1 < len(words) else ""
        if two_words in value_options:
            name, index = two_words, index + 1
        elif name not in value_options and not _VARIABLE.fullmatch(word.text):
            # A program without an extension counts only under `./scripts/`. A trailing colon marks an error message.
            is_bundled = word.text.startswith("./scripts/") and not word.text.endswith(":")
            return (word, words[index + 1 :], has_launcher) if is_bundled else None
        elif name not in value_options and "EDITOR" in name:
            return None
        has_launcher = has_launcher or name in launchers["interpreters"] or " " in name or name not in value_options
        index += 1
        while index < len(words) and (words[index].text[:1] == "-" or _NOT_A_PROGRAM.fullmatch(words[index].text)):
            option = words[index].text
            if option == "-m" and index + 1 < len(words):
                module = words[index + 1]
                return module._replace(text=f"-m {module.text}"), words[index + 2 :], True
            stops_at_errors = option == "-e" and name in ("bash", "sh", "zsh")
            if option in launchers["run-no-script"] and name in launchers["interpreters"] and not stops_at_errors:
                return None
            index += 2 if option in value_options.get(name, ()) else 1
    return None


def ends_with_launcher(text: str) -> bool:
    """Return whether `text` ends with a command, such as `python3 -u`, that runs the script which follows it."""
    words = [
        Word(word, 0, 0, False) for word in (*_COMMAND_SEPARATOR.split(text)[-1].replace('"', " ").split(), "_.py")
    ]
    command = split_launcher(words)
    return command is not None and command[0] is words[-1] and command[2]


def _resolve_module(skill: Skill, document: Document, module: str, directory: str) -> ResolvedPath | None:
    stem = module.replace(".", "/")
    for path in (f"{stem}.py", f"{stem}/__main__.py"):
        for candidate in (join_path(directory, path), f"scripts/{path}"):
            if (resolved := resolve_path(skill, document, candidate)).name:
                return resolved
    # Any other module may be an installed one.
    is_bundled = "/" in stem and stem.partition("/")[0] in BUNDLE_DIRECTORIES
    return resolve_path(skill, document, join_path(directory, f"{stem}.py")) if is_bundled else None


def extract_code(document: Document, node: Node) -> tuple[bytes, Callable[[int], int]]:
    """Return the code of `node`, and a function that maps its offsets to offsets in `document`."""
    if node.kind == "CodeBlock":
        return node.text.encode(), node.get_file_offset
    content = document.data[node.start : node.end]
    start = node.start + len(content) - len(content.lstrip(b"`"))
    code = _LINE_BREAK.sub(lambda match: b" " * len(match[0]), content.strip(b"`"))
    return code.replace(b" \\|", b"  |"), lambda index: start + index  # a table cell escapes its pipes


def _is_counterexample(document: Document, node: Node, offset: int) -> bool:
    if node.kind == "Code":
        return has_cue("counterexample", document.get_text_before(node.start))
    line_start = document.find_line(offset).start
    previous_lines = document.text(max(line_start - 200, 0), line_start).splitlines()
    comment = previous_lines[-1] if previous_lines and previous_lines[-1].lstrip().startswith("#") else ""
    trailing_comment = document.get_text_after(offset).partition(" #")[2]
    return any(map(compile_cue("counterexample-label").match, (comment, trailing_comment)))


def may_affect_invocation(line: bytes) -> bool:
    """Return whether `line` has a text that each `cd` command, and each command that runs a script, contains."""
    return _COMMAND_KEYWORD.search(line.translate(None, b"\"'")) is not None


def _iter_invocations(skill: Skill, document: Document, node: Node) -> Iterator[Invocation]:
    code, map_offset = extract_code(document, node)

    def locate_word(word: Word) -> Word:
        return Word(word.text, map_offset(word.start), map_offset(word.end - 1) + 1, word.is_quoted)

    directory, cd_word = "", None
    for words, is_synopsis in read_commands(code, may_affect_invocation):
        if words[0].text in ("cd", "pushd") and len(words) > 1:
            target, cd_word = words[1].text, locate_word(words[1])
            is_relative = directory and target[:1] not in "/~$<{"
            directory = normalize_path(join_path(directory, target)) if is_relative else target
            directory = directory if len(directory) <= _MAX_DIRECTORY_LENGTH else "$PWD"
        elif command := split_launcher(words):
            script, *arguments = map(locate_word, (command[0], *command[1]))
            if script.text.startswith("-m "):
                path = _resolve_module(skill, document, script.text[3:], directory)
            else:
                path = resolve_path(skill, document, script.text, directory)
            if path and not _is_counterexample(document, node, script.start):
                yield Invocation(document, node, script, arguments, command[2], directory, is_synopsis, path, cd_word)


def is_cited_path(document: Document, start: int, end: int) -> bool:
    """Return whether the path from `start` to `end` is in no command: it is a whole code span, outside code blocks."""
    content = document.data
    if content[start - 1 : start] + content[end : end + 1] != b"``" or content.startswith(b"./", start):
        return False
    block_start = content.rfind(b"\n\n", max(start - _MAX_BLOCK_BYTES, 0), start)
    # A longer code span, or a fence in a block quote, could enclose the backticks.
    if block_start < 0 or b"``" in (block := content[block_start : end + 2]) or b"~~~" in block:
        return False
    is_indented = _CODE_INDENTATION.match(content, content.rfind(b"\n", 0, start) + 1, start)
    return not is_indented and document.is_divisible and not document.is_fenced(start)


def _iter_candidate_offsets(skill: Skill, document: Document) -> Iterator[int]:
    """Yield each offset in `document` at which a command could name a script of `skill`."""
    for path, start, end in skill.list_mentions(document):
        if (
            path.endswith(SCRIPT_SUFFIXES)
            and (
                get_base_name(path).lower() in skill.files_by_base_name
                or "scripts/" in path
                or "_DIR/" in path
                or f"{skill.folder_name}/" in path
                or (path.startswith("/") and document.data[start - 1] in b"}>")
            )
            and not is_cited_path(document, start, end)
        ):
            yield start
    if skill.scripts:
        for match in _MODULE_OPTION.finditer(document.data):
            if _may_bundle_package(skill, match[1].decode().partition(".")[0]):
                yield match.start(1)


@memoize
def _may_bundle_package(skill: Skill, package: str) -> bool:
    return package == "scripts" or any(name.removeprefix("scripts/").startswith(package) for name in skill.files)


def _is_list_label(document: Document, node: Node) -> bool:
    """Return whether the code span `node` is a lone path outside `scripts/` that starts a list item."""
    if " " in node.detail or "scripts/" in node.detail or node.detail.endswith(".sh"):
        return False
    return _LIST_MARKER.fullmatch(document.get_text_before(node.start)) is not None


def _find_distinct_nodes(document: Document, offsets: list[int]) -> Iterable[Node]:
    """Return the innermost nodes at the sorted `offsets`."""
    nodes: dict[int, Node] = {}
    code_end = 0
    for offset in offsets:
        if offset >= code_end:
            node = document.find_node(offset)
            nodes[node.start] = node
            code_end = node.end if node.kind == "CodeBlock" else 0
    return nodes.values()


def find_invocations(skill: Skill) -> list[Invocation]:
    return scan_commands(skill)[0]


@memoize
def scan_commands(skill: Skill) -> tuple[list[Invocation], dict[Span, str]]:
    """Return the invocations, and the limit that each unread code block exceeds."""
    limit_errors = {}
    languages = data.load("launchers")["shell-languages"]
    invocations: list[Invocation] = []
    for document in skill.docs_in_place:
        for node in _find_distinct_nodes(document, sorted(_iter_candidate_offsets(skill, document))):
            is_inline_command = node.kind == "Code" and (" " in node.detail or node.detail.startswith("./"))
            if (is_inline_command and not _is_list_label(document, node)) or (
                node.kind == "CodeBlock" and node.language in languages
            ):
                try:
                    invocations += _iter_invocations(skill, document, node)
                except LimitExceededError as error:
                    limit_errors[document.find_line(node.start)] = error.reason
    return invocations, limit_errors


def find_invoked_script(skill: Skill, invocation: Invocation) -> Source | None:
    """Return the bundled script that `invocation` passes arguments to, even if it gives only the base name."""
    text, name = invocation.script.text.removeprefix("./"), invocation.resolved.name
    if name is None and "/" not in text and not invocation.directory:
        name = find_unique_file(skill, text)
        name = name if name and name.startswith("scripts/") and get_base_name(name) == text else None
    elif name is None and (match := _PLACEHOLDER_ROOT.fullmatch(text)) and match[2] in skill.files:
        # A root such as `<skill-base>` names this skill, but `<other-skill>` does not.
        root_words = set(re.findall(r"[a-z0-9]+", match[1].lower())) - {*_ROOT_WORDS, *skill.folder_name.split("-")}
        name = None if root_words else match[2]
    return skill.read_source(skill.get_path(name)) if name and invocation.arguments else None
