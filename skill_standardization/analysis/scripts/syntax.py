"""Syntax errors in bundled shell scripts, JavaScript, TypeScript and JSON."""

import json
from collections.abc import Iterator

from skill_standardization.analysis.scripts.bundle import (
    get_sample_severity,
    is_template,
    is_unsupported_script,
    list_scripts,
    require_tree,
)
from skill_standardization.analysis.scripts.nodes import Node
from skill_standardization.analysis.shipped_files import is_mentioned
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.json_document import describe_syntax_error
from skill_standardization.parsers.limits import LimitExceededError, require_size
from skill_standardization.parsers.meta_json import META_FILE
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import JAVASCRIPT_SUFFIXES, SHELL_SUFFIXES, parse_within_limits

_MAX_UNUSED_JSON_BYTES = 20_000  # a larger file is usually generated, and slow to parse
_PLACEHOLDER = compile_lazily(rb"\{\{ ?[\w.#/-]+ ?\}\}|\{%|<%")
_OTHER_SHELL = compile_lazily(rb"#![^\n]*\b(?!(?:ba|da)?sh\b)(?:\w+sh|python\d?|node|expect)\b")
_EARLY_EXIT = compile_lazily(rb"\n(?:exit|exec [^<>\d])")
# Valid syntax that the grammar rejects: import attributes, `export type *`, newer keywords, NUL, HTML comments.
_GRAMMAR_GAP = compile_lazily(rb"\b(?:with|assert) ?\{|export type \*|\b(?:using|accessor|defer|abstract)\b|\0|<!--")
_JSON_WITH_COMMENTS = compile_lazily(r"(?i)(?:^|/)(?:[tj]sconfig[^/]*|\.[^/]+(?:/.*)?|devcontainer\.json|deno\.json)$")
_NOT_STRICT_JSON = compile_lazily(r"//|/\*|#|\.\.\.|\{\{|\{%|\$\{?\w|<\w|%\w|__[A-Z]")
_INTENTIONALLY_INVALID = compile_lazily(r"(?i)invalid|malformed|broken|corrupt|(?<![a-z])bad(?![a-z])")


def iter_syntax_problems(skill: Skill) -> Iterator[Problem]:
    """Yield the first syntax error of each shell, JavaScript, TypeScript and JSON file that is not a template."""
    for script in list_scripts(skill, SHELL_SUFFIXES + JAVASCRIPT_SUFFIXES):
        find_problem = _find_shell_problem if script.name.endswith(SHELL_SUFFIXES) else _find_javascript_problem
        try:
            problem = None if is_template(skill, script) else find_problem(skill, script)
        except LimitExceededError as error:
            skill.skip(script.path, Message("its syntax was not checked, because {reason}", reason=error.reason))
            continue
        if problem and not _PLACEHOLDER.search(script.data):
            yield problem._replace(severity=get_sample_severity(skill, script) or problem.severity)
    for name, kind in skill.files.items():
        if name.endswith(".json") and kind == "file" and (problem := _find_json_problem(skill, name)):
            yield problem
        elif kind == "file" and _is_unparsed_script(skill, name):
            reason = Message("its syntax was not checked, because its file extension is missing or not supported")
            skill.skip(skill.get_path(name), reason)


def _is_unparsed_script(skill: Skill, name: str) -> bool:
    """Return whether the file `name` is source code for which no parser is selected."""
    is_code = name.endswith((".ps1", ".bat")) or is_unsupported_script(skill, name)
    return is_code and isinstance(skill.file_system.read_text(skill.get_path(name)), bytes)


def _find_error_node(node: Node) -> Node:
    """Return the first innermost node under `node` that is an error or is missing."""
    while child := next((child for child in node.children if child.has_error), None):
        node = child
    return node


def _find_shell_problem(skill: Skill, script: Source) -> Problem | None:
    from skill_standardization.parsers.shell_structure import find_imbalance

    require_size(script.data, "bash")
    imbalance = None if _OTHER_SHELL.match(script.data) else find_imbalance(script.data)
    # The shell does not parse a payload that follows a top-level `exit`.
    if imbalance is None or _EARLY_EXIT.search(script.data, 0, imbalance.offset):
        return None
    token = format_code(imbalance.token)
    if imbalance.is_empty_block:
        message = Message("the script has a syntax error: expected a command after {token}", token=token)
    elif imbalance.expected is None:
        # The grammar reads a stray closing keyword as a command name, so it cannot confirm this error.
        message = Message("the script has a syntax error: {token} closes nothing", token=token)
    elif require_tree(skill, script).has_error:
        closer = format_code(imbalance.expected)
        message = Message("the script has a syntax error: {token} has no closing {closer}", token=token, closer=closer)
    else:
        return None
    return Problem(script.find_line(imbalance.offset), message)


def _find_javascript_problem(skill: Skill, script: Source) -> Problem | None:
    root = require_tree(skill, script)
    if root.has_error and not script.name.endswith(".ts"):
        # The TypeScript grammar rejects JSX, and some comparisons that resemble type arguments.
        root = parse_within_limits(script.data, "javascript")
    if not root.has_error:
        return None
    node = _find_error_node(root)
    line = script.find_line(min(node.start_byte, len(script.data.rstrip()) - 1))
    if _GRAMMAR_GAP.search(script.data, line.start, line.end) or b"@flow" in script.data:
        return None
    # The grammar has more gaps in types and in minified code, but those leave the brackets balanced.
    is_uncertain = script.name.endswith(".ts") or line.end - line.start > 500
    if is_uncertain and all(script.data.count(pair[:1]) == script.data.count(pair[1:]) for pair in (b"()", b"{}")):
        return None
    if node.is_missing:
        message = Message("the script has a syntax error: expected {token}", token=format_code(node.type))
    else:
        message = Message("the script has a syntax error in the code that starts on this line")
    return Problem(line, message, severity=Severity.WARNING if is_uncertain else None)


def _is_used(skill: Skill, name: str) -> bool:
    return name == "package.json" or is_mentioned(skill, get_base_name(name))


def _find_json_problem(skill: Skill, name: str) -> Problem | None:
    # Other checks report the metadata file, and the manifests in hidden directories.
    if name == META_FILE or is_template_path(name) or _JSON_WITH_COMMENTS.search(name):
        return None
    content = skill.file_system.read_text(skill.get_path(name))
    if not isinstance(content, bytes) or not content.strip():
        return None
    if len(content) > _MAX_UNUSED_JSON_BYTES and not _is_used(skill, name):
        return None
    try:
        json.loads(content, parse_int=len, parse_float=len, object_pairs_hook=len)
    except json.JSONDecodeError as error:
        line_start = error.doc.rfind("\n", 0, error.pos) + 1
        is_json_lines = error.msg == "Extra data" and error.doc.startswith(("{", "["), error.pos)
        is_dialect = _NOT_STRICT_JSON.match(error.doc, error.pos) or error.doc.startswith(
            "{{", max(error.pos - 1, line_start)
        )
        source = None if is_json_lines or is_dialect or _INTENTIONALLY_INVALID.search(name) else skill.bundled(name)
        if source:
            position, reason = describe_syntax_error(error)
            line = source.find_line(
                min(source.text_start + len(error.doc[:position].encode(errors="replace")), len(content.rstrip()) - 1)
            )
            return Problem(
                line,
                Message("the file {reason}", reason=reason),
                severity=None if _is_used(skill, name) else Severity.NOTE,
            )
    except (RecursionError, ValueError):
        skill.skip(skill.get_path(name), Message("it is nested too deeply to parse as JSON, or is not Unicode text"))
    return None
