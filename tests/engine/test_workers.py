"""Spawned workers, which macOS and Windows use, receive the project through pickle."""

import pickle

import pytest
from helpers import BROKEN_LINK

from skill_standardization.commands.audit import audit_jobs
from skill_standardization.config.options import Options
from skill_standardization.engine import workers
from skill_standardization.engine.jobs import plan_jobs

CONFIG = """
exclude = ["spelt/"]
pack-exclude = ["*.log"]

[[overrides]]
paths = ["oat/"]
ignore = ["R-23"]
"""


@pytest.fixture
def configured_workspace(workspace):
    workspace.write("skillstd.toml", CONFIG)
    for name in ("oat", "rye", "spelt"):
        workspace.write_skill(name, BROKEN_LINK)
    return workspace


def test_path_patterns_apply_in_spawned_workers(configured_workspace, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    findings = configured_workspace.audit("--workers", "2")["findings"]
    assert [finding["path"] for finding in findings] == ["rye/SKILL.md"]


def test_a_project_can_be_pickled_after_its_caches_are_filled(configured_workspace):
    """Without `--workers`, the first skills are audited before the workers start."""
    [job] = plan_jobs([], Options(cache=False, workers=1))
    expected_report = audit_jobs([job], None)
    assert job.project.config.excludes_from_pack("rye/oven.log")
    assert audit_jobs([pickle.loads(pickle.dumps(job))], None) == expected_report
