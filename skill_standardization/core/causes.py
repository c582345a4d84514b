"""Group the findings that one decision or one kind of edit resolves, across files and skills."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from skill_standardization.core.findings import Finding, Severity, compute_short_id
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message
from skill_standardization.core.patterns import compile_lazily

# `re` skips quickly to the first character of a pattern only if no alternation precedes it.
_VALUE = compile_lazily(r"([`\d](?:(?<=`)[^`]*`|(?<!`)(?<![\w+-]\d)\d*(?:[,.]\d+)*\b))")
_VALUES = compile_lazily(r"[`\d](?:(?<=`)[^`]*`(?:(?:,| or| and) `[^`]*`)*|(?<!`)\d*(?:[,.]\d+)*)")
_ID_LENGTH = 8


class Cause(NamedTuple):
    id: str
    check: str
    severity: Severity
    title: str
    guidance: str
    fix: str
    """The least safe fix among `findings`, or "manual" if none has one."""
    findings: list[Finding]

    @property
    def skill_count(self) -> int:
        return len({finding.skill for finding in self.findings})

    @property
    def fixable_count(self) -> int:
        return sum(finding.fix != "manual" for finding in self.findings)


def compute_cause_id(check: str, severity: Severity, message: str, key: str | None) -> str:
    """Return an id that is equal for messages that differ only in their code spans and numbers, or that share `key`."""
    return _hash_cause(check, severity, key or _VALUES.sub("", message))


@lru_cache(maxsize=1024)
def _hash_cause(check: str, severity: Severity, key: str) -> str:
    return compute_short_id(check, severity, key)[:_ID_LENGTH]


def is_cause_id(text: str) -> bool:
    return len(text) == _ID_LENGTH and set(text) <= set("0123456789abcdef")


def _generalize(texts: Iterable[str]) -> str:
    """Return the most frequent sentence of `texts`, with an ellipsis for each value that varies."""
    sentences = group_by(map(_VALUE.split, dict.fromkeys(texts)), lambda parts: tuple(parts[::2]))
    columns = zip(*max(sentences.values(), key=len), strict=True)
    return "".join(column[0] if len(set(column)) == 1 else "`…`" if column[0][0] == "`" else "…" for column in columns)


def group_causes(findings: Iterable[Finding]) -> list[Cause]:
    """Return the causes of `findings`, ordered by severity and then by count."""
    causes = []
    for id, group in group_by(findings, lambda finding: finding.cause_id).items():
        fixes = {finding.fix for finding in group}
        fix = next((safety for safety in ("unsafe", "safe") if safety in fixes), "manual")
        title = _generalize(finding.message for finding in group)
        guidance = _generalize(finding.guidance for finding in group)
        if "`…`" in guidance:  # an instruction needs its value
            guidance = Message("For the first finding: {guidance}", guidance=group[0].guidance)
        causes.append(Cause(id, group[0].check, group[0].severity, title, guidance, fix, group))
    return sorted(causes, key=lambda cause: (list(Severity).index(cause.severity), -len(cause.findings), cause.id))
