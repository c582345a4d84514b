"""Run the selected checks on one skill."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.roles import Role, get_role
from skill_standardization.config.settings import Config, collect_ids
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Finding, Problem, Profile, Safety, Severity, Span
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import ENTRY_FILE, SkillLocation, join_path, list_ancestors
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.results import NotChecked, SkipReason, UnusedWaiver
from skill_standardization.core.secrets import redact
from skill_standardization.core.settings import Settings
from skill_standardization.engine.findings import CheckResult, assign_ids, make_finding
from skill_standardization.engine.selection import choose_severity, get_profile, is_enabled_for_file, select_checks
from skill_standardization.engine.suppression import apply_comments
from skill_standardization.model.collection import SkillFacts, extract_facts
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.repository import Repository
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import Check, Scope
from skill_standardization.state.waiver_file import Waiver

_INERT_NAME = compile_lazily(r"\.(?:md|png|jpg|svg|yaml)$|^LICENSE(?:\.txt)?$")


class SkillResult(NamedTuple):
    """The outcome for one skill, before waivers. Paths are relative to the project root."""

    directory: str
    name: str | None
    profile: str
    file_count: int
    findings: list[Finding]
    not_checked: list[NotChecked]
    failures: list[NotChecked]
    """The checks that raised an exception."""
    ignored_count: int
    """The number of findings that inline comments suppress."""
    unused_comments: list[UnusedWaiver]
    is_complete: bool
    """Whether every selected check ran, so that the absence of a finding is meaningful."""
    unread_paths: list[str]
    """The paths that the checks did not read to the end."""
    role: str
    facts: SkillFacts | None
    """None unless it is an installed skill with a description."""

    def covers(self, waiver: Waiver, config: Config) -> bool:
        """Return whether the finding of `waiver` would have been reported if it still existed."""
        selection = select_checks(Profile(self.profile), config, join_path(self.directory, ENTRY_FILE))
        was_read = set(list_ancestors(waiver.path)).isdisjoint(self.unread_paths)
        return self.is_complete and waiver.check in selection.ids and was_read


def open_skill(repository: Repository, config: Config, location: SkillLocation) -> Skill:
    skill = (Manifest if location.is_manifest else Skill)(
        repository, location, config.get_settings(location.entry_path)
    )
    skill.is_named = location.directory in config.named_directories
    return skill


def _run_fixer(skill: Skill, check: Check, problem: Problem, severity: Severity, settings: Settings) -> list[Change]:
    # What a note reports may be intended, so its unsafe fix requires that the check is selected.
    is_opt_in = severity is Severity.NOTE and check.fix != Safety.SAFE and not problem.is_certain
    if check.fixer is None or (is_opt_in and not check.is_named_by(settings.select)):
        return []
    # Other files depend on a symlink's target, and a fixture or template is as its author intends.
    if skill.files.get(skill.get_name(problem.span.path)) == "link" or get_role(skill) in (Role.FIXTURE, Role.TEMPLATE):
        return []
    return list(check.fixer.run(skill, problem))


def _make_overflow_result(skill: Skill, check: Check, path: str, severities: list[Severity]) -> CheckResult:
    """Return one finding for those beyond the limit. It has the highest of `severities`, so notes hide no error."""
    limit, count = data.get_limit("findings-per-file"), len(severities)
    reason = Message("{check} stopped at the limit of {limit} findings in one file", check=check.id, limit=limit)
    skill.skip(path, reason)
    message = Message(
        "the number of findings exceeds the limit of {limit} in one file by {count:,}", count=count, limit=limit
    )
    guidance = Message("Fix the reported findings of this check, then audit again to see the rest.")
    problem = Problem(Span(path), message, guidance, subject="overflow", size=count)
    severity = next(level for level in Severity if level in severities)
    return CheckResult(make_finding(skill, check, problem, severity, []), check, problem, [], count)


def iter_results(
    skill: Skill, check: Check, problems: Iterable[Problem], config: Config, offer_fixes: bool
) -> Iterator[CheckResult]:
    """Convert the `problems` of `check` to results, applying the settings of each problem's file."""
    check_config = config.security_config if check.is_security else config
    counts: dict[str, int] = {}
    omitted: dict[str, list[Severity]] = {}
    for problem in problems:
        path = problem.span.path
        settings = check_config.get_settings(path)
        is_excluded = (path != skill.entry_path or config.is_in_skill) and check_config.excludes(path)
        if is_excluded or not is_enabled_for_file(check, get_profile(skill), settings):
            continue
        severity = choose_severity(skill, check, problem, settings)
        counts[path] = counts.get(path, 0) + 1
        if counts[path] > data.get_limit("findings-per-file"):
            omitted.setdefault(path, []).append(severity)
        else:
            changes = _run_fixer(skill, check, problem, severity, settings) if offer_fixes else []
            yield CheckResult(make_finding(skill, check, problem, severity, changes), check, problem, changes)
    for path, severities in omitted.items():
        yield _make_overflow_result(skill, check, path, severities)


def describe_failure(check: Check, path: str, error: BaseException) -> NotChecked:
    detail = f"{type(error).__name__}: {redact(str(error))[:200]}"
    return NotChecked(path, Message("the check {id} failed with {detail}", id=check.id, detail=detail))


def has_only_markdown(skill: Skill) -> bool:
    """Return whether `skill` has no script, requirements file or manifest. Licenses and images are none of them."""
    return not skill.location.is_manifest and all(map(_INERT_NAME.search, skill.files))


def run_checks(skill: Skill, config: Config, offer_fixes: bool = True) -> tuple[list[CheckResult], list[NotChecked]]:
    """Return the results in report order, and the checks that raised an exception."""
    results: list[CheckResult] = []
    failures, scope = [], Scope.MANIFEST if skill.location.is_manifest else Scope.SKILL
    checks = select_checks(get_profile(skill), config, skill.entry_path, has_only_markdown(skill)).checks_by_scope[
        scope
    ]
    for check in checks if skill.entry else [check for check in checks if check.profile is Profile.PORTABLE]:
        try:
            problems = iter(check.run(skill))
            for first in problems:  # most checks find nothing, and then `iter_results` would be their main cost
                results += iter_results(skill, check, chain([first], problems), config, offer_fixes)
        except (Exception, SystemExit) as error:  # the other checks must still run
            failures.append(describe_failure(check, skill.entry_path, error))
    return results and assign_ids(results), failures


def _list_unread_paths(skill: Skill, results: list[CheckResult]) -> list[str]:
    limit = data.get_limit("findings-per-file")
    counts = Counter((result.finding.path, result.finding.check) for result in results) if len(results) >= limit else {}
    truncated_paths = (path for (path, _), count in counts.items() if count >= limit)
    outside_paths = (entry.path for entry in skill.not_checked if entry.kind is SkipReason.OUTSIDE_SYMLINK)
    return sorted({*skill.read_errors, *truncated_paths, *outside_paths})


def check_skill(skill: Skill, config: Config) -> SkillResult:
    results, failures = run_checks(skill, config)
    is_complete = (skill.frontmatter.is_readable or skill.location.is_manifest) and not failures
    if skill.entry and not skill.frontmatter.is_readable:
        skill.skip(
            skill.entry_path, Message("its fields were not checked, because the frontmatter is missing or invalid")
        )
    kept_results, unused_comments = apply_comments(skill, config, results)
    if unused_comments:
        # A comment for a check that did not run may be needed when it does.
        selection = select_checks(get_profile(skill), config, skill.entry_path)
        run_ids = collect_ids(check for check in selection.checks if is_complete and Scope.SKILL in check.scopes)
        if any(comment.id not in run_ids for comment in unused_comments):
            skipped_ids = collect_ids(config.checks.list_all()) - run_ids
            unused_comments = [comment for comment in unused_comments if comment.id not in skipped_ids]
    role = get_role(skill)
    return SkillResult(
        directory=skill.directory,
        name=skill.name and redact(skill.name),
        profile=get_profile(skill),
        file_count=len(skill.files),
        findings=[result.finding for result in kept_results],
        not_checked=sorted(skill.not_checked),
        failures=failures,
        ignored_count=len(results) - len(kept_results),
        unused_comments=[UnusedWaiver(path, line, redact(id)[:100], None) for path, line, id, _ in unused_comments],
        is_complete=is_complete,
        unread_paths=_list_unread_paths(skill, results),
        role=role,
        facts=extract_facts(skill) if role is Role.INSTALLED else None,
    )
