"""Markdown for a job summary or a comment.

GitHub detects mentions, issue references and URLs after it processes backslash escapes, but never in code spans. So
every token except a word or a number is put in a code span.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto

from skill_standardization.core.causes import Cause, group_causes
from skill_standardization.core.findings import Finding
from skill_standardization.core.messages import Message, join_messages, localize, pluralize
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.results import Report
from skill_standardization.report import common
from skill_standardization.report.causes import (
    FOLDING_HINT,
    format_extent,
    format_fix_command,
    get_example_detail,
    is_folded,
    select_examples,
)

# With the summary and headings, these total less than the 65,536 characters that a GitHub comment allows.
_MAX_FINDINGS_BYTES = 54_000
_MAX_LIST_BYTES = 4_500
_MAX_TEXT_LENGTH = 1000

_TOKEN = compile_lazily(r"(?:`[^`]*`|\S)+")
_WORD = r"(?:`[^`]+`|(?!(?i:www)\.)[A-Za-z]+(?:['-][A-Za-z]+)*|[0-9]{1,4}(?:[,.][0-9]{1,3})*)"
_CHINESE = r"[\u4e00-\u9fff\u3001\u3002\uff08\uff09\uff0c\uff1a\uff1b\uff1f\u201c\u201d]"
_SAFE_TOKEN = compile_lazily(rf"\(?(?:{_WORD}|{_WORD}?(?:{_CHINESE}++{_WORD}?)++)[,.;:?)]*")
_BACKTICKS = compile_lazily(r"`+")


class _Detail(Enum):
    EXAMPLES = auto()
    GUIDANCE = auto()
    COUNT = auto()


def _truncate(text: str) -> str:
    text = common.make_printable(text)
    return text if len(text) <= _MAX_TEXT_LENGTH else text[:_MAX_TEXT_LENGTH] + "…"


def _format_code_span(text: str) -> str:
    fence = "`" * (max(map(len, _BACKTICKS.findall(text)), default=0) + 1)
    padding = " " if len(fence) > 1 else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def _escape_prose(text: str) -> str:
    tokens = _TOKEN.findall(_truncate(text))
    return " ".join(token if _SAFE_TOKEN.fullmatch(token) else _format_code_span(token) for token in tokens)


def _format_finding(finding: Finding) -> str:
    location = _format_code_span(_truncate(common.format_location(finding)))
    label = Message("`{check}` at {location} (`{id}`)", check=finding.check, location=location, id=finding.id)
    heading = (
        f"- **{common.format_severity(finding.severity)}** {label}: {_escape_prose(common.format_message(finding))}"
    )
    return join_messages([heading, Message("Fix: {guidance}", guidance=_escape_prose(finding.guidance))], "\n  - ")


def _format_cause(cause: Cause, detail: _Detail) -> str:
    heading = f"- **{common.format_severity(cause.severity)}** `{cause.check}`, {format_extent(cause)} (`{cause.id}`)"
    if detail is _Detail.COUNT:
        return heading
    lines = [f"{heading}: {_escape_prose(cause.title)}"]
    for finding in select_examples(cause) if detail is _Detail.EXAMPLES else ():
        location = _format_code_span(_truncate(common.format_location(finding)))
        lines.append(f"{location} {_escape_prose(get_example_detail(cause, finding))}".rstrip())
    command = format_fix_command(cause)
    guidance = _escape_prose(f"{cause.guidance} {command}." if command else cause.guidance)
    return join_messages([*lines, Message("Fix: {guidance}", guidance=guidance)], "\n  - ")


def _format_causes(causes: list[Cause]) -> list[str]:
    """Return one item for each cause. To fit the size limit, the least important causes lose their details first."""
    total_count = sum(len(cause.findings) for cause in causes)
    items = [
        _format_cause(cause, _Detail.EXAMPLES)
        if is_folded(cause, total_count)
        else "\n".join(map(_format_finding, cause.findings))
        for cause in causes
    ]
    excess_bytes = sum(_count_bytes(item) for item in items) - _MAX_FINDINGS_BYTES
    for detail in (_Detail.GUIDANCE, _Detail.COUNT):
        for index in reversed(range(len(causes))):
            if excess_bytes > 0:
                item = _format_cause(causes[index], detail)
                excess_bytes -= _count_bytes(items[index]) - _count_bytes(item)
                items[index] = item
    return items


def _count_bytes(item: str) -> int:
    return len(common.escape_ci_commands(item).encode()) + 1


def _take_within_limit(items: Iterable[str], remaining_bytes: int) -> Iterator[str]:
    for item in map(common.escape_ci_commands, items):
        remaining_bytes -= len(item.encode()) + 1
        if remaining_bytes < 0:
            return
        yield item


def _iter_section_blocks(heading: str, items: list[str], omitted: Message | None) -> Iterator[str]:
    if items or omitted:
        yield from (f"### {heading}", "\n".join(items))
    if omitted:
        yield Message("Omitted to fit the size limit: {items}. `--format concise` lists them all.", items=omitted)


def render(report: Report, notes: bool) -> str:
    titles = Message("Skill audit: passed"), Message("Skill audit: failed"), Message("Skill audit: incomplete")
    blocks = [f"## {titles[report.exit_code]}", " ".join(map(_escape_prose, common.format_summary(report, notes)))]
    findings = common.list_displayed_findings(report, notes)
    causes = group_causes(findings)
    if any(is_folded(cause, len(findings)) for cause in causes):
        blocks.append(localize(FOLDING_HINT))
    items = list(_take_within_limit(_format_causes(causes), _MAX_FINDINGS_BYTES))
    count = sum(len(cause.findings) for cause in causes[len(items) :])
    blocks += _iter_section_blocks(Message("Findings"), items, common.format_finding_count(count) if count else None)
    for heading, lines in (
        (Message("Not checked"), common.format_not_checked(report, notes)),
        (Message("Unused waivers"), common.format_unused_waivers(report)),
    ):
        # These lines start with a path, which outside a code span could start a nested list.
        items = list(_take_within_limit((f"- {_format_code_span(_truncate(line))}" for line in lines), _MAX_LIST_BYTES))
        count = len(lines) - len(items)
        blocks += _iter_section_blocks(heading, items, pluralize("1 line", "{count:,} lines", count) if count else None)
    return "\n\n".join(blocks) + "\n"
