"""Line numbers do not depend on the order of the lookups."""

import random

import pytest

from skill_standardization.parsers.source import Source

CONTENT = "rye\r\n\n黑麦\noat bran\n".encode() * 20
OFFSETS = list(range(len(CONTENT) + 1))


@pytest.mark.parametrize("offsets", [OFFSETS, OFFSETS[::-1], random.Random(0).sample(OFFSETS, len(OFFSETS))])
def test_line_numbers_are_correct_in_any_order(offsets):
    source = Source("rye.md", "rye.md", CONTENT)
    expected_numbers = [CONTENT[:offset].count(b"\n") + 1 for offset in offsets]
    assert [source.get_line_number(offset) for offset in offsets] == expected_numbers
