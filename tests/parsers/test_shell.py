"""Splitting shell snippets into words."""

from fuzzing import SHELL, configure_fuzzing
from hypothesis import given

from skill_standardization.analysis.references.invocations import split_launcher
from skill_standardization.parsers.shell import read_commands


@configure_fuzzing(200)
@given(SHELL)
def test_word_offsets_match_the_word_text(text):
    snippet = text.encode()
    for words, _ in read_commands(snippet):
        split_launcher(words)
        for word in words:
            assert word.text == snippet[word.start : word.end].decode(errors="replace").replace('"', "").replace(
                "'", ""
            )
        assert [word.start for word in words] == sorted(word.start for word in words)


def test_word_offsets_of_an_example():
    commands = read_commands("python a.py '茶 b' | sort".encode())
    assert [[(word.text, word.start, word.end) for word in words] for words, _ in commands] == [
        [("python", 0, 6), ("a.py", 7, 11), ("茶 b", 12, 19)],
        [("sort", 22, 26)],
    ]
