"""Find shell code that executes downloaded or decoded data."""

from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice, pairwise
from typing import NamedTuple

from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.analysis.scripts.shell_commands import VARIABLE_REFERENCE, split_command, strip_wrappers
from skill_standardization.core.paths import get_base_name, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.shell import list_command_words
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants, parse_within_limits

_DOWNLOADERS = ("curl", "wget", "nc", "ncat", "iwr", "irm", "invoke-webrequest", "invoke-restmethod")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "$SHELL")
_INTERPRETERS = (*_SHELLS, "python", "node", "perl", "ruby", "php", "pwsh", "powershell", "source", ".")
_EVALUATORS = ("eval", "iex", "invoke-expression")
_CODE_OPTION = compile_lazily(r"-[a-z]{0,3}[ce]|--eval|-[Cc]ommand")
_DECODE_COMMAND = compile_lazily(r"(?:base(?:64|32|nc)|openssl)\b.* (?:-[a-z]?[dD][a-z]?|--decode)\b|xxd\b.* -[a-z]*r")
_OUTPUT_OPTION = compile_lazily(r"-[A-Za-z]*[oO]|--output(?:-document)?")
# PowerShell, Python or JavaScript, which the shell grammar sees as words.
_EVALUATED_DOWNLOAD = compile_lazily(
    rb"(?i)\b(?:iex|invoke-expression|exec|eval) ?\([^\n;]{0,120}?"
    rb"\b(?:downloadstring|iwr|irm|invoke-webrequest|invoke-restmethod|urlopen|requests\.get|fetch)\b"
)
_MARKERS = (
    b"curl",
    b"wget",
    b"nc ",
    b"ncat",
    b"iwr",
    b"irm ",
    b"invoke-",
    b"base",
    b"xxd",
    b"openssl",
    b"eval",
    b"exec",
    b"iex",
)
_MAX_NESTING = 3


class InputKind(Enum):
    DOWNLOAD = auto()
    DECODED = auto()


class ExecutedInput(NamedTuple):
    kind: InputKind
    start: int
    end: int


def may_execute_input(code: bytes) -> bool:
    """Return False only if `find_executed_inputs` finds nothing in `code`."""
    text = code.lower().translate(None, b"\"'")
    return any(marker in text for marker in _MARKERS)


def get_inline_code(command: Node) -> bytes | None:
    """Return the code that `command` passes to `sh -c` or `eval` as one quoted string."""
    program, arguments = split_command(command)
    if program == "eval" or (
        program in (*_SHELLS, "pwsh", "powershell") and any(map(_CODE_OPTION.fullmatch, arguments))
    ):
        strings = (node for node in command.children_by_field_name("argument") if node.type in ("string", "raw_string"))
        return next(((node.text or b"")[1:-1].replace(b'\\"', b'"') for node in strings), None)
    return None


def _classify_producer(node: Node) -> InputKind | None:
    """Return the kind of data that a command under `node` outputs."""
    for command in iter_descendants(node, "command"):
        program, arguments = split_command(command)
        if program in _DOWNLOADERS:
            return InputKind.DOWNLOAD
        if _DECODE_COMMAND.match(" ".join([program, *arguments[:8]])):
            return InputKind.DECODED
    return None


def _is_stdin_interpreter(command: Node) -> bool:
    program, arguments = split_command(command)
    if program not in _INTERPRETERS:
        return program in _EVALUATORS[1:]
    for argument in arguments:
        if argument in ("-", "/dev/stdin") or (argument == "-s" and program in _SHELLS):
            return True
        if not argument.startswith("-"):
            return False
    return True


def _find_code_argument(command: Node) -> Node | None:
    """Return the argument of `command` whose value an interpreter executes."""
    program, arguments = split_command(command)
    nodes = command.children_by_field_name("argument")[-len(arguments) :] if arguments else []
    operand = next((node for node in nodes if not get_node_text(node).startswith("-")), None)
    if operand is None or program not in (*_INTERPRETERS, *_EVALUATORS):
        return None
    is_code = program in _EVALUATORS or any(map(_CODE_OPTION.fullmatch, arguments[: nodes.index(operand)]))
    # In `bash -c "echo $(curl ...)"` the output is an argument, not the code.
    prefixes = ("$", "`") if is_code else ("<(",)
    return operand if get_node_text(operand).lstrip("\"' ").startswith(prefixes) else None


def _list_output_files(command: Node) -> list[str]:
    program, arguments = split_command(command)
    names = [value for option, value in pairwise(arguments) if _OUTPUT_OPTION.fullmatch(option)]
    if program == "wget" or any(_OUTPUT_OPTION.fullmatch(word) and word.endswith("O") for word in arguments):
        names += [get_base_name(word.partition("?")[0]) for word in arguments if "://" in word]
    return [name for name in names if name != "-"]


class _Tracker:
    """The variables and files that hold downloaded or decoded data, in source order."""

    def __init__(self) -> None:
        self.variables: dict[str, InputKind | None] = {}
        self.files: dict[str, InputKind] = {}

    def visit_node(self, node: Node) -> InputKind | None:
        """Record what `node` stores, and return the kind of data that it executes."""
        if node.type == "variable_assignment":
            self.variables[get_field_text(node, "name")] = _classify_producer(node)
            return None
        if node.type == "pipeline":
            return self._visit_pipeline(node)
        return self._visit_command(node) if node.type == "command" else self._visit_redirects(node)

    def _resolve_value(self, node: Node) -> InputKind | None:
        names = VARIABLE_REFERENCE.findall(get_node_text(node)) if self.variables else []
        return _classify_producer(node) or next(filter(None, map(self.variables.get, names)), None)

    def _visit_pipeline(self, pipeline: Node) -> InputKind | None:
        kind = None
        for stage in pipeline.named_children:
            if kind and any(map(_is_stdin_interpreter, islice(iter_descendants(stage, "command"), 1))):
                return kind
            kind = kind or self._resolve_value(stage)
        return None

    def _visit_redirects(self, statement: Node) -> InputKind | None:
        commands = list(iter_descendants(statement.named_children[0], "command"))
        for redirect in statement.children_by_field_name("redirect") if commands else ():
            if get_node_text(redirect).startswith("<") and redirect.type != "heredoc_redirect":
                if _is_stdin_interpreter(commands[-1]) and (kind := self._resolve_value(redirect)):
                    return kind
            elif get_node_text(redirect).startswith(">") and (kind := _classify_producer(commands[-1])):
                self.files[normalize_path(get_field_text(redirect, "destination").strip("\"'"))] = kind
        return None

    def _visit_command(self, command: Node) -> InputKind | None:
        program, arguments = split_command(command)
        if program in _DOWNLOADERS:
            self.files.update(dict.fromkeys(map(normalize_path, _list_output_files(command)), InputKind.DOWNLOAD))
            return None
        code = _find_code_argument(command)
        if code is None and _is_stdin_interpreter(command):
            code = next(iter_descendants(command, "herestring_redirect"), None)
        if code:
            return self._resolve_value(code)
        words = arguments if program in _INTERPRETERS else strip_wrappers(list_command_words(command))
        path = next((word for word in words if not word.startswith("-")), None)
        return self.files.get(normalize_path(path)) if path else None


def find_executed_inputs(root: Node, depth: int = 0) -> Iterator[ExecutedInput]:
    """Yield each statement under `root` that executes downloaded or decoded data."""
    tracker, reported_end = _Tracker(), 0
    for node in iter_descendants(root, "pipeline", "command", "redirected_statement", "variable_assignment"):
        if node.start_byte < reported_end:
            continue
        kind = tracker.visit_node(node)
        if not kind and node.type == "command" and depth < _MAX_NESTING and (code := get_inline_code(node)):
            kind = next(
                (item.kind for item in find_executed_inputs(parse_within_limits(code, "bash"), depth + 1)), None
            )
        is_interpreter = node.type == "command" and split_command(node)[0] in (*_INTERPRETERS, *_EVALUATORS)
        if not kind and is_interpreter and _EVALUATED_DOWNLOAD.search(node.text or b""):
            kind = InputKind.DOWNLOAD
        if kind:
            reported_end = node.end_byte
            yield ExecutedInput(kind, node.start_byte, node.end_byte)
