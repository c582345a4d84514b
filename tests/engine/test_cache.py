"""The result cache never changes a report."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import wraps
from pathlib import Path

import pytest
from helpers import TOKEN, build_skill_text

from skill_standardization.engine import cache, jobs
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.fingerprint import compute_code_fingerprint

SKILL_NAMES = ["rye", "spelt"]
BODY = """# Bread plan

Read [the oven notes](../../docs/oven.md#steam) and [the flours](references/flour.md).

```sh
./scripts/mix.sh
```
"""
FILE_VERSIONS = {
    "skills/rye/SKILL.md": [
        build_skill_text("rye", BODY),
        build_skill_text("rya", BODY),
        build_skill_text("rye", BODY.replace("flour.md", "floor.md")),
        build_skill_text("rye", BODY + "\n<!-- skillstd: ignore R-23 -->\n[Gone](gone.md)\n"),
    ],
    "skills/spelt/SKILL.md": [build_skill_text("spelt", BODY), build_skill_text("rye"), build_skill_text("oat"), None],
    "skills/oat/SKILL.md": [build_skill_text("oat"), build_skill_text("rye"), build_skill_text("Oat")],
    "skills/oat/_meta.json": ['{"data_dir": "~/.oat"}', '{"data_dir": "~/.oat", "version": "1.0.0"}', "{", None],
    "skills/rye/references/flour.md": ["# Flour\n", "[a](b)\n\n", None],
    "skills/rye/references/salt.md": [None, "[Gone](gone.md)\n"],
    "skills/rye/scripts/mix.sh": ["#!/bin/sh\necho mix\n", "#!/bin/sh\r\necho mi\n"],
    "skills/rye/.DS_Store": [None, "x"],
    "skills/rye/.gitignore": [None, "references/\n"],
    "docs/oven.md": ["# Steam\n", "# Stone\n", None],
    ".gitignore": [None, "salt.md\n", ".DS_Store\n"],
    "pyproject.toml": [
        None,
        '[tool.skillstd]\nignore = ["R-23"]\n',
        '[tool.skillstd]\nprofile = "contract"\n',
        '[tool.skillstd]\nexclude = ["salt.md"]\n',
        '[tool.skillstd.severity]\nR-23 = "note"\n',
    ],
}
OPTIONS = [["--profile", "contract"], ["--select", "R-23"], ["--no-waivers"], ["--expect-version", "2.0.0"]]


@pytest.fixture
def checked_directories(monkeypatch):
    """Return a list of the directory of each skill that this process checks instead of loading from the cache."""
    directories, check_skill = [], jobs.check_skill
    monkeypatch.setattr(
        jobs, "check_skill", lambda skill, *rest: directories.append(skill.directory) or check_skill(skill, *rest)
    )
    return directories


@pytest.fixture
def report(workspace):
    """Write two skills, and return their uncached report."""
    for name in SKILL_NAMES:
        workspace.write_skill(name, f"[Gone]({name}.md)\n")
    uncached_report = workspace.audit("--no-cache")
    assert [finding["skill"] for finding in uncached_report["findings"] if finding["severity"] != "note"] == SKILL_NAMES
    return uncached_report


@pytest.fixture
def database_path(workspace):
    return Path(cache.get_cache_path())


@pytest.fixture
def rerun(workspace, report, checked_directories):
    def audit_again():
        checked_directories.clear()
        assert workspace.audit("--workers", "1") == report
        return checked_directories

    return audit_again


def execute_sql(database_path, statement):
    with closing(sqlite3.connect(database_path)) as connection, connection:
        return connection.execute(statement).fetchall()


def set_file(workspace, name, content):
    """Write `content` to `name` with a constant timestamp, or delete the file if `content` is None."""
    path = workspace.root / name
    if content is None:
        path.unlink(missing_ok=True)
    else:
        os.utime(workspace.write(name, content), (1e9, 1e9))


def test_a_second_run_checks_only_changed_skills(workspace, rerun):
    assert rerun() == SKILL_NAMES
    assert rerun() == []
    workspace.write_skill("spelt", "[Gone](spelt.md)\n\n")
    assert rerun() == ["spelt"]
    assert rerun() == []


def test_results_from_workers_are_cached(workspace, rerun):
    workspace.audit("--workers", "2")
    assert rerun() == []


def test_a_changed_code_fingerprint_invalidates_the_cache(rerun, monkeypatch):
    rerun()
    monkeypatch.setattr(cache, "compute_environment_fingerprint", lambda: "other")
    assert rerun() == SKILL_NAMES


def test_the_code_fingerprint_depends_only_on_content(workspace):
    for name, content in (("one", "a = 1"), ("two", "a = 1"), ("three", "a = 2")):
        workspace.write(f"{name}/checks/module.py", content)
    first, second, third = (compute_code_fingerprint([name]) for name in ("one", "two", "three"))
    assert first == second != third


def test_another_checkout_reuses_the_results(workspace, rerun, tmp_path, monkeypatch):
    workspace.commit()
    rerun()
    workspace.run_git("clone", "-q", ".", tmp_path / "checkout")
    monkeypatch.chdir(tmp_path / "checkout")
    assert rerun() == []


def test_a_skill_at_the_root_depends_on_the_name_of_its_checkout(workspace, tmp_path):
    workspace.write_skill("../rye", "Run `~/.claude/skills/oat/mix.py`.\n", name="spelt").with_name("mix.py").touch()
    shutil.copytree(tmp_path / "rye", tmp_path / "oat")
    for name in ("rye", "oat"):
        workspace.run_git("init", "-q", tmp_path / name)
    reports = [workspace.audit(path)["findings"] for path in ("../rye", "../oat")]
    assert reports == [workspace.audit(path, "--no-cache")["findings"] for path in ("../rye", "../oat")]
    assert len(reports[0]) != len(reports[1])


@pytest.mark.parametrize(("seed", "in_git"), [(1, True), (2, True), (3, False)])
def test_cached_and_uncached_reports_are_equal_after_random_edits(workspace, checked_directories, seed, in_git):
    rng, script = random.Random(seed), "skills/rye/scripts/mix.sh"
    for name, versions in FILE_VERSIONS.items():
        set_file(workspace, name, versions[0])
    edits = [
        lambda: (workspace.root / script).chmod((workspace.root / script).stat().st_mode ^ 0o111),
        lambda: workspace.run("baseline"),
        lambda: shutil.rmtree(workspace.root / ".standardization", ignore_errors=True),
        *(
            lambda name=name, version=version: set_file(workspace, name, version)
            for name, versions in FILE_VERSIONS.items()
            for version in versions
        ),
    ]
    if in_git:
        workspace.commit()
        workspace.run_git("config", "core.filemode", str(seed == 1).lower())
        edits += [lambda bit=bit: workspace.run_git("update-index", f"--chmod={bit}x", script) for bit in "+-"]
    reports, cache_hit_count = set(), 0
    for step, edit in enumerate(rng.sample(edits, len(edits))):
        edit()
        options = rng.choice(OPTIONS) if rng.random() < 0.2 else []
        checked_directories.clear()
        cached = workspace.audit(*options, "--workers", "1")
        cache_hit_count += len(cached["skills"]) - len(checked_directories)
        assert cached == workspace.audit(*options, "--no-cache", "--workers", "1" if step % 8 else "3"), step
        reports.add(str(cached))
    assert len(reports) > 15
    assert cache_hit_count > 10


def test_a_changed_git_mode_invalidates_the_entry(workspace):
    workspace.write_skill("rye", "```sh\n./scripts/mix.sh\n```\n")
    workspace.write("rye/scripts/mix.sh", "#!/bin/sh\necho mix\n")
    workspace.commit()
    workspace.run_git("config", "core.filemode", "false")
    before = workspace.audit()
    workspace.run_git("update-index", "--chmod=+x", "rye/scripts/mix.sh")
    assert workspace.audit() == workspace.audit("--no-cache") != before


def test_replaying_the_access_log_does_not_follow_a_new_symlink(workspace, monkeypatch):
    workspace.write_skill("rye", "[Flour](references/flour.md)\n")
    directory = workspace.write("rye/references/flour.md", "# Flour\n").parent
    workspace.audit()
    directory.symlink_to(directory.rename(workspace.root.parent / "outside"))
    paths, read = [], DiskFileSystem.read

    @wraps(read)  # the access log records the name of the method
    def record_and_read(files, path, *rest):
        paths.append(path)
        return read(files, path, *rest)

    monkeypatch.setattr(DiskFileSystem, "read", record_and_read)
    assert workspace.audit() == workspace.audit("--no-cache")
    assert set(paths) == {"rye/SKILL.md"}


CORRUPTIONS = {
    "random bytes": lambda path: path.write_bytes(random.Random(0).randbytes(9000)),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "schema bytes": lambda path: path.write_bytes(path.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xfeBLE")),
    "message": lambda path: execute_sql(path, "UPDATE results SET entry = replace(entry, 'not exist', 'not excel')"),
    "no entry": lambda path: execute_sql(path, "UPDATE results SET entry = NULL"),
    "not text": lambda path: execute_sql(path, "UPDATE results SET entry = CAST(x'fffe' AS TEXT)"),
    "deep": lambda path: execute_sql(path, f"UPDATE results SET entry = '{'[' * 200_000}'"),
    "another column": lambda path: execute_sql(path, "ALTER TABLE results ADD COLUMN other"),
}


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_a_corrupt_cache_is_ignored_and_rebuilt(rerun, database_path, corruption):
    rerun()
    CORRUPTIONS[corruption](database_path)
    assert rerun() == ([] if corruption == "another column" else SKILL_NAMES)
    assert rerun() == []


def test_a_row_is_valid_only_under_its_own_key(rerun, database_path):
    rerun()
    execute_sql(
        database_path, "UPDATE results SET (digest, entry) = (SELECT digest, entry FROM results WHERE rowid = 1)"
    )
    assert rerun() == ["spelt"]


def test_a_locked_cache_is_bypassed(rerun, database_path):
    rerun()
    with closing(sqlite3.connect(database_path)) as lock_holder:
        lock_holder.execute("BEGIN EXCLUSIVE")
        assert rerun() == SKILL_NAMES
    assert rerun() == []


@pytest.mark.parametrize("obstacle", ["parent is a file", "path is a directory", "read-only"])
def test_an_unwritable_cache_is_bypassed(rerun, database_path, obstacle):
    database_path.parent.parent.mkdir(exist_ok=True)
    if obstacle == "parent is a file":
        database_path.parent.touch()
    elif obstacle == "path is a directory":
        database_path.mkdir(parents=True)
    else:
        database_path.parent.mkdir(mode=0o500)
    assert rerun() == SKILL_NAMES
    rerun()


def test_concurrent_processes_share_the_cache(workspace, report):
    command = [sys.executable, "-m", "skill_standardization", "audit", "--format", "json"]
    runs = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") for _ in range(2)
    ]
    assert [run.communicate() for run in runs] == [(workspace.run(*command[3:], "--no-cache").out, "")] * 2
    stored = execute_sql(cache.get_cache_path(), "SELECT key FROM results")
    assert len(stored) == 3  # two skills, and their collection


def test_the_cache_size_is_bounded(workspace, report, database_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 100_000)
    sizes = []
    for number in range(40):
        workspace.audit("--expect-version", f"1.0.{number}")
        sizes.append(database_path.stat().st_size)
    assert 80_000 < max(sizes) < 120_000
    assert sizes != sorted(sizes)


@pytest.mark.parametrize("is_symlink", [False, True])
def test_the_cache_is_never_written_in_the_audited_project(workspace, rerun, monkeypatch, is_symlink):
    directory = workspace.root
    if is_symlink:
        (directory := workspace.root.parent / "link").symlink_to(workspace.root)
    monkeypatch.setenv("XDG_CACHE_HOME", str(directory / "cache"))
    assert rerun() == SKILL_NAMES
    assert sorted(os.listdir(workspace.root)) == SKILL_NAMES


def test_the_cache_is_never_written_in_another_project_of_the_run(workspace, monkeypatch):
    for name in SKILL_NAMES:
        workspace.write_skill(f"{name}/{name}")
        workspace.run_git("init", "-q", name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(workspace.root / "rye/cache"))
    workspace.audit(*SKILL_NAMES)
    assert not (workspace.root / "rye/cache").exists()


@pytest.mark.parametrize("command", ["audit", "fix", "baseline"])
def test_no_cache_writes_nothing(workspace, report, database_path, command):
    assert workspace.run(command, "--no-cache").code in (0, 1)
    assert not database_path.parent.exists()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rye/notes.md", f"[Key]({TOKEN}.md)\n"),
        ("rye/scripts/mix.py", f"open('{TOKEN}')\n"),
        ("rye/agents/openai.yaml", f"interface:\n  icon_small: ./{TOKEN}.png\n"),
        ("rye/_meta.json", f'{{"data_dir": "~/.rye", "name": "{TOKEN}", "version": "{TOKEN}"}}'),
        (f"rye/{TOKEN}.md", "# Key\n"),
        (f"{TOKEN}/SKILL.md", build_skill_text("oat")),
    ],
    ids=["doc", "script", "host file", "meta", "file name", "directory name"],
)
def test_no_secret_is_stored(workspace, report, database_path, name, content):
    workspace.write(name, content)
    assert workspace.audit() == workspace.audit() == workspace.audit("--no-cache")
    stored = b"".join(path.read_bytes() for path in database_path.parent.iterdir()).lower()
    assert b"spelt" in stored
    assert TOKEN[4:20].lower().encode() not in stored


def test_tests_do_not_use_the_users_cache(tmp_path):
    assert Path(cache.get_cache_path()).is_relative_to(tmp_path)
