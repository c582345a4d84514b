"""A JSON object with byte spans. The standard library parses it, and a span is computed only on request."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, NoReturn

from skill_standardization import data
from skill_standardization.core.findings import Span
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

_TOKEN = compile_lazily(rb'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s"\[\]{},:]++')
_TRAILING_COMMA = compile_lazily(r",\s*+[\]}]")
_TYPE_NAMES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}

JsonPath = tuple[str | int, ...]


class JsonMember(NamedTuple):
    key: Span
    """For an array item, the span of the value."""
    value: Span


class _ConstantError(ValueError):
    """The text has `NaN` or `Infinity`, which only Python's parser accepts."""


def _reject_constant(name: str) -> NoReturn:
    raise _ConstantError(name)


class JsonDocument:
    def __init__(self, source: Source | None) -> None:
        self.source = source
        self.values: dict[str, Any] = {}
        self.overridden_keys: dict[int, list[str]] = {}
        """The keys that an object repeats with different values, by the `id` of that object."""
        self._objects_with_duplicates: list[dict[str, Any]] = []  # referenced so that no `id` is reused
        self._members_by_path: dict[JsonPath, dict[str | int, JsonMember]] = {}
        self.error = self._load_values(source) if source else None
        """The span and the reason, if the file exists but is not a valid JSON object."""

    def _load_values(self, source: Source) -> tuple[Span, str] | None:
        file_span, max_depth = Span(source.path), data.get_limit("json-depth")
        if len(source.data) > (max_bytes := data.get_limit("json-bytes")):
            return file_span, Message("exceeds the limit of {limit:,} bytes of JSON", limit=max_bytes)
        try:
            text = source.data.decode("utf-8-sig")
            values = json.loads(text, object_pairs_hook=self._build_object, parse_constant=_reject_constant)
            if not isinstance(values, dict):
                return source.find_line(0), Message("is not a JSON object")
            if _measure_depth(values) <= max_depth:
                self.values = values
                return None
        except UnicodeDecodeError:
            return file_span, Message("is not UTF-8")
        except json.JSONDecodeError as error:
            position, reason = describe_syntax_error(error)
            return source.find_line(source.text_start + len(error.doc[:position].encode())), reason
        except _ConstantError as error:
            return file_span, Message("is not valid JSON: `{constant}` is not a number", constant=str(error))
        except ValueError:
            return file_span, Message("exceeds the limit of 4,300 digits in a number")
        except RecursionError:
            pass
        return file_span, Message("exceeds the limit of {limit} levels of nesting", limit=max_depth)

    def _build_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values = dict(pairs)
        if len(values) < len(pairs):
            self._objects_with_duplicates.append(values)
            keys = (key for key, value in pairs if value is not values[key] and value != values[key])
            self.overridden_keys[id(values)] = list(dict.fromkeys(keys))
        return values

    @property
    def is_readable(self) -> bool:
        return self.source is not None and self.error is None

    @property
    def root(self) -> "JsonNode":
        return JsonNode(self, (), self.values)

    def get_member(self, path: JsonPath) -> JsonMember:
        """Return the spans of the value at `path`, which must exist. Those of the root cover its opening brace."""
        assert self.source
        if not path:
            start = self.source.data.index(b"{")
            return JsonMember(self.source.span(start, start + 1), self.source.span(start, start + 1))
        if path[:-1] not in self._members_by_path:
            self._members_by_path[path[:-1]] = _build_member_index(self.source, self.get_member(path[:-1]).value.start)
        return self._members_by_path[path[:-1]][path[-1]]


class JsonNode(NamedTuple):
    document: JsonDocument
    path: JsonPath
    value: Any

    @property
    def type(self) -> str:
        return _TYPE_NAMES.get(type(self.value), "number")

    @property
    def text(self) -> str:
        """The string value with unpaired surrogates replaced, or "" for any other type."""
        return self.value.encode(errors="replace").decode() if isinstance(self.value, str) else ""

    @property
    def label(self) -> str:
        """The path in the form `plugins[0].source`."""
        label = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in self.path)
        return label.removeprefix(".").encode(errors="replace").decode()

    @property
    def span(self) -> Span:
        return self.document.get_member(self.path).value

    @property
    def key_span(self) -> Span:
        return self.document.get_member(self.path).key

    def get(self, *keys: str) -> "JsonNode | None":
        """Return the descendant at `keys`, or None if it is missing."""
        value = self.value
        for key in keys:
            if not isinstance(value, dict) or key not in value:
                return None
            value = value[key]
        return JsonNode(self.document, (*self.path, *keys), value)

    def get_text(self, *keys: str) -> str:
        node = self.get(*keys)
        return node.text if node else ""

    def iter_children(self) -> Iterator["JsonNode"]:
        if isinstance(self.value, dict | list):
            for key, value in self.value.items() if isinstance(self.value, dict) else enumerate(self.value):
                yield JsonNode(self.document, (*self.path, key), value)

    def list_strings(self, key: str) -> list["JsonNode"]:
        """Return the member `key` if it is a string, or its string items if it is an array."""
        node = self.get(key)
        candidates = () if node is None else node.iter_children() if node.type == "array" else (node,)
        return [candidate for candidate in candidates if candidate.type == "string"]


def describe_syntax_error(error: json.JSONDecodeError) -> tuple[int, str]:
    """Return the position in `error.doc` and the reason. Python's own messages omit the most common causes."""
    text, position = error.doc, error.pos
    if "\0" in text[:4]:
        return 0, Message("is not UTF-8")
    if text.startswith(("//", "/*"), position):
        return position, Message("is not valid JSON: comments are not allowed")
    for comma_position in (position, len(text[:position].rstrip()) - 1):
        if _TRAILING_COMMA.match(text, comma_position):
            return comma_position, Message("is not valid JSON: a trailing comma is not allowed")
    return position, Message("is not valid JSON: {detail}", detail=error.msg.removesuffix(" at").lower())


def format_syntax_error(error: json.JSONDecodeError) -> Message:
    """Return a clause that has the line number and the reason."""
    position, reason = describe_syntax_error(error)
    return Message("it {reason} (line {line})", reason=reason, line=error.doc.count("\n", 0, position) + 1)


def _build_member_index(source: Source, start: int) -> dict[str | int, JsonMember]:
    """Return the direct members of the valid object or array at the offset `start`. The last duplicate is kept."""
    spans, depth, value_start = [], 0, start
    for token in _TOKEN.finditer(source.data, start + 1):
        if depth == 0:
            value_start = token.start()
        depth += (token[0] in (b"{", b"[")) - (token[0] in (b"}", b"]"))
        if depth < 0:
            break
        if depth == 0:
            spans.append(source.span(value_start, token.end()))
    if source.data.startswith(b"[", start):
        return {index: JsonMember(span, span) for index, span in enumerate(spans)}
    members = map(JsonMember, spans[::2], spans[1::2])
    return {json.loads(source.text(member.key.start, member.key.end)): member for member in members}


def _measure_depth(value: dict[str, Any]) -> int:
    depth, level = 0, list[Any]([value])
    while containers := [item for item in level if isinstance(item, (list, dict))]:
        depth += 1
        level = [child for item in containers for child in (item.values() if isinstance(item, dict) else item)]
    return depth
