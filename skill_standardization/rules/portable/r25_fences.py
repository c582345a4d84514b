"""R-25: code fences and code spans that are parsed differently than intended."""

import json
from collections.abc import Iterator

from skill_standardization.analysis.declarations import is_under_contract
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.body import lengthen_outer_fences
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.fences import FenceDefect, FenceLine, has_text_below
from skill_standardization.parsers.requirements import iter_invalid_requirements
from skill_standardization.rules.registry import Tag, check

_INCOMPLETE_JSON = compile_lazily(r"\.\.\.|…|(?<!:)//|/\*|\{\{|\{%|\$\{|(?m:^[^\S\n]*+#|\s#\s)")
_STRING = compile_lazily(r'(?<!\\)"(?:[^"\\\n]|\\.)*+"')
_JSON_TOKENS = compile_lazily(r"true|false|null|[0-9.eE+-]+|[\s\[\]{}:,]")
_JSON_DECODER = json.JSONDecoder(parse_int=str)
_REQUIREMENTS_LANGUAGES = frozenset((b"", b"text", b"txt", b"pip", b"requirements"))
_SHELL_ESCAPE = compile_lazily(rb"!`(?<=\s!`)([^`]++)`")


def _iter_fence_defects(skill: Skill) -> Iterator[tuple[Document, Span, FenceDefect]]:
    """Yield each defect with its document and the span of its opener."""
    for document in skill.docs:
        # After the first defect, CommonMark pairs the fences wrongly, so it can confirm only that defect.
        if (defects := document.fences.defects) and _is_confirmed_by_commonmark(document, defects[0]):
            for defect in defects:
                yield document, document.find_line(defect.opener.start)._replace(start=defect.opener.start), defect


def _is_confirmed_by_commonmark(document: Document, defect: FenceDefect) -> bool:
    block = document.find_node(defect.opener.start)
    return block.is_fenced and block.start == defect.opener.start and block.end > (defect.inner or defect.opener).start


@check(
    "R-25/unclosed-fence",
    Severity.WARNING,
    guidance="Add the closing fence where the code ends.",
    options=["--profile"],
)
def check_unclosed_fence(skill: Skill) -> Iterator[Problem]:
    """A code fence must be closed.

    Otherwise the text after it is rendered as code, and an agent may treat instructions as part of an example.

    The finding is a warning only if the block is in `SKILL.md`, contains code, and extends over all the later sections.
    In other cases it is a note, because an agent can see from the raw text where the code ends.
    """
    for document, span, (opener, inner, closer) in _iter_fence_defects(skill):
        severity = (
            None if is_under_contract(skill) or _is_hiding_later_sections(skill, document, opener) else Severity.NOTE
        )
        if not closer and not opener.info and not has_text_below(document, opener):
            guidance = Message("Add an opening fence above the preceding code, or remove this fence.")
            yield Problem(
                span, Message("this closing fence has no opening fence, so it starts a code block"), guidance, severity
            )
        elif inner and not closer:
            line = document.get_line_number(inner.start)
            message = Message("this fence is not closed before the next one opens on line {line}", line=line)
            yield Problem(span, message, severity=severity)
        elif not inner:
            yield Problem(
                span, Message("this fence is never closed, so the rest of the file is code"), severity=severity
            )


def _is_hiding_later_sections(skill: Skill, document: Document, opener: FenceLine) -> bool:
    is_code = opener.info.lower() not in (b"", b"markdown", b"md", b"text")
    remainder = document.data[opener.next_line_start :]
    return document is skill.entry and is_code and b"\n## " in remainder and b"```" not in remainder


@check(
    "R-25/nested-fence",
    Severity.NOTE,
    contract_severity=Severity.WARNING,
    guidance="Use more backticks in the outer fences than in the inner ones.",
    fixer=lengthen_outer_fences,
)
def check_nested_fence(skill: Skill) -> Iterator[Problem]:
    """A code block that contains fences must use longer outer fences.

    An inner fence of the same length closes the outer block. The rest of the example is then rendered as prose, and
    the prose after it as code.
    """
    for document, span, (_, inner, closer) in _iter_fence_defects(skill):
        if inner and closer:
            line = document.get_line_number(inner.start)
            message = Message("the nested block on line {line} uses the same fence, so it closes this block", line=line)
            yield Problem(span, message, is_certain=True)


@check("R-25/invalid-example", Severity.NOTE, guidance="Correct the JSON, or change the fence's language to `text`.")
def check_invalid_example(skill: Skill) -> Iterator[Problem]:
    """A complete example in a `json` code block should be valid JSON.

    Agents copy examples, so an invalid example produces an invalid file or request.

    Fragments, and examples with `...`, comments or placeholders, are not reported. A block that is introduced as
    `requirements.txt` should not pin a version with a single `=`.
    """
    for document in skill.docs:
        for opener, closer in document.fences.pairs:
            if (language := opener.info.lower()) in _REQUIREMENTS_LANGUAGES:
                yield from _iter_requirement_problems(document, opener, closer)
            if language != b"json":
                continue
            text = document.text(opener.next_line_start, closer.start)
            try:
                _JSON_DECODER.decode(text)
            except RecursionError:
                skill.skip(document.path, Message("a JSON example is nested too deeply to parse"))
            except json.JSONDecodeError as error:
                if _is_complete_example(text, error) and document.find_node(opener.start).is_fenced:
                    offset = opener.next_line_start + len(text[: min(error.pos, len(text.rstrip()) - 1)].encode())
                    yield Problem(document.find_line(offset), _describe_json_error(text, error))


def _iter_requirement_problems(document: Document, opener: FenceLine, closer: FenceLine) -> Iterator[Problem]:
    context = document.data[max(opener.start - 120, 0) : opener.next_line_start + 40]
    if b"requirements.txt" in context and b"conda" not in context.lower():
        for span, correction in iter_invalid_requirements(document, opener.next_line_start, closer.start):
            # Other invalid lines may be commands or prose, and an upper-case name is an environment variable.
            if correction and not correction.isupper():
                guidance = Message("Write {requirement}.", requirement=format_code(correction))
                yield Problem(span, Message("pip rejects this requirement, because it has `=` for `==`"), guidance)


def _is_complete_example(text: str, error: json.JSONDecodeError) -> bool:
    if not text.lstrip().startswith(("{", "[")) or error.msg == "Extra data" or _INCOMPLETE_JSON.search(text):
        return False
    # Bare words such as `number` or `<id>` are placeholders.
    return "control character" in error.msg or not _JSON_TOKENS.sub("", _STRING.sub("", text))


def _describe_json_error(text: str, error: json.JSONDecodeError) -> str:
    if "trailing comma" in error.msg or (text[: error.pos].rstrip().endswith(",") and text[error.pos :][:1] in "]}"):
        return Message("the JSON example is invalid: trailing comma before a closing bracket")
    return Message("the JSON example is invalid: {error}", error=error.msg.removesuffix(" at").lower())


@check(
    "R-25/accidental-command",
    Severity.WARNING,
    guidance="Reword the text so that no `!` appears between whitespace and a backtick.",
    tags=[Tag.HOST_LOADING],
    options=["--host"],
)
def check_accidental_command(skill: Skill) -> Iterator[Problem]:
    """Prose in `SKILL.md` must not match Claude Code's inline command syntax.

    When whitespace, `!` and a backtick appear in sequence, Claude Code runs the text up to the next backtick as a shell
    command, even inside a code span. If the command fails, the skill is not loaded.
    """
    entry = skill.entry
    for match in _SHELL_ESCAPE.finditer(entry.data, entry.body_start) if entry else ():
        if entry and entry.find_node(match.start()).kind == "Code":
            message = Message("`!` before a backtick makes {text} a shell command", text=format_code(match[1].decode()))
            yield Problem(entry.span(match.start(), match.start() + 2), message, condition="shell-escape")
