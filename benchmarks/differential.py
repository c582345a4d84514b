"""Compare two builds on every rule and fixer example, on whole repositories, and on each other's stored files.

Each build is a Python interpreter that has the package installed. Exit code 1 means that the builds differ.
"""

import argparse
import difflib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from pages import load_examples

Command = tuple[str, list[str]]
Result = tuple[int, str]

DRIVER = Path(__file__).with_name("differential_driver.py")
FORMATS = ("json", "text", "concise", "sarif", "github", "gitlab", "markdown", "html")
PROSE_KEYS = {"message", "guidance", "reason", "reasons", "description", "title", "text", "toolExecutionNotifications"}
MAX_INSPECTED_SKILLS = 5
MAX_PRINTED_DIFFERENCES = 10
SKILL = """---
name: rye
description: Plans a rye loaf. Use when the user asks for one.
metadata:
  version: "1.0.0"
---

Read [one](Guide.md) and [two](missing.md).
"""


def iter_commands(directory: Path, options: list[str], formats: tuple[str, ...]) -> Iterator[Command]:
    for profile in ("portable", "contract"):
        selection = ["--no-cache", "--workers", "1", "--profile", profile, *options]
        for report_format in formats:
            yield str(directory), ["audit", "--notes", "--format", report_format, *selection]
        yield str(directory), ["fix", "--unsafe", "--diff", *selection]
    for entry_path in sorted(directory.rglob("SKILL.md"))[:MAX_INSPECTED_SKILLS]:
        yield str(directory), ["inspect", str(entry_path.parent), "--format", "json"]


def iter_example_commands(root: Path, formats: tuple[str, ...]) -> Iterator[Command]:
    for index, example in enumerate(load_examples()):
        directory = root / f"{index}-{example.check.replace('/', '-')}" / "project"
        directory.mkdir(parents=True)
        example.write(directory, "\n")
        yield from iter_commands(directory, example.options, formats)


def run_commands(python: str, commands: list[Command]) -> list[Result]:
    process = subprocess.run(
        [python, "-P", DRIVER], input=json.dumps(commands), stdout=subprocess.PIPE, text=True, check=True
    )
    return json.loads(process.stdout)


def remove_prose(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: remove_prose(item) for key, item in value.items() if key not in PROSE_KEYS}
    if isinstance(value, list):  # findings at one location are sorted by their messages
        return sorted(map(remove_prose, value), key=json.dumps)
    return value


def normalize_result(arguments: list[str], result: Result, ignores_prose: bool) -> list[str]:
    exit_code, output = result
    if ignores_prose and arguments[0] != "fix":
        is_json = output and {"json", "sarif", "gitlab"}.intersection(arguments)
        output = json.dumps(remove_prose(json.loads(output)), indent=1) if is_json else ""
    return [f"exit code {exit_code}", *output.splitlines()]


def find_stored_file_errors(writer: str, reader: str, root: Path) -> Iterator[str]:
    """Let `writer` store waivers, a journal and refactor state, and yield each step that fails in `reader`."""
    (root / "rye").mkdir(parents=True)
    (root / "rye/SKILL.md").write_text(SKILL)
    (root / "rye/guide.md").write_text("# Guide\n")
    steps = [
        (writer, ["fix"], 1),
        (reader, ["undo"], 0),
        (writer, ["refactor", "rye"], 3),
        (reader, ["refactor", "rye", "--continue"], 3),
        (writer, ["refactor", "rye", "--continue"], 3),
        (reader, ["refactor", "rye", "--abort"], 0),
        (writer, ["baseline", "--profile", "contract"], 0),
        (reader, ["audit", "--profile", "contract", "--fail-on", "note"], 0),
    ]
    for python, arguments, expected_code in steps:
        [(exit_code, _)] = run_commands(python, [(str(root), arguments)])
        if exit_code != expected_code:
            yield f"{python} {' '.join(arguments)}: exit code {exit_code}, expected {expected_code}"
    if (root / "rye/SKILL.md").read_text() != SKILL:
        yield f"{reader} did not restore the skill that {writer} changed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", type=Path, nargs="*", help="git work trees to audit")
    parser.add_argument("--old", required=True, help="the Python interpreter of the reference build")
    parser.add_argument("--new", default=sys.executable, help="the Python interpreter of the build under test")
    parser.add_argument("--ignore-prose", action="store_true", help="do not compare messages, guidance or reasons")
    parser.add_argument("--json-only", action="store_true", help="audit in JSON only, instead of in every format")
    options = parser.parse_args()
    formats = FORMATS[:1] if options.json_only else FORMATS
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        os.environ.update(XDG_CACHE_HOME=str(root / "cache"), XDG_STATE_HOME=str(root / "state"))
        commands = [(str(root), ["rules", "--format", "json"]), *iter_example_commands(root, formats)]
        for repository in options.repositories:
            commands += iter_commands(repository.resolve(), [], formats)
        with ThreadPoolExecutor() as pool:
            old_results, new_results = pool.map(
                lambda python: run_commands(python, commands), (options.old, options.new)
            )
        differences = [
            *find_stored_file_errors(options.old, options.new, root / "old-writes"),
            *find_stored_file_errors(options.new, options.old, root / "new-writes"),
        ]
    for (directory, arguments), *results in zip(commands, old_results, new_results, strict=True):
        old_lines, new_lines = (normalize_result(arguments, result, options.ignore_prose) for result in results)
        if old_lines != new_lines:
            is_printed = len(differences) < MAX_PRINTED_DIFFERENCES
            diff = list(difflib.unified_diff(old_lines, new_lines, n=0, lineterm=""))[2:10] if is_printed else []
            differences.append("\n".join([f"{directory}: {' '.join(arguments)}", *(line[:400] for line in diff)]))
    print(*differences[:MAX_PRINTED_DIFFERENCES], sep="\n")
    print(f"{len(commands):,} commands, {len(differences):,} differences")
    return int(bool(differences))


if __name__ == "__main__":
    sys.exit(main())
