"""One pass over a file finds every marker."""

import random

from skill_standardization.core.markers import MarkerScan, define_marker

RYE_MARKER = define_marker(b"rye-flour")
FLOUR_MARKER = define_marker(b"flour-bin")
BYTE_MARKER = define_marker(rb"\xff\xfe\x00")


def test_scan_finds_overlapping_markers():
    scan = MarkerScan(b"the rye-flour-bin")
    assert (RYE_MARKER in scan, FLOUR_MARKER in scan, BYTE_MARKER in scan) == (True, True, False)


def test_scan_of_empty_content_finds_nothing():
    assert RYE_MARKER not in MarkerScan(b"")


def test_scan_continues_after_invalid_utf8():
    scan = MarkerScan(b"\xff\xfe\x00" + random.Random(0).randbytes(1_000_000) + b"rye-flour")
    assert BYTE_MARKER in scan
    assert RYE_MARKER in scan


def test_scan_finds_a_marker_that_is_defined_after_its_first_use():
    scan = MarkerScan(b"rye-flour and oat-bran")
    assert RYE_MARKER in scan
    assert define_marker(b"oat-bran") in scan
    assert define_marker(b"oat-milk") not in scan
