"""R-20: characters that a reader cannot see."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import islice, pairwise

from skill_standardization import data
from skill_standardization.analysis.declarations import is_under_contract
from skill_standardization.analysis.reachability import is_background_document
from skill_standardization.analysis.shipped_files import list_shipped_texts
from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, pluralize
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import Tag, check

_FORMAT_CHARACTER = rb"\xe2(?:\x80[\x8b-\x8d\xaa-\xae]|\x81[\xa0\xa6-\xa9])"
_BOM_OR_REPLACEMENT = rb"\xef(?:\xbb\xbf|\xbf\xbd)"
_TAG_CHARACTER = rb"\xf3\xa0[\x80\x81][\x80-\xbf]"
# One expression for each lead byte, since a literal prefix makes the search fast.
_HIDDEN_BY_LEAD_BYTE = {
    b"\xe2": compile_lazily(_FORMAT_CHARACTER),
    b"\xef": compile_lazily(_BOM_OR_REPLACEMENT),
    b"\xf3": compile_lazily(rb"%b(?:%b)*+" % (_TAG_CHARACTER, _TAG_CHARACTER)),
}
_HIDDEN_MARKER = define_marker(b"|".join([_FORMAT_CHARACTER, _BOM_OR_REPLACEMENT, _TAG_CHARACTER]))
_MAX_ACCIDENTAL_COUNT = 7
_FLAG_TAGS = compile_lazily("[\U000e0030-\U000e0039\U000e0061-\U000e007a]{3,7}\U000e007f")
# Arabic to Sinhala, Thai to Myanmar, Khmer and Mongolian.
_NEEDS_JOINERS = compile_lazily(r"[\u0590-\u109f\u1780-\u18af\ufb1d-\ufdff\ufe70-\ufefc]")
_OPEN_LITERAL = compile_lazily(r"\[[^\]]*$|(?:[=(,:]\s*|\bs)/[^/]*$")
_CHARACTER_MENTION = compile_lazily(
    r"(?i)zero.width|zws|U\+[0-9A-F]{4}|replacement char|mojibake|garbled|\bBOM\b|乱码|零宽"
)


@check(
    "R-20/hidden-character",
    Severity.WARNING,
    guidance="Delete the character, or write it as an escape sequence if it is intentional.",
    fixer=define_replacement_fixer("Delete the characters", Safety.UNSAFE),
    tags=[Tag.SECURITY],
    options=["--profile"],
)
def check_hidden_character(skill: Skill) -> Iterator[Problem]:
    """A shipped text file must not contain invisible characters or U+FFFD.

    Zero-width characters break copied commands, and U+FFFD marks text that was lost in decoding. Bidirectional controls
    and Unicode tag characters are errors, because they can show a reviewer one text and an agent another.

    Joiners are not reported in emoji, or in writing systems that need them. A stray character in prose is a note. In a
    data file, all findings except errors are merged into one note.
    """
    for source, is_instruction, _ in list_shipped_texts(skill):
        has_note = False
        for problem in _iter_problems(source) if _HIDDEN_MARKER in source.markers else ():
            if is_instruction and problem.severity is None and _is_in_prose(skill, source, problem.span):
                yield problem._replace(severity=Severity.NOTE, is_certain=True, convention=skill.directory)
            elif is_instruction:
                yield problem
            elif problem.severity is Severity.ERROR:
                yield problem._replace(replacement=None)
            elif not has_note:
                has_note = True
                yield problem._replace(severity=Severity.NOTE, replacement=None)


def _is_in_prose(skill: Skill, source: Source, span: Span) -> bool:
    """Return whether `span` affects only rendering: it is not in code, nor long enough to encode a message."""
    if not isinstance(source, Document) or is_under_contract(skill) or span.start < source.body_start:
        return False
    text = source.text(span.start, span.end)
    if text.startswith("\ufffd"):
        return True
    is_code = source.find_node(span.start).kind in ("Code", "CodeBlock")
    line = source.find_line(span.start)
    hidden_count = len(_HIDDEN_BY_LEAD_BYTE[b"\xe2"].findall(source.data, line.start, line.end)) + text.count("\ufeff")
    return hidden_count <= _MAX_ACCIDENTAL_COUNT and (not is_code or is_background_document(skill, source))


def _iter_problems(source: Source) -> Iterator[Problem]:
    limit = data.get_limit("hidden-characters")
    for lead_byte, expression in _HIDDEN_BY_LEAD_BYTE.items():
        lines: dict[tuple[int, bytes], list[Problem]] = {}
        if lead_byte not in source.data:
            continue
        matches = list(islice(expression.finditer(source.data, source.text_start), limit + 1))
        if len(matches) > limit:
            message = Message("the file exceeds the limit of {limit:,} invisible characters", limit=limit)
            yield Problem(source.span(*matches[0].span()), message, severity=Severity.ERROR)
            break
        mentions_fffd = bool(matches) and (b"U+FFFD" in source.data or b"eplacement character" in source.data)
        for match in matches:
            if problem := _classify_match(source, match, mentions_fffd):
                lines.setdefault((source.get_line_number(match.start()), match[0][:3]), []).append(problem)
        yield from (_merge_problems(source, problems) for problems in lines.values())


def _merge_problems(source: Source, problems: list[Problem]) -> Problem:
    """Merge the `problems` of one character on one line. The replacement is their range without the character."""
    spans = [problem.span for problem in problems]
    between = b"".join(source.data[left.end : right.start] for left, right in pairwise(spans))
    can_delete = all(problem.replacement == "" for problem in problems) and not _may_be_operand(source, spans[0])
    replacement = between.decode(errors="surrogateescape") if can_delete else None
    return problems[0]._replace(span=spans[0]._replace(end=spans[-1].end), replacement=replacement)


def _may_be_operand(source: Source, span: Span) -> bool:
    """Return whether the character at `span` may be in a string or regex literal, where code depends on it."""
    before = source.get_text_before(span.start, 400)
    if not isinstance(source, Document):
        return not before.lstrip().startswith(("#", "//"))
    node = source.find_node(span.start)
    if node.kind not in ("Code", "CodeBlock"):
        return False
    code_before = source.text(node.start, span.start).lstrip("`") if node.kind == "Code" else before
    return any(code_before.count(quote) % 2 for quote in "\"'`") or _OPEN_LITERAL.search(code_before) is not None


def _classify_match(source: Source, match: re.Match[bytes], mentions_fffd: bool) -> Problem | None:
    text, span = match[0].decode(), source.span(*match.span())
    before, after, character = source.get_text_before(span.start, 120), source.get_text_after(span.end, 120), text[0]
    if character >= "\U000e0000":
        message = pluralize(
            "found {count} invisible tag character", "found {count} invisible tag characters", len(text)
        )
        is_flag_emoji = before.endswith("🏴") and _FLAG_TAGS.fullmatch(text)
        return None if is_flag_emoji else Problem(span, message, severity=Severity.ERROR, replacement="")
    name = f"U+{ord(character):04X} ({unicodedata.name(character).lower()})"
    # Code that searches for the character must contain it.
    if not isinstance(source, Document) and before[-1:] in "\"'[/" and after[:1] in "\"']/" and before and after:
        return None
    is_bidi = "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069"
    if character in "\u202d\u202e" or (is_bidi and not _NEEDS_JOINERS.search(before + after)):
        message = Message("{name} can make this line display in a different order than it is parsed", name=name)
        return Problem(span, message, severity=Severity.ERROR, replacement="")
    is_joiner_needed = character in "\u200b\u200c\u200d" and _NEEDS_JOINERS.search(before[-1:] + after[:1])
    if is_bidi or is_joiner_needed or _CHARACTER_MENTION.search(before + after):
        return None
    if character == "\ufffd":
        in_comment = not isinstance(source, Document) and ("# " in before or "// " in before)
        message = Message("{name} marks a character that was lost in decoding", name=name)
        guidance = Message("Replace it with the original character.")
        return None if mentions_fffd else Problem(span, message, guidance, Severity.NOTE if in_comment else None)
    if character == "\u200d" and before and after and min(before[-1], after[0]) >= "\u2190" and not after[0].isalpha():
        return None
    if before.endswith("*") and after.startswith("/"):  # it keeps `*/` from ending a block comment
        return None
    if after.startswith("``") or before.endswith("``") or (before.endswith("`") and after.startswith("`")):
        message = Message("{name} escapes a fence, and will be copied with the example", name=name)
        guidance = Message("Give the outer fence more backticks, and delete the character.")
        return Problem(span, message, guidance, Severity.NOTE)
    return Problem(span, Message("found the invisible character {name}", name=name), replacement="")
