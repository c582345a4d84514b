"""Change the waiver file: update the baseline, or waive a finding or a cause."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skill_standardization.commands.refactor.workflow import find_refactor_findings
from skill_standardization.commands.waiver_reasons import is_informative_reason
from skill_standardization.config.options import Options
from skill_standardization.core.errors import SkillStdError, UsageError
from skill_standardization.core.findings import Finding, Profile
from skill_standardization.core.hosts import list_host_names
from skill_standardization.core.messages import Message, format_code, join_messages
from skill_standardization.core.paths import SkillLocation
from skill_standardization.core.secrets import redact
from skill_standardization.engine.jobs import Job, check_job, find_removed_skill_waivers, plan_jobs
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult, check_skill, open_skill
from skill_standardization.engine.suppression import apply_waivers
from skill_standardization.state import waiver_file
from skill_standardization.state.location import open_state_writer
from skill_standardization.state.waiver_file import BASELINE, FALSE_POSITIVE, WAIVER_FILE, Waiver, get_waiver_key
from skill_standardization.state.writer import AtomicWriter, FileState


class BaselineResult(NamedTuple):
    path: str
    added_count: int
    pruned_waivers: list[Waiver]
    total_count: int


def _update_waiver_file(project: Project, added: list[Waiver], removed: list[Waiver]) -> int:
    """Reread the waiver file under the write lock, apply `added` and `removed`, and return the number of waivers."""
    writer = AtomicWriter(project.disk_root)
    with open_state_writer(writer.root).lock():
        state = writer.read(WAIVER_FILE)
        waivers = Counter(waiver_file.parse_waivers(state.content) if state else [])
        # Concurrent runs that found the same new finding must not add its waiver twice.
        waivers = waivers - Counter(removed) + (Counter(added) - (waivers - Counter(project.waivers)))
        content = waiver_file.format_waivers(waivers.elements())
        if state and b"\r\n" in state.content:
            content = content.replace(b"\n", b"\r\n")
        writer.write(WAIVER_FILE, FileState(content, state.mode if state else 0o644))
    return waivers.total()


def require_results(job: Job) -> Iterator[tuple[SkillLocation, SkillResult]]:
    """Return each skill of `job` with its result. Raises SkillStdError if any check raised an exception."""
    results = list(check_job(job))
    if failure := next((result.failures[0] for result in results if result.failures), None):
        detail = join_messages([job.project.get_display_path(failure.path), failure.reason], ": ")
        raise SkillStdError(Message("The waiver file was not modified: {detail}", detail=detail))
    return zip(job.locations, results, strict=True)


def update_baseline(paths: Sequence[str], options: Options) -> list[BaselineResult]:
    baselines = []
    for job in plan_jobs(paths, options):
        project, added, pruned = job.project, [], find_removed_skill_waivers(job)
        stored_waivers, moved_waivers = set(project.waivers), []
        for location, result in require_results(job):
            matches = apply_waivers(result.findings, project.get_waivers(result.directory))
            added += [Waiver.create_for(finding, BASELINE) for finding in matches.unwaived]
            moved = [waiver for _, waiver in matches.waived if waiver not in stored_waivers]
            moved_waivers += moved
            if moved:  # the waivers at the old path are pruned
                continue
            if unused := [waiver for waiver in matches.unmatched if result.covers(waiver, project.config)]:
                pruned += _find_obsolete_waivers(project, location, unused, [waiver for _, waiver in matches.waived])
        total_count = (
            _update_waiver_file(project, added + moved_waivers, pruned)
            if added or pruned or moved_waivers
            else len(project.waivers)
        )
        moved_keys = {(waiver.check, waiver.digest, waiver.reason) for waiver in moved_waivers}
        pruned = [waiver for waiver in pruned if (waiver.check, waiver.digest, waiver.reason) not in moved_keys]
        added += moved_waivers
        baselines.append(BaselineResult(project.get_display_path(WAIVER_FILE), len(added), pruned, total_count))
    return baselines


def _find_obsolete_waivers(
    project: Project, location: SkillLocation, unused: list[Waiver], used: list[Waiver]
) -> list[Waiver]:
    """Return the `unused` waivers that also match no finding under the contract profile with every host selected."""
    options = project.config.options._replace(profile=Profile.CONTRACT, hosts=list_host_names())
    config = project.config.replace_options(options)
    result = check_skill(open_skill(project.repository, config, location), config)
    return [] if result.failures else apply_waivers(apply_waivers(result.findings, used).unwaived, unused).unmatched


def _iter_candidates(jobs: list[Job]) -> Iterator[tuple[Project, str, list[Finding]]]:
    """Yield the findings of each skill in an audit, then its findings in `pack`."""
    for job in jobs:
        for location, result in require_results(job):
            yield job.project, result.directory, result.findings + find_refactor_findings(job.project, location)
    from skill_standardization.commands.pack.workflow import iter_pack_results

    for job in jobs:
        yield from ((job.project, result.directory, result.findings) for result in iter_pack_results(job))


def waive_finding(finding_id: str, category: str, reason: str, paths: Sequence[str], options: Options) -> Finding:
    """Waive and return the finding `finding_id`, which an audit, `pack` or a refactor in progress reports."""
    _require_reason(category, reason)
    for project, directory, candidates in _iter_candidates(plan_jobs(paths, options)):
        findings = {finding.id: finding for finding in candidates}
        if finding := findings.get(finding_id.strip("[]").lower()):
            matches = apply_waivers(list(findings.values()), project.get_waivers(directory))
            replaced = [waiver for waived, waiver in matches.waived if waived.id == finding.id]
            lapsed_reason = next((other.lapsed_reason for other in matches.unwaived if other.id == finding.id), None)
            lapsed = (waiver for waiver in matches.unmatched if waiver.reason == lapsed_reason)
            replaced += [waiver for waiver in lapsed if get_waiver_key(waiver) == get_waiver_key(finding)][:1]
            _update_waiver_file(project, [Waiver.create_for(finding, category, redact(reason.strip()))], replaced)
            return project.make_display_finding(finding)
    hint = Message("Audit again, and run `waive` with the same paths and options.")
    raise UsageError(join_messages([Message("No finding has the id {id}.", id=format_code(finding_id)), hint]))


def waive_cause(cause_id: str, category: str, reason: str, paths: Sequence[str], options: Options) -> list[Finding]:
    """Waive and return each current finding of the cause `cause_id`. A later finding of that cause is reported."""
    _require_reason(category, reason)
    waived = []
    for job in plan_jobs(paths, options):
        findings, replaced = [], []
        for _, result in require_results(job):
            matches = apply_waivers(result.findings, job.project.get_waivers(result.directory))
            findings += [finding for finding in matches.unwaived if finding.cause_id == cause_id]
            # `bump` and `refactor` report the findings of the baseline, so those can be given a reason too.
            for finding, waiver in matches.waived:
                if finding.cause_id == cause_id and waiver.category == BASELINE:
                    findings.append(finding)
                    replaced.append(waiver)
        if any(finding.is_security for finding in findings):
            raise UsageError(Message("Waive each security finding by its own id, which `--format json` shows."))
        if findings:
            waivers = [Waiver.create_for(finding, category, redact(reason.strip())) for finding in findings]
            _update_waiver_file(job.project, waivers, replaced)
            waived += findings
    if not waived:
        raise UsageError(Message("No unwaived finding has the cause {id}.", id=format_code(cause_id)))
    return waived


def _require_reason(category: str, reason: str) -> None:
    if not reason.strip():
        raise UsageError(Message("--reason must not be empty."))
    if category == FALSE_POSITIVE and not is_informative_reason(reason):
        raise UsageError(
            Message(
                "--reason {reason} does not say why the finding is wrong. A `false-positive` waiver needs at least 2"
                ' specific words or 4 Chinese characters, such as "The build generates this file".',
                reason=format_code(redact(reason.strip())),
            )
        )
