"""YAML as a tree of values with spans, built from ruamel.yaml's parser events.

Composing from events enforces the depth and alias limits before any recursive function sees the tree.
"""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import accumulate
from typing import Any, NamedTuple

from skill_standardization import data
from skill_standardization.core.findings import Span
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

# The YAML 1.2 core schema, by which hosts type an unquoted scalar.
_NUMBER = compile_lazily(r"[-+]?(?:(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?|\.inf)|0x[0-9a-fA-F]+|0o[0-7]+")
_TYPES_BY_KEYWORD = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL"), "null"),
    **dict.fromkeys(("true", "True", "TRUE", "false", "False", "FALSE"), "boolean"),
}
_QUOTED = rb"""(?:"[^"\\\r\n]*+"|'[^'\r\n]*+')"""
_ITEM = rb"(?:%s|\w[\w./-]*+(?:[ ][\w./-]++)*+)" % _QUOTED
_FLOW_ITEM = compile_lazily(_ITEM)
_SIMPLE_ENTRY = compile_lazily(
    rb"""(?x)
    (?: (?:\#[^\r\n]*+)? \r?\n )*+
    (?P<indent>[ ]*+) (?: -[ ]++ | (?P<key>[A-Za-z_][\w.-]{0,99}+): (?:[ ]++|(?=\r?\n)) )
    (?P<value>
        [^\s\-?:,\[\]{}\#&*!|>'"%%@`] [^\r\n]*+  # a plain scalar on one line
        | %s  # a quoted scalar without escapes
        | \[ (?: %s (?:,[ ]?%s)*+ )? \]  # a flow list
        | [|>] (?P<strip>-)? \r?\n  # a block scalar whose lines are equally indented
          (?P<block> (?P<margin>(?P=indent)[ ]++) \S[^\r\n]*+ (?: \r?\n (?P=margin) \S[^\r\n]*+ )*+ )
    )?
    [ ]*+ \r?\n
    """
    % (_QUOTED, _ITEM, _ITEM)
)
_MAX_SIMPLE_DEPTH = 4


class YamlErrorKind(Enum):
    """ruamel.yaml has no error codes, so each value lists the substrings that identify the kind in its errors."""

    FLOW_SYNTAX = "found unexpected ':'", "expected ',' or", "expected node content"
    TAB = ("tab character",)
    CONTROL_CHARACTER = ("control characters",)
    MISSING_COLON = ("expected ':'",)
    UNEXPECTED_COLON = ("mapping values",)
    INVALID_ESCAPE = "escape", "hexdecimal"
    UNEXPECTED_END = ("end of stream",)
    OTHER = ()


class Value(NamedTuple):
    type: str
    """One of string, number, boolean, null, list and map."""
    span: Span
    text: str
    """A scalar's text, unquoted."""
    style: str
    """For a scalar, its quote or block indicator, or "" if plain. For a list or map, "flow" or ""."""
    children: "list[Value]"
    """A list's items, or a map's keys and values alternately."""

    @property
    def is_scalar(self) -> bool:
        return self.type not in ("list", "map")

    @property
    def fields(self) -> "list[Field]":
        return list(map(Field, self.children[::2], self.children[1::2])) if self.type == "map" else []

    def get(self, name: str) -> "Field | None":
        for index in range(len(self.children) - 2, -1, -2) if self.type == "map" else ():
            if self.children[index].text == name:
                return Field(self.children[index], self.children[index + 1])
        return None

    def walk(self) -> "Iterator[Value]":
        yield self
        for child in self.children:
            yield from child.walk()

    def normalize(self) -> object:
        """Return a key that is equal for values that differ only in formatting."""
        return self.type, self.text, [child.normalize() for child in self.children]


class Field(NamedTuple):
    key: Value
    value: Value

    @property
    def name(self) -> str:
        return self.key.text

    @property
    def span(self) -> Span:
        path, start, end = self.key.span
        return Span(path, start, max(self.value.span.end, end))


class YamlError(Exception):
    def __init__(
        self, problem: str, offset: int, kind: YamlErrorKind = YamlErrorKind.OTHER, context_offset: int | None = None
    ) -> None:
        self.problem = problem
        self.offset = offset
        self.kind = kind
        self.context_offset = context_offset
        """The start of the construct that could not be completed."""


class YamlLimitError(YamlError):
    """`problem` is a predicate whose subject is the YAML text."""


class ParsedYaml(NamedTuple):
    root: Value | None
    anchor_and_tag_spans: list[Span]
    """Anchors, aliases and tags."""


def iter_duplicate_keys(root: Value) -> Iterator[Value]:
    """Yield each scalar key that repeats an earlier key of its mapping."""
    names = set()
    for key in root.children[::2] if root.type == "map" else ():
        if key.text in names and key.is_scalar:
            yield key
        names.add(key.text)
    for child in root.children:
        if child.children:
            yield from iter_duplicate_keys(child)


def infer_scalar_type(text: str) -> str:
    is_number = text[:1] in "+-.0123456789" and _NUMBER.fullmatch(text)
    return "number" if is_number else _TYPES_BY_KEYWORD.get(text, "string")


def parse_yaml(source: Source, start: int, end: int) -> ParsedYaml:
    """Parse the bytes of `source` from `start` to `end`. Raises YamlError."""
    if end - start > (limit := data.get_limit("frontmatter-bytes")):
        raise YamlLimitError(Message("exceeds the limit of {limit:,} bytes", limit=limit), start)
    root = scan_simple_mapping(source, start, end)
    return ParsedYaml(root, []) if root else _parse_events(source, start, end)


def scan_simple_mapping(source: Source, start: int, end: int) -> Value | None:
    """Return the mapping from `start` to `end` if every entry matches `_SIMPLE_ENTRY`, or else None.

    Most frontmatter does. This is several times faster than the parser, and saves importing it.
    """
    text = source.text(start, end).replace("\r\n", "").replace("\n", "")
    # Each value takes at least one byte, so shorter text cannot exceed `yaml-values`.
    if not text.isprintable() or "\ufffd" in text or end - start > data.get_limit("yaml-values"):
        return None
    entries = []
    while entry := _SIMPLE_ENTRY.match(source.data, start, end):
        entries.append(entry)
        start = entry.end()
    if not entries or source.data[start:end].strip(b"\r\n"):
        return None
    entries.reverse()
    root = _build_collection(source.path, entries, _MAX_SIMPLE_DEPTH)
    return root if root and root.type == "map" and not entries else None


def _build_collection(path: str, entries: list[re.Match[bytes]], max_depth: int) -> Value | None:
    """Pop the entries of one list or map from the end of `entries`. Return None if one needs the parser."""
    first, children = entries[-1], list[Value]()
    indent, is_list = first["indent"], first["key"] is None
    while entries and entries[-1]["indent"] == indent and (entries[-1]["key"] is None) == is_list:
        entry = entries.pop()
        if key := entry["key"]:
            children.append(_build_scalar(path, key, entry.start("key")))
        if entry["value"]:
            value = _build_value(path, entry)
        # The items of a list may have the indentation of its key.
        elif (
            max_depth
            and not is_list
            and entries
            and len(entries[-1]["indent"]) + (not entries[-1]["key"]) > len(indent)
        ):
            value = _build_collection(path, entries, max_depth - 1)
        else:
            value = None
        if value is None:
            return None
        children.append(value)
    return Value("list" if is_list else "map", Span(path, first.end("indent"), children[-1].span.end), "", "", children)


def _build_value(path: str, entry: re.Match[bytes]) -> Value | None:
    content, start = entry["value"].rstrip(b" "), entry.start("value")
    if entry["block"]:
        style = content[:1].decode()
        lines = [line.lstrip(b" ") for line in entry["block"].splitlines()]
        text = (b" " if style == ">" else b"\n").join(lines).decode() + ("" if entry["strip"] else "\n")
        return Value("string", Span(path, start, start + len(content)), text, style, [])
    if content.startswith(b"["):
        matches = _FLOW_ITEM.finditer(content)
        items = [_build_scalar(path, match[0], start + match.start()) for match in matches]
        return Value("list", Span(path, start, start + len(content)), "", "flow", items)
    if content[0] not in b"\"'" and (b": " in content or b" #" in content or content.endswith(b":")):
        return None
    return _build_scalar(path, content, start)


def _build_scalar(path: str, content: bytes, start: int) -> Value:
    text, span = content.decode(), Span(path, start, start + len(content))
    if text[0] in "\"'":
        return Value("string", span, text[1:-1], text[0], [])
    return Value(infer_scalar_type(text), span, text, "", [])


def _parse_events(source: Source, start: int, end: int) -> ParsedYaml:
    from _ruamel_yaml import CParser
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    text = source.text(start, end)
    # Marks count characters, and spans count bytes.
    offsets = range(start, end + 1) if text.isascii() else [*accumulate(map(len, map(str.encode, text)), initial=start)]

    def get_offset(mark: Any) -> int:
        return offsets[min(int(mark.index), len(text))]

    def compose_tree(get_event: Callable[[], Any]) -> ParsedYaml:
        try:
            return _compose_tree(get_event, get_offset, source)
        except MarkedYAMLError as error:
            context_offset = get_offset(error.context_mark) if error.context_mark else None
            problem = str(error.problem)
            kinds = (kind for kind in YamlErrorKind if any(marker in problem for marker in kind.value))
            kind = next(kinds, YamlErrorKind.OTHER)
            raise YamlError(problem, get_offset(error.problem_mark), kind, context_offset) from None
        except ReaderError as error:
            problem = Message("control characters are not allowed")
            raise YamlError(problem, start + error.position, YamlErrorKind.CONTROL_CHARACTER) from None

    try:
        return compose_tree(CParser(text).get_event)
    except YamlError as error:
        if error.kind is not YamlErrorKind.FLOW_SYNTAX:
            raise
    # The C parser rejects `:` and `?` in a plain scalar of a flow collection, which YAML 1.2 allows.
    from ruamel.yaml import YAML

    return compose_tree(YAML(typ="safe", pure=True).parse(text).__next__)


def _compose_tree(get_event: Callable[[], Any], get_offset: Callable[[Any], int], source: Source) -> ParsedYaml:
    documents: list[Value] = []
    open_values: list[tuple[Value, str | None, int]] = []
    anchors: dict[str, tuple[Value, int, int]] = {}
    extras: list[Span] = []
    value_count, max_values, max_depth = 0, data.get_limit("yaml-values"), data.get_limit("yaml-depth")
    while (event_type := type(event := get_event()).__name__) != "StreamEndEvent":
        if event_type.startswith(("Stream", "Document")):
            continue
        span = source.span(get_offset(event.start_mark), get_offset(event.end_mark))
        anchor, first_index, depth = getattr(event, "anchor", None), value_count, 1
        tag = getattr(event, "ctag", None)
        if anchor or tag:
            extras.append(span)
        value_count += 1
        if event_type == "ScalarEvent":
            style = event.style or ""
            if style in ("|", ">"):
                span = span._replace(end=span.start + len(source.data[span.start : span.end].rstrip()))
            value = Value("string" if style or tag else infer_scalar_type(event.value), span, event.value, style, [])
        elif event_type == "AliasEvent":
            if any(anchor == open_anchor for _, open_anchor, _ in open_values):
                raise YamlLimitError(Message("has an alias that refers to the value that contains it"), span.start)
            if anchor not in anchors:
                raise YamlError(Message("found undefined alias"), span.start)
            value, size, depth = anchors[anchor]
            value, anchor, value_count = value._replace(span=span), None, value_count + size
        elif event_type.endswith("StartEvent"):
            value_type = "map" if "Mapping" in event_type else "list"
            value = Value(value_type, span, "", "flow" if event.flow_style else "", [])
            open_values.append((value, anchor, first_index))
        else:
            value, anchor, first_index = open_values.pop()
            end = span.end if value.style else value.children[-1].span.end
            value = value._replace(span=value.span._replace(end=end))
        if len(open_values) + depth > max_depth:
            problem = Message("exceeds the limit of {limit} levels of nesting", limit=max_depth)
            raise YamlLimitError(problem, span.start)
        if value_count > max_values:
            problem = Message("exceeds the limit of {limit:,} values, with aliases expanded", limit=max_values)
            raise YamlLimitError(problem, span.start)
        if not event_type.endswith("StartEvent"):
            if anchor:
                anchors[anchor] = value, value_count - first_index, _measure_depth(value)
            (open_values[-1][0].children if open_values else documents).append(value)
    if len(documents) > 1:
        raise YamlError(Message("found a second document"), documents[1].span.start)
    return ParsedYaml(documents[0] if documents else None, extras)


def _measure_depth(value: Value) -> int:
    return 1 + max(map(_measure_depth, value.children), default=0)
