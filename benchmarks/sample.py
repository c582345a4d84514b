"""Draw a seeded sample of findings to label, spread over repositories and checks.

Each pair of repository and check is a stratum. Strata are sampled round-robin, as are the skills within a stratum, so
that a template with many copies cannot dominate the sample. Prints JSON Lines, each with an empty `label`.
"""

import argparse
import json
import random
import shlex
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import TypeVar

from findings import Finding, audit_repositories

T = TypeVar("T")


def merge_round_robin(groups: list[list[T]]) -> list[T]:
    return [item for row in zip_longest(*groups) for item in row if item is not None]


def shuffle_groups(
    findings: list[Finding], key: Callable[[Finding], object], rng: random.Random
) -> list[list[Finding]]:
    groups: dict[object, list[Finding]] = {}
    for finding in rng.sample(findings, len(findings)):
        groups.setdefault(key(finding), []).append(finding)
    return rng.sample(list(groups.values()), len(groups))


def draw_sample(findings: list[Finding], size: int, seed: int) -> list[Finding]:
    rng = random.Random(seed)
    strata = shuffle_groups(findings, lambda finding: (finding["path"].split("/")[0], finding["check"]), rng)
    return merge_round_robin(
        [merge_round_robin(shuffle_groups(stratum, lambda finding: finding["skill"], rng)) for stratum in strata]
    )[:size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="contains one subdirectory for each repository")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--notes", action="store_true", help="sample notes, not errors and warnings")
    parser.add_argument("--profile", default="auto")
    parser.add_argument("--command", type=shlex.split, default=["skillstd"], help="the command that runs the build")
    options = parser.parse_args()
    findings = audit_repositories(options.command, options.directory, "--profile", options.profile)
    population = [finding for finding in findings if (finding["severity"] == "note") == options.notes]
    fields = "path", "line", "severity", "check", "message", "context"
    for finding in sorted(draw_sample(population, options.size, options.seed), key=lambda finding: finding["path"]):
        print(json.dumps({"label": "", **{name: finding[name] for name in fields}}, ensure_ascii=False))


if __name__ == "__main__":
    main()
