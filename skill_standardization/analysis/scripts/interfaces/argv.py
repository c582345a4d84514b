"""Read the options of a Python script that parses `sys.argv` directly."""

import ast
import builtins
from functools import partial

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.model import HandParsed, Interface
from skill_standardization.analysis.scripts.interfaces.rejection import list_quoted_words
from skill_standardization.analysis.scripts.python import Function, Module, get_dotted_name, get_targets
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

_HARMLESS_ARGV = compile_lazily(rb"(?:main|run|cli|args)\((?:\w+=)?sys\.argv\[1:\]\)|sys\.argv\[0\]|len\(sys\.argv\)")
_FLAG = compile_lazily(r"--[A-Za-z][\w-]*")
# Code that builds a flag from a name, or matches part of one. A literal prefix makes each search fast.
_DYNAMIC_FLAG_PATTERNS = (
    compile_lazily(rb"""--(?:(?<=["']--)(?:["']\s*[+%]|\{|%s)|(?<=\^--))"""),
    compile_lazily(rb"""startswith\(["']--[\w-]+-["']"""),
    compile_lazily(rb"""argv\[(?:\d::2\]|\w+\](?:\.\w+\(\))?\.(?:l?strip|removeprefix)\(["']-)"""),
)
_DATA_FLOW_NODES = (ast.Assign, ast.AugAssign, ast.Call)
_PROCESS_FUNCTIONS = ("subprocess.", "os.system", "os.exec", "os.popen")
_DETECTS_ANY_FLAG = compile_lazily(rb"""-(?:(?<=startswith\(["']-)|(?<=startswith\(\(["']-)|(?<=== ["']-))-?["']""")
_EXTRACTS_FLAG_NAME = compile_lazily(
    rb"""(?:strip|removeprefix|replace)\(["']--?["']|(?<!argv)(?<!args)\[2:\]|\[\w+\] = """
)


def reads_argv_directly(module: Module) -> bool:
    """Return whether `module` uses `sys.argv` other than to count it or pass it to its parser."""
    content = module.source.data
    indexes_alias = b"argv[0]" in content.replace(b"sys.argv[0]", b"")
    return indexes_alias or (
        b"sys.argv" in content and content.count(b"sys.argv") > len(_HARMLESS_ARGV.findall(content))
    )


def read_argv(module: Module, imported: list[Source]) -> Interface:
    if _forwards_arguments(module):
        return reasons.FORWARDS_ARGUMENTS
    readers = [module.source, *(other for other in imported if b"argv" in other.data)]
    if any(_accepts_any_flag(reader.data) for reader in readers):
        return reasons.DYNAMIC_NAMES
    text = "\n".join(other.text() for other in (module.source, *imported))
    return HandParsed(text, [word for word in list_quoted_words(module.source.text()) if _FLAG.fullmatch(word)])


def _accepts_any_flag(content: bytes) -> bool:
    extracts_name = _DETECTS_ANY_FLAG.search(content) and _EXTRACTS_FLAG_NAME.search(content)
    return bool(extracts_name) or any(pattern.search(content) for pattern in _DYNAMIC_FLAG_PATTERNS)


def _is_argument_list(module: Module, list_names: set[str], node: ast.AST) -> bool:
    """Return whether `node` evaluates to one of `list_names`, or to a slice or conversion of it."""
    consume_steps(module.skill)
    if isinstance(node, ast.Name | ast.Attribute):
        return module.qualify_name(node) in list_names
    is_list = partial(_is_argument_list, module, list_names)
    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Slice) and is_list(node.value)
    if isinstance(node, ast.Call):
        is_conversion = get_dotted_name(node.func) in ("list", "tuple", "map")
        return (is_conversion or getattr(node.func, "attr", "") == "join") and any(map(is_list, node.args))
    return not isinstance(node, ast.Compare) and any(map(is_list, ast.iter_child_nodes(node)))


def _list_data_flow_nodes(module: Module, names: set[str]) -> list[ast.Assign | ast.AugAssign | ast.Call]:
    """Return the assignments and calls that may use one of the qualified `names`."""
    aliases = {alias for alias, entry in module.imports.items() if entry.dotted_name in names}
    nodes = list(module.iter_marked_nodes({name.rpartition(".")[2] for name in names} | aliases))
    consume_steps(module.skill, len(nodes) // 10 + len(module.source.data) // 200)
    return [node for node in nodes if isinstance(node, _DATA_FLOW_NODES)]


def _list_process_calls(module: Module) -> list[ast.Call]:
    aliases = [alias for alias, entry in module.imports.items() if entry.module in ("os", "subprocess")]
    calls = (node for node in module.iter_marked_nodes([*aliases, "subprocess"]) if isinstance(node, ast.Call))
    return [call for call in calls if module.qualify_name(call.func).startswith(_PROCESS_FUNCTIONS)]


def _forwards_arguments(module: Module) -> bool:
    """Return whether the argument list, or a slice of it, reaches code outside `module`."""
    list_names = {"sys.argv"}
    is_list = partial(_is_argument_list, module, list_names)
    functions = {node.name: node for node in module.statements if isinstance(node, Function)}
    # An argument that is passed unexamined to another program may be an option of that program.
    loops = [node for node in module.statements if isinstance(node, ast.For)]
    process_calls = _list_process_calls(module)
    if any(module.qualify_name(part) == "sys.argv" for call in process_calls for part in ast.walk(call)):
        return True
    previous_count = 0
    while previous_count < len(list_names):
        previous_count = len(list_names)
        loop_targets = (loop.target for loop in loops if process_calls and is_list(loop.iter))
        list_names.update(filter(None, map(get_dotted_name, loop_targets)))
        for node in _list_data_flow_nodes(module, list_names):
            if not isinstance(node, ast.Call):
                if is_list(node.value):
                    parts = (part for target in get_targets(node) for part in ast.walk(target))
                    list_names.update(filter(None, map(get_dotted_name, parts)))
            elif any(map(is_list, [*node.args, *(argument.value for argument in node.keywords)])):
                name, method = get_dotted_name(node.func), getattr(node.func, "attr", "")
                if name in functions:
                    list_names.update(argument.arg for argument in functions[name].args.args)
                elif method in ("extend", "append") and name:
                    list_names.add(name.rpartition(".")[0])
                elif not hasattr(builtins, name) and method not in ("join", "parse_args"):
                    return True
    return False
