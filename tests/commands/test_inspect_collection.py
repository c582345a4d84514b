"""`inspect` on a directory of several skills."""

import jsonschema
from helpers import DESCRIPTION, TOKEN, build_description
from rich.cells import cell_len

import skill_standardization as skillstd
from skill_standardization import data


def inspect_directory(workspace, path):
    inspection = workspace.run("inspect", path, "--format", "json").json
    jsonschema.validate(inspection, data.load("schemas/collection.schema"))
    return inspection


def get_statuses(inspection, host):
    return {skill["path"]: skill["hosts"][host] for skill in inspection["skills"]}


def test_each_host_lists_the_skills_that_its_model_can_invoke(workspace):
    workspace.write_skill("skills/oat", fields="disable-model-invocation: true\n")
    workspace.write_skill("skills/rye", fields="when_to_use: Sourdough.\n")
    workspace.write("skills/rye/agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n")
    workspace.write("skills/rye/scripts/clean.py", "import os\nos.remove('starter')\n")
    inspection = inspect_directory(workspace, "skills")
    assert get_statuses(inspection, "claude-code") == {"skills/oat": "user-only", "skills/rye": "listed"}
    assert get_statuses(inspection, "codex") == {"skills/oat": "listed", "skills/rye": "user-only"}
    sizes = {row["host"]: row["characters"] for row in inspection["hosts"]}
    assert sizes["claude-code"] == len(f"rye{build_description('rye')}Sourdough.")
    assert sizes["codex"] == len(f"oat{build_description('oat')}")
    assert [skill["capabilities"] for skill in inspection["skills"]] == [[], ["file_delete"]]
    assert skillstd.inspect("skills") == inspection


def test_the_precedence_of_directories_decides_a_duplicate_name(workspace):
    for directory in (".agents", ".gemini", ".github"):
        workspace.write_skill(f"{directory}/skills/rye")
    inspection = inspect_directory(workspace, ".")
    winners = {row["host"]: row["winner"] for group in inspection["duplicates"] for row in group["hosts"]}
    assert winners == {"gemini": ".agents/skills/rye", "copilot": ".github/skills/rye"}
    assert list(get_statuses(inspection, "gemini").values()) == ["listed", "shadowed", "not-searched"]
    assert inspection["overlaps"] == []
    assert "gemini: .agents/skills/rye wins" in workspace.run("inspect", ".").out


def test_a_symlink_installs_a_skill_for_another_host(workspace):
    workspace.write_skill(".agents/skills/oat")
    workspace.write_skill(".agents/skills/rye")
    (workspace.root / ".claude/skills").mkdir(parents=True)
    (workspace.root / ".claude/skills/rye").symlink_to("../../.agents/skills/rye")
    statuses = get_statuses(inspect_directory(workspace, "."), "claude-code")
    assert statuses == {".agents/skills/oat": "not-searched", ".agents/skills/rye": "listed"}


def test_the_table_aligns_wide_characters_and_masks_secrets(workspace):
    for name in ("rye", "黑麦面包"):
        workspace.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: {TOKEN} {DESCRIPTION}\n---\n")
    output = workspace.run("inspect", "skills").out
    rows = output.split("\n\n")[1].splitlines()[2:]
    assert len(rows) == 2
    assert cell_len(rows[0]) == cell_len(rows[1])
    assert "rye and 黑麦面包" in output
    assert TOKEN not in output


def test_since_requires_one_skill(workspace):
    workspace.write_skill("skills/oat")
    workspace.write_skill("skills/rye")
    result = workspace.run("inspect", "skills", "--since", "HEAD")
    assert result.code == 2
    assert "--since requires one skill" in result.err
