"""Commands in documents are parsed with shell syntax."""

import pytest
from helpers import build_fence
from system_support import needs_file_modes

SCRIPT = """\
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("files", nargs="*")
parser.add_argument("--loaf", required=True)
parser.add_argument("--flour", choices=["rye", "wheat"])
parser.add_argument("--note")
parser.parse_args()
"""
RUN_SCRIPT = "python scripts/bake.py"
VALID_COMMAND = f"{RUN_SCRIPT} --loaf a"


def find_command_findings(workspace, body):
    workspace.write_skill(body=body)
    workspace.write("bread-plan/scripts/bake.py", SCRIPT).chmod(0o755)
    return [f for f in workspace.audit()["findings"] if f["check"].startswith("R-23") and f["severity"] != "note"]


def list_check_names(workspace, body):
    return [finding["check"].removeprefix("R-23/") for finding in find_command_findings(workspace, body)]


# The test replaces FLAG with a valid option, and then with an unknown one.
SNIPPETS = [
    f"{RUN_SCRIPT} \\\n  --loaf a \\\n  FLAG b",
    f"{RUN_SCRIPT} \\  # first\n  --loaf a \\ \n  FLAG b",
    f"{RUN_SCRIPT} ^\n  --loaf a ^\n  FLAG b",
    f"{RUN_SCRIPT} `\n  --loaf a `\n  FLAG b",
    f"cat --number x | {VALID_COMMAND} FLAG b | jq --raw-output .",
    f"{VALID_COMMAND} FLAG b|grep --count x",
    f"mkdir --parents x && {VALID_COMMAND} FLAG b || ls --all; ls --long",
    "cd scripts && python bake.py --loaf a FLAG b",
    "cd scripts\npython bake.py --loaf a FLAG b",
    f"(cd /tmp && ls)\n{VALID_COMMAND} FLAG b",
    f"{VALID_COMMAND} $(git diff --name-only) FLAG `date --utc`",
    f'OUT="$({VALID_COMMAND} FLAG b)"',
    f"{VALID_COMMAND} <(sort --unique x) FLAG b",
    f"{VALID_COMMAND} FLAG b <<'END'\n{RUN_SCRIPT} --inside\nEND",
    f"{RUN_SCRIPT} <<END --loaf a FLAG b\ntext\nEND",
    f"# {RUN_SCRIPT} --old\n{VALID_COMMAND} FLAG b  # or --other",
    f"$ {VALID_COMMAND} FLAG b\nIt's done (3 loaves) --see above",
    f"(venv) me@box:~/x$ {VALID_COMMAND} FLAG b",
    f"% {VALID_COMMAND} FLAG b",
    f"{VALID_COMMAND} FLAG b -- npm test --watch",
    f'HEAT=220 MODE="a --b" {VALID_COMMAND} FLAG b',
    f"{RUN_SCRIPT} > out.txt --loaf a FLAG b 2>&1",
    f"{RUN_SCRIPT} < in.txt --loaf a FLAG b >> log &",
    f"cat x | {RUN_SCRIPT} 2>/dev/null --loaf a FLAG b",
    f"ls && {RUN_SCRIPT} 2>/dev/null --loaf a FLAG b",
    f"{RUN_SCRIPT} <input file> --loaf <name> --flour <kind> FLAG {{{{ note }}}}",
    f"{VALID_COMMAND} --flour rye|wheat FLAG b",
    f"{VALID_COMMAND} --flour {{rye,wheat}} FLAG b",
    f"{RUN_SCRIPT} [files...] [--flour rye|wheat] [FLAG TEXT]",
    f"{RUN_SCRIPT} (--loaf a | FLAG b)",
    f'{VALID_COMMAND} FLAG "use --force; it\'s fine"',
    f'{VALID_COMMAND} FLAG "one\n--two"',
    f"{VALID_COMMAND} FLAG=b",
    f'for f in *.txt; do\n  {VALID_COMMAND} "$f" FLAG b\ndone',
    f"if {VALID_COMMAND} FLAG b; then ls --all; fi",
    f"{VALID_COMMAND} 面包.txt FLAG 说明  # 不是 --other",
    f"{VALID_COMMAND} FLAG b\n{VALID_COMMAND}\nls --all",
    *(
        f"{launcher} scripts/bake.py --loaf a FLAG b"
        for launcher in [
            *("python3", "python3.12 -u", "python -X utf8", "py -3", ".venv/bin/python", "$PYTHON", "uv run"),
            *("uv run --with rich --no-project", "uv run --python 3.12 python", "poetry run python", "pipx run"),
            *("conda run -n base python", "sudo -u baker python", "env A=1 python", "timeout 60 python"),
            *("time python", "nohup python"),
        ]
    ),
    *(f"python {root}/scripts/bake.py --loaf a FLAG b" for root in ["{baseDir}", '"${CLAUDE_SKILL_DIR}"', "."]),
    "./scripts/bake.py --loaf a FLAG b",
    "{baseDir}/scripts/bake.py --loaf a FLAG b",
    "python <skill-base>/scripts/bake.py --loaf a FLAG b",
    "python -m scripts.bake --loaf a FLAG b",
    "cd scripts && python -m bake --loaf a FLAG b",
]
PAGES = [
    *(build_fence(snippet) for snippet in SNIPPETS),
    *(build_fence(f"{VALID_COMMAND} FLAG b", language) for language in ["", "sh", "console", "text"]),
    f"Run `{RUN_SCRIPT} FLAG b`, then `ls --all`.\n",
    f"Run ``{RUN_SCRIPT}\nFLAG b``.\n",
    f"> Run `{RUN_SCRIPT}\n> FLAG b`.\n",
    f"| Task | Command |\n|---|---|\n| Bake | `{RUN_SCRIPT} FLAG b` |\n",
    f"| Task | Command |\n|---|---|\n| Bake | `{RUN_SCRIPT} FLAG b \\| jq --tab` |\n",
    f"1. Bake:\n\n   ```bash\n   {RUN_SCRIPT} \\\n     --loaf a FLAG b\n   ```\n",
    f"> ```bash\n> {RUN_SCRIPT} \\\n>   --loaf a FLAG b\n> ```\n",
    build_fence(f"{RUN_SCRIPT} \\\n  --loaf a \\\n  FLAG b").replace("\n", "\r\n"),
    f"先运行`{RUN_SCRIPT} FLAG 说明`。\n",
]


@pytest.mark.parametrize("page", PAGES)
def test_only_options_passed_to_the_script_are_validated(workspace, page):
    assert list_check_names(workspace, page.replace("FLAG", "--note")) == []
    [finding] = find_command_findings(workspace, page.replace("FLAG", "--oven"))
    assert finding["check"] == "R-23/unknown-flag"
    assert "has no option `--oven`" in finding["message"]


@pytest.mark.parametrize(
    "page",
    [
        *map(
            build_fence,
            [
                'find . -name "bake.py" -path x',
                "pytest scripts/bake.py -v",
                "python -m pytest scripts/bake.py -v",
                "python -m py_compile scripts/bake.py",
                "uv run ruff check scripts/bake.py --fix",
                "$EDITOR scripts/bake.py --wait",
                f'echo "{RUN_SCRIPT} --oven"',
                f"alias bake='{RUN_SCRIPT} --note b'",
                f"# Wrong:\n{RUN_SCRIPT} --oven",
                f"{RUN_SCRIPT} --oven  # ❌",
                f"{RUN_SCRIPT} --help",
                f"{RUN_SCRIPT} a.txt [OPTIONS]",
                f"{RUN_SCRIPT} --note b ...",
                f'{RUN_SCRIPT} --note b "$@"',
                f'{RUN_SCRIPT} --note b "${{ARGS[@]}}"',
                f"{RUN_SCRIPT} --note b \\\n  # the other options\n  --loaf a",
                f"{RUN_SCRIPT} --note b\n  --loaf a",
                f"{RUN_SCRIPT} --note b \\",
                f"{RUN_SCRIPT} a.txt OPTIONS",
                f"{VALID_COMMAND} --flour KIND",
                f"{VALID_COMMAND} --flour $KIND",
                f"{VALID_COMMAND} --flour %KIND%",
                f"{VALID_COMMAND} --flour rye/wheat",
                f"{VALID_COMMAND} --flour rye\\\n  --note b",
                f"{VALID_COMMAND} --flour your_flour",
                f"{VALID_COMMAND} --flour 面粉种类",
                f"{VALID_COMMAND} --<option> b",
                f"{VALID_COMMAND} --note a\\ --b",
                f"{VALID_COMMAND} --note “use --force here”",
                f"{VALID_COMMAND}   → then run git with --force",
                f"{VALID_COMMAND}   // or tar with --force",
            ],
        ),
        build_fence(f"{RUN_SCRIPT} --oven", "python"),
        f"Never run `{RUN_SCRIPT} --oven`.\n",
        f"不要运行`{RUN_SCRIPT} --oven`。\n",
    ],
)
def test_text_that_is_not_an_invalid_invocation_passes(workspace, page):
    assert list_check_names(workspace, page) == []


@pytest.mark.parametrize(
    ("command", "check"),
    [(f"{RUN_SCRIPT} --note b", "missing-argument"), (f"{VALID_COMMAND} --flour oat", "invalid-choice")],
)
def test_an_invalid_invocation_is_reported(workspace, command, check):
    assert list_check_names(workspace, build_fence(command)) == [check]


@pytest.mark.parametrize(
    ("launcher", "name"),
    [
        *((launcher, "mix.sh") for launcher in ["bash", "bash -x", "bash -e", "sh", "zsh", "source"]),
        *((launcher, "mix.js") for launcher in ["node", "node --env-file .env", "bun", "bun run"]),
        *((launcher, "mix.ts") for launcher in ["npx tsx", "npx -y bun", "ts-node", "deno run -A", "${BUN_X}"]),
    ],
)
def test_launchers_of_other_languages_are_recognized(workspace, launcher, name):
    shell, script = 'case "$1" in --fast) echo fast ;; esac\n', 'const fast = process.argv.includes("--fast");\n'
    workspace.write(f"bread-plan/scripts/{name}", shell if name.endswith(".sh") else script)
    assert list_check_names(workspace, build_fence(f"{launcher} scripts/{name} --fast")) == []
    assert list_check_names(workspace, build_fence(f"{launcher} scripts/{name} --slow")) == ["unknown-flag"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        pytest.param(build_fence("./scripts/mix.sh"), ["not-executable"], marks=needs_file_modes),
        (build_fence("bash scripts/mix.sh"), []),
        (build_fence("chmod +x scripts/mix.sh\n./scripts/mix.sh"), []),
        (build_fence("scripts/mix.sh", "text"), []),
    ],
)
def test_a_directly_executed_script_must_be_executable(workspace, page, expected):
    workspace.write("bread-plan/scripts/mix.sh", "#!/bin/sh\necho mixed\n")
    assert list_check_names(workspace, page) == expected


@pytest.mark.parametrize("home", ["~", "$HOME", "${HOME}", '"${HOME}"'])
@pytest.mark.parametrize("launcher", ["", "python "])
def test_a_script_under_the_home_directory_is_validated(workspace, launcher, home):
    command = f"{launcher}{home}/.claude/skills/bread-plan/scripts/bake.py --loaf a --oven b"
    assert "unknown-flag" in list_check_names(workspace, build_fence(command))
