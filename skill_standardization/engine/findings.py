"""Convert problems to findings, with a position, a context line and a stable id."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from skill_standardization.core import hosts
from skill_standardization.core.causes import compute_cause_id
from skill_standardization.core.changes import Change
from skill_standardization.core.findings import Finding, Problem, Severity, Span, compute_short_id
from skill_standardization.core.language import get_language
from skill_standardization.core.messages import join_messages, localize, refresh_message, render_english
from skill_standardization.core.paths import is_under
from skill_standardization.core.secrets import MASK, Secret
from skill_standardization.engine.text_edits import build_text_edits
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import Check, Tag

_CONTEXT_BYTES = 160
_MAX_CHARACTER_BYTES = 4
_DIGEST_BYTES = 2000
_MIN_MASKED_LENGTH = 4


class CheckResult(NamedTuple):
    finding: Finding
    check: Check
    problem: Problem
    changes: list[Change]
    """The changes that the check's fixer offers."""
    weight: int = 1
    """The number of problems that it represents: more than 1 for those beyond `findings-per-file`."""


def make_finding(skill: Skill, check: Check, problem: Problem, severity: Severity, changes: list[Change]) -> Finding:
    span, is_security = problem.span, check.is_security
    read_source = skill.read_scanned_source if is_security or Tag.PACKAGING in check.tags else skill.read_source
    source = None if span.is_whole_file else read_source(span.path)
    line, column = source.get_position(span.start) if source else (None, None)
    end_line, end_column = source.get_position(span.end) if source else (None, None)
    credentials = source.find_credentials(span.start) if source else []
    context, underline = _build_context(source, span, credentials) if source else (None, (0, 0))
    quotes = _list_credential_quotes(source, span, credentials) if source and credentials else []
    message = _mask_quotes(refresh_message(problem.message), quotes)
    host_effects = hosts.describe_host_effects(problem.condition, skill.settings.hosts) if problem.condition else ()
    message = join_messages([message, *host_effects], "; ") if host_effects else message
    guidance = _mask_quotes(localize(problem.guidance), quotes) if problem.guidance else localize(check.guidance)
    english_message = None
    if get_language() != "en":
        clauses = _mask_quotes(render_english(problem.message), quotes), *map(render_english, host_effects)
        english_message = "; ".join(clauses)
    return Finding(
        id="",
        rule=check.rule,
        check=check.id,
        severity=severity,
        skill=skill.directory,
        path=span.path,
        line=line,
        column=column,
        end_line=end_line,
        end_column=end_column,
        message=str(message),  # a Message keeps its parameters in memory, and is slow to pickle
        guidance=str(guidance),
        english_message=english_message,
        context=context,
        fix=check.fix if changes else "manual",
        underline=underline,
        digest=_compute_digest(source, problem),
        size=problem.size,
        cause_id=compute_cause_id(
            check.id, severity, english_message or message, problem.cause and render_english(problem.cause)
        ),
        condition=problem.condition,
        edits=build_text_edits(skill, changes) if changes else (),
        is_security=is_security,
        convention=problem.convention,
    )


def _list_credential_quotes(source: Source, span: Span, credentials: list[Secret]) -> list[str]:
    """Return the parts of `credentials` that a message about `span` may quote without their key."""
    texts = (
        text
        for _, start, end in credentials
        if start < span.end and end > span.start
        for text in (source.text(start, end), source.text(max(start, span.start), min(end, span.end)))
    )
    return [text for text in texts if len(text) >= _MIN_MASKED_LENGTH]


def _mask_quotes(message: str, quotes: list[str]) -> str:
    for text in quotes:
        message = message.replace(text, MASK)
    return message


def get_masked_line(source: Source, line_number: int) -> str:
    start = source.get_line(line_number).start
    return _build_context(source, source.span(start, start), source.find_credentials(start))[0]


def _build_context(source: Source, span: Span, credentials: list[Secret]) -> tuple[str, tuple[int, int]]:
    """Return the first line of `span`, masked and truncated, and the range of `span` in that text."""
    _, line_start, line_end = source.find_line(span.start)
    start = max(span.start, line_start)
    end = max(start, min(span.end, line_end))
    window_start, window_end = line_start, max(end, line_end)
    if window_end - window_start > _CONTEXT_BYTES - _MAX_CHARACTER_BYTES:
        end = max(start, min(end, source.align_offset(start + 2 * _CONTEXT_BYTES)))
        window_start = max(line_start, source.align_offset(max(start - _CONTEXT_BYTES, 0)))
        window_end = max(end, min(line_end, source.align_offset(end + _CONTEXT_BYTES)))
    get_text = source.get_masked_text if credentials or source.secrets else source.text
    ranges = (window_start, start), (start, end), (end, window_end)
    before, inside, after = [get_text(first, last) if first < last else "" for first, last in ranges]
    before = "…" + before if window_start > line_start else before
    after = after + "…" if window_end < line_end else after
    return before + inside + after, (len(before), len(before) + len(inside))


def _compute_digest(source: Source | None, problem: Problem) -> str:
    """Hash the text that `problem` refers to. Waivers store this digest, so its inputs must not change."""
    span, parts = problem.span, [problem.subject.encode(errors="surrogateescape")]
    if source and span.end > span.start and problem.size is None:
        start = max(source.find_line(span.start).start, span.start - _DIGEST_BYTES)
        end = min(source.find_line(span.end - 1).end, span.end + _DIGEST_BYTES)
        parts += b" ".join(source.data[start:end].split()), b" ".join(source.data[span.start : span.end].split())
    return sha256(b"\0".join(parts)).hexdigest()[:16]


def assign_finding_ids(findings: Iterable[Finding]) -> list[Finding]:
    """Give each of `findings`, which are in report order, an id that does not depend on its line number."""
    copy_counts: dict[tuple[str, str, str], int] = {}
    numbered_findings = []
    for finding in findings:
        key = finding.check, finding.path, finding.digest
        # Several skills can refer to one file outside them.
        owner = () if is_under(finding.path, finding.skill) else (finding.skill,)
        copy_index = copy_counts[key] = copy_counts.get(key, -1) + 1
        numbered_findings.append(Finding._make((compute_short_id(*key, copy_index, *owner), *finding[1:])))
    return numbered_findings


def assign_ids(results: list[CheckResult]) -> list[CheckResult]:
    """Sort `results` in report order, and assign their ids."""
    results = sorted(results, key=_get_sort_key)
    findings = assign_finding_ids(result.finding for result in results)
    return [CheckResult(finding, *result[1:]) for result, finding in zip(results, findings, strict=True)]


def _get_sort_key(result: CheckResult) -> tuple[str, int, str, str]:
    return result.finding.path, result.problem.span.start, result.finding.check, result.finding.get_english_message()
