"""The static value of a shell word that builds a path."""

from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.analysis.scripts.paths import model as paths
from skill_standardization.analysis.scripts.paths.evaluator import PathEvaluator
from skill_standardization.analysis.scripts.paths.model import UNKNOWN
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants

_SCRIPT_PATH_VARIABLES = ("$0", "${0}", "$BASH_SOURCE", "${BASH_SOURCE}", "${BASH_SOURCE[0]}", "${BASH_SOURCE[0]:-$0}")


class ShellEvaluator(PathEvaluator):
    def __init__(self, source: Source, root: Node) -> None:
        super().__init__(source)
        for node in iter_descendants(root, "variable_assignment", "for_statement", "command"):
            if node.type == "variable_assignment":
                self.bind(node.child_by_field_name("name"), node.child_by_field_name("value"))
            elif node.type == "for_statement":
                self.bind(node.child_by_field_name("variable"))
            elif get_field_text(node, "name") == "read":
                for argument in node.children_by_field_name("argument"):
                    self.bind(argument)

    def _evaluate_node(self, node: Node) -> str:
        text = get_node_text(node)
        match node.type:
            case "word" | "number" if set("*?{}").isdisjoint(text):
                return paths.expand_home(text.replace("\\ ", " "))
            case "string_content":
                return text
            case "raw_string":
                return text[1:-1]
            case "string" | "concatenation":
                return paths.concatenate(*map(self.evaluate, node.named_children))
            case "simple_expansion" | "expansion":
                name = text.strip("${}")
                if text in _SCRIPT_PATH_VARIABLES:
                    return self.script_path
                if name.startswith("TMPDIR:-"):
                    return paths.TEMP
                return self.evaluate_name(name) if name in self.bindings else paths.get_environment_path(name)
            case "command_substitution":
                return self._evaluate_substitution(node)
        return UNKNOWN

    def _evaluate_substitution(self, substitution: Node) -> str:
        command = substitution.named_children[0] if substitution.named_children else substitution
        ends_in_pwd = command.type == "list" and get_node_text(command.named_children[-1]).startswith("pwd")
        while command.type in ("list", "redirected_statement") and ends_in_pwd:
            if command.type == "list" and command.named_children[0].type == "list":
                return UNKNOWN
            command = command.named_children[0]
        words = [self.evaluate(word) for word in command.children_by_field_name("argument")]
        operands = [word for word in words if not word.startswith("-")]
        match get_field_text(command, "name"), operands:
            case "dirname", [path]:
                return paths.get_directory(path)
            case "realpath" | "readlink", [path]:
                return path
            case "cd", [path] if ends_in_pwd:
                return path
            case "mktemp", [] if "-p" not in words:
                return paths.TEMP
            case "pwd", []:
                return paths.CWD
        return UNKNOWN
