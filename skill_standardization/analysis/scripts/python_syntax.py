"""Find the syntax error of a Python script. ruff selects the scripts that Python's slower compiler must confirm."""

from collections.abc import Iterator
from functools import lru_cache

from skill_standardization.analysis.scripts.python import (
    FILE_NAME,
    Module,
    parse_python_module,
    suppress_parser_warnings,
)
from skill_standardization.analysis.scripts.python_outline import IMPORT_OUTLINE
from skill_standardization.core.messages import Message
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SkillFiles
from skill_standardization.parsers.limits import LimitExceededError, require_size
from skill_standardization.parsers.ruff import Diagnostic, RuffError, has_recent_result, lint_scripts
from skill_standardization.parsers.source import Source

_LONG_LINE_BYTES = 2000
_MAX_ORDINARY_BRANCHES = 500
_MAX_LINE_OPERATORS = 5000


class NestingError(SyntaxError):
    """The parser exhausted its stack."""


def exceeds_parser_limit(error: SyntaxError) -> bool:
    # CPython reports its fixed limits only through the text of the error.
    return isinstance(error, NestingError) or error.msg.startswith("too many")


def iter_lintable_scripts(skill: SkillFiles) -> Iterator[bytes]:
    """Yield the content of each Python script that is within the limits of size and nesting."""
    for name in skill.files:
        script = skill.bundled(name) if name.endswith(".py") else None
        if script and (has_recent_result(script.data) or _is_within_limits(script.data)):
            yield script.data


def _is_within_limits(script: bytes) -> bool:
    try:
        require_size(script, "python")
    except LimitExceededError:
        return False
    # Deep nesting can overflow ruff's stack. R-23/script-syntax reports it from the compiler's error.
    return not _is_too_deep(script)


@memoize
def _lint_skill(skill: Skill) -> dict[bytes, list[Diagnostic]] | RuffError:
    try:
        return lint_scripts(iter_lintable_scripts(skill))
    except RuffError as error:
        return error


def list_diagnostics(skill: Skill, script: Source) -> list[Diagnostic]:
    """Return ruff's diagnostics for one of `skill.scripts`. Raises RuffError."""
    results = _lint_skill(skill)
    if isinstance(results, RuffError):
        raise results
    return results.get(script.data, [])


@memoize
def find_syntax_error(skill: Skill, script: Source) -> SyntaxError | None:
    """Return the first syntax error of `script`. Raises LimitExceededError if it is too large to parse."""
    if is_accepted_by_ruff(skill, script):
        return None
    require_size(script.data, "python")
    return _compile_script(script.data)


def is_accepted_by_ruff(skill: Skill, script: Source) -> bool:
    """Return whether ruff linted `script` and found no syntax error."""
    results = _lint_skill(skill)
    diagnostics = None if isinstance(results, RuffError) else results.get(script.data)
    # ruff accepts NUL bytes in strings and comments, and any encoding declaration.
    is_plain = b"\0" not in script.data and (b"coding" not in script.data[:200] or b"utf-8" in script.data[:200])
    return diagnostics is not None and is_plain and all(entry.is_undefined_name for entry in diagnostics)


def parse_imports(skill: Skill, script: Source) -> Module | None:
    """Return a module that has at least the imports of `script`, or None if `script` cannot be parsed."""
    return parse_python_module(skill, script, IMPORT_OUTLINE if is_accepted_by_ruff(skill, script) else None)


def _is_too_deep(script: bytes) -> bool:
    error = _compile_script(script) if _may_nest_deeply(script) else None
    # Another syntax error can stop the compiler before it reaches the deep expression.
    return error is not None and (exceeds_parser_limit(error) or _count_max_operators(script) > _MAX_LINE_OPERATORS)


def _count_max_operators(script: bytes) -> int:
    return max(len(line) - len(line.translate(None, b".+-*|~([")) for line in script.splitlines())


def _has_long_line(script: bytes) -> bool:
    offset = 0
    while offset + _LONG_LINE_BYTES < len(script):
        if not (offset := script.rfind(b"\n", offset, offset + _LONG_LINE_BYTES + 1) + 1):
            return True
    return False


def _may_nest_deeply(script: bytes) -> bool:
    if _has_long_line(script) or b"(" * 20 in script or b"[" * 20 in script:
        return True
    return script.count(b"elif ") > _MAX_ORDINARY_BRANCHES


# `fix` audits the same scripts again for each fix attempt.
@lru_cache(maxsize=64)
def _compile_script(script: bytes) -> SyntaxError | None:
    suppress_parser_warnings()
    try:
        compile(script, FILE_NAME, "exec", dont_inherit=True)
    except SyntaxError as error:
        return error.with_traceback(None)
    except ValueError as error:
        return SyntaxError(str(error))
    except (RecursionError, MemoryError):
        return NestingError(Message("too many levels of nesting"))
    return None
