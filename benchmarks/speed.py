"""Time skillstd, agnix and skillsaw from PATH, and print a Markdown table."""

import argparse
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median

from generate import generate_skills
from memory import sample_memory
from timing import (
    Command,
    RunError,
    append_line,
    create_temp_directory,
    format_duration,
    format_markdown_table,
    measure_interleaved,
    time_once,
)

CACHED_AUDIT = ["audit", "--format", "json"]
SCALES = (10_000, 100_000)
TOOLS = {
    "skillstd": [*CACHED_AUDIT, "--no-cache"],
    "agnix": ["--format", "json"],
    "skillsaw": ["lint", "--no-custom-rules", "--no-plugins", "--no-baseline", "--format", "json"],
}
PEERS = ("agnix", "skillsaw")
PACKAGES = {"skillstd": "skill_standardization", "skillsaw": "skillsaw"}
PREVIOUS_LABEL = "no cache, previous release"
ABSENT = "–"

# The package is compiled separately from its dependencies, because an editable install is outside site-packages.
COMPILE = """
import compileall, importlib.util, sys, sysconfig
for directory in (*importlib.util.find_spec(sys.argv[1]).submodule_search_locations, sysconfig.get_path("purelib")):
    compileall.compile_dir(directory, quiet=2)
"""


def parse_directory(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a directory")
    return Path(text).resolve()


def parse_positive_integer(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be at least 1, got {text}")
    return int(text)


def compile_bytecode(program: str, package: str) -> None:
    python = shutil.which("python", path=Path(program).resolve().parent)
    if not python or subprocess.run([python, "-c", COMPILE, package], capture_output=True).returncode:
        print(f"Could not compile {package}, so its times may be too high.", file=sys.stderr)


def list_files(root: Path) -> list[Path]:
    return [path for path in root.rglob("*") if ".git" not in path.relative_to(root).parts and path.is_file()]


def find_median_skill(corpus: Path) -> Path | None:
    """Return the skill of median size in bytes, or None if `corpus` has no skill."""
    skills = [path.parent for path in corpus.rglob("SKILL.md") if path.is_file()]
    skills.sort(key=lambda skill: (sum(path.stat().st_size for path in list_files(skill)), skill))
    return skills[len(skills) // 2] if skills else None


def measure_target(target: Path, programs: dict[str, str], runs: int, slow_runs: int) -> dict[str, float]:
    for path in list_files(target):  # warm the page cache before the first tool runs
        if os.access(path, os.R_OK):
            path.read_bytes()
    commands = {
        tool: Command([program, *TOOLS[tool], "."], slow_runs if tool == "skillsaw" else runs, target)
        for tool, program in programs.items()
    }
    return compare_tools(target, commands)


def measure_rerun(corpus: Path, skill: Path, programs: dict[str, str], runs: int) -> dict[str, float]:
    with create_temp_directory() as temp_directory:
        copy = shutil.copytree(corpus, temp_directory / corpus.name, symlinks=True)
        entry = copy / skill.relative_to(corpus) / "SKILL.md"
        # Replace the file, because the copy may be read-only or a symlink to the original.
        entry.parent.chmod(0o755)
        entry.unlink()
        shutil.copyfile(skill / "SKILL.md", entry)
        commands = {
            tool: Command([programs[tool], *arguments, "."], runs, copy, prepare=lambda: append_line(entry))
            for tool, arguments in (("skillstd", CACHED_AUDIT), ("agnix", TOOLS["agnix"]))
            if tool in programs
        }
        measure_interleaved({tool: command._replace(runs=1) for tool, command in commands.items()})  # fills the cache
        return compare_tools(copy, commands)


def measure_scale(program: str, previous_program: str | None, count: int) -> dict[str, tuple[float, int]]:
    """Return the seconds and peak bytes of each run that did not fail. A run takes minutes, so there is one each."""
    commands = {
        "no cache": [program, *TOOLS["skillstd"]],
        PREVIOUS_LABEL: [previous_program, *TOOLS["skillstd"]],
        "empty cache": [program, *CACHED_AUDIT],
        "after one edit": [program, *CACHED_AUDIT],
    }
    results = {}
    with create_temp_directory() as temp_directory:
        tree = temp_directory / "tree"
        entry = generate_skills(tree, count)[0] / "SKILL.md"
        for label, arguments in commands.items():
            append_line(entry)
            try:
                with sample_memory() as samples:
                    seconds = time_once(Command([*arguments, "."], 1, tree)) if arguments[0] else None
            except RunError as error:
                print(f"{count:,} skills, {label}: {error}", file=sys.stderr)
            else:
                results |= {label: (seconds, max(samples, default=0))} if seconds else {}
    return results


def format_scale_goal(count: int, results: dict[str, tuple[float, int]]) -> list[str]:
    label, goal = f"{count:,} skills, no cache", "0.5 times the time of the previous release, under 1 GiB"
    if not {"no cache", PREVIOUS_LABEL} <= results.keys():
        return [label, ABSENT, goal, ABSENT]
    (seconds, memory), (previous_seconds, _) = results["no cache"], results[PREVIOUS_LABEL]
    is_reached = seconds <= previous_seconds / 2 and memory < 2**30
    return [
        label,
        f"{seconds / previous_seconds:.2f} times, {memory / 2**20:.0f} MiB",
        goal,
        "yes" if is_reached else "no",
    ]


def compare_tools(target: Path, commands: dict[str, Command]) -> dict[str, float]:
    """Return the seconds of each tool that did not fail."""
    results = measure_interleaved(commands)
    for error in (result for result in results.values() if isinstance(result, RunError)):
        print(f"{target}: {error}", file=sys.stderr)
    return {tool: result for tool, result in results.items() if not isinstance(result, RunError)}


def compute_ratio(seconds: dict[str, float], peer: str) -> float | None:
    return seconds["skillstd"] / seconds[peer] if {"skillstd", peer} <= seconds.keys() else None


def format_times(label: str, seconds: dict[str, float]) -> list[str]:
    ratios = (compute_ratio(seconds, peer) for peer in PEERS)
    times = (format_duration(seconds[tool]) if tool in seconds else ABSENT for tool in TOOLS)
    return [label, *times, *(f"{ratio:.2f}" if ratio else ABSENT for ratio in ratios)]


def format_goal(label: str, peer: str, ratio: float | None, max_ratio: float) -> list[str]:
    """`ratio` and `max_ratio` divide the time of skillstd by the time of `peer`."""
    if ratio is None:
        return [label, ABSENT, ABSENT, ABSENT]
    if max_ratio < 1:
        texts = [f"{1 / value:.1f} times as fast as {peer}" for value in (ratio, max_ratio)]
    else:
        texts = [f"{value:.1f} times the time of {peer}" for value in (ratio, max_ratio)]
    return [label, *texts, "yes" if ratio <= max_ratio else "no"]


def list_goal_rows(
    repositories: list[dict[str, float]], corpus: dict[str, float], rerun: dict[str, float], skill: dict[str, float]
) -> list[list[str]]:
    ratios = [ratio for seconds in repositories if (ratio := compute_ratio(seconds, "agnix"))]
    return [
        format_goal(
            f"Repositories, no cache: median of {len(ratios)}", "agnix", median(ratios) if ratios else None, 1.5
        ),
        format_goal("Repositories, no cache: worst", "agnix", max(ratios, default=None), 2.5),
        format_goal("Corpus, no cache", "agnix", compute_ratio(corpus, "agnix"), 1),
        format_goal("Corpus, after one edit", "agnix", compute_ratio(rerun, "agnix"), 1 / 3),
        format_goal("One skill, no cache", "skillsaw", compute_ratio(skill, "skillsaw"), 1 / 4),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--corpus", type=parse_directory, required=True, metavar="DIR", help="the skills to time, all and one"
    )
    parser.add_argument(
        "--repository", type=parse_directory, action="append", default=[], metavar="DIR", help="repeatable"
    )
    parser.add_argument(
        "--runs", type=parse_positive_integer, default=9, help="runs of each tool (default: %(default)s)"
    )
    parser.add_argument(
        "--slow-runs",
        type=parse_positive_integer,
        default=3,
        help="runs of skillsaw on the corpus (default: %(default)s)",
    )
    parser.add_argument("--skip", choices=PEERS, action="append", default=[], help="omit this peer; repeatable")
    parser.add_argument(
        "--scale",
        type=parse_positive_integer,
        nargs="*",
        metavar="N",
        help="also time N generated skills (default: 10000 100000)",
    )
    parser.add_argument("--previous", metavar="PROGRAM", help="the `skillstd` of the release to compare with at scale")
    options = parser.parse_args()

    programs = {
        tool: os.path.abspath(program) for tool in TOOLS if tool not in options.skip and (program := shutil.which(tool))
    }
    if "skillstd" not in programs:
        parser.error("skillstd is not on PATH")
    skill = find_median_skill(options.corpus)
    if skill is None:
        parser.error(f"{options.corpus} contains no SKILL.md")
    for tool in PACKAGES.keys() & programs.keys():
        compile_bytecode(programs[tool], PACKAGES[tool])

    runs, slow_runs = options.runs, min(options.runs, options.slow_runs)
    corpus = measure_target(options.corpus, programs, runs, slow_runs)
    rerun = measure_rerun(options.corpus, skill, programs, runs)
    one_skill = measure_target(skill, programs, runs, runs)
    fast_programs = {tool: program for tool, program in programs.items() if tool != "skillsaw"}
    repositories = {path: measure_target(path, fast_programs, runs, runs) for path in options.repository}
    rows = [
        format_times("Whole corpus", corpus),
        format_times("Whole corpus, after one edit", rerun),
        format_times(f"One skill (`{skill.name}`)", one_skill),
        *(format_times(f"`{path.name}`", seconds) for path, seconds in repositories.items()),
    ]
    print(format_markdown_table(["Input", *TOOLS, *(f"skillstd / {peer}" for peer in PEERS)], rows))
    goal_rows = list_goal_rows(list(repositories.values()), corpus, rerun, one_skill)
    print(
        f"\nWall time of the whole process, the median of {runs} interleaved runs ({slow_runs} for skillsaw on the "
        f"corpus), on {platform.system()} {platform.machine()} with {os.cpu_count()} cores. "
        "Only the row after one edit uses the cache.",
        flush=True,
    )
    if options.scale is not None:
        scales = {
            count: measure_scale(programs["skillstd"], options.previous, count) for count in options.scale or SCALES
        }
        rows = [
            [f"{count:,} skills, {label}", format_duration(seconds), f"{memory / 2**20:.0f} MiB" if memory else ABSENT]
            for count, results in scales.items()
            for label, (seconds, memory) in results.items()
        ]
        print("\n" + format_markdown_table(["Generated input", "Time", "Peak memory"], rows))
        print("\nOne run each. Memory is the sum of PSS over the process tree, sampled ten times a second.")
        goal_rows.append(format_scale_goal(max(scales), scales[max(scales)]))
    print("\n" + format_markdown_table(["Work", "Measured", "Goal", "Reached"], goal_rows))


if __name__ == "__main__":
    main()
