"""Discovering skills and the project root."""

import pytest
from helpers import BROKEN_LINK, build_skill_text

from skill_standardization.core.paths import join_path
from skill_standardization.filesystem import git
from skill_standardization.filesystem.disk import DiskFileSystem


def list_skill_paths(workspace, *arguments):
    return [skill["path"] for skill in workspace.audit(*arguments)["skills"]]


@pytest.fixture(params=["git", "no-git"])
def project(request, workspace):
    if request.param == "git":
        workspace.commit()
    return workspace


def test_skills_are_found_at_any_depth_and_in_hidden_directories(project):
    directories = [".claude/skills/rye", "a/b/c/d/e/f/g/h/oat", "skills/.curated/spelt", "wheat"]
    for directory in directories:
        project.write_skill(directory)
    assert list_skill_paths(project) == directories


def test_a_nested_skill_owns_its_files(workspace):
    workspace.write_skill("outer")
    workspace.write_skill("outer/parts/inner", BROKEN_LINK)
    report = workspace.audit("--ignore", "R-17/upload-limit")
    assert {s["path"]: s["verdict"] for s in report["skills"]} == {"outer": "pass", "outer/parts/inner": "warn"}
    assert [f["skill"] for f in report["findings"]] == ["outer/parts/inner"]
    assert report["summary"]["files"] == 2


def test_a_lowercase_entry_file_is_found_but_a_documentation_page_is_not(workspace):
    workspace.write("rye/skill.md", build_skill_text("rye"))
    workspace.write("docs/skill.md", "---\ntitle: Skills\ndescription: About skills\n---\n")
    assert list_skill_paths(workspace) == ["rye"]
    assert workspace.list_check_ids() == ["R-01/no-skill-file"]


def test_dependencies_are_searched_only_when_named(workspace):
    workspace.write_skill("rye")
    workspace.write_skill("node_modules/oat")
    assert list_skill_paths(workspace) == ["rye"]
    assert [entry["path"] for entry in workspace.audit()["not_checked"]] == ["node_modules"]
    assert list_skill_paths(workspace, "node_modules") == ["node_modules/oat"]


@pytest.mark.parametrize("paths", [[], [".claude"], ["alias"], ["alias", "skills", ".claude", "skills/rye/SKILL.md"]])
def test_a_skill_with_several_symlinks_is_audited_once(workspace, paths):
    workspace.write_skill("skills/rye", BROKEN_LINK)
    (workspace.root / ".claude").mkdir()
    (workspace.root / ".claude/skills").symlink_to("../skills")
    (workspace.root / "alias").symlink_to("skills/rye")
    assert list_skill_paths(workspace, *paths) == ["skills/rye"]
    assert workspace.list_check_ids(*paths) == ["R-23/broken-link"]


def test_a_symlink_that_resolves_outside_is_followed_only_on_request(project):
    project.write_skill("skills/rye")
    project.write_skill("../elsewhere/oat", BROKEN_LINK)
    (project.root / "skills/oat").symlink_to("../../elsewhere/oat")
    assert list_skill_paths(project) == ["skills/rye"]
    [skipped] = project.audit()["not_checked"]
    assert skipped["path"] == "skills/oat"
    assert "--follow-links" in skipped["reason"]
    assert list_skill_paths(project, "--follow-links") == ["../elsewhere/oat", "skills/rye"]
    assert project.list_check_ids("--follow-links") == ["R-23/broken-link"]


def test_a_document_symlinked_from_outside_is_read_only_on_request(workspace):
    workspace.write_skill("rye", "See [the notes](notes.md).\n")
    (workspace.root / "rye/notes.md").symlink_to(workspace.write("../notes.md", "```sh\nknead\n"))
    assert workspace.list_all_check_ids() == []
    assert "rye/notes.md" in [entry["path"] for entry in workspace.audit()["not_checked"]]
    assert workspace.list_all_check_ids("--follow-links") == ["R-25/unclosed-fence"]


def test_gitignore_excludes_skills_and_files(project):
    project.write(".gitignore", "build/\n*.bak\n")
    project.write("skills/.gitignore", "draft-*\n!draft-kept\n")
    for directory in ("build/oat", "skills/draft-one", "skills/draft-kept", "skills/rye"):
        project.write_skill(directory)
    project.write("skills/rye/old.bak", "old")
    for paths in ([], ["skills"]):
        assert list_skill_paths(project, *paths) == ["skills/draft-kept", "skills/rye"]
        assert project.list_all_check_ids(*paths) == []


def test_a_gitignore_above_the_project_does_not_apply(project):
    project.write("../.gitignore", "oat/\n")
    project.write(".gitignore", "build/\n")
    project.write_skill("skills/oat")
    project.write_skill("skills/rye")
    assert list_skill_paths(project) == list_skill_paths(project, "skills") == ["skills/oat", "skills/rye"]


def test_a_tracked_file_is_audited_even_if_ignored(workspace):
    workspace.write_skill("build/oat")
    workspace.write("build/oat/old.bak", "old")
    workspace.commit()
    workspace.write(".gitignore", "build/\n*.bak\n")
    workspace.write_skill("build/untracked")
    assert list_skill_paths(workspace) == ["build/oat"]
    assert workspace.list_all_check_ids() == ["R-22/junk-file"]


@pytest.mark.parametrize("pattern", ["build/", "build/**", "*"])
@pytest.mark.parametrize("path", ["build", "build/oat", "build/oat/SKILL.md"])
def test_an_ignored_path_is_audited_when_named(project, pattern, path):
    project.write(".gitignore", pattern + "\n")
    project.write_skill("build/oat", BROKEN_LINK)
    assert list_skill_paths(project, path) == ["build/oat"]
    assert project.list_check_ids(path) == ["R-23/broken-link"]


@pytest.mark.parametrize("path", ["rye/SKILL.md", "rye/scripts/plan.py", "rye/scripts"])
def test_a_path_inside_a_skill_selects_the_skill(workspace, path):
    workspace.write_skill("rye")
    workspace.write_skill("oat")
    workspace.write("rye/scripts/plan.py", "print(1)\n")
    assert list_skill_paths(workspace, path) == ["rye"]


def test_a_file_outside_any_skill_is_skipped(workspace):
    workspace.write_skill("rye")
    workspace.write("README.md", BROKEN_LINK)
    assert list_skill_paths(workspace, "README.md", "rye/SKILL.md") == ["rye"]
    assert list_skill_paths(workspace, "README.md") == []
    assert workspace.run("audit", "README.md").code == 0


@pytest.mark.parametrize(("path", "cause"), [("docs", "No skill found in docs"), ("absent", "absent does not exist")])
def test_a_directory_with_no_skill_exits_2(workspace, path, cause):
    workspace.write_skill("rye")
    workspace.write("docs/index.md", "# Docs\n")
    result = workspace.run("audit", "rye", path)
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize("marker", ["git", "config"])
def test_the_project_root_is_found_from_inside_a_skill(workspace, monkeypatch, marker):
    workspace.write_skill("skills/rye", "See [this](../../guide.md) and [that](../../missing.md).\n")
    workspace.write("guide.md", "# Guide\n")
    if marker == "git":
        workspace.commit()
    else:
        workspace.write("skillstd.toml", "")
    monkeypatch.chdir("skills/rye")
    [finding] = [f for f in workspace.audit()["findings"] if f["severity"] != "note"]
    assert (finding["skill"], finding["path"]) == (".", "SKILL.md")
    assert "missing.md" in finding["message"]


def test_paths_are_relative_to_the_working_directory(workspace, monkeypatch):
    workspace.write_skill("skills/rye")
    workspace.write_skill("skills/oat")
    workspace.commit()
    monkeypatch.chdir("skills/rye")
    assert sorted(list_skill_paths(workspace, workspace.root)) == [".", "../oat"]


def test_git_and_the_walker_agree_on_the_ignored_files(workspace, monkeypatch):
    def list_visible_files():
        files, directories, paths = DiskFileSystem(str(workspace.root)), [""], set()
        for directory in directories:
            for name, kind in files.list_visible_entries(directory).items():
                (directories.append if kind == "directory" else paths.add)(join_path(directory, name))
        return paths

    for name in ("rye/SKILL.md", "rye/tracked.log", "build/tracked.md"):
        workspace.write(name, "text")
    workspace.commit()
    workspace.run_git("init", "-q", "nested")
    rules = {".gitignore": "*.log\n!keep.log\nbuild/\n", "oat/.gitignore": "/notes\n", "nested/.gitignore": "*.txt\n"}
    visible = {"rye/keep.log", "rye/notes", "oat/SKILL.md", "oat/deep/notes", "nested/a.md", "面包/说明.md"}
    ignored = {"rye/new.log", "build/new.md", "oat/notes/a.md", "oat/deep/a.log", "nested/a.txt", "面包/a.log"}
    for name, content in (dict.fromkeys(visible | ignored, "text") | rules).items():
        workspace.write(name, content)
    expected = {"rye/SKILL.md", "rye/tracked.log", "build/tracked.md", *rules, *visible}
    assert list_visible_files() == expected
    monkeypatch.setattr(git, "list_ignored_paths", lambda root: None)
    assert list_visible_files() == expected
