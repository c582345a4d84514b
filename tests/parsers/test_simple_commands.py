"""`split_simple_commands` agrees with tree-sitter, or leaves the code to it."""

import random

import pytest
from helpers import disable_prefilters

from skill_standardization.parsers.shell import read_commands
from skill_standardization.parsers.simple_commands import split_simple_commands

WORDS = b"""python a.py --x - = 'c' "" $A ${B} ${B:-x} "$A" "\\n" / 1 # ~ * : @ + , . _ in X=1 X="a" \\""".split()
SEPARATORS = [b" "] * 6 + [b"\n", b"\n", b" \\\n  ", b" # c", b" && ", b" | ", b" > ", b'"a b"', b"export "]


def test_the_ranges_exclude_assignments_redirects_and_comments():
    code = b'# brew\nTEA=green python brew.py \\\n  --name "a b" > log.txt && cat log.txt # done\n'
    commands = [[code[start:end] for start, end in ranges] for ranges in split_simple_commands(code)]
    assert commands == [[b"python", b"brew.py", b"--name", b'"a b"'], [b"cat", b"log.txt"]]


@pytest.mark.parametrize("code", [b"if a\nthen b\nfi", b"a $(b)", b"a <<END\nb\nEND", b'a "b', b"a &&", b"a; b"])
def test_other_syntax_is_not_split(code):
    assert split_simple_commands(code) is None


def test_generated_commands_agree_with_tree_sitter():
    generator = random.Random(0)
    snippets = [b"".join(generator.choices(WORDS + SEPARATORS, k=generator.randint(1, 10))) for _ in range(10_000)]
    snippets = [snippet for snippet in snippets if split_simple_commands(snippet)]
    actual = {snippet: list(read_commands(snippet)) for snippet in snippets}
    with disable_prefilters():
        assert actual == {snippet: list(read_commands(snippet)) for snippet in snippets}
    assert len(actual) > 1000
