"""The examples on the pages under rules/ match the fixers."""

import pytest
from pages import FIX_KINDS, encode, load_examples
from system_support import get_stored_mode

from skill_standardization.rules.registry import list_builtin_checks

EXAMPLES = load_examples(FIX_KINDS)


def build_expected_tree(example, before, newline):
    tree = dict(before)
    for fence in example.list_fences("fixed"):
        attributes, path = fence.attributes, fence.attributes["fixed"]
        _, mode = tree.pop(attributes.get("from", path), (None, get_stored_mode(0o644)))
        tree[path] = encode(fence, newline), 0o755 if "executable" in attributes else mode
    return tree


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_example_is_fixed_as_documented(example, newline, workspace):
    example.write(workspace.root, newline)
    before, selection = workspace.snapshot(), ["--select", example.check, *example.options]
    assert workspace.audit(*selection)["findings"], "the example must have the defect"
    assert bool(example.list_fences("fixed")) == (example.kind == "Fixes")

    for _ in range(2):  # the second run changes nothing
        assert workspace.run(*example.arguments).code in (0, 1)
        assert workspace.snapshot() == build_expected_tree(example, before, newline)

    assert workspace.run("undo").code == (0 if example.kind == "Fixes" else 2)
    assert workspace.snapshot() == before


@pytest.mark.parametrize("check", list_builtin_checks(), ids=lambda check: check.id)
def test_each_fixer_has_an_example(check):
    assert any(example.check == check.id and example.kind == "Fixes" for example in EXAMPLES) == bool(check.fixer)
