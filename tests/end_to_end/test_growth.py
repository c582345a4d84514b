"""The work of a command grows linearly with its input, and `pack` refuses input that exceeds a limit."""

import cProfile
import json
import pstats

import pytest
from helpers import Workspace, build_fence

from skill_standardization import data

AUDIT = "audit --no-cache --workers 1 --format json"


def write_marketplace(workspace, entries):
    plugins = [{"name": f"tea-{index}", "version": "1.0.0"} | entry for index, entry in enumerate(entries)]
    workspace.write(
        ".claude-plugin/marketplace.json", json.dumps({"name": "shop", "owner": {"name": "Ada"}, "plugins": plugins})
    )


def write_plugins(workspace, count):
    write_marketplace(workspace, [{"source": f"./tea-{index}"} for index in range(count)])
    for index in range(count):
        workspace.write_skill(f"tea-{index}/skills/brew-{index}")
        workspace.write(f"tea-{index}/.claude-plugin/plugin.json", json.dumps({"name": f"tea-{index}"}))


def write_shared_root(workspace, count):
    write_marketplace(workspace, [{"source": "./", "skills": [f"./skills/tea-{index}"]} for index in range(count)])
    workspace.write(".claude-plugin/plugin.json", '{"name": "shop", "version": "1.0.0"}')
    for index in range(count):
        workspace.write_skill(f"skills/tea-{index}")


def write_hooks(workspace, count):
    hooks = [{"type": "command", "command": f"bash ${{CLAUDE_PLUGIN_ROOT}}/{index}.sh"} for index in range(count)]
    write_shared_root(workspace, 1)
    workspace.write("hooks/hooks.json", json.dumps({"hooks": {"Stop": [{"hooks": hooks}]}}))


def write_house_rules(workspace, count):
    workspace.write_skill("tea", "Steep.\n")
    rules = (f'[[house-rules]]\nid = "own-{index}"\nforbid = "Steep|{index}"\n' for index in range(count))
    workspace.write("skillstd.toml", "".join(rules))


def write_imports(workspace, count):
    workspace.write_skill("tea", build_fence("python scripts/m0.py --a\nnode scripts/a.js"))
    workspace.write("tea/scripts/a.js", "".join(f"require('./m{index}.js');\n" for index in range(count)))
    for index in range(count):
        workspace.write(f"tea/scripts/m{index}.py", f"import m{index + 1}\nfrom m{index // 2} import x\nx = 1\n")


def write_staged_files(workspace, count):
    workspace.write_skill("tea")
    for index in range(count):
        workspace.write(f"tea/references/{index}.md", f"# Tea\n\n[More]({index // 2}.md)\n")
    workspace.run_git("add", "-A")


def write_emails(workspace, count):
    workspace.write_skill("tea", "".join(f"ada{index}@bakery.org " for index in range(count)))


def write_changelog(workspace, count):
    workspace.write_skill("tea", fields="metadata:\n  version: 1.0.0\n")
    workspace.write("tea/CHANGELOG.md", "".join(f"## 0.{count - index}.0\n\n- Tea.\n\n" for index in range(count)))


@pytest.mark.parametrize(
    ("write_input", "command"),
    [
        (write_plugins, AUDIT),
        (write_shared_root, AUDIT),
        (write_shared_root, "pack . --dry-run"),
        (write_shared_root, "bump skills/tea-0 patch --message Steep --dry-run"),
        (write_hooks, AUDIT),
        (write_house_rules, AUDIT),
        (write_imports, AUDIT),
        (write_staged_files, f"{AUDIT} --staged"),
        (write_staged_files, "pack tea --dry-run"),
        (write_emails, f"{AUDIT} --profile contract"),
        (write_emails, "pack tea --dry-run"),
        (write_changelog, "bump tea patch --message Steep --dry-run"),
    ],
)
def test_the_call_count_grows_linearly(workspace, monkeypatch, capsys, write_input, command):
    call_counts = []
    for index, size in enumerate((20, 2, 20, 200)):  # the first run imports modules and fills caches
        project = Workspace(workspace.root / str(index), capsys)
        project.root.mkdir()
        project.commit()
        monkeypatch.chdir(project.root)
        write_input(project, size)
        with cProfile.Profile() as profile:
            result = project.run(*command.split())
        assert result.code in (0, 1), result
        call_counts.append(pstats.Stats(profile).total_calls)
    _, small, medium, large = call_counts
    assert large - medium < 25 * (medium - small)  # linear growth gives a factor of 10, and quadratic growth 100


@pytest.mark.parametrize(
    ("limit_name", "limit", "files", "reason"),
    [
        ("archive-files", 3, dict.fromkeys("abc", ""), "3 files in an archive"),
        ("archive-bytes", 1000, dict.fromkeys("ab", "x" * 600), "1,000 uncompressed bytes"),
        ("archive-bytes", 1000, {"a": "x" * 1001}, "1,000 bytes"),
        ("archive-bytes", 1000, dict.fromkeys("abcdefghijk", ""), "1,000 bytes"),
        ("folder-depth", 4, {"a/b/c/d/e": ""}, "4 directory levels"),
    ],
)
def test_pack_names_the_limit_and_writes_nothing(workspace, monkeypatch, limit_name, limit, files, reason):
    workspace.write_skill("tea")
    for name, content in files.items():
        workspace.write(f"tea/{name}", content)
    monkeypatch.setattr(data, "get_limit", (data.load("limits") | {limit_name: limit}).get)
    expected_files = workspace.snapshot()
    result = workspace.run("pack", "tea")
    assert (result.code, workspace.snapshot()) == (1, expected_files)
    assert f"exceeds the limit of {reason}" in result.err
