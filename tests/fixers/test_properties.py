"""Property test of `fix` and `undo` on generated skills whose expected result is known."""

import shutil

from helpers import DESCRIPTION
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from system_support import get_stored_mode

# A line is a string, or a pair of the original text and the expected text after the fix.
STARTS = ["---", ("\ufeff---", "---")]
NAMES = ["name: rye", "name:   'rye'  # kept", ("name: other", "name: rye"), ('name: "Rye" # why', 'name: "rye" # why')]
DESCRIPTIONS = [
    f"description: {DESCRIPTION}",
    f"description: >-\n  {DESCRIPTION}",
    (f"description: Rye: {DESCRIPTION}", f'description: "Rye: {DESCRIPTION}"'),
]
FIELDS = ["# a comment", "license:  'MIT'", ("argument-hint: [file]", 'argument-hint: "[file]"')]
BLOCKS = [
    "# 面包 plan",
    "Two spaces end this line.  \n\tA tab starts this one.",
    "```text\n[kept](references/Guide.md)\n```",
    "| a | b |\n|---|---|\n| é | 🍞 |",
    "```sh\n./scripts/mix.sh\n```",
    ("见 [指南](references/Guide.md)。", "见 [指南](references/guide.md)。"),
    ("- [a](References/guide.md), [b](guide.md)", "- [a](references/guide.md), [b](references/guide.md)"),
]


@st.composite
def generate_entry_files(draw):
    lines = [draw(st.sampled_from(choices)) for choices in (STARTS, NAMES, DESCRIPTIONS)]
    lines += [*draw(st.lists(st.sampled_from(FIELDS), unique=True)), "---"]
    for block in draw(st.lists(st.sampled_from(BLOCKS), min_size=1, max_size=6)):
        lines += ["", block]
    line_endings = st.sampled_from(draw(st.sampled_from([["\n"], ["\r\n"], ["\n", "\r\n"]])))
    terminators = [*(draw(line_endings) for _ in lines[1:]), draw(line_endings | st.just(""))]
    pairs = [(line, line) if isinstance(line, str) else line for line in lines]
    return [
        "".join(
            pair[side].replace("\n", end or "\n") + end for pair, end in zip(pairs, terminators, strict=True)
        ).encode()
        for side in (0, 1)
    ]


@settings(
    derandomize=True,
    database=None,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(contents=generate_entry_files(), mode=st.sampled_from([0o644, 0o600, 0o755]), safe_first=st.booleans())
def test_fixes_are_exact_idempotent_and_reversible(workspace, contents, mode, safe_first):
    for path in workspace.root.iterdir():
        shutil.rmtree(path)
    original, expected = contents
    workspace.write("rye/SKILL.md", original).chmod(mode)
    workspace.write("rye/references/guide.md", "# Guide\r\n").chmod(0o644)
    workspace.write("rye/scripts/mix.sh", "#!/bin/sh\n").chmod(0o644)
    trees = [workspace.snapshot()]
    for options in [[]] * safe_first + [["--unsafe"]]:
        workspace.run("fix", *options)
        if (tree := workspace.snapshot()) != trees[-1]:
            trees.append(tree)
        assert "Nothing was fixed." in workspace.run("fix", *options).out
        assert workspace.snapshot() == tree
    assert trees.pop() == {
        "rye/SKILL.md": (expected, get_stored_mode(mode)),
        "rye/references/guide.md": (b"# Guide\r\n", get_stored_mode(0o644)),
        "rye/scripts/mix.sh": (b"#!/bin/sh\n", get_stored_mode(0o755 if b"mix.sh" in original else 0o644)),
    }
    for tree in reversed(trees):
        assert workspace.run("undo").code == 0
        assert workspace.snapshot() == tree
    assert workspace.run("undo").code == 2
