"""Sorting every permutation of four sections, with and without a final newline."""

from itertools import permutations

import pytest
from helpers import build_skill_text

SECTIONS = [
    "## Constraints\n\n- No rye.",
    "## 触发条件\n\n烤面包。  \n\n## 第一步 烤箱\n\nGas.",
    "## Workflow\n\n```sh\n## knead\n```",
    "## Limitations\n\n| Loaves |\n|---|\n| 2 |",
]


@pytest.mark.parametrize(("newline", "suffix"), [("\n", ""), ("\r\n", ""), ("\n", "\n\n")])
def test_every_order_is_sorted_with_no_byte_lost(newline, suffix, workspace):
    def build_entry(number, parts):
        return build_skill_text(f"loaf-{number}", "\n\n".join(parts) + suffix).replace("\n", newline).encode()

    paths = [
        workspace.write(f"loaf-{n}/SKILL.md", build_entry(n, parts)) for n, parts in enumerate(permutations(SECTIONS))
    ]
    # Of the 24 orders, 9 need one section moved, 13 need two and 1 needs three.
    assert len(workspace.list_check_ids("--select", "R-25/section-order")) == 9 + 13 * 2 + 3
    workspace.run("fix", "--unsafe", "--select", "R-25/section-order")
    assert [path.read_bytes() for path in paths] == [build_entry(n, SECTIONS) for n in range(24)]
