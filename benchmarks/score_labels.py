"""Score a build against labelled findings: which of them it still reports, and at which severity.

The score shows whether a change keeps the real findings and drops the others. It is not a measurement of precision,
since the checks were corrected with these labels in view and a new finding has no label.
"""

import argparse
import csv
import shlex
from collections import Counter
from pathlib import Path

from findings import audit_repositories

LABELS = "real", "cosmetic", "taste", "false"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a file such as benchmarks/labels/findings-A.tsv")
    parser.add_argument("directory", type=Path, help="contains a checkout OWNER+NAME of each labelled commit")
    parser.add_argument("--command", type=shlex.split, default=["skillstd"], help="the command that runs the build")
    options = parser.parse_args()
    blocking_locations = {
        (finding["path"], str(finding["line"] or ""), finding["check"])
        for finding in audit_repositories(options.command, options.directory)
        if finding["severity"] != "note"
    }
    with options.labels.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["severity"] != "note"]
    labelled_counts = Counter(row["label"] for row in rows)
    blocking_counts = Counter(
        row["label"]
        for row in rows
        if (f"{row['repo'].replace('/', '+')}/{row['path']}", row["line"], row["check"]) in blocking_locations
    )
    for label in LABELS:
        print(f"{label}: {blocking_counts[label]} of {labelled_counts[label]} are still errors or warnings")


if __name__ == "__main__":
    main()
