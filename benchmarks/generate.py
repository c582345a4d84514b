"""Write a seeded tree of skills of realistic size: 8 kB of SKILL.md, a reference, and a script in one of five."""

import argparse
import random
from pathlib import Path

NOUNS = ("ledger", "invoice", "schema", "chart", "release", "survey", "route", "sensor", "draft", "ticket", "index")
VERBS = ("Compare", "Sort", "Merge", "Review", "Label", "Count", "Trim", "Export", "Group", "Check")
SUFFIXES = ("before you go on", "and note what differs", "unless the user objects", "in the order given", "once more")
SKILLS_PER_DIRECTORY = 1000
SCRIPT = '''"""Count the rows of a table."""

import argparse
import csv
import json


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("--limit", type=int, default={limit})
    options = parser.parse_args()
    with open(options.table, newline="") as table:
        rows = list(csv.DictReader(table))[: options.limit]
    print(json.dumps([{calls}]))

{functions}
if __name__ == "__main__":
    main()
'''
FUNCTION = """
def count_{noun}(rows):
    totals = dict()
    for row in rows:
        if key := row.get("{noun}", "").strip().lower():
            totals[key] = totals.get(key, 0) + 1
    return sorted(totals.items(), key=lambda item: -item[1])

"""
SENTENCES = [
    f"{verb} each {first} against the {markup}{second}{markup} {suffix}."
    for verb in VERBS
    for first in NOUNS
    for second in NOUNS
    for suffix, markup in zip(SUFFIXES, ("", "", "", "`", "**"), strict=True)
]


def generate_section(rng: random.Random, number: int) -> str:
    noun, limit = rng.choice(NOUNS), rng.randrange(10_000)
    block = rng.choice(
        (
            f"```bash\ngrep -c {noun} input.csv\nsort input.csv | head -n {limit}\n```",
            f'```json\n{{"kind": "{noun}", "limit": {limit}}}\n```',
            f"```python\nrows = [row for row in rows if row.{noun} < {limit}]\nprint(len(rows))\n```",
            f"| Field | Limit |\n| --- | --- |\n| `{noun}` | {limit} |",
        )
    )
    prose, steps = " ".join(rng.choices(SENTENCES, k=7)), "\n- ".join(rng.choices(SENTENCES, k=4))
    return f"## Step {number}\n\n{prose}\n\n- {steps}\n\n{block}\n\nSee [the manual](https://example.com/{noun}).\n\n"


def write_skill(directory: Path, rng: random.Random, number: int, broken_link_count: int) -> None:
    (directory / "references").mkdir(parents=True)
    guide = "# Guide\n\n" + "".join(generate_section(rng, step) for step in range(1, 5))
    (directory / "references/guide.md").write_text(guide, encoding="utf-8")
    description = f"Tidies batch {number} of the records. Use when the user asks about a {rng.choice(NOUNS)}."
    text = f"---\nname: {directory.name}\ndescription: {description}\n---\n\n# {directory.name}\n\n"
    text += "Read [the guide](references/guide.md#step-2) first, then go to [the first step](#step-1).\n\n"
    if number % 5 == 0:
        (directory / "scripts").mkdir()
        calls = ", ".join(f"count_{noun}(rows)" for noun in NOUNS)
        functions = "".join(FUNCTION.format(noun=noun) for noun in NOUNS)
        script = SCRIPT.format(limit=number, calls=calls, functions=functions)
        (directory / "scripts/count.py").write_text(script, encoding="utf-8")
        text += "```bash\npython scripts/count.py input.csv --limit 20\n```\n\n"
    text += "".join(generate_section(rng, step) for step in range(1, 11))
    text += "".join(f"Read [part {part}](references/part-{part}.md).\n\n" for part in range(broken_link_count))
    if number % 10 == 0:
        # The first defect has a safe fix, so that `fix` changes even a tree of one skill.
        old, new = (
            ("records. Use", "records: all. Use"),
            ("guide.md#step-2", "handbook.md"),
            ("--limit 20", "--maximum 20"),
            (f"name: {directory.name}", f"name: old-{directory.name}"),
        )[number // 10 % 4]
        text = text.replace(old, new, 1)
    (directory / "SKILL.md").write_text(text.rstrip() + "\n", encoding="utf-8")


def generate_skills(root: Path, count: int, seed: int = 0, broken_link_count: int = 0) -> list[Path]:
    """Write `count` skills and return their directories. Each has `broken_link_count` broken links.

    One skill in ten has an additional defect.
    """
    rng, directories = random.Random(seed), []
    for number in range(count):
        directories.append(
            root / f"group-{number // SKILLS_PER_DIRECTORY}" / "skills" / f"{rng.choice(NOUNS)}-{number}"
        )
        write_skill(directories[-1], rng, number, broken_link_count)
    return directories


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="must not exist yet")
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.directory.exists():
        parser.error(f"{options.directory} exists")
    generate_skills(options.directory, options.count, options.seed)


if __name__ == "__main__":
    main()
