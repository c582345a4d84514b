"""File names that a text mentions, found without parsing it."""

import re
from typing import NamedTuple

from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

FILE_EXTENSION = compile_lazily(
    rb"\.(?=[a-zRM]\w{0,7}+(?![\w/-]|\.\w))"  # rejects most dots before the alternatives are tried
    rb"(?:md|mdx|py|sh|bash|js|mjs|cjs|ts|tsx|jsx|ps1|bat|json|ya?ml|toml|txt|csv|html|css|sql|xml|ipynb|tex|bib|sty"
    rb"|rb|go|rs|java|sol|tf|R|png|jpg|svg|pdf|docx|xlsx|pptx|template|j2|dot|conf|ini|MD)(?!\w)"
)
# Any extension counts in a path that ends a code span, or that is under a conventional directory.
_OTHER_PATH = compile_lazily(
    rb"/(?=[\w-]++\.)(?:(?<=assets/)|(?<=scripts/)|(?<=references/)|(?<=templates/)|(?=[\w.-]++`))"
    rb"(?:[\w-]++(?:\.[\w-]++(?=\.\w))*+)(\.[a-z][a-z0-9]{1,11})(?![\w/(-]|\.\w)"
)
_PATH_BYTES = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum() or chr(byte) in "_./-~@+")
_UP_TO_SEPARATOR = compile_lazily(r".*[^\w./~@+\u0300-\u036f-]")
_MAX_PATH_BYTES = 300


class Mention(NamedTuple):
    path: str
    start: int
    end: int


def find_mentions(source: Source) -> list[Mention]:
    content, mentions = source.data, []
    extensions = list(map(re.Match.span, FILE_EXTENSION.finditer(content)))
    if source.name.endswith(".md"):
        other_extensions = {match.span(1) for match in _OTHER_PATH.finditer(content)}.difference(extensions)
        extensions = sorted([*extensions, *other_extensions]) if other_extensions else extensions
    for dot, end in extensions:
        window_start = dot - _MAX_PATH_BYTES if dot > _MAX_PATH_BYTES else 0
        start = window_start + len(content[window_start:dot].rstrip(_PATH_BYTES))
        path = content[start:end].decode(errors="replace")
        if not path.isascii():
            path = _UP_TO_SEPARATOR.sub("", path, count=1)
            start = end - len(path.encode())
        if start < dot:
            # Bypass the NamedTuple constructor, which would take a third of this loop's time.
            mentions.append(tuple.__new__(Mention, (path, start, end)))
    return mentions
