"""Shared fixtures. The test directories mirror the packages, and `end_to_end` tests the product as a whole."""

import os
import re

import pytest
from helpers import Workspace
from system_support import skip_on_unsupported_calls

from skill_standardization.core.findings import Problem, Profile, Safety, Severity, Span
from skill_standardization.engine import runner
from skill_standardization.fixers.edits import define_fixer
from skill_standardization.rules.registry import Check, CheckSet


@pytest.fixture(scope="session", autouse=True)
def session_cache_directory(tmp_path_factory):
    """Redirect the cache and state of module-scoped fixtures, and of their processes, to temporary directories."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("LANGUAGE", "en")
        patch.delenv("SKILLSTD_LANG", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def unsupported_calls():
    with pytest.MonkeyPatch.context() as patch:
        skip_on_unsupported_calls(patch)
        yield


@pytest.fixture(autouse=True)
def isolated_cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def workspace(tmp_path, monkeypatch, capsys):
    """Return an empty Workspace, whose root is the working directory."""
    root = tmp_path.resolve() / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")  # Git for Windows sets core.autocrlf there
    return Workspace(root, capsys)


@pytest.fixture
def change_checks(monkeypatch):
    """Return a function that replaces the list of portable checks with `transform(checks)`."""
    list_profile = CheckSet.list_profile

    def install(transform):
        def list_changed(self, profile, is_markdown_only=False):
            checks = list_profile(self, profile)
            return transform(checks) if profile == "portable" else checks

        monkeypatch.setattr(CheckSet, "list_profile", list_changed)

    return install


@pytest.fixture
def check_failures(monkeypatch):
    """Return a list of (check id, exception) for each check that raises in this process.

    This includes the checks that verify a fix, whose exceptions refuse the fix and are not in `Report.failures`.
    """
    failures, describe_failure = [], runner.describe_failure

    def record_failure(check, path, error):
        failures.append((check.id, error))
        return describe_failure(check, path, error)

    monkeypatch.setattr(runner, "describe_failure", record_failure)
    return failures


@pytest.fixture
def marker_fixer(change_checks):
    """Return a function that adds a check for `pattern` in SKILL.md, whose fixer returns `changes(entry, span)`."""

    def install(changes, pattern=rb"MARK"):
        def check_marker(skill):
            for match in re.finditer(b"(?=(%s))" % pattern, skill.entry.data if skill.entry else b""):
                yield Problem(span=Span(skill.entry_path, *match.span(1)), message="A marker is left.")

        fixer = define_fixer("Replace the marker", Safety.SAFE)(
            lambda skill, problem: changes(skill.entry, problem.span)
        )
        added = Check("R-23/marker", Severity.WARNING, Profile.PORTABLE, "Remove it.", check_marker, fixer, "L4")
        change_checks(lambda checks: [*checks, added])

    return install
