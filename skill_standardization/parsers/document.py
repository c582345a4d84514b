"""A Markdown file of a skill."""

from bisect import bisect, bisect_left
from functools import lru_cache

from skill_standardization.core.caching import cached_property
from skill_standardization.core.markers import define_marker
from skill_standardization.core.paths import ENTRY_FILE, get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.fences import FencePairing, are_fences_isolated, pair_fences
from skill_standardization.parsers.frontmatter import Frontmatter
from skill_standardization.parsers.markdown import Markdown, Node
from skill_standardization.parsers.source import Source

_HEADING = compile_lazily(rb"\n\r?\n(?=#{1,6} )")
_FIRST_HEADING = compile_lazily(rb"(?<=\n)(?:\r?\n)?(?=#{1,6} )")
# After a blank line, an unindented line that cannot be a list item closes every open block.
_BLOCK_START = compile_lazily(rb"[^\s*+0-9-]|\*\*")
# An HTML block that a blank line does not terminate.
_UNTERMINATED_HTML = compile_lazily(
    rb"<(?:!--(?![^\n]{0,300}?-->)|![A-Z\[](?![^\n]{0,300}?>)|\?"
    rb"|(?i:pre|script|style|textarea)\b(?![^\n]{0,300}?</))"
)
_UNTERMINATED_HTML_MARKER = define_marker(rb"<(?:[!?]|(?i:pre|script|style|textarea))")
_TAG_LINE_MARKER = define_marker(rb"\n<[/A-Za-z]")
_TAG_LINE = compile_lazily(
    rb"\n(</?(?!(?:a|img|br|p|div|details|summary|table|t[rdh]|thead|tbody|ul|ol|li|pre|code|script|style|picture|source)\b)"
    rb"[A-Za-z][\w-]{0,60}(?: [^<>\n]{0,200})?>)[ \t]*(?=\r?\n)"
)
_DEFINITION_END = compile_lazily(rb"\]:")
_DEFINITION_MARKER = define_marker(rb"\]:")
_LINE_PREFIX = compile_lazily(rb"[ \t>*+0-9.)-]*")
_TEMPLATE_NAME = compile_lazily(
    # A file with a plural name, such as `email-templates.md`, is documentation about templates.
    r"(?i)(?:^|[/._-])(?:(?:template|tmpl|boilerplate|skeleton|scaffold|fixture|sample|expected)(?:[/._-]|$)"
    r"|(?:templates|scaffolds|fixtures|samples)(?:[._-][^/]*)?/)"
)


class Document(Source):
    """A Source whose `data` is valid UTF-8 Markdown."""

    @cached_property
    def frontmatter(self) -> Frontmatter:
        return Frontmatter(self)

    @cached_property
    def body_start(self) -> int:
        """The offset of the text after the frontmatter."""
        block = self.frontmatter.block
        # A block below the first line is frontmatter only in an entry file. Elsewhere it is part of an example.
        is_entry = get_base_name(self.name).upper() == ENTRY_FILE.upper()
        return block.body if block and (is_entry or block.opener == self.text_start) else self.text_start

    @cached_property
    def markdown(self) -> Markdown:
        self.full_tree.set_children()
        return self.full_tree

    @cached_property
    def full_tree(self) -> Markdown:
        """The tree of `markdown`, for callers that do not need `Node.children`, which create reference cycles."""
        return Markdown(self._content_without_tags, self.body_start, len(self.data))

    @cached_property
    def _content_without_tags(self) -> bytes:
        """`data` with tag lines such as `<example>` blanked, since CommonMark would parse the next lines as HTML."""
        tags = _TAG_LINE_MARKER in self.markers and list(_TAG_LINE.finditer(self.data, max(self.body_start - 1, 0)))
        if not tags:
            return self.data
        content = bytearray(self.data)
        for tag in tags:
            if not self.is_fenced(tag.start(1)):
                content[tag.start(1) : tag.end(1)] = b" " * len(tag[1])
        return bytes(content)

    @cached_property
    def _definition_offsets(self) -> list[int]:
        """An offset in each line that resembles `[label]: target`, even in code."""
        offsets = []
        for match in _DEFINITION_END.finditer(self.data, self.body_start) if _DEFINITION_MARKER in self.markers else ():
            bracket = max(self.data.rfind(b"[", max(match.start() - 1000, 0), match.start()), 0)
            line_start = self.data.rfind(b"\n", max(bracket - 200, 0), bracket) + 1
            if _LINE_PREFIX.fullmatch(self.data, line_start, bracket):
                offsets.append(match.start())
        return offsets

    @property
    def has_link_definitions(self) -> bool:
        """Whether a line may be `[label]: target`, which links anywhere in the document can use."""
        return bool(self._definition_offsets) and not self.is_divisible

    @cached_property
    def _fence_offsets(self) -> list[int]:
        return [fence.start for pair in self.fences.pairs for fence in pair]

    def is_fenced(self, offset: int) -> bool:
        return bisect(self._fence_offsets, offset) % 2 == 1

    @cached_property
    def is_divisible(self) -> bool:
        """Whether the sections of the document parse independently of each other."""
        if not self.fences.is_unambiguous:
            return False
        if not all(map(self.is_fenced, self._definition_offsets)):
            return False
        html_matches = _UNTERMINATED_HTML.finditer(self.data) if _UNTERMINATED_HTML_MARKER in self.markers else ()
        if not all(self.is_fenced(match.start()) for match in html_matches):
            return False
        return not self.fences.pairs or are_fences_isolated(self._content_without_tags, self.fences)

    @cached_property
    def section_starts(self) -> list[int]:
        """The offsets of the headings that close every open block, so that each section parses independently."""
        if not self.is_divisible:
            return []
        matches = [_FIRST_HEADING.match(self.data, self.body_start), *_HEADING.finditer(self.data, self.body_start)]
        return [match.end() for match in matches if match and not self.is_fenced(match.end())]

    def parse_section(self, offset: int) -> Markdown:
        """Parse only a part that contains `offset`, which is much faster than parsing the whole document.

        The part is as short as one top-level block. Its nodes may have no `children`.
        """
        if "full_tree" in self.__dict__ or not self.is_divisible:
            return self.full_tree
        offset = max(min(offset, len(self.data) - 1), self.body_start)
        starts, parts = self._parsed_parts
        index = bisect(starts, offset)
        if index and offset < parts[index - 1].root.end:
            return parts[index - 1]
        start, end = self._find_block(offset)
        starts.insert(index, start)
        parts.insert(index, Markdown(self._content_without_tags, start, end))
        return parts[index]

    @cached_property
    def _parsed_parts(self) -> tuple[list[int], list[Markdown]]:
        """The start offsets and the trees of the results of `parse_section`, in document order."""
        return [], []

    def _find_section(self, starts: list[int], offset: int) -> tuple[int, int]:
        index = bisect(starts, offset)
        return starts[index - 1] if index else self.body_start, starts[index] if index < len(starts) else len(self.data)

    def _find_block(self, offset: int) -> tuple[int, int]:
        """Return the range between the nearest offsets around `offset` at which every block is closed."""
        content, separator = self._content_without_tags, f"\n{self.newline}".encode()
        size = len(separator)
        before = content.rfind(separator, self.body_start, offset)
        while before >= 0 and not self._is_block_start(before + size):
            before = content.rfind(separator, self.body_start, before + 1)
        after = content.find(separator, max(offset - size + 1, self.body_start))
        while after >= 0 and not self._is_block_start(after + size):
            after = content.find(separator, after + 1)
        return self.body_start if before < 0 else before + size, len(content) if after < 0 else after + size

    def _is_block_start(self, offset: int) -> bool:
        is_in_fence = bisect_left(self._fence_offsets, offset) % 2 == 1
        return not is_in_fence and _BLOCK_START.match(self._content_without_tags, offset) is not None

    def list_enclosing_headings(self, offset: int) -> list[Node]:
        """Return `markdown.list_enclosing_headings(offset)`, but parse only from the preceding H1 or H2 to the next."""
        if "full_tree" in self.__dict__ or not self.is_divisible:
            return self.full_tree.list_enclosing_headings(offset)
        start, end = self._find_section(self._top_section_starts, max(offset, self.body_start))
        if start not in self._top_sections:
            self._top_sections[start] = Markdown(self._content_without_tags, start, end)
        return self._top_sections[start].list_enclosing_headings(offset)

    @cached_property
    def _top_section_starts(self) -> list[int]:
        return [start for start in self.section_starts if not self.data.startswith(b"###", start)]

    @cached_property
    def _top_sections(self) -> dict[int, Markdown]:
        return {}

    def find_node(self, offset: int) -> Node:
        return self.parse_section(offset).find_node(offset)

    def is_prose(self, offset: int) -> bool:
        """Return whether `offset` is outside code and frontmatter. It is False if the fences do not pair reliably."""
        if offset < self.body_start or self.fences.defects or self.is_fenced(offset):
            return False
        return self.find_node(offset).kind not in ("Code", "CodeBlock")

    @cached_property
    def fences(self) -> FencePairing:
        return pair_fences(self, self.body_start)

    @property
    def is_template(self) -> bool:
        """Whether the document is intended to be copied elsewhere, so that its paths do not refer to this skill."""
        return is_template_path(self.name)


@lru_cache(maxsize=1024)
def is_template_path(name: str) -> bool:
    return name.startswith("assets/") or bool(_TEMPLATE_NAME.search(name))
