"""Split a document into frontmatter and body, even where a host would not detect the frontmatter."""

from typing import NamedTuple

from skill_standardization.core.caching import cached_property
from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.yaml import Field, ParsedYaml, Value, YamlError, parse_yaml

_PREAMBLE = compile_lazily(
    rb"(?:[ \t]*\r?\n|[ \t]*<!--(?s:.*?)-->|[ \t]*(?:`{3,}|~{3,})[\w.-]*[ \t]*\r?\n|#[^\n]*\n)*+[ \t]*"
)
_OPENER = compile_lazily(rb"---(?:([ \t]*)\r?\n|[ \t]*(?=[A-Za-z_][\w-]*:[ \t]))")
_CLOSER = compile_lazily(rb"\n---([ \t]*)(?:\r?\n|\r?\Z)")
_IDENTITY_KEY = compile_lazily(rb"(?mi)(?:^|---)[ \t]*(?:name|description)[ \t]*:")


class FrontmatterBlock(NamedTuple):
    """The offsets of the opening `---`, the start of the YAML, the closing `---` and the document's body."""

    opener: int
    start: int
    end: int
    body: int


def find_block(source: Source) -> FrontmatterBlock | None:
    content, opener = source.data, source.text_start
    if not content.startswith(b"---", opener) and (preamble := _PREAMBLE.match(content, opener)):
        opener = preamble.end()
    opener_match = _OPENER.match(content, opener)
    closer_match = opener_match and _CLOSER.search(content, opener_match.end() - 1)
    if not opener_match or not closer_match:
        return None
    block = FrontmatterBlock(opener, opener_match.end(), closer_match.start() + 1, closer_match.end())
    # Below the first line, two `---` lines delimit frontmatter only if they enclose `name` or `description`.
    if opener > source.text_start and not _IDENTITY_KEY.search(content, opener, block.end):
        return None
    return block


class Frontmatter:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.block = find_block(source)

    @cached_property
    def _parse_result(self) -> ParsedYaml | YamlError | None:
        if self.block is None:
            return None
        try:
            return parse_yaml(self.source, self.block.start, self.block.end)
        except YamlError as error:
            return error.with_traceback(None)

    @property
    def error(self) -> YamlError | None:
        return self._parse_result if isinstance(self._parse_result, YamlError) else None

    @cached_property
    def root(self) -> Value | None:
        return self._parse_result.root if isinstance(self._parse_result, ParsedYaml) else None

    @property
    def anchor_and_tag_spans(self) -> list[Span]:
        return self._parse_result.anchor_and_tag_spans if isinstance(self._parse_result, ParsedYaml) else []

    @cached_property
    def is_readable(self) -> bool:
        """Whether the block parses to a mapping or is empty."""
        return isinstance(self._parse_result, ParsedYaml) and (self.root is None or self.root.type == "map")

    @cached_property
    def fields(self) -> dict[str, Field]:
        return {field.key.text: field for field in self.root.fields} if self.root else {}

    @cached_property
    def _strings(self) -> dict[str, Value]:
        return {
            name: value for name, (_, value) in self.fields.items() if value.type == "string" and value.text.strip()
        }

    def string(self, name: str) -> Value | None:
        """Return the value of the field `name` if it is a non-blank string."""
        return self._strings.get(name)

    def is_enabled(self, name: str) -> bool:
        """Return whether the field `name` has a value that Claude Code reads as true."""
        field = self.fields.get(name)
        return field is not None and field.value.text.lower() in ("true", "yes", "on", "1")

    def declared(self, name: str) -> Field | None:
        """Return the field `name` from the top level or from `metadata`."""
        metadata = self.fields.get("metadata")
        return self.fields.get(name) or (metadata.value.get(name) if metadata else None)

    def place_of(self, name: str) -> Span:
        """Return the span of the key `name`, or the start of the file if the field is missing."""
        field = self.declared(name) if name not in ("name", "description") else self.fields.get(name)
        return field.key.span if field else self.source.span(self.source.text_start, self.source.text_start)
