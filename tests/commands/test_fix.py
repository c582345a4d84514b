"""`fix`: which fixes it applies, and the patch that it prints."""

import shutil

import pytest
from helpers import DESCRIPTION, build_skill_text
from system_support import needs_file_modes

from skill_standardization.core.changes import Create, MakeExecutable, Move
from skill_standardization.fixers.edits import replace_text

ENTRY = "bread-plan/SKILL.md"
BOM = "\ufeff"


def replace_marker(text, *others):
    return lambda entry, span: [replace_text(entry, span.start, span.end, text), *others]


def assert_patch_equals_fix(workspace, *options):
    workspace.commit()
    before = workspace.snapshot()
    patch = workspace.root.parent / "fix.patch"
    assert workspace.run("fix", "--diff", "--output", patch, *options).code == 1
    assert workspace.snapshot() == before
    assert not (workspace.root / ".standardization").exists()
    workspace.run("fix", *options)
    fixed = workspace.snapshot()
    assert fixed != before
    assert workspace.run("undo").code == 0
    workspace.run_git("apply", patch)
    assert workspace.snapshot() == fixed


def test_unsafe_fixes_require_the_option_and_the_summary_counts_both(workspace):
    mismatched_text = build_skill_text("loaves", description=DESCRIPTION)
    path = workspace.write(ENTRY, BOM + mismatched_text)
    assert [finding["fix"] for finding in workspace.audit()["findings"]] == ["safe", "unsafe"]
    assert "`skillstd fix` would fix 1; `skillstd fix --unsafe` would fix 2." in workspace.run("audit").out
    safe = workspace.run("fix")
    assert (safe.code, path.read_bytes().decode()) == (1, mismatched_text)
    assert "Fixed 1 finding in 1 file;" in safe.out
    assert (workspace.run("fix", "--unsafe").code, path.read_bytes().decode()) == (0, build_skill_text())
    assert "Nothing was fixed." in workspace.run("fix", "--unsafe").out


def test_only_the_patch_goes_to_standard_output(workspace):
    workspace.write_skill(name="loaves")
    assert (result := workspace.run("fix", "--diff")).code == 0
    assert (result.out, result.err) == ("", "There is nothing to fix.\n")
    result = workspace.run("fix", "--diff", "--unsafe")
    assert result.out.startswith(f"diff --git a/{ENTRY} b/{ENTRY}\n")
    assert "\n-name: loaves\n+name: bread-plan\n" in result.out
    assert (result.code, result.err) == (1, "This would fix 1 finding in 1 file.\n")


@needs_file_modes
@pytest.mark.parametrize("parent", ["skills", "my skills", "技能 库"])
@pytest.mark.parametrize(("newline", "final_newline"), [("\n", "\n"), ("\r\n", "\r\n"), ("\n", ""), ("\r\n", "")])
def test_git_applies_the_patch(workspace, parent, newline, final_newline):
    body = "# Plan\n\n```sh\n./scripts/mix.sh\n```\n\nSee [it](references/Guide.md)."
    workspace.write(f"{parent}/bread-plan/SKILL.md", build_skill_text(body=body).replace("\n", newline) + final_newline)
    workspace.write(f"{parent}/bread-plan/references/guide.md", "# Guide\n")
    script = workspace.write(f"{parent}/bread-plan/scripts/mix.sh", "#!/bin/sh\necho mix\n")
    workspace.write(f"{parent}/moved/skill.md", build_skill_text("moved").replace("\n", newline)).chmod(0o755)
    workspace.write(f"{parent}/edited/skill.md", build_skill_text("other").replace("\n", newline))
    assert_patch_equals_fix(workspace, "--unsafe")
    assert script.stat().st_mode & 0o777 == 0o755
    assert workspace.snapshot()[f"{parent}/moved/SKILL.md"][1] == 0o755
    assert workspace.list_check_ids() == []


@pytest.mark.parametrize(
    "changes",
    [
        [Create("bread-plan/assets/new.txt", b"no final newline")],
        [Create("bread-plan/assets/empty.txt", b"")],
        [Create("bread-plan/scripts/new.sh", b"#!/bin/sh\n"), MakeExecutable("bread-plan/scripts/new.sh")],
        [Move("bread-plan/old.sh", "bread-plan/scripts/new.sh"), MakeExecutable("bread-plan/old.sh")],
    ],
)
def test_git_applies_a_patch_with_new_files(workspace, marker_fixer, changes):
    workspace.write_skill(body="MARK\n")
    workspace.write("bread-plan/old.sh", "#!/bin/sh\n")
    marker_fixer(replace_marker("done", *changes))
    assert_patch_equals_fix(workspace)


def test_a_refused_fix_is_not_offered_again(workspace):
    workspace.write_skill("one/rye", name="oat")
    workspace.write_skill("two/rye")
    assert "would fix 1" in workspace.run("audit").out
    out = workspace.run("fix", "--unsafe").out
    assert ("Refused" in out, "would fix" in out) == (True, False)


def test_no_fix_is_offered_in_an_archive(workspace):
    workspace.write_skill("rye", name="oat")
    shutil.make_archive("upload", "zip", workspace.root, "rye")
    assert [[finding["fix"] for finding in workspace.audit(path)["findings"]] for path in ("rye", "upload.zip")] == [
        ["unsafe"],
        ["manual"],
    ]
