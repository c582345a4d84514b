"""The program, arguments and variables of commands in a shell syntax tree."""

from skill_standardization import data
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.shell import list_command_words
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants

_VERSIONED_PROGRAM = compile_lazily(r"(python|pip)[\d.]*(?:\.exe)?")
_NOT_A_PROGRAM = compile_lazily(r"-.*|\w+=.*|\d+[smh]?")
MAX_NAME_LENGTH = 260
EXPANSION_TYPES = ("simple_expansion", "expansion")
VARIABLE_REFERENCE = compile_lazily(r"\$\{?(\w+)\}?")


def get_program_name(word: str) -> str:
    match = _VERSIONED_PROGRAM.fullmatch(name := get_base_name(word).removeprefix("\\"))
    return match[1] if match else name


def strip_wrappers(words: list[str]) -> list[str]:
    """Return the command that a wrapper such as `sudo` or `xargs` runs. It is empty for `command -v`."""
    wrappers, index = data.load("capabilities")["shell"]["wrappers"], 0
    while index < len(words) and (name := get_program_name(words[index])) in wrappers:
        index += 1
        while index < len(words) and _NOT_A_PROGRAM.fullmatch(words[index]):
            if name == "command" and words[index] in ("-v", "-V"):
                return []
            index += 2 if words[index] in wrappers[name] else 1
    return words[index:]


def split_command(command: Node) -> tuple[str, list[str]]:
    """Return the name of the program that `command` runs after any wrapper, and its arguments."""
    program, *arguments = strip_wrappers(list_command_words(command)) or [""]
    name = get_program_name(program) or program
    return name if name.startswith("$") else name.lower().removesuffix(".exe"), arguments


def get_variable_name(expansion: Node) -> str:
    return next((get_node_text(child) for child in expansion.named_children if child.type == "variable_name"), "")


def collect_local_variables(root: Node) -> dict[str, str]:
    """Return the source text of the first value of each variable that does not come from the environment."""
    variables: dict[str, str] = {}
    inherited = set()
    for node in iter_descendants(root, "variable_assignment", "for_statement", "command", *EXPANSION_TYPES):
        if node.type == "variable_assignment":
            name, value = (get_field_text(node, "name"), get_field_text(node, "value"))
            # `KEY=${KEY:-none}` keeps the value from the environment.
            if name not in VARIABLE_REFERENCE.findall(value) and name not in inherited:
                variables.setdefault(name, value)
        elif node.type == "for_statement":
            variables.setdefault(get_field_text(node, "variable"), "")
        elif node.type != "command":
            inherited.add(get_variable_name(node))
        elif get_field_text(node, "name") == "read":
            variables.update(dict.fromkeys(set(list_command_words(node)[1:]) - inherited, ""))
    return variables


def expand_word(word: str, variables: dict[str, str]) -> str:
    if len(word) <= MAX_NAME_LENGTH:
        word = VARIABLE_REFERENCE.sub(lambda match: variables.get(match[1], "")[:MAX_NAME_LENGTH] or match[0], word)
    return word.replace('"', "").replace("'", "")
