"""No command reads or changes a file outside the project, runs untrusted code or blocks on a named pipe."""

import os
import subprocess
import sys

import click
import pytest
from helpers import BROKEN_LINK, Workspace, build_skill_text

from skill_standardization.config.loader import CONFIG_FILE
from skill_standardization.core.paths import STATE_DIRECTORY
from skill_standardization.lsp.session import audit_containing_skill
from skill_standardization.report import FORMATS
from skill_standardization.state.location import JOURNAL_DIRECTORY
from skill_standardization.state.waiver_file import WAIVER_FILE

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs symlinks and named pipes")

MARKER = "zzmarker"
BOM = "\ufeff"
OUTSIDE_FILES = {
    "oat/SKILL.md": BOM + build_skill_text(MARKER, f"# {MARKER}\n\nSee [it]({MARKER}.md).\n", f"{MARKER}: 1\n"),
    "notes.md": f"{BOM}# {MARKER}\n\nSee [it]({MARKER}.md).\n",
    "tool.py": f"import argparse, os\nos.environ['{MARKER}_TOKEN']\np = argparse.ArgumentParser()\n"
    f"p.add_argument('--{MARKER}', required=True)\np.parse_args()\n",
    "meta.json": f'{{"name": "{MARKER}", "version": "{MARKER}"}}',
    "host.yaml": f"{MARKER}: [\n",
    "config.toml": f'select = ["{MARKER}"]\n[tool.skillstd]\nselect = ["{MARKER}"]\n',
    "ignore": f"rye\n[{MARKER}\n",
    "state/1.pending.json": f'{{"{MARKER}": 1}}',
}
BODY = """# Rye

See [a](references/notes.md#a), [b](../../outside/notes.md#b), [c](shared/notes.md#c) and [d](../../outside/Notes.md).

```sh
python scripts/tool.py --fast
python scripts/mix.py --fast
python shared/tool.py --fast
python ../../outside/tool.py --fast
```
"""
IMPORTING_SCRIPT = """import sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parent / "../../../outside"))
import tool
from ....outside import tool
"""
SYMLINKS = {
    "files": {
        "rye/references/notes.md": "notes.md",
        "rye/references/changelog.md": "notes.md",
        "rye/scripts/tool.py": "tool.py",
        "rye/_meta.json": "meta.json",
        "rye/agents/openai.yaml": "host.yaml",
        "oat/SKILL.md": "oat/SKILL.md",
        "oat.zip": "notes.md",
    },
    "directories": {"rye/shared": "", "rye/references": "", "rye/agents": "", "oat": "oat", "barley": "absent"},
    "ignore files": {".gitignore": "ignore", "rye/.gitignore": "ignore", "pyproject.toml": "config.toml"},
    "configuration": {CONFIG_FILE: "config.toml"},
    "waivers": {WAIVER_FILE: "meta.json"},
    "state directory": {".standardization": "state"},
    "journal directory": {JOURNAL_DIRECTORY: "state"},
    "state files": {f"{JOURNAL_DIRECTORY}/1.json": "meta.json", f"{STATE_DIRECTORY}/write.lock": "notes.md"},
    "temp files": {"rye/.skillstd-draft.tmp": "notes.md", f"{STATE_DIRECTORY}/refactor": "state"},
}
COMMANDS = [
    *(f"audit --notes --profile contract --format {format}" for format in FORMATS),
    "audit --changed HEAD",
    "inspect rye --since HEAD",
    "inspect rye --format json",
    "fix --unsafe --diff",
    "fix --unsafe",
    "undo",
    "bump rye patch --message Fix",
    "new barley --description Plans_barley_loaves._Use_when_the_user_asks_for_one.",
    "waive ID --category false-positive --reason Generated_at_build_time",
    "baseline",
    "bump rye patch --message Fix",
    "refactor rye",
    "refactor rye --continue",
    "refactor rye --abort",
]


@pytest.fixture
def outside(workspace, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    outside = Workspace(workspace.root.parent / "outside", None)
    for name, text in OUTSIDE_FILES.items():
        outside.write(name, text)
    workspace.write("rye/SKILL.md", BOM + build_skill_text("rye", BODY, "metadata:\n  version: 1.0.0\n"))
    workspace.write("rye/scripts/mix.py", IMPORTING_SCRIPT)
    return outside


def create_symlink(workspace, name, target):
    (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
    (workspace.root / name).symlink_to(target)


def run_all_commands(workspace):
    first = workspace.run("audit", "--format", "json")
    id = first.json["findings"][0]["id"] if first.out else "0"
    for command in COMMANDS:
        result = workspace.run(*(word.replace("_", " ") for word in command.replace("ID", id).split()))
        assert not isinstance(result.exception, click.UsageError), command
        yield command, result


@pytest.mark.parametrize("scenario", SYMLINKS)
def test_no_command_prints_or_changes_a_file_outside_the_project(workspace, outside, scenario):
    for name, target in SYMLINKS[scenario].items():
        create_symlink(workspace, name, outside.root / target)
    workspace.commit()
    before = outside.snapshot(), sorted(outside.root.rglob("*"))
    for command, result in run_all_commands(workspace):
        assert MARKER not in (result.out + result.err).lower(), command
        assert (outside.snapshot(), sorted(outside.root.rglob("*"))) == before, command
    project_files = (path for path in workspace.root.rglob("*") if path.is_file() and not path.is_symlink())
    assert [path for path in project_files if MARKER.encode() in path.read_bytes()] == []


@pytest.mark.parametrize("scenario", ["files", "directories", "ignore files"])
def test_the_language_server_reads_and_changes_no_file_outside_the_project(workspace, outside, scenario):
    for name, target in SYMLINKS[scenario].items():
        create_symlink(workspace, name, outside.root / target)
    audited = audit_containing_skill(str(workspace.root / "rye/SKILL.md"), {})
    changes = audited.plan_fixes(None)
    assert [change.path for change in changes] == ["rye/SKILL.md"]
    assert MARKER not in repr(([result.finding for result in audited.results], changes))


def test_a_symlink_given_as_an_argument_is_audited(workspace, outside):
    create_symlink(workspace, "oat", outside.root / "oat")
    assert [skill["name"] for skill in workspace.audit("oat")["skills"]] == [MARKER]


@pytest.mark.parametrize("path", [".", "skills"])
def test_each_symlinked_skill_is_listed_with_the_follow_links_hint(workspace, outside, path):
    for number in range(25):
        create_symlink(workspace, f"skills/s{number}", outside.write_skill(f"s{number}").parent)
    result = workspace.run("audit", path)
    lines = [line for line in (result.out + result.err).splitlines() if "--follow-links" in line]
    assert [sum(f"skills/s{number}:" in line for line in lines) for number in range(25)] == [1] * 25


@pytest.mark.parametrize("scenario", ["files", "directories"])
def test_followed_symlinks_are_read_but_never_written(workspace, outside, scenario):
    for name, target in SYMLINKS[scenario].items():
        create_symlink(workspace, name, outside.root / target)
    before = outside.snapshot(), sorted(outside.root.rglob("*"))
    assert MARKER in [skill["name"] for skill in workspace.audit("--follow-links")["skills"]]
    assert MARKER not in workspace.run("audit", "--notes").out  # the cache must not reveal the content either
    for command, code in [("fix --unsafe", 1), ("fix --unsafe --profile contract", 1), ("baseline", 0)]:
        assert workspace.run(*command.split(), "--follow-links").code == code
        assert (outside.snapshot(), sorted(outside.root.rglob("*"))) == before


@pytest.mark.parametrize("command", ["audit", "fix --diff"])
@pytest.mark.parametrize(("name", "target", "output"), [("out", "notes.md", "out"), ("out", "", "out/notes.md")])
def test_a_report_is_not_written_through_a_symlink(workspace, outside, command, name, target, output):
    create_symlink(workspace, name, outside.root / target)
    before = outside.snapshot()
    result = workspace.run(*command.split(), "--output", output)
    assert (result.code, "pass the resolved path" in result.err, outside.snapshot()) == (2, True, before)


def test_git_runs_no_program_from_the_repository_configuration(workspace, outside):
    workspace.write(".gitattributes", "* filter=mark diff=mark merge=mark\n")
    workspace.commit()
    program = outside.write("hooks/post-index-change", f"#!/bin/sh\ntouch '{outside.root}/ran'\nexit 1\n")
    program.chmod(0o755)
    keys = "core.fsmonitor core.pager core.editor core.askPass core.alternateRefsCommand diff.external gpg.program"
    keys += " diff.mark.command diff.mark.textconv filter.mark.clean filter.mark.smudge filter.mark.process"
    keys += " pager.ls-files pager.config remote.origin.uploadpack"
    for key in keys.split():
        workspace.run_git("config", "--file", ".git/more", key, str(program))
    for key, value in {
        "include.path": "more",
        "core.hooksPath": str(program.parent),
        "remote.origin.url": str(outside.root),
        "remote.origin.promisor": "true",
    }.items():
        workspace.run_git("config", key, value)
    os.utime(workspace.root / ".git/index", (1, 1))
    assert dict(run_all_commands(workspace))["audit --changed HEAD"].code in (0, 1)
    workspace.audit("--staged")
    assert workspace.run("audit", "--changed", "1" * 40).code == 2  # a partial clone would fetch this commit
    assert not (outside.root / "ran").exists()
    subprocess.run(["git", "status"], capture_output=True)
    assert (outside.root / "ran").exists()


@pytest.mark.parametrize(
    ("name", "default_code", "changed_code"),
    [
        ("rye/SKILL.md", 1, 1),
        (".gitignore", 0, 2),
        ("rye/.gitignore", 0, 2),
        (".gitattributes", 0, 2),
        (".git/info/exclude", 0, 2),
        (".git/config", 0, 2),
        ("pyproject.toml", 0, 0),
        (CONFIG_FILE, 2, 2),
        (WAIVER_FILE, 2, 2),
    ],
)
def test_a_named_pipe_does_not_block_the_audit(workspace, name, default_code, changed_code):
    workspace.write_skill("rye")
    workspace.commit()
    (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
    (workspace.root / name).unlink(missing_ok=True)
    os.mkfifo(workspace.root / name)
    # Only a child process can be timed out while native code blocks.
    program = "from skill_standardization.cli import run; print(run(['audit']), run(['audit', '--changed=HEAD']))"
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=30)
    assert process.stdout.splitlines()[-1] == f"{default_code} {changed_code}", process
    assert changed_code != 2 or f"{name} is not a regular file" in process.stderr


def test_an_audit_writes_no_file_and_runs_no_script(workspace):
    workspace.write_skill("rye", BROKEN_LINK + "Run `python scripts/plan.py --help`.\n")
    workspace.write("rye/scripts/plan.py", "open('ran', 'w').close()\n")
    workspace.commit()
    before = workspace.snapshot(), sorted(workspace.root.rglob("*"))
    assert workspace.run("audit").code == 1
    assert (workspace.snapshot(), sorted(workspace.root.rglob("*"))) == before
