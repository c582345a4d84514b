"""The results of an audit and of a fix."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from skill_standardization.core.causes import Cause, group_causes
from skill_standardization.core.changes import FileChange
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.messages import Message
from skill_standardization.core.read_errors import OUTSIDE


class UnusedWaiver(NamedTuple):
    """A waiver or an inline comment that matches no finding."""

    path: str
    line: int | None
    """The line of an inline comment; None for a waiver."""
    check: str
    reason: str | None


class SkipReason(StrEnum):
    OTHER = "other"
    OUTSIDE_SYMLINK = "outside-symlink"


class NotChecked(NamedTuple):
    path: str
    reason: str
    kind: SkipReason = SkipReason.OTHER


def make_outside_symlink_entry(path: str) -> NotChecked:
    return NotChecked(path, Message("it {reason}", reason=OUTSIDE.reason), SkipReason.OUTSIDE_SYMLINK)


class SkillSummary(NamedTuple):
    path: str
    name: str | None
    profile: str
    verdict: str
    role: str = "installed"


class ScopeOverride(NamedTuple):
    """The checks that an override of the configuration disables for the patterns in `paths`."""

    paths: Sequence[str]
    disabled_checks: Sequence[str]


class AuditScope(NamedTuple):
    """The configuration of an audit, and what it and the options omit."""

    configs: Sequence[str] = ()
    """The configuration file of each audited project that has one."""
    selection: Sequence[str] = ()
    """The ids in `select`; empty if every check is selected."""
    disabled_checks: Sequence[str] = ()
    """The checks of the audited profiles that `ignore` names or `select` omits."""
    overrides: Sequence[ScopeOverride] = ()
    excluded_paths: Sequence[str] = ()
    """The patterns in `exclude`, which are relative to the configuration file."""
    changed: str | None = None
    """The git revision of `--changed`."""
    staged: bool = False

    @property
    def config(self) -> str | None:
        return next(iter(self.configs), None)


class Report(NamedTuple):
    """The result of an audit. Paths are relative to the working directory."""

    skills: list[SkillSummary]
    findings: list[Finding]
    not_checked: list[NotChecked]
    failures: list[NotChecked]
    """The checks that raised an exception. They are also in `not_checked`."""
    files: int
    waived: int = 0
    fail_on: str = "warning"
    unused_waivers: Sequence[UnusedWaiver] = ()
    details: Mapping[str, Mapping[str, Any]] | None = None
    """For the HTML report, by skill: `hosts`, `evidence`, `declared`, and `excerpts` by finding id."""
    manifests: Sequence[SkillSummary] = ()
    waived_security_count: int = 0
    disabled_security_checks: Sequence[str] = ()
    """The security checks that the project's configuration disables, or lowers to a note, for some skill."""
    enforces_security: bool = False
    """Whether a security error or warning fails the audit regardless of a `fail_on` that a skill configured."""
    merged_notes: Sequence[Finding] = ()
    """The notes that another note of the same convention stands for."""
    untrusted_paths: Sequence[str] = ()
    """The paths whose own configuration, waivers, inline comments and ignore files were disregarded."""
    scope: AuditScope = AuditScope()
    gates_release: bool = False
    """Whether it decides a `bump` or a `pack`, which no `fail-on` setting affects."""

    def make_release_gate(self) -> "Report":
        return self._replace(fail_on=Severity.WARNING, gates_release=True)

    def count_findings(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    @property
    def causes(self) -> list[Cause]:
        return group_causes(self.findings)

    @property
    def exit_code(self) -> int:
        if self.failures:
            return 2
        return int(any(map(self._fails_audit, self.findings)))

    def _fails_audit(self, finding: Finding) -> bool:
        is_enforced = self.enforces_security and finding.is_security and finding.severity is not Severity.NOTE
        return is_enforced or finding.severity.is_at_least(self.fail_on)


class FixResult:
    def __init__(self, recovered: list[str]) -> None:
        self.applied: list[Finding] = []
        self.refused: list[tuple[Finding, str]] = []
        """Each fix that failed verification, with the reason."""
        self.changes: list[FileChange] = []
        self.executable_paths: set[str] = set()
        """The changed files that were executable before the fix, for the patch."""
        self.unwritten: list[NotChecked] = []
        """The skills that were not modified, because a write failed or a file changed concurrently."""
        self.recovery_messages = recovered
        """One message for each interrupted run that was recovered."""
        self.needs_staging = False
        self.patch: bytes | None = None
        self.project_roots: list[str | None] = []
        """The root of each modified project; None for the project of the working directory."""
        self.report: Report | None = None
        """The audit after the fixes, or None for a dry run."""

    def remove_refused_fixes(self, report: Report) -> Report:
        """Return `report` with each finding whose fix was refused marked as manual."""
        refused_ids = {finding.id for finding, _ in self.refused}
        findings = [finding.remove_fix() if finding.id in refused_ids else finding for finding in report.findings]
        return report._replace(findings=findings)
