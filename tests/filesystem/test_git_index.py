"""`--staged` and `--changed` read the git index and revisions instead of the work tree."""

import pytest
from helpers import TOKEN, build_fence
from system_support import needs_file_modes

GUIDE_LINK = "Read [the guide](guide.md).\n"


@pytest.fixture
def repository(workspace):
    workspace.write_skill()
    workspace.write_skill("rye")
    workspace.commit()
    return workspace


@pytest.mark.parametrize("command", [["status"], ["add", "--intent-to-add", "bread-plan/guide.md"]])
def test_a_link_target_that_is_not_staged_fails(repository, command):
    repository.write_skill(body=GUIDE_LINK)
    repository.run_git("add", "-A")
    repository.write("bread-plan/guide.md", "# Guide\n")
    repository.run_git(*command)
    assert (repository.list_check_ids("--staged"), repository.list_check_ids()) == (["R-23/broken-link"], [])


@pytest.mark.parametrize("workers", [1, 2])
def test_content_comes_from_the_index(repository, workers):
    repository.write_skill(body=TOKEN)
    repository.write_skill("rye", "# Rye\n")
    repository.run_git("add", "-A")
    repository.write_skill()
    repository.write_skill("rye", GUIDE_LINK)
    assert repository.list_check_ids("--staged", "--workers", workers) == ["R-13/embedded-secret"]


@needs_file_modes
def test_modes_come_from_the_index(repository):
    repository.write_skill(body=build_fence("./scripts/mix.sh"))
    script = repository.write("bread-plan/scripts/mix.sh", "#!/bin/sh\n")
    repository.run_git("add", "-A")
    script.chmod(0o755)
    assert (repository.list_check_ids("--staged"), repository.list_check_ids()) == (["R-23/not-executable"], [])


def test_configuration_and_waivers_come_from_the_index(repository):
    repository.write_skill(body=GUIDE_LINK)
    repository.run_git("add", "-A")
    repository.run("baseline")
    repository.write("skillstd.toml", 'ignore = ["R-23"]')
    assert repository.list_check_ids("--staged") == ["R-23/broken-link"]
    repository.run_git("add", "skillstd.toml")
    assert repository.list_check_ids("--staged") == []


def test_fix_fails_until_its_fixes_are_staged(repository):
    repository.write_skill(body="Read [the guide](Guide.md).\n")
    repository.write("bread-plan/guide.md", "# Guide\n")
    repository.run_git("add", "-A")
    result = repository.run("fix", "--staged")
    assert (result.code, "git add" in result.out) == (1, True)
    repository.run_git("add", "-A")
    assert repository.run("fix", "--staged").code == 0


@pytest.mark.parametrize("revision", ["main", "main...HEAD", "main...", "main...topic"])
def test_changed_compares_with_the_merge_base(repository, revision):
    repository.run_git("branch", "topic")
    repository.write_skill("rye", "# Rye\n")
    repository.commit()
    repository.run_git("checkout", "-q", "topic")
    repository.write_skill(body=GUIDE_LINK)
    repository.commit()
    report = repository.audit("--changed", revision)
    assert ([skill["path"] for skill in report["skills"]], report["summary"]["warnings"]) == (["bread-plan"], 1)


def test_symlinks_checked_out_as_text_files_are_followed(repository):
    (repository.root / "alias").mkdir()
    (repository.root / "alias/SKILL.md").symlink_to("../rye/SKILL.md")
    repository.commit()
    expected = repository.audit()["findings"]
    repository.run_git("config", "core.symlinks", "false")
    (repository.root / "alias/SKILL.md").unlink()
    repository.run_git("checkout", "--", ".")
    assert not (repository.root / "alias/SKILL.md").is_symlink()
    assert repository.audit()["findings"] == expected != []
