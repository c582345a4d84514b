"""The security checks read every shipped file, and a skill cannot disable them."""

import pytest
from helpers import HIDDEN_TAGS, TOKEN

from skill_standardization.report import FORMATS

SECRET_CHECK, HIDDEN_CHECK = "R-13/embedded-secret", "R-20/hidden-character"


@pytest.mark.parametrize(
    "name",
    [
        ".env",
        "a.json",
        "a.yaml",
        "a.txt",
        "CHANGELOG.md",
        "LICENSE",
        "scripts/run",
        "scripts/a.rb",
        "node_modules/a/b.js",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_a_token_is_found_in_any_text_file(workspace, name, encoding):
    workspace.write_skill()
    workspace.write(f"bread-plan/{name}", f"café\nkey {TOKEN}\n".encode(encoding))
    [finding] = workspace.audit("--select", SECRET_CHECK)["findings"]
    assert (finding["path"], finding["line"], finding["context"]) == (f"bread-plan/{name}", 2, "key [redacted]")


def test_a_text_file_over_the_size_limit_is_listed_and_a_binary_file_is_not(workspace):
    workspace.write_skill()
    workspace.write("bread-plan/assets/rows.csv", "1,2\n" * 1_300_000)
    workspace.write("bread-plan/assets/photo.png", b"\x89PNG\0" * 1_300_000)
    report = workspace.audit()
    assert (report["findings"], [entry["path"] for entry in report["not_checked"]]) == (
        [],
        ["bread-plan/assets/rows.csv"],
    )


@pytest.mark.parametrize("ignore_rule", ["*", "hidden/", "*.txt", "SKILL.md"])
@pytest.mark.parametrize("path", [".", "bread-plan"])
def test_outside_git_an_ignore_file_hides_nothing(workspace, ignore_rule, path):
    workspace.write_skill()
    workspace.write("bread-plan/hidden/key.txt", TOKEN)
    workspace.write("bread-plan/.gitignore", ignore_rule)
    assert workspace.list_check_ids(path, "--select", SECRET_CHECK) == [SECRET_CHECK]


def test_an_ignored_nested_skill_is_scanned(workspace):
    workspace.write_skill()
    workspace.write_skill("bread-plan/hidden/rye", HIDDEN_TAGS)
    workspace.write("bread-plan/.gitignore", "hidden/")
    assert workspace.list_check_ids() == [HIDDEN_CHECK]


def test_in_git_an_ignored_file_is_scanned_only_if_referenced(workspace):
    workspace.write_skill(body="Put the key in `.env` or `local.json`. Read [the guide](guide.md).\n")
    workspace.write(".gitignore", ".env\nlocal.json\nguide.md\nother.txt\n")
    workspace.commit()
    for name in (".env", "local.json", "guide.md", "other.txt"):
        workspace.write(f"bread-plan/{name}", TOKEN)
    severities = {
        finding["path"]: finding["severity"] for finding in workspace.audit("--select", SECRET_CHECK)["findings"]
    }
    assert severities == {"bread-plan/guide.md": "error", "bread-plan/local.json": "note"}


def test_a_shared_doc_and_a_symlinked_directory_are_scanned(workspace):
    workspace.write_skill(body="Read [the rules](../shared/rules.md).\n")
    workspace.write("shared/rules.md", HIDDEN_TAGS)
    workspace.write("library/key.txt", TOKEN)
    (workspace.root / "bread-plan/library").symlink_to("../library")
    assert sorted(workspace.list_check_ids()) == [SECRET_CHECK, HIDDEN_CHECK]


@pytest.mark.parametrize(
    "config",
    [
        'ignore = ["R-13", "R-20"]',
        'select = ["R-01"]',
        'exclude = ["*"]',
        'fail-on = "never"',
        '[severity]\n"R-13" = "note"\n"R-20/hidden-character" = "note"',
        '[[overrides]]\npaths = ["*"]\nignore = ["R-13", "R-20"]',
    ],
)
def test_a_configuration_inside_a_skill_disables_no_security_check(workspace, config):
    workspace.write_skill(body=f"{TOKEN} {HIDDEN_TAGS}\n")
    workspace.write("bread-plan/skillstd.toml", config)
    assert (workspace.list_check_ids("bread-plan"), workspace.run("audit", "bread-plan").code) == (
        [SECRET_CHECK, HIDDEN_CHECK],
        1,
    )


def test_an_inline_comment_disables_no_security_check(workspace):
    workspace.write_skill(body=f"<!-- skillstd: ignore-file R-13/embedded-secret -->\n{TOKEN}\n")
    result = workspace.run("audit")
    assert (result.code, "a comment cannot ignore the security check" in result.out) == (1, True)


def test_a_fixture_directory_hides_no_security_finding(workspace):
    workspace.write_skill()
    workspace.write_skill("bread-plan/fixtures/rye", f"{TOKEN} {HIDDEN_TAGS}\n")
    assert workspace.list_check_ids() == [SECRET_CHECK, HIDDEN_CHECK]


@pytest.mark.parametrize("format", FORMATS)
def test_each_report_states_waived_findings_and_disabled_checks(workspace, format):
    workspace.write_skill(body=f"{TOKEN}\n")
    workspace.write("skillstd.toml", f'ignore = ["{HIDDEN_CHECK}"]')
    workspace.run("baseline")
    result = workspace.run("audit", "--format", format)
    assert (result.code, HIDDEN_CHECK in result.out) == (0, True)
    assert result.json["security"]["waived"] == 1 if format == "json" else "accept 1 security finding" in result.out
