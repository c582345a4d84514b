"""Measure recall: audit the parent of each decidable fixing commit with skillstd, agnix and skillsaw.

Prints each tool's findings near the labelled line. A nearby finding can be about another defect, so read them.
"""

import argparse
import csv
import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

ARGUMENTS = {
    "skillstd": ["audit", "--no-cache", "--fail-on", "note", "--format", "json"],
    "agnix": ["--format", "json"],
    "skillsaw": ["lint", "--no-custom-rules", "--no-plugins", "--no-baseline", "--verbose", "--format", "json"],
}


def extract_parent(clones: Path, row: dict[str, str], directory: str) -> None:
    clone = clones / row["repo"].replace("/", "+")
    git_directory = clone / "repo" if (clone / "repo").exists() else clone
    command = ["git", "-C", str(git_directory), "archive", f"{row['fix_commit']}^"]
    archive = subprocess.run(command, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)


def iter_nearby_messages(tool: str, row: dict[str, str], directory: str) -> Iterator[str]:
    output = subprocess.run([tool, *ARGUMENTS[tool], "."], cwd=directory, capture_output=True, text=True).stdout
    report = json.loads(output or "{}")
    for finding in report.get("findings") or report.get("diagnostics") or report.get("violations") or ():
        path = finding.get("path") or finding.get("file") or finding.get("file_path") or ""
        has_lines = row["tolerance"] and row["line"] and finding["line"]
        is_near = not has_lines or abs(finding["line"] - int(row["line"])) <= int(row["tolerance"])
        if path.removeprefix(f"{directory}/") == row["file"] and is_near:
            yield " ".join(finding["message"].split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path, help="a file such as benchmarks/labels/fixes-unseen.tsv")
    parser.add_argument("--clones", type=Path, required=True, help="contains OWNER+NAME or OWNER+NAME/repo")
    parser.add_argument("--tools", nargs="+", choices=ARGUMENTS, default=list(ARGUMENTS))
    options = parser.parse_args()
    with options.labels.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["label"] == "decidable"]
    for row in rows:
        print(f"{row['repo']}@{row['fix_commit'][:7]} {row['kind']}: {row['note']}")
        with tempfile.TemporaryDirectory() as directory:
            extract_parent(options.clones, row, directory)
            for tool in options.tools:
                for message in dict.fromkeys(iter_nearby_messages(tool, row, directory)):
                    print(f"    {tool}: {message}", flush=True)


if __name__ == "__main__":
    main()
