"""Time each feature relative to an uncached default audit, and print a Markdown table."""

import argparse
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from generate import generate_skills
from speed import PACKAGES, compile_bytecode, find_median_skill, parse_directory, parse_positive_integer
from timing import (
    Command,
    RunError,
    append_line,
    create_temp_directory,
    format_duration,
    format_markdown_table,
    measure_interleaved,
)

FORMATS = ("concise", "json", "sarif", "github", "gitlab", "markdown", "html")
REFERENCE_LABEL = "Plain audit"
AUDIT = ["skillstd", "audit", "--no-cache"]
API = "import skill_standardization as api; api.audit('.', cache=False)"
BROKEN_LINK_COUNT = 10
HOUSE_RULES = 'house-rules = [{id = "license", field = "license"}, {id = "wording", forbid = "(?i)leverage"}]'
HOOK = {
    "id": "skillstd",
    "name": "skillstd",
    "entry": "skillstd audit --no-cache --staged --",
    "language": "system",
    "always_run": True,
    "require_serial": True,
}


def run_git(tree: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    isolated = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", *identity, *arguments], cwd=tree, env=isolated, check=True, capture_output=True)


def create_repository(tree: Path, source: int | Path, broken_link_count: int = 0) -> Path:
    """Commit `source` generated skills, or a copy of the directory `source`, in `tree`. Return one skill."""
    if isinstance(source, Path):
        skill = find_median_skill(shutil.copytree(source, tree, symlinks=True, ignore=shutil.ignore_patterns(".git")))
    else:
        skill = generate_skills(tree, source, broken_link_count=broken_link_count)[0]
    # JSON is valid YAML.
    (tree / ".pre-commit-config.yaml").write_text(json.dumps({"repos": [{"repo": "local", "hooks": [HOOK]}]}))
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add skills"]):
        run_git(tree, *arguments)
    return skill


def build_feature_commands(tree: Path, source: int | Path, runs: int) -> dict[str, Command]:
    skill = create_repository(tree, source)
    (house_rules := tree.with_name("house.toml")).write_text(HOUSE_RULES)

    def stage_edit() -> None:
        append_line(skill / "SKILL.md")
        run_git(tree, "add", str(skill))

    def make_command(*arguments: str) -> Command:
        return Command(arguments, runs, tree)

    commands = {
        REFERENCE_LABEL: make_command(*AUDIT),
        # Each round runs these in order, so `undo` restores the defects for the next `fix`.
        "`fix`": make_command("skillstd", "fix", "--no-cache"),
        "`undo`": make_command("skillstd", "undo")._replace(exit_codes=[0, 2]),  # 2 if `fix` changed nothing
        "`--changed`, one edit": make_command(*AUDIT, "--changed", "HEAD")._replace(prepare=stage_edit),
        **{f"`--format {name}`": make_command(*AUDIT, "--format", name) for name in FORMATS},
        "`--profile contract`": make_command(*AUDIT, "--profile", "contract"),
        "`inspect`, one skill": make_command("skillstd", "inspect", str(skill)),
        "`inspect`, all skills": make_command("skillstd", "inspect", "."),
        "`--lang zh`": make_command(*AUDIT, "--lang", "zh"),
        "`--untrusted`": make_command(*AUDIT, "--untrusted"),
        "House rules": make_command(*AUDIT, "--config", str(house_rules)),
        "`pack`, one skill": make_command("skillstd", "pack", "--dry-run", str(skill)),
        "API": make_command(sys.executable, "-c", API)._replace(exit_codes=[0]),
    }
    if shutil.which("pre-commit"):
        commands["Hook, one edit"] = make_command("pre-commit", "run")._replace(prepare=stage_edit)
        commands["Hook, all files"] = make_command("pre-commit", "run", "--all-files")
    return commands


def build_baseline_commands(tree: Path, source: int | Path, runs: int) -> dict[str, Command]:
    create_repository(tree, source, BROKEN_LINK_COUNT)
    return {
        REFERENCE_LABEL: Command(
            AUDIT, runs, tree, prepare=lambda: run_git(tree, "clean", "-fdx")
        ),  # removes the baseline
        "`baseline`": Command(["skillstd", "baseline", "--no-cache"], runs, tree, exit_codes=[0]),
        "Audit under the baseline": Command(AUDIT, runs, tree, exit_codes=[0]),
    }


def measure_features(commands: dict[str, Command]) -> dict[str, list[str]]:
    """Return the formatted time of each command, and its ratio to the reference audit."""
    results, cells = measure_interleaved(commands), {}
    reference_seconds = results[REFERENCE_LABEL]
    if isinstance(reference_seconds, RunError):
        raise SystemExit(str(reference_seconds))
    for name, result in results.items():
        if isinstance(result, RunError):
            print(result, file=sys.stderr)
            cells[name] = ["failed", "–"]
        else:
            cells[name] = [format_duration(result), f"{result / reference_seconds:.2f}×"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", type=parse_positive_integer, nargs="+", default=[1, 1000], metavar="N", help="skills in a tree"
    )
    parser.add_argument(
        "--runs", type=parse_positive_integer, default=5, help="runs of each feature (default: %(default)s)"
    )
    parser.add_argument(
        "--repository", type=parse_directory, action="append", default=[], metavar="DIR", help="repeatable"
    )
    options = parser.parse_args()
    program = shutil.which("skillstd")
    if program is None:
        parser.error("skillstd is not on PATH")
    compile_bytecode(program, PACKAGES["skillstd"])

    for title, build_commands in (
        ("Feature", build_feature_commands),
        (f"{BROKEN_LINK_COUNT} findings a skill", build_baseline_commands),
    ):
        header, columns = [title], []
        for source in (*options.sizes, *options.repository):
            with create_temp_directory() as temp_directory:
                columns.append(measure_features(build_commands(temp_directory / "tree", source, options.runs)))
            header += [source.name if isinstance(source, Path) else f"{source:,} generated", "Ratio"]
        rows = [[name, *(cell for column in columns for cell in column[name])] for name in columns[0]]
        print(format_markdown_table(header, rows), end="\n\n", flush=True)
    print(
        f"Wall time of the whole process with no cache, the median of {options.runs} interleaved runs, on "
        f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores. Each ratio is to `{shlex.join(AUDIT)}`."
    )


if __name__ == "__main__":
    main()
