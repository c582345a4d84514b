"""Resolve an id that a command prints: that of a check, a rule, a layer, a finding or a cause."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skill_standardization.commands.audit import audit_jobs
from skill_standardization.commands.notices import Notice, list_notices
from skill_standardization.config.options import Options
from skill_standardization.config.settings import require_known_ids
from skill_standardization.core.causes import Cause, group_causes, is_cause_id
from skill_standardization.core.errors import UsageError
from skill_standardization.core.findings import Finding
from skill_standardization.core.messages import Message, format_code, join_messages
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.progress import ProgressCallback
from skill_standardization.engine.jobs import Job, plan_jobs
from skill_standardization.engine.project import open_projects
from skill_standardization.rules.registry import Check, CheckSet

_FINDING_ID = compile_lazily(r"[0-9a-f]{12}")


class Explanation(NamedTuple):
    id: str
    kind: str
    """What `id` identifies: `check`, `rule`, `layer`, `finding` or `cause`."""
    checks: list[Check | Notice]
    findings: Sequence[Finding] = ()
    cause: Cause | None = None


def explain_id(
    id: str, paths: Sequence[str], options: Options, on_progress: ProgressCallback | None = None
) -> Explanation:
    """Return the explanation of `id`. `paths` are audited only if it is the id of a finding or a cause."""
    short_id = id.strip("[]").lower()
    if is_cause_id(short_id) or _FINDING_ID.fullmatch(short_id):
        return _explain_finding_or_cause(short_id, paths, options, on_progress)
    check_sets = [project.config.checks for project, _ in open_projects(paths, options)]
    checks = [check for check in _list_checks(check_sets) if id in (check.id, check.rule, check.layer)]
    if not checks:
        require_known_ids([id], check_sets[0])
    return Explanation(id, "check" if id == checks[0].id else "rule" if id == checks[0].rule else "layer", checks)


def _list_checks(check_sets: list[CheckSet]) -> list[Check | Notice]:
    checks_by_id = {check.id: check for check_set in check_sets for check in check_set.list_all()}
    return [*checks_by_id.values(), *list_notices()]


def _iter_finding_lists(
    jobs: list[Job], paths: Sequence[str], options: Options, on_progress: ProgressCallback | None
) -> Iterator[list[Finding]]:
    """Yield the findings that an audit reports, then those of a refactor in progress, then those that are waived."""
    from skill_standardization.commands.refactor.workflow import find_refactor_findings

    report = audit_jobs(jobs, on_progress)
    yield report.findings
    yield list(report.merged_notes)
    yield [
        job.project.make_display_finding(finding)
        for job in jobs
        for location in job.locations
        if not (job.project.files.is_archive or options.untrusted or location.is_manifest)
        for finding in find_refactor_findings(job.project, location, waivable_only=False)
    ]
    if report.waived:
        yield audit_jobs(plan_jobs(paths, options._replace(waivers=False)), on_progress).findings


def _explain_finding_or_cause(
    id: str, paths: Sequence[str], options: Options, on_progress: ProgressCallback | None
) -> Explanation:
    jobs = plan_jobs(paths, options)
    for findings in _iter_finding_lists(jobs, paths, options, on_progress):
        if matches := [finding for finding in findings if id in (finding.id, finding.cause_id)]:
            [cause] = group_causes(finding for finding in findings if finding.cause_id == matches[0].cause_id)
            checks = _list_checks([job.project.config.checks for job in jobs])
            kind = "cause" if id == cause.id else "finding"
            return Explanation(id, kind, [check for check in checks if check.id == cause.check], matches, cause)
    message = Message("No finding or cause has the id {id}.", id=format_code(id))
    hint = Message("Audit again, and run `explain` with the same paths and options.")
    raise UsageError(join_messages([message, hint]))
