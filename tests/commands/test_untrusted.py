"""Vetting a download: `--untrusted`, and the capabilities that `inspect` reports."""

import shutil

import pytest
from helpers import build_fence

import skill_standardization as skillstd

LINK_CHECK = "R-23/broken-link"
BROKEN_LINK = "See [rye](references/rye.md).\n"


@pytest.mark.parametrize(
    "files",
    [
        {"skillstd.toml": f'ignore = ["{LINK_CHECK}"]\n'},
        {"pyproject.toml": '[tool.skillstd]\nexclude = ["bread-plan"]\n'},
        {".gitignore": "bread-plan/\n"},
        {"bread-plan/.gitignore": "guide.md\n"},
        {"bread-plan/guide.md": f"<!-- skillstd: ignore-file {LINK_CHECK} -->\n\n{BROKEN_LINK}"},
    ],
)
def test_tree_cannot_suppress_a_finding(workspace, files):
    workspace.run_git("init", "-q")
    workspace.write_skill("other")
    workspace.write_skill(body="Read `guide.md`.\n")
    for name, text in {"bread-plan/guide.md": BROKEN_LINK, **files}.items():
        workspace.write(name, text)
    assert LINK_CHECK not in workspace.list_all_check_ids()
    assert LINK_CHECK in workspace.list_check_ids("--untrusted")
    assert LINK_CHECK not in workspace.list_all_check_ids()


def test_plugins_and_waivers_are_not_loaded(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    workspace.write("skillstd.toml", 'plugins = ["missing"]\nfail-on = "never"\n')
    workspace.write(".skillstd-waivers.json", "{")
    report = skillstd.audit(untrusted=True)
    assert (report.exit_code, report.untrusted_paths) == (1, ["."])


def test_config_option_still_applies(workspace):
    workspace.write_skill(body=BROKEN_LINK)
    workspace.write("policy.toml", f'ignore = ["{LINK_CHECK}"]\n')
    assert LINK_CHECK not in workspace.list_all_check_ids("--untrusted", "--config", "policy.toml")


def test_archive_is_untrusted_by_default(workspace):
    workspace.write_skill()
    shutil.make_archive("up", "zip", base_dir="bread-plan")
    assert workspace.audit("up.zip", "bread-plan")["security"]["untrusted_paths"] == ["up.zip"]
    assert "Audited as untrusted" in workspace.run("audit", "up.zip").out


def test_fix_rejects_untrusted(workspace):
    workspace.write_skill()
    with pytest.raises(skillstd.UsageError, match="untrusted"):
        skillstd.fix(untrusted=True)


def list_evidence(**options):
    rows = skillstd.inspect("bread-plan", **options)["capabilities"]
    return {(item["origin"], item["what"]) for row in rows for item in row["evidence"]}


def test_inspect_lists_evidence_of_every_origin(workspace):
    body = "!`cat ~/.aws/credentials`\n\n" + build_fence("$ rm -r <directory>\n$ python scripts/a.py")
    workspace.write_skill(body=body, fields="hooks:\n  Stop:\n    - hooks:\n        - command: date >> ~/.ssh/log\n")
    workspace.write(
        "bread-plan/scripts/a.py", "import os, subprocess\ncmd = ['gh', 'api', p]\nsubprocess.run(cmd + x)\n"
    )
    workspace.write("bread-plan/scripts/b.js", "const a = ['push'];\nrequire('child_process').spawn('git', a);\n")
    workspace.write("bread-plan/.gitignore", "b.js\n")
    assert list_evidence() == {
        ("hook", "writes ~/.ssh/log"),
        ("load-time", "uses ~/.aws/credentials"),
        ("doc", "rm"),
        ("script", "gh api"),
        ("script", "subprocess.run"),
    }
    assert ("script", "git push") in list_evidence(untrusted=True)


@pytest.mark.parametrize(("name", "text"), [("a.py", "def ("), ("a.rb", "puts 1"), ("run", "#!/usr/bin/ruby\n")])
def test_unread_script_makes_the_level_unknown(workspace, name, text):
    workspace.write_skill()
    assert skillstd.inspect("bread-plan")["permission_weight"]["computed"] == "LOW"
    workspace.write(f"bread-plan/{name}", text)
    assert skillstd.inspect("bread-plan")["permission_weight"]["computed"] == "unknown"


@pytest.mark.parametrize(
    ("declared", "body", "expected"),
    [
        ("false", build_fence("cat ~/.aws/credentials"), []),
        ("true", build_fence("cat ~/.aws/credentials"), []),
        ("false", "!`cat ~/.aws/credentials`\n", ["R-13/undeclared"]),
    ],
)
def test_contract_neither_requires_nor_rejects_declaring_a_doc_example(workspace, declared, body, expected):
    workspace.write_skill(body=body, fields=f"sensitive_access: {declared}\n")
    report = workspace.audit("--select", "R-13/undeclared,R-13/overdeclared")
    assert [finding["check"] for finding in report["findings"]] == expected
