"""The Python API returns the same results as the commands."""

import json
import re
import subprocess
import sys
from importlib import resources
from pathlib import Path

import pytest
from helpers import LINK_CHECK, ROOT

import skill_standardization as skillstd
from skill_standardization.commands import audit as engine

DOCS = (ROOT / "docs/api.md").read_text(encoding="utf-8")
THREADED_PROGRAM = """
import json, sys, threading
from concurrent.futures import ThreadPoolExecutor
import skill_standardization as skillstd

sys.setswitchinterval(1e-5)
barrier = threading.Barrier(12)

def work(n):
    barrier.wait()
    report = skillstd.audit("skills", profile=["portable", "contract"][n % 2], cache=n % 3 > 0)
    return json.loads(skillstd.render(report)), skillstd.inspect("skills/rye"), skillstd.fix(diff=True).patch.decode()

print(json.dumps(list(ThreadPoolExecutor(12).map(work, range(12)))))
"""


@pytest.fixture(autouse=True)
def skills(workspace):
    workspace.write_skill(
        "skills/rye", "面包 🍞 [notes](gone.md)\n\n```sh\npython scripts/mix.py --wet\nbash scripts/bake.sh\n```\n"
    )
    workspace.write(
        "skills/rye/scripts/mix.py", 'import argparse\nargparse.ArgumentParser("\\d").parse_args()\n1 is 1\n'
    )
    workspace.write("skills/rye/scripts/bake.sh", "#!/bin/sh\ncurl https://example.com\n")
    workspace.write_skill("skills/spelt", "See [the notes](Notes.md).\n")
    workspace.write("skills/spelt/notes.md", "# Notes\n")


def run_python(source):
    process = subprocess.run([sys.executable, "-Walways", "-c", source], capture_output=True, encoding="utf-8")
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


@pytest.mark.parametrize(
    ("options", "flags"),
    [
        ({}, ""),
        ({"select": "R-23", "hosts": None}, "--select R-23"),
        ({"ignore": iter([LINK_CHECK]), "fail_on": "never"}, f"--ignore {LINK_CHECK} --fail-on never"),
        ({"profile": "contract", "hosts": ["codex"], "workers": 2}, "--profile contract --host codex"),
    ],
)
def test_audit_matches_the_json_report(workspace, options, flags):
    report = skillstd.audit(Path("skills"), **options)
    command = workspace.run("audit", "skills", "--format", "json", *flags.split())
    assert report.findings
    for finding, expected in zip(report.findings, command.json["findings"], strict=True):
        for edit, expected_edit in zip(finding.edits, expected.pop("edits"), strict=True):
            assert {field: getattr(edit, field) for field in expected_edit} == expected_edit
        assert {field: getattr(finding, field) for field in expected} == expected
    assert (report.exit_code, skillstd.render(report)) == (command.code, command.out)


@pytest.mark.parametrize("format", ["concise", "sarif", "github", "gitlab", "markdown", "html"])
def test_render_matches_the_command(workspace, format):
    assert skillstd.render(skillstd.audit(details=True), format) == workspace.run("audit", "--format", format).out


def test_fix_matches_the_command(workspace):
    before = workspace.snapshot()
    planned = skillstd.fix(diff=True)
    assert b"+See [the notes](notes.md)." in planned.patch
    assert (planned.patch.decode(), planned.report) == (workspace.run("fix", "--diff").out, None)
    assert workspace.snapshot() == before
    result, after = skillstd.fix(), workspace.snapshot()
    assert result.applied == planned.applied
    assert workspace.run("undo").code == 0
    assert workspace.snapshot() == before != after
    document = workspace.run("fix", "--format", "json").json
    assert [finding["id"] for finding in document.pop("fixes")["applied"]] == [finding.id for finding in result.applied]
    assert document == json.loads(skillstd.render(result.report))
    assert workspace.snapshot() == after


def test_inspect_matches_the_command(workspace):
    assert skillstd.inspect(Path("skills/rye")) == workspace.run("inspect", "skills/rye", "--format", "json").json


def test_nothing_is_printed():
    calls = (
        "s.render(s.audit(profile='contract'), 'text'); s.render(s.audit(), 'html'); s.inspect('skills/rye'); s.fix()"
    )
    assert run_python(f"import skill_standardization as s; {calls}") == ""


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"paths": "gone"}, "gone does not exist"),
        ({"paths": []}, "`paths` must not be empty"),
        ({"paths": None}, "`paths` must be a string.*got None"),
        ({"paths": b"skills"}, "`paths` must be a string.*got b'skills'"),
        ({"paths": "a\0b"}, "`paths` must be a string without NUL"),
        ({"colour": True}, "Unknown option `colour`"),
        ({"hosts": ["codx"]}, "codex"),
        ({"select": [23]}, "`select` must be a string.*got 23"),
        ({"ignore": "R-999"}, "[Uu]nknown rule or check `R-999`"),
        ({"profile": "strict"}, "Unknown profile `strict`"),
        ({"config": 3}, "`config` must be a string.*got 3"),
        ({"workers": 0}, "`workers` must be an integer of at least 1, got 0"),
        ({"changed": "main"}, "require a git repository"),
    ],
)
@pytest.mark.parametrize("function", [skillstd.audit, skillstd.fix])
def test_an_invalid_argument_raises_usage_error(function, options, message):
    with pytest.raises(skillstd.UsageError, match=message):
        function(**options)


@pytest.mark.parametrize(
    ("name", "error"), [("skillstd.toml", skillstd.ConfigError), (".skillstd-waivers.json", skillstd.StateError)]
)
def test_a_corrupt_file_raises_a_package_error(workspace, name, error):
    workspace.write(name, "{")
    with pytest.raises(error, match=name):
        skillstd.audit()


@pytest.mark.parametrize("error", [PermissionError(13, "Denied"), KeyError("Denied")])
def test_any_other_exception_is_wrapped_in_skillstd_error(monkeypatch, error):
    def raise_error(*arguments):
        raise error

    monkeypatch.setattr(engine, "plan_jobs", raise_error)
    with pytest.raises(skillstd.SkillStdError, match="Denied") as raised:
        skillstd.audit()
    assert raised.value.__cause__ is error


def test_threads_in_a_new_interpreter_return_equal_results(workspace):
    results = json.loads(run_python(THREADED_PROGRAM))
    other_results = [skillstd.inspect("skills/rye"), workspace.run("fix", "--diff").out]
    assert (
        results
        == [[workspace.audit("skills", "--profile", name), *other_results] for name in ("portable", "contract")] * 6
    )


def test_the_example_in_the_docs_runs():
    assert f"skills/rye/SKILL.md 6 {LINK_CHECK} " in run_python(re.search(r"```python\n(.*?)```", DOCS, re.S)[1])


def test_the_package_is_typed_and_defines_every_export():
    assert (resources.files(skillstd) / "py.typed").is_file()
    assert [name for name in skillstd.__all__ if not callable(getattr(skillstd, name))] == ["__version__"]
    assert not hasattr(skillstd, "adit")
