"""The static value of a JavaScript expression that builds a path."""

from skill_standardization.analysis.scripts.nodes import Node, get_field_text, list_call_arguments
from skill_standardization.analysis.scripts.paths import model as paths
from skill_standardization.analysis.scripts.paths.evaluator import PathEvaluator
from skill_standardization.analysis.scripts.paths.model import UNKNOWN
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants


class JavaScriptEvaluator(PathEvaluator):
    def __init__(self, source: Source, root: Node) -> None:
        super().__init__(source)
        assignments = ("assignment_expression", "augmented_assignment_expression", "for_in_statement")
        parameters = ("required_parameter", "optional_parameter", "arrow_function")
        for node in iter_descendants(root, "variable_declarator", *assignments, *parameters):
            fields = (node.child_by_field_name(field) for field in ("name", "left", "pattern", "parameter"))
            target = next(filter(None, fields), None)
            if target and target.type == "identifier":
                self.bind(target, node.child_by_field_name("value") if node.type == "variable_declarator" else None)
            elif target and target.type.endswith("_pattern"):
                for name in iter_descendants(target, "identifier", "shorthand_property_identifier_pattern"):
                    self.bind(name)

    def _evaluate_node(self, node: Node) -> str:
        if node.type in ("identifier", "member_expression"):
            text = get_node_text(node)
            if text in ("__dirname", "import.meta.dirname", "import.meta.dir"):
                return paths.get_directory(self.script_path)
            if text in ("__filename", "import.meta.filename", "import.meta.url"):
                return self.script_path
            if text.startswith("process.env."):
                return paths.get_environment_path(text.removeprefix("process.env."))
            return self.evaluate_name(text)
        match node.type:
            case "string_fragment":
                return get_node_text(node)
            case "escape_sequence" if node.text == b"\\\\":
                return "\\"
            case "string" | "template_string" | "template_substitution" | "parenthesized_expression":
                return paths.concatenate(*map(self.evaluate, node.named_children))
            case "binary_expression" if get_field_text(node, "operator") == "+":
                return paths.concatenate(*(self.evaluate(node.child_by_field_name(side)) for side in ("left", "right")))
            case "call_expression":
                return self._evaluate_call(node)
        return UNKNOWN

    def _evaluate_call(self, call: Node) -> str:
        owner, name = get_callee(call)
        arguments = [self.evaluate(argument) for argument in list_call_arguments(call)]
        if owner not in ("", "path", "os", "url", "process") and not owner.startswith("require("):
            return UNKNOWN
        match name, arguments:
            case "join", [first, *rest]:
                return paths.concatenate(first, *(f"/{part}" for part in rest))
            case "resolve", [_, *_]:
                return paths.join_parts(*arguments)
            case "dirname", [path]:
                return paths.get_directory(path)
            case "normalize" | "fileURLToPath", [path]:
                return path
        return {"homedir": paths.HOME, "tmpdir": paths.TEMP, "cwd": paths.CWD}.get(name, UNKNOWN)


def get_callee(call: Node) -> tuple[str, str]:
    """Return the object, or "", and the function name of `call`."""
    function = call.child_by_field_name("function")
    if function is None or function.type != "member_expression":
        return "", get_node_text(function) if function and function.type == "identifier" else ""
    owner = function.child_by_field_name("object")
    is_short = owner is not None and owner.end_byte - owner.start_byte < 100
    return get_node_text(owner) if is_short else UNKNOWN, get_field_text(function, "property")
