"""Explain a YAML syntax error in terms that a skill's author can act on."""

from typing import NamedTuple

from skill_standardization.core.findings import Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.yaml import YamlError, YamlErrorKind, YamlLimitError

_FIELD_LINE = compile_lazily(rb"(?m)^(?:---)?([ \t]*)([\w.-]+):[ \t]+(\S(?:[^\r\n]*\S)?)")
_NO_BREAK_SPACE = compile_lazily(rb" *(?:[\w.-]+:|-)?\xc2\xa0")
_CONDITIONS_BY_INDICATOR = {
    **dict.fromkeys("[{@`", "unquoted-symbol"),
    **dict.fromkeys("*&!%|>", "unquoted-indicator"),
    **dict.fromkeys(",?-", "invalid-yaml"),
}


class YamlDiagnosis(NamedTuple):
    span: Span
    message: str
    guidance: str | None = None
    condition: str | None = "invalid-yaml"
    value: Span | None = None
    """The single-line value that quoting would fix."""


def explain_yaml_error(source: Source, error: YamlError, start: int) -> YamlDiagnosis:
    offset, context_offset = min(error.offset, len(source.data) - 1), error.context_offset
    if isinstance(error, YamlLimitError):
        message = Message("the YAML {problem}", problem=error.problem)
        return YamlDiagnosis(
            source.find_line(offset), message, Message("Move large or deeply nested data to a separate file."), None
        )
    is_unclosed = context_offset is not None and source.data.startswith((b'"', b"'", b"[", b"{"), context_offset)
    if context_offset is not None and (is_unclosed or error.kind is YamlErrorKind.MISSING_COLON):
        offset = context_offset
    line = source.find_line(offset)
    if source.data.startswith(b"\t", line.start) or error.kind is YamlErrorKind.TAB:
        message = Message("this line is indented with a tab, but YAML allows only spaces")
        return YamlDiagnosis(line, message, Message("Replace the tab with spaces."))
    if error.kind is YamlErrorKind.CONTROL_CHARACTER:
        message = Message("the YAML contains a control character")
        return YamlDiagnosis(source.span(offset, offset + 1), message, Message("Remove the control character."))
    for span in (line, source.find_line(max(line.start - 1, 0))):  # the parser may fail only on the following line
        if _NO_BREAK_SPACE.match(source.data, span.start, span.end):
            message = Message("this line has a no-break space (U+00A0) where YAML requires an ASCII space")
            return YamlDiagnosis(span, message, Message("Replace the no-break space with an ASCII space."))
    field = _FIELD_LINE.match(source.data, line.start, line.end)
    if field and offset >= field.start(3):
        return _explain_value_error(source, error, format_code(field[2].decode()), source.span(*field.span(3)), offset)
    if error.kind is YamlErrorKind.UNEXPECTED_COLON:
        message = Message("an unquoted value contains `: `, or this line is indented too far")
        return YamlDiagnosis(line, message, Message("Quote the value, or align the key with the other keys."))
    if error.kind is YamlErrorKind.MISSING_COLON:
        if "：" in source.get_line_text(offset)[:40]:
            message = Message("the colon after the key is full-width (`：`)")
            return YamlDiagnosis(line, message, Message("Replace `：` with `: `."))
        guidance = Message("Put a space after the key's colon, or indent the line if it continues the value above.")
        return YamlDiagnosis(line, Message("this line is neither `key: value` nor indented"), guidance)
    message = Message("the YAML does not parse ({problem})", problem=error.problem)
    return YamlDiagnosis(source.find_line(max(offset, start)), message)


def _explain_value_error(source: Source, error: YamlError, key: str, value: Span, offset: int) -> YamlDiagnosis:
    text = source.text(value.start, value.end)
    if error.kind is YamlErrorKind.INVALID_ESCAPE:
        message = Message("the double-quoted value of {key} contains an invalid backslash escape", key=key)
        return YamlDiagnosis(value, message, Message("Double the backslash, or use single quotes."))
    span, condition, guidance = value, "invalid-yaml", Message("Put the whole value in double quotes.")
    colon_condition = "unquoted-colon-in-hyphenated-key" if "-" in key else "unquoted-colon"
    if text[0] in "\"'":
        guidance = Message("Quote the whole value, and escape the quotes inside it.")
        if error.kind is YamlErrorKind.UNEXPECTED_END:
            message = Message("the value of {key} is missing its closing quote", key=key)
        else:
            message = Message("the value of {key} has text after its closing quote", key=key)
    elif text[0] in _CONDITIONS_BY_INDICATOR:
        condition = colon_condition if ": " in text and text[0] not in "[{|>" else _CONDITIONS_BY_INDICATOR[text[0]]
        indicator = Message("a backtick") if text[0] == "`" else f"`{text[0]}`"
        message = Message(
            "the value of {key} starts with {indicator}, which is YAML syntax", key=key, indicator=indicator
        )
    elif error.kind is YamlErrorKind.UNEXPECTED_COLON:
        span, condition = source.span(offset, offset + 1), colon_condition
        message = Message(
            "the unquoted value of {key} contains a colon, which YAML parses as the end of a key", key=key
        )
    else:
        message = Message("the value of {key} is not valid YAML ({problem})", key=key, problem=error.problem)
    return YamlDiagnosis(span, message, guidance, condition, value)
