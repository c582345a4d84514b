"""Constants, builders and the in-process command runner that the tests share."""

import json
import os
import subprocess
import sys
import zlib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import click
import pytest
from system_support import require_program, skip_on_invalid_name

from skill_standardization import SkillStdError, cli
from skill_standardization.analysis.contract import wording
from skill_standardization.analysis.references import installation, invocations
from skill_standardization.analysis.scripts import python_syntax
from skill_standardization.analysis.scripts.interfaces import python as python_interface
from skill_standardization.core.markers import MarkerScan
from skill_standardization.engine import runner
from skill_standardization.parsers import shell as shell_parser
from skill_standardization.parsers import tree_sitter
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import iter_local_links
from skill_standardization.rules.portable import r23_installation, r23_links, r23_paths

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT.parent / "shared" / "corpus"
"""An optional directory of real skills. The tests that need it are skipped if it is missing."""
TOKEN = "ghp_" + "Wd4Hn8Qs2Kf6Zb9Tj3Xm7Rc5Vg1Ly0PuEa8N"  # invented, and split so that no scanner reports this file
HIDDEN_TAGS = "\U000e0068\U000e0069"
DESCRIPTION = "Plans loaves from a baker's schedule. Use when the user asks when to mix, shape or bake."
BROKEN_LINK = "See [the guide](missing.md).\n"
LINK_CHECK = "R-23/broken-link"
HANDLED_ERRORS = SkillStdError, OSError, click.ClickException, click.exceptions.Exit
"""The command line reports any other exception as an internal error."""

_LIMITED_PROGRAM = """
import sys
if sys.platform != "win32":
    import resource
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
if sys.platform == "linux":
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
from skill_standardization.cli import run
sys.exit(run(sys.argv[1:]))
"""


def build_description(name):
    """Return a description that does not overlap with that of another name."""
    return DESCRIPTION if name == "bread-plan" else f"Bakes {zlib.crc32(ascii(name).encode()):x}."


def build_skill_text(name="bread-plan", body="# Bread plan\n", fields="", description=None):
    return f"---\nname: {name}\ndescription: {description or build_description(name)}\n{fields}---\n\n{body}"


def build_fence(text, language="bash"):
    return f"```{language}\n{text}\n```\n"


@contextmanager
def disable_prefilters():
    """Replace each prefilter, so that every document and script is parsed in full."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(r23_links, "prefilter_links", lambda skill, document: iter_local_links(document))
        patch.setattr(r23_installation, "prefilter_packed_links", lambda skill, document: iter_local_links(document))
        patch.setattr(invocations, "is_cited_path", lambda document, start, end: False)
        patch.setattr(invocations, "may_affect_invocation", lambda line: True)
        patch.setattr(tree_sitter, "_MAX_WORDS", -1)
        patch.setattr(python_syntax, "is_accepted_by_ruff", lambda skill, script: False)
        patch.setattr(python_interface, "can_parse_outline", lambda skill, script: False)
        patch.setattr(shell_parser, "split_simple_commands", lambda code: None)
        patch.setattr(wording, "find_candidate_lines", lambda skill, doc: range(1, doc.data.count(b"\n") + 2))
        patch.setattr(Document, "is_divisible", False)
        patch.setattr(r23_paths, "may_locate_sibling_script", lambda script: True)
        patch.setattr(installation, "may_state_working_directory", lambda document: True)
        patch.setattr(runner, "has_only_markdown", lambda skill: False)
        patch.setattr(MarkerScan, "__contains__", lambda scan, marker: True)
        yield


@dataclass
class Result:
    code: int
    out: str
    err: str
    exception: Exception | None = None
    """The exception that ended the command. It is recorded only for a command that ran in this process."""

    @property
    def json(self):
        return json.loads(self.out)


def run_with_limits(*arguments):
    """Run a command in a child process with 1 GiB of memory and 5 s of CPU time."""
    command = [sys.executable, "-c", _LIMITED_PROGRAM, *arguments]
    process = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    # An internal error, or a check that raises an exception, gives exit code 2.
    assert process.returncode in (0, 1), process.stderr[-500:]
    return Result(process.returncode, process.stdout, process.stderr)


class Workspace:
    """A temporary directory, with methods that write files and run commands in it."""

    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, name, content):
        path = self.root / name
        with skip_on_invalid_name():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def write_skill(self, directory="bread-plan", body="# Bread plan\n", fields="", name=None):
        return self.write(f"{directory}/SKILL.md", build_skill_text(name or Path(directory).name, body, fields))

    def write_severities(self, severities):
        """Write a configuration file that maps each check id in `severities` to its severity."""
        entries = "".join(f'"{check}" = "{severity}"\n' for check, severity in severities.items())
        self.write("skillstd.toml", f"[severity]\n{entries}")

    def run(self, *arguments, allow_internal_error=False):
        """Run a command in this process. Re-raise an internal error unless `allow_internal_error` is set."""
        invoke, exception = cli.skillstd.invoke, None

        def invoke_and_record(context):
            nonlocal exception
            try:
                return invoke(context)
            except Exception as error:
                exception = error
                raise

        self._capsys.readouterr()
        with mock.patch.object(cli.skillstd, "invoke", invoke_and_record):
            code = cli.run([str(argument) for argument in arguments])
        if exception and not isinstance(exception, HANDLED_ERRORS) and not allow_internal_error:
            raise exception
        return Result(code, *self._capsys.readouterr(), exception)

    def audit(self, *arguments):
        """Return the JSON report. Fail on exit code 2, which includes a check that raises an exception."""
        result = self.run("audit", "--format", "json", *arguments)
        assert result.code in (0, 1), result.err
        return result.json

    def list_check_ids(self, *arguments):
        """Audit with `arguments`, and return the check id of each error and warning."""
        return [finding["check"] for finding in self.audit(*arguments)["findings"] if finding["severity"] != "note"]

    def list_all_check_ids(self, *arguments):
        """Audit with `arguments`, and return the check id of each finding, including notes."""
        return [finding["check"] for finding in self.audit(*arguments)["findings"]]

    def run_git(self, *arguments):
        require_program("git")
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.run(["git", *identity, *arguments], cwd=self.root, check=True, capture_output=True).stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.run_git("init", "-q", "-b", "main")
        self.run_git("add", "-A")
        self.run_git("commit", "-q", "--allow-empty", "-m", "Save")

    def snapshot(self):
        """Return each file's bytes and mode, and each symlink's target, excluding `.git` and the state directory."""
        files = {}
        for directory, directories, names in os.walk(self.root):
            directories[:] = [name for name in directories if name not in (".git", "skill-standardization")]
            for path in (Path(directory, name) for name in names):
                content = os.readlink(path) if path.is_symlink() else (path.read_bytes(), path.stat().st_mode & 0o777)
                files[path.relative_to(self.root).as_posix()] = content
        return files
