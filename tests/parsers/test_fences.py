"""Pairing the fences of code blocks."""

import pytest
from fuzzing import (
    MARKDOWN,
    configure_fuzzing,
)
from helpers import build_fence
from hypothesis import given

from skill_standardization.parsers.fences import pair_fences
from skill_standardization.parsers.source import Source

SKILL = "bread-plan"


def test_an_inner_fence_may_have_a_placeholder_for_its_language(workspace):
    workspace.write_skill(
        SKILL, build_fence("## Steps\n\n" + build_fence("mix()", "[language]") + "\nBake.", "markdown")
    )
    assert workspace.list_all_check_ids() == ["R-25/nested-fence"]


def test_an_inner_closing_fence_with_a_zero_width_space_is_a_note(workspace):
    workspace.write_skill(SKILL, "```markdown\n## Steps\n\n```sh\nmix\n```\u200b\n\nBake.\n```\n")
    findings = workspace.audit("--notes")["findings"]
    assert [(finding["check"], finding["severity"]) for finding in findings] == [("R-20/hidden-character", "note")]


@pytest.mark.parametrize(
    ("first_block", "check"),
    [
        pytest.param(
            "```\nmix\n\n### Shape\n" + build_fence("fold", ""), "R-25/unclosed-fence", id="missing closing fence"
        ),
        pytest.param(
            build_fence("### Shape\n" + build_fence("fold", "") + "\nRest.", "markdown"),
            "R-25/nested-fence",
            id="nested",
        ),
    ],
)
def test_the_first_mispaired_fence_is_reported_instead_of_later_ones(first_block, check, workspace):
    later_blocks = "\n### Bake\n" + build_fence("heat", "") + "\n### Cool\n" + build_fence("wait", "") + "\nDone.\n"
    path = workspace.write_skill(SKILL, "# Bread plan\n\n" + first_block + later_blocks)
    line = path.read_text().splitlines().index(first_block.partition("\n")[0]) + 1
    assert [(finding["check"], finding["line"]) for finding in workspace.audit()["findings"]] == [(check, line)]


def test_a_fence_in_a_block_comment_is_code(workspace):
    workspace.write_skill(body=build_fence("/**\n * ```ts\n * mix()\n * ```\n */", "ts"))
    assert workspace.audit()["findings"] == []


@configure_fuzzing(200)
@given(MARKDOWN)
def test_fences_are_paired_in_order(text):
    pairing = pair_fences(Source("a.md", "a.md", text.encode()), 0)
    starts = [fence_line.start for pair in pairing.pairs for fence_line in pair]
    assert starts == sorted(set(starts))
    assert all(closer.matches(opener) and not closer.info for opener, closer in pairing.pairs)


def test_fence_pairs_of_an_example():
    pairing = pair_fences(Source("a.md", "a.md", b"```sh\na\n```\n\n~~~~\n```\n~~~~\n"), 0)
    assert [(opener.start, closer.start) for opener, closer in pairing.pairs] == [(0, 8), (13, 22)]
