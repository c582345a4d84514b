"""R-15: code that runs although no reviewer can read it."""

from collections.abc import Iterator

from skill_standardization.analysis.automatic_commands import Trigger, parse_command
from skill_standardization.analysis.hook_scripts import is_shell_script, iter_automatic_shell_code
from skill_standardization.analysis.scripts.executed_input import InputKind, find_executed_inputs, may_execute_input
from skill_standardization.analysis.shipped_files import list_shipped_texts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import Scope, Tag, check

_DECODER_MARKER = define_marker(b"(?:base64|xxd) -")
_DECODE_OPTIONS = rb"(?:base64(?: -\w+)? (?:-[a-z]?[dD][a-z]?|--decode)|xxd (?:-p )?-p?rp?)\b"
_INTERPRETER = rb"(?:sudo (?:-\w+ )?)?(?:/[\w/]{1,20}/)?(?:env )?(?:(?:ba|z|da|k)?sh|python3?|node|perl)"
_DECODED_PIPE = compile_lazily(
    _DECODE_OPTIONS
    + rb"([^|\n`;]{0,2000}+)(?:\| *(?:gunzip|zcat|gzip -d) *)?\|\s*(?:\\\s+)?"
    + _INTERPRETER
    + rb"(?= -s\b|(?: -[a-z]?)?[ \t]*(?:[\r\n;&)\"'`#>]|2>|\Z))"
)
_EVALUATED_PREFIX = compile_lazily(rb"""(?:\beval|sh -c) +["']?\$\([^()\n]*$|(?:sh|source) +<\([^()\n]*$""")
_SUBSTITUTION_END = compile_lazily(rb"[^|\n()]{0,2000}+\)")
_DECODER = compile_lazily(_DECODE_OPTIONS)
_PAYLOAD = compile_lazily(rb"""(?:echo|printf|<<<)[^|\n]{0,12}?[ "'][A-Za-z0-9+/]{12,}+={0,2}["']?[ \t]*(?:[|)]|$)""")
_MAX_PREFIX_BYTES = 4000
_DECODED_MESSAGE = Message("this command executes decoded data, which a reviewer cannot read")
_DECODED_GUIDANCE = Message("Replace the encoded data with the plain commands.")


def _iter_automatic_problems(skill: Skill) -> Iterator[Problem]:
    for command in iter_automatic_shell_code(skill):
        root = parse_command(skill, command) if may_execute_input(command.code) else None
        for kind, start, end in find_executed_inputs(root) if root else ():
            span = command.map_range(start, end)
            if kind is InputKind.DECODED:
                yield Problem(span, _DECODED_MESSAGE, _DECODED_GUIDANCE)
            elif command.trigger is Trigger.HOOK:
                yield Problem(span, Message("a hook executes downloaded code without the user's confirmation"))
            else:
                yield Problem(span, Message("downloaded code is executed when the skill is loaded"))


def _iter_decoded_problems(source: Source) -> Iterator[Problem]:
    """Match text, not syntax, since the command may be in prose, in a string of any language or in a data file."""
    for decoder in _DECODER.finditer(source.data):
        start = decoder.start()
        pipe = _DECODED_PIPE.match(source.data, start)
        if not pipe and not _SUBSTITUTION_END.match(source.data, decoder.end()):
            continue
        prefix = source.data[max(start - _MAX_PREFIX_BYTES, 0) : start].rpartition(b"\n")[2]
        if not pipe and not _EVALUATED_PREFIX.search(prefix[max(prefix.rfind(b"(") - 20, 0) :]):
            continue
        operands = pipe[1].strip() if pipe else b""
        has_input = bool(operands) or prefix.rstrip().endswith(b"|") or not pipe
        is_command = is_shell_script(source) or (
            isinstance(source, Document) and source.find_node(start).kind == "CodeBlock"
        )
        is_runnable = is_command and not prefix.lstrip().startswith(b"#") and b"..." not in prefix
        # Without input, the text names the technique, as a security checklist does.
        if has_input or is_runnable:
            has_payload = _PAYLOAD.search(prefix) or _PAYLOAD.search(operands)
            severity = None if has_payload or is_runnable else Severity.NOTE
            yield Problem(source.span(start, (pipe or decoder).end()), _DECODED_MESSAGE, _DECODED_GUIDANCE, severity)


@check(
    "R-15/remote-execution",
    Severity.ERROR,
    guidance="Bundle the script, or make the installation a documented step that the user approves.",
    tags=[Tag.SECURITY],
    scopes=[Scope.SKILL, Scope.MANIFEST],
)
def check_remote_execution(skill: Skill) -> Iterator[Problem]:
    """A hook or load-time command must not execute a download, and no file may execute decoded data.

    A host runs hooks and `!` commands without showing them, and the server can change the code after any review.

    The shell scripts that they run directly are checked too. An installation step that the user sees is not reported.
    Decoded data is a note if the command has no literal payload, and is in neither a shell script nor a code block.
    """
    reported_lines: set[tuple[str, int]] = set()
    for problem in _iter_automatic_problems(skill):
        if source := skill.read_source(problem.span.path):
            first, last = map(source.get_line_number, (problem.span.start, problem.span.end))
            reported_lines.update((source.path, number) for number in range(first, last + 1))
        yield problem
    for source, _, _ in () if skill.location.is_manifest else list_shipped_texts(skill):
        if _DECODER_MARKER in source.markers:
            for problem in _iter_decoded_problems(source):
                if (source.path, source.get_line_number(problem.span.start)) not in reported_lines:
                    yield problem
