"""Finding and parsing frontmatter."""

import pytest
from fuzzing import (
    YAML,
    configure_fuzzing,
)
from helpers import build_fence
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization.parsers.frontmatter import Frontmatter
from skill_standardization.parsers.source import Source

SKILL = "bread-plan"


def test_frontmatter_in_a_code_block_is_not_parsed_as_the_documents(workspace):
    example = build_fence("---\nname: spelt\n---\n\n# Spelt", "markdown")
    workspace.write_skill(SKILL, "See [the example](references/rye.md#a-skill).")
    workspace.write(f"{SKILL}/references/rye.md", f"# Rye\n\n## A skill\n\n{example}")
    assert workspace.list_check_ids() == []


def test_an_indented_closing_delimiter_is_reported(workspace):
    workspace.write("rye/SKILL.md", "---\nname: rye\ndescription: >\n  Bakes rye.\n  ---\n\n  # Rye\n")
    [finding] = workspace.audit()["findings"]
    assert finding["message"] == "the closing `---` of the frontmatter, on line 5, is indented"


@pytest.mark.parametrize(
    ("content", "check"),
    [
        ("", "R-01/no-frontmatter"),
        ("---\nname: oat\n", "R-01/no-frontmatter"),
        ("---\nname: [oat\n---\n", "R-01/invalid-yaml"),
        ("---\n- oat\n---\n", "R-01/invalid-yaml"),
        ("---\nname: " + "[" * 5000 + "\n---\n", "R-01/invalid-yaml"),
    ],
    ids=["empty", "unclosed", "malformed", "list", "deep"],
)
def test_malformed_frontmatter_is_one_finding(workspace, content, check):
    workspace.write("oat/SKILL.md", content)
    assert workspace.list_check_ids() == [check]


@configure_fuzzing(200)
@given(YAML, st.sampled_from(["{}", "---\n{}\n---\nBody"]))
def test_frontmatter_offsets_are_within_the_file(text, template):
    content = template.format(text).encode()
    frontmatter = Frontmatter(Source("SKILL.md", "SKILL.md", content))
    if block := frontmatter.block:
        assert block.opener < block.start <= block.end < block.body <= len(content)
        assert content[block.opener :][:3] == content[block.end :][:3] == b"---"
        for field in frontmatter.fields.values():
            assert block.start <= field.key.span.start <= field.key.span.end <= block.end


def test_frontmatter_offsets_of_an_example():
    frontmatter = Frontmatter(Source("SKILL.md", "SKILL.md", "---\nname: 茶\ntags: [a]\n---\nBody".encode()))
    assert frontmatter.block == (0, 4, 24, 28)
    key_spans = {name: (field.key.span.start, field.key.span.end) for name, field in frontmatter.fields.items()}
    assert key_spans == {"name": (4, 8), "tags": (14, 18)}
