"""Read a commander command line, by following the method chains that build it."""

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.javascript_literals import (
    get_method_name,
    read_string,
    read_strings,
)
from skill_standardization.analysis.scripts.interfaces.model import (
    COMMANDER,
    HELP,
    UNBOUNDED,
    Interface,
    Parameter,
    Parser,
)
from skill_standardization.analysis.scripts.nodes import Node, get_field_text, list_call_arguments
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants

_DECLARING_METHODS = ("option", "requiredOption", "addOption", "command", "addCommand", "argument", "arguments")
_EXTENDING_METHODS = ("allowUnknownOption", "passThroughOptions", "on", "addArgument", "helpCommand", "addHelpOption")
_FLAG = compile_lazily(r"(?<![^\s,|])--?\w[\w-]*")
_OPERAND = compile_lazily(r"([<\[])([^<>\[\]]+)[>\]]")


class _Reader:
    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.variables = {"program": self._create_parser()}
        self.results: dict[Node, Parser | None] = {}
        self.parents: dict[Parser, Parser] = {}
        self.names: dict[Parser, str] = {}
        self.parsers_with_action: set[Parser] = set()
        self.roots: set[Parser] = set()
        self.is_dynamic = False

    def _create_parser(self) -> Parser:
        parser = Parser(syntax=COMMANDER)
        parser.add(HELP)
        return parser

    def read_interface(self, root: Node) -> Interface:
        for node in iter_descendants(root, "variable_declarator", "call_expression"):
            if node.type == "call_expression":
                self._evaluate(node)
            elif parser := self._evaluate(node.child_by_field_name("value")):
                self.variables[get_field_text(node, "name")] = parser
        if self.is_dynamic or len(self.roots) != 1:
            return reasons.DYNAMIC_OPTIONS
        for parser in set(self.parents.values()):
            # The handler of a parent command receives any word that is not a subcommand.
            parser.is_open |= parser in self.parsers_with_action or bool(parser.positionals)
            parser.positionals = []
            parser.commands.setdefault("help", self._create_parser())
        return self.roots.pop()

    def _evaluate(self, node: Node | None) -> Parser | None:
        if node is None or node.type == "identifier":
            return self.variables.get(get_node_text(node))
        if node not in self.results:
            consume_steps(self.skill)
            self.results[node] = self._evaluate_expression(node)
        return self.results[node]

    def _evaluate_expression(self, node: Node) -> Parser | None:
        if node.type not in ("new_expression", "call_expression"):
            return None
        arguments, callee = list_call_arguments(node), node.child_by_field_name("function")
        if get_field_text(node, "constructor").rpartition(".")[2] == "Command":
            self.names[created := self._create_parser()] = (read_string(arguments[0]) or "") if arguments else ""
            return created
        if parser := self._evaluate(callee.child_by_field_name("object") if callee else None):
            return self._call_method(parser, get_method_name(node), arguments)
        self.is_dynamic |= get_method_name(node) in _DECLARING_METHODS
        self.is_dynamic |= any(map(self._evaluate, arguments))  # the callee may add options
        return None

    def _call_method(self, parser: Parser, method: str, arguments: list[Node]) -> Parser | None:
        text = read_string(arguments[0]) if arguments else None
        if method in ("parse", "parseAsync"):
            self.roots.add(parser)
            self.is_dynamic |= bool(arguments) and not get_node_text(arguments[0]).endswith("argv")
        elif method in ("option", "requiredOption") and text:
            # The third argument may be a default value.
            parser.add(_parse_option(text)._replace(is_required=method == "requiredOption" and len(arguments) < 3))
        elif method == "addOption" and arguments:
            self._add_option_object(parser, arguments[0])
        elif method in ("argument", "arguments") and text:
            _add_operands(parser, text)
        elif method == "command" and text:
            return self._add_command(parser, text, arguments[1:])
        elif method == "addCommand" and len(arguments) == 1 and (child := self._evaluate(arguments[0])):
            parser.commands[self.names.get(child, "")], self.parents[child] = child, parser
            parser.is_open |= not self.names.get(child)
        elif method in ("alias", "aliases") and arguments:
            aliases = read_strings(arguments[0])
            if aliases and parser in self.parents:
                self.parents[parser].commands.update(dict.fromkeys(aliases, parser))
            else:
                self.is_dynamic = True
        elif method in ("version", "helpOption") and arguments:
            declaration = arguments[1:2] if method == "version" else arguments[:1]
            flags = _FLAG.findall(" ".join(read_string(node) or "" for node in declaration))
            parser.add(HELP._replace(flags=tuple(flags or ("-V", "--version"))))
        elif method == "action":
            self.parsers_with_action.add(parser)
        elif method in ("opts", "optsWithGlobals", "helpInformation"):
            return None
        elif method in _DECLARING_METHODS:
            self.is_dynamic = True
        parser.is_open |= method in _EXTENDING_METHODS
        return parser

    def _add_command(self, parser: Parser, declaration: str, settings: list[Node]) -> Parser:
        command, name = self._create_parser(), declaration.partition(" ")[0]
        parser.commands[name], self.parents[command] = command, parser
        parser.is_open |= name == "*" or any("isDefault" in get_node_text(node) for node in settings)
        _add_operands(command, declaration)
        # With a description, the subcommand is a separate executable, and the call returns its parent.
        command.is_open = bool(settings) and settings[0].type != "object"
        return parser if command.is_open else command

    def _add_option_object(self, parser: Parser, option: Node) -> None:
        constructor = next(iter_descendants(option, "new_expression"), None)
        if not (constructor and (text := read_string(next(iter(list_call_arguments(constructor)), None)))):
            self.is_dynamic = True
            return
        calls = (call for call in iter_descendants(option, "call_expression") if get_method_name(call) == "choices")
        choices = next((read_strings(node) for call in calls for node in list_call_arguments(call)), None)
        parser.add(_parse_option(text)._replace(choices=tuple(choices) if choices else None))


def _parse_operand(bracket: str, name: str) -> Parameter:
    return Parameter((), int(bracket == "<"), UNBOUNDED if name.endswith("...") else 1, name=name.removesuffix("..."))


def _parse_option(declaration: str) -> Parameter:
    operand = _OPERAND.search(declaration)
    parameter = _parse_operand(*operand.groups()) if operand else Parameter((), 0, 0)
    return parameter._replace(flags=tuple(_FLAG.findall(declaration)))


def _add_operands(parser: Parser, declaration: str) -> None:
    for bracket, name in _OPERAND.findall(declaration):
        parser.add(_parse_operand(bracket, name))


def read_commander(skill: Skill, root: Node) -> Interface:
    return _Reader(skill).read_interface(root)
