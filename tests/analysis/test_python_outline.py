"""An outline omits irrelevant code, and gives the same findings as the whole script."""

import re

import pytest
from helpers import build_skill_text, disable_prefilters

from skill_standardization.analysis.scripts.python_outline import OutlineRules, build_outline

RULES = OutlineRules(re.compile(rb"keep"), re.compile(rb"\n    stop\(\)"), re.compile(rb"keep"))
PARSER = """import argparse, sys
def build():
    p = argparse.ArgumentParser()
    p.add_argument('--cups')
    return p
"""


@pytest.mark.parametrize(
    "script, expected",
    [
        (b"@cache\ndef unused():\n    return 1\nkeep()", b"\n\n\nkeep()"),
        (b"def used():\n    return 1\nkeep(used)", b"def used(): pass\n\nkeep(used)"),
        (b"A = 1\nB = A\nC = 3\nkeep(B)", b"A = 1\nB = A\n\nkeep(B)"),
        (b'def unused():\n    """\nText\n"""\nkeep()', b"\n\n\n\nkeep()"),
        (b"def keep():\n    stop()\n    other()\nx", b"def keep():\n    stop()\n\nx"),
        (b"def main():\n    stop()\n    keep()", b"def main():\n    stop()\n    keep()"),
    ],
)
def test_the_outline_keeps_relevant_code_and_line_numbers(script, expected):
    assert build_outline(script, RULES) == expected


@pytest.mark.parametrize(
    "script, expected_checks",
    [
        (PARSER + "def main():\n    args = build().parse_args()\n    print(args)\nmain()\n", ["R-23/unknown-flag"]),
        (PARSER + "def main():\n    args, rest = build().parse_known_args()\nmain()\n", []),
        (PARSER + "def main():\n    args = build().parse_args()\n    print('--milk' in sys.argv)\nmain()\n", []),
        (PARSER + "A = '--milk'\nB = [A]\nP = build()\nP.add_argument(*B)\nP.parse_args()\n", []),
        (PARSER + "import tea\ndef add(p):\n    tea.register(p)\np = build()\nadd(p)\np.parse_args()\n", []),
        (PARSER + "import tea\np = build()\nGROUP = tea.register(p)\np.parse_args()\n", []),
        ("import json\ndef main():\n    print(json.dumps(1))\nmain()\n", ["R-23/no-command-line"]),
        ("def start():\n    from teapot import main\n    main()\nstart()\n", []),
        ("import runpy\ndef start():\n    runpy.run_module('teapot')\nstart()\n", []),
    ],
)
def test_the_outline_agrees_with_the_whole_script(script, expected_checks, workspace):
    workspace.write("tea/SKILL.md", build_skill_text("tea", "```sh\npython scripts/brew.py --milk x\n```\n"))
    workspace.write("tea/scripts/brew.py", script)
    arguments = "--no-cache", "--select", "R-23/unknown-flag", "--select", "R-23/no-command-line"
    report = workspace.audit(*arguments)
    assert [finding["check"] for finding in report["findings"]] == expected_checks
    with disable_prefilters():
        assert workspace.audit(*arguments) == report
