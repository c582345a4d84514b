"""Selecting checks, and deciding the severity of a finding."""

import pytest


def test_a_check_with_a_configured_severity_runs_in_those_paths(workspace):
    workspace.write_skill(body="This probably works.\n")
    workspace.write_skill("rye", "This probably works.\n")
    workspace.write("skillstd.toml", '[[overrides]]\npaths = ["rye/"]\nseverity = {"R-20/vague-word" = "error"}')
    assert [(finding["path"], finding["severity"]) for finding in workspace.audit()["findings"]] == [
        ("rye/SKILL.md", "error")
    ]


@pytest.mark.parametrize(
    ("fields", "host", "expected_severities"),
    [
        ("allowed-tools: Bash(git:*)\nmetadata: {homepage: https://example.com/?a=b}\n", "codex", []),
        ("argument-hint: [a] [b]\n", "claude-code", ["note"]),
        ("argument-hint: [a] [b]\n", "opencode", ["error"]),
        ('argument-hint: [a] [b]\nlicense: "MIT\n', "claude-code", ["error"]),
        ("effort: 8\n", "claude-code", []),
        ("context: forked\n", "codex", ["note"]),
        ("when_to_use: **Bold**: text\n", "codex", ["note"]),
        ("metadata: tides\n", "codex", ["error"]),
        ("metadata: tides\n", "gemini", ["note"]),
    ],
)
def test_severity_follows_the_targeted_host(workspace, fields, host, expected_severities):
    workspace.write_skill(fields=fields)
    assert [finding["severity"] for finding in workspace.audit("--host", host)["findings"]] == expected_severities
