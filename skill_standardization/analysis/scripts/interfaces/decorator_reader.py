"""Read a click or typer command line from its decorators."""

import ast
from collections.abc import Iterator

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.constants import Evaluator, convert_to_choices
from skill_standardization.analysis.scripts.interfaces.model import CLICK, HELP, UNBOUNDED, Interface, Parameter, Parser
from skill_standardization.analysis.scripts.paths.model import UNKNOWN
from skill_standardization.analysis.scripts.python import (
    Function,
    Module,
    contains_line,
    get_argument,
    get_dotted_name,
    get_keyword_argument,
)

_BYTES_PER_STEP = 2000
_SWITCH = Parameter((), 0, 0)
_FIXED_OPTIONS = {
    "click.version_option": "--version",
    "click.help_option": "--help",
    "click.confirmation_option": "--yes",
}
_NEUTRAL_DECORATORS = ("click.pass_context", "click.pass_obj", "functools.wraps")
_EXTENDING_KEYWORDS = ("cls", "context_settings", "chain", "commands", "params", None)


class _Reader(Evaluator):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.parsers: dict[str, Parser] = {}
        self.command_names: dict[str, list[str]] = {}
        self.typer_apps: dict[Parser, bool] = {}
        """Whether each app has a callback or sub-apps. Without them, a single command needs no name."""

    def read_interface(self) -> Interface:
        for statement in self.module.statements:
            if isinstance(statement, Function):
                self._read_function(statement)
            elif isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Call):
                self._read_typer_app(get_dotted_name(statement.targets[0]), statement.value)
        entry_points = [parser for call in self._iter_candidate_calls() for parser in self._apply_call(call)]
        if len(set(entry_points)) != 1:
            return reasons.UNKNOWN_ENTRY_POINT
        root = entry_points[0]
        if self.typer_apps.get(root) is False and len(root.commands) == 1 and not root.is_open:
            [command] = root.commands.values()
            command.options = root.options | command.options
            return command
        return root

    def _iter_candidate_calls(self) -> Iterator[ast.Call]:
        """Yield the calls that may name a command or `typer.run`. Visiting every node is much slower."""
        consume_steps(self.module.skill, len(self.parsers) * len(self.module.source.data) // _BYTES_PER_STEP)
        lines = self.module.find_marked_lines((b"run(", *(name.encode() for name in self.parsers)))
        pending: list[ast.AST] = [self.module.tree]
        for node in pending:
            if not isinstance(node, ast.stmt | ast.expr) or contains_line(node, lines):
                pending += ast.iter_child_nodes(node)
                if isinstance(node, ast.Call):
                    yield node

    def _read_typer_app(self, name: str, call: ast.Call) -> None:
        if self.module.qualify_name(call.func) == "typer.Typer":
            app = self.parsers[name] = self._create_parser(call)
            app.add(_SWITCH._replace(flags=("--install-completion", "--show-completion"), ends_parsing=True))
            self.typer_apps[app] = get_keyword_argument(call, "callback") is not None
            app.is_open |= self.typer_apps[app]

    def _create_parser(self, call: ast.Call | None) -> Parser:
        parser = Parser(syntax=CLICK)
        parser.add(HELP._replace(flags=("--help",)))
        for argument in call.keywords if call else ():
            settings = self.evaluate(argument.value)
            is_help_only = isinstance(settings, dict) and settings.keys() <= {"help_option_names", "max_content_width"}
            parser.is_open |= argument.arg in _EXTENDING_KEYWORDS and not is_help_only
            if is_help_only and (flags := convert_to_choices(settings.get("help_option_names"))):
                parser.add(HELP._replace(flags=flags))
        return parser

    def _apply_call(self, call: ast.Call) -> list[Parser]:
        """Apply `call` if it registers a command, and return the commands that it starts."""
        name = get_dotted_name(call.func)
        owner, _, method = name.rpartition(".")
        app_name = get_dotted_name(call.func.func).rpartition(".")[0] if isinstance(call.func, ast.Call) else None
        argument_name = get_dotted_name(call.args[0]) if call.args else ""
        if self.module.qualify_name(call.func) == "typer.run":
            functions = self.module.list_functions(argument_name)
            return [self._add_typer_parameters(self._create_parser(None), function) for function in functions]
        if owner in self.parsers and method in ("add_command", "add_typer"):
            group, command_name = self.parsers[owner], self.evaluate(get_argument(call, 1, "name"))
            if group in self.typer_apps:
                self.typer_apps[group] = True
            if argument_name in self.parsers and (isinstance(command_name, str) or argument_name in self.command_names):
                names = [command_name] if isinstance(command_name, str) else self.command_names[argument_name]
                group.commands.update(dict.fromkeys(names, self.parsers[argument_name]))
            else:
                group.is_open = True
        elif app_name in self.parsers:
            self.parsers[app_name].is_open = True  # app.command()(function)
        elif argument_name in self.parsers:
            self.parsers[argument_name].is_open = True  # a function that receives a group may add commands
        return [self.parsers[name]] if name in self.parsers else []

    def _read_function(self, function: Function) -> None:
        parser, other_decorators = None, []
        for decorator in function.decorator_list:
            call = decorator if isinstance(decorator, ast.Call) else None
            name = self.module.qualify_name(call.func if call else decorator)
            owner, _, method = name.rpartition(".")
            group = self.parsers.get(owner)
            if group and group in self.typer_apps and method == "callback":
                self.typer_apps[group] = True
                group.is_open |= self._create_parser(call).is_open
                self._add_typer_parameters(group, function)
            elif method in ("command", "group") and (group or owner == "click"):
                parser = parser or self._create_parser(call)
                explicit_name = self.evaluate(get_argument(call, 0, "name")) if call else None
                names = [explicit_name] if isinstance(explicit_name, str) else _derive_command_names(function)
                self.command_names[function.name] = names
                if group:
                    parser.is_open |= group.is_open
                    group.is_open |= not isinstance(explicit_name, str | None)
                    group.commands.update(dict.fromkeys(names, parser))
                if group in self.typer_apps:
                    self._add_typer_parameters(parser, function)
                else:
                    self.parsers[function.name] = parser
            else:
                other_decorators.append((name, call))
        if parser:
            for name, call in other_decorators:
                self._add_click_parameter(parser, name, call)

    def _add_click_parameter(self, parser: Parser, name: str, call: ast.Call | None) -> None:
        words = [self.evaluate(argument) for argument in call.args] if call else []
        if name in _FIXED_OPTIONS:
            flags = [word for word in words if isinstance(word, str) and word.startswith("-")]
            parser.add(_SWITCH._replace(flags=(*flags, _FIXED_OPTIONS[name]), ends_parsing=True))
        elif call and name in ("click.option", "click.argument") and all(isinstance(word, str) for word in words):
            parameter = self._read_declaration(call, words)
            required, default = get_keyword_argument(call, "required"), get_keyword_argument(call, "default")
            is_required = self.evaluate(required) is True and default is None and parameter.is_required
            if not parameter.flags:
                is_optional = default or (required and self.evaluate(required) is not True) or _has_fallback(call)
                min_values = 0 if is_optional else max(parameter.min_values, int(required is not None))
                parameter = parameter._replace(min_values=min_values, name="".join(words[:1]))
            parser.add(parameter._replace(is_required=is_required))
        elif name not in _NEUTRAL_DECORATORS:
            parser.is_open = True

    def _read_declaration(self, call: ast.Call, words: list[str]) -> Parameter:
        """Read the settings that click and typer share. An option is required only if nothing else can supply it."""
        flags = tuple(flag.strip() for word in words for flag in word.split("/") if flag.strip().startswith("-"))
        keywords = {argument.arg for argument in call.keywords}
        count = self.evaluate_keyword(call, "nargs")
        is_flag, value_type = self.evaluate_keyword(call, "is_flag"), get_keyword_argument(call, "type")
        is_tuple = value_type is not None and (isinstance(value_type, ast.Tuple) or "Tuple" in ast.unparse(value_type))
        if is_tuple or keywords & {"cls", None} or is_flag is UNKNOWN:
            value_range = 0, UNBOUNDED
        elif is_flag is False or "prompt_required" in keywords:
            value_range = 0, 1
        elif is_flag or keywords & {"count", "flag_value"} or any("/" in word for word in words):
            value_range = 0, 0
        elif isinstance(count, int) and count > 0:
            value_range = count, count
        else:
            value_range = (1, 1) if count is None else (0, UNBOUNDED)
        choices = None
        match value_type:
            case ast.Call(function, [values, *_], []) if self.module.qualify_name(function) == "click.Choice":
                choices = convert_to_choices(self.evaluate(values))
        is_required = bool(flags) and not _has_fallback(call)
        return Parameter(flags, *value_range, choices, is_required, ends_parsing="is_eager" in keywords)

    def _add_typer_parameters(self, parser: Parser, function: Function) -> Parser:
        arguments = function.args
        padding: list[ast.expr | None] = [None] * (len(arguments.args) - len(arguments.defaults))
        defaults = [*padding, *arguments.defaults, *arguments.kw_defaults]
        for argument, default in zip([*arguments.args, *arguments.kwonlyargs], defaults, strict=True):
            self._add_typer_parameter(parser, argument, default)
        return parser

    def _add_typer_parameter(self, parser: Parser, argument: ast.arg, default: ast.expr | None) -> None:
        annotation = argument.annotation
        if isinstance(annotation, ast.Name) and (alias := self.module.get_constant(annotation.id)):
            annotation = alias
        annotation_text = ast.unparse(annotation) if annotation else ""
        if annotation_text.endswith("Context"):
            return
        if isinstance(default, ast.Name):
            default = self.module.get_constant(default.id) or default
        declarations = [
            node
            for node in (*(ast.walk(annotation) if annotation else ()), default)
            if isinstance(node, ast.Call) and self.module.qualify_name(node.func) in ("typer.Option", "typer.Argument")
        ]
        call = declarations[0] if declarations else ast.Call(ast.Name("plain"), [], [])
        is_imported = isinstance(annotation, ast.Name) and self.module.find_bundled_module(
            self.module.qualify_name(annotation).rpartition(".")[0] or "-"
        )
        words = [self.evaluate(word) for word in (call.args[1:] if call is default else call.args)]
        has_unknown_default = not declarations and isinstance(default, ast.Name | ast.Call)
        if is_imported or has_unknown_default or not all(isinstance(word, str) for word in words):
            parser.is_open = True
            return
        if call is default:
            default = get_argument(call, 0, "default")
        has_default = default is not None and self.evaluate(default) is not ...
        is_list = "list[" in annotation_text.lower() or "tuple[" in annotation_text.lower()
        if "Argument" in get_dotted_name(call.func) or (not declarations and not has_default):
            choices = self._find_annotation_choices(annotation, call)
            min_values = 0 if has_default or _has_fallback(call) else 1
            parser.add(Parameter((), min_values, UNBOUNDED if is_list else 1, choices, name=argument.arg))
            return
        name, is_switch = argument.arg.lower().replace("_", "-"), "bool" in annotation_text.partition("Option(")[0]
        is_switch |= annotation is None and isinstance(self.evaluate(default), bool)
        words = words or [f"--{name}/--no-{name}" if is_switch else f"--{name}"]
        parameter = self._read_declaration(call, words)
        if is_switch or "tuple[" in annotation_text.lower():
            parameter = parameter._replace(min_values=0, max_values=0 if is_switch else UNBOUNDED)
        choices = self._find_annotation_choices(annotation, call)
        parser.add(parameter._replace(choices=choices, is_required=parameter.is_required and not has_default))

    def _find_annotation_choices(self, annotation: ast.expr | None, call: ast.Call) -> tuple[str, ...] | None:
        """Return the values of the Literal in `annotation`, or of the Enum that it names if the module defines it."""
        for node in ast.walk(annotation) if annotation and not get_keyword_argument(call, "case_sensitive") else ():
            if isinstance(node, ast.Subscript) and get_dotted_name(node.value).endswith("Literal"):
                literals = self.evaluate(node.slice)
                return convert_to_choices(literals if isinstance(literals, list) else [literals])
            for definition in self.module.definitions.get(get_dotted_name(node), ()):
                match definition:
                    case ast.ClassDef(bases=bases, body=body) if any("Enum" in get_dotted_name(base) for base in bases):
                        values = [self.evaluate(member.value) for member in body if isinstance(member, ast.Assign)]
                        return convert_to_choices(values)
        return None


def _has_fallback(call: ast.Call) -> bool:
    """Return whether the parameter that `call` declares can get its value from outside the command line."""
    return any(item.arg in ("envvar", "prompt", "default_factory", "callback", "cls", None) for item in call.keywords)


def _derive_command_names(function: Function) -> list[str]:
    """Return the name of `function` with its suffix, as before click 8.2, and without it."""
    name = function.name.lower().replace("_", "-")
    return [name, name.rpartition("-")[0]] if name.endswith(("-command", "-cmd", "-group", "-grp")) else [name]


def read_decorators(module: Module) -> Interface:
    return _Reader(module).read_interface()
