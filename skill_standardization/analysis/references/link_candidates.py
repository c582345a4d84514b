"""Find the links that need a check, without parsing the rest of their document."""

from collections.abc import Callable, Iterable

from skill_standardization.core.markers import define_marker
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import Link, iter_local_links

# The target of an inline link that is not a URL. For a definition of such a link, the group is empty.
_TARGET = compile_lazily(rb"\](?:\(\s*+(?!https?://)([^\s)]{0,2000}+)|:\s*+(?!<?https?://))")
_TARGET_MARKER = define_marker(rb"\](?::|\((?:[^h]|h[^t]|ht[^t]|htt[^p]|http[^s:]|https[^:]))")
_HTML_TARGET_MARKER = define_marker(rb"<(?:a|img|source|video)[\s\v]")
_HTML_TARGET = compile_lazily(rb"""<(?:a|img|source|video)\s(?!(?:href|src)="https?://[^"<>]*+"[^<>=]*+>)""")


def iter_candidate_links(document: Document, is_valid: Callable[[str], bool]) -> Iterable[Link]:
    """Return the local links of each section that has an HTML link, or a raw target for which `is_valid` is False."""
    content, body_start, markers = document.data, document.body_start, document.markers
    targets = dict.fromkeys(_TARGET.findall(content, body_start) if _TARGET_MARKER in markers else ())
    if b"" in targets and document.has_link_definitions:
        return iter_local_links(document)
    html_matches = _HTML_TARGET.finditer(content, body_start) if _HTML_TARGET_MARKER in markers else ()
    offsets = [match.start() for match in html_matches]
    if candidates := {target for target in targets if not is_valid(target.decode())}:
        offsets += [match.start() for match in _TARGET.finditer(content, body_start) if match[1] in candidates]
    return iter_local_links(document, dict.fromkeys(map(document.parse_section, sorted(offsets)))) if offsets else ()
