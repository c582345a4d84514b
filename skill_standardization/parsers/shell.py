"""Parse the commands of a documented shell snippet, which may contain prompts and placeholders."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.limits import require_size
from skill_standardization.parsers.simple_commands import split_simple_commands
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants, parse_within_limits

if TYPE_CHECKING:
    from tree_sitter import Node

_PROMPT = compile_lazily(rb"(?m)^[ \t]*(?:(?:\([\w.-]{1,30}\) )?[\w@.:~/()-]{0,60}\$|%|\xe2\x9d\xaf) (?=[ \t]*\S)")
_SCHEDULE_BEFORE_CD = compile_lazily(rb"(?m)^(?:[\d*][\d*/,-]{0,40} ){5}(?=cd )")
_LOGICAL_LINE = compile_lazily(rb"(?:[^\n\\]|\\.|\\\n|\\)++")
_ALTERNATIVE = rb"(?=\w)(?!(?:grep|jq|head|tail|sort|tee|wc|xargs|awk|sed|cut|less|python3?) )"
# In these patterns each alternative starts with a literal, which makes the search several times faster.
# A shell would read `<file>` as redirections, `a|b` as a pipe and `[--flag x]` as a pattern.
_PLACEHOLDER = compile_lazily(
    rb"<(?<!<<)(?![\s<(&])[^<>\n]{0,80}[^<>\s]>|\{\{[^{}\n]{1,80}\}\}|\{(?<!\$\{)[\w-]{1,80}\}"
    rb"|\\\|(?<=\w..)%b|\|(?<=\w.)%b" % (_ALTERNATIVE, _ALTERNATIVE)
)
_BRACKETS = compile_lazily(
    rb"\[(?<=[ \t].)(?![\s\[])(?:[^\[\]\n]|\[[^\[\]\n]{0,80}\]){1,200}\]|\((?<=[ \t].)-[^()\n]{1,200}\)"
)
# A backslash before a comment, and the continuation marks of cmd and PowerShell.
_NONSTANDARD_CONTINUATION = compile_lazily(rb"\\[ \t]+(?:#[^\n]*)?(?=\n)|\^(?<= .)[ \t]*(?=\n)|`(?<= .)[ \t]*(?=\n)")
# An escaped space, and a phrase in curly quotes.
_SPACES_IN_WORD = compile_lazily(rb"\\ (?=\S)|\xe2\x80\x9c[^\n]{0,200}?\xe2\x80\x9d")
_CONTINUATION = compile_lazily(rb"[ \t]*(?:\\|(?:(?:#[^\n]*)?\n[ \t]*)+(?:--?[A-Za-z]|\.\.\.|\[-))")
_CONTINUATION_AFTER_WORD = compile_lazily(rb"\\\n(?<=\w\\\n)(?=[ \t])")
_REMARK_MARKERS = ("//", "→", "←", "—", "⇒")
_NOT_LITERAL = compile_lazily(r"(?i)[$`<>{}\[\]*|…%]|\.\.\.|^(?:your|my|some)[_-]|^x{3}$|[_-](?:name|here)$")
_UPPER_CASE_NAME = compile_lazily(r"[A-Z][A-Z0-9_]*")


class Word(NamedTuple):
    text: str
    """The word without quote characters."""
    start: int
    end: int
    is_quoted: bool

    @property
    def is_literal(self) -> bool:
        """Whether the word is neither a variable nor a placeholder."""
        return not _NOT_LITERAL.search(self.text) and not _UPPER_CASE_NAME.fullmatch(self.text)


class Command(NamedTuple):
    words: list[Word]
    is_synopsis: bool
    """Whether the command has optional parts or alternatives in brackets, or is truncated."""


def _fill_with_spaces(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0])


def _fill_with_underscores(match: re.Match[bytes]) -> bytes:
    return b"_" * len(match[0])


def _replace_brackets(match: re.Match[bytes]) -> bytes:
    """Keep the options of `[--flag x]` as separate words, and replace any other `[...]` with one word."""
    return re.sub(rb"[\[\]()|]", b" ", match[0]) if match[0][1:2] == b"-" else _fill_with_underscores(match)


def normalize_snippet(snippet: bytes) -> bytes:
    """Rewrite `snippet` as valid shell code, preserving every byte offset."""
    if b"$ " in snippet or b"% " in snippet or b"\xe2\x9d\xaf" in snippet:
        snippet = _PROMPT.sub(_fill_with_spaces, snippet)
    if b"* " in snippet:
        snippet = _SCHEDULE_BEFORE_CD.sub(_fill_with_spaces, snippet)
    if b"\\" in snippet or b"^" in snippet or b"`" in snippet:
        snippet = _NONSTANDARD_CONTINUATION.sub(lambda match: b"\\".rjust(len(match[0])), snippet)
    if b"<" in snippet or b"{" in snippet or b"|" in snippet:
        snippet = _PLACEHOLDER.sub(_fill_with_underscores, snippet)
    if b"\\" in snippet or not snippet.isascii():
        snippet = _CONTINUATION_AFTER_WORD.sub(b"  ", _SPACES_IN_WORD.sub(_fill_with_underscores, snippet))
    return _BRACKETS.sub(_replace_brackets, snippet) if b"[" in snippet or b"(-" in snippet else snippet


def read_commands(snippet: bytes, is_relevant: Callable[[bytes], bool] = bool) -> Iterator[Command]:
    """Yield the commands of `snippet`, with offsets relative to its start. Raises LimitExceededError.

    The commands of a line for which `is_relevant` is False may be omitted.
    """
    require_size(snippet, "bash")
    shell_code = normalize_snippet(snippet)
    commands = _parse_commands(shell_code, snippet, 0)
    if commands is not None:
        yield from commands
    elif b"<<" not in shell_code:
        # Prose or output appears between the commands, so each line is parsed separately.
        for line in _LOGICAL_LINE.finditer(shell_code):
            if is_relevant(snippet[line.start() : line.end()]):
                yield from _parse_commands(line[0], snippet, line.start()) or ()


def _parse_commands(code: bytes, snippet: bytes, base_offset: int) -> list[Command] | None:
    """Return the commands of `code`, which is at `base_offset` in `snippet`, or None if it has a syntax error."""
    if (word_ranges := split_simple_commands(code)) is None:
        if (root := parse_within_limits(code, "bash")).has_error:
            return None
        word_ranges = [
            [node.byte_range for node in (*_list_word_nodes(command), *_iter_words_after_redirects(command))]
            for command in iter_descendants(root, "command")
        ]
    return [command for ranges in word_ranges if (command := _build_command(snippet, ranges, base_offset))]


def _iter_words_after_redirects(command: "Node") -> Iterator["Node"]:
    """Yield the arguments after a redirect of `command`, which the grammar attaches to the whole pipeline."""
    node = command
    while node.parent and node.parent.type in ("pipeline", "list") and node.parent.end_byte == node.end_byte:
        node = node.parent
    if node.parent and node.parent.type == "redirected_statement":
        for redirect in node.parent.children_by_field_name("redirect"):
            yield from redirect.children_by_field_name("destination")[1:]
            yield from redirect.children_by_field_name("argument")


def _build_command(snippet: bytes, word_ranges: list[tuple[int, int]], base_offset: int) -> Command | None:
    words: list[Word] = []
    for start, end in word_ranges:
        start, end = start + base_offset, end + base_offset
        gap = snippet[words[-1].end : start] if words else b" "
        if gap != b" " and b"\n" in gap and not (b"\\" in gap or b"^" in gap or b"`" in gap):
            break  # the grammar can join a line of unusual words to the next line
        if not gap:  # the grammar also splits some words, such as `{baseDir}/x`
            start = words.pop().start
        source_text = snippet[start:end].decode(errors="replace")
        if source_text in _REMARK_MARKERS:
            break
        words.append(Word(_remove_quotes(source_text), start, end, source_text[:1] in "\"'"))
    if not words:
        return None
    command_text = snippet[words[0].start : words[-1].end]
    has_brackets = b" [" in command_text or b" (-" in command_text
    return Command(words, has_brackets or bool(_CONTINUATION.match(snippet, words[-1].end)))


def list_command_words(command: "Node") -> list[str]:
    """Return the name and arguments of the `command` node, without quote characters."""
    return [_remove_quotes(get_node_text(node)) for node in _list_word_nodes(command)]


def get_command_name(command: "Node") -> str:
    """Return the name of the `command` node, without quote characters."""
    return _remove_quotes(get_node_text(command.child_by_field_name("name")))


def _list_word_nodes(command: "Node") -> list["Node"]:
    return list(filter(None, [command.child_by_field_name("name"), *command.children_by_field_name("argument")]))


def _remove_quotes(text: str) -> str:
    return text.replace('"', "").replace("'", "")
