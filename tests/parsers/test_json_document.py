"""The spans and syntax errors of JsonDocument."""

import json

import pytest

from skill_standardization.parsers.json_document import JsonDocument
from skill_standardization.parsers.source import Source

VALUES = {"茶": [1, -2.5e3, True, None, [], {}, [{"a]": 'x\\"},'}]], "": {"b": "\\", "c": {"d": "é"}}}


def parse_document(content):
    return JsonDocument(Source("a.json", "a.json", content))


def iter_nodes(node):
    for child in node.iter_children():
        yield child
        yield from iter_nodes(child)


@pytest.mark.parametrize("options", [{}, {"indent": "\t", "ensure_ascii": False}, {"separators": (",", ":")}])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_each_span_contains_its_value(options, encoding):
    content = json.dumps(VALUES, **options).replace("\n", "\r\n").encode(encoding)
    nodes = list(iter_nodes(parse_document(content).root))
    assert len(nodes) == 14
    for node in nodes:
        assert json.loads(content[node.span.start : node.span.end]) == node.value


def test_the_span_of_a_repeated_key_is_that_of_its_last_value():
    assert parse_document(b'{"a": 1, "a": 22}').root.get("a").span[1:] == (14, 16)


@pytest.mark.parametrize("content", [b'{\n"a": 1,\n\n}', b'{\n"a": [1,\n]}'])
def test_a_trailing_comma_is_located_on_its_own_line(content):
    span, reason = parse_document(content).error
    assert content[span.start : span.end].endswith(b"1,")
    assert "trailing comma" in reason
