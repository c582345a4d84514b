"""Read an argparse command line, by following the calls that build it."""

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.constants import (
    UNKNOWN,
    Evaluator,
    convert_to_choices,
    is_mutated,
)
from skill_standardization.analysis.scripts.interfaces.model import (
    HELP,
    UNBOUNDED,
    ExclusiveGroup,
    Interface,
    Parameter,
    Parser,
)
from skill_standardization.analysis.scripts.interfaces.parser_classes import list_parser_constructors
from skill_standardization.analysis.scripts.python import (
    Function,
    Module,
    contains_line,
    get_argument,
    get_dotted_name,
    get_keyword_argument,
    get_targets,
    iter_blocks,
    iter_statements,
    parse_python_module,
)
from skill_standardization.core.patterns import compile_lazily

_MARKERS = (
    *(b"ArgumentParser", b"add_argument", b"add_parser", b"add_subparsers", b"_group("),
    *(b".parse_args", b".parse_known", b".parse_inter"),
)
_ACTIONS_WITHOUT_VALUE = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_NARGS_RANGES = {"?": (0, 1), "*": (0, UNBOUNDED), "+": (1, UNBOUNDED), "...": (0, UNBOUNDED), None: (1, 1)}
_UNCALLED_METHOD = compile_lazily(rb"\.add_(?:argument|parser)[,)\r\n]")  # its literal prefix is fast to search
_BOUND_METHOD = compile_lazily(rb"[=(] ?[\w.]+\.add_(?:argument|parser)[,)\r\n]")
_JUMP_STATEMENTS = (ast.Continue, ast.Break)
_MAX_STEPS = 20_000
_MAX_CALL_DEPTH = 6


class _Subcommands(NamedTuple):
    parser: Parser


class _Group(NamedTuple):
    parser: Parser
    group: ExclusiveGroup


_Builder = Parser | _Subcommands | _Group


class _ScriptState:
    """The state that all scopes of one script share."""

    def __init__(self) -> None:
        self.parsers: dict[object, Parser] = {}
        self.roots: list[Parser] = []
        self.used_parsers: list[Parser] = []
        self.visited: set[object] = set()
        """The entered functions and the evaluated declarations."""
        self.globals: dict[Module, dict[str, Any]] = {}
        self.step_count = 0


class _Scope(Evaluator):
    def __init__(self, state: _ScriptState, module: Module, names: dict[str, Any], depth: int = 0) -> None:
        super().__init__(module, names)
        self.state = state
        self.depth = depth
        self.is_conditional = False
        self.return_value: Any = UNKNOWN

    def run_block(self, body: list[ast.stmt], is_conditional: bool = False) -> None:
        was_conditional = self.is_conditional
        self.is_conditional |= is_conditional
        for statement in body:
            self.state.step_count += 1
            if self.state.step_count > _MAX_STEPS:
                break
            match statement:
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    self.names[statement.name] = statement
                case ast.Assign() | ast.AnnAssign():
                    value = self.evaluate(statement.value)
                    for target in get_targets(statement):
                        self._bind(target, value)
                case ast.Expr():
                    self.evaluate(statement.value)
                case ast.Return():
                    value = self.evaluate(statement.value)
                    self.return_value = value if self.return_value is UNKNOWN else self.return_value
                case ast.For():
                    items = self.evaluate(statement.iter)
                    has_jump = any(isinstance(node, _JUMP_STATEMENTS) for node in iter_statements(statement.body))
                    for item in items if isinstance(items, list | dict) else [UNKNOWN]:
                        consume_steps(self.module.skill)
                        self._bind(statement.target, item)
                        self.run_block(statement.body, has_jump)
                case ast.ClassDef():
                    pass
                case _:
                    for block in iter_blocks(statement):
                        self.run_block(block, _is_branch(statement))
        self.is_conditional = was_conditional

    def _bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Tuple | ast.List):
            has_same_length = isinstance(value, list) and len(value) == len(target.elts)
            for part, item in zip(target.elts, value if has_same_length else [UNKNOWN] * len(target.elts), strict=True):
                self._bind(part, item)
        elif name := get_dotted_name(target):
            is_data = not isinstance(value, _Builder)
            is_uncertain = self.is_conditional or (isinstance(value, list | dict) and is_mutated(self.module, name))
            self.names[name] = UNKNOWN if is_data and is_uncertain else value
            if name.startswith("self."):
                self.state.globals[self.module][name] = self.names[name]

    def evaluate_other(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Subscript):  # `commands.choices["x"]` or `parsers[0]` may be any of the parsers
            for parser in self._iter_parsers(self.names.get(get_dotted_name(node.value).removesuffix(".choices"))):
                parser.is_open |= not self.state.used_parsers
                for command in () if self.state.used_parsers else parser.commands.values():
                    command.open_recursively()
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Call):
                self.evaluate_call(child)
        return UNKNOWN

    def evaluate_call(self, node: ast.Call) -> Any:
        if (constructors := list_parser_constructors(self.module, node.func)) is not None:
            if node not in self.state.parsers:
                self.state.roots.append(parser := self._create_parser(node, node))
                for module, constructor in constructors if self.depth < _MAX_CALL_DEPTH else ():
                    self.enter_function(module, constructor, [], {"self": parser})
            return self.state.parsers[node]
        if isinstance(node.func, ast.Attribute):
            owner = self.evaluate(node.func.value)
            if isinstance(owner, _Builder):
                return self._call_method(owner, node.func.attr, node)
        if (constant := super().evaluate_call(node)) is not UNKNOWN:
            return constant
        arguments = self.evaluate_all(node.args)
        keywords = {argument.arg: self.evaluate(argument.value) for argument in node.keywords}
        passed_parsers = list(self._iter_parsers([*arguments, *keywords.values()]))
        module, function = self._resolve_function(node.func)
        if function and self.depth < _MAX_CALL_DEPTH:
            is_helper = isinstance(self.names.get(get_dotted_name(node.func)), Function) and self.depth > 0
            if passed_parsers or _contains_marker(module, function) or (is_helper and function.col_offset):
                return self.enter_function(module, function, arguments, keywords)
        elif not self.state.used_parsers and "argcomplete" not in get_dotted_name(node.func):
            for value in passed_parsers:  # a function that receives a parser before parsing may add options
                value.open_recursively()
        return UNKNOWN

    def _iter_parsers(self, value: Any) -> Iterator[Parser]:
        consume_steps(self.module.skill)  # lists that contain each other twice expand exponentially
        if isinstance(value, _Builder):
            yield value if isinstance(value, Parser) else value.parser
        elif isinstance(value, list | dict):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self._iter_parsers(item)

    def _resolve_function(self, node: ast.expr) -> tuple[Module, Function | None]:
        name, module = get_dotted_name(node), self.module
        if isinstance(local := self.names.get(name), Function):
            return module, local
        if name.startswith(("self.", "cls.")):
            consume_steps(module.skill, len(module.statements) // 10)
            functions = (statement for statement in module.statements if isinstance(statement, Function))
            methods = [function for function in functions if function.name == name.partition(".")[2]]
            return module, methods[0] if len(methods) == 1 else None
        if name.partition(".")[0] in module.imports:
            owner, _, name = module.qualify_name(node).rpartition(".")
            source = module.find_bundled_module(owner or ".")
            is_relevant = source and any(marker in source.data for marker in _MARKERS)
            if not (source and is_relevant and (imported := parse_python_module(module.skill, source))):
                return module, None
            module = imported
        return module, next(iter(module.list_functions(name)), None)

    def enter_function(
        self, module: Module, function: Function, arguments: list[Any], keywords: dict[str | None, Any]
    ) -> Any:
        is_nested = module is self.module and function.col_offset > 0
        names = {**self.state.globals.setdefault(module, {}), **(self.names if is_nested else {})}
        consume_steps(module.skill, len(names) // 50)
        parameters = [argument.arg for argument in function.args.args if argument.arg not in ("self", "cls")]
        names.update(dict.fromkeys([*parameters, *(argument.arg for argument in function.args.kwonlyargs)], UNKNOWN))
        names.update(zip(parameters, arguments, strict=False))
        names.update({name: value for name, value in keywords.items() if name})
        self.state.visited.add(function)
        scope = _Scope(self.state, module, names, self.depth + 1)
        scope.run_block(function.body, self.is_conditional)
        return scope.return_value

    def _create_parser(self, key: object, node: ast.Call) -> Parser:
        parser = self.state.parsers[key] = Parser(self.evaluate_keyword(node, "allow_abbrev") is not False)
        if self.evaluate_keyword(node, "add_help") is not False:
            parser.add(HELP)
        parser.is_open = any(item.arg in (None, "prefix_chars", "fromfile_prefix_chars") for item in node.keywords)
        parents = self.evaluate_keyword(node, "parents") or []
        for parent in parents if isinstance(parents, list) else [UNKNOWN]:
            parser.is_open |= not isinstance(parent, Parser) or parent.is_open
            if isinstance(parent, Parser):
                consume_steps(self.module.skill, len(parent.options) + len(parent.positionals))
                for parameter in (*parent.options.values(), *parent.positionals):
                    parser.add(parameter)
                if parent in self.state.roots:
                    self.state.roots.remove(parent)
        return parser

    def _call_method(self, owner: _Builder, method: str, node: ast.Call) -> Any:
        self.state.visited.add(node)
        if isinstance(owner, _Subcommands):
            return self._add_command(owner.parser, node) if method == "add_parser" else UNKNOWN
        owner, group = owner if isinstance(owner, _Group) else (owner, None)
        is_required = self.evaluate_keyword(node, "required") is True and not self.is_conditional
        if method == "add_argument":
            self._add_argument(owner, node, group)
        elif method == "add_subparsers":
            owner.requires_command = is_required
            return _Subcommands(owner)
        elif method == "add_mutually_exclusive_group":
            return _Group(owner, ExclusiveGroup(is_required))
        elif method.endswith("_group"):
            return owner
        elif method.startswith("parse_"):
            self.state.used_parsers.append(owner)
            if "known" in method:
                owner.open_recursively()
        return UNKNOWN

    def _add_command(self, parser: Parser, node: ast.Call) -> Parser:
        name = self.evaluate(get_argument(node, 0, "name"))
        key = parser, name if isinstance(name, str) else node
        command = self.state.parsers.get(key) or self._create_parser(key, node)
        aliases = self.evaluate_keyword(node, "aliases") or []
        for alias in [name, *(aliases if isinstance(aliases, list) else [UNKNOWN])]:
            if isinstance(alias, str):
                parser.commands[alias] = command
            else:
                parser.is_open = True
        return command

    def _add_argument(self, parser: Parser, node: ast.Call, group: ExclusiveGroup | None) -> None:
        names = self.evaluate_all(node.args)
        if not names or not all(isinstance(name, str) for name in names):
            parser.is_open = True
            return
        if (parser, node, *names) in self.state.visited:
            return
        self.state.visited.add((parser, node, *names))
        flags = tuple(name for name in names if name.startswith("-"))
        action_node, count = get_keyword_argument(node, "action"), self.evaluate_keyword(node, "nargs")
        action = self.evaluate(action_node)
        is_custom = action is UNKNOWN or any(argument.arg is None for argument in node.keywords)
        if action_node and get_dotted_name(action_node).endswith("BooleanOptionalAction"):
            flags += tuple(f"--no-{flag[2:]}" for flag in flags if flag.startswith("--"))
            action, is_custom = "store_true", False
        if action in _ACTIONS_WITHOUT_VALUE:
            value_range = 0, 0
        elif is_custom or not isinstance(count, int | str | None):
            value_range = 0, UNBOUNDED
        else:
            value_range = (count, count) if isinstance(count, int) else _NARGS_RANGES.get(count, (0, UNBOUNDED))
        converter = get_keyword_argument(node, "type")
        keeps_text = converter is None or get_dotted_name(converter) in ("str", "int")
        # If the option is declared conditionally or twice, its choices and `required` are uncertain.
        is_certain = not self.is_conditional and not any(flag in parser.options for flag in flags)
        choices = convert_to_choices(self.evaluate_keyword(node, "choices")) if keeps_text and is_certain else None
        is_required = is_certain and bool(flags) and self.evaluate_keyword(node, "required") is True
        ends_parsing = action in ("help", "version") or count == "..." or (is_custom and bool(action_node))
        is_redeclared = any(parser.options[flag][1:3] != value_range for flag in flags if flag in parser.options)
        if is_redeclared or (not flags and self.is_conditional):
            value_range = 0, UNBOUNDED
        if group and not (flags and is_certain):
            group.is_required, group = False, None
        parser.add(Parameter(flags, *value_range, choices, is_required, ends_parsing, names[0], group))


def _is_branch(statement: ast.stmt) -> bool:
    """Return whether `statement` is a conditional other than `if __name__ == "__main__"`, which always runs."""
    if isinstance(statement, ast.If) and isinstance(statement.test, ast.Compare):
        return get_dotted_name(statement.test.left) != "__name__"
    return isinstance(statement, ast.If | ast.Match)


def _contains_marker(module: Module, node: ast.stmt, markers: tuple[bytes, ...] = _MARKERS) -> bool:
    return contains_line(node, module.find_marked_lines(markers))


def read_argparse(module: Module) -> Interface | None:
    """Return the interface of `module`, or None if it creates no parser."""
    state = _ScriptState()
    module_scope = _Scope(state, module, state.globals.setdefault(module, {}))
    module_scope.run_block(module.tree.body)
    functions = [node for node in module.statements if isinstance(node, Function) and _contains_marker(module, node)]
    # Visit the entry points that evaluation does not reach, such as methods.
    functions.sort(key=lambda function: not _contains_marker(module, function, (b"ArgumentParser(",)))
    for function in functions:
        if function not in state.visited:
            module_scope.enter_function(module, function, [], {})
    if not state.roots:
        return reasons.CUSTOM_PARSER if b"ArgumentParser" in module.source.data else None
    roots = set(state.used_parsers) or set(state.roots)
    if len(roots) > 1:
        return reasons.MULTIPLE_PARSERS
    if state.step_count > _MAX_STEPS or _misses_declarations(state, module):
        return reasons.DYNAMIC_OPTIONS
    return roots.pop()


def _misses_declarations(state: _ScriptState, script: Module) -> bool:
    """Return whether `script`, or a function that it enters, has a declaration that was not evaluated."""
    for module in state.globals:
        if _UNCALLED_METHOD.search(content := module.source.data) and _BOUND_METHOD.search(content):
            return True
        entered = [node for node in module.statements if isinstance(node, Function) and node in state.visited]
        for statement in module.statements if module is script else iter_statements([*entered], into_functions=True):
            value = getattr(statement, "value", None)
            if value is not None and value not in state.visited and _contains_marker(module, statement, (b".add_",)):
                for node in ast.walk(value):
                    method = getattr(getattr(node, "func", None), "attr", "")
                    if method in ("add_argument", "add_parser") and node not in state.visited:
                        return True
    return False
