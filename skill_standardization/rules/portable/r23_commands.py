"""R-23: documented commands must match the interfaces of the bundled scripts."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from skill_standardization.analysis.references.invocations import Invocation, find_invocations, find_invoked_script
from skill_standardization.analysis.scripts.interfaces import read_dispatch, read_interface
from skill_standardization.analysis.scripts.interfaces.matching import (
    Mismatch,
    iter_flags,
    match_dispatch,
    match_hand_parsed,
    match_parser,
    may_name_subcommand,
)
from skill_standardization.analysis.scripts.interfaces.model import (
    GETOPTS,
    PARSE_ARGS,
    HandParsed,
    Interface,
    NoCommandLine,
    Parser,
    UnknownInterface,
)
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import (
    Message,
    find_closest_match,
    format_code,
    format_list,
    format_suggestion,
    join_messages,
    pluralize,
)
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.body import make_executable
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import Tag, check

_CHMOD = compile_lazily(rb"chmod +(?:-\w+ +)?\S+ ([^\n;&|`]*)")


class _InvalidCommand(NamedTuple):
    invocation: Invocation
    script: str
    mismatches: list[Mismatch]

    @property
    def span(self) -> Span:
        return self.invocation.get_span(self.mismatches[0].word or self.invocation.script)

    @property
    def label(self) -> str:
        return format_code(f"{self.script} {self.mismatches[0].context}")

    def format_words(self, conjunction: str = "and") -> str:
        return format_list(dict.fromkeys(format_code(mismatch.actual) for mismatch in self.mismatches), conjunction)


def _match_interface(interface: Interface, invocation: Invocation) -> list[Mismatch]:
    words = invocation.arguments
    if isinstance(interface, Parser):
        return match_parser(interface, words, _is_runnable(invocation))
    if isinstance(interface, HandParsed):
        return match_hand_parsed(interface, words)
    if isinstance(interface, NoCommandLine):
        return [Mismatch("no-command-line", word, flag, []) for word, flag in iter_flags(words)]
    return []


@memoize
def _find_invalid_commands(skill: Skill) -> list[_InvalidCommand]:
    commands = []
    for invocation in find_invocations(skill):
        script = find_invoked_script(skill, invocation)
        if script is None:
            continue
        interface, words = read_interface(skill, script), invocation.arguments
        mismatches = _match_interface(interface, invocation)
        if mismatches and script.name.endswith(".py"):  # only the whole script can confirm them
            interface = read_interface(skill, script, False)
            mismatches = _match_interface(interface, invocation)
        if isinstance(interface, Parser) and interface.is_open and any(iter_flags(words)):
            skill.skip(script.path, Message("the script accepts or defines additional options at run time"))
        elif isinstance(interface, UnknownInterface) and any(iter_flags(words)):
            skill.skip(script.path, Message("the script's options are unknown: {reason}", reason=interface.reason))
        declares_positionals = isinstance(interface, Parser) and interface.syntax not in (GETOPTS, PARSE_ARGS)
        if not declares_positionals and may_name_subcommand(words[0]) and (dispatch := read_dispatch(skill, script)):
            mismatches = match_dispatch(dispatch, words[0]) or mismatches
        if mismatches:
            commands.append(_InvalidCommand(invocation, script.name, mismatches))
    return commands


def _is_runnable(invocation: Invocation) -> bool:
    """Return whether `invocation` is meant to be run as written, unlike a mention or a synopsis."""
    node = invocation.node
    is_shell_path = node.language not in ("", "text") and "/" in invocation.script.text
    return node.kind == "CodeBlock" and (invocation.has_launcher or is_shell_path) and not invocation.is_synopsis


def _filter_commands(skill: Skill, kind: str) -> Iterator[_InvalidCommand]:
    for command in _find_invalid_commands(skill):
        if mismatches := [mismatch for mismatch in command.mismatches if mismatch.kind == kind]:
            yield command._replace(mismatches=mismatches)


def _append_valid_names(guidance: str, mismatch: Mismatch) -> Message:
    """Append to `guidance` the expected names of `mismatch`, and the one closest to its actual name."""
    names = [name for name in dict.fromkeys(mismatch.expected) if name not in ("-h", "--help")]
    names = [name for name in names if not name.startswith("-") or name.startswith("--")] or names
    listing = Message(" The script accepts {names}.", names=format_list(map(format_code, names), max_count=10))
    return join_messages([guidance, format_suggestion(mismatch.actual, names, 0.7), listing if names else None], "")


@check(
    "R-23/unknown-flag", Severity.WARNING, guidance="Correct the command, or add the option.", tags=[Tag.PYTHON_LINT]
)
def check_unknown_flag(skill: Skill) -> Iterator[Problem]:
    """A documented command must pass only options that the bundled script accepts.

    An agent runs the command as it is documented. The script then fails with a usage error, or ignores the option.

    Scripts are parsed, never run. The options of argparse, click, typer, commander, yargs, `util.parseArgs` and
    `getopts` come from their declarations, and those of hand-written Python, shell and JavaScript parsers from the
    literals that they compare arguments with. A script that forwards its arguments, or builds its options at run time,
    is listed as not checked.
    """
    for command in _filter_commands(skill, "unknown-flag"):
        mismatch = command.mismatches[0]
        message = Message("{command} has no option {flags}", command=command.label, flags=command.format_words("or"))
        guidance = Message("Correct the command, or add the option to the script.")
        guidance = _append_valid_names(guidance, mismatch._replace(actual=""))
        if subcommand := _find_option_subcommand(skill, command):
            message = Message("{error}; the subcommand {name} defines it", error=message, name=format_code(subcommand))
            guidance = Message("Put the subcommand before the option.")
        elif match := find_closest_match(mismatch.actual, mismatch.expected, 0.75):
            message = Message("{error}; did you mean {flag}?", error=message, flag=format_code(match))
        yield Problem(command.span, message, guidance)


def _find_option_subcommand(skill: Skill, command: _InvalidCommand) -> str | None:
    script, first = skill.read_source(skill.get_path(command.script)), command.mismatches[0]
    interface = read_interface(skill, script) if script and not first.context else None
    commands = interface.commands if isinstance(interface, Parser) else {}
    return next((name for name, command in commands.items() if first.actual in command.options), None)


@check("R-23/unknown-command", Severity.WARNING, guidance="Use one of the script's subcommands.")
def check_unknown_command(skill: Skill) -> Iterator[Problem]:
    """A documented command must name a subcommand that the bundled script has.

    An agent runs the command as it is documented, and the script fails with a usage error.

    Subcommands come from the parser's declarations, or from a `case`, `switch` or `if` chain that rejects other values.
    Aliases are accepted, and placeholders are not reported.
    """
    for command in _filter_commands(skill, "unknown-command"):
        message = Message("{command} has no subcommand {name}", command=command.label, name=command.format_words())
        guidance = _append_valid_names(Message("Correct the subcommand."), command.mismatches[0])
        yield Problem(command.span, message, guidance)


@check("R-23/invalid-choice", Severity.WARNING, guidance="Use one of the script's choices.")
def check_invalid_choice(skill: Skill) -> Iterator[Problem]:
    """A literal value must be among the choices that the script declares.

    An agent runs the command as it is documented, and the script rejects the value.

    Placeholders and variables are not reported.
    """
    for invocation, script, mismatches in _filter_commands(skill, "invalid-choice"):
        for mismatch in mismatches:
            target, value = format_code(f"{script} {mismatch.context}"), format_code(mismatch.actual)
            message = Message("{target} does not accept the value {value}", target=target, value=value)
            guidance = _append_valid_names(Message("Correct the value."), mismatch)
            yield Problem(invocation.get_span(mismatch.word or invocation.script), message, guidance)


@check("R-23/ambiguous-flag", Severity.WARNING, guidance="Write the option's full name.")
def check_ambiguous_flag(skill: Skill) -> Iterator[Problem]:
    """An abbreviated option must be the prefix of only one option.

    argparse accepts a unique prefix, so adding an option to a script can break a documented command.
    """
    for command in _filter_commands(skill, "ambiguous-flag"):
        mismatch = command.mismatches[0]
        flag, flags = format_code(mismatch.actual), format_list(map(format_code, mismatch.expected), "or")
        message = Message(
            "{command} has no option {flag}, which could abbreviate {flags}",
            command=command.label,
            flag=flag,
            flags=flags,
        )
        yield Problem(command.span, message)


@check(
    "R-23/missing-argument", Severity.WARNING, guidance="Add the argument, or end an abbreviated command with `...`."
)
def check_missing_argument(skill: Skill) -> Iterator[Problem]:
    """A complete command must pass each option, value, positional argument and subcommand that the script requires.

    An agent runs the command as it is documented, and the script fails because the argument is missing.

    A command is complete if it is in a code block and does not contain `...`, `[options]` or `--help`.
    """
    for command in _filter_commands(skill, "missing-argument"):
        flags = format_list(map(format_code, command.mismatches[0].expected))
        message = Message("{command} is run without the required {flags}", command=command.label, flags=flags)
        yield Problem(command.span, message)
    for command in _filter_commands(skill, "consumed-argument"):
        name, flag = map(format_code, command.mismatches[0].expected)
        message = Message(
            "{command} is run without the required {name}, because {flag} consumes {value}",
            command=command.label,
            name=name,
            flag=flag,
            value=command.format_words(),
        )
        yield Problem(command.span, message, Message("Put the positional argument before the option."))
    for command in _filter_commands(skill, "missing-alternative"):
        flags = format_list(map(format_code, command.mismatches[0].expected), "or")
        yield Problem(command.span, Message("{command} requires one of {flags}", command=command.label, flags=flags))
    for command in _filter_commands(skill, "missing-command"):
        message = Message("{command} is run without the required subcommand", command=command.label)
        yield Problem(command.span, message, _append_valid_names(Message("Add the subcommand."), command.mismatches[0]))
    for command in _filter_commands(skill, "missing-value"):
        mismatch = command.mismatches[0]
        message = Message(
            "{option} requires {values}, but is given {actual_count}",
            option=command.label,
            values=pluralize("{count} value", "{count} values", int(mismatch.expected[0])),
            actual_count=mismatch.actual,
        )
        yield Problem(command.span, message)


@check("R-23/unexpected-argument", Severity.WARNING, guidance="Remove the argument, or pass it with its option.")
def check_unexpected_argument(skill: Skill) -> Iterator[Problem]:
    """A command must not pass a value to a switch, or more positional arguments than the script accepts.

    An agent runs the command as it is documented, and the script rejects the extra argument.

    A switch is an option that takes no value, such as `--verbose`. Positional arguments are counted only in a complete
    command in a code block.
    """
    for command in _filter_commands(skill, "switch-value"):
        for mismatch in command.mismatches:
            message = Message(
                "the option {flag} of {command} takes no value, but is given {value}",
                flag=format_code(mismatch.expected[0]),
                command=command.label,
                value=format_code(mismatch.actual),
            )
            yield Problem(command._replace(mismatches=[mismatch]).span, message, Message("Remove the value."))
    for command in _filter_commands(skill, "unexpected-argument"):
        max_count = int(command.mismatches[0].expected[0])
        message = Message(
            "{command} accepts {arguments}, so it rejects {value}",
            command=command.label,
            arguments=pluralize("{count} positional argument", "{count} positional arguments", max_count),
            value=command.format_words(),
        )
        yield Problem(command.span, message)


@check("R-23/conflicting-options", Severity.WARNING, guidance="Remove one of the options.")
def check_conflicting_options(skill: Skill) -> Iterator[Problem]:
    """A complete command must not pass two options that the script declares mutually exclusive.

    An agent runs the command as it is documented, and the script rejects the combination.

    A synopsis such as `[--json | --csv]` is not reported.
    """
    for command in _filter_commands(skill, "conflicting-options"):
        flag, other = command.format_words(), format_code(command.mismatches[0].expected[0])
        message = Message(
            "{command} does not accept {flag} with {other}", command=command.label, flag=flag, other=other
        )
        yield Problem(command.span, message)


@check("R-23/no-command-line", Severity.WARNING, guidance="Remove the options, or parse them in the script.")
def check_no_command_line(skill: Skill) -> Iterator[Problem]:
    """A command must not pass options to a script that reads no arguments.

    The script ignores them and exits without an error, so an agent assumes that the command succeeded.
    """
    for command in _filter_commands(skill, "no-command-line"):
        flags = command.format_words()
        message = Message("{script} reads no arguments, so it ignores {flags}", script=command.label, flags=flags)
        yield Problem(command.span, message)


@check(
    "R-23/not-executable",
    Severity.WARNING,
    guidance="Run `chmod +x` on the script and commit the change, or add its interpreter to the command.",
    fixer=make_executable,
)
def check_not_executable(skill: Skill) -> Iterator[Problem]:
    """A script that a command runs directly must have the executable bit.

    Otherwise the command fails with "permission denied".

    On a file system without modes, the mode recorded in git is used. A command is not reported if a `chmod` earlier in
    its document, or in `SKILL.md` for another document, covers the script.
    """
    reported = set()
    for invocation in find_invocations(skill):
        name, text = invocation.resolved.name, invocation.script.text
        if invocation.has_launcher or name is None or name in reported or name.endswith((".ps1", ".bat")):
            continue
        # A bare path in a list or an unlabeled block names the file and does not run it.
        is_command = text.startswith("./") or (invocation.node.language != "text" and bool(invocation.node.language))
        if not is_command or "/" not in text or skill.files.get(name) != "file":
            continue
        if not skill.file_system.is_executable(skill.get_path(name)) and not _is_after_chmod(skill, invocation, name):
            reported.add(name)
            message = Message("{name} is run directly, but is not executable", name=format_code(name))
            yield Problem(invocation.get_span(invocation.script), message, replacement=name)


def _is_after_chmod(skill: Skill, invocation: Invocation, script_name: str) -> bool:
    texts = [invocation.document.data[: invocation.script.start]]
    if skill.entry and skill.entry is not invocation.document:
        texts.append(skill.entry.data)
    arguments = (word for text in texts for match in _CHMOD.finditer(text) for word in match[1].decode().split())
    globs = (get_base_name(word.strip("\"'").rstrip("/")) for word in arguments)
    return any(fnmatchcase(part, glob) for glob in globs for part in script_name.split("/"))
