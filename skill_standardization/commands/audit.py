"""Audit paths: discover their skills, check each skill, and build one report."""

from collections.abc import Callable, Iterable, Sequence

from skill_standardization.config.options import Options
from skill_standardization.core.errors import StateError
from skill_standardization.core.findings import Finding, Severity, compute_short_id
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import get_base_name, join_path
from skill_standardization.core.progress import ProgressCallback, start_stage
from skill_standardization.core.results import NotChecked, Report, SkillSummary, UnusedWaiver
from skill_standardization.core.secrets import redact
from skill_standardization.engine.conventions import merge_convention_notes
from skill_standardization.engine.jobs import Job, check_job, find_removed_skill_waivers, plan_jobs
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult
from skill_standardization.engine.scope import build_scope, merge_scopes
from skill_standardization.engine.selection import find_disabled_security_checks
from skill_standardization.engine.suppression import apply_waivers
from skill_standardization.state.location import JOURNAL_DIRECTORY, list_journal_files
from skill_standardization.state.waiver_file import Waiver


def audit_paths(paths: Sequence[str], options: Options, on_progress: ProgressCallback | None = None) -> Report:
    return audit_jobs(plan_jobs(paths, options), on_progress)


def start_audit_stage(jobs: list[Job], on_progress: ProgressCallback | None) -> Callable[[], None]:
    return start_stage(on_progress, Message("Auditing"), sum(len(job.locations) for job in jobs))


def audit_jobs(jobs: list[Job], on_progress: ProgressCallback | None = None) -> Report:
    on_result = start_audit_stage(jobs, on_progress)
    reports = [build_report(job, check_job(job, on_result)) for job in jobs]
    return reports[0] if len(reports) == 1 else merge_reports(reports)


def _compute_verdict(findings: Iterable[Finding]) -> str:
    severities = {finding.severity for finding in findings}
    return "fail" if Severity.ERROR in severities else "warn" if Severity.WARNING in severities else "pass"


def build_report(job: Job, results: list[SkillResult]) -> Report:
    project, get_display_path = job.project, job.project.get_display_path
    skills, manifests, findings = list[SkillSummary](), list[SkillSummary](), list[Finding]()
    waived_count = waived_security_count = 0
    base_names = {get_base_name(location.directory) for location in job.locations}  # a moved skill keeps its waivers
    removed_waivers = (
        waiver for waiver in find_removed_skill_waivers(job) if get_base_name(waiver.skill) not in base_names
    )
    unused_waivers = list(map(_make_unused_waiver, removed_waivers))
    for location, result in zip(job.locations, results, strict=True):
        matches = apply_waivers(result.findings, project.get_waivers(result.directory))
        verdict = _compute_verdict(matches.unwaived)
        summary = SkillSummary(get_display_path(result.directory), result.name, result.profile, verdict, result.role)
        (manifests if location.is_manifest else skills).append(summary)
        findings += map(project.make_display_finding, matches.unwaived)
        waived_count += len(matches.waived) + result.ignored_count
        waived_security_count += sum(finding.is_security for finding, _ in matches.waived)
        unused_waivers += result.unused_comments + [
            _make_unused_waiver(waiver) for waiver in matches.unmatched if result.covers(waiver, project.config)
        ]
    failures = [NotChecked(get_display_path(path), reason) for result in results for path, reason, _ in result.failures]
    skipped = job.not_checked.union(_list_unfinished_runs(project), *(result.not_checked for result in results))
    reported_findings = merge_convention_notes(findings, project.config)
    reported_ids = {finding.id for finding in reported_findings}
    details = None
    if project.config.options.details:
        from skill_standardization.commands.audit_details import collect_details

        details = collect_details(project, job.locations, results)
    return Report(
        skills=skills,
        manifests=manifests,
        findings=reported_findings,
        merged_notes=[finding for finding in findings if finding.id not in reported_ids],
        not_checked=sorted([*failures, *(entry._replace(path=get_display_path(entry.path)) for entry in skipped)]),
        failures=failures,
        files=sum(result.file_count for result in results),
        waived=waived_count,
        fail_on=project.config.fail_on,
        unused_waivers=[waiver._replace(path=get_display_path(waiver.path)) for waiver in unused_waivers],
        details=details,
        waived_security_count=waived_security_count,
        disabled_security_checks=find_disabled_security_checks(project.config),
        enforces_security=project.config.is_in_skill and not project.config.options.fail_on,
        untrusted_paths=sorted(set(map(get_display_path, job.start_paths))) if project.config.options.untrusted else [],
        scope=build_scope(project.config, {skill.profile for skill in skills}),
    )


def _list_unfinished_runs(project: Project) -> list[NotChecked]:
    """Return an entry for each interrupted run in the journal. An audit is read-only, so it cannot recover them."""
    try:
        paths = [join_path(JOURNAL_DIRECTORY, name) for name in list_journal_files(project.root)]
    except (StateError, OSError):
        return []
    reason = Message("a run has not finished, so a skill may be partially written; `skillstd undo` recovers it")
    return [NotChecked(path, reason) for path in paths if path.endswith((".pending.json", ".undoing.json"))]


def _make_unused_waiver(waiver: Waiver) -> UnusedWaiver:
    return UnusedWaiver(waiver.path, None, waiver.check, redact(waiver.reason) or None)


def merge_reports(reports: list[Report]) -> Report:
    """Merge `reports`. A skill that is in several keeps its first result, and colliding finding ids are rehashed."""
    skills: dict[str, SkillSummary] = {}
    findings: dict[str, Finding] = {}
    for report in reports:
        for finding in report.findings:
            if finding.skill not in skills:
                unique_id = compute_short_id(finding.id, finding.path) if finding.id in findings else finding.id
                findings[unique_id] = finding._replace(id=unique_id)
        skills = {skill.path: skill for skill in report.skills} | skills
    return Report(
        skills=sorted(skills.values()),
        manifests=sorted({manifest for report in reports for manifest in report.manifests}),
        findings=sorted(findings.values(), key=lambda finding: finding.skill),
        not_checked=sorted({entry for report in reports for entry in report.not_checked}),
        failures=[failure for report in reports for failure in report.failures],
        merged_notes=[note for report in reports for note in report.merged_notes],
        files=sum(report.files for report in reports),
        waived=sum(report.waived for report in reports),
        waived_security_count=sum(report.waived_security_count for report in reports),
        disabled_security_checks=sorted({id for report in reports for id in report.disabled_security_checks}),
        enforces_security=any(report.enforces_security for report in reports),
        untrusted_paths=sorted({path for report in reports for path in report.untrusted_paths}),
        scope=merge_scopes([report.scope for report in reports]),
        unused_waivers=[waiver for report in reports for waiver in report.unused_waivers],
        details={path: details for report in reports for path, details in (report.details or {}).items()},
        fail_on=min((report.fail_on for report in reports), key=["note", "warning", "error", "never"].index),
    )
