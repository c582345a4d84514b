"""Collect, scan, archive and audit the files of a skill or a plugin, then write the archive."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from hashlib import sha256
from tempfile import TemporaryDirectory
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.commands.audit import build_report
from skill_standardization.commands.baseline import exclude_baseline_waivers
from skill_standardization.commands.pack.contents import Contents, collect_contents
from skill_standardization.commands.pack.disclosures import Disclosure, list_personal_data, list_secrets
from skill_standardization.commands.pack.gate import check_packed_files
from skill_standardization.commands.pack.target import Target, build_target, find_version, format_file_name
from skill_standardization.config.options import Options
from skill_standardization.core.errors import RefusedError, UsageError
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import ENTRY_FILE, is_under, join_path
from skill_standardization.core.read_errors import check_size
from skill_standardization.core.results import Report
from skill_standardization.engine.jobs import Job, list_outermost_skills, plan_jobs
from skill_standardization.engine.runner import SkillResult
from skill_standardization.filesystem.archive import build_archive
from skill_standardization.model.manifest_formats import match_location

_UPLOAD_HOST = "claude-upload"


class PackResult(NamedTuple):
    path: str
    name: str
    version: str | None
    archive: bytes
    contents: Contents
    secrets: list[Disclosure]
    personal_data: list[Disclosure]
    report: Report

    @property
    def is_refused(self) -> bool:
        return bool(self.secrets or self.report.exit_code)

    @property
    def sha256(self) -> str:
        return sha256(self.archive).hexdigest()


def _list_hosts(target: Target) -> Sequence[str]:
    return target.project.config.get_settings(join_path(target.root, ENTRY_FILE)).hosts


def _build(target: Target, patterns: Sequence[str]) -> tuple[Contents, bytes]:
    # As the upload's own packager does; `R-17/upload-limit` relies on it.
    if _UPLOAD_HOST in _list_hosts(target) and not target.is_plugin:
        patterns = ["/evals/", *patterns]
    contents = collect_contents(target.project, target.root, target.name, patterns)
    archive = build_archive((f"{target.name}/{file.name}", file.content, file.is_executable) for file in contents.files)
    if size_error := check_size(len(archive), "archive-bytes"):  # the zip headers count, as in an audit of the archive
        raise RefusedError(Message("Cannot pack {path}: it {reason}.", path=target.name, reason=size_error.reason))
    packed_paths = contents.collect_paths(target.root)
    for unit in target.manifests if target.is_plugin else target.skills:
        if unit.entry_path not in packed_paths:
            path = target.project.get_display_path(unit.entry_path)
            raise RefusedError(Message("Cannot pack, since {path} is ignored or excluded.", path=path))
    return contents, archive


def _open_target(path: str, options: Options) -> Target:
    [job] = plan_jobs([path], options._replace(expect_version=None))
    project, root = job.project, job.start_paths[0]
    project.disk_root  # noqa: B018 - an archive is a usage error
    if match := match_location(root):  # the path of a manifest selects its plugin
        root = match[1]
        return build_target(project, root, project.repository.list_locations(root))
    return build_target(project, root, job.locations)


def plan_pack(path: str, output_directory: str, patterns: Sequence[str], options: Options) -> PackResult:
    """Build and audit the archive in memory. `patterns` are in `.gitignore` syntax, relative to `path`."""
    target = _open_target(path, options)
    project, version = exclude_baseline_waivers(target.project), find_version(target, options.expect_version)
    contents, archive = _build(target, patterns)
    limit = data.load("upload")["max-plugin-bytes"]
    if target.is_plugin and _UPLOAD_HOST in _list_hosts(target) and len(archive) >= limit:
        raise RefusedError(
            Message("Cannot pack: the claude.ai upload requires a plugin under {limit:,} bytes.", limit=limit)
        )
    results = check_packed_files(target.project, target.root, target.name, contents, archive)
    report = build_report(Job(project, list(results), set(), []), list(results.values()))
    return PackResult(
        path=os.path.normpath(os.path.join(output_directory, format_file_name(target.name, version))),
        name=target.name,
        version=version,
        archive=archive,
        contents=contents,
        secrets=list_secrets(project, contents.files),
        personal_data=list_personal_data(project, contents.files),
        report=report.make_release_gate(),
    )


def write_archive(result: PackResult) -> None:
    """Replace the file at `result.path` atomically."""
    directory = os.path.dirname(result.path) or "."
    os.makedirs(directory, exist_ok=True)
    with TemporaryDirectory(dir=directory, prefix=".skillstd-", suffix=".tmp") as temp_directory:
        with open(temp_path := os.path.join(temp_directory, "archive"), "wb") as file:
            file.write(result.archive)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temp_path, result.path)


def iter_pack_results(job: Job) -> Iterator[SkillResult]:
    """Yield the results that `pack` would get for each plugin in `job.start_paths`, and for each skill of `job`."""
    project = job.project.reopen()
    roots = [*job.start_paths, *(location.directory for location in list_outermost_skills(job.locations))]
    for root in dict.fromkeys(roots):
        with suppress(UsageError, RefusedError):
            target = build_target(project, root, [item for item in job.locations if is_under(item.directory, root)])
            contents, archive = _build(target, ())
            yield from check_packed_files(project, target.root, target.name, contents, archive).values()
