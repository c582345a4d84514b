"""Extract a document's prose, without its code and markup."""

from collections.abc import Iterable, Iterator

from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Node
from skill_standardization.parsers.terms import HAN, find_terms

_URL_OR_COMMENT = compile_lazily(rb"(?s)https?://[!-~]+|<!--.*?(?:-->|\Z)|\]\([^()\s]*\)|\n\[[^\]\n]+\]: *\S+")
_MASK_TABLE = bytes(byte if byte in b"\r\n" else 0 for byte in range(256))
_BLOCK_PREFIX = compile_lazily(r"\s*(?:#{1,6}\s+|(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?)?")
_INLINE_MARKUP = compile_lazily(r"`([^`]*+)`|\*\*|__|`|!?\[(?=[^\[\]]*+\]\()|\]\((?:[^()]|\([^()]*+\))*+\)")
_ENGLISH_WORD = compile_lazily(r"[A-Za-z]{2,}")


class Prose:
    """A document with its frontmatter, code, URLs, link targets and HTML replaced by NUL. Offsets are unchanged."""

    def __init__(self, document: Document) -> None:
        self.document = document
        content = bytearray(document.data)
        ranges = [(0, document.body_start)]
        ranges += [(node.start, node.end) for node in document.markdown.find("CodeBlock", "Code", "InlineHtml")]
        for start, end in ranges:
            content[start:end] = content[start:end].translate(_MASK_TABLE)
        self.data = _URL_OR_COMMENT.sub(lambda match: match[0].translate(_MASK_TABLE), bytes(content))

    def get_text(self, start: int = 0, end: int | None = None) -> str:
        return self.data[start:end].decode(errors="replace")

    def find_terms(self, terms: Iterable[str], start: int = 0, end: int | None = None) -> list[tuple[str, Span]]:
        """Return each occurrence of `terms`, in order. English terms match whole words, case-insensitively."""
        text, matches, previous_index = self.get_text(start, end), [], 0
        for term, index in sorted(find_terms(text, terms), key=lambda match: match[1]):
            start, previous_index = start + len(text[previous_index:index].encode()), index
            matches.append((term, self.document.span(start, start + len(text[index : index + len(term)].encode()))))
        return matches


@memoize
def get_prose(skill: Skill, document: Document) -> Prose:
    return Prose(document)


def extract_plain_text(document: Document, node: Node) -> str:
    """Return a heading, paragraph, cell or item as one line, without markup or nested blocks."""
    if node.kind == "Heading":
        return node.text.strip()
    nested_starts = (child.start for child in node.children if child.kind in ("List", "CodeBlock", "Table"))
    text = document.text(node.start, next(nested_starts, node.end))
    return " ".join(_INLINE_MARKUP.sub(r"\1", _BLOCK_PREFIX.sub("", text, count=1)).split())


def extract_cells(document: Document, row: Node) -> list[str]:
    return [extract_plain_text(document, cell) for cell in row.children]


def get_first_line(document: Document, node: Node) -> Span:
    """Return the span of the first line of `node`, which is the location of a finding about it."""
    return document.span(node.start, max(node.start, min(node.end, document.find_line(node.start).end)))


def iter_markdown_files(skill: Skill) -> Iterator[Document]:
    """Yield every `.md` file, including the changelogs and licenses that `skill.docs` omits."""
    return filter(None, (skill.read_document(name) for name in skill.files if name.endswith(".md")))


def get_line_numbers(document: Document, start: int, end: int) -> range:
    return range(document.get_line_number(start), document.get_line_number(end - 1) + 1)


def skip_blank_lines_before(document: Document, offset: int) -> int:
    """Return the start of the line that follows the last non-whitespace byte before `offset`."""
    return document.find_next_line(len(document.data[:offset].rstrip()) - 1)


def iter_table_rows(table: Node) -> Iterator[Node]:
    """Yield the rows below the header. The children of a row are its cells."""
    return (row for row in table.children if row.kind == "TableRow")


@memoize
def detect_skill_language(skill: Skill) -> str:
    """Return the language of the text that fixers insert: "zh" or "en"."""
    description = skill.frontmatter.string("description")
    text = (get_prose(skill, skill.entry).get_text() if skill.entry else "") + (description.text if description else "")
    return detect_language(text)


def detect_language(text: str) -> str:
    han_count = 0 if text.isascii() else len(HAN.findall(text))
    # `subn` stops after `han_count` words, and creates no string for each.
    return "zh" if han_count and _ENGLISH_WORD.subn("", text, han_count)[1] < han_count else "en"
