"""Fix paths: plan in memory, write through the journal, and audit what remains."""

from collections.abc import Iterable, Sequence

from skill_standardization.commands.audit import audit_jobs, start_audit_stage
from skill_standardization.config.options import Options
from skill_standardization.core.errors import UsageError
from skill_standardization.core.findings import Finding, Profile, Safety
from skill_standardization.core.messages import Message, format_code, join_messages
from skill_standardization.core.paths import ENTRY_FILE, SkillLocation, join_path
from skill_standardization.core.progress import ProgressCallback
from skill_standardization.core.results import FixResult, NotChecked
from skill_standardization.engine.fixes.planner import Planner
from skill_standardization.engine.jobs import Job, check_job, plan_jobs
from skill_standardization.engine.project import get_project_argument, open_projects
from skill_standardization.engine.runner import SkillResult
from skill_standardization.rules.registry import Tag
from skill_standardization.state.journal import Journal


def fix_paths(
    paths: Sequence[str],
    options: Options,
    *,
    unsafe: bool,
    write: bool,
    cause_ids: Sequence[str] = (),
    on_progress: ProgressCallback | None = None,
) -> FixResult:
    result = FixResult(recovered=[])
    for project, _ in open_projects(paths, options, writes=True):
        journal = Journal(project.disk_root)
        if write:
            journal.recover()
        result.recovery_messages += journal.recovery_messages
    jobs = plan_jobs(paths, options, writes=True)
    for job in jobs if write and not options.cache else ():
        job.project.use_memory_cache()
    # Each job is audited just before its fixes, unless the causes must be validated before the first write.
    audits: Iterable[list[SkillResult]] = (check_job(job, start_audit_stage([job], on_progress)) for job in jobs)
    if cause_ids:
        audits = list(audits)
        _require_causes(audits, cause_ids)
    for job, skill_results in zip(jobs, audits, strict=True):
        _fix_job(job, skill_results, result, cause_ids, on_progress, unsafe=unsafe, write=write)
    if write:
        # The commit contains the index, which the fixes do not change until they are staged.
        jobs = plan_jobs(paths, options) if options.staged else [_reopen_job(job) for job in jobs]
        result.needs_staging = options.staged and bool(result.applied)
        result.report = result.remove_refused_fixes(audit_jobs(jobs, on_progress))
    return result


def _require_causes(audits: list[list[SkillResult]], cause_ids: Sequence[str]) -> None:
    known_ids = {finding.cause_id for results in audits for result in results for finding in result.findings}
    for cause_id in (cause_id for cause_id in cause_ids if cause_id not in known_ids):
        message = Message("No finding has the cause {id}.", id=format_code(cause_id))
        raise UsageError(
            join_messages([message, Message("Audit again, and run `fix` with the same paths and options.")])
        )


def _reopen_job(job: Job) -> Job:
    """Return `job` with its skills reread from disk. The path arguments are not reused, since a fix can rename one."""
    project = job.project.reopen()
    for path in job.start_paths:  # applies the ignore files in one walk, instead of one walk for each skill
        project.files.list_visible_entries(path)
    locations = [
        SkillLocation(location.directory)
        if project.files.lookup(join_path(location.directory, ENTRY_FILE)) == (ENTRY_FILE, "file")
        else location
        for location in job.locations
    ]
    return job._replace(project=project, locations=locations)


def _fix_job(
    job: Job,
    skill_results: list[SkillResult],
    result: FixResult,
    cause_ids: Sequence[str],
    on_progress: ProgressCallback | None,
    *,
    unsafe: bool,
    write: bool,
) -> None:
    """Fix the skills of `job`, and add the outcome to `result`."""
    project = job.project
    # The audit is cached and parallel, so it selects the skills to plan. Another fix may free a duplicate name.
    safeties = (Safety.SAFE, Safety.UNSAFE) if unsafe else (Safety.SAFE,)
    name_check_ids = project.config.checks.list_tagged_ids(Tag.NAME, [Profile.PORTABLE])

    def is_selected(finding: Finding) -> bool:
        return not cause_ids or finding.cause_id in cause_ids

    locations = [
        location
        for location, skill_result in zip(job.locations, skill_results, strict=True)
        if any(
            finding.fix in safeties or finding.check in name_check_ids
            for finding in filter(is_selected, skill_result.findings)
        )
    ]
    planner = Planner(project, unsafe, lambda check_result: is_selected(check_result.finding))
    plans = {plan.location.directory: plan for plan in planner.plan(locations, on_progress=on_progress)}
    write_errors: dict[str, str] = {}
    if write:
        changes = {directory: list(plan.files.values()) for directory, plan in plans.items()}
        run_id, write_errors = Journal(project.disk_root).write("fix --unsafe" if unsafe else "fix", changes)
        result.project_roots += [get_project_argument(project.root)] if run_id else []
    for directory, plan in plans.items():
        result.refused.extend((project.make_display_finding(finding), reason) for finding, reason in plan.refused)
        if directory in write_errors:
            result.unwritten.append(NotChecked(project.get_display_path(directory), write_errors[directory]))
        else:
            result.applied.extend(map(project.make_display_finding, plan.applied))
            result.changes.extend(plan.files.values())
            result.executable_paths.update(
                path for path in plan.files if not write and project.files.is_executable(path)
            )
