"""A skill goes from `new` to an archive that the claude.ai upload accepts."""

import re
from itertools import count
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parents[2]
TODO_MARKER = re.compile(r"\[TODO\(author\): [^\]]*\]")
TEXTS = {
    "en": (
        "Plans loaves around a baker's day. Use when the user asks when to mix or bake.",
        "Rest the dough for {} minutes if shaping fails",
    ),
    "zh": (
        "根据面包师的日程安排烘焙计划。当用户询问何时和面、整形或烘烤时使用。",
        "整形失败时先让面团在室温下静置 {} 分钟再继续",
    ),
}


def fill_markers(directory, sentence):
    numbers, answers = count(1), {}
    for path in sorted(path for path in directory.rglob("*") if path.is_file()):
        text = re.sub(r'license: ".*"', "license: MIT", path.read_text(encoding="utf-8"))
        text = TODO_MARKER.sub(lambda match: answers.setdefault(match[0], sentence.format(next(numbers))), text)
        path.write_text("MIT License\n\nCopyright (c) 2024 Ada Baker\n" if path.stem == "LICENSE" else text, "utf-8")


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize(("profile", "version"), [("portable", "0.1.0"), ("contract", "0.2.0")])
def test_new_skill_can_be_bumped_packed_and_uploaded(workspace, language, profile, version):
    description, sentence = TEXTS[language]
    workspace.commit()
    assert workspace.run("new", "skills/bread-plan", "--description", description, "--profile", profile).code == 0
    fill_markers(workspace.root / "skills/bread-plan", sentence)
    for command in (
        ("bump", "skills/bread-plan", "minor", "--message", sentence.format(99)),
        ("pack", "skills/bread-plan", "--output", "dist"),
    ):
        result = workspace.run(*command, "--lang", language)
        assert result.code == 0, result.out + result.err
    report = workspace.audit(f"dist/bread-plan-{version}.zip", "--host", "claude-upload")
    assert [(skill["profile"], skill["verdict"]) for skill in report["skills"]] == [(profile, "pass")]


def test_own_skill_can_be_packed(workspace):
    result = workspace.run("pack", PROJECT_ROOT / "skills/skill-standardization", "--host", "claude-upload")
    assert result.code == 0, result.out + result.err
    [archive] = workspace.root.glob("skill-standardization-*.zip")
    assert workspace.list_check_ids(archive, "--host", "claude-upload") == []
