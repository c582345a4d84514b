"""Long and deeply nested scripts, audited in a process with 1 GiB of memory and 5 s of CPU time."""

import json

import pytest
from helpers import run_with_limits

PARSER = "import argparse\np = argparse.ArgumentParser()\n"
RUN = "python scripts/a.py "
STEP_LIMIT = "500,000 steps"


def repeat_numbered(line, count):
    return "".join(line.format(n, n + 1) + "\n" for n in range(count))


# Each value is the code and a substring of the expected message, or None if the code is within every limit.
CASES = {
    "brackets.py": ("x = " + "(" * 5000 + ")" * 5000, "limit of Python's parser"),
    "unary.py": ("x = " + "-" * 100_000 + "1", "limit of Python's parser"),
    "attributes.py": ("import os\nopen(os" + ".a" * 900 + ", 'w')", None),
    "branches.py": ("if a: pass\n" + "elif a: pass\n" * 600, None),
    "broken-unary.py": ("x = " + "-" * 2500 + "1\n1 1", "has a syntax error"),
    "newer-syntax.py": ("type X = 1\nx = a" + ".a" * 30_000 + "\n1 1", "has a syntax error"),
    "dense.py": ("open(a)\n" * 600_000, "400,000 tokens"),
    "data.py": (repeat_numbered("A{} = '" + "a" * 2000 + "'", 2000), None),
    "fields.py": ("x = f'" + "{a}" * 70_000 + "'", "30,000 `{` characters"),
    "keywords.py": ("f(" + repeat_numbered("a{}=1,", 50_000) + ")\nif a:\n return", "20,000 `=` characters"),
    "copies.py": (
        PARSER + "A = '" + "a" * 2_000_000 + "'\nopen(f'" + "{A}" * 900 + "')\nB = f'" + "{A}" * 900 + "'",
        None,
    ),
    "options.py": (PARSER + repeat_numbered("p.add_argument('--o{}')", 5000), None),
    "parents.py": (
        PARSER
        + "s = p.add_subparsers()\n"
        + repeat_numbered("s.add_parser('c{0}', parents=[p]); p.add_argument('--o{0}')", 3000),
        STEP_LIMIT,
    ),
    "doubling.py": (
        PARSER + "def f():\n a0 = 1\n" + repeat_numbered(" a{1} = [a{0}, a{0}]", 60) + " p.add_argument(a60)",
        None,
    ),
    "aliases.py": ("import sys\n" + repeat_numbered("a{} = a{}", 5000) + "a5000 = sys.argv", STEP_LIMIT),
    "imports.py": (repeat_numbered("from m{0} import *\nf{0}()\nopen(a{0}.b, 'w')", 4000), None),
    "constants.py": (repeat_numbered("A{0} = 'AWS_{0}'", 15_000), None),
    "substitutions.sh": ("echo " + "$(a " * 20_000 + ")" * 20_000, "150 levels"),
    "ifs.sh": ("if a; then\n" * 5000 + "b\n" + "fi\n" * 5000, "150 levels"),
    "cases.sh": ("case $1 in --a) " * 70 + "a\n" * 20_000 + ";; esac " * 70, STEP_LIMIT),
    "heredoc.sh": ("cat <<A\n" + "a $b " * 40_000 + "\nA\n", "30,000,000 bytes"),
    "dense.sh": ("rm a\n" * 990_000, "150,000 tokens"),
    "calls.js": ("process.argv;" + "exec(" * 20_000 + ")" * 20_000, "500 levels"),
    "objects.js": ("process.argv;" + "{a:" * 130_000 + "(", "30,000 `{` characters"),
    "comments.js": ("process.argv;" + "/* " * 100_000, "30,000,000 bytes"),
    "dense.js": ("process.argv;" + "f(a);" * 990_000, "400,000 tokens"),
    "substitutions.md": (RUN + "$(a " * 5000 + ")" * 5000, "150 levels"),
    "pipeline.md": (RUN + "| a " * 20_000 + "(", "4,000 `|` characters"),
}


def write_skill(workspace, name, code):
    extension = name.rpartition(".")[2]
    launcher = {"py": "python", "sh": "bash", "js": "node"}.get(extension)
    workspace.write_skill(
        "tea", f"```sh\n{f'{launcher} scripts/{name} --zz' if launcher else code}\n```\n\n[Next](gone.md)\n"
    )
    workspace.write(f"tea/scripts/{name if launcher else 'a.py'}", code if launcher else PARSER)


def run_without_stderr(*arguments):
    result = run_with_limits(*arguments)
    assert result.err == ""
    return result.out


def assert_report(profile, expected):
    findings = json.loads(run_without_stderr("audit", "--no-cache", "--format", "json", "--profile", profile))[
        "findings"
    ]
    messages = [finding["message"] for finding in findings if finding["check"] == "R-23/script-syntax"]
    assert [expected in message for message in messages] == [True] if expected else messages == []
    assert "R-23/broken-link" in {finding["check"] for finding in findings}


@pytest.mark.parametrize("name", CASES)
def test_the_limit_is_reported_and_the_audit_continues(workspace, name):
    write_skill(workspace, name, CASES[name][0])
    assert_report("contract", CASES[name][1])


@pytest.mark.parametrize("name", ["dense.py", "ifs.sh", "dense.js", "pipeline.md"])
def test_the_portable_profile_and_inspect_are_bounded_too(workspace, name):
    write_skill(workspace, name, CASES[name][0])
    assert_report("portable", CASES[name][1])
    assert "tea" in run_without_stderr("inspect", "tea")
