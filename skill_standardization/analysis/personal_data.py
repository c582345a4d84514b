"""Email addresses, private IP addresses and home directories in a text."""

import ipaddress
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.mentions import FILE_EXTENSION
from skill_standardization.parsers.source import Source

_EMAIL = compile_lazily(
    rb"@(?:[A-Za-z][A-Za-z0-9-]{0,62}+\.|[0-9]{2,5}\.(?=com|net)){1,5}[a-z]{2,24}+(?![\w(:/-]|\.\w)"
)
_MAILBOX = compile_lazily(r"(?<![A-Za-z0-9.%+/\\@_-])[A-Za-z0-9][A-Za-z0-9._%+-]{0,63}$")
# The reserved domains of RFC 2606, common placeholders, and addresses that reach no person.
_IMPERSONAL_EMAIL = compile_lazily(
    r"(?i)(?:git|no-?reply|email|(?:your|my|some|first_?name)[\w.-]*)@"
    r"|.*[@.](?:(?:example|domain|company|email|test|acme|your\w*|my\w*|x+)\.[a-z.]+|example|test|invalid|local(?:host)?)$"
)
# The lookbehinds follow the first digit, because a literal prefix makes the search fast.
_IP_ADDRESS = compile_lazily(rb"1(?<![\w.^~-]1)(?<![=<>~]=1)(?:0|72|92)(?:\.[0-9]{1,3}){3}(?![\w-]|\.[0-9])")
_PRIVATE_NETWORKS = "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"
_POSIX_HOME = compile_lazily(rb"/(?:home|Users)/([A-Za-z\x80-\xff][\w.\x80-\xff-]{0,60})/")
_WINDOWS_HOME = compile_lazily(rb"\\[Uu]sers\\\\?([A-Za-z\x80-\xff][\w.\x80-\xff-]{0,60})\\")
_HOME_MARKER = define_marker(rb"/(?:home|Users)/|\\[Uu]sers\\")
_PATH_START = compile_lazily(r"(?:(?<![\w./}>)\]*%$~-])|file://|(?<![\w/])(?:/mnt)?/[a-z])$")
_DRIVE = compile_lazily(r"\b[A-Za-z]:\\?$")
_PLACEHOLDER_USER = compile_lazily(
    r"(?:your|my|some|the|test|example|sample)[_.-]?(?:user|name|account|login|home)|user|.*-user$|\W|[a-z]$|.*(?:123|000|用户|你的|あなた|名前|ユーザー|사용자)"
)


class PersonalDatum(NamedTuple):
    kind: Literal["email", "ip-address", "home-directory"]
    start: int
    end: int

    def describe(self, source: Source) -> Message:
        text = format_code(source.get_masked_text(self.start, self.end))
        if self.kind == "email":
            return Message("{text} is an email address", text=text)
        if self.kind == "ip-address":
            return Message("{text} is a private IP address", text=text)
        return Message("{path} is a specific user's home directory", path=text)


def iter_home_directories(source: Source, placeholder_users: Collection[str]) -> Iterator[tuple[int, PersonalDatum]]:
    """Yield the first home directory in each line, after the offset at which its path starts without a drive."""
    if _HOME_MARKER not in source.markers:
        return
    reported_lines = set()
    for pattern, prefix in ((_POSIX_HOME, _PATH_START), (_WINDOWS_HOME, _DRIVE)):
        for match in pattern.finditer(source.data):
            (start, end), user = match.span(), match[1].decode(errors="replace").lower()
            if user in placeholder_users or _PLACEHOLDER_USER.match(user):
                continue
            line = source.get_line_number(start)
            if line not in reported_lines and prefix.search(source.get_text_before(start, 12)):
                reported_lines.add(line)
                drive = _DRIVE.search(source.get_text_before(start, 4))
                yield start, PersonalDatum("home-directory", start - len(drive[0]) if drive else start, end)


def _iter_emails(source: Source, placeholder_users: Collection[str]) -> Iterator[PersonalDatum]:
    for match in _EMAIL.finditer(source.data):
        before = source.get_text_before(match.start(), 100)
        mailbox = _MAILBOX.search(before)
        # In `scheme://user:password@host` the text before `@` is a credential.
        if mailbox is None or "://" in before.rpartition(" ")[2] or FILE_EXTENSION.search(match[0]):
            continue
        if mailbox[0].lower() not in placeholder_users and not _IMPERSONAL_EMAIL.match(mailbox[0] + match[0].decode()):
            yield PersonalDatum("email", match.start() - len(mailbox[0]), match.end())


def _is_private_host(text: str) -> bool:
    try:
        address = ipaddress.IPv4Address(text)
    except ValueError:
        return False
    return not text.endswith(".0") and any(address in ipaddress.IPv4Network(network) for network in _PRIVATE_NETWORKS)


def find_personal_data(source: Source, placeholder_users: Collection[str]) -> list[PersonalDatum]:
    addresses = (match for match in _IP_ADDRESS.finditer(source.data) if _is_private_host(match[0].decode()))
    items = [
        *_iter_emails(source, placeholder_users),
        *(PersonalDatum("ip-address", *match.span()) for match in addresses),
        *(datum for _, datum in iter_home_directories(source, placeholder_users)),
    ]
    return sorted(items, key=lambda datum: datum.start)
