"""Read the options that a shell script may accept."""

import re

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.model import (
    GETOPTS,
    HELP,
    HandParsed,
    Interface,
    NoCommandLine,
    Parameter,
    Parser,
    UnknownInterface,
)
from skill_standardization.analysis.scripts.interfaces.shell_script import (
    ALL_ARGUMENTS,
    ShellScript,
    is_rejecting_item,
    is_unconditional,
    list_case_items,
    list_item_patterns,
    parse_shell_script,
)
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.shell import get_command_name, list_command_words
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants

_READS_ARGUMENTS = compile_lazily(r"\$\{?!?[1-9@*#]|getopts|BASH_ARGV|\bfor \w+\s*(?:;|\n|do\b)|\bshift\b")
_OUTPUT_COMMAND = compile_lazily(r"echo|print|die|err|fail|fatal|warn|log|usage")
_FLAG = compile_lazily(r"--[A-Za-z][\w-]*")
_FLAG_GLOB = compile_lazily(r"--[\w-]+[*?\[]")
_LEAVES_LOOP = compile_lazily(r"\bbreak\b|\bexec\b")
_GETOPTS_SPECIFICATION = compile_lazily(r"[\w:?]+")
_TESTED_FLAG = compile_lazily(r"""= ["']?(--?[A-Za-z][\w-]*)""")
_APPENDS_ARGUMENT = compile_lazily(r'\+=\("?\$\{?(?:1|a|arg)\}?"?\)')
_KEEPS_ARGUMENT = compile_lazily(r"\+=|\bbreak\b|set --|\beval\b|\bdeclare\b|(\w+)=\"?\$\{?\1\b|\$\{\w+(?:#|:2)")


def read_shell(skill: Skill, source: Source) -> Interface:
    script = parse_shell_script(skill, source)
    if not script.is_parsed:
        return reasons.UNPARSABLE
    cases: list[Node] = []
    for case in script.list_nodes("case_statement"):
        consume_steps(skill, case.descendant_count // 4)  # nested statements are visited again at each level
        # A nested `case` is read as part of the outer one.
        if (not cases or case.start_byte >= cases[-1].end_byte) and any(map(_FLAG.match, _list_patterns(case))):
            cases.append(case)
    patterns = [pattern for case in cases for pattern in _list_patterns(case)]
    if any(map(_FLAG_GLOB.match, patterns)):
        return reasons.GLOB_OPTIONS
    interface = HandParsed(script.text, [flag[0] for pattern in patterns if (flag := _FLAG.match(pattern))])
    if any(_is_validating_all_options(script, case) for case in cases):
        return interface
    if "getopts" in script.text and not cases and (parser := _read_getopts(script)):
        return parser
    has_validation = any(
        _is_rejecting_options(inner) for case in cases for inner in iter_descendants(case, "case_statement")
    )
    if reason := _find_forwarding(script, has_validation):
        return reason
    if not _READS_ARGUMENTS.search(script.text):
        return NoCommandLine()
    items = (item for case in cases for item in iter_descendants(case, "case_item"))
    assignments = map(get_node_text, script.list_nodes("variable_assignment"))
    if not cases or any(map(_keeps_unknown_arguments, items)) or any(map(_APPENDS_ARGUMENT.search, assignments)):
        return reasons.MAY_FORWARD_ARGUMENTS
    return interface


def _find_forwarding(script: ShellScript, has_validation: bool) -> UnknownInterface | None:
    """Return the reason why other code may read the arguments of `script`, or None."""
    for name in map(get_command_name, script.list_nodes("command")):
        # A script that rejects unknown options leaves none to the files that it sources.
        if name == "getopt" or (name in ("source", ".", "eval") and not has_validation):
            return reasons.EXTERNAL_CODE
    for scope in script.argument_scopes:
        for node in script.iter_nodes(scope, "command", "variable_assignment"):
            words = list_command_words(node) if node.type == "command" else ["", get_node_text(node)]
            is_internal = not words or words[0] in script.functions or words[0] in ("echo", "printf")
            if not is_internal and any(map(ALL_ARGUMENTS.search, words)):
                return reasons.FORWARDS_ARGUMENTS
    return None


def _is_rejecting_options(case: Node) -> bool:
    """Return whether the first item of `case` that matches an unknown long option rejects it."""
    items = (item for item in list_case_items(case) if {"*", "-*", "--*", "-?*"} & set(list_item_patterns(item)))
    return (item := next(items, None)) is not None and is_rejecting_item(item)


def _is_validating_all_options(script: ShellScript, case: Node) -> bool:
    """Return whether `case` is the body of a loop that sees every argument, and rejects unknown options."""
    if not (case.parent and case.parent.type == "do_group" and _is_rejecting_options(case) and is_unconditional(case)):
        return False
    items = (item for item in list_case_items(case) if list_item_patterns(item) != ["--"])
    if any(_LEAVES_LOOP.search(get_node_text(item)) for item in items):
        return False
    return any(case in script.iter_nodes(scope, "case_statement") for scope in script.main_scopes)


def _read_getopts(script: ShellScript) -> Parser | None:
    calls = [node for node in script.list_nodes("command") if get_field_text(node, "name") == "getopts"]
    match [list_command_words(call) for call in calls]:
        case [[_, specification, _]] if _GETOPTS_SPECIFICATION.fullmatch(specification) and is_unconditional(calls[0]):
            scopes = [scope for scope in script.main_scopes if calls[0] in script.iter_nodes(scope, "command")]
            if scopes and not script.is_after_shift(scopes[0], calls[0]):
                parser = Parser(syntax=GETOPTS)
                parser.add(HELP)  # an unknown option usually prints the usage
                for letter, colon in re.findall(r"(\w)(:?)", specification):
                    parser.add(Parameter((f"-{letter}",), len(colon), len(colon)))
                if tested_flags := _TESTED_FLAG.findall(script.text):
                    parser.compared_strings = frozenset(tested_flags)
                return parser
    return None


def _list_patterns(node: Node) -> list[str]:
    return [pattern for item in iter_descendants(node, "case_item") for pattern in list_item_patterns(item)]


def _keeps_unknown_arguments(item: Node) -> bool:
    is_catch_all = any(("*" in word and not word.endswith("=*")) or word == "--*=*" for word in _list_patterns(item))
    commands = filter(None, map(list_command_words, iter_descendants(item, "command")))
    non_output_commands = (words for words in commands if not _OUTPUT_COMMAND.search(words[0]))
    is_forwarded = any({"$1", "${1}", "$arg"} & set(words) for words in non_output_commands)
    return is_catch_all and (is_forwarded or _KEEPS_ARGUMENT.search(get_node_text(item)) is not None)
