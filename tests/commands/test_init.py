"""`skillstd init`."""

import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import BROKEN_LINK
from ruamel.yaml import YAML

from skill_standardization.commands.init import workflow
from skill_standardization.commands.init.hook import HOOK_FILE, insert_hook

SOURCE = "git+https://example.com/team/skillstd@v1"
REPO = "- repo: meta\n  hooks:\n  - id: identity"


@pytest.fixture
def repository(workspace):
    workspace.write_skill(".claude/skills/rye", BROKEN_LINK)
    workspace.commit()
    return workspace


def test_second_run_changes_nothing_and_undo_restores_the_tree(repository):
    repository.write(HOOK_FILE, f"repos:\n{REPO}\n")
    original, arguments = repository.snapshot(), ("init", "--hook", "--baseline", "--source", SOURCE)
    assert repository.run(*arguments).code == 0
    initialized = repository.snapshot()
    assert set(initialized) - set(original) == {"skillstd.toml", ".skillstd-waivers.json", workflow.WORKFLOW_FILE}
    assert b'hosts = ["claude-code"]' in initialized["skillstd.toml"][0]
    assert repository.run("audit").code == 0
    assert (repository.run(*arguments).out.count("unchanged"), repository.snapshot()) == (4, initialized)
    assert (repository.run("undo").code, repository.snapshot()) == (0, original)


def test_without_a_terminal_only_the_configuration_is_written(workspace):
    assert (workspace.run("init").code, list(workspace.snapshot())) == (0, ["skillstd.toml"])


def test_configuration_in_pyproject_is_not_shadowed(repository):
    repository.write("pyproject.toml", "[tool.skillstd]\n")
    assert "Left pyproject.toml unchanged" in repository.run("init").out
    assert "skillstd.toml" not in repository.snapshot()


def test_prompts_select_the_files(repository, monkeypatch):
    answers = iter(["y", "y", SOURCE, "n"])
    monkeypatch.setattr("skill_standardization.cli.init._is_interactive", lambda: True)
    monkeypatch.setattr("click.termui.visible_prompt_func", lambda prompt: next(answers))
    original = set(repository.snapshot())
    assert repository.run("init").code == 0
    assert set(repository.snapshot()) - original == {"skillstd.toml", HOOK_FILE, workflow.WORKFLOW_FILE}


def test_hook_blocks_only_a_commit_with_a_new_finding(repository, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    repository.run("init", "--hook", "--baseline")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    repository.commit()
    repository.write_skill(".claude/skills/oat", BROKEN_LINK)
    with pytest.raises(subprocess.CalledProcessError) as error:
        repository.commit()
    assert b"R-23/broken-link" in error.value.stderr


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# comment",
        "repos:\n",
        "repos: []  # none\n",
        "repos: [{repo: meta, hooks: []},]\n",
        f"repos:\n{REPO}",
        f"\ufeff# 钩子\nrepos:\n{REPO}\n\n# CI\nci:\n  skip: [a]\n".replace("\n", "\r\n"),
        f"---\nrepos:\n{REPO}\n...\n",
        f"repos:\n{REPO}\n    name: |\n      text",
        "repos:\n    -   repo: meta\n        hooks: &all [{id: identity}]\n    -   {repo: meta, hooks: *all}\n",
    ],
)
def test_hook_is_one_insertion(text):
    before = text.encode()
    after = insert_hook(before)
    assert any(after.startswith(before[:index]) and after.endswith(before[index:]) for index in range(len(before) + 1))
    assert after.count(b"\r\n") == (after.count(b"\n") if "\r" in text else 0)
    [repo] = [repo for repo in YAML(typ="safe", pure=True).load(after)["repos"] if repo["repo"] == "local"]
    assert (repo["hooks"][0]["entry"], insert_hook(after)) == ("skillstd audit --staged", after)


@pytest.mark.parametrize("text", ["repos: [", "repos: 3\n", "- item\n"])
def test_invalid_hook_configuration_writes_nothing(repository, text):
    repository.write(HOOK_FILE, text)
    original = repository.snapshot()
    assert (repository.run("init", "--hook").code, repository.snapshot()) == (2, original)


@pytest.mark.parametrize("source", ["../skillstd", "file:///src", "https://user:token@example.com/a", SOURCE + '"$(a)'])
def test_invalid_source_writes_nothing(repository, source):
    original = repository.snapshot()
    assert (repository.run("init", "--source", source).code, repository.snapshot()) == (2, original)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"url": "https://example.com/a", "vcs_info": {"vcs": "git", "commit_id": "f0"}},
            "git+https://example.com/a@f0",
        ),
        (
            {"url": "https://example.com/a.whl", "archive_info": {"hashes": {"sha256": "f0"}}},
            "https://example.com/a.whl#sha256=f0",
        ),
        ({"url": "file:///src", "dir_info": {}}, None),
        ({}, None),
    ],
)
def test_workflow_installs_from_the_recorded_source(repository, monkeypatch, record, expected):
    distribution = SimpleNamespace(read_text=lambda name: json.dumps(record))
    monkeypatch.setattr(workflow.metadata, "distribution", lambda name: distribution)
    result = repository.run("init", "--workflow")
    if expected is None:
        assert (result.code, "requires --source" in result.err) == (2, True)
    else:
        steps = YAML(typ="safe").load(repository.root / workflow.WORKFLOW_FILE)["jobs"]["skillstd"]["steps"]
        assert steps[2]["run"].endswith(f'"skill-standardization @ {expected}"')


def test_the_contract_allows_the_files_of_init_in_a_standalone_skill(workspace):
    workspace.write_skill(".", "See [the guide](missing.md).\n", name="project")
    workspace.commit()
    assert workspace.run("init", "--hook", "--baseline").code == 0
    assert {"skillstd.toml", ".skillstd-waivers.json", ".pre-commit-config.yaml"} <= workspace.snapshot().keys()
    assert workspace.list_all_check_ids("--profile", "contract", "--select", "R-11,R-22") == []
