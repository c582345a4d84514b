"""The README and the guides show real output: each page's commands run in a temporary git repository.

A fence whose info string has `file=PATH` is written to PATH. In a `console` fence, each line that starts with `$ ` is
run by bash, and the lines after it are its expected output, in which `...` matches any text.

With `UPDATE_GUIDES=1`, output that does not match is replaced in the page.
"""

import doctest
import os
import re
import shutil
import subprocess
import sys

import pytest
import sample_skills
from helpers import ROOT
from markdown_it import MarkdownIt

PATH = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])
pytestmark = pytest.mark.skipif(
    sys.platform == "win32" or not all(shutil.which(name, path=PATH) for name in ("bash", "pre-commit", "skillstd")),
    reason="the guides need a POSIX shell, pre-commit and an installed skillstd",
)
INITIAL_FILES = {
    "README.md": {},
    "README.zh.md": {},
    "docs/getting-started.md": {},
    "docs/gate.md": sample_skills.FILES,
    "docs/repositories.md": sample_skills.FILES,
    "docs/vetting.md": {},
    "docs/house-rules.md": sample_skills.FILES,
    "docs/lifecycle.md": {},
}
COMMAND = re.compile(r"^\$ (?P<command>.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)


@pytest.fixture
def repository(workspace, monkeypatch):
    monkeypatch.setenv("PATH", PATH)
    monkeypatch.setenv("PRE_COMMIT_HOME", str(workspace.root.parent / "pre-commit"))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")  # Interleaves standard output and standard error as a terminal does.
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    workspace.run_git("init", "-q", "-b", "main")
    return workspace


def run_page(text, repository):
    """Run the fences of `text`. Return `text` with each mismatched output replaced, and the number of commands."""
    exit_code = command_count = 0

    def run_command(match):
        nonlocal exit_code, command_count
        # Restores `$?`, so that a page can show the exit code of the previous command.
        script = f"(exit {exit_code}); {match['command']}"
        process = subprocess.run(
            ["bash", "-c", script],
            cwd=repository.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=120,
        )
        exit_code, command_count = process.returncode, command_count + 1
        output = re.sub(r"\n+\Z", "\n", process.stdout)
        is_match = doctest.OutputChecker().check_output(match["output"], output, doctest.ELLIPSIS)
        return match[0] if is_match else f"$ {match['command']}\n{output}"

    lines, replacements = text.splitlines(keepends=True), []
    for token in MarkdownIt().parse(text):
        if token.type != "fence":
            continue
        if file_match := re.search(r"\bfile=(\S+)", token.info):
            repository.write(file_match[1], token.content)
        elif token.info == "console":
            replacements.append((token.map, COMMAND.sub(run_command, token.content)))
    for (start, end), content in reversed(replacements):
        lines[start + 1 : end - 1] = [content]
    return "".join(lines), command_count


@pytest.mark.parametrize("name", INITIAL_FILES)
def test_the_page_shows_real_output(repository, name):
    for path, content in INITIAL_FILES[name].items():
        repository.write(path, content)
    if INITIAL_FILES[name]:
        repository.commit()
    page_text = (ROOT / name).read_text(encoding="utf-8")
    actual_text, command_count = run_page(page_text, repository)
    if os.environ.get("UPDATE_GUIDES"):
        (ROOT / name).write_text(actual_text, encoding="utf-8")
    assert command_count > 0
    assert actual_text == page_text


@pytest.mark.parametrize(
    ("output", "is_accepted"), [("one\ntwo\n", True), ("one\n...\n", True), ("one\n", False), ("...\nthree\n", False)]
)
def test_mismatched_output_is_detected(repository, output, is_accepted):
    text = f"```text file=a.txt\none\ntwo\n```\n\n```console\n$ cat a.txt\n{output}```\n"
    assert (run_page(text, repository)[0] == text) is is_accepted
