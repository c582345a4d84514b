"""Print the findings that a change adds and removes, for a directory of repositories."""

import argparse
import shlex
from collections import Counter
from pathlib import Path

from findings import audit_repositories, format_finding


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="contains one subdirectory for each repository")
    parser.add_argument("--before", type=shlex.split, required=True, help="the command that runs the old build")
    parser.add_argument("--after", type=shlex.split, default=["skillstd"], help="the command that runs the new build")
    options = parser.parse_args()
    before, after = (
        {
            (finding["path"], finding["id"], finding["severity"]): finding
            for finding in audit_repositories(command, options.directory)
        }
        for command in (options.before, options.after)
    )
    for prefix, label, findings, other_findings in (("-", "removed", before, after), ("+", "added", after, before)):
        changed = [finding for key, finding in findings.items() if key not in other_findings]
        for finding in changed:
            print(prefix, format_finding(finding))
        print(
            f"{len(changed)} {label}",
            *(f"{count} {check}" for check, count in Counter(f["check"] for f in changed).most_common()),
            sep="; ",
        )


if __name__ == "__main__":
    main()
