"""Manifests and configuration as editors save them: the result of a clean file, or a message that names the cause."""

import json
import re

import pytest

PLUGIN, MARKETPLACE, HOOKS = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", "hooks/hooks.json"
META, SCHEMA, WAIVERS = "skills/rye/_meta.json", "skill.schema.json", ".skillstd-waivers.json"
CONFIG, PYPROJECT, PRE_COMMIT = "skillstd.toml", "pyproject.toml", ".pre-commit-config.yaml"
JSON_FILES = {
    PLUGIN: {"name": "bakery", "version": "1.2.3", "description": "Pain doré 面包"},
    MARKETPLACE: {
        "name": "shop",
        "owner": {"name": "Zoë"},
        "plugins": [{"name": "bakery", "source": "./", "version": "1.2.3"}],
    },
    HOOKS: {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo doré"}]}]}},
    META: {"author": "Zoë", "version": "1.2.3"},
    SCHEMA: {"title": "Zoë", "required": ["license"]},
}
HOUSE_RULE = f'# Zoë\n[[house-rules]]\nid = "fields"\nseverity = "note"\nschema = "{SCHEMA}"\n'
COMMANDS = {
    "audit": ("audit", "--notes", "--format", "concise"),
    "fix": ("fix",),
    "bump": ("bump", "skills/rye", "minor", "--message", "Add spelt"),
    "pack": ("pack", ".", "--dry-run"),
    "init": ("init", "--hook", "--baseline"),
}
ENCODERS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "comment": lambda text: text.replace("{\n", "{\n  // Edited manually.\n", 1).encode(),
    "trailing comma": lambda text: re.sub(r"\n}\s*$", ",\n}\n", text).encode(),
}
CAUSES = {"utf-16": "not UTF-8", "comment": "comments are not allowed", "trailing comma": "trailing comma"}
CASES = [
    (name, variant)
    for name in (*JSON_FILES, WAIVERS, CONFIG, PYPROJECT, PRE_COMMIT)
    for variant in ENCODERS
    if name.endswith(".json") or variant in ("bom", "crlf", "utf-16")
]


def write_project(workspace, config_name):
    """Write a plugin with one waived link, and one note from a house rule."""
    workspace.run_git("init", "-q")
    workspace.write_skill("skills/rye", "# Rye\n\nSee [more](gone.md).\n", "metadata:\n  version: 1.2.3\n")
    for name, values in JSON_FILES.items():
        workspace.write(name, json.dumps(values, indent=2, ensure_ascii=False) + "\n")
    workspace.write(config_name, HOUSE_RULE.replace("[[", "[[tool.skillstd." if config_name == PYPROJECT else "[["))
    workspace.write(PRE_COMMIT, "# Zoë\nrepos:\n  - repo: meta\n    hooks:\n      - id: identity\n")
    assert (
        workspace.run("waive", find_id(workspace), "--category", "accepted", "--reason", "A release adds it.").code == 0
    )


def find_id(workspace):
    return next(item["id"] for item in workspace.audit()["findings"] if item["check"] == "R-23/broken-link")


def run_and_restore(workspace, command, snapshot):
    """Return the exit code, the output and the changed files of `command`, without encoding, sizes and ids."""
    result = workspace.run(*COMMANDS[command])
    changes = {name: entry[0] for name, entry in workspace.snapshot().items() if entry != snapshot.get(name)}
    for name in changes:
        workspace.write(name, snapshot[name][0]) if name in snapshot else (workspace.root / name).unlink()
    output = re.sub(r"(?m)^ *[\d,]+ |[\d,]+ bytes|\b[0-9a-f]{8,}\b|[\d.]+ m?s\b", "", result.out + result.err)
    return result.code, " ".join(output.split()), changes


@pytest.mark.parametrize(("name", "variant"), CASES)
def test_a_variant_gives_the_clean_result_or_its_cause(workspace, name, variant):
    write_project(workspace, PYPROJECT if name == PYPROJECT else CONFIG)
    snapshot, encode = workspace.snapshot(), ENCODERS[variant]
    expected = {command: run_and_restore(workspace, command, snapshot) for command in COMMANDS}
    assert [code for code, _, _ in expected.values()] == [0] * len(COMMANDS), expected
    workspace.write(name, encode(snapshot[name][0].decode()))
    snapshot, unexplained = workspace.snapshot(), {}
    for command, (expected_code, expected_output, expected_changes) in expected.items():
        code, output, changes = run_and_restore(workspace, command, snapshot)
        if name in expected_changes:  # an edit keeps the encoding and the line endings
            expected_changes[name] = encode(expected_changes[name].decode())
        if (
            variant in CAUSES
            and ("house rule `fields`" if name == SCHEMA else name) in output
            and CAUSES[variant] in output
        ):
            assert name not in changes
        elif variant == "bom" and name in (PLUGIN, MARKETPLACE, HOOKS) and command in ("audit", "fix"):
            assert (code, changes, "2 notes" in output) == (0, expected_changes, True)
            assert command == "fix" or "starts with a byte order mark" in output
        elif (code, output, changes) != (expected_code, expected_output, expected_changes):
            unexplained[command] = code, output, sorted(changes)
    assert unexplained == {}
