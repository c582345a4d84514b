"""Split shell code that has only simple commands, as most documented snippets do, without a syntax tree."""

from skill_standardization.core.patterns import compile_lazily

_VARIABLE = rb"\$[A-Za-z]\w*+|\$\{[A-Za-z]\w*+(?::-[\w./~-]*+)?\}"
_STRING = rb"""\"(?:[^"\\`$\n\r\0]++|\\["n]|%b)*+"|'[^'\n\0]*+'""" % _VARIABLE
_WORD = rb"(?:[\w./~*-][\w./~*,:=@+-]*+|%b|%b)++" % (_VARIABLE, _STRING)
_GAP = rb"(?: ++(?:\\\n ++)?)"
_KEYWORD = (
    rb"(?:if|then|elif|else|fi|for|select|while|until|do|done|case|esac|in|function"
    rb"|declare|typeset|export|readonly|local|unset|unsetenv)\b"
)
_ASSIGNMENT = rb"[A-Z][A-Z0-9_]*+=(?:[\w./-]++|%b)" % _STRING
_IGNORED_LINES = rb"(?:[ \t\n]++|#[^\n\0]*+|export %b(?=\n))*+" % _ASSIGNMENT

_WORD_PATTERN = compile_lazily(_WORD)
_LEADING_LINES = compile_lazily(_IGNORED_LINES)
_COMMAND = compile_lazily(
    # The grammar reads some first words as keywords, assignments, file descriptors or patterns.
    rb"(?:%b%b)*+(?!%b|[^\s=@+]*+[=@+]|[\d*-])" % (_ASSIGNMENT, _GAP, _KEYWORD)
    + rb"(?P<words>%b(?:%b%b)*+)" % (_WORD, _GAP, _WORD)
    + rb"(?:%b>>? ?(?:[\w./-]++|%b))?" % (_GAP, _STRING)
    + rb"(?:%b(?:&&|\|\|?)%b(?=[\w.])|(?: ++#[^\n\0]*+| *+)(?:\n%b|\Z))" % (_GAP, _GAP, _IGNORED_LINES)
)


def split_simple_commands(code: bytes) -> list[list[tuple[int, int]]] | None:
    """Return the byte range of each word of each command, or None if `code` has any other syntax."""
    leading_lines = _LEADING_LINES.match(code)
    offset, commands = leading_lines.end() if leading_lines else 0, []
    while offset < len(code):
        if not (command := _COMMAND.match(code, offset)):
            return None
        commands.append([word.span() for word in _WORD_PATTERN.finditer(code, *command.span("words"))])
        offset = command.end()
    return commands
