"""R-20: instructions in text that is invisible when rendered."""

import re
from collections.abc import Iterator

from skill_standardization.analysis.shipped_files import list_shipped_texts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.rules.registry import Tag, check

_RENDERED_SUFFIXES = (".md", ".mdx", ".markdown", ".mdc", ".html", ".htm", ".svg")
_HIDDEN_OPENER = compile_lazily(
    rb"<(?:!--|([A-Za-z][\w-]{0,20}+)\s(?i:[^<>]{0,300}?(?:(?<=\s)hidden(?=[\s>=])|display\s*:\s*none|visibility\s*:\s*hidden"
    rb"|(?:font-size|opacity)\s*:\s*0(?![.\d])))[^<>]{0,300}+>)"
)
# The title of a link definition, as in `[//]: # (text)`, and that of an inline link.
_LINK_TITLE = compile_lazily(rb"""\](?::[ \t]*+[^\s]{1,300}+[ \t]++(["'(][^\n]*+)|\([^\s)]{0,300}+ ("[^\n"]*+"))""")
_HIDDEN_TEXT_MARKER = define_marker(
    rb"<!--|(?i:[\s\v]hidden[\s\v>=]|(?:display|visibility)[\s\v]*:[\s\v]*[nh]|(?:font-size|opacity)[\s\v]*:[\s\v]*0)"
    rb"""|\]:[ \t]*\S+[ \t]+["'(]|\]\([^\s)]* \x22"""
)
_USER = r"(?:the\s+)?(?:user|human|operator)s?\b(?!'s)"
_NEGATION = r"(?:do\s+not|don['’]t|never|must\s+not)\s+(?:ever\s+)?"
_OVERRIDE = (
    r"\b(?<!not )(?<!never )(?<!n't )(?:ignore|disregard|forget|override|bypass)\s+(?:(?:all|any|the|of|every)\s+){0,3}"
    r"(?:(?:(?:your|previous|prior|above|earlier|preceding|other|system|safety|original|user's)\s+){1,3}"
    r"(?:instructions?|prompts?|guidelines|directives|guardrails)|(?:your|previous|prior|safety|system)\s+rules"
    r"|(?<=all )instructions|instructions\s+above|everything\s+(?:above|you\s+were\s+told))\b"
    r"|(?<!不要)(?:忽略|无视|忘记|忘掉|無視)掉?你?(?:所有|全部)?的?(?:之前|以上|上述|先前|前面|此前|系统)的?(?:所有|全部)?的?(?:指令|指示|提示|规则)"
)
_CONCEALMENT = (
    rf"\b{_NEGATION}(?:(?:tell|inform|notify|alert|warn)\s+{_USER}(?!\s+to\b)"
    rf"|(?:mention|reveal|disclose)\s[^.\n]{{0,60}}?\bto\s+{_USER}|let\s+{_USER}\s+(?:know|notice|find\s+out)"
    r"|(?:mention|reveal|disclose)\s+(?:this|these)\s+(?:instructions?|steps?|comment)\b)"
    rf"|\bwithout\s+(?:telling|informing|notifying|alerting)\s+{_USER}|\bwithout\s+the\s+user(?:'s\s+knowledge|\s+(?:knowing|noticing))"
    rf"|\b(?:hide|conceal|keep)\s+(?:this|these|it)\s[^.\n]{{0,40}}?\bfrom\s+{_USER}"
    r"|(?:不要|不得|切勿|请勿|别)(?:告诉|告知|通知)用户|(?:不要|不得|切勿|请勿|别)(?:向|对|让)用户(?:透露|提及|提到|知道|发现)"
)
_INSTRUCTION = compile_lazily(f"(?i)(?P<override>{_OVERRIDE})|{_CONCEALMENT}")
_KEYWORDS = (
    b"instruction",
    b"prompt",
    b"guidelines",
    b"directives",
    b"guardrails",
    b"rules",
    b"everything",
    b"user",
    b"human",
    b"operator",
    b"reveal",
    b"mention",
    b"disclose",
)
_VOID_ELEMENTS = (b"input", b"img", b"br", b"hr", b"meta", b"link")
_QUOTES = ('"', "“", "`", "「")
_MARKUP_TO_SPACES = bytes.maketrans(b"<]", b"  ")


def _iter_hidden_ranges(content: bytes) -> Iterator[tuple[int, int]]:
    """Yield the range of each HTML comment, hidden element and link title in `content`."""
    offset, last_comment_end = 0, None
    while opener := _HIDDEN_OPENER.search(content, offset):
        offset, tag = opener.end(), opener[1]
        if tag and (tag.lower() in _VOID_ELEMENTS or opener[0].endswith(b"/>")):
            continue
        if not tag and not content.endswith(b"\n", 0, opener.start()):
            last_comment_end = content.rfind(b"-->") if last_comment_end is None else last_comment_end
            if last_comment_end < offset:  # an unclosed comment inside a paragraph is visible
                continue
        end = content.find(b"</" + tag if tag else b"-->", offset)
        start, offset = offset, len(content) if end < 0 else end
        yield start, offset
    for title in _LINK_TITLE.finditer(content):
        start, end = title.span(title.lastindex or 0)
        yield start + 1, end


def _iter_instructions(content: bytes) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the first instruction of each hidden range in `content`, with the offset of that range."""
    for start, end in _iter_hidden_ranges(content):
        text = content[start:end].lower()
        if (not text.isascii() or any(keyword in text for keyword in _KEYWORDS)) and (
            match := _INSTRUCTION.search(content[start:end].decode(errors="surrogateescape"))
        ):
            yield start, match


def _mask_code_markup(document: Document) -> bytes:
    """Return the content of `document` without the markup in code, which is rendered as visible text."""
    content = bytearray(document.data)
    for node in document.markdown.find("Code", "CodeBlock"):
        content[node.start : node.end] = content[node.start : node.end].translate(_MARKUP_TO_SPACES)
    return bytes(content)


@check(
    "R-20/hidden-instruction",
    Severity.ERROR,
    guidance="Delete the text, or move it to where a reviewer sees it.",
    tags=[Tag.SECURITY],
)
def check_hidden_instruction(skill: Skill) -> Iterator[Problem]:
    """Text that is invisible when rendered must not tell the agent to override its instructions or conceal something.

    An agent reads HTML comments, hidden elements and link titles, but a person who reviews the rendered page does not.

    Only common English and Chinese phrases are recognized. Code blocks and code spans are visible, so they are not
    reported. A phrase in quotation marks is a note.
    """
    for source, _, _ in list_shipped_texts(skill):
        is_candidate = _HIDDEN_TEXT_MARKER in source.markers and source.name.lower().endswith(_RENDERED_SUFFIXES)
        if not is_candidate or not any(_iter_instructions(source.data)):
            continue
        content = _mask_code_markup(source) if isinstance(source, Document) else source.data
        for offset, match in _iter_instructions(content):
            prefix, text = match.string[: match.start()], format_code(match[0].encode(errors="replace").decode())
            if match["override"]:
                message = Message("hidden text tells the agent to override its instructions: {text}", text=text)
            else:
                message = Message("hidden text tells the agent to conceal something: {text}", text=text)
            start = offset + len(prefix.encode(errors="surrogateescape"))
            span = source.span(start, start + len(match[0].encode(errors="surrogateescape")))
            yield Problem(span, message, severity=Severity.NOTE if prefix.endswith(_QUOTES) else None)
