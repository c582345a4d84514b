"""`new`: a minimal skill passes immediately, and a scaffold only after its markers are replaced."""

import json
import re
from itertools import count

import pytest
from helpers import DESCRIPTION
from ruamel.yaml import YAML

CHINESE = "根据面包师的日程安排烘焙计划。当用户询问何时和面、整形或烘烤时使用。"
TODO_MARKER = re.compile(r"\[TODO\(author\): [^\]]*\]")


@pytest.mark.parametrize(
    "description",
    [
        *(f"{start} {DESCRIPTION}" for start in ["-", "#", "[a]", "{a}", "*a", "&a", "!a", "|", "%", "@", "`a`", "'"]),
        *(
            f"Plans {special_text} loaves. Use when the user asks when to bake."
            for special_text in [
                'a: "b" #c',
                "\\n C:\\",
                "$name ${x}",
                "\n---\n",
                "\r\n",
                "\t",
                "🍞 é",
                "\x85\u2028",
                "2 > 1 < 3",
            ]
        ),
        f" {DESCRIPTION} ",
        CHINESE,
    ],
)
def test_a_minimal_skill_passes_and_keeps_its_description(workspace, description):
    result = workspace.run("new", "bread-plan", f"--description={description}")
    assert (result.code, result.out, result.err) == (0, "Created bread-plan/SKILL.md\n", "")
    assert workspace.list_check_ids() == []
    frontmatter = (workspace.root / "bread-plan/SKILL.md").read_bytes().split(b"---")[1]
    assert YAML(typ="safe", pure=True).load(frontmatter) == {"name": "bread-plan", "description": description}


@pytest.mark.parametrize(
    ("description", "heading", "answer_template"),
    [
        (DESCRIPTION, "## Workflow", "Plan loaf {} from the baker's schedule and report any error"),
        (CHINESE, "## 工作流程", "根据面包师的日程安排第 {} 批面团的发酵时间并在失败时报错"),
    ],
    ids=["en", "zh"],
)
def test_a_scaffold_fails_until_its_last_marker_is_replaced(workspace, description, heading, answer_template):
    assert workspace.run("new", "bread-plan", "--description", description, "--profile", "contract").code == 0
    texts = {path: content.decode() for path, (content, _) in workspace.snapshot().items()}
    assert heading in texts["bread-plan/SKILL.md"]
    assert json.loads(texts["bread-plan/_meta.json"])["description"] == description
    assert set(workspace.list_check_ids()) == {"R-25/unfinished"}
    marked = {
        (path, n) for path in texts for n, line in enumerate(texts[path].split("\n"), 1) if TODO_MARKER.search(line)
    }
    findings = [finding for finding in workspace.audit()["findings"] if finding["check"] == "R-25/unfinished"]
    assert {(finding["path"], finding["line"]) for finding in findings} == marked

    numbers = count(1)
    answers = {
        marker: answer_template.format(next(numbers)) for text in texts.values() for marker in TODO_MARKER.findall(text)
    }
    answers[re.search(r'license: "(.*)"', texts["bread-plan/SKILL.md"])[1]] = "MIT"
    answers[texts["bread-plan/references/LICENSE.md"].strip()] = "MIT License\n\nCopyright (c) 2024 Ada Baker"
    for path, text in texts.items():
        assert workspace.run("audit").code == 1 or not TODO_MARKER.search(text)
        workspace.write(path, TODO_MARKER.sub(lambda match: answers[match[0]], text))
    assert workspace.list_check_ids() == []


def test_the_language_can_be_chosen(workspace):
    workspace.run("new", "bread-plan", "--description", DESCRIPTION, "--profile", "contract", "--language", "zh")
    assert "## 工作流程" in (workspace.root / "bread-plan/SKILL.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "description", "reason"),
    [
        *(
            (name, DESCRIPTION, "Invalid skill name")
            for name in ["Rye", "a_b", "a--b", "a/B", "a/..", "..", "", "a" * 65, "a\n"]
        ),
        ("empty", DESCRIPTION, "already exists"),
        ("skills/oat/", DESCRIPTION, "already exists"),
        ("skills/oat/SKILL.md/a/rye", DESCRIPTION, "is not a directory"),
        ("other/oat", DESCRIPTION, "already has that name"),
        ("oat", DESCRIPTION, "already has that name"),
        ("rye", "", "would fail"),
        ("rye", DESCRIPTION * 20, "would fail"),
        ("rye", DESCRIPTION + "\udcff", "contains bytes that are invalid"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_a_refused_new_writes_nothing(workspace, name, description, reason):
    workspace.write_skill("skills/oat")
    (workspace.root / "empty").mkdir()
    before = workspace.snapshot()
    result = workspace.run("new", name, "--description", description)
    assert (result.code, workspace.snapshot()) == (2, before)
    assert reason in result.err


@pytest.mark.parametrize("profile", ["portable", "contract"])
def test_undo_removes_the_directory(workspace, profile):
    assert workspace.run("new", "rye", "--description", DESCRIPTION, "--profile", profile).code == 0
    assert workspace.run("undo").code == 0
    assert not (workspace.root / "rye").exists()


@pytest.mark.parametrize("target", ["skills/grains/rye", "./skills/grains/rye/", "{root}/skills/grains/rye"])
def test_a_path_creates_its_parent_directories(workspace, target):
    result = workspace.run("new", target.format(root=workspace.root), "--description", DESCRIPTION)
    assert (result.code, result.out) == (0, "Created skills/grains/rye/SKILL.md\n")
    assert "name: rye\n" in (workspace.root / "skills/grains/rye/SKILL.md").read_text()
    assert (workspace.list_check_ids(), workspace.run("undo").code) == ([], 0)
    assert not (workspace.root / "skills").exists()


def test_a_path_in_another_project_prints_its_undo_command(workspace):
    other_root = workspace.root.parent / "other"
    other_root.mkdir()
    result = workspace.run("new", "../other/skills/rye", "--description", DESCRIPTION)
    assert (result.code, (other_root / "skills/rye/SKILL.md").exists()) == (0, True)
    arguments = re.search(r"`skillstd (undo --project .*)`", result.out)[1].split()
    assert (workspace.run(*arguments).code, (other_root / "skills").exists()) == (0, False)
