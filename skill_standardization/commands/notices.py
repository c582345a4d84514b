"""Describe the ids that commands print in the position of a check id, but that are not in the registry."""

from typing import NamedTuple

from skill_standardization.core.findings import Severity
from skill_standardization.core.messages import Message


class Notice(NamedTuple):
    id: str
    severity: Severity
    title: str
    rationale: str
    guidance: str
    layer: None = None
    profile: None = None
    fix: str = "manual"

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]

    @property
    def explanation(self) -> str:
        return f"{self.title}\n\n{self.rationale}"


def list_notices() -> list[Notice]:
    return [
        Notice(
            "refactor/lost-content",
            Severity.ERROR,
            Message("A refactor must keep the content of the skill."),
            Message(
                "`skillstd refactor` compares the skill with its backup, and reports each file, section, code block "
                "and link that no longer exists anywhere in the skill. Deleting text would resolve most findings, "
                "but the skill would lose instructions."
            ),
            Message("Restore the content, in any file of the skill. If the owner approves its removal, waive it."),
        ),
        Notice(
            "refactor/version",
            Severity.ERROR,
            Message("A refactored skill must have a version that can be incremented."),
            Message("`skillstd refactor` increments the version when it finishes, and never invents one."),
            Message("Ask the skill's owner for the version, and set `version` under `metadata`."),
        ),
        Notice(
            "skillstd/scope",
            Severity.NOTE,
            Message("The audit omitted checks, paths or findings."),
            Message("The GitLab report has no summary, so this entry states the scope of a restricted audit."),
            Message("Confirm that the configuration, the options and the waivers are as intended."),
        ),
        Notice(
            "skillstd/security-scope",
            Severity.NOTE,
            Message("Security findings were waived, security checks were disabled, or the tree was untrusted."),
            Message("The GitLab report has no summary, so this entry states what affected the security checks."),
            Message("Confirm that the configuration and the waivers are as intended."),
        ),
    ]
