"""Read the subcommands that a shell script selects by comparing `$1`."""

from skill_standardization.analysis.scripts.interfaces.model import Dispatch
from skill_standardization.analysis.scripts.interfaces.rejection import list_quoted_words
from skill_standardization.analysis.scripts.interfaces.shell_script import (
    is_rejecting_item,
    is_unconditional,
    list_case_items,
    list_item_patterns,
    parse_shell_script,
)
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text

_VARIABLE = compile_lazily(r""""?\$\{?(\w+)(?::?-([^}]*)|:?\?[^}]*|,,)?\}?"?""")
_COMPARISON = compile_lazily(r"""(?:if|elif) \[\[? (\S+) ==? ["']?([\w:-]+)["']? \]\]?\s*(?:;|\n)""")
_TESTED_WORD = compile_lazily(r" [=!]?= ([\w:-]+)")
_OPTION_OR_LITERAL = compile_lazily(r"-.*|[\w:.-]*")


def read_shell_dispatch(skill: Skill, source: Source) -> Dispatch | None:
    script = parse_shell_script(skill, source)
    for scope in script.main_scopes if script.is_parsed else ():
        subjects, default_values, statements = {"1"}, set(), []
        for node in script.iter_nodes(scope, "variable_assignment", "case_statement", "if_statement"):
            if node.type == "if_statement":
                variable = _VARIABLE.fullmatch(test[1]) if (test := _COMPARISON.match(get_node_text(node))) else None
            else:
                variable = _VARIABLE.fullmatch(get_field_text(node, "value"))
            if not (variable and variable[1] in subjects and is_unconditional(node)):
                continue
            if variable[1] == "1" and script.is_after_shift(scope, node):
                continue
            default_values.add(variable[2] or "")
            if node.type == "variable_assignment":
                subjects.add(get_field_text(node, "name"))
            else:
                statements.append(node)
        for index, statement in enumerate(statements):
            if commands := _read_case(statement) if statement.type == "case_statement" else _read_chain(statement):
                others = [*statements[:index], *statements[index + 1 :]]
                strings = {*list_quoted_words(script.text), *_TESTED_WORD.findall(script.text), *default_values}
                handled = [name for other in others for name in _list_patterns(other)]
                # If a `case` only validates, and rejects a name that another handles, the handlers are authoritative.
                is_validator = all(_is_empty(item) or is_rejecting_item(item) for item in list_case_items(statement))
                if is_validator and handled and set(handled) - {"*", *commands} and "*" not in handled:
                    commands = handled
                return Dispatch(commands, frozenset({*strings, *handled}))
    return None


def _list_patterns(case: Node) -> list[str]:
    return [pattern for item in list_case_items(case) for pattern in list_item_patterns(item)]


def _is_empty(item: Node) -> bool:
    return len(item.named_children) == len(list_item_patterns(item))


def _read_case(case: Node) -> list[str]:
    commands: list[str] = []
    for item in list_case_items(case):
        patterns = list_item_patterns(item)
        if "*" in patterns:
            return commands if is_rejecting_item(item) else []
        if not all(map(_OPTION_OR_LITERAL.fullmatch, patterns)):
            break
        commands += [pattern for pattern in patterns if pattern[:1].isalnum()]
    return []


def _read_chain(chain: Node) -> list[str]:
    branches = [chain, *(node for node in chain.named_children if node.type == "elif_clause")]
    tests = [_COMPARISON.match(get_node_text(branch)) for branch in branches]
    default = chain.named_children[-1]
    is_exhaustive = all(tests) and default.type == "else_clause" and is_rejecting_item(default)
    return [test[2] for test in tests if test] if is_exhaustive else []
