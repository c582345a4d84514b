"""Find secrets, so that one check can report them and every output can mask them."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.core.markers import Marker, MarkerScan, define_marker
from skill_standardization.core.patterns import compile_lazily

MASK = "[redacted]"
_MAX_CACHED_LENGTH = 200

_CHINESE_KEY = "密码|密钥|秘钥|口令|令牌"
_CREDENTIAL_KEY = (
    r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])(?:pass|pwd|pw|pat|pin|auth|dsn|cookie)|secret|token|credentials?"
    r"|(?:api|app|access|account|admin|auth|client|consumer|encryption|license|master|private|secret|service|signing"
    rf"|subscription)[_ .-]?key|(?-i:_KEY)|{_CHINESE_KEY})(?:[_-](?:prod|dev|test|value|base|hash|\d+))?\d*"
)
# Each alternative ends where the value starts. The lookahead only saves time: it skips other non-ASCII text.
_VALUE_PREFIX = compile_lazily(
    (
        rf"(?i)(?=[\x00-\x7f]|{_CHINESE_KEY})(?:"
        rf"{_CREDENTIAL_KEY}(?:\\?[\"'`]|\*\*)?\]?(?:[ \t]*:[ \t]*(?:str|string|String)(?=[ \t]*=))?"
        r"[ \t]*(?::=|=>|=(?!=)|:(?!:)|：)(?:\*\*)?[ \t]*"
        rf"|(?<![\w-])--[\w-]{{0,60}}?{_CREDENTIAL_KEY}[ \t]+(?!-)"
        rf"|{_CREDENTIAL_KEY}[\"'],[ \t]*(?=[\"'])|<\w{{0,30}}{_CREDENTIAL_KEY}>"
        r"|authorization[\"']?[ \t]*[:=,][ \t]*[\"']?(?:bearer|basic|token)[ \t]+|\bbearer[ \t]+(?=[\w.~+/-]{16})"
        r"|(?P<user_info>(?:://|\s(?:-u|--user)[ \t]+[\"']?)[^\s:/@]{0,100}:))"
    ).encode()
)
# In lower case, each match of `_VALUE_PREFIX` that has a value contains a match of this, which is much faster to find.
_CREDENTIAL_FRAGMENT = compile_lazily(
    (
        r"(?:pass(?:word|wd|phrase|code)?|pwd?|pat|pin|auth|dsn|cookie|secret|token|credentials?|key)(?![a-z])"
        rf"|authorization|bearer|@|-u(?:ser)?[ \t]|{_CHINESE_KEY}"
    ).encode()
)
# Shorter than any secret, and without a character that can separate a credential key from its value.
_SHORT_WORD = compile_lazily(r"[\w./-]{0,19}")
_QUOTED_VALUE = compile_lazily(rb"[bfru]?(\\?[\"'`])(?:\1\1)?((?:(?!\1)(?:\\.|.)){0,4000}+)")
_BARE_VALUE = compile_lazily(rb"[^\s\"'`<]{1,4000}")
_URL_PASSWORD = compile_lazily(rb"[^\s/\"']{1,500}(?=@)")
_FIELD_START = compile_lazily(rb"(?i)[ \t-]*[\w.-]{0,40}pass(?:word|phrase)[ \t]*[:=][ \t]*")
# Variables, placeholders, code and paths of bundled files are not credentials.
_NOT_A_LITERAL = compile_lazily(
    rb"(?i)\$[{(]|\$[A-Z_]+\b|<|\{|\[|%\w+%|[\W_]*$|(?:true|false|none|null|yes|no|str|string)\W*$|x{3}|your[_ -]"
    rb"|[A-Z_][\w.]*[(\[]|(?:process\.env|os\.environ|self|args)\.|[\w./-]+\.(?:md|py|sh|js|ts|json|ya?ml)\W*$"
)


class Secret(NamedTuple):
    kind: str
    start: int
    end: int

    def shift(self, offset: int) -> "Secret":
        return Secret(self.kind, self.start + offset, self.end + offset)


@cache
def _define_markers() -> list[tuple[Marker, dict[str, str]]]:
    """Return each marker with the secret patterns that can match only if the marker occurs."""
    return [(define_marker(key.encode()), patterns) for key, patterns in data.load("secrets")["shapes-by-sign"].items()]


def find_secrets(content: bytes, markers: MarkerScan | None = None) -> Iterator[Secret]:
    """Yield the secrets in `content`. Pass its `markers`, if they exist, so that it is not scanned twice."""
    markers = markers or MarkerScan(content)
    for marker, patterns_by_kind in _define_markers():
        for kind, pattern in patterns_by_kind.items() if marker in markers else ():
            for match in re.finditer(pattern.encode(), content):
                if not _is_placeholder(match[0]):
                    yield Secret(kind, *match.span())


def _may_contain_credential(line: bytes) -> bool:
    return _CREDENTIAL_FRAGMENT.search(line.lower()) is not None


def find_credential_values(line: bytes) -> Iterator[Secret]:
    """Yield the literal values that `line` assigns to credential-like names. They are masked, but not reported."""
    if not _may_contain_credential(line):
        return
    position = 0
    while prefix := _VALUE_PREFIX.search(line, position):
        position = start = prefix.end()
        if prefix["user_info"] and prefix[0].startswith(b"://"):
            end = password.end() if (password := _URL_PASSWORD.match(line, start)) else start
        elif quoted_value := _QUOTED_VALUE.match(line, start):
            start, end = quoted_value.span(2)
        elif _FIELD_START.fullmatch(line, 0, start):  # an unquoted password may contain spaces
            end = len(line.rstrip())
        else:
            end = bare_value.end() if (bare_value := _BARE_VALUE.match(line, start)) else start
        if end > start and not _NOT_A_LITERAL.match(line, start, end):
            yield Secret("a credential", start, end)
            position = end


def find_sensitive_ranges(content: bytes) -> list[Secret]:
    """Return the secrets and credential values in `content`."""
    ranges, offset = list(find_secrets(content)), 0
    for line in content.split(b"\n"):
        ranges += (value.shift(offset) for value in find_credential_values(line))
        offset += len(line) + 1
    return ranges


def _is_placeholder(token: bytes) -> bool:
    # A long key can contain a placeholder word by chance, so only its prefix is tested.
    prefix = token[:100].decode().lower()
    letters = "".join(filter(str.isalpha, prefix))  # finds a1b2c3d4e5f6
    placeholders = data.load("secrets")["placeholders"]
    return len(set(token)) < 10 or "abcdef" in letters or any(word in prefix for word in placeholders)


def mask(content: bytes, secrets: list[Secret], offset: int = 0) -> bytes:
    """Replace `secrets` with MASK in `content`, which starts at `offset` in the text that their ranges refer to."""
    parts, position = [], 0
    for secret in sorted(secrets, key=lambda secret: secret.start):
        start, end = secret.start - offset, secret.end - offset
        if end > position and start < len(content):
            parts += [content[position : max(start, position)], MASK.encode()]
            position = end
    return b"".join([*parts, content[position:]])


def redact(text: str) -> str:
    if _SHORT_WORD.fullmatch(text):
        return text
    return _mask_text_cached(text) if len(text) <= _MAX_CACHED_LENGTH else _mask_text(text)


def _mask_text(text: str) -> str:
    content = text.encode(errors="surrogatepass")
    secrets = find_sensitive_ranges(content)
    return mask(content, secrets).decode(errors="surrogatepass") if secrets else text


_mask_text_cached = lru_cache(maxsize=4096)(_mask_text)
