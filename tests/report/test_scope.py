"""The statement of an audit's scope in every format."""

import subprocess
import sys

import pytest
from helpers import BROKEN_LINK, LINK_CHECK

CONFIG = f"""
ignore = ["{LINK_CHECK}"]
exclude = ["vendor/"]

[[overrides]]
paths = ["legacy/"]
ignore = ["R-05/mismatch", "{LINK_CHECK}"]
"""


def test_the_default_scope_is_one_line(workspace):
    workspace.write_skill()
    assert workspace.run("audit").out.splitlines()[-1] == (
        "Scope: no configuration file; nothing disabled, excluded or waived."
    )
    scope = workspace.audit()["scope"]
    assert (scope["config"], scope["disabled_checks"], scope["excluded_paths"]) == (None, [], [])


@pytest.mark.parametrize("format", ["text", "concise", "markdown", "github", "gitlab", "sarif"])
def test_each_format_states_a_restricted_scope(workspace, format):
    workspace.write("skillstd.toml", CONFIG)
    workspace.write_skill("rye", name="oat")
    workspace.run("baseline")
    assert (
        f"Scope: configured by `skillstd.toml`; 1 check disabled (`{LINK_CHECK}`); "
        "`R-05/mismatch` disabled for some paths; `vendor/` excluded; 1 finding waived."
    ) in workspace.run("audit", "--format", format).out


def test_json_lists_disabled_checks_overrides_and_excluded_paths(workspace):
    workspace.write("skillstd.toml", CONFIG)
    workspace.write_skill()
    scope = workspace.audit()["scope"]
    assert (scope["config"], scope["disabled_checks"]) == ("skillstd.toml", [LINK_CHECK])
    assert scope["overrides"] == [{"paths": ["legacy/"], "disabled_checks": ["R-05/mismatch"]}]
    assert scope["excluded_paths"] == ["vendor/"]
    assert workspace.audit("--untrusted")["scope"]["config"] is None


@pytest.mark.parametrize("profile", ["portable", "contract"])
def test_select_disables_the_other_checks_of_the_profile(workspace, profile):
    workspace.write_skill()
    arguments = "--select", "R-01", "--profile", profile
    disabled_ids = workspace.audit(*arguments)["scope"]["disabled_checks"]
    assert LINK_CHECK in disabled_ids
    assert not any(id.startswith("R-01/") for id in disabled_ids)
    assert ("R-21/missing" in disabled_ids) == (profile == "contract")
    assert f"{len(disabled_ids)} checks disabled (`R-01` selected)" in workspace.run("audit", *arguments).out


def test_the_scope_of_several_projects_names_each_configuration(workspace):
    for name in ("north", "south"):
        workspace.write(f"{name}/skillstd.toml", f'exclude = ["{name}-draft/"]\n')
        workspace.write_skill(f"{name}/rye")
    scope = workspace.audit("north", "south")["scope"]
    assert scope["configs"] == ["north/skillstd.toml", "south/skillstd.toml"]
    assert scope["excluded_paths"] == ["north-draft/", "south-draft/"]


def test_the_scope_names_the_git_selection(workspace):
    workspace.write_skill()
    workspace.commit()
    assert "only skills changed since `HEAD`" in workspace.run("audit", "--changed", "HEAD").out
    assert "only staged changes" in workspace.run("audit", "--staged").out


def test_a_failure_without_errors_is_explained(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    assert "Warnings alone fail this audit" in workspace.run("audit").out
    assert "alone" not in workspace.run("audit", "--fail-on", "error").out
    workspace.write_severities({LINK_CHECK: "error"})
    assert "alone" not in workspace.run("audit").out
    workspace.write_severities({LINK_CHECK: "note"})
    assert "Notes alone fail this audit" in workspace.run("audit", "--fail-on", "note").out


def test_the_scope_of_a_cached_audit_imports_no_check(workspace):
    workspace.write("skillstd.toml", 'exclude = ["vendor/"]\n')
    workspace.write_skill()
    program = "import sys; from skill_standardization.cli import run; run(['audit']); print(*sys.modules)"
    command = [sys.executable, "-c", program]
    cold, cached = (subprocess.run(command, capture_output=True, text=True, check=True).stdout for _ in range(2))
    assert "rules.portable.r23_links" in cold
    assert "rules.portable.r23_links" not in cached
    assert "`vendor/` excluded" in cached
