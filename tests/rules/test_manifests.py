"""Manifest discovery, bad input, `--host`, the cache and `--staged`. The rule pages have each check's examples."""

import json

import pytest
from helpers import build_fence, run_with_limits

PLUGIN = ".claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
BAD_CONTENTS = {
    "empty": (b"", "not valid JSON"),
    "truncated": (b'{"name": "te', "unterminated string"),
    "array": (b"[]", "not a JSON object"),
    "block comment": (b'/* a */ {"name": "tea"}', "comments are not allowed"),
    "constant": (b'{"name": "tea", "a": NaN}', "`NaN`"),
    "UTF-16": ('{"name": "tea"}'.encode("utf-16"), "not UTF-8"),
    "UTF-16 without a BOM": ('{"name": "tea"}'.encode("utf-16-le"), "not UTF-8"),
    "BOM": (b'\xef\xbb\xbf{"name": "tea"}', "byte order mark"),
    "large": (b'{"name": "' + b"a" * 1_000_000 + b'"}', "limit of 1,000,000 bytes"),
    "huge": (b" " * 6_000_000, "limit of 5,000,000 bytes"),
    "deep": (b'{"a":' * 100_000 + b"1" + b"}" * 100_000, "limit of 40 levels"),
    "unpaired surrogate": (b'{"name": "tea", "skills": "./\\ud800\\u0000"}', "does not exist"),
    "absolute path": (b'{"name": "tea", "skills": "/skills"}', "outside the plugin"),
}


def write_marketplace(workspace, *entries):
    workspace.write(MARKETPLACE, json.dumps({"name": "teas", "owner": {"name": "Tea House"}, "plugins": entries}))


def list_messages(workspace):
    return [finding["message"] for finding in workspace.audit()["findings"]]


@pytest.mark.parametrize(
    ("path", "content", "is_recognized"),
    [
        (".codex-plugin/plugin.json", "{", True),
        (".cursor-plugin/marketplace.json", "{", True),
        (".agents/plugins/api_marketplace.json", "{", True),
        (".github/plugin/plugin.json", "{", True),
        (".plugin/marketplace.json", "{", True),
        ("tea/gemini-extension.json", "{", True),
        ("plugin.json", "{", True),
        ("tea/plugin.json", '{"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}', True),
        ("marketplace.json", '{"owner": {}, "plugins": [{"source": "./"}]}', True),
        ("panel/plugin.json", '{"name": "panel"}', False),
        (".other-plugin/plugin.json", "{", False),
        ("marketplace.json", '{"products": []}', False),
        ("hooks/hooks.json", "{", False),
    ],
)
def test_only_the_manifests_of_hosts_are_audited(workspace, path, content, is_recognized):
    workspace.write_skill("skills/green")
    workspace.write(path, content)
    assert [manifest["path"] for manifest in workspace.audit()["manifests"]] == [path] * is_recognized


@pytest.mark.parametrize("name", BAD_CONTENTS)
def test_bad_content_gives_one_finding_that_names_the_cause(workspace, name):
    content, cause = BAD_CONTENTS[name]
    workspace.write(PLUGIN, content)
    (message,) = list_messages(workspace)
    assert cause in message


@pytest.mark.parametrize("value", [None, 1, True, "", [], [[]], [None], {}, {"source": []}, {"source": "local"}])
def test_no_check_fails_on_a_value_of_any_type(workspace, value):
    keys = "name", "source", "skills", "version", "description", "strict", "hooks", "metadata", "owner", "interface"
    entry = dict.fromkeys(keys, value)
    workspace.write_skill("skills/hot/green")
    workspace.write(PLUGIN, json.dumps(entry))
    workspace.write(MARKETPLACE, json.dumps({**entry, "plugins": [value, entry, {**entry, "source": "./"}]}))
    workspace.write(".agents/plugins/marketplace.json", json.dumps({"plugins": value}))
    workspace.write("hooks/hooks.json", json.dumps({"hooks": {"Stop": value}}))
    assert "R-01/manifest-invalid" in workspace.list_check_ids()


def test_a_manifest_with_many_defects_is_audited_within_the_cpu_limit(workspace):
    workspace.write(PLUGIN, json.dumps({"name": "tea", "skills": [f"./skills/{index}" for index in range(10_000)]}))
    assert "exceeds the limit of 500" in run_with_limits("audit", "--format", "concise").out


@pytest.mark.parametrize(("target", "cause"), [("missing.json", "does not exist"), ("../../a.json", "outside the")])
def test_a_symlinked_manifest_is_read_only_inside_the_project(workspace, target, cause):
    workspace.write_skill("skills/green")
    workspace.write("../a.json", "{")
    (workspace.root / ".claude-plugin").mkdir()
    (workspace.root / PLUGIN).symlink_to(target)
    workspace.commit()
    (message,) = list_messages(workspace)
    assert cause in message


@pytest.mark.parametrize("source", ["./../outside", "./link"])
def test_a_source_outside_the_project_is_not_read(workspace, source):
    workspace.write(f"../outside/{PLUGIN}", '{"name": "tea", "version": "2.0.0"}')
    (workspace.root / "link").symlink_to("../outside")
    write_marketplace(workspace, {"name": "tea", "source": source, "version": "1.0.0"})
    workspace.commit()
    (message,) = list_messages(workspace)
    assert "outside the" in message


@pytest.mark.parametrize(
    ("path", "host", "expected_severity"),
    [
        (PLUGIN, "claude-code", "error"),
        (PLUGIN, "gemini", "note"),
        (".codex-plugin/plugin.json", "codex", "error"),
        (".codex-plugin/plugin.json", "claude-code", "note"),
        (".cursor-plugin/plugin.json", "cursor", "warning"),
        (".cursor-plugin/plugin.json", "claude-code", "note"),
        (".plugin/plugin.json", "copilot", "error"),
        ("gemini-extension.json", "gemini", "error"),
    ],
)
def test_the_severity_follows_the_targeted_host(workspace, path, host, expected_severity):
    content = {"version": "1.0.0"} if path.startswith(".cursor") else {"name": 1, "version": "1.0.0"}
    workspace.write(path, json.dumps(content))
    assert [finding["severity"] for finding in workspace.audit("--host", host)["findings"]] == [expected_severity]


@pytest.mark.parametrize(("directory", "host"), [(".claude", "claude-code"), (".gemini", "gemini")])
def test_an_undiscovered_skill_is_an_error_only_for_its_host(workspace, directory, host):
    workspace.write_skill(f"{directory}/skills/hot/green")
    for targeted_host, expected_severity in ((host, "error"), ("codex", "note")):
        (finding,) = workspace.audit("--host", targeted_host)["findings"]
        assert finding["severity"] == expected_severity


def test_a_marketplace_entry_makes_a_plugin_root_even_after_a_cached_audit(workspace):
    workspace.write_skill("tea/skills/green", build_fence("python ${CLAUDE_PLUGIN_ROOT}/scripts/brew.py"))
    workspace.write("tea/hooks/hooks.json", "{}")
    write_marketplace(workspace)
    assert workspace.list_check_ids() == []
    write_marketplace(workspace, {"name": "tea", "source": "./tea"})
    paths = [finding["path"] for finding in workspace.audit()["findings"] if finding["severity"] != "note"]
    assert sorted(paths) == ["tea/hooks/hooks.json", "tea/skills/green/SKILL.md"]


def test_a_staged_entry_version_selects_the_plugin_manifest(workspace):
    workspace.write(f"tea/{PLUGIN}", '{"name": "tea", "version": "1.0.0"}')
    write_marketplace(workspace, {"name": "tea", "source": "./tea", "version": "1.0.0"})
    workspace.commit()
    write_marketplace(workspace, {"name": "tea", "source": "./tea", "version": "1.1.0"})
    workspace.run_git("add", "-A")
    assert workspace.list_check_ids("--staged") == ["R-10/manifest-version"]


def test_an_unchanged_version_is_an_error_under_the_contract(workspace):
    workspace.write_skill(fields="version: 1.0.0\n")
    workspace.commit()
    workspace.write("bread-plan/notes.txt", "Knead.")
    workspace.run_git("add", "-A")
    options = "--staged", "--select", "R-10/version-regressed"
    assert workspace.list_check_ids(*options) == []
    assert workspace.list_check_ids(*options, "--profile", "contract") == ["R-10/version-regressed"]
