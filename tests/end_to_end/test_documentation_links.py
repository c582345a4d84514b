"""Each relative link in the documentation names an existing file, and each anchor names one of its headings."""

import re
from collections import Counter
from functools import cache
from urllib.parse import unquote, urlsplit

import pytest
from helpers import ROOT
from markdown_it import MarkdownIt

PATHS = [path for pattern in ("*.md", "docs/**/*.md", "rules/**/*.md") for path in sorted(ROOT.glob(pattern))]


@cache
def parse_file(path):
    return MarkdownIt().enable("table").parse(path.read_text(encoding="utf-8"))


def iter_targets(tokens):
    for token in tokens:
        yield from (token.attrs[name] for name in ("href", "src") if name in token.attrs)
        if token.type in ("html_block", "html_inline"):
            yield from re.findall(r'\b(?:href|src|srcset)="([^"]*)"', token.content)
        yield from iter_targets(token.children or ())


def iter_anchors(path):
    """Yield the anchor that GitHub derives from each heading of `path`."""
    tokens, counts = parse_file(path), Counter()
    for index, token in enumerate(tokens):
        if token.type == "heading_open":
            text = "".join(child.content for child in tokens[index + 1].children)
            anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{counts[anchor]}" if counts[anchor] else anchor
            counts[anchor] += 1


def iter_broken_targets(path):
    for target in iter_targets(parse_file(path)):
        url = urlsplit(target)
        if url.scheme or url.netloc:
            continue
        target_path = (path.parent / unquote(url.path)).resolve() if url.path else path
        has_heading_anchor = url.fragment and target_path.suffix == ".md"
        if not target_path.exists() or (has_heading_anchor and unquote(url.fragment) not in iter_anchors(target_path)):
            yield target


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_links_resolve(path):
    assert list(iter_broken_targets(path)) == []


def test_a_missing_file_and_a_missing_anchor_are_detected(tmp_path):
    path = tmp_path / "page.md"
    path.write_text("# The `fix` command\n\n[a](page.md#the-fix-command) [b](#fix) ![c](c.png)\n", encoding="utf-8")
    assert list(iter_broken_targets(path)) == ["#fix", "c.png"]
