"""Each row of the decision table for unresolved references decides one example."""

from typing import NamedTuple

import pytest
from helpers import build_fence

from skill_standardization.analysis.references import classification
from skill_standardization.rules.portable import r23_paths

ROWS = [
    row
    for value in vars(classification).values()
    if isinstance(value, tuple)
    for row in value
    if isinstance(row, classification.Row)
]
WARNING, NOTE, NOT_CHECKED, IGNORED = ["warning"], ["note"], ["not checked"], []


class Example(NamedTuple):
    """A skill with exactly one unresolved reference."""

    expected_outcome: list[str]
    body: str
    files: dict[str, str] | None = None
    """Additional files, by path relative to the skill."""
    name: str = "bread-plan"


SCRIPT = {"scripts/mix.py": ""}
PAGE = {"references/rye.md": "# Rye\n"}
PAGE_LIST = "- `rye.md`: rye\n- `spelt.md`: spelt\n"
META_SKILL = "skill-creator"

EXAMPLES = {
    "pattern": Example(IGNORED, build_fence("python scripts/{step}/mix.py"), SCRIPT),
    "sample code": Example(IGNORED, build_fence('open("references/spelt.md")', "python")),
    "bare name in template": Example(IGNORED, build_fence("python script.py"), {"scripts/script.py": ""}),
    "script without directory": Example(WARNING, build_fence("python mix.py"), SCRIPT),
    "shortened command": Example(NOTE, "", SCRIPT | {"references/rye.md": build_fence("python mix.py")}),
    "other bare command": Example(IGNORED, build_fence("python mix.py"), {"assets/mix.py": ""}),
    "other bare name": Example(IGNORED, "See CONTRIBUTING.md."),
    "bare name elsewhere": Example(IGNORED, "See `ORDERS.md`.", {"../ORDERS.md": "# Orders\n"}),
    "optional bare name": Example(NOT_CHECKED, "See `OVENS.md` if it exists."),
    "listed outside the entry": Example(NOTE, "", PAGE | {"README.md": "# Files\n\n" + PAGE_LIST}),
    "listed with bundled files": Example(WARNING, PAGE_LIST, PAGE),
    "page with dot": Example(WARNING, "Read `./shaping.md`, then `./scoring.md`.", {"shaping.md": "# Shaping\n"}),
    "page of the reader": Example(NOT_CHECKED, "Read `./orders.md`."),
    "bare page": Example(NOTE, "See `OVENS.md`."),
    "foreign directory": Example(IGNORED, build_fence("python tools/mix.py"), SCRIPT),
    "placeholder": Example(NOT_CHECKED, build_fence("python scripts/script_name.py")),
    "template": Example(NOT_CHECKED, "", {"templates/plan.md": "See `references/spelt.md`.\n"}),
    "example or optional": Example(NOT_CHECKED, "For example `references/spelt.md`."),
    "generated": Example(NOT_CHECKED, "Save it as `references/spelt.md`."),
    "sibling's file": Example(
        IGNORED, "For oven, see `references/steam.md`.", {"../oven/SKILL.md": "", "../oven/references/steam.md": ""}
    ),
    "anchored": Example(WARNING, build_fence("python {baseDir}/scripts/proof.py")),
    "project's copy": Example(
        NOT_CHECKED, "Copy `assets/mix.py` to the project, then run `scripts/mix.py`.", {"assets/mix.py": ""}
    ),
    "own file of a skill about skills": Example(
        WARNING, "See `references/rye.md`.\n\nSee `references/spelt.md`.", PAGE, META_SKILL
    ),
    "command of a skill about skills": Example(WARNING, build_fence("python scripts/proof.py"), name=META_SKILL),
    "instruction in a skill about skills": Example(NOTE, "See `references/spelt.md`.", name=META_SKILL),
    "example in a skill about skills": Example(NOT_CHECKED, "A bakery has `references/spelt.md`.", name=META_SKILL),
    "moved": Example(WARNING, "The helper is `assets/mix.py`.", SCRIPT),
    "in references": Example(WARNING, "The table is in `references/spelt.md`."),
    "built program": Example(NOTE, build_fence("python scripts/mix.py\n./scripts/proof"), SCRIPT),
    "command": Example(WARNING, build_fence("python scripts/proof.py")),
    "possible project command": Example(NOTE, build_fence("docker compose up\npython scripts/ship.py")),
    "project command": Example(NOT_CHECKED, "", {"references/rye.md": build_fence("python scripts/ship.py")}),
    "inventory": Example(WARNING, "## Resources\n\n- `assets/oven.json`"),
    "pointer": Example(WARNING, "See `assets/oven.json`."),
    "pointer without directory": Example(WARNING, "Run `scripts/proof.py` first."),
    "alone or near match": Example(WARNING, "`scripts/proof.py` times the dough.", SCRIPT),
    "existence test": Example(NOTE, "Check that `references/spelt.md` exists."),
    "other owner": Example(NOTE, "Read pastry-chef's `references/spelt.md`."),
    "other checkout": Example(
        NOTE, "Clone https://example.com/oven first.\n\n" + build_fence("python scripts/heat.py")
    ),
    "shortened path": Example(NOTE, "See `reference/rye.md`.", {"docs/reference/rye.md": "# Rye\n"}),
    "foreign subdirectory": Example(NOTE, "The notes are kept in `reference/rye/history.md`."),
    "runtime data": Example(NOTE, "The orders are in `${CLAUDE_SKILL_DIR}/data/orders.json`."),
    "quotation or heading": Example(NOTE, "Shorten `Load references/rye.md before step 5`."),
    "nested skill": Example(NOTE, "See `references/rye.md`.", {"../SKILL.md": "# Outer\n"}),
    "no instruction": Example(NOTE, "", {"references/rye.md": "The import fills `references/source-1.md`.\n"}),
    "no ownership evidence": Example(NOTE, "", {"references/rye.md": "See `assets/oven.json`.\n"}),
    "no cue in entry": Example(NOTE, "The oven has `assets/oven.json`."),
    "no cue": Example(NOT_CHECKED, "", {"references/rye.md": "The oven has `assets/oven.json`.\n"}),
}


def test_rows_and_examples_correspond_one_to_one():
    assert sorted(row.name for row in ROWS) == sorted(EXAMPLES)


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_the_row_decides_its_example(workspace, monkeypatch, row):
    example, deciding_rows = EXAMPLES[row.name], []

    def classify_and_record(skill, reference):
        deciding_rows.append(classification.classify_reference(skill, reference))
        return deciding_rows[-1]

    monkeypatch.setattr(r23_paths, "classify_reference", classify_and_record)
    workspace.write_skill(f"skills/{example.name}", f"{example.body}\n")
    for name, text in (example.files or {}).items():
        workspace.write(f"skills/{example.name}/{name}", text)
    report = workspace.audit(f"skills/{example.name}", "--select", "R-23/missing-file", "--no-cache", "--workers", 1)
    assert [deciding_row.name for deciding_row in deciding_rows] == [row.name]
    outcome = [finding["severity"] for finding in report["findings"]] + ["not checked" for _ in report["not_checked"]]
    assert outcome == example.expected_outcome
