"""The bundled skill meets the contract, and is exempt from no rule."""

import json
import re
import shutil
import subprocess

import pytest
from helpers import HIDDEN_TAGS, ROOT, TOKEN

from skill_standardization.core.version import __version__

SKILL = ROOT / "skills" / "skill-standardization"


def set_field(name, value):
    return "SKILL.md", rf"(?m)^( *{name}):.*", rf"\1: {value}"


def remove_field(name):
    return "SKILL.md", rf"(?m)^ *{name}:.*\n", ""


def remove_section(title):
    return "SKILL.md", rf"(?ms)^## {title}\n.*?(?=^## |\Z)", ""


def append_text(text, name="SKILL.md"):
    return name, r"\Z", f"\n{text}\n"


def clear_file(name):
    return name, r"(?s).+", ""


# Each value is a file name, a regex, and the replacement for the first match.
MUTATIONS = {
    "R-01/missing-field": remove_field("author"),
    "R-02/format": set_field("name", "Skill_Standardization"),
    "R-03/format": set_field("version", "latest"),
    "R-04/missing": remove_field("description"),
    "R-05/mismatch": set_field("name", "bread-plan"),
    "R-06/missing": ("SKILL.md", r"(?m)^# .*\n\n", ""),
    "R-07/missing": remove_section("Triggers"),
    "R-08/missing": remove_section("Capabilities"),
    "R-09/missing": remove_section("Workflow"),
    "R-10/meta-version": ("_meta.json", r'"version": "[^"]*"', '"version": "99.0.0"'),
    "R-11/root-file": append_text("# Notes", "notes.md"),
    "R-12/location": set_field("data_dir", "./state/"),
    "R-13/undeclared": append_text('import os\nos.environ["OVEN_API_KEY"]', "scripts/oven.py"),
    "R-14/undeclared": append_text('open("/etc/oven.conf", "w")', "scripts/oven.py"),
    "R-15/missing": clear_file("references/permissions.md"),
    "R-16/missing": remove_field("permission_weight"),
    "R-17/contract-length": append_text("One more line.\n" * 230),
    "R-18/too-few": ("references/antipatterns.md", r"(?ms)(^## .*?)^## .*", r"\1"),
    "R-19/too-few": ("references/faq.md", r"(?ms)(^\*\*Q:.*?)^\*\*Q:.*", r"\1"),
    "R-20/vague-word": append_text("This probably works."),
    "R-21/missing": ("SKILL.md", r"(?m)^>.*progressive.*\n", ""),
    "R-22/junk-file": append_text("x", "references/.DS_Store"),
    "R-23/broken-link": append_text("Read [the guide](references/absent.md)."),
    "R-24/inline": append_text("## Changelog\n\n- Added a step.\n- Dropped a step.\n- Renamed a step."),
    "R-25/fence-language": append_text("```\nskillstd rules\n```"),
    "R-26/empty": clear_file("references/LICENSE.md"),
}


@pytest.fixture
def skill_copy(workspace):
    return shutil.copytree(SKILL, workspace.root / SKILL.name)


def run_peer(program, *arguments):
    if shutil.which(program) is None:
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, *arguments], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("profile", ["auto", "contract"])
@pytest.mark.parametrize("is_in_repository", [True, False], ids=["in the repository", "without its configuration"])
def test_the_skill_passes_the_contract(workspace, skill_copy, profile, is_in_repository):
    report = workspace.audit(SKILL if is_in_repository else skill_copy, "--profile", profile, "--no-cache")
    assert [finding for finding in report["findings"] if finding["severity"] != "note"] == []
    assert [(skill["profile"], skill["verdict"]) for skill in report["skills"]] == [("contract", "pass")]
    assert (report["summary"]["waived"], report["not_checked"]) == (0, [])


def test_the_skill_version_equals_the_package_version(workspace, skill_copy):
    assert (
        workspace.run("inspect", skill_copy, "--format", "json").json["layers"]["L1"]["declared"]["version"]
        == __version__
    )
    assert json.loads((skill_copy / "_meta.json").read_bytes())["version"] == __version__


def test_each_rule_has_a_mutation():
    assert [check[:4] for check in MUTATIONS] == [f"R-{number:02}" for number in range(1, 27)]


@pytest.mark.parametrize("check", MUTATIONS)
def test_each_mutation_is_reported_by_its_check(workspace, skill_copy, check):
    name, pattern, replacement = MUTATIONS[check]
    text = (skill_copy / name).read_text(encoding="utf-8") if (skill_copy / name).exists() else ""
    mutated = re.sub(pattern, replacement, text, count=1)
    assert mutated != text, "the pattern of the mutation does not match"
    workspace.write(skill_copy / name, mutated)
    assert check in workspace.list_check_ids(skill_copy)


def test_the_reference_validator_accepts_the_skill(skill_copy):
    process = run_peer("agentskills", "validate", skill_copy)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize(
    "command", ["agnix", "skillsaw lint --no-custom-rules --no-plugins --no-baseline"], ids=["agnix", "skillsaw"]
)
def test_peer_linters_find_no_error(skill_copy, command):
    process = run_peer(*command.split(), "--format", "json", skill_copy)
    assert (process.returncode, json.loads(process.stdout)["summary"]["errors"]) == (0, 0), process.stdout


@pytest.mark.parametrize("name", sorted(path.name for path in (SKILL / "references").iterdir()))
def test_deleting_a_reference_is_reported(workspace, skill_copy, name):
    (skill_copy / "references" / name).unlink()
    assert "R-23/missing-file" in workspace.list_check_ids(skill_copy, "--profile", "portable")


@pytest.mark.parametrize(
    ("text", "expected_check"),
    [
        ("Read `references/absent.md`.", "R-23/missing-file"),
        ("```bash\npython scripts/absent.py\n```", "R-23/missing-file"),
        ("Read `References/faq.md`.", "R-23/path-spelling"),
        ("Read `~/.claude/skills/skill-standardization/references/faq.md`.", "R-23/wrong-root"),
        ("Read [this](references/faq.md#absent).", "R-23/broken-anchor"),
        ("Read `/Users/qk204/notes.txt`.", "R-11/personal-path"),
        ("```bash\nskillstd audit\n\n## Next step", "R-25/unclosed-fence"),
        (TOKEN, "R-13/embedded-secret"),
        (HIDDEN_TAGS, "R-20/hidden-character"),
    ],
)
def test_an_injected_defect_is_reported(workspace, skill_copy, text, expected_check):
    workspace.write(skill_copy / "SKILL.md", (skill_copy / "SKILL.md").read_text(encoding="utf-8") + f"\n{text}\n")
    assert expected_check in [finding["check"] for finding in workspace.audit(skill_copy)["findings"]]
