"""Draw a seeded sample of fixing commits to label, spread over repositories.

A commit is selected by its subject, its size and the paths that it changes, never by its content or by a finding. It
must be a non-merge ancestor of the commit in the repository table, and must modify a skill or a manifest. Prints
tab-separated rows, or with --diff the subject and the diff of each commit.
"""

import argparse
import csv
import os
import random
import re
import subprocess
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from sample import merge_round_robin

FIXING_SUBJECT = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|correct(?:s|ed|ions?)?|repair(?:s|ed)?|typos?|broken)\b|修复|修正|修復|纠正|수정",
    re.IGNORECASE | re.ASCII,
)
MANIFEST_PATH = re.compile(r"(?:^|/)(?:(?:plugin|marketplace|gemini-extension)\.json|hooks/hooks\.json)$")


class Commit(NamedTuple):
    repository: str
    clone: Path
    revision: str
    subject: str
    paths: list[str]


def run_git(clone: Path, *arguments: str) -> str:
    """Return the output of git, or an empty string if it fails, as it does for a blob that `clone` lacks."""
    command = ["git", "-C", str(clone), "-c", "core.quotePath=false", "--literal-pathspecs", *arguments]
    process = subprocess.run(command, capture_output=True, check=False, env={**os.environ, "GIT_NO_LAZY_FETCH": "1"})
    return "" if process.returncode else process.stdout.decode(errors="replace")


def list_candidates(repository: str, clone: Path, revision: str) -> list[Commit]:
    """Return the ancestors of `revision` with a fixing subject that modify a manifest or a file in a skill."""
    log = run_git(clone, "log", "--no-merges", "--no-renames", "--name-status", "--format=%x00%H %s", revision)
    if not log:
        raise SystemExit(f"cannot read the history of {revision} in {clone}")
    skill_directories: set[PurePosixPath] = set()
    commits = []
    for record in reversed(log.split("\0")[1:]):
        header, *lines = record.strip().split("\n")
        changes = [(line[0], PurePosixPath(line[2:])) for line in lines if line]
        skill_directories.update(path.parent for _, path in changes if path.name.lower() == "skill.md")
        commit_id, _, subject = header.partition(" ")
        if FIXING_SUBJECT.search(subject):
            paths = [
                str(path)
                for status, path in changes
                if status != "A" and (MANIFEST_PATH.search(str(path)) or not skill_directories.isdisjoint(path.parents))
            ]
            if paths:
                commits.append(Commit(repository, clone, commit_id, subject, paths))
    return commits


def iter_small_commits(commits: list[Commit], max_line_count: int) -> Iterator[Commit]:
    """Yield the commits whose whole diff adds and deletes at most `max_line_count` lines."""
    for commit in commits:
        statistics = run_git(commit.clone, "show", "--format=", "--shortstat", commit.revision)
        if statistics and sum(map(int, re.findall(r"(\d+) (?:insertion|deletion)", statistics))) <= max_line_count:
            yield commit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="tab-separated, with the columns set, repo and commit")
    parser.add_argument("--sets", nargs="+", required=True)
    parser.add_argument("--clones", type=Path, required=True, help="contains OWNER+NAME or OWNER+NAME/repo")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--size", type=int, default=200)
    parser.add_argument("--max-lines", type=int, default=40, help="maximum number of added and deleted lines")
    parser.add_argument("--diff", action="store_true", help="print the diff of the skills and manifests")
    options = parser.parse_args()

    rng = random.Random(options.seed)
    groups = []
    for row in csv.DictReader(options.table.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        if row["set"] in options.sets:
            clone = options.clones / row["repo"].replace("/", "+")
            commits = list_candidates(
                row["repo"], clone / "repo" if (clone / "repo").is_dir() else clone, row["commit"]
            )
            rng.shuffle(commits)
            groups.append(list(islice(iter_small_commits(commits, options.max_lines), options.size)))
    rng.shuffle(groups)
    for commit in merge_round_robin(groups)[: options.size]:
        print(commit.repository, commit.revision, commit.subject, sep="\t")
        if options.diff:
            print(run_git(commit.clone, "show", "--format=", "--unified=1", commit.revision, "--", *commit.paths))


if __name__ == "__main__":
    main()
