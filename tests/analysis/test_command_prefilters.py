"""The prefilters of documented commands and of packed links do not change a result."""

import pytest
from helpers import disable_prefilters

HEADER = "---\nname: tea\ndescription: Brews tea. Use when the user asks for tea.\n---\n\n"
SCRIPT = "import argparse\nparser = argparse.ArgumentParser()\nparser.parse_args()\n"


@pytest.mark.parametrize(
    "body",
    [
        "Run ``echo `scripts/brew.py` && python scripts/brew.py --hot``.",
        "Run `scripts/brew.py`, as in `python scripts/brew.py --hot`.",
        "    echo `scripts/brew.py`; python scripts/brew.py --hot",
        "> ```sh\n> echo `scripts/brew.py`\n> python scripts/brew.py --hot\n> ```",
        "```sh\nls (\ncd scripts\npython brew.py --hot\n```",
        "```sh\nls (\npython -m brew --hot\n```",
    ],
)
def test_commands_agree_with_a_full_parse(body, workspace):
    workspace.write("tea/SKILL.md", f"{HEADER}{body}\n")
    workspace.write("tea/scripts/brew.py", SCRIPT)
    report = workspace.audit("--no-cache")
    with disable_prefilters():
        assert workspace.audit("--no-cache") == report
    assert "R-23/unknown-flag" in {finding["check"] for finding in report["findings"]}


@pytest.mark.parametrize(
    "link", ["[a](../a%20b)", "[a](<../a b>)", "[a](/notes#top)", "[a]\n\n[a]: ../notes", '<a href="../notes">a</a>']
)
def test_unpacked_links_agree_with_a_full_parse(link, workspace):
    workspace.write("tea/SKILL.md", f"{HEADER}[self](SKILL.md)\n\n{link}\n")
    workspace.write("a b", "a")
    workspace.write("notes", "a")
    arguments = "--no-cache", "--select", "R-23/not-packed"
    report = workspace.audit(*arguments)
    with disable_prefilters():
        assert workspace.audit(*arguments) == report
    assert [finding["check"] for finding in report["findings"]] == ["R-23/not-packed"]
