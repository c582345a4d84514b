"""An inventory of what a skill can do, with evidence. rules/R-14.md describes its limitations."""

from collections.abc import Iterable
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.automatic_commands import list_automatic_commands, parse_command
from skill_standardization.analysis.capabilities.embedded import scan_automatic_command, scan_document
from skill_standardization.analysis.capabilities.evidence import Evidence, scan_write
from skill_standardization.analysis.capabilities.javascript import scan_javascript
from skill_standardization.analysis.capabilities.python import scan_python
from skill_standardization.analysis.capabilities.shell import scan_shell
from skill_standardization.analysis.hook_scripts import iter_automatic_scripts
from skill_standardization.analysis.scripts.bundle import is_unsupported_script
from skill_standardization.analysis.scripts.python import parse_python_module
from skill_standardization.analysis.scripts.writes import find_write_targets
from skill_standardization.core.findings import Span
from skill_standardization.core.messages import Message
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES, is_utf8
from skill_standardization.parsers.limits import LimitExceededError, require_size
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import JAVASCRIPT_SUFFIXES, SHELL_SUFFIXES, parse_within_limits


class _Scan(NamedTuple):
    evidence: list[Evidence]
    is_complete: bool
    limit_errors: dict[Span, str]


def scan_capabilities(skill: Skill) -> list[Evidence]:
    """Return the evidence in scripts, hooks and load-time commands, in file and line order."""
    return _scan_skill(skill).evidence


@memoize
def scan_with_docs(skill: Skill) -> list[Evidence]:
    """Return `scan_capabilities` and the evidence in documented commands, which may be only examples."""
    evidence = list(scan_capabilities(skill))
    for document in skill.docs:
        try:
            evidence += scan_document(document)
        except LimitExceededError as error:
            skill.skip(document.path, Message("its commands were not scanned because {reason}", reason=error.reason))
    return _sort_evidence(evidence)


def compute_skill_risk_level(skill: Skill) -> str:
    """Return the level of all evidence, or "unknown" if a file that was not scanned could raise it."""
    level = compute_risk_level(scan_with_docs(skill))
    return level if level == "CRITICAL" or (is_fully_scanned(skill) and not skill.collect_read_errors()) else "unknown"


def is_fully_scanned(skill: Skill) -> bool:
    """Return whether every script was scanned. Otherwise, missing evidence proves nothing."""
    return _scan_skill(skill).is_complete


def get_scan_limit_errors(skill: Skill) -> dict[Span, str]:
    return _scan_skill(skill).limit_errors


def compute_risk_points(evidence: Iterable[Evidence]) -> int:
    points: dict[str, int] = data.load("capabilities")["points"]
    return min(sum(points[category] for category in {item.category for item in evidence}), 100)


def compute_risk_level(evidence: Iterable[Evidence]) -> str:
    points = compute_risk_points(evidence)
    levels: dict[str, int] = data.load("capabilities")["levels"]
    return [level for level, min_points in levels.items() if points >= min_points][-1]


@memoize
def _scan_skill(skill: Skill) -> _Scan:
    all_evidence = {item for span, base, path in find_write_targets(skill) for item in scan_write(base, path, span)}
    limit_errors = {}
    skipped: list[tuple[str, str]] = [
        (skill.get_path(name), Message("its language is not supported"))
        for name in skill.files
        if is_unsupported_script(skill, name)
    ]
    roots = {command: parse_command(skill, command) for command in list_automatic_commands(skill)}
    for command, root in roots.items():
        all_evidence.update(scan_automatic_command(command, root) if root else ())
    # A hook may run a script of its plugin, outside the skill.
    for script in dict.fromkeys([*skill.scripts, *(source for _, source in iter_automatic_scripts(skill))]):
        try:
            evidence, reason = _scan_script(skill, script)
        except LimitExceededError as error:
            evidence, reason = [], error.reason
            limit_errors[Span(script.path)] = error.reason
        except RecursionError:
            evidence, reason = [], Message("it is nested too deeply")
        all_evidence.update(evidence)
        if reason:
            skipped.append((script.path, reason))
    for path, reason in skipped:
        skill.skip(path, Message("the script's capabilities are unknown because {reason}", reason=reason))
    is_complete = not skipped and len(skill.scripts) == sum(name.endswith(SCRIPT_SUFFIXES) for name in skill.files)
    is_complete = is_complete and all(roots.values()) and all(path.endswith(".md") for path in skill.read_errors)
    return _Scan(_sort_evidence(all_evidence), is_complete, limit_errors)


def _scan_script(skill: Skill, script: Source) -> tuple[list[Evidence], str | None]:
    """Return the evidence in `script`, and the reason if the scan is incomplete."""
    if script.name.endswith(".py"):
        require_size(script.data, "python")
        module = parse_python_module(skill, script)
        return (list(scan_python(module)), None) if module else ([], Message("it has a syntax error"))
    if not script.name.endswith(SHELL_SUFFIXES + JAVASCRIPT_SUFFIXES):
        return [], Message("its language is not supported")
    if b"\0" in script.data and not is_utf8(script.data):
        return [], Message("it is not UTF-8")
    is_shell = script.name.endswith(SHELL_SUFFIXES)
    root = parse_within_limits(script.data, "bash" if is_shell else "typescript")
    evidence = list((scan_shell if is_shell else scan_javascript)(script, root))
    return evidence, Message("part of it cannot be parsed") if root.has_error else None


def _sort_evidence(evidence: Iterable[Evidence]) -> list[Evidence]:
    return sorted(set(evidence), key=lambda item: (item.span, item.category, item.description))
