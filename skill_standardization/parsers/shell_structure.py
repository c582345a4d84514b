"""Find unbalanced quotes, and unbalanced or empty compound commands, in a shell script.

tree-sitter's grammar rejects many valid scripts, so its errors need this independent confirmation.
"""

import re
from typing import NamedTuple

from skill_standardization.core.patterns import compile_lazily

_SUBSTITUTIONS = b"$(", b"<(", b">("
_REDIRECTS = b">", b"> ", b"<", b"< "
_MAX_ARRAY_DEPTH = 20  # bounds the search of the stack for the `(` of an array that contains keywords
_CLOSERS = {
    b"if": b"fi",
    b"case": b"esac",
    b"do": b"done",
    b"{": b"}",
    b"(": b")",
    **dict.fromkeys(_SUBSTITUTIONS, b")"),
    b"((": b"))",
    b"$((": b"))",
    b"${": b"}",
    b'"': b'"',
}
_COMMAND_PREFIXES = frozenset(b"if then elif else do while until ! time { } fi done esac".split())
_COMMON = rb"\\.|\$\(\(|\$[({]|`(?:[^`\\]|\\.)*+`?"
_QUOTES = rb"""|\$'(?:[^'\\]|\\.)*+'?|'[^']*+'?|\""""
_STRING_TOKEN = compile_lazily(rb"(?s)" + _COMMON + rb'|"')
_EXPANSION_TOKEN = compile_lazily(rb"(?s)" + _COMMON + _QUOTES + rb"|\}")
_PLAIN_EXPANSION = rb"""\$\{[^"'`\\$}]*+\}"""
_PLAIN_STRING = rb'"(?:[^"\\`$]++|\\[^\n]|\$(?![({])|%b)*+"|' % _PLAIN_EXPANSION
_CODE_TOKEN = compile_lazily(
    rb"(?s)" + _PLAIN_STRING + _COMMON + _QUOTES + rb"""|(?<![^\s;&|(])#[^\n]*+|<<<|<<-?[ \t]*+"""
    rb"""(?P<delimiter>(?:'[^'\n]*+'|"[^"\n]*+"|[^\s;&|<>()])++)|\(\(|[()\n;&|]|(?:[^\s;&|<>()"'`\\$]++|\$(?![({']))++"""
)
# These runs of tokens do not change the state, so one match replaces many iterations.
_BLANKS = rb"(?:\s++|(?<=\s)#[^\n]*+)*+"
_BLANK_LINES = compile_lazily(_BLANKS)
_BLOCK_END = compile_lazily(_BLANKS + rb"(?:fi|else|elif|done)(?![^\s;&|<>)])")
_PLAIN_COMMAND_START = rb"(?!(?:%b|case|function)\b)[\w\[]++" % b"|".join(
    sorted(filter(bytes.isalpha, _COMMAND_PREFIXES))
)
_PLAIN_ARGUMENT = _PLAIN_STRING + rb"""[^\n;&|<()"'`\\$#]++|'[^']*+'|\$[\w@?*!]|%b|\\\n|(?<=>)&\d""" % _PLAIN_EXPANSION
_PLAIN_COMMANDS = compile_lazily(rb"(?:%b|[\n;&|]++%b%b)*+" % (_PLAIN_ARGUMENT, _BLANKS, _PLAIN_COMMAND_START))
_TOKEN_BY_CONTEXT = {b'"': _STRING_TOKEN, b"${": _EXPANSION_TOKEN}
_QUOTE_PREFIXES = (b"'", b"$'", b"`")
_SYNTAX_TOKENS = frozenset((*_CLOSERS, *_COMMAND_PREFIXES, b"function", b")", b"\n", b"\\\n", b";", b"&", b"|"))
_ARITHMETIC_TOKEN = compile_lazily(rb"[()]")


class Imbalance(NamedTuple):
    offset: int
    token: str
    expected: str | None
    """The missing closer of `token`; None if `token` is a closer without an opener."""
    is_empty_block: bool = False
    """Whether `token` opens a block that has no command."""


def find_imbalance(content: bytes) -> Imbalance | None:
    stack: list[tuple[bytes, int]] = []
    delimiters: list[bytes] = []
    offset, is_command_start, previous = 0, True, b""
    while True:
        context = stack[-1][0] if stack else b""
        pattern = _TOKEN_BY_CONTEXT.get(context, _CODE_TOKEN)
        if not (match := pattern.search(content, offset)):
            return _describe_opener(*stack[-1]) if stack else None
        token, (start, offset) = match[0], match.span()
        is_code = pattern is _CODE_TOKEN
        is_quoted = token.startswith(_QUOTE_PREFIXES)
        if is_code and not (is_quoted or token in _SYNTAX_TOKENS or match.lastgroup):  # most tokens are plain words
            is_command_start, previous = previous == b"function", b""
            offset = offset if is_command_start or delimiters else _skip_match(_PLAIN_COMMANDS, content, offset)
            continue
        is_keyword = is_code and is_command_start and content[offset : offset + 1] in b" \t\r\n;&|<>()"
        # In a `case` statement, a word before `)` or `|` is a pattern.
        is_keyword &= not (context == b"case" and token != b"esac" and content[offset : offset + 1] in (b")", b"|"))
        is_keyword = is_keyword and not content.endswith(_REDIRECTS, 0, start)
        is_empty_block = is_keyword and token in (b"then", b"else", b"do") and _BLOCK_END.match(content, offset)
        # Parentheses may enclose an array of words, and the next line may be the body of a here-document.
        if is_empty_block and not delimiters and all(opener != b"(" for opener, _ in stack[-_MAX_ARRAY_DEPTH:]):
            return Imbalance(start, token.decode(), None, is_empty_block=True)
        if is_quoted:
            quote = token[: 2 if token.startswith(b"$") else 1]
            if len(token) == len(quote) or not token.endswith(quote[-1:]):
                return Imbalance(start, quote.decode(), quote[-1:].decode())
        elif token in (b"((", b"$(("):
            offset = _skip_arithmetic(content, offset)
        elif not is_code and token == _CLOSERS[context]:
            stack.pop()
        elif token in (b'"', b"${", b"$(", b"(") or (token in _CLOSERS and is_keyword):
            is_substitution = token == b"(" and content.endswith((b"<", b">"), 0, start)
            stack.append((content[start - 1 : offset], start - 1) if is_substitution else (token, start))
        elif token == b")" and context in (b"(", *_SUBSTITUTIONS):
            stack.pop()
        elif (token == b")" and context != b"case") or (is_keyword and token in (b"fi", b"done", b"esac", b"}")):
            if not stack:
                return Imbalance(start, token.decode(), None)
            if _CLOSERS[context] != token:
                return _describe_opener(*stack[-1])
            stack.pop()
        elif is_code and match["delimiter"]:
            delimiters.append(match["delimiter"].translate(None, b"\"'\\"))
        elif token == b"\n":
            offset = _skip_match(_BLANK_LINES, content, _skip_here_documents(content, offset, delimiters))
            delimiters.clear()
        if token != b"\\\n":
            is_separator = token in (b"\n", b";", b"&", b"|", b"(", b"$(", b"((") or (
                token == b")" and context not in _SUBSTITUTIONS
            )
            is_command_start = is_separator or (is_keyword and token in _COMMAND_PREFIXES) or previous == b"function"
            previous = token if is_keyword else b""


def _skip_match(pattern: re.Pattern[bytes], content: bytes, offset: int) -> int:
    match = pattern.match(content, offset)
    return match.end() if match else offset


def _describe_opener(token: bytes, offset: int) -> Imbalance:
    return Imbalance(offset, token.decode(), _CLOSERS[token].decode())


def _skip_arithmetic(content: bytes, offset: int) -> int:
    depth = 2
    for match in _ARITHMETIC_TOKEN.finditer(content, offset):
        depth += 1 if match[0] == b"(" else -1
        if not depth:
            return match.end()
    return len(content)


def _skip_here_documents(content: bytes, offset: int, delimiters: list[bytes]) -> int:
    for delimiter in delimiters:
        end = re.compile(rb"(?m)^\t*+%b(?=\r?$|\))" % re.escape(delimiter)).search(content, offset)
        offset = end.end() if end else len(content)
    return offset
