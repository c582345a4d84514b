"""Prefilters and worker processes never change a report."""

import pytest
from helpers import CORPUS, disable_prefilters
from pages import AUDIT_KINDS, load_examples

from skill_standardization.engine import workers


@pytest.fixture
def examples(workspace):
    for number, example in enumerate(load_examples(AUDIT_KINDS)):
        example.write(workspace.root / str(number), "\n")
    return "."


@pytest.fixture
def corpus(workspace):
    if not CORPUS.is_dir():
        pytest.skip("needs a corpus of real skills beside the repository")
    return CORPUS


@pytest.mark.parametrize("skills", ["examples", "corpus"])
def test_prefilters_do_not_change_the_report(skills, workspace, request):
    arguments = request.getfixturevalue(skills), "--no-cache", "--workers", "1"
    prefiltered_report = workspace.audit(*arguments)
    with disable_prefilters():
        assert workspace.audit(*arguments) == prefiltered_report
    assert len(prefiltered_report["findings"]) > 100


@pytest.mark.parametrize("method", sorted({workers.START_METHOD, "spawn"}))
def test_workers_do_not_change_the_report(method, examples, workspace, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", method)
    assert workspace.audit("--no-cache", "--workers", "3") == workspace.audit("--no-cache", "--workers", "1")
