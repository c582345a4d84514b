"""The GitHub Action, with its scripts run as the runner runs them."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import BROKEN_LINK, ROOT
from ruamel.yaml import YAML
from system_support import require_posix_shell

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
STEPS = {step["id"]: step for step in ACTION["runs"]["steps"]}


def run_step(workspace, step_id, context):
    require_posix_shell()
    temp_directory = workspace.root.parent / "runner temp"
    temp_directory.mkdir(exist_ok=True)
    files = {name: temp_directory / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    for file in files.values():
        file.write_text("")
    env = {key: context[re.fullmatch(r"\$\{\{ (.*) \}\}", value)[1]] for key, value in STEPS[step_id]["env"].items()}
    command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", STEPS[step_id]["run"]]
    env = {**os.environ, **env, **files, "RUNNER_TEMP": temp_directory}
    result = subprocess.run(command, env=env, capture_output=True, encoding="utf-8")
    result.outputs, result.summary = (file.read_text("utf-8") for file in files.values())
    return result


def run_audit_step(workspace, inputs, base_commit=""):
    context = {"github.event.pull_request.base.sha": base_commit}
    for key, spec in ACTION["inputs"].items():
        default = re.sub(r"\$\{\{ (.*) \}\}", lambda match: context[match[1]], spec.get("default", ""))
        context[f"inputs.{key}"] = inputs.get(key, default)
    result = run_step(workspace, "audit", context | {"steps.install.outputs.bin": Path(sys.executable).parent})
    assert result.outputs == f"exit-code={result.returncode}\n"
    return result


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
@pytest.mark.parametrize(("extra_inputs", "code"), [({}, 0), ({"oven": "hot"}, 1)])
def test_actionlint_validates_a_workflow_that_uses_the_action(workspace, extra_inputs, code):
    workspace.write("action/action.yml", (ROOT / "action.yml").read_bytes())
    steps = [
        {"id": "gate", "uses": "./action", "with": dict.fromkeys(ACTION["inputs"], "x") | extra_inputs},
        {"run": 'echo "$CODE"', "env": {"CODE": "${{ steps.gate.outputs.exit-code }}"}},
    ]
    jobs = {"user": {"runs-on": "ubuntu-latest", "steps": steps}}
    # actionlint does not lint the steps of an action, so the workflow also contains them as a job.
    jobs["steps"] = {"runs-on": "ubuntu-latest", "steps": list(STEPS.values())}
    triggers = {"workflow_call": {"inputs": {key: {"type": "string"} for key in ACTION["inputs"]}}}
    workspace.write(".github/workflows/skills.yml", json.dumps({"on": triggers, "jobs": jobs}, indent=2))
    workspace.commit()
    result = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (result.returncode, "oven" in result.stdout) == (code, bool(extra_inputs)), result.stdout


def test_audit_step_fills_the_cache_that_no_pull_request_restores(workspace):
    workspace.write_skill()
    run_audit_step(workspace, {})
    path = STEPS["cache"]["with"]["path"].replace("${{ runner.temp }}", str(workspace.root.parent / "runner temp"))
    assert list(Path(path).rglob("*.sqlite"))
    events = json.loads(re.search(r"\[.*\]", STEPS["cache"]["if"])[0])
    assert sorted(events) == ["push", "schedule", "workflow_dispatch"]


def test_no_script_contains_a_workflow_expression():
    assert [step_id for step_id, step in STEPS.items() if "${{" in step.get("run", "")] == []


def test_install_step_imports_nothing_from_the_repository(workspace, monkeypatch):
    for module in ("venv", "pip"):
        workspace.write(f"{module}.py", "open('ran', 'w')\n")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    context = {"steps.python.outputs.python-path": sys.executable, "github.action_path": workspace.root / "absent"}
    assert "absent" in run_step(workspace, "install", context | {"inputs.plugins": ""}).stderr
    assert not (workspace.root / "ran").exists()


@pytest.mark.parametrize(
    ("inputs", "code", "warning_count"),
    [
        ({}, 1, 1),
        ({"fail-on": "never", "profile": "portable", "notes": "true"}, 0, 1),
        ({"paths": "my skills/oat\r\n\n  -more  \n", "hosts": "codex, gemini\nspec"}, 0, 0),
        ({"ignore": "R-01, R-23"}, 0, 0),
        ({"select": "R-23/broken-link", "summary": "false"}, 1, 1),
        ({"changed": "HEAD"}, 0, 0),
    ],
)
def test_audit_step_sets_annotations_summary_and_exit_code(workspace, inputs, code, warning_count):
    workspace.write_skill("rye", BROKEN_LINK)
    workspace.write_skill("my skills/oat")
    workspace.write_skill("-more/spelt")
    workspace.commit()
    result = run_audit_step(workspace, inputs)
    assert (result.returncode, result.stdout.count("::warning "), result.stderr) == (code, warning_count, "")
    assert "::error " not in result.stdout
    assert result.summary.startswith("## Skill audit") == ("summary" not in inputs)


def test_sarif_file_covers_unchanged_skills_and_follows_no_symlink(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    target = workspace.write("-out/kept", "kept")
    (workspace.root / "-out/a.sarif").symlink_to(target)
    workspace.commit()
    assert run_audit_step(workspace, {"changed": "HEAD", "sarif-file": "-out/a.sarif"}).returncode == 0
    [result] = json.loads((workspace.root / "-out/a.sarif").read_bytes())["runs"][0]["results"]
    assert (result["ruleId"], target.read_text()) == ("R-23/broken-link", "kept")


def test_install_step_passes_each_plugin_as_one_requirement(workspace):
    # The mock interpreter copies itself into the environment, and prints the arguments of pip.
    script = '#!/bin/sh\nif [ "$3" = venv ]; then mkdir "$4/bin"; cp "$0" "$4/bin"; else printf "%s\\n" "$@"; fi\n'
    interpreter = workspace.write("python", script)
    interpreter.chmod(0o755)
    context = {"steps.python.outputs.python-path": interpreter, "github.action_path": "action"}
    result = run_step(workspace, "install", context | {"inputs.plugins": " acme >=1,<2\r\n\n--pre\n$(touch ran) *"})
    assert result.stdout.splitlines()[-5:] == ["--", "action", "acme >=1,<2", "--pre", "$(touch ran) *"]


@pytest.mark.parametrize(
    ("inputs", "has_remote", "warning_count"), [({}, True, 1), ({"changed": ""}, True, 2), ({}, False, 2)]
)
def test_changed_defaults_to_the_base_in_a_shallow_clone(workspace, monkeypatch, inputs, has_remote, warning_count):
    workspace.write_skill("rye", BROKEN_LINK)
    workspace.commit()
    base_commit = workspace.run_git("rev-parse", "HEAD").decode().strip()
    workspace.write_skill("oat", BROKEN_LINK)
    workspace.commit()
    workspace.run_git("clone", "-q", "--depth=1", workspace.root.as_uri(), "../clone")
    if not has_remote:
        workspace.run_git("-C", "../clone", "remote", "remove", "origin")
    monkeypatch.chdir("../clone")
    result = run_audit_step(workspace, inputs, base_commit)
    assert (result.returncode, result.stdout.count("::warning ")) == (1, warning_count)
    assert ("could not be fetched" in result.stdout) != has_remote


@pytest.mark.parametrize("name", [name for name in ACTION["inputs"] if name != "plugins"])
@pytest.mark.parametrize(
    "value", ["--output=ran", "$(touch ran)`touch ran`\"; touch ran; '", "a\n::warning::b ###[error]c", "*"]
)
def test_inputs_are_never_interpreted_as_options_or_code(workspace, name, value):
    workspace.write_skill("rye")
    workspace.commit()
    before = set(workspace.snapshot())
    result = run_audit_step(workspace, {name: value})
    assert (result.returncode, set(workspace.snapshot()) - before) == (
        (0, {value}) if name == "sarif-file" else (2, set())
    )
    assert not re.search(r"(?m)^\s*::warning|##\[", result.stdout + result.stderr)
