"""The capabilities of a shell script."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.capabilities import evidence
from skill_standardization.analysis.capabilities.evidence import Evidence
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.analysis.scripts.shell_commands import (
    EXPANSION_TYPES,
    collect_local_variables,
    expand_word,
    get_program_name,
    get_variable_name,
    strip_wrappers,
)
from skill_standardization.core.findings import Span
from skill_standardization.parsers.shell import list_command_words
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import iter_descendants, parse_within_limits


def scan_shell(script: Source, root: Node) -> Iterator[Evidence]:
    variables = collect_local_variables(root)
    for node in iter_descendants(root, "command", "file_redirect", *EXPANSION_TYPES):
        span = script.span(node.start_byte, node.end_byte)
        if node.type == "command":
            yield from _scan_shell_command(list_command_words(node), span, variables)
        elif node.type == "file_redirect":
            if any(child.type == "<" for child in node.children):
                yield from evidence.scan_path(expand_word(get_field_text(node, "destination"), variables), span)
        elif (name := get_variable_name(node)).isupper() and name not in variables:
            yield from evidence.scan_variable(name, span)


def _scan_shell_command(words: list[str], span: Span, variables: dict[str, str]) -> Iterator[Evidence]:
    yield from evidence.scan_command(words, span)
    vocabulary, (program, *arguments) = data.load("capabilities")["shell"], strip_wrappers(words) or [""]
    name = get_program_name(program) or program
    if name == "trap" or (name in ("sh", "bash") and arguments[:1] == ["-c"]):
        code = "".join(arguments[:1] if name == "trap" else arguments[1:2]).encode()
        for command in iter_descendants(parse_within_limits(code, "bash"), "command"):
            yield from evidence.scan_command(list_command_words(command), span)
    elif name == "printenv":
        for argument in arguments:
            yield from evidence.scan_variable(argument, span)
    elif name in vocabulary["readers"]:
        for path in _list_input_files(name, arguments):
            yield from evidence.scan_path(expand_word(path, variables), span)


def _list_input_files(name: str, arguments: list[str]) -> list[str]:
    operands = [word for word in arguments if not word.startswith("-")]
    if name in ("cp", "rsync"):
        return operands[:-1]
    if name in data.load("capabilities")["shell"]["pattern-first"]:
        # Options shift the pattern, but the file comes last.
        return [word for word in operands[1:][-1:] if "/" in word or "." in word[1:] or "$" in word]
    if name == "find":
        return operands[:1]
    return operands if name in ("cat", "source", ".") else [word for word in operands if "/" in word or "$" in word]
