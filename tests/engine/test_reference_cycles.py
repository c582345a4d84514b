"""An audited skill is freed by reference counting."""

import gc

from skill_standardization.config.options import Options
from skill_standardization.engine.jobs import check_job, plan_jobs
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document


def count_skills_and_documents():
    return sum(isinstance(item, Skill | Document) for item in gc.get_objects())


def test_no_skill_or_document_needs_the_cycle_collector(workspace):
    workspace.write_skill("rye", "See [the guide](references/guide.md#missing).")
    workspace.write("rye/references/guide.md", "# Guide\n")
    [job] = plan_jobs(["rye"], Options(workers=1))
    gc.collect()
    gc.disable()
    try:
        initial_count = count_skills_and_documents()
        [result] = check_job(job)
        assert (bool(result.findings), count_skills_and_documents()) == (True, initial_count)
    finally:
        gc.enable()
