"""Apply waivers and inline comments to findings."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.config.settings import Config
from skill_standardization.core.findings import Finding
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message
from skill_standardization.core.secrets import redact
from skill_standardization.engine.findings import CheckResult
from skill_standardization.engine.project import Project
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.directives import Directive, iter_directives
from skill_standardization.state.waiver_file import BASELINE, Waiver, get_waiver_key


class WaiverMatches(NamedTuple):
    unwaived: list[Finding]
    waived: list[tuple[Finding, Waiver]]
    unmatched: list[Waiver]


def apply_waivers(findings: list[Finding], waivers: list[Waiver]) -> WaiverMatches:
    """Match `findings` to `waivers`. Each waiver accepts one finding, so a second copy of a defect is reported."""
    if not waivers:
        return WaiverMatches(findings, [], [])
    baseline_last = sorted(waivers, key=lambda waiver: waiver.category == BASELINE)
    unused_by_key = group_by(baseline_last, lambda waiver: (*get_waiver_key(waiver), waiver.digest))
    result = WaiverMatches([], [], [])
    for finding in findings:
        candidates = unused_by_key.get((*get_waiver_key(finding), finding.digest), [])
        if match := next((waiver for waiver in candidates if waiver.size >= (finding.size or 0)), None):
            candidates.remove(match)
            result.waived.append((finding, match))
        else:
            result.unwaived.append(finding)
    result.unmatched.extend(waiver for candidates in unused_by_key.values() for waiver in candidates)
    return result._replace(unwaived=_add_lapsed_reasons(result.unwaived, result.unmatched))


def _add_lapsed_reasons(findings: list[Finding], unmatched: list[Waiver]) -> list[Finding]:
    """Copy the reason of each `unmatched` waiver to a finding with the same path and check."""
    findings = list(findings)
    indexes_by_key = group_by(range(len(findings)), lambda index: get_waiver_key(findings[index]))
    for waiver in unmatched:
        if waiver.reason and (candidates := indexes_by_key.get(get_waiver_key(waiver))):
            index = max(candidates, key=lambda index: findings[index].get_english_message().startswith(waiver.message))
            candidates.remove(index)
            findings[index] = findings[index]._replace(lapsed_reason=redact(waiver.reason))
    return findings


def apply_comments(
    skill: Skill, config: Config, results: list[CheckResult]
) -> tuple[list[CheckResult], list[Directive]]:
    """Return the `results` that no inline comment suppresses, and the comments that suppress nothing."""
    if not config.options.waivers:
        return results, []
    sources = skill.docs_and_scripts
    suppressible = [result.finding for result in results if not result.check.is_security]
    if paths := {finding.path for finding in suppressible if finding.line}:
        other_paths = sorted(paths.difference(source.path for source in sources))
        sources = [*sources, *filter(None, map(skill.read_source, other_paths))]
    max_count = data.get_limit("inline-ignores") + 1
    comment_lists = [comments for source in sources if (comments := list(islice(iter_directives(source), max_count)))]
    if not comment_lists:
        return results, []
    findings_by_path = group_by(suppressible, lambda finding: finding.path)
    ignored_ids: set[str] = set()
    unused_comments = [
        comment
        for comments in comment_lists
        for comment in _iter_unused_comments(skill, comments, findings_by_path.get(comments[0].path, []), ignored_ids)
    ]
    return [result for result in results if result.finding.id not in ignored_ids], unused_comments


def _iter_unused_comments(
    skill: Skill, comments: list[Directive], findings: list[Finding], ignored_ids: set[str]
) -> Iterator[Directive]:
    """Add to `ignored_ids` the `findings` that the `comments` of their file suppress, and yield the other comments."""
    if len(comments) > (limit := data.get_limit("inline-ignores")):
        reason = Message("only its first {limit:,} inline ignore comments were applied", limit=limit)
        skill.skip(comments[0].path, reason)
    findings_by_id: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=_get_line):
        for id in {finding.check, finding.rule}:
            findings_by_id.setdefault(id, []).append(finding)
    applied_targets = set()
    for comment in comments[:limit]:
        previous_count = len(ignored_ids)
        if (comment.id, comment.lines) not in applied_targets:
            applied_targets.add((comment.id, comment.lines))
            matches = findings_by_id.get(comment.id, [])
            if comment.lines is not None:
                start = bisect_left(matches, comment.lines.start, key=_get_line)
                matches = matches[start : bisect_left(matches, comment.lines.stop, key=_get_line)]
            ignored_ids.update(finding.id for finding in matches)
        if len(ignored_ids) == previous_count:
            yield comment


def _get_line(finding: Finding) -> int:
    return finding.line or 0


def filter_unwaived(results: list[CheckResult], skill: Skill, project: Project) -> list[CheckResult]:
    """Return the `results` that neither an inline comment nor a waiver accepts."""
    results, _ = apply_comments(skill, project.config, results)
    matches = apply_waivers([result.finding for result in results], project.get_waivers(skill.directory))
    open_ids = {finding.id for finding in matches.unwaived}
    return [result for result in results if result.finding.id in open_ids]
