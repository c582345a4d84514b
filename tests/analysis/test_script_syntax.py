"""Empty blocks in shell scripts, and scripts whose syntax is not checked."""

import pytest


def audit_script(workspace, name, content):
    workspace.write_skill()
    workspace.write(f"bread-plan/scripts/{name}", content)
    return workspace.audit("--select", "R-23/script-syntax")


@pytest.mark.parametrize("line_ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("content", "expected_line", "keyword"),
    [
        ("if true; then\n  # mix\nfi\n", 1, "then"),
        ("if true; then\nelif false; then mix; fi\n", 1, "then"),
        ("if true; then\n  mix\nelse\nfi", 3, "else"),
        ("for loaf in a b\ndo\n\ndone < list\n", 2, "do"),
    ],
)
def test_an_empty_shell_block_is_an_error(workspace, content, expected_line, keyword, line_ending):
    [finding] = audit_script(workspace, "mix.sh", content.replace("\n", line_ending))["findings"]
    assert (finding["severity"], finding["line"]) == ("error", expected_line)
    assert finding["message"].endswith(f"expected a command after `{keyword}`")


@pytest.mark.parametrize(
    "content",
    [
        "if true; then :; fi\n",
        "if true; then\n  find .\nelse\n  done_count=1\nfi\n",
        "keywords=(if then else fi do done)\n",
        "keywords=(while do if then else fi done)\n",
        "for word in then fi; do echo do done; done\n",
        "if cat <<END; then\nfi\nEND\n  mix\nfi\n",
        "#!/bin/zsh\nif true; then\nfi\n",
    ],
)
def test_a_valid_shell_block_is_not_reported(workspace, content):
    assert audit_script(workspace, "mix.sh", content)["findings"] == []


@pytest.mark.parametrize(
    ("name", "content", "is_listed"),
    [
        ("mix", "#!/usr/bin/env python3\ndef (:\n", True),
        ("mix.ps1", "mix\n", True),
        ("mix.rb", "mix\n", True),
        ("mix.txt", "1\n", False),
    ],
)
def test_an_unsupported_script_is_listed_as_not_checked(workspace, name, content, is_listed):
    paths = [entry["path"] for entry in audit_script(workspace, name, content)["not_checked"]]
    assert paths == ([f"bread-plan/scripts/{name}"] if is_listed else [])
