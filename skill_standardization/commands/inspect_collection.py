"""Describe a directory of skills: each host's listing, duplicate names, overlaps and capabilities."""

from functools import partial
from typing import Any, NamedTuple

from skill_standardization.analysis.capabilities import (
    compute_skill_risk_level,
    scan_with_docs,
)
from skill_standardization.analysis.listing import (
    ListingPolicy,
    find_overlaps,
    list_host_directories,
    load_policies,
    split_host_directory,
)
from skill_standardization.analysis.roles import Role, get_role
from skill_standardization.core.grouping import group_by
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import SkillLocation, join_path
from skill_standardization.core.results import NotChecked
from skill_standardization.engine.host_verdicts import compute_host_verdicts
from skill_standardization.engine.jobs import Job
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import open_skill
from skill_standardization.engine.workers import map_skills
from skill_standardization.model.collection import SkillFacts, build_facts
from skill_standardization.model.skill import Skill

_CONTRIBUTOR_COUNT = 5


class _Member(NamedTuple):
    """What the inspection needs of one skill. It is sent from a worker process."""

    path: str
    """The display path."""
    facts: SkillFacts
    role: str
    plugin_root: str | None
    host_directories: set[str]
    """The directories, such as `.claude`, that contain the skill or a symlink to it."""
    skipping_hosts: set[str]
    capabilities: list[str]
    permission_weight: str
    not_checked: list[NotChecked]


def inspect_collection(job: Job) -> dict[str, Any]:
    """Return the inspection that data/schemas/collection.schema.json describes."""
    project, start_path = job.project, job.start_paths[0]
    members = list(filter(None, map_skills(partial(_read_member, start_path), project, job.locations)))
    installed = [member for member in members if member.role == Role.INSTALLED]
    statuses: dict[str, dict[str, str]] = {member.path: {} for member in members}
    hosts, duplicates = [], dict[tuple[str, tuple[str, ...]], list[dict[str, Any]]]()
    for host, policy in load_policies().items():
        for member in members:
            statuses[member.path][host] = _get_status(member, host, policy)
        loaded = [member for member in members if statuses[member.path][host] in ("listed", "user-only")]
        for group in _group_duplicates(loaded, policy):
            outcome, winner = _resolve_duplicates(group, policy)
            key = group[0].facts.name, tuple(member.path for member in group)
            duplicates.setdefault(key, []).append({"host": host, "loads": outcome, "winner": winner and winner.path})
            for member in group if outcome == "one" else ():
                if member is not (winner or group[0]):
                    statuses[member.path][host] = "shadowed"
        listed = [member for member in members if statuses[member.path][host] == "listed"]
        hosts.append(_describe_listing(host, policy, listed))
    paths = {member.facts.entry_path: member.path for member in installed}
    not_checked = sorted(job.not_checked.union(*(member.not_checked for member in members)))
    return {
        "schema_version": 1,
        "path": project.get_display_path(start_path),
        "hosts": hosts,
        "duplicates": [
            {"name": name, "paths": list(group_paths), "hosts": outcomes}
            for (name, group_paths), outcomes in sorted(duplicates.items())
        ],
        "overlaps": [
            {"description": group[0].description, "paths": [paths[facts.entry_path] for facts in group]}
            for group in find_overlaps(member.facts for member in installed)
        ],
        "skills": [
            {
                "path": member.path,
                "name": member.facts.name,
                "role": member.role,
                "description_length": len(member.facts.description),
                "hosts": statuses[member.path],
                "capabilities": member.capabilities,
                "permission_weight": member.permission_weight,
            }
            for member in members
        ],
        "not_checked": [{"path": project.get_display_path(path), "reason": reason} for path, reason, _ in not_checked],
    }


def _read_member(start_path: str, project: Project, location: SkillLocation) -> _Member | None:
    """Return None for a symlink to another skill's entry file, since that skill is a member itself."""
    skill = open_skill(project.repository, project.config, location)
    if skill.is_alias:
        return None
    evidence, facts = scan_with_docs(skill), build_facts(skill)
    if not facts.description:
        skill.skip(skill.entry_path, Message("it has no readable description, so only its name is measured"))
    member = _Member(
        project.get_display_path(skill.directory),
        facts,
        get_role(skill).value,
        skill.plugin_root if skill.plugin_root == facts.collection else None,
        _find_host_directories(skill, start_path),
        {row["host"] for row in compute_host_verdicts(project, location) if row["verdict"] == "skipped"},
        sorted({item.category for item in evidence}),
        compute_skill_risk_level(skill),
        sorted(skill.not_checked),
    )
    skill.clear_cache()
    return member


def _find_host_directories(skill: Skill, start_path: str) -> set[str]:
    # Discovery resolves symlinks, so the skill can be outside the host's directory that `start_path` names.
    splits = [split for split in map(split_host_directory, (start_path, skill.directory)) if split[1]]
    names = {name for _, name in splits if name}
    for name in list_host_directories() if splits else ():
        located = skill.file_system.locate(join_path(splits[0][0], f"{name}/skills/{skill.folder_name}"))
        if located and located.real_path == skill.directory:
            names.add(name)
    return names


def _get_status(member: _Member, host: str, policy: ListingPolicy) -> str:
    """A skill outside every host's directory is assumed to be installed for each host."""
    if member.role != Role.INSTALLED:
        return "not-installed"
    if member.host_directories and member.host_directories.isdisjoint(policy.directories):
        return "not-searched"
    if host in member.skipping_hosts:
        return "skipped"
    return "listed" if policy.is_listed(member.facts) else "user-only"


def _group_duplicates(members: list[_Member], policy: ListingPolicy) -> list[list[_Member]]:
    groups = group_by(
        members, lambda member: (member.facts.name, member.plugin_root if policy.has_plugin_namespaces else None)
    )
    return [group for group in groups.values() if len(group) > 1]


def _resolve_duplicates(group: list[_Member], policy: ListingPolicy) -> tuple[str, _Member | None]:
    """Return how many of `group` load ("all", "one" or "unknown"), and the winner if the host's order decides it."""
    if policy.duplicates != "precedence":
        return policy.duplicates, None
    for name in policy.directories:
        if candidates := [member for member in group if name in member.host_directories]:
            return "one", candidates[0] if len(candidates) == 1 else None
    return "one", None


def _describe_listing(host: str, policy: ListingPolicy, listed: list[_Member]) -> dict[str, Any]:
    sizes = {member.path: policy.measure_entry(member.facts) for member in listed}
    largest = sorted(listed, key=lambda member: -sizes[member.path])[:_CONTRIBUTOR_COUNT]
    limit = policy.description_limit
    return {
        "host": host,
        "listed_count": len(listed),
        "characters": sum(sizes.values()),
        "budget": policy.budget,
        "largest": [{"path": item.path, "name": item.facts.name, "characters": sizes[item.path]} for item in largest],
        "truncated": [item.path for item in listed if limit and policy.measure_description(item.facts) > limit],
    }
