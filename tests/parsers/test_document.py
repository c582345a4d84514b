"""Parsing a part of a document gives the same nodes as parsing all of it."""

import gc

import pytest

from skill_standardization.parsers.document import Document

TEXTS = {
    "loose list": "- rye\n\n  more `rye`\n\n- spelt\n\n      code\n\n**Note** [a](b.md)\n\n1. mix\n\n2. bake\n",
    "blank line in fence": "Run:\n```sh\nmix\n\nbake\n\n```\n\n```\nrest\n```\n\nDone.\n",
    "fence in item": "1. Run:\n\n   ```sh\n   mix\n\n   bake\n   ```\n\nDone.\n",
    "unindented code in item": "1. Run:\n   ```sh\nmix\n   ```\n\nStill code.\n\nMore code.\n",
    "heading after unindented code": "1. Run:\n   ```sh\nmix\n   ```\n\n# Still code\n",
    "quoted fence in code": "  ```\n> ```\n\n# Still code\n",
    "fence in HTML block": "<details>\n```sh\nmix\n\nbake\n```\n\nStill code.\n",
    "tag line in item": "- rye\n\n<example>\n  still the item\n\nDone.\n",
    "definition": "[rye]\n\nText.\n\n[rye]: rye.md\n",
    "definition in code": "[key]\n\n```ts\n[key]: string\n<script>\n```\n\nDone.\n",
    "comment": "<!--\n\n`rye`\n\n-->\n\nDone.\n",
    "headings": "# A\n\nText.\n\n## B\n\n### C\n#### D\n\nText.\n\nE\n---\n\n### F\n\n## G\n\nText.\n",
}


def describe_ancestry(node):
    return [(node.kind, node.start, node.end, node.text), *describe_ancestry(node.parent)] if node.parent else []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("prefix", ["", "---\nname: rye\n---\n"])
@pytest.mark.parametrize("name", TEXTS)
def test_partial_parse_agrees_with_full_parse(name, prefix, newline):
    content = (prefix + TEXTS[name]).replace("\n", newline).encode()
    full_tree = Document("SKILL.md", "SKILL.md", content).markdown
    for offset in range(len(content)):
        document = Document("SKILL.md", "SKILL.md", content)
        assert describe_ancestry(document.find_node(offset)) == describe_ancestry(full_tree.find_node(offset))
        expected_headings = [heading.text for heading in full_tree.list_enclosing_headings(offset)]
        assert [heading.text for heading in document.list_enclosing_headings(offset)] == expected_headings


def test_parse_section_parses_one_block():
    content = b"# Rye\n\n```ts\n[key]: string\n```\n\nMix `rye`.\n\nBake.\n"
    tree = Document("a.md", "a.md", content).parse_section(content.index(b"Mix"))
    assert content[tree.root.start : tree.root.end] == b"Mix `rye`.\n\n"


def test_block_tree_has_no_reference_cycle():
    document = Document("a.md", "a.md", b"- **rye**\n\nBake.\n")
    node = document.find_node(4)
    assert node.kind == "Strong"
    assert all(node not in value for value in gc.get_referents(node.parent) if isinstance(value, list))
