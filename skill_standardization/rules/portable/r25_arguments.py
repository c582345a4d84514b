"""R-25: text that Claude Code mistakes for an argument placeholder."""

from collections.abc import Iterator

from skill_standardization.analysis.plugins import is_for_other_host
from skill_standardization.core.findings import Problem, Safety, Severity
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.rules.registry import check

# An index above 9 is practically never passed, so `$100` stays as it is.
_PLACEHOLDER = compile_lazily(rb"\$(?<!\\\$)(\d)(?!\w)")
_AMOUNT_SUFFIX = compile_lazily(
    r"[.,]\d|/(?:mo|month|yr|year|day|hr|hour|user|seat|[KMG]B?)\b| (?:per|million|billion|USD)\b|\+|[-\u2013]\$?\d"
)
_OPEN_PROGRAM = compile_lazily(r"\b(?:[gm]?awk|perl)\b(?:[^'\n|]|'[^'\n]{0,20}'(?= ))*'[^']*\Z")
_SCRIPT_OR_FUNCTION = compile_lazily(
    r"(?m)\A\s*#!|^[ \t]*(?:function +[\w-]+|[\w-]+ *\(\))\s*\{(?:[^{}]|\{[^{}]*\})*+\Z|dirname \"?\Z"
)
_LANGUAGES_WITH_PARAMETERS = (
    "sql",
    "postgresql",
    "awk",
    "perl",
    "nginx",
    "js",
    "javascript",
    "ts",
    "typescript",
    "go",
    "swift",
)
_HINT_ITEM = compile_lazily(r"\[[^\]]*\]|<[^>]*>|\S+")
_CONTEXT_BYTES = 2000
_MIN_ARGUMENT_COUNT = 3  # free text is split into words, whatever the hint says


def _is_literal(entry: Document, start: int, end: int) -> bool:
    """Return whether the `$N` from `start` to `end` is evidently not meant as a placeholder."""
    node = entry.find_node(start)
    if _AMOUNT_SUFFIX.match(entry.get_text_after(end)) and node.kind != "Code":
        return True
    if node.kind not in ("Code", "CodeBlock"):
        return False
    code_start = node.get_file_offset(0) if node.kind == "CodeBlock" else node.start
    before = entry.text(max(code_start, start - _CONTEXT_BYTES), start)
    return node.language in _LANGUAGES_WITH_PARAMETERS or bool(
        _OPEN_PROGRAM.search(before) or _SCRIPT_OR_FUNCTION.search(before)
    )


@check(
    "R-25/accidental-argument",
    Severity.WARNING,
    guidance="Put a backslash before the `$`, or move the code to a script or a reference file.",
    fixer=define_replacement_fixer("Escape the `$` with a backslash", Safety.UNSAFE),
    options=["--host"],
)
def check_accidental_argument(skill: Skill) -> Iterator[Problem]:
    """In a `SKILL.md` that takes arguments, a literal `$` before a digit must be escaped.

    Claude Code replaces `$0`, `$1` and so on with the invocation's arguments, even in a code block. That corrupts an
    awk field, a shell function's parameter or a price.

    A skill takes arguments if it has `argument-hint`, `arguments` or `$ARGUMENTS`. The finding is a note from `$3` on,
    unless the hint shows that many arguments, and in another host's directory.
    """
    entry, fields = skill.entry, skill.frontmatter.fields
    hint = fields.get("argument-hint") or fields.get("arguments")
    if entry is None or not (hint or b"$ARGUMENTS" in entry.data):
        return
    hint_count = len(hint.value.children or _HINT_ITEM.findall(hint.value.text)) if hint else 0
    for match in _PLACEHOLDER.finditer(entry.data, entry.body_start):
        if _is_literal(entry, *match.span()):
            text, index = match[0].decode(), int(match[1])
            message = Message(
                "this literal `{text}` is replaced with argument {number} of the invocation",
                text=text,
                number=index + 1,
            )
            is_substituted = index < max(hint_count, _MIN_ARGUMENT_COUNT) and not is_for_other_host(skill)
            severity = None if is_substituted else Severity.NOTE
            yield Problem(
                entry.span(*match.span()), message, severity=severity, replacement=f"\\{text}", cause="literal"
            )
