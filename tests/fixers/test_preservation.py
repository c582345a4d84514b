"""Fixers do not change text whose meaning the change would alter."""

import pytest
from helpers import build_fence


@pytest.mark.parametrize(
    "files",
    [
        {"scripts/clean.js": "text.replace(/[\u200b\u2060]/g, '');\n"},
        {"scripts/clean.py": "BLANKS = 'a\u200bb'\n"},
        {"guide.md": build_fence("text.replace(/[a\u200b]/g, '')", "js")},
        {
            "guide.md": "Copy `assets/mix.py` to the project, then run `scripts/mix.py`.",
            "assets/mix.py": "",
            "scripts/a.py": "",
        },
        {"rye/SKILL.md": "---\nname: rye\n---\n" + build_fence('bash "$SKILL_DIR/rye/mix.sh"'), "rye/mix.sh": ""},
        {"SKILL.md": "---\nname: bread-plan\ndescription: Use when baking.\nsteps: &steps [*steps]\n---\n"},
        {"SKILL.md": "---\nname: bread-plan\ndescription: Use when baking.\ntools: Read\n---\n"},
    ],
)
def test_no_fixer_changes_the_meaning_of_a_file(workspace, files):
    workspace.write_skill()
    for name, text in files.items():
        workspace.write(f"bread-plan/{name}", text)
    before = workspace.snapshot()
    assert (workspace.run("fix", "--unsafe").code in (0, 1), workspace.snapshot()) == (True, before)


def test_a_fence_directly_under_an_html_tag_keeps_its_closing_fence(workspace):
    body = "<Good>\n```python\nmix()\n\nbake()\n```\nClear.\n</Good>\n\n<Bad>\n```\nburn()\n```\n</Bad>\n"
    entry = workspace.write_skill(body=body)
    workspace.run("fix", "--unsafe", "--select", "R-25/fence-language")
    assert entry.read_text().endswith(body.replace("```\nburn", "```text\nburn"))
