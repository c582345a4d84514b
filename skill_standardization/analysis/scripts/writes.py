"""Find the paths that a skill's Python, shell and JavaScript scripts write, where they are statically known."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.analysis.scripts.nodes import Node, get_field_text, list_call_arguments
from skill_standardization.analysis.scripts.paths.javascript import JavaScriptEvaluator, get_callee
from skill_standardization.analysis.scripts.paths.model import classify_path
from skill_standardization.analysis.scripts.paths.python import Scopes, evaluate_path, iter_marked_calls
from skill_standardization.analysis.scripts.paths.shell import ShellEvaluator
from skill_standardization.analysis.scripts.python import Module, get_argument, parse_python_module
from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import (
    JAVASCRIPT_SUFFIXES,
    SHELL_SUFFIXES,
    get_node_text,
    iter_descendants,
    parse_within_limits,
)

_OPEN_FUNCTIONS = (
    "open",
    "io.open",
    "codecs.open",
    "gzip.open",
    "bz2.open",
    "lzma.open",
    "tarfile.open",
    "zipfile.ZipFile",
)
# The position and the keyword of the argument that is written to.
_TARGET_ARGUMENTS = {
    **dict.fromkeys(("os.makedirs", "os.mkdir"), (0, "name")),
    **dict.fromkeys(("os.rename", "os.replace", "os.symlink", "os.link", "shutil.move"), (1, "dst")),
    **dict.fromkeys(("shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree"), (1, "dst")),
    **dict.fromkeys(("logging.FileHandler", "logging.handlers.RotatingFileHandler"), (0, "filename")),
    "logging.basicConfig": (99, "filename"),
    "shutil.make_archive": (0, "base_name"),
    "urllib.request.urlretrieve": (1, "filename"),
}
_PATH_METHODS = ("write_text", "write_bytes", "mkdir", "touch", "symlink_to")
_SAVING_METHODS = ("to_csv", "to_excel", "to_json", "to_parquet", "to_pickle", "savefig", "save", "imwrite")
_PYTHON_MARKERS = (
    *(b"open", b"ZipFile", b"mkdir", b"makedirs", b"rename", b"replace", b"link", b"move", b"copy", b"write"),
    *(b"FileHandler", b"basicConfig", b"make_archive", b"urlretrieve", b"touch", b".to_", b"save", b"shutil"),
)
_WRITING_MODE = compile_lazily(r"[bt]?(?:[wax]|r[bt]?\+)")
_FILE_EXTENSION = compile_lazily(r"\.\w{1,8}$")

_WRITES_EVERY_OPERAND = ("tee", "touch", "mkdir")
_WRITES_LAST_OPERAND = ("cp", "mv", "install", "ln", "rsync")
_OUTPUT_OPTIONS = {"curl": ("-o", "--output"), "wget": ("-O", "-P", "--output-document")}
_OPTIONS_WITH_VALUES = ("-m", "--mode", "--exclude", "--include")
_CD_COMMAND = compile_lazily(rb"(?m)(?:^|[;&|]|(?<!\$)\()[ \t]{0,80}(?:cd|pushd)[ \t]")

_JAVASCRIPT_TARGETS = {
    **dict.fromkeys(("writeFile", "appendFile", "createWriteStream", "mkdir", "writeTextFile"), 0),
    **dict.fromkeys(("outputFile", "outputJson", "writeJson", "ensureDir"), 0),
    **dict.fromkeys(("copyFile", "cp", "rename", "symlink"), 1),
}


class Write(NamedTuple):
    span: Span
    """The span of the target expression."""
    base: str
    path: str
    """`base` and `path` are those of a Location."""


@memoize
def find_write_targets(skill: Skill) -> list[Write]:
    """Return the write targets that `classify_path` can classify, in script and offset order."""
    writes: list[Write] = []
    for script in skill.scripts:
        try:
            targets = [(span, classify_path(path)) for span, path in iter_write_targets(skill, script)]
        except LimitExceededError:  # the capability scan reports it
            continue
        # After a change of the working directory, a relative path is unknown.
        has_cd = b"chdir" in script.data or (script.name.endswith(SHELL_SUFFIXES) and _CD_COMMAND.search(script.data))
        script_writes = (Write(span, *location) for span, location in targets if location)
        writes += sorted(write for write in script_writes if not (has_cd and write.base == "cwd"))
    return writes


def iter_write_targets(skill: Skill, script: Source) -> Iterator[tuple[Span, str]]:
    name, content = script.name, script.data
    if name.endswith(".py"):
        if any(marker in content for marker in _PYTHON_MARKERS) and (module := parse_python_module(skill, script)):
            for call, scopes in iter_marked_calls(module, _PYTHON_MARKERS):
                if target := _find_python_target(module, call, scopes):
                    yield module.get_span(target), evaluate_path(module, target, scopes).text
    elif name.endswith(SHELL_SUFFIXES):
        root = parse_within_limits(content, "bash")
        yield from map(ShellEvaluator(script, root).evaluate_target, _iter_shell_targets(root))
    elif name.endswith(JAVASCRIPT_SUFFIXES) and any(function.encode() in content for function in _JAVASCRIPT_TARGETS):
        root = parse_within_limits(content, "typescript")
        yield from map(JavaScriptEvaluator(script, root).evaluate_target, _iter_javascript_targets(root))


def _opens_for_writing(call: ast.Call, index: int) -> bool:
    mode = get_argument(call, index, "mode")
    return isinstance(mode, ast.Constant) and bool(_WRITING_MODE.match(str(mode.value)))


def _find_python_target(module: Module, call: ast.Call, scopes: Scopes) -> ast.expr | None:
    name = module.qualify_name(call.func)
    if name in _OPEN_FUNCTIONS:
        return get_argument(call, 0, "file") if _opens_for_writing(call, 1) else None
    if name in _TARGET_ARGUMENTS:
        return get_argument(call, *_TARGET_ARGUMENTS[name])
    if not isinstance(call.func, ast.Attribute):
        return None
    owner, method = call.func.value, call.func.attr
    if method in _PATH_METHODS or (method == "open" and _opens_for_writing(call, 0)):
        return owner if evaluate_path(module, owner, scopes).is_path_object else None
    if method in ("rename", "replace") and len(call.args) == 1:
        return call.args[0] if evaluate_path(module, owner, scopes).is_path_object else None
    if method in _SAVING_METHODS and call.args:
        # Without a file extension, the argument may be a key.
        return call.args[0] if _FILE_EXTENSION.search(evaluate_path(module, call.args[0], scopes).text) else None
    return None


def _iter_shell_targets(root: Node) -> Iterator[Node]:
    for node in iter_descendants(root, "file_redirect", "command"):
        if node.type == "command":
            yield from _list_command_targets(node)
        elif any(child.type in (">", ">>", "&>", "&>>", ">|") for child in node.children):
            yield from node.children_by_field_name("destination")[:1]


def _list_command_targets(command: Node) -> list[Node]:
    name, words = get_field_text(command, "name"), command.children_by_field_name("argument")
    if name == "sudo" and words:
        name, words = get_node_text(words[0]), words[1:]
    if name not in (*_OUTPUT_OPTIONS, *_WRITES_EVERY_OPERAND, *_WRITES_LAST_OPERAND, "sed"):
        return []
    texts = [get_node_text(word) for word in words]
    pairs = list(zip(["", *texts], texts, words, strict=False))
    if name in _OUTPUT_OPTIONS:
        return [word for option, _, word in pairs if option in _OUTPUT_OPTIONS[name]]
    if name in ("cp", "mv", "install") and "-t" in texts:
        return [word for option, _, word in pairs if option == "-t"]
    value_options = (*_OPTIONS_WITH_VALUES, *(("-t", "-d", "-r") if name == "touch" else ()))
    operands = [word for option, text, word in pairs if not text.startswith("-") and option not in value_options]
    if name in _WRITES_EVERY_OPERAND:
        return operands
    is_remote = name == "rsync" and bool(operands) and ":" in get_node_text(operands[-1])
    is_read_only = name == "sed" and not any(text.startswith(("-i", "--in-place")) for text in texts)
    return [] if is_remote or is_read_only else operands[1:][-1:]


def _iter_javascript_targets(root: Node) -> Iterator[Node]:
    for call in iter_descendants(root, "call_expression"):
        owner, name = get_callee(call)
        index = _JAVASCRIPT_TARGETS.get(name.removesuffix("Sync"))
        # Other objects have a `rename` or a `mkdir` too.
        is_fs_call = not owner or name.endswith("Sync") or "fs" in owner.lower() or owner in ("promises", "Deno")
        if index is not None and is_fs_call:
            yield from list_call_arguments(call)[index : index + 1]
