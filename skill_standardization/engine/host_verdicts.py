"""Decide whether each host loads a skill."""

from functools import cache
from typing import Any

from skill_standardization.config.options import Options
from skill_standardization.config.settings import Config
from skill_standardization.core import hosts
from skill_standardization.core.errors import SkillStdError
from skill_standardization.core.findings import Profile
from skill_standardization.core.messages import join_messages
from skill_standardization.core.paths import SkillLocation
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import open_skill, run_checks
from skill_standardization.rules.registry import CheckSet, Tag

_EFFECTS_BY_SEVERITY = ("skipped", "degraded", "unknown")


@cache
def _build_host_config() -> Config:
    """Return one Config for all skills, since it caches the selection of checks."""
    check_ids = CheckSet().list_tagged_ids(Tag.HOST_LOADING, [Profile.PORTABLE])
    return Config({}, Options(profile=Profile.PORTABLE, hosts=hosts.list_host_names(), select=check_ids))


def compute_host_verdicts(project: Project, location: SkillLocation) -> list[dict[str, Any]]:
    """Return each host's verdict on the skill. The configuration is ignored, since hosts do not read it."""
    config = _build_host_config()
    skill = open_skill(project.repository, config, location)
    results, failures = run_checks(skill, config, offer_fixes=False)
    skill.clear_cache()
    if failures:
        raise SkillStdError(join_messages([project.get_display_path(failures[0].path), failures[0].reason], ": "))
    # An entry file error without a condition gets "odd-delimiter", whose effect on every host is unknown.
    conditions = [
        (problem.condition or "odd-delimiter", problem.message)
        for finding, _, problem, *_ in results
        if problem.condition or (finding.path == location.entry_path and finding.severity == "error")
    ]
    verdicts = []
    for host in hosts.list_host_names():
        effects = [(hosts.get_host_effect(host, condition), message) for condition, message in conditions]
        verdict = next((effect for effect in _EFFECTS_BY_SEVERITY if effect in dict(effects)), "loads")
        reasons = [message for effect, message in effects if effect == verdict != "loads"]
        verdicts.append({"host": host, "verdict": verdict, "reasons": reasons})
    return verdicts
