"""Read the subcommands that a JavaScript or TypeScript script selects by comparing its first argument."""

import re

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.bundle import require_tree
from skill_standardization.analysis.scripts.interfaces.javascript_literals import read_string
from skill_standardization.analysis.scripts.interfaces.javascript_options import list_yargs_commands
from skill_standardization.analysis.scripts.interfaces.model import Dispatch
from skill_standardization.analysis.scripts.interfaces.rejection import is_rejection, list_quoted_words
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants, iter_marked_descendants

_ARGUMENT_LIST = r"(?:(?:process|Bun)\.argv\.slice\(2\)|Deno\.args)"
_DEFAULT_VALUE = compile_lazily(r"(?s)\s*(?:\|\||\?\?).*|\??\.toLowerCase\(\)")
_FUNCTION_TYPES = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_BRANCH_TYPES = ("switch_case", "switch_default", "else_clause")
_POSITIONAL_LIST = compile_lazily(r"(?:\w+\.)?(?:positionals?|_)")


def read_javascript_dispatch(skill: Skill, script: Source) -> Dispatch | None:
    text = script.text()
    if not re.search(r"argv|Deno\.args|parseArgs|yargs", text) or (root := require_tree(skill, script)).has_error:
        return None
    commands = list_yargs_commands(root) if "yargs" in text else []
    # Only a statement with a default branch can reject a subcommand.
    statements = iter_marked_descendants(root, ("default", "else"), "switch_statement", "if_statement")
    for node in () if commands else statements:
        if commands := _read_switch(skill, node) if node.type == "switch_statement" else _read_chain(skill, node):
            break
    return Dispatch(commands, frozenset(list_quoted_words(text))) if commands else None


def _read_switch(skill: Skill, switch: Node) -> list[str]:
    cases = [node for node in switch.named_children[-1].named_children if node.type != "comment"]
    commands = [read_string(case.child_by_field_name("value")) for case in cases if case.type == "switch_case"]
    if None in commands or not cases or cases[-1].type != "switch_default" or not _is_rejection(cases[-1]):
        return []
    return (
        list(filter(None, commands)) if _is_first_argument(skill, switch, get_field_text(switch, "value")[1:-1]) else []
    )


def _read_chain(skill: Skill, chain: Node) -> list[str]:
    commands, subjects, branch = [], set(), chain
    while branch.type == "if_statement":
        consume_steps(skill)
        if (alternative := branch.child_by_field_name("alternative")) is None:
            return []
        for test in get_field_text(branch, "condition")[1:-1].split("||"):
            if not (match := re.fullmatch(r"""\s*(\S+) ===? ["']([^"']+)["']\s*(?:&&[^|]*)?""", test)):
                return []
            subjects.add(match[1])
            commands.append(match[2])
        branch = alternative.named_children[-1]
    is_exhaustive = len(subjects) == 1 and _is_rejection(branch)
    return commands if is_exhaustive and _is_first_argument(skill, chain, subjects.pop()) else []


def _is_rejection(branch: Node) -> bool:
    calls = iter_descendants(branch, "call_expression")
    return is_rejection(get_node_text(branch), (get_field_text(call, "function") for call in calls))


def _list_ancestors(node: Node) -> list[Node]:
    ancestors = []
    while parent := node.parent:
        ancestors.append(node := parent)
    return ancestors


def _find_declarator(skill: Skill, node: Node, name: str) -> Node | None:
    """Return the innermost declarator or function that binds `name` in a scope around `node`."""
    pattern = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    for scope in _list_ancestors(node):
        consume_steps(skill, scope.named_child_count // 10)
        if scope.type in _FUNCTION_TYPES and pattern.search(get_field_text(scope, "parameters")):
            return scope
        for declaration in scope.named_children:
            if declaration.type in ("lexical_declaration", "variable_declaration"):
                for declarator in declaration.named_children:
                    if pattern.search(get_field_text(declarator, "name")):
                        return declarator
    return None


def _is_argument_list(skill: Skill, node: Node, expression: str) -> bool:
    if re.fullmatch(_ARGUMENT_LIST, expression) or _POSITIONAL_LIST.fullmatch(expression):
        return True
    if (declarator := _find_declarator(skill, node, expression)) is None:
        return False
    if declarator.type not in _FUNCTION_TYPES:
        is_variable = get_field_text(declarator, "name") == expression
        return is_variable and re.fullmatch(_ARGUMENT_LIST, get_field_text(declarator, "value")) is not None
    parameters, name = get_field_text(declarator, "parameters"), re.escape(get_field_text(declarator, "name") or "main")
    is_passed = re.search(rf"\b{name}\({_ARGUMENT_LIST}[,)]", get_node_text(_list_ancestors(node)[-1]))
    return parameters.startswith(f"({expression}") and bool(is_passed or re.search(_ARGUMENT_LIST, parameters))


def _is_first_argument(skill: Skill, node: Node, expression: str) -> bool:
    """Return whether `expression` is the first argument of the script, and `node` is not in a branch of a dispatch."""
    if any(ancestor.type in _BRANCH_TYPES for ancestor in _list_ancestors(node)):
        return False
    if expression.isidentifier() and (declarator := _find_declarator(skill, node, expression)):
        target, value = get_field_text(declarator, "name"), get_field_text(declarator, "value")
        if destructuring := re.match(rf"\[([\s,]*){expression}\b", target):
            value += f"[{destructuring[1].count(',')}]"
        elif target != expression:
            return False
        expression = value
    expression = _DEFAULT_VALUE.sub("", expression)
    if expression in ("process.argv[2]", "Bun.argv[2]"):
        return True
    element = re.fullmatch(r"(.+)(?:\[0\]|\.shift\(\))", expression)
    return element is not None and _is_argument_list(skill, node, element[1])
