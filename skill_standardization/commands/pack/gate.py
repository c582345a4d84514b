"""Audit an archive in isolation, and report its findings at the paths of the project."""

from collections.abc import Callable
from io import BytesIO

from skill_standardization.commands.pack.contents import Contents
from skill_standardization.config.settings import Config
from skill_standardization.core.errors import RefusedError
from skill_standardization.core.findings import Finding, Profile, Severity
from skill_standardization.core.paths import (
    SkillLocation,
    is_under,
    join_path,
    list_ancestors,
    make_relative,
    normalize_path,
)
from skill_standardization.core.read_errors import ReadError
from skill_standardization.engine.discovery import discover
from skill_standardization.engine.findings import assign_finding_ids
from skill_standardization.engine.jobs import Job, check_job
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import SkillResult, check_skill, open_skill
from skill_standardization.filesystem.archive import read_members
from skill_standardization.filesystem.memory import MemoryFileSystem
from skill_standardization.rules.registry import Tag

# The archive is audited below empty directories, so that a path which leaves it is missing instead of unknown.
_MOUNT_DIRECTORY = "/".join(["installed"] * 8)


class _MountedConfig(Config):
    """The configuration of a project, for the files that were packed from its directory `source_root`."""

    def __init__(self, config: Config, mount_root: str, source_root: str) -> None:
        options = config.options._replace(workers=1)
        super().__init__(config.values, options, config.base, config.root, config.is_in_skill, config.path)
        self.mount_root, self.source_root = mount_root, source_root
        self.named_directories = frozenset([mount_root])

    def get_source_path(self, path: str) -> str:
        return normalize_path(join_path(self.source_root, make_relative(path, self.mount_root)))

    def _make_match_path(self, path: str) -> str:
        return super()._make_match_path(self.get_source_path(path) + ("/" if path.endswith("/") else ""))


def _relocate(result: SkillResult, get_path: Callable[[str], str]) -> SkillResult:
    findings = [item._replace(skill=get_path(item.skill), path=get_path(item.path)) for item in result.findings]
    return result._replace(
        directory=get_path(result.directory),
        findings=[finding.remove_fix() for finding in findings],
        not_checked=[entry._replace(path=get_path(entry.path)) for entry in result.not_checked],
        failures=[entry._replace(path=get_path(entry.path)) for entry in result.failures],
        unused_comments=[],
        is_complete=False,  # a waiver that matches nothing here may match in an audit of the project
    )


def _check_archive(project: Project, root: str, name: str, archive: bytes) -> dict[SkillLocation, SkillResult]:
    members = read_members(BytesIO(archive))
    if isinstance(members, ReadError):
        raise RefusedError(members.describe(name))
    files = MemoryFileSystem(name, {f"{_MOUNT_DIRECTORY}/{path}": member for path, member in members.items()})
    files.is_archive = True
    config = _MountedConfig(project.config, f"{_MOUNT_DIRECTORY}/{name}", root)
    locations, _, _ = discover(files, config, [config.mount_root])
    results = check_job(Job(Project(files, config, project.root), locations, set(), [config.mount_root]))
    return {
        location._replace(directory=config.get_source_path(location.directory)): _relocate(
            result, config.get_source_path
        )
        for location, result in zip(locations, results, strict=True)
    }


def _run_packaging_checks(project: Project, location: SkillLocation, profile: Profile) -> SkillResult:
    """Run the checks that compare the skill in the project with the archive."""
    ids = project.config.checks.list_tagged_ids(Tag.PACKAGING, {Profile.PORTABLE, profile})
    config = project.config.replace_options(project.config.options._replace(select=ids))
    return check_skill(open_skill(project.repository, config, location), config)


def _merge_findings(findings: list[Finding], packaging_findings: list[Finding]) -> list[Finding]:
    """A packaging error or warning replaces the findings of its rule at its position, which have the same cause."""

    def get_key(finding: Finding) -> tuple[str, str, int | None, int | None]:
        return finding.rule, finding.path, finding.line, finding.end_column

    by_key = {get_key(finding): finding for finding in packaging_findings}
    kept = [
        item
        for item in findings
        if get_key(item) not in by_key or item.is_security or by_key[get_key(item)].severity is Severity.NOTE
    ]
    kept_keys = set(map(get_key, kept))
    merged = [
        *kept,
        *(item for item in packaging_findings if item.severity is not Severity.NOTE or get_key(item) not in kept_keys),
    ]
    return assign_finding_ids(sorted(merged, key=Finding.get_position_key))


def check_packed_files(
    project: Project, root: str, name: str, contents: Contents, archive: bytes
) -> dict[SkillLocation, SkillResult]:
    """Return the result of each skill and manifest in `archive`, which was packed from the directory `root`."""
    paths = contents.collect_paths(root)
    directories = {ancestor for path in paths for ancestor in list_ancestors(path) if is_under(ancestor, root)}
    project.repository.packed_paths = paths | directories
    results = _check_archive(project, root, name, archive)
    for location, result in results.items():
        packaging_findings, failures = [], result.failures
        if not location.is_manifest:
            extra = _run_packaging_checks(project, location, Profile(result.profile))
            packaging_findings, failures = extra.findings, [*failures, *extra.failures]
        results[location] = result._replace(
            findings=_merge_findings(result.findings, packaging_findings), failures=failures
        )
    return results
