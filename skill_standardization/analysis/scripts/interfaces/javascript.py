"""Read the options that a JavaScript or TypeScript script may accept."""

import re

from skill_standardization.analysis.scripts.budget import consume_steps
from skill_standardization.analysis.scripts.bundle import require_tree
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.commander_reader import read_commander
from skill_standardization.analysis.scripts.interfaces.javascript_options import read_parse_args, read_yargs
from skill_standardization.analysis.scripts.interfaces.model import HandParsed, Interface
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.core.paths import get_parent, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import (
    JAVASCRIPT_SUFFIXES,
    get_node_text,
    iter_descendants,
    iter_marked_descendants,
)

_ARGUMENTS = compile_lazily(r"process\.argv|Bun\.argv|Deno\.args")
_IMPORT = compile_lazily(r"""(?:from|import|require)\s*\(?["']([^"'\n]+)["']""")
_LIBRARY = compile_lazily(
    r"(?:commander|yargs|minimist|meow|cac|arg|sade|citty|mri|nopt|clipanion|@oclif|@std/cli)(?:/|$)"
)
_FLAG = compile_lazily(r"""["'`](--[A-Za-z][\w-]*)=?["'`]""")
# Code that builds a flag from a name, or extracts a name from any flag. A literal prefix makes each search fast.
_DYNAMIC_FLAG_PATTERNS = (
    compile_lazily(r"""-(?:(?<=["']--)|(?<=["']-)(?<!\+ ["']-))["']\s*\+"""),
    compile_lazily(r"\.s(?<!argv\.s)(?<![a-z]{3}s\.s)(?:lice|ubstring|ubstr)\(2\b"),
    compile_lazily(r"\^--?(?!\+?\|-)[^\w-]"),
    compile_lazily(r"""\((?:(?<=replace\()["']--|(?<=parseArgs\()\{|(?<=split\()["']--["']|(?<=/--\())"""),
    compile_lazily(r"""startsWith\(["']--[\w-]+-["']"""),
)
_UTIL_PARSE_ARGS = compile_lazily(r"\{[^{}]{0,80}\bparseArgs\b[^{}]{0,80}\}.{0,20}util|util\.parseArgs")
_FLAG_TEMPLATE = compile_lazily(r"`--?(?:\w[\w-]*)?\$\{[^`]*\}=?`")
_LIST_NAME = compile_lazily(r"(?i)arg|rest|extra|pass|forward|remain|unknown")
_ARGV_ASSIGNMENT = compile_lazily(r"\b(\w++)(?:: string\[\])? = (?:process\.argv|Bun\.argv|Deno\.args)(?!\[)")
_PASSED_VARIABLE = compile_lazily(r"\b(\w+)(?=\s*[,)\]}]|\.(?:join|slice|filter|map)\()")
_PACKAGE_IMPORT = compile_lazily(
    r"""import ([\w\s{},*]{1,200}) from ["'](?!\.|node:)|const ([\w\s{},:]{1,200}) = require\(["'](?!\.|node:)"""
)
_PROCESS_WORDS = "spawn", "exec", "fork"
_MAX_MODULES = 50


def read_javascript(skill: Skill, script: Source) -> Interface:
    text = script.text()
    libraries = {match[0].rstrip("/") for name in _IMPORT.findall(text) if (match := _LIBRARY.match(name))}
    if libraries - {"commander", "yargs"}:
        return reasons.UNSUPPORTED_LIBRARY
    uses_parse_args = _uses_parse_args(text)
    if not (libraries or uses_parse_args or _ARGUMENTS.search(text)):
        return reasons.PARSED_ELSEWHERE
    root = require_tree(skill, script)
    if root.has_error:
        return reasons.UNPARSABLE
    if libraries:
        return read_commander(skill, root) if "commander" in libraries else read_yargs(root)
    return read_parse_args(root) if uses_parse_args else _read_comparisons(skill, script, root)


def _read_comparisons(skill: Skill, script: Source, root: Node) -> Interface:
    text = script.text()
    # A flag in an array is an argument for another program, or a MIME boundary.
    strings = iter_marked_descendants(root, ('"-', "'-", "`-"), "string", "template_string")
    literals = [node for node in strings if node.parent and node.parent.type != "array"]
    flags = [match[1] for node in literals if node.type == "string" and (match := _FLAG.fullmatch(get_node_text(node)))]
    builds_flags = any(_FLAG_TEMPLATE.fullmatch(get_node_text(node)) for node in literals)
    if not flags or builds_flags or _has_dynamic_flags(text):
        return reasons.DYNAMIC_NAMES
    aliases = set(_ARGV_ASSIGNMENT.findall(text))
    package_names = {word for names in _PACKAGE_IMPORT.findall(text) for word in re.findall(r"\w+", "".join(names))}
    for call in iter_marked_descendants(root, {*_PROCESS_WORDS, *package_names}, "call_expression"):
        consume_steps(skill, (call.end_byte - call.start_byte) // 500)  # nested calls are read again at each level
        callee, arguments = (get_field_text(call, "function"), get_field_text(call, "arguments"))
        starts_program = any(word in callee for word in _PROCESS_WORDS)
        is_external = starts_program or callee.partition(".")[0] in package_names
        if is_external and (aliases.intersection(_PASSED_VARIABLE.findall(arguments)) or _ARGUMENTS.search(arguments)):
            return reasons.FORWARDS_ARGUMENTS
        if starts_program:
            consume_steps(skill, call.descendant_count // 2)
            spreads = [get_node_text(node) for node in iter_descendants(call, "spread_element")]
            if any(map(_LIST_NAME.search, spreads)):
                return reasons.FORWARDS_ARGUMENTS
    modules = _list_modules(skill, script)
    if modules is None:
        return reasons.TOO_MANY_IMPORTS
    if any(b"argv" in other.data and _reads_any_flag(other.text()) for other in modules[1:]):
        return reasons.DYNAMIC_NAMES
    imported_flags = [flag for other in modules[1:] for flag in _FLAG.findall(other.text())]
    return HandParsed("\n".join([text, *imported_flags]), flags)


def _uses_parse_args(text: str) -> bool:
    return "parseArgs" in text and _UTIL_PARSE_ARGS.search(text) is not None


def _has_dynamic_flags(text: str) -> bool:
    return any(pattern.search(text) for pattern in _DYNAMIC_FLAG_PATTERNS)


def _reads_any_flag(text: str) -> bool:
    return _has_dynamic_flags(text) or _uses_parse_args(text)


def _list_modules(skill: Skill, script: Source) -> list[Source] | None:
    modules = [script]
    for importer in modules:
        for name in (name for name in _IMPORT.findall(importer.text()) if name.startswith(".")):
            stem = normalize_path(join_path(get_parent(importer.path), name.removesuffix(".js")))
            paths = [stem + index + suffix for index in ("", "/index") for suffix in ("", *JAVASCRIPT_SUFFIXES)]
            for path in paths:
                exists = path.endswith(JAVASCRIPT_SUFFIXES) and skill.file_system.exists(path)
                if exists and (source := skill.read_source(path)) and source not in modules:
                    modules.append(source)
        if len(modules) > _MAX_MODULES:
            return None
    return modules
