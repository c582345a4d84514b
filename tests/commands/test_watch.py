"""`skillstd audit --watch`."""

import shutil
import signal
import subprocess
import sys
import threading

import pytest
from helpers import BROKEN_LINK, build_skill_text

from skill_standardization.commands.audit import audit_paths
from skill_standardization.commands.watch.incremental import IncrementalAudit
from skill_standardization.config.options import Options

TIMEOUT_SECONDS = 60


@pytest.mark.parametrize(
    ("path", "content", "expected_count"),
    [
        ("skills/spelt/SKILL.md", build_skill_text("spelt", BROKEN_LINK), 1),
        ("skills/spelt/SKILL.md", build_skill_text("oat"), None),
        ("skills/oat/guide.md", "# Renamed\n", 2),
        ("skills/oat/guide.md", None, 2),
        ("skills/spelt/run.py", "def (", 1),
        ("skills/new/SKILL.md", "no frontmatter", None),
        ("skills/oat/SKILL.md", None, None),
        (".claude-plugin/plugin.json", "{", None),
        ("skillstd.toml", 'exclude = ["skills/rye"]', 3),
        (".gitignore", "skills/spelt\n", None),
    ],
)
def test_update_equals_a_full_audit(workspace, path, content, expected_count):
    workspace.write_skill("skills/rye", "See [the guide](../oat/guide.md#steps).\n")
    workspace.write_skill("skills/oat", "See [the guide](guide.md).\n")
    workspace.write_skill("skills/spelt")
    workspace.write("skills/oat/guide.md", "# Steps\n")
    workspace.write(".claude-plugin/plugin.json", '{"name": "grains"}')
    audit = IncrementalAudit([], Options())
    original_report, _ = audit.update(set())
    if content is None:
        (workspace.root / path).unlink()
    else:
        workspace.write(path, content)
    report, checked_count = audit.update({str(workspace.root / path)})
    expected = audit_paths([], Options(cache=False))
    assert (set(report.findings), report.skills) == (set(expected.findings), expected.skills)
    assert report != original_report
    assert expected_count in (None, checked_count)


def test_watch_survives_atomic_save_branch_switch_invalid_configuration_and_deletion(workspace):
    workspace.write_skill("rye")
    workspace.write_skill("oat")
    workspace.commit()
    workspace.run_git("switch", "-qc", "broken")
    workspace.write_skill("oat", BROKEN_LINK)
    workspace.commit()
    command = [sys.executable, "-m", "skill_standardization", "audit", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        timer = threading.Timer(TIMEOUT_SECONDS, process.kill)
        timer.start()

        def wait_for_line(prefix):
            assert any(line.startswith(prefix) for line in process.stdout), prefix

        try:
            wait_for_line("Watching")
            workspace.run_git("switch", "-q", "main")
            wait_for_line("- oat/SKILL.md")
            workspace.write("skillstd.toml", "[")
            wait_for_line("skillstd: skillstd.toml")
            workspace.write("rye/.tmp", build_skill_text("rye", BROKEN_LINK)).replace("rye/SKILL.md")
            workspace.write("skillstd.toml", "")
            wait_for_line("+ rye/SKILL.md")
            shutil.rmtree("rye")
            wait_for_line("- rye/SKILL.md")
            if sys.platform != "win32":  # Windows sends Ctrl-C only to every process of a console
                process.send_signal(signal.SIGINT)
                assert process.wait() == 130
        finally:
            timer.cancel()
            process.kill()


def test_update_accepts_a_changed_path_on_another_drive(workspace):
    """On Windows the file of `--config` may be on a drive from which no relative path exists."""
    workspace.write_skill("rye", BROKEN_LINK)
    audit = IncrementalAudit([], Options())
    report, _ = audit.update(set())
    assert audit.update({"Q:\\skillstd.toml" if sys.platform == "win32" else "/skillstd.toml"}) == (report, 0)


@pytest.mark.parametrize("option", ["--staged", "--changed=HEAD", "--format=json", "--output=report.txt"])
def test_incompatible_options_are_rejected(workspace, option):
    result = workspace.run("audit", "--watch", option)
    assert (result.code, "--watch" in result.err) == (2, True)
