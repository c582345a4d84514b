"""Whole commands on generated skills."""

import shutil
from functools import cached_property

import pytest
from fuzzing import (
    JAVASCRIPT,
    MARKDOWN,
    PYTHON,
    SHELL,
    YAML,
    configure_fuzzing,
)
from helpers import build_skill_text, disable_prefilters
from hypothesis import given
from hypothesis import strategies as st

from skill_standardization.parsers.document import Document
from skill_standardization.parsers.markdown import Markdown


@pytest.mark.parametrize("profile", ["portable", "contract"])
@configure_fuzzing(15)
@given(st.just("") | YAML, MARKDOWN, MARKDOWN, SHELL, PYTHON, SHELL, JAVASCRIPT)
def test_no_generated_skill_crashes_a_command(
    check_failures, workspace, profile, fields, body, guide, command, python, shell, javascript
):
    shutil.rmtree(workspace.root / "tea", ignore_errors=True)
    commands = "python scripts/a.py go --a b -x\nbash scripts/a.sh --b\nnode scripts/a.js --b"
    body = f"```sh\n{commands}\n```\n\n```sh\n{command}\n```\n\n{body}"
    workspace.write("tea/SKILL.md", build_skill_text("tea", body, fields + "\n"))
    files = {"references/a.md": guide, "scripts/a.py": python, "scripts/a.sh": shell, "scripts/a.js": javascript}
    for name, content in files.items():
        workspace.write(f"tea/{name}", content)
    prefiltered_report = workspace.audit("--no-cache", "--profile", profile)
    with disable_prefilters():
        assert workspace.audit("--no-cache", "--profile", profile) == prefiltered_report
    for arguments in (["inspect", "tea"], ["fix", "tea", "--unsafe", "--profile", profile]):
        result = workspace.run(*arguments)
        assert (result.code in (0, 1), check_failures) == (True, []), result


@pytest.mark.parametrize("profile", ["portable", "contract"])
@pytest.mark.parametrize("body, expected", [("1 1", []), ("nonlocal x", ["R-23/unknown-flag"])])
def test_prefilters_do_not_hide_a_syntax_error_in_a_function(workspace, profile, body, expected):
    workspace.write_skill("tea", "```sh\npython scripts/a.py --b\n```\n")
    workspace.write(
        "tea/scripts/a.py", f"import argparse\np = argparse.ArgumentParser()\nx = 1\ndef f():\n    {body}\n"
    )
    check_ids = workspace.list_check_ids(
        "--profile", profile, "--select", "R-23/unknown-flag", "--select", "R-23/script-syntax"
    )
    assert check_ids == [*expected, "R-23/script-syntax"]


@pytest.mark.parametrize(
    "line",
    [
        "DATA_DIR = '\\ud800'",
        "open('/etc/\\ud800', 'w')",
        "open('.ssh/\\ud800')",
        "os.getenv('AWS_\\ud800')",
        "p.add_argument('--b', choices=['\\ud800'])",
        "p.add_argument('--b'); p.add_argument('--\\ud800', required=True)",
    ],
)
def test_a_lone_surrogate_in_a_script_crashes_no_command(workspace, line):
    workspace.write_skill("tea", "```sh\npython scripts/a.py --b x\n```\n")
    workspace.write("tea/scripts/a.py", f"import argparse, os\np = argparse.ArgumentParser()\n{line}\n")
    assert "R-23/script-syntax" not in workspace.list_check_ids("--profile", "contract")
    assert workspace.run("inspect", "tea").code == 0


def parse_separate_tree(document):
    tree = Markdown(document._content_without_tags, document.body_start, len(document.data))
    tree.set_children()
    return tree


@pytest.mark.parametrize("profile", ["portable", "contract"])
@configure_fuzzing(20)
@given(MARKDOWN, MARKDOWN)
def test_children_are_read_only_from_the_linked_tree(workspace, profile, body, guide):
    """Otherwise a check would depend on an earlier one that reads `document.markdown`, and fail under `--select`."""
    workspace.write_skill("tea", body)
    workspace.write("tea/references/a.md", guide)
    separate_tree = cached_property(parse_separate_tree)
    separate_tree.__set_name__(Document, "markdown")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Document, "markdown", separate_tree)
        result = workspace.run("audit", "--no-cache", "--profile", profile)
    assert result.code in (0, 1), result.err
