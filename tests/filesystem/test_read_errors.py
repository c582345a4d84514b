"""An unreadable file is reported with its cause, and the audit continues."""

import errno
import os

import pytest
from helpers import BROKEN_LINK

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs named pipes and symlinks")


@pytest.fixture(params=["SKILL.md", "notes.md"])
def file_path(request, workspace):
    """Return a nonexistent path in one skill. A second skill has a finding, which must still be reported."""
    workspace.write_skill("skills/oat")
    workspace.write_skill("skills/rye", BROKEN_LINK)
    path = workspace.root / "skills/oat" / request.param
    path.unlink(missing_ok=True)
    return path


def assert_reported(workspace, path, check, cause):
    first, other = (finding for finding in workspace.audit()["findings"] if finding["severity"] != "note")
    assert (workspace.root / first["path"], first["check"]) == (path, check)
    assert cause in first["message"]
    assert (other["skill"], other["check"]) == ("skills/rye", "R-23/broken-link")


def deny_access(monkeypatch, function_name, denied_path):
    """Make `os.<function_name>` raise PermissionError for `denied_path`. File modes do not restrict root."""
    original = getattr(os, function_name)

    def call_or_deny(path, *arguments, **options):
        if os.path.normpath(path) == str(denied_path):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return original(path, *arguments, **options)

    monkeypatch.setattr(os, function_name, call_or_deny)


def test_an_unreadable_file_is_reported(workspace, file_path, monkeypatch):
    file_path.write_text("# Notes\n")
    deny_access(monkeypatch, "open", file_path)
    assert_reported(workspace, file_path, "R-01/unreadable", "permission denied")


def test_an_unreadable_directory_is_listed_as_not_checked(workspace, monkeypatch):
    workspace.write_skill("rye")
    deny_access(monkeypatch, "scandir", workspace.write_skill("locked").parent)
    [entry] = workspace.audit()["not_checked"]
    assert entry["path"] == "locked"
    assert "permission denied" in entry["reason"]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le"])
def test_a_file_that_is_not_utf8_is_reported(workspace, file_path, encoding):
    file_path.write_bytes("# Café\n".encode(encoding))
    assert_reported(workspace, file_path, "R-01/encoding", "UTF-")


@requires_posix
def test_a_dangling_symlink_is_reported(workspace, file_path):
    file_path.symlink_to("gone.md")
    assert_reported(workspace, file_path, "R-01/unreadable", "gone.md")


@requires_posix
def test_a_symlink_loop_is_reported(workspace, file_path):
    file_path.symlink_to(file_path.name)
    assert_reported(workspace, file_path, "R-01/unreadable", "circular symlink")


@requires_posix
def test_a_named_pipe_is_reported(workspace, file_path):
    os.mkfifo(file_path)
    assert_reported(workspace, file_path, "R-01/unreadable", "not a regular file")


@requires_posix
def test_a_dangling_symlink_to_a_skill_directory_is_reported(workspace):
    workspace.write_skill("skills/rye")
    (workspace.root / "skills/oat").symlink_to("../gone")
    [finding] = workspace.audit()["findings"]
    assert (finding["skill"], finding["check"]) == ("skills/oat", "R-01/unreadable")
    assert "../gone" in finding["message"]


@requires_posix
def test_a_symlink_to_a_parent_directory_is_traversed_once(workspace):
    workspace.write_skill("skills/rye")
    (workspace.root / "skills/rye/up").symlink_to("..")
    assert [skill["path"] for skill in workspace.audit()["skills"]] == ["skills/rye"]
