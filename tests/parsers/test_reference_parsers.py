"""Our own parsers agree with a reference implementation on generated input."""

import json
import shutil
import subprocess

import pytest
from fuzzing import configure_fuzzing, iter_samples
from helpers import disable_prefilters
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import InvalidRequirement, Requirement

from skill_standardization.parsers import yaml
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.json_document import JsonDocument
from skill_standardization.parsers.requirements import iter_invalid_requirements
from skill_standardization.parsers.shell import read_commands
from skill_standardization.parsers.shell_structure import find_imbalance
from skill_standardization.parsers.simple_commands import split_simple_commands
from skill_standardization.parsers.source import Source

JSON_TEXT = st.text('a茶"\\{}[],: \n\0', max_size=4)
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | JSON_TEXT,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(JSON_TEXT, values, max_size=3),
)
JSON_TOKENS = '{¦}¦}¦}¦[¦]¦"a":¦"a":¦"茶":¦"\\ud800"¦"\\u0061":¦1¦1e999¦,¦ ¦\r\n¦//¦NaN¦null¦"¦\\¦\ufeff¦\0¦{}¦[]'
YAML_TOKENS = (
    "\na: ¦\nb: ¦\nc:¦\n  d: ¦\n  e:¦\n- ¦\n  - ¦\n    ¦\n  ¦\r\n¦\n¦ ¦x¦x¦1"
    "¦茶¦'y'¦\"z\"¦[¦]¦[x]¦,¦:¦#¦-¦>¦|¦\n# c¦...¦=¦<<¦~"
)
SHELL_TOKENS = (
    "python ¦a.py¦a¦ ¦ ¦ ¦\n¦\n¦--x¦-¦=¦'c'¦''¦\"\"¦$A¦${B}¦${B:-x}¦\"$A\"¦/¦1¦2>¦>¦ > ¦ >> ¦#¦~¦*¦:¦@¦+¦,¦.¦_¦X=1 "
    '¦ \\\n  ¦ && ¦ || ¦ | ¦export ¦time ¦test ¦"茶"¦\t¦\r\n'
)
SCRIPT_TOKENS = (
    "a¦a ¦ ¦\n¦\n¦; ¦if a; then b; fi¦if a; then ¦; fi¦for a in b; do ¦; done"
    "¦case a in ¦b) ¦;; ¦esac¦{ ¦; }¦(¦)¦$(¦${a¦}"
    "¦\"¦'¦\\¦#¦ # ¦<<A¦\nA\n¦[[ a =~ ¦ ]]¦f() ¦x=(¦$((1¦))¦ fi¦ done¦ if¦|¦>¦$#¦ <(a) "
)
REQUIREMENT_TOKENS = "tea¦a¦1¦1.0¦.¦-¦_¦ ¦==¦=¦>=¦<¦~=¦!=¦,¦[x]¦*¦茶¦==1¦>=2.0"
MARKDOWN_LINES = (
    "¦¦¦¦¦text¦`a` *b*¦# A¦## B¦### C¦---¦===¦- a¦1. a¦  a¦    a"
    "¦\ta¦> a¦>¦**a**¦```¦```¦```sh¦  ```¦   ```sh¦    ```¦> ```"
    "¦- ```¦~~~¦````¦| a |¦|-|¦<div>¦<example>¦</example>¦<!--¦-->¦<!-- a -->¦<pre>¦</pre>¦[a]¦[a]: b¦[^a]: b¦[^a]¦茶¦ "
)


def build_source(text):
    return Source("a", "a", text.encode())


def iter_json_nodes(node):
    for child in node.iter_children():
        yield child
        yield from iter_json_nodes(child)


def compare_with_json(text):
    document = JsonDocument(source := build_source(text))
    try:
        expected = json.loads(text.removeprefix("\ufeff"), parse_constant=int)
    except ValueError:
        assert document.error and document.values == {}
        return False
    assert (document.error, document.values) == (None, expected)
    for node in iter_json_nodes(document.root):
        assert json.loads(source.data[node.span.start : node.span.end]) == node.value
        if isinstance(node.path[-1], str):
            assert json.loads(source.data[node.key_span.start : node.key_span.end]) == node.path[-1]
    return True


@configure_fuzzing(50)
@given(st.dictionaries(JSON_TEXT, JSON_VALUES), st.sampled_from([None, 0, "\t"]), st.booleans())
def test_json_spans_contain_their_values(values, indent, is_ascii):
    assert compare_with_json(json.dumps(values, indent=indent, ensure_ascii=is_ascii))


def test_json_is_accepted_only_if_the_standard_library_accepts_it():
    assert sum(compare_with_json(f'{{"a":{text}}}') for text in iter_samples(JSON_TOKENS, 5000, 6)) > 100


def test_a_scanned_yaml_mapping_equals_the_parsed_mapping():
    sources = (build_source(f"k: {text}\n") for text in iter_samples(YAML_TOKENS, 10_000, 8))
    scanned = [(source, root) for source in sources if (root := yaml.scan_simple_mapping(source, 0, len(source.data)))]
    for source, root in scanned:
        assert yaml._parse_events(source, 0, len(source.data)) == (root, []), source.data
    assert len(scanned) > 500


def test_simple_commands_equal_those_of_tree_sitter():
    snippets = filter(split_simple_commands, map(str.encode, iter_samples(SHELL_TOKENS, 10_000)))
    actual = {snippet: list(read_commands(snippet)) for snippet in snippets}
    with disable_prefilters():
        assert [snippet for snippet in actual if list(read_commands(snippet)) != actual[snippet]] == []
    assert len(actual) > 500


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is the reference")
def test_bash_rejects_each_script_with_an_imbalance():
    scripts = {text for text in iter_samples(SCRIPT_TOKENS, 400, 6) if find_imbalance(f"{text}\n".encode())}
    # `-n` only parses. It reports an error inside `[[ ]]` without setting the exit code.
    results = {
        text: subprocess.run(["bash", "-n"], input=f"{text}\n".encode(), capture_output=True) for text in scripts
    }
    accepted = [text for text, result in results.items() if not (result.returncode or result.stderr)]
    # tree-sitter confirms a missing closer, but cannot confirm a closer without an opener.
    assert [text for text in accepted if find_imbalance(f"{text}\n".encode()).expected is None] == []
    assert len(scripts) > 100


@pytest.mark.parametrize("script", [b"diff <(ls) done\n", b"tee >(cat) fi\n", b"> done\n", b"if a; then\n>fi\nfi\n"])
def test_a_keyword_that_names_a_file_is_no_imbalance(script):
    assert find_imbalance(script) is None


def is_requirement(text):
    try:
        Requirement(text)
    except InvalidRequirement:
        return False
    return True


def test_a_requirement_is_reported_only_if_packaging_rejects_it():
    for text in iter_samples(REQUIREMENT_TOKENS, 3000, 5):
        source = build_source(f"tea{text}\r\n")
        problems = list(iter_invalid_requirements(source, 0, len(source.data)))
        if " -" not in text:  # an option of pip
            assert bool(problems) != is_requirement(f"tea{text}"), text
        assert all(is_requirement(correction) for _, correction in problems if correction)


def describe_ancestry(node):
    return [(node.kind, node.start, node.end, node.text), *describe_ancestry(node.parent)] if node.parent else []


def iter_markdown_samples(newline):
    return (f"{text}{newline}".encode() for text in iter_samples(MARKDOWN_LINES, 3000, 9, newline))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_block_parse_equals_the_full_parse(newline):
    def describe_offset(tree, offset):
        return describe_ancestry(tree.find_node(offset)), [node.start for node in tree.list_enclosing_headings(offset)]

    different = []
    for content in iter_markdown_samples(newline):
        document, full_tree = Document("a.md", "a.md", content), Document("a.md", "a.md", content).markdown
        offsets = [offset for offset in range(len(content)) if content[offset] not in b" \t\r\n"]
        if any(describe_offset(document, offset) != describe_offset(full_tree, offset) for offset in offsets):
            different.append(content)
    assert sorted(different, key=len) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_isolated_fences_are_the_code_blocks_of_commonmark(newline):
    different = []
    for content in iter_markdown_samples(newline):
        document = Document("a.md", "a.md", content)
        # A pair at an indentation of four can be indented code, or continue a paragraph.
        if document.is_divisible and all(opener.indent < 4 for opener, _ in document.fences.pairs):
            blocks = [node.start for node in document.markdown.nodes if node.is_fenced]
            if blocks != [opener.start for opener, _ in document.fences.pairs]:
                different.append(content)
    assert sorted(different, key=len) == []
