"""Whole commands on generated plugins, house rules, imports, git indexes, archives and changelogs."""

import json
import os
import shutil
import zipfile

import pytest
from fuzzing import MARKDOWN, SHELL, YAML, choose_token, configure_fuzzing, generate_text
from helpers import build_fence, disable_prefilters
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization import data
from skill_standardization.filesystem.git_revision import GitFileSystem

PROFILES = st.sampled_from(["portable", "contract"])
LOCATIONS = sorted({path for entry in data.load("manifests")["formats"].values() for path in entry["locations"]})
STRINGS = choose_token(
    "¦.¦./¦./skills¦./skills/tea¦skills/Tea¦./skills/tea/SKILL.md¦..¦../x¦/x¦C:\\x¦./*¦~¦tea¦茶¦\ud800¦\0¦a\nb¦1.2.3"
    "¦v2.0.0¦9.9¦command¦local¦github¦Bash|(¦./hooks/hooks.json¦${CLAUDE_PLUGIN_ROOT}/a.sh¦python ./A.py¦'"
)
MANIFEST_KEYS = choose_token(
    "name¦version¦description¦source¦path¦skills¦agents¦commands¦hooks¦mcpServers¦plugins¦metadata¦pluginRoot¦owner"
    "¦strict¦type¦command¦args¦matcher¦PreToolUse¦interface¦defaultPrompt¦\ud800"
)
SCHEMA_KEYWORDS = choose_token(
    '"type": "string"¦"required": ["a"]¦"items": {"$ref": "#"}¦"enum": [1, [1]]¦"pattern": "^a"¦"pattern": "("'
    '¦"patternProperties": {"a": false}¦"additionalProperties": false¦"propertyNames": {"maxLength": 0}¦"not": {}'
    '¦"multipleOf": 0.5¦"multipleOf": 3¦"maximum": 1¦"uniqueItems": true¦"$ref": "#/x"¦"$id": "a"¦"const": "\\ud800"'
    '¦"$ref": "#/properties/size"¦"$ref": "#/properties"¦"items": false¦"type": 1¦"minimum": NaN'
)
SCALARS = st.sampled_from([None, True, 0, -1, 0.5, [], {}])
FILE_NAMES = choose_token('a.txt¦b/c.txt¦b/d/e.bin¦茶 1.txt¦-x¦f"g¦h\ti¦j\nk¦ l ¦.m¦n*¦o:p¦é')
FILES = st.dictionaries(FILE_NAMES, st.tuples(st.binary(max_size=20), st.booleans()), max_size=5)
IMPORTS = generate_text(
    "import a¦import b.c as d¦from b import c, x¦from b.c import *¦from . import a¦from ..b import c¦from .... import x"
    "¦import 茶¦import yaml¦import B¦try:\n    import x\nexcept ImportError:\n    pass¦def f():\n    from a import f"
    "¦x = 1¦import sys¦sys.path.insert(0, '..')¦sys.path.append('\\0')¦sys.path += [x]¦__all__ = [1]¦import main",
    "\n",
)
SCRIPT_IMPORTS = generate_text(
    "import a from './a.js'¦require('./b')¦import('../..')¦export * from './'¦require('')¦require('\\0')"
    "¦require(`./${a}`)¦import '/x'¦import '@a/b'¦import './茶'",
    "\n",
)
SHELL_IMPORTS = generate_text('source ./a.sh¦. "$(dirname "$0")/../b"¦source¦. \'\'¦. "$A/茶"¦A=${0%/*}¦cd ..', "\n")
CHANGELOG = generate_text(
    "¦¦# Changelog¦## [1.2.3] - 2020-01-02¦## v1.2.2 (2020-01-01)¦### **1.0.0**¦1.2.1\n-----¦## [1.2.0](a.md)"
    "¦## Unreleased¦### Added¦### 修复¦**Fixed**¦- a¦* fix: b¦- **Added**: c¦1. d¦---¦> ## 1.1.0¦```\n## 3.0.0\n```"
    "¦[1.2.3]: a.md¦Text.",
    "\n",
)


def generate_object(values):
    return st.dictionaries(MANIFEST_KEYS, values, max_size=3)


OBJECTS = generate_object(
    st.recursive(STRINGS | SCALARS, lambda values: st.lists(values, max_size=2) | generate_object(values), max_leaves=4)
)


def clear_workspace(workspace):
    for path in workspace.root.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def write_files(workspace, directory, files):
    for name, (content, is_executable) in files.items():
        workspace.write(f"{directory}/{name}", content).chmod(0o755 if is_executable else 0o644)


@configure_fuzzing(15)
@given(PROFILES, st.lists(st.sampled_from(LOCATIONS), max_size=3), OBJECTS, OBJECTS, OBJECTS, STRINGS, STRINGS | SHELL)
def test_no_generated_manifest_crashes_a_command(
    check_failures, workspace, profile, locations, plugin, entry, hook, text, command
):
    clear_workspace(workspace)
    workspace.write("skillstd.toml", f'profile = "{profile}"\n')
    workspace.write_skill("skills/tea", fields="metadata:\n  version: 1.2.3\n")
    hooks = {"PreToolUse": [{"matcher": text, "hooks": [{"type": "command", "command": command} | hook]}]}
    entries = [{"name": "tea", "source": "./"} | entry, {"name": text, "source": text}]
    for path in (".claude-plugin/plugin.json", ".claude-plugin/marketplace.json", "hooks/hooks.json", *locations):
        values = {"hooks": hooks} if "hooks" in path else {"plugins": entries} if "market" in path else {"skills": text}
        workspace.write(path, json.dumps({"name": "tea", "owner": {"name": "Ada"}} | values | plugin))
    workspace.audit("--no-cache")
    bump = "bump skills/tea patch --message Steep"
    for command_line in ("audit --notes", "inspect .", "pack . --dry-run", bump, "fix --unsafe"):
        result = workspace.run(*command_line.split())
        assert (result.code in (0, 1), check_failures) == (True, []), (command_line, result)


@configure_fuzzing(40)
@given(
    choose_token("field¦heading¦file¦forbid¦matches¦paths"),
    st.lists(choose_token("a¦size¦.¦/¦..¦*¦^¦$¦|¦\\b¦\\C¦\\pL¦\\u8336¦(?i)¦茶¦ ¦\n¦\0¦{x}"), min_size=1, max_size=3),
    st.lists(SCHEMA_KEYWORDS, max_size=2),
    choose_token(
        ".inf¦1e999¦-0x1¦0o7¦[1, [a], {b: c}]¦{[a]: b}¦~¦茶¦" + "9" * 400 + "¦" + "9" * 5000 + "¦0x" + "f" * 5000
    ),
    st.just("") | YAML,
    MARKDOWN,
)
def test_a_generated_house_rule_runs_or_is_rejected_by_name(workspace, key, tokens, keywords, size, fields, body):
    workspace.write_skill("tea", body, f"size: {size}\n{fields}\n")
    workspace.write("a.json", '{"properties": {"size": {' + ", ".join(keywords) + "}}}")
    value = json.dumps("".join(tokens), ensure_ascii=False)
    entries = {"matches": f'field = "size"\nmatches = {value}', "paths": f'heading = "A"\npaths = [{value}]'}
    for entry in (entries.get(key, f"{key} = {value}"), 'schema = "a.json"'):
        workspace.write("skillstd.toml", f'[[house-rules]]\nid = "own"\n{entry}\n')
        result = workspace.run("audit", "--no-cache", "--select", "HOUSE", "--format", "concise")
        assert result.code in (0, 1) or "house rule `own`" in result.err, result.err + result.out


@configure_fuzzing(10)
@given(PROFILES, IMPORTS, IMPORTS, SCRIPT_IMPORTS, SHELL_IMPORTS)
def test_no_generated_import_crashes_an_audit(workspace, profile, main, module, script, shell):
    workspace.write_skill("tea", build_fence("python scripts/main.py --a\nnode scripts/a.js\nbash scripts/a.sh"))
    files = {"main.py": main, "a.py": module, "b/__init__.py": module, "b/c.py": main, "a.js": script, "a.sh": shell}
    for name, content in files.items():
        workspace.write(f"tea/scripts/{name}", content)
    report = workspace.audit("--no-cache", "--profile", profile)
    with disable_prefilters():
        assert workspace.audit("--no-cache", "--profile", profile) == report


@pytest.mark.skipif(os.name == "nt", reason="Windows rejects such names")
@configure_fuzzing(10)
@given(FILES, FILES)
def test_the_index_and_a_commit_read_back_equal(workspace, committed_files, staged_files):
    clear_workspace(workspace)
    write_files(workspace, "tea", committed_files)
    workspace.commit()
    write_files(workspace, "tea", staged_files)
    workspace.run_git("add", "-A")
    shutil.rmtree(workspace.root / "tea", ignore_errors=True)
    for revision, expected in (("HEAD", committed_files), (None, committed_files | staged_files)):
        files = GitFileSystem(str(workspace.root), revision)
        assert {name: (files.read(f"tea/{name}"), files.is_executable(f"tea/{name}")) for name in expected} == expected
        assert not expected or set(files.list_entries("tea")) == {name.partition("/")[0] for name in expected}


@pytest.mark.skipif(os.name == "nt", reason="Windows rejects such names")
@configure_fuzzing(10)
@given(FILES)
def test_equal_content_gives_an_equal_archive_that_reads_back_equal(workspace, files):
    clear_workspace(workspace)
    workspace.write("skillstd.toml", 'ignore = ["R-01/unreadable", "R-20"]\n')
    for directory, ordered_files in (("one", files), ("two", dict(reversed(files.items())))):
        write_files(workspace, f"{directory}/tea", ordered_files)
        entry = workspace.write_skill(f"{directory}/tea")
        result = workspace.run("pack", f"{directory}/tea", "--output", f"dist/{directory}")
        assert result.code == 0, result
        assert os.listdir(f"dist/{directory}") == ["tea.zip"]
    assert (workspace.root / "dist/one/tea.zip").read_bytes() == (workspace.root / "dist/two/tea.zip").read_bytes()
    with zipfile.ZipFile("dist/one/tea.zip") as archive:
        actual = {
            info.filename: (archive.read(info), bool(info.external_attr >> 16 & 0o100)) for info in archive.infolist()
        }
    assert actual == {f"tea/{name}": file for name, file in (files | {"SKILL.md": (entry.read_bytes(), False)}).items()}


def is_one_insertion(old, new):
    return any(new.startswith(old[:offset]) and new[offset:].endswith(old[offset:]) for offset in range(len(old) + 1))


@configure_fuzzing(30)
@given(
    CHANGELOG,
    choose_token("\n¦\r\n"),
    choose_token("utf-8¦utf-8-sig"),
    st.sampled_from([(), ("--category", "fixed")]),
    st.sampled_from([None, 2, "\t"]),
)
def test_bump_only_inserts_an_entry_and_replaces_the_versions(workspace, changelog, newline, encoding, options, indent):
    clear_workspace(workspace)
    workspace.write("skillstd.toml", 'ignore = ["R-10", "R-23", "R-25"]\n')
    workspace.write_skill("skills/tea", fields="metadata:\n  version: 1.2.3\n")
    manifest = json.dumps(
        {"name": "tea", "author": {"name": "茶", "version": "7.7.7"}, "version": "1.2.3"}, indent=indent
    )
    texts = {".claude-plugin/plugin.json": manifest, "skills/tea/CHANGELOG.md": changelog}
    old_manifest, old_changelog = contents = [text.replace("\n", newline).encode(encoding) for text in texts.values()]
    manifest_path, changelog_path = map(workspace.write, texts, contents)
    for version in ("1.3.0", "1.4.0"):
        result = workspace.run("bump", "skills/tea", "minor", "--message", f"Steep {version}", *options)
        assert result.code == 0, result
    assert manifest_path.read_bytes() == old_manifest.replace(b"1.2.3", b"1.4.0")
    new_changelog = changelog_path.read_bytes()
    assert is_one_insertion(old_changelog, new_changelog)
    assert new_changelog.index(b"Steep 1.4.0") < new_changelog.index(b"Steep 1.3.0")
    assert b"\r\n" not in old_changelog or new_changelog.count(b"\n") == new_changelog.count(b"\r\n")
