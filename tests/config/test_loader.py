"""Finding, validating and applying the configuration."""

import pytest
from helpers import BROKEN_LINK, LINK_CHECK

IGNORE = f'ignore = ["{LINK_CHECK}"]\n'


def list_severities(workspace, *arguments):
    return [(finding["path"], finding["severity"]) for finding in workspace.audit(*arguments)["findings"]]


@pytest.mark.parametrize(("name", "header"), [("skillstd.toml", ""), ("pyproject.toml", "[tool.skillstd]\n")])
def test_configuration_is_found_above_the_audited_path(workspace, name, header):
    workspace.write_skill("skills/rye", BROKEN_LINK)
    workspace.write("skills/pyproject.toml", '[project]\nname = "other"\n')
    assert workspace.list_check_ids("skills/rye") == [LINK_CHECK]
    workspace.write(name, header + IGNORE)
    assert workspace.list_check_ids("skills/rye") == []


def test_skillstd_toml_takes_precedence_over_pyproject(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    workspace.write("pyproject.toml", "[tool.skillstd]\n" + IGNORE)
    workspace.write("skillstd.toml", "")
    assert workspace.list_check_ids() == [LINK_CHECK]


def test_a_pyproject_that_only_mentions_the_table_is_skipped(workspace):
    workspace.write_skill("skills/rye", BROKEN_LINK)
    workspace.write("skillstd.toml", IGNORE)
    workspace.write("skills/pyproject.toml", "# No [tool.skillstd] here: see the root directory.\n")
    assert workspace.list_check_ids("skills/rye") == []


def test_the_search_stops_at_the_git_top_level(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    workspace.write("../skillstd.toml", IGNORE)
    assert workspace.list_check_ids() == []
    workspace.commit()
    assert workspace.list_check_ids() == [LINK_CHECK]


def test_each_project_keeps_its_own_configuration(workspace):
    workspace.write_skill("one/rye", BROKEN_LINK)
    workspace.write_skill("two/rye", BROKEN_LINK)
    workspace.write("one/skillstd.toml", IGNORE)
    assert list_severities(workspace, "one", "two") == [("two/rye/SKILL.md", "warning")]


@pytest.mark.parametrize(
    ("content", "causes"),
    [
        ('exclud = ["a"]', ["`exclud`", "`exclude`"]),
        ("[thresholds]\nentry-line = 3", ["entry-line`", "`entry-lines`"]),
        ('hosts = ["codx"]', ["codx", "`codex`"]),
        ('ignore = ["R-23/broken-lnk"]', ["broken-lnk", LINK_CHECK]),
        ('select = ["broken-link"]', [LINK_CHECK]),
        ('[severity]\n"R-05/mismach" = "note"', ["R-05/mismatch"]),
        ('[[overrides]]\npaths = ["a"]\nignore = ["R-05/mismach"]', ["R-05/mismatch"]),
        ("[[overrides]]\nignore = []", ["paths"]),
        ('exclude = "drafts"', ["exclude"]),
        ('exclude = ["!"]', ["pattern"]),
        ("[thresholds]\nentry-lines = 0", ["entry-lines"]),
        ("ignore = [", ["TOML"]),
        (b"# caf\xe9", ["UTF-8"]),
    ],
)
def test_a_configuration_error_names_the_file_and_the_closest_match(workspace, content, causes):
    workspace.write_skill()
    workspace.write("skillstd.toml", content)
    result = workspace.run("audit")
    assert (result.code, result.out) == (2, "")
    for cause in ("skillstd.toml", *causes):
        assert cause in result.err


@pytest.mark.parametrize("option", ["--select", "--ignore"])
def test_an_unknown_id_in_an_option_suggests_the_closest_match(workspace, option):
    workspace.write_skill()
    result = workspace.run("audit", option, "R-23/broken-lnk")
    assert result.code == 2
    assert LINK_CHECK in result.err


def test_exclude_skips_skills_and_files(workspace):
    workspace.write_skill("drafts/oat", BROKEN_LINK)
    workspace.write_skill("rye", "See [the notes](notes.md).\n")
    workspace.write("rye/notes.md", BROKEN_LINK)
    assert workspace.list_check_ids() == [LINK_CHECK, LINK_CHECK]
    workspace.write("skillstd.toml", 'exclude = ["drafts/", "notes.md"]')
    report = workspace.audit()
    assert ([skill["path"] for skill in report["skills"]], report["findings"]) == (["rye"], [])


def test_patterns_are_relative_to_the_configuration_file(workspace):
    workspace.write_skill("pack/oat", BROKEN_LINK)
    workspace.write_skill("pack/rye", BROKEN_LINK)
    workspace.write("pack/skillstd.toml", 'exclude = ["/oat"]')
    workspace.commit()
    assert list_severities(workspace, "pack") == [("pack/rye/SKILL.md", "warning")]


def test_overrides_apply_by_path_and_later_ones_take_precedence(workspace):
    for directory in ("new/rye", "old/oat", "old/spelt", "vendor/wheat"):
        workspace.write_skill(directory, BROKEN_LINK)
    workspace.write(
        "skillstd.toml",
        """overrides = [
            {paths = ["old/"], severity = {R-23 = "error"}},
            {paths = ["old/spelt/"], severity = {R-23 = "note"}},
            {paths = ["vendor/"], ignore = ["R-23"]},
        ]""",
    )
    assert dict(list_severities(workspace)) == {
        "new/rye/SKILL.md": "warning",
        "old/oat/SKILL.md": "error",
        "old/spelt/SKILL.md": "note",
    }


def test_the_severity_of_a_check_overrides_that_of_its_rule(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    workspace.write("skillstd.toml", f'[severity]\n"{LINK_CHECK}" = "note"\nR-23 = "warning"')
    assert list_severities(workspace) == [("rye/SKILL.md", "note")]
    assert workspace.run("audit").code == 0


@pytest.mark.parametrize("threshold", ["entry-lines", "entry-tokens"])
def test_a_configured_threshold_replaces_the_default(workspace, threshold):
    workspace.write_skill(body="Knead the dough.\n" * 30)
    assert workspace.audit()["findings"] == []
    workspace.write("skillstd.toml", f"[thresholds]\n{threshold} = 20")
    assert [finding["check"] for finding in workspace.audit()["findings"]] == ["R-17/too-long"]


def test_vocabulary_adds_to_the_built_in_words(workspace):
    workspace.write_skill("rye", fields="oven: hot\n")
    workspace.write("rye/a.crumb", "a")
    workspace.write("rye/sub/b.bak", "b")
    assert list_severities(workspace) == [("rye/SKILL.md", "note"), ("rye/sub/b.bak", "note")]
    workspace.write("skillstd.toml", '[vocabulary]\nknown-fields = ["oven"]\njunk-files = ["*.crumb"]')
    assert list_severities(workspace) == [("rye/a.crumb", "note"), ("rye/sub/b.bak", "note")]


def test_a_targeted_host_raises_its_notes_to_errors(workspace):
    workspace.write_skill("rye", fields="oven: hot\n")
    workspace.write("skillstd.toml", 'hosts = ["spec"]')
    assert list_severities(workspace) == [("rye/SKILL.md", "error")]
    assert list_severities(workspace, "--host", "codex") == [("rye/SKILL.md", "note")]


def test_options_replace_settings_but_ignore_is_additive(workspace):
    workspace.write_skill("rye", BROKEN_LINK, name="oat")
    workspace.write("skillstd.toml", 'fail-on = "never"\nselect = ["R-05"]')
    assert (workspace.list_check_ids(), workspace.list_check_ids("--select", "R-23")) == (
        ["R-05/mismatch"],
        [LINK_CHECK],
    )
    assert (workspace.run("audit").code, workspace.run("audit", "--fail-on", "warning").code) == (0, 1)
    workspace.write("skillstd.toml", IGNORE)
    assert workspace.list_check_ids("--ignore", "R-05") == []


def test_the_config_option_replaces_the_discovered_file(workspace):
    workspace.write_skill("rye", BROKEN_LINK, name="oat")
    workspace.write("skillstd.toml", 'ignore = ["R-05"]')
    workspace.write("../ci.toml", IGNORE)
    assert workspace.list_check_ids("--config", "../ci.toml") == ["R-05/mismatch"]
    result = workspace.run("audit", "--config", "absent.toml")
    assert result.code == 2
    assert "absent.toml" in result.err


def test_staged_and_default_audits_both_skip_a_nested_configuration(workspace):
    workspace.write_skill("shelf/rye", "See [the guide](missing.md).\n")
    workspace.write("shelf/skillstd.toml", 'ignore = ["R-23"]\n')
    workspace.commit()
    assert (
        workspace.list_check_ids() == workspace.list_check_ids("--staged", "shelf/rye/SKILL.md") == ["R-23/broken-link"]
    )
    assert [entry["path"] for entry in workspace.audit()["not_checked"]] == ["shelf/skillstd.toml"]
    assert (workspace.list_check_ids("shelf"), workspace.audit("shelf")["not_checked"]) == ([], [])


@pytest.mark.parametrize(
    ("name", "text", "hint"),
    [
        (".skillstd.toml", 'ignore = ["R-23"]', "rename it to skillstd.toml"),
        ("skillstd.toml", '[tool.skillstd]\nignore = ["R-23"]', "to the top level"),
        ("skillstd.toml", 'ignore = ["R-5"]', "Did you mean `R-05`?"),
    ],
)
def test_conventions_of_other_tools_get_a_hint(workspace, name, text, hint):
    workspace.write_skill()
    workspace.write(name, text)
    result = workspace.run("audit")
    assert (result.code, hint in result.err) == (2, True)
