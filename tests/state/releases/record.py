"""Record the files that a release writes, as data for test_released_state.py.

Usage: python record.py SKILLSTD_COMMAND OUTPUT_DIRECTORY

`0.1.0/` was recorded with an installation of commit 749e6ce. Never edit or record it again with a later release.
Each tree is stored as JSON, which preserves bytes and modes, and hides its files from git's ignore rules and linters.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

FRONTMATTER = """---
name: {name}
description: {description}
metadata:
  version: "1.2.0"
---
"""
TIDE_BODY = """
# Tide table

Read [the guide](Guide.md) and [the harbors](references/harbors.md).

```bash
./scripts/tides.py --port Brest
```
"""
SCRIPT = """#!/usr/bin/env python3
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--port")
print(parser.parse_args().port)
"""
MOON_BODY = """
# 月相

先读[说明](references/说明.md)，再读 [the phases](#phase-list)。

```bash
python scripts/moon.py --year 2026
python scripts/eclipse.py
```

Load `references/calendar.md` first.
"""
TIDE_ENTRY = FRONTMATTER.format(name="tide-table", description="Prints tide times. Use when asked about high water.")
MOON_ENTRY = FRONTMATTER.format(name="moon", description="Prints moon phases. Use when asked about the moon.")
SUN_ENTRY = FRONTMATTER.format(name="sun-table", description="Prints sunsets. Use when asked about daylight.")
TIDE_SKILL = {
    "SKILL.md": [(TIDE_ENTRY + TIDE_BODY).replace("\n", "\r\n"), "640"],
    "guide.md": ["# Guide\n\n潮汐 is the tide.", "600"],
    "scripts/tides.py": [SCRIPT, "644"],
    "assets/chart.bin": ["\0\udcff\udcfe", "444"],
}
COLLECTION = {
    **{f"skills/tide-table/{path}": file for path, file in TIDE_SKILL.items()},
    "skills/moon-table/skill.md": ["\ufeff" + MOON_ENTRY + MOON_BODY, "664"],
    "skills/moon-table/scripts/moon.py": [SCRIPT, "755"],
    "skills/sun-table/SKILL.md": [SUN_ENTRY + "\n# Sun table\n", "644"],
}
WAIVED_COLLECTION = {path.replace("skill.md", "SKILL.md"): file for path, file in COLLECTION.items()} | {
    "skills/moon-table/references/long.md": ["# Long\n\nA zero\u200bwidth space.\n\n```json\n{1}\n", "644"],
    "skills/moon-table/scripts/broken.py": ["def print_phase(:\n", "644"],
}
REASONED_CATEGORIES = {
    "R-05/mismatch": "accepted",
    "R-23/broken-link": "undecidable",
    "R-23/unknown-flag": "false-positive",
}


def read_tree(root):
    """Return the text and octal mode of each file under `root`, excluding `.git`."""
    paths = (path for path in sorted(root.rglob("*")) if path.is_file() and ".git" not in path.parts)
    return {
        path.relative_to(root).as_posix(): [
            path.read_bytes().decode(errors="surrogateescape"),
            f"{path.stat().st_mode & 0o777:o}",
        ]
        for path in paths
    }


def write_tree(root, tree):
    for name, (text, mode) in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))
        path.chmod(int(mode, 8))


def run_release(root, arguments):
    process = subprocess.run([sys.argv[1], *shlex.split(arguments)], cwd=root, capture_output=True, encoding="utf-8")
    assert process.returncode != 2, process.stderr
    return process.stdout


def record_waivers(root):
    findings = json.loads(run_release(root, "audit --format json"))["findings"]
    ids = {finding["check"]: finding["id"] for finding in findings}
    for check, category in REASONED_CATEGORIES.items():
        run_release(root, f"waive {ids[check]} --category {category} --reason Generated")
    run_release(root, "baseline --profile contract")
    return {"finding_ids": {check: ids[check] for check in REASONED_CATEGORIES}}


def record_commands(root, *commands):
    """Run `commands`, and return the tree before each of them."""
    trees = []
    for command in commands:
        trees.append({path: file for path, file in read_tree(root).items() if "/skill-standardization/" not in path})
        run_release(root, command)
    return {"commands": commands, "trees_before": trees}


def record_scenario(name, tree, record, *commands):
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory, "tide-table")
        write_tree(root, tree)
        subprocess.run(["git", "init", "-q"], cwd=root, check=True)
        recording = record(root, *commands) | {"tree": read_tree(root)}
    Path(sys.argv[2], f"{name}.json").write_text(json.dumps(recording, indent=1) + "\n")


if __name__ == "__main__":
    os.makedirs(sys.argv[2])
    record_scenario("waivers", WAIVED_COLLECTION, record_waivers)
    new_command = "new star-table --description 'Lists stars. Use when asked about the night sky.'"
    bump_command = "bump skills/sun-table minor --message Sunsets"
    record_scenario("journal", COLLECTION, record_commands, "fix --unsafe", new_command, bump_command)
    record_scenario("journal-standalone", TIDE_SKILL, record_commands, "fix --unsafe")
    record_scenario("refactor", COLLECTION, record_commands, "refactor skills/tide-table --profile portable")
    record_scenario("refactor-contract", COLLECTION, record_commands, "refactor skills/tide-table")
    record_scenario("refactor-standalone", TIDE_SKILL, record_commands, "refactor . --profile portable")
