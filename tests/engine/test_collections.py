"""The checks that compare the skills of a collection, and their cache."""

from unittest import mock

import pytest

from skill_standardization.config.options import Options
from skill_standardization.engine import collections
from skill_standardization.engine.jobs import check_job, plan_jobs


def write_described_skill(workspace, directory, description, fields=""):
    name = directory.rpartition("/")[2]
    workspace.write(f"{directory}/SKILL.md", f"---\nname: {name}\n{fields}description: {description}\n---\n")


def list_findings(workspace, check_id, *arguments):
    return workspace.audit("--select", check_id, *arguments)["findings"]


@pytest.mark.parametrize(
    ("directory", "arguments", "expected_host"),
    [
        ("skills", [], "Claude Code"),
        (".agents/skills", [], "Codex"),
        (".gemini/skills", [], None),
        ("skills", ["--host", "codex", "--host", "claude-code"], "Claude Code"),
        ("skills", ["--host", "copilot"], None),
    ],
)
def test_a_collection_gets_one_budget_finding_for_its_host(workspace, directory, arguments, expected_host):
    for index in range(10):
        write_described_skill(workspace, f"{directory}/loaf-{index}", "x" * (900 + index))
    findings = list_findings(workspace, "R-04/listing-budget", *arguments)
    assert [finding["path"] for finding in findings] == ([f"{directory}/loaf-9/SKILL.md"] if expected_host else [])
    assert all(f"budget of {expected_host};" in finding["message"] for finding in findings)


@pytest.mark.parametrize(("group_count", "expected_count"), [(1, 1), (5, 5), (6, 1)])
def test_many_overlapping_skills_get_few_findings(workspace, group_count, expected_count):
    for index in range(60):
        words = " ".join(f"{word}{index % group_count}" for word in "abcdefghijkl")
        write_described_skill(workspace, f"skills/loaf-{index}", f"{words} batch{index}")
    assert len(list_findings(workspace, "R-04/overlap")) == expected_count


def collect_overlap_lines(path):
    [job] = plan_jobs([path], Options(cache=True))
    facts = [result.facts for result in check_job(job) if result.facts]
    findings, failures = collections.collect_collection_findings(job.project, facts)
    assert not failures
    return [finding.line for group in findings.values() for finding in group]


def test_cached_findings_are_reused_until_a_skill_or_its_sibling_changes(workspace):
    description = "Plans loaves from a schedule. Use when asked to bake."
    workspace.run_git("init")
    write_described_skill(workspace, "skills/oat", description)
    write_described_skill(workspace, "skills/rye", description)
    assert collect_overlap_lines("skills/rye") == [3]
    with mock.patch.object(collections, "_run_for_findings", side_effect=AssertionError("cache miss")):
        assert collect_overlap_lines("skills/rye") == [3]
    write_described_skill(workspace, "skills/rye", description, "license: MIT\n")
    assert collect_overlap_lines("skills/rye") == [4]
    write_described_skill(workspace, "skills/oat", "Orders flour from the mill when the pantry is empty.")
    assert collect_overlap_lines("skills/rye") == []
