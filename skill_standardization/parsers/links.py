"""The links of a document, and the anchors that links can refer to."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote

from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Markdown, Node

_LINK_NODE_KINDS = frozenset(("Link", "Image", "HtmlBlock", "InlineHtml"))
_REMOTE_TARGET = compile_lazily(r"[A-Za-z][A-Za-z0-9+.-]*:|//|www\.")
_HTML_LINK = compile_lazily(rb"""<(?:a|img|source|video)\s[^<>]*?(?<=\s)(?:href|src)=["']([^"'<>]+)["']""")
_HTML_ANCHOR = compile_lazily(rb"""(?:id|name)\s*=\s*["']?([^"'\s<>]+)|\{#([\w-]+)\}""")
_MARKUP = compile_lazily(r"\[|<|_|\\|&\S|#\s*$|` | `|\t")
_NON_SLUG_CHARACTER = compile_lazily(r"[^a-z0-9_\- ]")
_MAX_CACHED_HEADING_BYTES = 300
_PERCENT_ENCODINGS = {ord(character): quote(character) for character in " ()<>#?%"}
# Symbols with the Unicode property Alphabetic.
_ENCLOSED_LETTER = compile_lazily("[\u24b6-\u24e9\U0001f130-\U0001f149\U0001f150-\U0001f169\U0001f170-\U0001f189]")


class Link(NamedTuple):
    """A link or image whose target is not a URL."""

    target: str
    """The target after Markdown escapes are resolved."""
    span: Span
    """The span of the target, or of the whole link if the source text differs from `target`."""
    is_exact: bool
    """Whether the text at `span` equals `target`."""
    path: str
    """The percent-decoded path of `target`."""
    fragment: str

    def replace_path(self, path: str) -> str | None:
        """Return the replacement for `span` that points to `path`, or None unless `is_exact`."""
        query_and_fragment = self.target.removeprefix(self.target.partition("#")[0].partition("?")[0])
        return encode_link_path(path) + query_and_fragment if self.is_exact else None

    def replace_fragment(self, fragment: str) -> str | None:
        return f"{self.target.partition('#')[0]}#{encode_link_path(fragment)}" if self.is_exact else None


def _make_link(target: str, span: Span, is_exact: bool) -> Link:
    address, _, fragment = target.partition("#")
    return Link(target, span, is_exact, unquote(address.partition("?")[0]), unquote(fragment))


def encode_link_path(path: str) -> str:
    """Percent-encode the characters of `path` that are special in a link target."""
    return path.translate(_PERCENT_ENCODINGS)


def is_local(target: str) -> bool:
    return bool(target) and not _REMOTE_TARGET.match(target)


def iter_local_links(document: Document, sections: Iterable[Markdown] | None = None) -> Iterator[Link]:
    """Yield the local links in `sections`, or else in the whole `document`."""
    labels = set()
    trees = sections or [document.full_tree]
    link_nodes = [(tree, node) for tree in trees for node in tree.nodes if node.kind in _LINK_NODE_KINDS]
    for tree, node in link_nodes:
        if "Html" in node.kind:
            yield from _iter_html_links(document, node)
        elif is_local(target := node.detail["dest_url"]) and node.detail["link_type"] != "Email":
            if node.detail["link_type"] == "Inline":
                text_end = max(
                    [node.start, *(inner.end for inner in tree.list_nodes_between(node.start + 1, node.end))]
                )
                yield _locate_link(document, target, text_end, node.end)
            else:
                labels.add(node.detail["id"].casefold())
    if labels:
        import pyromark

        for label, definition in pyromark.reference_definitions(document.text(document.body_start)).items():
            if label.casefold() in labels:
                start, end = (document.body_start + definition["span"][edge] for edge in ("start", "end"))
                yield _locate_link(document, definition["dest"], start, end)


def _locate_link(document: Document, target: str, start: int, end: int) -> Link:
    search_start = max(document.data.rfind(b"](", start, end), document.data.find(b"]:", start, end), start)
    offset = document.data.find(target.encode(), search_start, end)
    span = document.span(offset, offset + len(target.encode())) if offset >= 0 else document.span(start, end)
    return _make_link(target, span, is_exact=offset >= 0)


def _iter_html_links(document: Document, node: Node) -> Iterator[Link]:
    if not document.data.startswith(b"<!--", node.start):
        for match in _HTML_LINK.finditer(document.data, node.start, node.end):
            if is_local(target := match[1].decode()):
                yield _make_link(target, document.span(*match.span(1)), is_exact=True)


def slugify(heading: str) -> str:
    """Return the anchor that github-slugger gives `heading`."""
    return _NON_SLUG_CHARACTER.sub(_keep_slug_character, heading.strip().lower()).replace(" ", "-")


def _keep_slug_character(match: re.Match[str]) -> str:
    category = unicodedata.category(match[0])
    return match[0] if category[0] in "LM" or category in ("Nd", "Nl", "Pc") or _ENCLOSED_LETTER.match(match[0]) else ""


def scan_simple_anchors(document: Document) -> set[str]:
    """Return the anchors of short headings without markup, a subset of `collect_anchors` that needs no parsing."""
    lines = [document.data[start : document.find_next_line(start)] for start in document.section_starts]
    anchors = [_slugify_simple_heading(line) for line in lines if len(line) <= _MAX_CACHED_HEADING_BYTES]
    return {anchor for anchor in anchors if anchor is not None}


@lru_cache(maxsize=1024)
def _slugify_simple_heading(line: bytes) -> str | None:
    text = line.decode()
    return None if _MARKUP.search(text) else slugify(text.lstrip("#"))


def collect_anchors(document: Document) -> set[str]:
    occurrences: dict[str, int] = {}
    for heading in document.full_tree.headings:
        anchor = base = slugify(heading.text)
        while anchor in occurrences:
            occurrences[base] += 1
            anchor = f"{base}-{occurrences[base]}"
        occurrences[anchor] = 0
    anchors = {"", "top", *occurrences}
    for node in document.full_tree.find("Heading", "HtmlBlock", "InlineHtml"):
        matches = _HTML_ANCHOR.finditer(document.data, node.start, node.end)
        anchors.update((match[1] or match[2]).decode().lower() for match in matches)
    return anchors
