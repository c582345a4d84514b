"""`scan_simple_mapping` agrees with the YAML parser."""

import pytest
from fuzzing import configure_fuzzing
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization.parsers import yaml
from skill_standardization.parsers.source import Source

SIMPLE_VALUES = (
    *("rye", "rye, 2 [a] {b} c:d e#f ", "1.0", "true", "null", "黑麦：面包 🍞", '"a: #b"', "'a \\ b'", '""', "[]"),
    *("[a, 'b', 1.5,c d]", ">\n      a: b \n      # c", "|-\n      a\n      - b", ">-\n      a", "|\n      a  "),
)
OTHER_VALUES = (
    *("", "a: b", "a #b", "a:", "-", "- a", "?a", "&a b", "*a", "!a b", "%a", "{a: b}", "[a: b]", "[a,]", "[a] b"),
    *('"a\\n"', "'a''b'", '"a" b', '"a', "a\tb", "a\u2028b", "a\x85", "a\rb", "a\n  b", ">", ">\n a\n\n a", "|+\n a"),
)
LINES = st.tuples(
    st.sampled_from(("", "", "", "  ", "  ", " ", "    ", "\n", "# a\n", " # a\n", "        \n")),
    st.sampled_from(("name: ", "name: ", "a.b-c:  ", "true: ", "- ", "a:\n  - ", "a:\n- ", "a:\n  b: ", "a:", "")),
    st.sampled_from(SIMPLE_VALUES * 4 + OTHER_VALUES),
    st.sampled_from(("\n", "\n", "\r\n", " \n")),
).map("".join)


def scan_and_compare(text):
    source = Source("SKILL.md", "SKILL.md", f"---\n{text}---\n".encode())
    start, end = 4, len(source.data) - 4
    if root := yaml.scan_simple_mapping(source, start, end):
        assert yaml._parse_events(source, start, end) == (root, [])
    return root


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("value", SIMPLE_VALUES)
def test_a_simple_value_needs_no_parser(value, newline):
    text = f"a: {value}\nb:\n  c: {value}\n  d:\n  - {value}\n\n# note\ne:\n  - {value}\n"
    assert scan_and_compare(text.replace("\n", newline))


@pytest.mark.parametrize("value", OTHER_VALUES)
def test_any_other_value_is_left_to_the_parser(value):
    assert scan_and_compare(f"a: {value}\nb: c\n") is None


@configure_fuzzing(500)
@given(st.lists(LINES, max_size=4))
def test_a_scanned_mapping_equals_the_parsed_mapping(lines):
    scan_and_compare("".join(lines))
