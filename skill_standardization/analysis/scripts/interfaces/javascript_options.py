"""Read the options that a script declares to `util.parseArgs` or yargs."""

import re

from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.javascript_literals import (
    get_method_name,
    read_object,
    read_string,
    read_strings,
)
from skill_standardization.analysis.scripts.interfaces.model import PARSE_ARGS, HandParsed, Interface, Parameter, Parser
from skill_standardization.analysis.scripts.interfaces.rejection import list_quoted_words
from skill_standardization.analysis.scripts.nodes import Node, get_field_text, list_call_arguments
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants, iter_marked_descendants

_CAMEL_CASE_BOUNDARY = compile_lazily(r"(?<=[a-z0-9])(?=[A-Z])")
_NAME = compile_lazily(r"\w[\w-]*")
_YARGS_STRICT_MODE = compile_lazily(r"\.strict(?:Options)?\((?:true)?\)")
_YARGS_EXTENSIONS = compile_lazily(r"commandDir|parserConfiguration|strict(?:Options)?\(false")
_YARGS_NAMING_METHODS = ("option", "options", "command", "positional", "alias", "boolean", "string", "number", "array")


def read_parse_args(root: Node) -> Interface:
    calls = iter_marked_descendants(root, ["parseArgs"], "call_expression")
    configurations = [
        read_object(root, next(iter(list_call_arguments(call)), None))
        for call in calls
        if get_field_text(call, "function") in ("parseArgs", "util.parseArgs")
    ]
    if len(configurations) > 1:
        return reasons.MULTIPLE_PARSERS
    configuration = configurations[0] if configurations else None
    options = read_object(root, configuration.get("options")) if configuration else None
    if configuration is None or options is None:
        return reasons.DYNAMIC_OPTIONS
    if "args" in configuration and not get_node_text(configuration["args"]).endswith((".argv.slice(2)", "Bun.argv")):
        return reasons.PARSED_ELSEWHERE
    parser = Parser(syntax=PARSE_ARGS)
    parser.is_open = get_node_text(configuration.get("strict")) not in ("", "true")
    for name, declaration in options.items():
        settings = (declaration.type == "object" and read_object(root, declaration)) or {}
        value_type, short_name = read_string(settings.get("type")), read_string(settings.get("short"))
        parser.is_open |= value_type is None or ("short" in settings and short_name is None)
        flags = [f"--{name}", *([f"-{short_name}"] if short_name else [f"-{name}"] if len(name) == 1 else [])]
        flags += [f"--no-{name}"] if value_type == "boolean" and "allowNegative" in configuration else []
        parser.add(Parameter(tuple(flags), int(value_type == "string"), int(value_type == "string")))
    if compared_flags := [word for word in list_quoted_words(get_node_text(root)) if word.startswith("-")]:
        parser.compared_strings = frozenset(compared_flags)
    return parser


def _list_yargs_declarations(root: Node) -> list[Node] | None:
    """Return the calls that declare options or commands, or None if one of them computes a name."""
    calls = [
        call for call in iter_descendants(root, "call_expression") if get_method_name(call) in _YARGS_NAMING_METHODS
    ]
    for call in calls:
        name, *settings = list_call_arguments(call) or [call]
        has_literal_name = read_strings(name) is not None or (name.type == "object" and read_object(root, name))
        has_external_builder = get_method_name(call) == "command" and any(
            node.type in ("identifier", "member_expression") for node in settings[1:2]
        )
        if not has_literal_name or has_external_builder:
            return None
    return None if _YARGS_EXTENSIONS.search(get_node_text(root)) else calls


def read_yargs(root: Node) -> Interface:
    """Return every name that could be an option. Only strict mode rejects the others."""
    if not _YARGS_STRICT_MODE.search(get_node_text(root)):
        return reasons.MAY_FORWARD_ARGUMENTS
    if (calls := _list_yargs_declarations(root)) is None:
        return reasons.DYNAMIC_OPTIONS
    names = {"version", *list_quoted_words(get_node_text(root))}
    names.update(get_field_text(pair, "key") for pair in iter_descendants(root, "pair"))
    declared_names = {"option": list[str](), "command": list[str]()}
    for call in calls:
        declared_names.get(get_method_name(call), []).extend(read_strings(list_call_arguments(call)[0]) or ())
    names.update(_NAME.findall(" ".join(declared_names["command"])))  # positional arguments are also options
    names |= {_CAMEL_CASE_BOUNDARY.sub("-", name).lower() for name in names}
    names |= {re.sub(r"-(\w)", lambda match: match[1].upper(), name) for name in names}
    return HandParsed(
        " ".join(f"--{name} --no-{name}" for name in sorted(names)), [f"--{name}" for name in declared_names["option"]]
    )


def list_yargs_commands(root: Node) -> list[str]:
    """Return the subcommands at every level, or an empty list if yargs may accept any word."""
    text = get_node_text(root)
    calls = _list_yargs_declarations(root) if re.search(r"\.strict(?:Commands)?\((?:true)?\)", text) else None
    declarations = [
        read_strings(list_call_arguments(call)[0]) for call in calls or () if get_method_name(call) == "command"
    ]
    names = [declaration.partition(" ")[0] for aliases in declarations for declaration in aliases or ["*"]]
    return [] if {"*", "$0"} & set(names) else names
