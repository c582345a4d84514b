"""The pre-commit hooks, run by pre-commit in a git repository."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT

yaml = pytest.importorskip("yaml", reason="pre-commit is not installed")
PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
pytestmark = pytest.mark.skipif(not shutil.which("pre-commit", path=PATH), reason="pre-commit is not installed")
HOOKS = ROOT / ".pre-commit-hooks.yaml"
SCRIPT = "rye/scripts/mix.py"


def run_process(workspace, *command):
    process = subprocess.run(
        command, cwd=workspace.root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    )
    return process.returncode, process.stdout


def run_commit(workspace, *arguments):
    return run_process(
        workspace, "git", "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "Save", *arguments
    )


@pytest.fixture
def install(workspace, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(workspace.root.parent / "pre-commit"))

    def install(id="skillstd", has_history=True):
        hooks = [hook | {"language": "system"} for hook in yaml.safe_load(HOOKS.read_text()) if hook["id"] == id]
        workspace.write(".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": hooks}]}))
        workspace.write_skill("old", "See [the notes](gone.md).\n")
        workspace.write_skill("rye", "Run `python scripts/mix.py`.\n")
        workspace.write(SCRIPT, "print('mix')\n")
        workspace.commit() if has_history else workspace.run_git("init", "-q")
        assert run_process(workspace, "pre-commit", "install")[0] == 0

    return install


def test_the_manifest_is_valid(workspace, install):
    assert run_process(workspace, "pre-commit", "validate-manifest", str(HOOKS)) == (0, "")


@pytest.mark.parametrize("path", ["README.md", "rye/notes.md", "-notes.md"])
def test_an_unrelated_commit_passes_despite_an_existing_invalid_skill(workspace, install, path):
    install()
    workspace.write(path, "# Notes\n")
    workspace.run_git("add", "-A")
    code, output = run_commit(workspace)
    assert (code, "Passed" in output) == (0, True), output


@pytest.mark.parametrize(
    ("change", "options"),
    [(["rm", SCRIPT], []), (["mv", SCRIPT, "rye/scripts/knead.py"], []), (["mv", SCRIPT, "mix.py"], []), ([], ["-a"])],
)
def test_deleting_or_renaming_a_referenced_script_fails(workspace, install, change, options):
    install()
    workspace.run_git(*change) if change else (workspace.root / SCRIPT).unlink()
    code, output = run_commit(workspace, *options)
    assert (code, "scripts/mix.py" in output, "gone.md" in output) == (1, True, False), output


def test_the_first_commit_audits_every_skill(workspace, install):
    install(has_history=False)
    workspace.run_git("add", "-A")
    code, output = run_commit(workspace)
    assert (code, "gone.md" in output) == (1, True), output
    assert workspace.run("baseline").code == 0
    workspace.run_git("add", "-A")
    assert run_commit(workspace)[0] == 0


def test_all_files_audits_everything(workspace, install):
    install()
    assert run_process(workspace, "pre-commit", "run")[0] == 0
    code, output = run_process(workspace, "pre-commit", "run", "--all-files")
    assert (code, "gone.md" in output) == (1, True), output


def test_a_commit_range_audits_only_affected_skills(workspace, install):
    install()
    workspace.run_git("rm", SCRIPT)
    assert run_commit(workspace, "--no-verify")[0] == 0
    code, output = run_process(workspace, "pre-commit", "run", "--from-ref", "HEAD~1", "--to-ref", "HEAD")
    assert (code, "scripts/mix.py" in output, "gone.md" in output) == (1, True, False), output


def test_the_fix_hook_modifies_files_and_fails_until_they_are_staged(workspace, install):
    install("skillstd-fix")
    path = workspace.write_skill("oat")
    valid_content = path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + valid_content)
    workspace.run_git("add", "-A")
    code, output = run_commit(workspace)
    assert (code, "files were modified" in output, path.read_bytes()) == (1, True, valid_content), output
    assert workspace.run_git("status", "--porcelain") == b"AM oat/SKILL.md\n"
    assert run_commit(workspace, "-a")[0] == 0
