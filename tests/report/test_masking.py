"""No output contains the value of a credential-like assignment."""

import pytest
from helpers import build_fence

from skill_standardization.report import FORMATS

VALUE = "Pn4rWq81zLc7"


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_copies_a_value_near_a_finding(workspace, format):
    workspace.write_skill(
        body=f'API_KEY={VALUE}\nDB_PASSWORD="{VALUE}" [guide](Guide.md)\nSECRET="/Users/qk204/{VALUE}"\n'
    )
    workspace.write("bread-plan/guide.md", "# Guide\n")
    output = workspace.run("audit", "--format", format).out
    assert ("Guide.md" in output, VALUE in output) == (True, False)


def test_a_message_does_not_quote_a_value(workspace):
    workspace.write_skill(body=build_fence(f"python scripts/mix.py --token {VALUE}"))
    script = (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--token', choices=['a'])\np.parse_args()\n"
    )
    workspace.write("bread-plan/scripts/mix.py", script)
    output = workspace.run("audit").out
    assert ("R-23/invalid-choice" in output, VALUE in output) == (True, False)


def test_a_patch_and_a_brief_do_not_copy_a_value(workspace):
    workspace.write_skill(body=f'DB_PASSWORD="{VALUE}" [guide](Guide.md) [other](missing.md)\n')
    workspace.write("bread-plan/guide.md", "# Guide\n")
    patch = workspace.run("fix", "--diff")
    briefs = workspace.run("refactor", "bread-plan", "--profile", "portable")
    assert ("from the patch" in patch.err, "DB_PASSWORD" in briefs.out) == (True, True)
    assert VALUE not in patch.out + briefs.out


@pytest.mark.parametrize("padding", ["a", "aa", "aaa"])
def test_context_is_truncated_between_characters(workspace, padding):
    text = padding + "面包表" * 80
    workspace.write_skill(body=f"{text} [表]({text}.md) {text}\n{text}\n")
    output = workspace.run("audit", "--format", "html").out
    assert ("R-23/broken-link" in output, "\\ufffd" in output, "\ufffd" in output) == (True, False, False)
