"""The bundled scripts by language, their syntax trees, and whether an agent is meant to run them."""

from skill_standardization import data
from skill_standardization.analysis.references.invocations import find_invocations, find_invoked_script
from skill_standardization.analysis.scripts.nodes import Node
from skill_standardization.core.findings import Severity
from skill_standardization.core.paths import get_base_name, get_parent, get_suffix, join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import SHELL_SUFFIXES, parse_within_limits

_SAMPLE_NAME = compile_lazily(
    r"(?i)(?:^|/)(?:_*tests?_*|evals?|examples?|demos?|assets|references?|resources|snippets|docs?|vendor)/"
    r"|(?:^|[/._-])(?:tests?|spec|conftest|examples?)[._-][^/]*$|\.d\.ts$"
)


@memoize
def list_scripts(skill: Skill, suffixes: str | tuple[str, ...]) -> list[Source]:
    return [script for script in skill.scripts if script.name.endswith(suffixes)]


@memoize
def _list_invoked_scripts(skill: Skill) -> set[Source | None]:
    return {find_invoked_script(skill, invocation) for invocation in find_invocations(skill)}


def is_template(skill: Skill, script: Source) -> bool:
    """Return whether `script` is named as a template, and no documented command runs it."""
    # `report_template.py` is a template, but `template_generator.py` is not.
    path = join_path(get_parent(script.name), get_base_name(script.name).rpartition("_")[2].rpartition("-")[2])
    return is_template_path(path) and script not in _list_invoked_scripts(skill)


def is_sample(skill: Skill, script: Source) -> bool:
    """Return whether `script` is a template, sample or test that no documented command runs."""
    has_sample_name = _SAMPLE_NAME.search(script.name) is not None
    return is_template(skill, script) or (has_sample_name and script not in _list_invoked_scripts(skill))


def is_unsupported_script(skill: Skill, name: str) -> bool:
    """Return whether the file `name` is code, but is not in `skill.scripts` because of its extension."""
    if name.endswith(SCRIPT_SUFFIXES):
        return False
    if name.lower().endswith((*data.load("capabilities")["unread-endings"], *SCRIPT_SUFFIXES)):
        return True
    if get_suffix(name):
        return False
    content = skill.file_system.read_text(skill.get_path(name)) if skill.files[name] == "file" else b""
    return name.startswith(("scripts/", "bin/")) or (isinstance(content, bytes) and content.startswith(b"#!"))


def get_sample_severity(skill: Skill, script: Source) -> Severity | None:
    """Return the severity that replaces a check's own for a problem in `script`."""
    return Severity.NOTE if is_sample(skill, script) else None


@memoize
def parse_script(skill: Skill, script: Source) -> Node | LimitExceededError:
    """Return the syntax tree of a shell, JavaScript or TypeScript `script`, or the limit that it exceeds."""
    try:
        return parse_within_limits(script.data, "bash" if script.name.endswith(SHELL_SUFFIXES) else "typescript")
    except LimitExceededError as error:
        return error


def require_tree(skill: Skill, script: Source) -> Node:
    """Return the result of `parse_script`. Raises LimitExceededError."""
    root = parse_script(skill, script)
    if isinstance(root, LimitExceededError):
        raise root
    return root


def list_enclosing_nodes(skill: Skill, script: Source, offset: int) -> list[Node]:
    """Return the nodes that contain `offset`, innermost first; none if `script` exceeds a limit."""
    root, nodes = parse_script(skill, script), []
    node = None if isinstance(root, LimitExceededError) else root.descendant_for_byte_range(offset, offset + 1)
    while node:
        nodes.append(node)
        node = node.parent
    return nodes
