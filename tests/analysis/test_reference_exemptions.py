"""The heuristics for references hide no defect, and each exempt path is listed as not checked."""

import pytest
from helpers import LINK_CHECK, build_fence
from system_support import needs_file_modes

MISSING_FILE_CHECK = "R-23/missing-file"


@pytest.mark.parametrize("name", ["status-bar", "deep-link", "api-url", "your-first-loaf", "email-templates"])
def test_a_realistic_name_is_not_a_placeholder(workspace, name):
    workspace.write_skill(body=f"Read [this](references/{name}.md), then `references/{name}.md`.\n")
    workspace.write("bread-plan/references/guide.md", "# Guide\n")
    assert workspace.list_check_ids() == [LINK_CHECK, MISSING_FILE_CHECK]


def test_a_page_about_templates_is_checked(workspace):
    workspace.write_skill(body="Read `references/email-templates.md`.\n")
    workspace.write("bread-plan/references/email-templates.md", "Read [the tone guide](tone.md).\n")
    assert workspace.list_check_ids() == [LINK_CHECK]


@pytest.mark.parametrize("suffix", ["\n## Output of `mix.py`\n", "\n" + build_fence("# mix.py\nmix()", "python")])
def test_a_title_does_not_exempt_a_missing_script(workspace, suffix):
    workspace.write_skill(body=build_fence("python {baseDir}/scripts/mix.py") + suffix)
    assert workspace.list_check_ids() == [MISSING_FILE_CHECK]


@pytest.mark.parametrize(
    ("body", "bundled_name"),
    [
        ("Run `scripts/mix.py` first.\n", "guide.txt"),
        ("- `rye.md`: rye\n- `spelt.md`: spelt\n", "references/rye.md"),
        ("| File | Use |\n|-|-|\n| `rye.md` | rye |\n| `spelt.md` | spelt |\n", "references/rye.md"),
        ("Read `assets/oven.preset`.\n", "assets/oven.json"),
    ],
)
def test_a_missing_file_is_reported_without_a_strong_cue(workspace, body, bundled_name):
    workspace.write_skill(body=body)
    workspace.write(f"bread-plan/{bundled_name}", "text\n")
    assert workspace.list_check_ids() == [MISSING_FILE_CHECK]


@pytest.mark.parametrize("body", ["Save it as `references/log.md`.", "For example `references/log.md`."])
def test_an_exempt_path_is_listed_as_not_checked(workspace, body):
    workspace.write_skill(body=body)
    report = workspace.audit()
    assert (report["findings"], [entry["path"] for entry in report["not_checked"]]) == (
        [],
        ["bread-plan/references/log.md"],
    )


@pytest.mark.parametrize(
    ("commands", "expected_checks"),
    [
        ("./scripts/mix.sh\nchmod +x scripts/mix.sh", ["R-23/not-executable"]),
        ("chmod 600 key.pem\n./scripts/mix.sh", ["R-23/not-executable"]),
        ("chmod +x scripts/*.sh\n./scripts/mix.sh", []),
        ("cp skills/bread-plan/scripts/mix.sh .", ["R-23/wrong-root"]),
        ("cd ~/.claude/skills/bread-plan\nbash scripts/mix.sh", ["R-23/wrong-root"]),
        ("cp -r skills/bread-plan ~/.claude/skills/", []),
    ],
)
@needs_file_modes
def test_chmod_cp_and_cd_exempt_only_the_paths_that_they_affect(workspace, commands, expected_checks):
    workspace.write_skill("skills/bread-plan", build_fence(commands))
    workspace.write("skills/bread-plan/scripts/mix.sh", "#!/bin/sh\n")
    assert workspace.list_check_ids() == expected_checks
