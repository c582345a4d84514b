"""Audit a directory of repositories, for the benchmarks that compare or sample findings."""

import json
import subprocess
from pathlib import Path
from typing import Any

Finding = dict[str, Any]


def audit_repositories(command: list[str], directory: Path, *options: str) -> list[Finding]:
    """Return the findings of each subdirectory, with paths relative to `directory`."""
    findings: list[Finding] = []
    for repository in sorted(path for path in directory.iterdir() if path.is_dir()):
        arguments = [*command, "audit", repository.name, "--format", "json", "--no-cache", *options]
        process = subprocess.run(arguments, cwd=directory, capture_output=True, text=True)
        if not process.stdout:
            raise SystemExit(f"{repository.name}: {process.stderr.strip()}")
        findings += json.loads(process.stdout)["findings"]
    return findings


def format_finding(finding: Finding) -> str:
    return f"{finding['path']}:{finding['line'] or ''}: {finding['severity']} {finding['check']} {finding['message']}"
