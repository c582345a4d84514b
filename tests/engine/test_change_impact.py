"""`--changed` audits exactly the skills that a change affects."""

import os
import shutil

import pytest

from skill_standardization.engine import change_impact


@pytest.fixture
def repository(workspace):
    workspace.write_skill("skills/old", "See [the notes](gone.md).\n")
    workspace.write_skill("skills/rye", "Run `python scripts/mix.py`.\n")
    workspace.write("skills/rye/scripts/mix.py", "print('mix')\n")
    workspace.write("skills/rye/oven.md", "# Oven\n\n## Steam\n")
    workspace.write_skill("skills/spelt", "See [steam](../rye/oven.md#steam).\n")
    workspace.write("README.md", "# Bakery\n")
    workspace.write(".gitignore", "*.log\n")
    workspace.write_severities({"R-23/broken-anchor": "warning"})  # `audit_changed` omits notes
    workspace.commit()
    return workspace


def audit_changed(workspace, *paths, since="HEAD"):
    report = workspace.audit("--changed", since, *paths)
    checks = {finding["check"] for finding in report["findings"] if finding["severity"] != "note"}
    return [skill["path"].rpartition("/")[2] for skill in report["skills"]], sorted(checks)


SCRIPT, SHARED_DOC = "skills/rye/scripts/mix.py", "skills/rye/oven.md"
CHANGES = {
    "nothing": (lambda workspace: None, [], []),
    "outside": (lambda workspace: workspace.write("README.md", "# Bread\n"), [], []),
    "ignored": (lambda workspace: workspace.write("skills/old/run.log", "x"), [], []),
    "touched": (lambda workspace: os.utime(workspace.root / "skills/old/SKILL.md", (1, 1)), [], []),
    "edited": (lambda workspace: workspace.write(SCRIPT, "print('knead')\n"), ["rye"], []),
    "deleted": (lambda workspace: (workspace.root / SCRIPT).unlink(), ["rye"], ["R-23/missing-file"]),
    "renamed": (
        lambda workspace: workspace.run_git("mv", SCRIPT, "skills/rye/scripts/knead.py"),
        ["rye"],
        ["R-23/missing-file"],
    ),
    "moved": (
        lambda workspace: workspace.run_git("mv", SCRIPT, "skills/spelt/mix.py"),
        ["rye", "spelt"],
        ["R-23/missing-file"],
    ),
    "untracked file": (lambda workspace: workspace.write("skills/spelt/é x.md", "# Notes\n"), ["spelt"], []),
    "untracked skill": (lambda workspace: workspace.write_skill("skills/oat"), ["oat"], []),
    "link": (lambda workspace: (workspace.root / SHARED_DOC).unlink(), ["rye", "spelt"], ["R-23/broken-link"]),
    "anchor": (
        lambda workspace: workspace.write(SHARED_DOC, "# Oven\n\n## Heat\n"),
        ["rye", "spelt"],
        ["R-23/broken-anchor"],
    ),
    "deleted skill": (lambda workspace: shutil.rmtree(workspace.root / "skills/rye"), ["spelt"], ["R-23/broken-link"]),
    "name": (
        lambda workspace: workspace.write_skill("skills/oat", name="spelt"),
        ["oat"],
        ["R-02/duplicate", "R-05/mismatch"],
    ),
    "waivers": (
        lambda workspace: workspace.write(".skillstd-waivers.json", '{"version": 1, "waivers": []}'),
        ["old", "rye", "spelt"],
        ["R-23/broken-link"],
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_only_affected_skills_are_audited(repository, name):
    change, *expected = CHANGES[name]
    change(repository)
    index = (repository.root / ".git/index").read_bytes()
    assert list(audit_changed(repository)) == expected
    assert (repository.root / ".git/index").read_bytes() == index
    repository.commit()
    assert list(audit_changed(repository, since="HEAD~1")) == expected


@pytest.mark.parametrize(
    ("file", "link"),
    [
        ("a b.md", "a%20b.md"),
        ("Épi.md", "Épi.md"),
        ("épi.md", "%C3%A9pi.md"),
        ("面包", "%E9%9D%A2%E5%8C%85"),
        ("a_b.md", r"a\_b.md"),
        ("flours/rye.md", "flours"),
    ],
)
def test_a_link_target_is_matched_in_any_encoding(repository, file, link):
    path = repository.write(f"docs/{file}", "# Notes\n")
    repository.write("docs/index.md", "# Docs\n")
    repository.write_skill("skills/oat", f"See [the notes](../../docs/{link}).\n")
    repository.commit()
    assert repository.list_check_ids("skills/oat") == []
    shutil.rmtree(path.parent) if "/" in file else path.unlink()
    assert audit_changed(repository) == (["oat"], ["R-23/broken-link"])


def test_a_name_collision_selects_the_unchanged_skill(repository):
    repository.write_skill("skills/oat", name="barley")
    repository.commit()
    repository.write_skill("skills/barley", "# Barley\n")
    assert audit_changed(repository) == (["barley", "oat"], ["R-02/duplicate", "R-05/mismatch"])


def test_a_changed_symlink_target_selects_the_skill(repository):
    target = repository.write("docs/flour.md", "# Flour\n")
    (repository.root / "skills/spelt/notes.md").symlink_to("../../docs/flour.md")
    repository.commit()
    target.write_text("See [it](#gone).\n")
    assert audit_changed(repository)[0] == ["spelt"]
    target.unlink()
    assert audit_changed(repository)[0] == ["spelt"]


def test_a_committed_change_of_line_endings_selects_the_skill(repository):
    os.utime(repository.write(SCRIPT, "print('mix')\r\n"), (1, 1))
    repository.commit()
    assert audit_changed(repository, since="HEAD~1")[0] == ["rye"]


@pytest.mark.parametrize(("directory", "skills"), [("skills", ["rye", "spelt"]), ("skills/spelt", ["."])])
def test_changes_are_found_from_a_subdirectory(repository, monkeypatch, directory, skills):
    (repository.root / SHARED_DOC).unlink()
    monkeypatch.chdir(repository.root / directory)
    assert audit_changed(repository) == (skills, ["R-23/broken-link"])


def test_a_revision_missing_from_a_shallow_clone_is_explained(repository, monkeypatch):
    first_commit = repository.run_git("rev-parse", "HEAD").decode().strip()
    repository.commit()
    repository.run_git("clone", "-q", "--depth", "1", repository.root.as_uri(), "../shallow")
    monkeypatch.chdir(repository.root.parent / "shallow")
    assert audit_changed(repository) == ([], [])
    for revision in (first_commit, "HEAD~1"):
        result = repository.run("audit", "--changed", revision)
        assert (result.code, "shallow clone" in result.err, "fetch-depth: 0" in result.err) == (2, True, True)


@pytest.mark.parametrize("revision", ["nowhere", "", "--all"])
def test_an_unknown_revision_exits_2(repository, revision):
    result = repository.run("audit", f"--changed={revision}")
    assert (result.code, "Unknown git revision" in result.err) == (2, True)


def test_changed_outside_git_exits_2(workspace):
    workspace.write_skill()
    result = workspace.run("audit", "--changed", "HEAD")
    assert (result.code, "require a git repository" in result.err) == (2, True)


@pytest.mark.parametrize("key", ["filter.mark.clean", "filter.mark.process", "core.fsmonitor"])
def test_commands_in_the_git_configuration_are_not_run(repository, key):
    marker = repository.root.parent / "ran"
    repository.write(".gitattributes", "* filter=mark\n")
    repository.commit()
    repository.run_git("config", key, f"touch '{marker.as_posix()}'; false")
    # Git compares the content of files that are no older than its index.
    os.utime(repository.root / ".git/index", (1, 1))
    repository.write(SCRIPT, "print('max')\n")
    assert audit_changed(repository) == (["rye"], [])
    repository.audit("--staged")
    assert not marker.exists()
    repository.run_git("config", "filter.mark.required", "true")
    assert audit_changed(repository) == (["rye"], [])
    assert not marker.exists()


@pytest.mark.parametrize("edited", ["plugins/rye/skills/rye/SKILL.md", "shared/oat/SKILL.md", "shared/bake.md"])
def test_the_manifest_prefilter_selects_the_same_manifests(workspace, monkeypatch, edited):
    for name in ("rye", "oat", "spelt"):
        workspace.write(f"plugins/{name}/.claude-plugin/plugin.json", f'{{"name": "{name}", "version": "1.0.0"}}')
        workspace.write_skill("shared/oat" if name == "oat" else f"plugins/{name}/skills/{name}")
    workspace.write("shared/bake.md", "Bake.\n")
    (workspace.root / "plugins/oat/skills").symlink_to("../../shared")
    (workspace.root / "plugins/oat/commands").symlink_to("../../shared")
    workspace.commit()
    workspace.write(edited, (workspace.root / edited).read_text() + "More.\n")
    report = workspace.audit("--changed", "HEAD")
    assert len(report["manifests"]) == 1
    monkeypatch.setattr(change_impact, "may_affect_manifest", lambda *arguments: True)
    assert workspace.audit("--changed", "HEAD") == report
