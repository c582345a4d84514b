"""The capabilities of shell code outside scripts: hooks, load-time commands and the commands in docs."""

from collections.abc import Iterator
from functools import cache, lru_cache

from skill_standardization import data
from skill_standardization.analysis.automatic_commands import AutomaticCommand
from skill_standardization.analysis.capabilities.evidence import Evidence, scan_write
from skill_standardization.analysis.capabilities.shell import scan_shell
from skill_standardization.analysis.references.invocations import extract_code
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.analysis.scripts.shell_commands import split_command
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.shell import normalize_snippet
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import iter_descendants, parse_within_limits

_HOME_PREFIX = compile_lazily(r"^(?:~|\$HOME|\$\{HOME\})/")
_SCRIPT_OPERAND = compile_lazily(rb"\S+\s[^|;&]*?\.(?:py|[cm]?js|ts|sh|bash)\b")
_LETTERS = compile_lazily(rb"[a-z]+")
# An expansion, a redirection, or the `.` command.
_SHELL_OPERATOR = compile_lazily(rb"[$<>]|\.(?<!\w\.)\s")
_MAX_SHORT_SNIPPET_SIZE = 200  # too short to exceed a limit of the parser


def _iter_writes(snippet: Source, root: Node) -> Iterator[Evidence]:
    for node in iter_descendants(root, "command", "file_redirect"):
        if node.type == "file_redirect":
            is_output = any(child.type in (">", ">>", "&>") for child in node.children)
            targets = [get_field_text(node, "destination").strip("\"'")] if is_output else []
        else:
            program, arguments = split_command(node)
            targets = arguments if program == "tee" else arguments[-1:] if program in ("cp", "mv") else []
        for target in targets:
            path, count = _HOME_PREFIX.subn("", target)
            yield from scan_write("home" if count else "absolute", path, snippet.span(node.start_byte, node.end_byte))


def _scan_snippet(code: bytes, root: Node) -> Iterator[Evidence]:
    """Yield evidence whose spans are ranges of `code`."""
    snippet = Source("", "", code)
    yield from scan_shell(snippet, root)
    yield from _iter_writes(snippet, root)


def scan_automatic_command(command: AutomaticCommand, root: Node) -> Iterator[Evidence]:
    for item in _scan_snippet(command.code, root):
        yield item._replace(span=command.map_range(item.span.start, item.span.end), origin=command.trigger.value)


@cache
def _load_program_words() -> frozenset[bytes]:
    """Return the leading letters of the name of each program that can be evidence."""
    vocabulary = data.load("capabilities")["shell"]
    names = [name for commands in vocabulary["commands"].values() for name in commands]
    names += (*vocabulary["readers"], "find", "mv", "printenv", "tee", "trap")
    return frozenset(word for name in names for word in _LETTERS.findall(name.encode())[:1])


def may_have_evidence(code: bytes) -> bool:
    unquoted_code = code.translate(None, b"\"'").lower()
    return bool(_SHELL_OPERATOR.search(unquoted_code)) or not _load_program_words().isdisjoint(
        _LETTERS.findall(unquoted_code)
    )


def _scan_documented_code(code: bytes) -> list[Evidence]:
    # Starting a script is how a skill is used, and the script has its own evidence.
    return [
        item
        for item in _scan_snippet(code, parse_within_limits(code, "bash"))
        if item.category != "subprocess_call" or not _SCRIPT_OPERAND.match(code, item.span.start, item.span.end)
    ]


@lru_cache(maxsize=2048)
def _scan_short_documented_code(code: bytes) -> list[Evidence]:
    return _scan_documented_code(code) if may_have_evidence(code) else []


def scan_document(document: Document) -> Iterator[Evidence]:
    """Yield the evidence in the shell fences and code spans of `document`. Raises LimitExceededError."""
    languages = set(data.load("launchers")["shell-languages"]) - {"text"}
    for node in document.markdown.find("Code", "CodeBlock"):
        if node.language not in languages or document.data.endswith(b"!", 0, node.start):
            continue
        code, map_offset = extract_code(document, node)
        if b" " not in code.strip():  # a single word names a program, but does not run it
            continue
        scan = _scan_short_documented_code if len(code) <= _MAX_SHORT_SNIPPET_SIZE else _scan_documented_code
        for item in scan(normalize_snippet(code)):
            _, start, end = item.span
            yield item._replace(span=document.span(map_offset(start), map_offset(end - 1) + 1), origin="doc")
