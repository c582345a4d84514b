"""R-23: bundled scripts that fail on some of the systems where the skill is installed."""

import re
from collections.abc import Iterator
from itertools import islice

from skill_standardization.analysis.scripts.bundle import (
    get_sample_severity,
    is_sample,
    list_enclosing_nodes,
    list_scripts,
)
from skill_standardization.analysis.scripts.python_text import expand_variables
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_parent, join_path, list_ancestors
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.scripts import convert_line_endings
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import SHELL_SUFFIXES
from skill_standardization.rules.registry import check

_BASH_4_SYNTAX = compile_lazily(
    rb"\$\{\w++(?:\[[^\]\n]{1,40}\])?(?:,,?|\^\^?|@[QULu])\}"
    rb"|(?:declare|local|typeset) -[a-z]{0,4}[An]\b|mapfile |readarray |shopt -s globstar"
)
_MKTEMP_SUFFIX = compile_lazily(rb"mktemp (?![^\n]{0,20}(?:-\w?t |--))[^\n|;)]{0,200}?XXX\.\w+")
_BASH_REQUIREMENT = compile_lazily(rb"bash\W{0,12}(?:version\W{0,5}|v)?[45]")
_LINUX_REQUIREMENT = compile_lazily(r"(?i)linux|ubuntu|debian")
_READ_TEXT_CALL = compile_lazily(rb"\.read_text\(\)")
_OPEN_CALL = compile_lazily(rb"""open\((?:[^,()\n]|\([^()\n]{0,80}\)){1,120}+(?:, ?["']rt?["'])?\)""")
_QUOTED_FILE_NAME = compile_lazily(rb"""["/']([\w-]{1,100}+\.\w{1,8}+)["']""")
_REQUIRE_CALL = compile_lazily(rb"require\([\"']")
_MAX_READS = 20


@check(
    "R-23/line-endings",
    Severity.WARNING,
    guidance="Convert the line endings to LF, and add `*.sh text eol=lf` to `.gitattributes`.",
    fixer=convert_line_endings,
)
def check_line_endings(skill: Skill) -> Iterator[Problem]:
    """A shell script must have LF line endings.

    The shell reads a carriage return as part of the command.

    A CRLF checkout of a file that git stores with LF is not reported.
    """
    for script in list_scripts(skill, SHELL_SUFFIXES):
        if script.newline == "\r\n" and not skill.file_system.is_committed_with_lf(script.path):
            message = Message("the shell script has CRLF line endings, expected LF")
            yield Problem(script.find_line(0), message, severity=get_sample_severity(skill, script))


@check("R-23/shebang", Severity.NOTE, guidance="Save the script as UTF-8 without a byte order mark.")
def check_shebang(skill: Skill) -> Iterator[Problem]:
    """A script's `#!` line must not follow a byte order mark.

    The system recognizes `#!` only in the first two bytes, so it does not start the named interpreter.

    The script may still work if a command names its interpreter.
    """
    for script in skill.scripts:
        if script.text_start and script.data.startswith(b"#!", script.text_start):
            yield Problem(script.find_line(0), Message("a byte order mark precedes `#!`"))


@check("R-23/portability", Severity.NOTE, guidance="Use a portable form, or state the requirement in `compatibility`.")
def check_portability(skill: Skill) -> Iterator[Problem]:
    """A bundled script should not depend on an unstated property of the user's system.

    Such a script works on the author's machine, and fails for users with another operating system or project setup.

    This covers Bash 4 syntax and `mktemp` templates with a suffix, which fail on macOS; Python that reads a bundled
    non-ASCII file without an encoding, which fails on Windows; and CommonJS in a `.js` file whose module type depends
    on the user's project. Each cause is reported once per skill, unless the skill states or tests the requirement.
    """
    compatibility = skill.frontmatter.string("compatibility") if skill.scripts else None
    systems = compatibility.text.lower() if compatibility else ""
    is_linux_only = _LINUX_REQUIREMENT.search(systems) and "mac" not in systems and "windows" not in systems
    finders = (
        []
        if is_linux_only
        else [
            (SHELL_SUFFIXES, _find_bash_4_syntax),
            (SHELL_SUFFIXES, _find_mktemp_suffix),
            ((".py",), _find_default_encoding),
        ]
    )
    for suffixes, find_problem in [*finders, ((".js",), _find_commonjs)]:
        for script in list_scripts(skill, suffixes):
            if (problem := find_problem(skill, script)) and not is_sample(skill, script):
                yield problem
                break


def _find_in_code(skill: Skill, script: Source, pattern: re.Pattern[bytes]) -> Span | None:
    """Return the first match of `pattern` that is not in a comment, a string or a here-document."""
    for match in pattern.finditer(script.data):
        nodes = list_enclosing_nodes(skill, script, match.start())
        if nodes and not nodes[0].type.startswith(("comment", "string", "raw_string", "heredoc")):
            return script.span(*match.span())
    return None


def _find_bash_4_syntax(skill: Skill, script: Source) -> Problem | None:
    if b"BASH_VERS" in script.data or not (span := _find_in_code(skill, script, _BASH_4_SYNTAX)):
        return None
    if any(_BASH_REQUIREMENT.search(source.lower_case) for source in (script, *skill.docs)):
        return None
    syntax = format_code(script.text(span.start, span.end).strip())
    return Problem(span, Message("{syntax} needs Bash 4 or later, but macOS ships Bash 3.2", syntax=syntax))


def _find_mktemp_suffix(skill: Skill, script: Source) -> Problem | None:
    span = _find_in_code(skill, script, _MKTEMP_SUFFIX)
    message = Message("this `mktemp` template has a suffix, so macOS does not replace its `X` characters")
    return Problem(span, message, Message("End the template with the `X` characters.")) if span else None


def _is_non_ascii(skill: Skill, name: str) -> bool:
    content = skill.file_system.read_text(skill.get_path(name)) if skill.files[name] == "file" else None
    return isinstance(content, bytes) and not content.isascii()


def _find_default_encoding(skill: Skill, script: Source) -> Problem | None:
    """Return a call that reads a bundled non-ASCII file without an encoding."""
    for pattern in (_READ_TEXT_CALL, _OPEN_CALL) if b"__file__" in script.data else ():
        for match in islice(pattern.finditer(script.data), _MAX_READS):
            prefix = script.get_text_before(match.start())
            if "#" in prefix or (pattern is _OPEN_CALL and not prefix.endswith((" ", "("))):
                continue
            code = expand_variables(script, prefix.rpartition("=")[2].encode() + match[0])
            for base_name in _QUOTED_FILE_NAME.findall(code) if b"__file__" in code else ():
                for name in skill.files_by_base_name.get(base_name.decode().lower(), ()):
                    if _is_non_ascii(skill, name):
                        message = Message(
                            "{path} is not ASCII, but is read in the default encoding, which is not UTF-8 on Windows",
                            path=format_code(name),
                        )
                        return Problem(script.span(*match.span()), message, Message('Pass `encoding="utf-8"`.'))
    return None


def _find_commonjs(skill: Skill, script: Source) -> Problem | None:
    directories = list_ancestors(get_parent(script.name))
    # A plugin is installed outside the user's project.
    if (
        any(join_path(directory, "package.json") in skill.files for directory in directories)
        or skill.plugin_root is not None
    ):
        return None
    span = None if b"createRequire" in script.data else _find_in_code(skill, script, _REQUIRE_CALL)
    message = Message('this CommonJS script fails when it is installed in a project with `"type": "module"`')
    guidance = Message('Rename the script to `.cjs`, or add a `package.json` with `"type": "commonjs"`.')
    return Problem(span, message, guidance) if span else None
