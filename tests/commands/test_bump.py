"""`bump` increments the version in every location, and keeps the style of the changelog."""

import json
import re

import pytest
from helpers import DESCRIPTION, build_skill_text

METADATA_VERSION = "metadata:\n  version: 1.2.3\n"
CHANGELOG = "rye/references/changelog.md"
BODY = "# Rye\n\nSee [the history](references/changelog.md).\n"


def run_bump(workspace, *options, level="minor", message="Add spelt"):
    return workspace.run("bump", "rye", level, "--message", message, *options)


def read_with_masked_date(workspace, path):
    """Return the text of `path`, with each date outside 2020, the year of the fixtures, replaced by DATE."""
    return re.sub(r"(?!2020)\d{4}-\d\d-\d\d", "DATE", (workspace.root / path).read_bytes().decode())


@pytest.mark.parametrize(("level", "new_version"), [("major", "2.0.0"), ("minor", "1.3.0"), ("patch", "1.2.4")])
def test_bump_increments_the_level_and_creates_a_changelog(workspace, level, new_version):
    workspace.write_skill("rye", fields=METADATA_VERSION)
    result = run_bump(workspace, level=level, message="Add\n  spelt")
    assert (result.code, f"from 1.2.3 to {new_version}" in result.out) == (0, True)
    assert read_with_masked_date(workspace, "rye/SKILL.md") == build_skill_text(
        "rye", fields=METADATA_VERSION.replace("1.2.3", new_version)
    )
    assert read_with_masked_date(workspace, CHANGELOG) == f"# Changelog\n\n## [{new_version}] - DATE\n\n- Add spelt\n"
    assert workspace.list_check_ids() == []


@pytest.mark.parametrize(
    ("fields", "meta"),
    [
        ("version: 1.2.3\n", None),
        ("version: 'v1.2.3'  # set manually\n", None),
        ('metadata: {version: "1.2.3", author: Ada}\n', None),
        ("", '{"version":"1.2.3"}'),
        ("version: 1.2.3\n" + METADATA_VERSION, '{\n\t"name": "rye",\n\t"version": "1.2.3"\n}\n'),
    ],
)
def test_only_the_version_number_changes_in_each_location(workspace, fields, meta):
    files = {"rye/SKILL.md": build_skill_text("rye", fields=fields), **({"rye/_meta.json": meta} if meta else {})}
    for path, text in files.items():
        workspace.write(path, text)
    result = run_bump(workspace)
    assert result.code == 0, result
    assert {path: read_with_masked_date(workspace, path) for path in files} == {
        p: t.replace("1.2.3", "1.3.0") for p, t in files.items()
    }


STYLES = {
    "bracketed": (
        "## [1.2.3] - 2020-01-02\n\n### Fixed\n\n- Old\n",
        "## [1.3.0] - DATE\n\n### Changed\n\n- Add spelt\n",
    ),
    "parenthesised": ("## 1.2.3 (2020-01-02)\n\n* Old\n", "## 1.3.0 (DATE)\n\n* Add spelt\n"),
    "dateless": ("## [1.2.3]\n- Old\n", "## [1.3.0]\n- Add spelt\n"),
    "v": ("### v1.2.3 - The old title\n\n+ Old", "### v1.3.0\n\n+ Add spelt\n"),
    "bold": ("## **1.2.3** (_2020-01-02_)\n\n- Old\n", "## **1.3.0** (_DATE_)\n\n- Add spelt\n"),
    "linked": ("## [1.2.3](https://example.com/1) (2020-01-02)\n\n- Old\n", "## [1.3.0] (DATE)\n\n- Add spelt\n"),
    "underlined": ("1.2.3\n-----\n\n- Old\n", "1.3.0\n-----\n\n- Add spelt\n"),
    "Chinese": ("## v1.2.3（2020-01-02）\n\n### 修复\n- 旧的\n", "## v1.3.0（DATE）\n\n### 更新\n- Add spelt\n"),
}


@pytest.mark.parametrize(
    ("style", "unreleased_section", "newline"),
    [
        *((style, "", "\n") for style in STYLES),
        ("bracketed", "## [Unreleased]\n\n- Soon\n\n", "\n"),
        *((style, "", "\r\n") for style in ("bracketed", "dateless", "underlined")),
    ],
)
def test_the_new_entry_has_the_style_of_the_latest_entry(workspace, style, unreleased_section, newline):
    old, new = STYLES[style]
    workspace.write_skill("rye", BODY, METADATA_VERSION)
    workspace.write(CHANGELOG, f"# Changelog\n\n{unreleased_section}{old}".replace("\n", newline))
    result = run_bump(workspace)
    assert result.code == 0, result
    assert read_with_masked_date(workspace, CHANGELOG) == f"# Changelog\n\n{unreleased_section}{new}\n{old}".replace(
        "\n", newline
    )


def test_an_empty_changelog_in_the_skill_root_is_used(workspace):
    workspace.write_skill("rye", fields=METADATA_VERSION)
    workspace.write("rye/CHANGELOG.md", "# Changes\n")
    assert run_bump(workspace).code == 0
    assert read_with_masked_date(workspace, "rye/CHANGELOG.md") == "# Changes\n\n## [1.3.0] - DATE\n\n- Add spelt\n"
    assert not (workspace.root / CHANGELOG).exists()


@pytest.mark.parametrize(
    ("fields", "body", "message", "code", "reason"),
    [
        (METADATA_VERSION, "[Gone](gone.md)\n", "Add", 1, "R-23/broken-link"),
        ("metadata:\n  version: [1]\n", "# Rye\n", "Add", 1, "version"),
        ("version: '1.2'\n", "# Rye\n", "Add", 1, "1.2"),
        ("version: 2.0.0\n" + METADATA_VERSION, "# Rye\n", "Add", 1, "2.0.0"),
        (METADATA_VERSION, "# Rye\n", " ", 2, "--message must not be empty"),
        (METADATA_VERSION, "# Rye\n", "Add \udcff", 2, "contains bytes that are invalid"),
    ],
    ids=["finding", "list", "two numbers", "two versions", "no message", "invalid bytes"],
)
def test_a_refused_bump_writes_nothing(workspace, fields, body, message, code, reason):
    workspace.write_skill("rye", body, fields)
    before = workspace.snapshot()
    result = run_bump(workspace, message=message)
    assert (result.code, workspace.snapshot()) == (code, before)
    assert reason in result.out + result.err


def test_a_waived_finding_does_not_block_bump(workspace):
    workspace.write_skill("rye", "# Rye\n\n[Gone](gone.md)\n", METADATA_VERSION)
    [id] = [finding["id"] for finding in workspace.audit()["findings"] if finding["check"] == "R-23/broken-link"]
    assert workspace.run("waive", id, "--category", "accepted", "--reason", "The build writes this file.").code == 0
    assert run_bump(workspace).code == 0
    assert "version: 1.3.0" in read_with_masked_date(workspace, "rye/SKILL.md")


def test_a_dry_run_writes_nothing_and_one_undo_restores_every_file(workspace):
    workspace.write_skill("rye", fields=METADATA_VERSION)
    workspace.write("rye/_meta.json", '{"version": "1.2.3"}\n')
    before = workspace.snapshot()
    result = run_bump(workspace, "--dry-run")
    assert (result.code, workspace.snapshot()) == (0, before)
    assert {"+  version: 1.3.0", '+{"version": "1.3.0"}', "+- Add spelt"} <= set(result.out.splitlines())
    assert not (workspace.root / ".standardization").exists()
    assert (run_bump(workspace).code, workspace.run("undo").code, workspace.snapshot()) == (0, 0, before)


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_a_baseline_entry_does_not_count(workspace, options):
    workspace.write_skill("rye", "# Rye\n\n[Gone](gone.md)\n", METADATA_VERSION)
    [finding] = workspace.audit()["findings"]
    assert (workspace.run("baseline").code, workspace.run("audit").code) == (0, 0)
    before = workspace.snapshot()
    result = run_bump(workspace, *options)
    assert (result.code, workspace.snapshot()) == (1, before)
    assert "R-23/broken-link" in result.out and "Baseline entries do not count" in result.err
    assert "--fail-on" not in result.out
    assert workspace.run("waive", finding["id"], "--category", "accepted", "--reason", "Generated.").code == 0
    assert run_bump(workspace, *options).code == 0


@pytest.mark.parametrize(("level", "version"), [("major", "1.0.0"), ("minor", "0.1.0"), ("patch", "0.0.1")])
def test_bump_sets_the_first_version_of_a_new_skill(workspace, level, version):
    assert workspace.run("new", "rye", "--description", DESCRIPTION).code == 0
    result = run_bump(workspace, "--category", "added", level=level)
    assert (result.code, f"first version, {version}" in result.out) == (0, True)
    assert f'\nmetadata:\n  version: "{version}"\n---\n' in read_with_masked_date(workspace, "rye/SKILL.md")
    assert read_with_masked_date(workspace, CHANGELOG).endswith(f"[{version}] - DATE\n\n### Added\n\n- Add spelt\n")
    assert workspace.list_check_ids() == []


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("fields", "expected_fields"),
    [
        ("", 'metadata:\n  version: "0.1.0"\n'),
        ("metadata:\n    author: Ada\n", 'metadata:\n    author: Ada\n    version: "0.1.0"\n'),
        ("metadata: {author: Ada}\n", 'metadata: {version: "0.1.0", author: Ada}\n'),
        ("metadata: {}\n", 'metadata: {version: "0.1.0"}\n'),
        ("metadata:\n  version: ''\n", "metadata:\n  version: '0.1.0'\n"),
    ],
)
def test_the_first_version_is_added_under_metadata(workspace, fields, expected_fields, newline):
    workspace.write("rye/SKILL.md", build_skill_text("rye", fields=fields).replace("\n", newline))
    result = run_bump(workspace)
    assert result.code == 0, result
    expected_text = build_skill_text("rye", fields=expected_fields).replace("\n", newline)
    assert read_with_masked_date(workspace, "rye/SKILL.md") == expected_text


def test_the_first_version_continues_the_changelog(workspace):
    workspace.write_skill("rye", BODY)
    workspace.write(CHANGELOG, "## 2.4.1\n\n- Old\n")
    assert "first version, 2.5.0" in run_bump(workspace).out


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("category", "old_entries", "expected_body"),
    [
        ("fixed", "- Old\n", "### Fixed\n\n- Add spelt\n"),
        ("fixed", "- 旧的条目\n", "### 修复\n\n- Add spelt\n"),
        ("security", "### 新增\n- 旧的\n", "### 安全\n- Add spelt\n"),
        ("fixed", "### Added\n- 增加了很多中文内容\n", "### Fixed\n- Add spelt\n"),
        ("fixed", "### 新增\n- 旧的\n\n## 1.0.0\n\n### 修正\n- 旧的\n", "### 修正\n- Add spelt\n"),
        ("fixed", "### ✨ Features\n\n* Old\n\n### 🐛 Bug Fixes\n\n* Old\n", "### 🐛 Bug Fixes\n\n* Add spelt\n"),
        ("removed", "**✨ Added:**\n\n- Old\n", "**Removed:**\n\n- Add spelt\n"),
        ("fixed", "- **新增**：旧的\n", "- **修复**：Add spelt\n"),
        ("fixed", "- feat: Old\n- fix: Old\n", "- fix: Add spelt\n"),
        (None, "- Old\n\n---\n\n## 1.0.0\n\n- Older\n", "- Add spelt\n\n---\n"),
        (None, "- Old\n\n***\n", "- Add spelt\n\n***\n"),
        (None, "- Old\n\n## 1.1.0\n\n- Old\n\n---\n\n## 1.0.0\n\n- Old\n", "- Add spelt\n\n---\n"),
        (None, "- Old\n\n---\n\nA footer.\n", "- Add spelt\n"),
    ],
)
def test_the_category_and_separator_follow_the_changelog(workspace, category, old_entries, expected_body, newline):
    workspace.write_skill("rye", BODY, METADATA_VERSION)
    workspace.write(CHANGELOG, f"## 1.2.3\n\n{old_entries}".replace("\n", newline))
    result = run_bump(workspace, *(["--category", category] if category else []))
    assert result.code == 0, result
    expected_text = f"## 1.3.0\n\n{expected_body}\n## 1.2.3\n\n{old_entries}".replace("\n", newline)
    assert read_with_masked_date(workspace, CHANGELOG) == expected_text


PLUGIN = "plugins/bread/.claude-plugin/plugin.json"
MARKETPLACE = ".claude-plugin/marketplace.json"
PLUGIN_SKILL = "plugins/bread/skills/rye"


def write_plugin(workspace, version="1.2.3", fields=METADATA_VERSION):
    workspace.write_skill(PLUGIN_SKILL, fields=fields)
    workspace.write(PLUGIN, json.dumps({"name": "bread", "version": version}))


def write_marketplace(workspace, *entries):
    workspace.write(MARKETPLACE, json.dumps({"name": "bakery", "owner": {"name": "Ada"}, "plugins": entries}))


def bump_plugin_skill(workspace):
    result = workspace.run("bump", PLUGIN_SKILL, "minor", "--message", "Add spelt")
    assert result.code == 0, result
    return result


def read_json(workspace, path):
    return json.loads((workspace.root / path).read_bytes())


def test_only_the_version_changes_in_each_manifest_of_a_single_skill_plugin(workspace):
    write_plugin(workspace)
    locations = [f".{host}-plugin/plugin.json" for host in ("claude", "codex", "cursor")] + ["gemini-extension.json"]
    template = '\ufeff{\r\n\t"name" : "bread",\r\n\t"description": "\\u9762包 1.2.3",\r\n\t"version":"VERSION"\r\n}'
    for location in locations:
        workspace.write(f"plugins/bread/{location}", template.replace("VERSION", "1.2.3"))
    sources = {"bread": "./plugins/bread", "cake": "./plugins/cake"}
    write_marketplace(
        workspace, *({"name": name, "source": path, "version": "1.2.3"} for name, path in sources.items())
    )
    before = workspace.snapshot()
    assert f"{MARKETPLACE}: 1.2.3 to 1.3.0" in bump_plugin_skill(workspace).out
    for location in locations:
        assert read_with_masked_date(workspace, f"plugins/bread/{location}") == template.replace("VERSION", "1.3.0")
    assert [entry["version"] for entry in read_json(workspace, MARKETPLACE)["plugins"]] == ["1.3.0", "1.2.3"]
    assert (workspace.run("undo").code, workspace.snapshot()) == (0, before)


@pytest.mark.parametrize(
    ("fields", "plugin_version", "expected_skill_version", "expected_plugin_version"),
    [
        ("", "2.3.4", "2.4.0", "2.4.0"),
        (METADATA_VERSION, "v1.0.0", "1.3.0", "v1.3.0"),
        (METADATA_VERSION, "10.0.0", "1.3.0", "10.1.0"),
        (METADATA_VERSION, "2.0.0-beta", "1.3.0", "2.0.0-beta"),
    ],
)
def test_a_plugin_version_never_decreases(
    workspace, fields, plugin_version, expected_skill_version, expected_plugin_version
):
    write_plugin(workspace, plugin_version, fields)
    assert PLUGIN in bump_plugin_skill(workspace).out
    assert expected_skill_version in read_with_masked_date(workspace, f"{PLUGIN_SKILL}/SKILL.md")
    assert read_json(workspace, PLUGIN)["version"] == expected_plugin_version


@pytest.mark.parametrize(
    ("other_skill", "expected_version"),
    [("skills/oat", "1.2.3"), ("skills/grains/oat", "1.2.3"), (".claude/skills/oat", "1.3.0")],
)
def test_a_plugin_with_a_second_skill_is_unchanged(workspace, other_skill, expected_version):
    write_plugin(workspace)
    workspace.write_skill(f"plugins/bread/{other_skill}")
    bump_plugin_skill(workspace)
    assert read_json(workspace, PLUGIN)["version"] == expected_version


def test_entries_that_share_a_root_are_separate_plugins(workspace):
    workspace.write_skill(PLUGIN_SKILL, fields=METADATA_VERSION)
    workspace.write_skill("plugins/bread/skills/oat")
    entry = {"source": "./plugins/bread", "version": "1.2.3", "strict": False}
    write_marketplace(workspace, *({"name": name, "skills": [f"./skills/{name}"], **entry} for name in ("oat", "rye")))
    bump_plugin_skill(workspace)
    assert [entry["version"] for entry in read_json(workspace, MARKETPLACE)["plugins"]] == ["1.2.3", "1.3.0"]


def test_a_symlinked_manifest_is_updated_through_its_target(workspace):
    write_plugin(workspace)
    symlink = workspace.root / "plugins/bread/gemini-extension.json"
    symlink.symlink_to(".claude-plugin/plugin.json")
    assert bump_plugin_skill(workspace).out.count("Plugin version") == 1
    assert (symlink.is_symlink(), read_json(workspace, symlink)["version"]) == (True, "1.3.0")


def test_an_unparsable_manifest_is_reported(workspace):
    write_plugin(workspace)
    workspace.write(PLUGIN, "{")
    assert f"Check the version in {PLUGIN} manually" in bump_plugin_skill(workspace).out
