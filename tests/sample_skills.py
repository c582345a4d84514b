"""The sample repository that the guides audit and the screenshots show."""

from helpers import build_skill_text

SCRIPT = """\
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--since")
print(parser.parse_args().since)
"""
STYLE_LINK = "Follow the [style guide](../../house-style/SKILL.md).\n"

# The name, description and body of each skill.
SKILLS = [
    ("house-style", "Explains the writing style. Use when editing prose.", "Write short sentences.\n"),
    ("incident-report", "Writes incident reports. Use after an outage.", STYLE_LINK),
    ("meeting-notes", "Summarizes meetings. Use when given a transcript.", STYLE_LINK),
    ("onboarding", "Plans the first week of an engineer. Use when someone joins.", STYLE_LINK),
    ("roadmap", "Orders planned features. Use when planning a quarter.", STYLE_LINK),
    ("status-update", "Reports weekly progress. Use when asked for project status.", STYLE_LINK),
    ("sql-review", "Reviews SQL queries. Use when a query is slow.", "Read [the checklist](references/Indexes.md).\n"),
    (
        "changelog-draft",
        "Drafts a changelog. Use when preparing a release.",
        "Run `python scripts/draft.py --from v1.2`.\n\nFill in [the template](assets/template.md).\n",
    ),
    ("csv-cleanup", "Normalizes CSV files. Use when: an import fails.", "Remove duplicate rows.\n"),
    ("unit-convert", "Converts units. Use when given a measurement.", "State the conversion factor.\n"),
    ("regex-explain", "Explains regular expressions. Use when given a pattern.", "Describe each group.\n"),
]
FILES = {
    **{f"skills/{name}/SKILL.md": build_skill_text(name, body, "", description) for name, description, body in SKILLS},
    "skills/changelog-draft/scripts/draft.py": SCRIPT,
    "skills/sql-review/references/indexes.md": "Index each foreign key.\n",
}
