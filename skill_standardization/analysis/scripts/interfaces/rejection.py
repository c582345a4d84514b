"""Recognize, in any language, the branch that rejects an unknown argument."""

from collections.abc import Iterable

from skill_standardization.core.patterns import compile_lazily

COMMAND_VARIABLE = compile_lazily(r"(?i)_?(?:sub_?)?(?:cmd|command|action|verb)")
_QUOTED_WORD = compile_lazily(r"""["'`]([^"'`\s]{1,80})(?=["'`])""")
_REJECTION = compile_lazily(
    r"(?i)usage|help|unknown|unrecogni[sz]ed|unexpected|invalid|unsupported|error|__doc__|未知|用法|无效|不支持"
    r"|\b(?:die|fail|fatal|throw|raise)\b|(?:exit|exitCode =|return)[ (]*[1-9]"
)
_REPORTING_FUNCTION = compile_lazily(
    r"(?i)echo|print|usage|help|die|err|fail|fatal|warn|log|exit|write|emit|output|abort"
    r"|(?:^|\.)(?:cat|sed|shift|return|dumps|stringify|join|keys|sorted|list|format|strip)$"
)


def is_rejection(branch_text: str, callee_names: Iterable[str]) -> bool:
    """Return whether a branch reports an error or the usage, and calls nothing else."""
    return _REJECTION.search(branch_text) is not None and all(map(_REPORTING_FUNCTION.search, callee_names))


def list_quoted_words(text: str) -> list[str]:
    return _QUOTED_WORD.findall(text)
