"""Make a skill conform to a profile: apply the fixers, then block until an author has fixed the remaining findings."""

import os
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from skill_standardization.analysis.contract.changelog import find_changelog
from skill_standardization.analysis.contract.prose import detect_skill_language
from skill_standardization.commands.baseline import exclude_baseline_waivers
from skill_standardization.commands.bump.versions import find_version_error, get_version
from skill_standardization.commands.bump.workflow import plan_bump, write_bump
from skill_standardization.commands.refactor.briefs import Brief, iter_briefs, list_general_constraints
from skill_standardization.commands.refactor.content_loss import find_lost_content, make_refactor_finding
from skill_standardization.commands.refactor.unmanaged import find_paths_to_keep, list_unmanaged_paths
from skill_standardization.config.options import Options
from skill_standardization.config.settings import Config
from skill_standardization.core.errors import SkillStdError, StateError, UsageError
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.paths import ENTRY_FILE, SkillLocation, is_under, join_path, list_ancestors
from skill_standardization.engine.fixes.planner import Planner, SkillPlan
from skill_standardization.engine.jobs import locate_single_skill
from skill_standardization.engine.project import Project, get_project_argument, make_display_path, open_projects
from skill_standardization.engine.roots import locate_state_root
from skill_standardization.engine.runner import check_skill, open_skill
from skill_standardization.engine.suppression import apply_waivers
from skill_standardization.filesystem.base import FileSystem
from skill_standardization.filesystem.disk import DiskFileSystem
from skill_standardization.filesystem.overlay import PendingFile
from skill_standardization.model.repository import OverlayRepository
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import Tag
from skill_standardization.state.journal import Journal, Step
from skill_standardization.state.location import open_state_writer
from skill_standardization.state.refactor_state import BlockStatus, RefactorState, RefactorStore
from skill_standardization.state.writer import AtomicWriter, FileState

_MAX_STALLS = 3
_CHANGELOG_MESSAGES = {
    "en": "Brought the skill up to the {} profile of skill-standardization.",
    "zh": "按 skill-standardization 的 {} 规范完成改造。",
}


class RefactorResult(NamedTuple):
    status: Literal["blocked", "waiting", "stalled", "done", "aborted"]
    """`waiting`: a refactor was already in progress. `stalled`: `_MAX_STALLS` consecutive runs made no progress."""
    skill_path: str
    fixed_findings: Sequence[Finding] = ()
    briefs: Sequence[Brief] = ()
    constraints: Sequence[str] = ()
    brief_paths: Sequence[str] = ()
    initial_findings: Sequence[Finding] = ()
    versions: tuple[str | None, str | None] = (None, None)
    project_argument: str | None = None
    """The value of `undo --project`, or None for the project of the working directory."""
    kept_paths: Sequence[str] = ()
    """Files that `--abort` did not delete, because they are not in the backup but may predate the refactor."""
    block_status: BlockStatus | None = None
    manifest_messages: Sequence[Message] = ()


class Refactor:
    def __init__(self, path: str, options: Options, render_files: Callable[[RefactorResult], dict[str, str]]) -> None:
        """`render_files` returns the text of each file in which a blocked result is saved, by file name."""
        self.project, self.location = _locate_skill(path, options)
        self.journal = Journal(self.project.disk_root)
        self.store = RefactorStore(self.journal.state_writer, self.location.directory)
        self.display_path = self.project.get_display_path(self.location.directory)
        self.render_files = render_files

    def start(self, profile: str, level: str | None) -> RefactorResult:
        with self.journal.lock():
            if stored_state := self.store.read():
                return RefactorResult("waiting", self.display_path, block_status=stored_state.block_status)
            state = RefactorState(self.location.directory, profile, level or "minor", {}, {}, [], {})
            self._reopen_project(state)
            state.backup.update(self._read_files())
            state = state._replace(unmanaged=list_unmanaged_paths(self.project.files, state.skill, state.backup))
            plan = self._plan_fixes()
            state.inventory.update({path: plan.files[path].after for path in plan.files if is_under(path, state.skill)})
            return self._run_step(state, plan)

    def resume(self, level: str | None) -> RefactorResult:
        self._require_state()
        with self.journal.lock():
            state = self._require_state()
            self._reopen_project(state)
            return self._run_step(state._replace(bump=level or state.bump), self._plan_fixes())

    def abort(self) -> RefactorResult:
        self._require_state()
        with self.journal.lock():
            state = self._require_state()
            self._reopen_project(state)
            writer, errors, current_files = self.journal.writer, dict[str, str](), self._read_files()
            kept_paths = find_paths_to_keep(state, self.project.files, current_files)
            paths = sorted({*state.backup, *current_files, *state.external_paths}.difference(kept_paths))
            steps = [Step(path, writer.read(path), state.backup.get(path)) for path in paths]
            steps = [step for step in steps if step.before != step.after]
            self.journal.write_steps("refactor --abort", {state.skill: steps}, errors)
            if errors:
                raise StateError(Message("Cannot restore the skill: {reason}", reason=errors[state.skill]))
            deleted_paths = (step.path for step in steps if step.after is None)
            writer.remove_empty(sorted({parent for path in deleted_paths for parent in list_ancestors(path)[1:-1]}))
            self.store.clear()
        result = RefactorResult("aborted", self.display_path, project_argument=get_project_argument(self.project.root))
        return result._replace(kept_paths=list(map(self.project.get_display_path, kept_paths)))

    def _require_state(self) -> RefactorState:
        self.journal.recover()
        if state := self.store.read():
            return state
        message = Message("No refactor of {path} is in progress.", path=self.display_path)
        raise UsageError(join_messages([message, Message("Run `skillstd refactor {path}`.", path=self.display_path)]))

    def _reopen_project(self, state: RefactorState) -> None:
        self.project = _apply_profile(self.project.reopen(), state.profile)
        self.location = _find_location(self.project.files, state.skill)

    def _read_files(self) -> dict[str, FileState]:
        if not os.path.lexists(os.path.join(self.project.disk_root, self.location.directory)):
            return {}
        skill = open_skill(self.project.repository, self.project.config, self.location)
        paths = _list_file_paths(skill)
        if skill.read_errors:
            path, error = next(iter(skill.read_errors.items()))
            path = self.project.get_display_path(path)
            raise StateError(Message("Cannot back up the skill: {path} {reason}.", path=path, reason=error.reason))
        return {path: file for path in paths if (file := self.journal.writer.read(path))}

    def _plan_fixes(self) -> SkillPlan:
        return Planner(self.project, unsafe=True).plan([self.location])[0]

    def _run_step(self, state: RefactorState, plan: SkillPlan) -> RefactorResult:
        """Write `plan`, audit the skill, and either block on the remaining findings or finish."""
        created_paths = (path for path, change in plan.files.items() if change.before is None)
        state.external_paths.extend(path for path in created_paths if not is_under(path, state.skill))
        self.store.save(state)  # before any file changes
        _, errors = self.journal.write("refactor", {state.skill: list(plan.files.values())})
        if errors:
            reason = Message("Cannot write the fixes: {reason}", reason=errors[state.skill])
            hint = Message("Run `skillstd refactor {path} --continue`.", path=self.display_path)
            raise StateError(join_messages([reason, hint]))
        self._reopen_project(state)
        skill = open_skill(self.project.repository, self.project.config, self.location)
        findings = _find_blocking_findings(self.project, skill) + _find_losses(self.project, state)
        remaining = apply_waivers(findings, self.project.get_waivers(skill.directory)).unwaived
        remaining += _find_missing_version(self.project, skill, remaining)
        result = RefactorResult("done", self.display_path, plan.applied)
        return self._save_briefs(state, skill, remaining, result) if remaining else self._finish(state, skill, result)

    def _save_briefs(
        self, state: RefactorState, skill: Skill, findings: list[Finding], result: RefactorResult
    ) -> RefactorResult:
        # Progress is a new minimum count for some check in some file, which a cycle of edits never reaches.
        counts = Counter(f"{finding.check} {finding.path}" for finding in findings)
        has_progressed = not state.min_counts or any(counts[key] < count for key, count in state.min_counts.items())
        min_counts = dict(counts) | {key: min(counts[key], count) for key, count in state.min_counts.items()}
        state = state._replace(min_counts=min_counts, stall_count=0 if has_progressed else state.stall_count + 1)
        is_stalled = state.stall_count >= _MAX_STALLS
        block_status = BlockStatus(
            "no-progress" if is_stalled else "findings",
            state.block_status.since if state.block_status else time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            dict(Counter(finding.check for finding in findings).most_common()),
        )
        self.store.save(state._replace(block_status=block_status))
        result = result._replace(
            status="stalled" if is_stalled else "blocked",
            block_status=block_status,
            briefs=list(iter_briefs(self.project, skill, findings)),
            constraints=list_general_constraints(skill),
        )
        paths = [self.store.save_text(name, text) for name, text in self.render_files(result).items()]
        return result._replace(brief_paths=[make_display_path(self.store.writer.resolve_path(path)) for path in paths])

    def _finish(self, state: RefactorState, skill: Skill, result: RefactorResult) -> RefactorResult:
        original = _open_original_skill(self.project, state, with_fixes=False)
        initial_findings, version = _find_blocking_findings(self.project, original), get_version(skill)
        message = _CHANGELOG_MESSAGES[detect_skill_language(skill)].format(state.profile)
        # An interrupted run may have bumped the version already, which only the changelog can confirm.
        if version != state.target_version or _count_in_changelog(skill, message) <= _count_in_changelog(
            original, message
        ):
            plan = plan_bump(self.project, self.location, state.bump, message)
            self.store.save(state._replace(target_version=plan.new_version))
            write_bump(self.journal, self.location, plan)
            version, result = plan.new_version, result._replace(manifest_messages=plan.manifest_messages)
        self.store.clear()
        return result._replace(initial_findings=initial_findings, versions=(get_version(original), version))


def _count_in_changelog(skill: Skill, message: str) -> int:
    return changelog.text().count(message) if (changelog := find_changelog(skill)) else 0


def _list_file_paths(skill: Skill) -> list[str]:
    return [skill.get_path(name) for name, kind in skill.files.items() if kind == "file"]


def _locate_skill(path: str, options: Options) -> tuple[Project, SkillLocation]:
    """Locate the skill at `path`. During a refactor, its entry file or its directory may have been deleted."""
    parent, name = os.path.split(os.path.abspath(path))
    is_deleted = not os.path.lexists(path) and os.path.isdir(parent)
    [(project, [directory])] = open_projects([parent if is_deleted else path], options)
    directory = join_path(directory, name) if is_deleted else directory
    if _read_state(project, directory):
        return project, SkillLocation(directory)
    # Outside git, the state may be stored under a root that is below the project root.
    absolute_path = os.path.normpath(os.path.join(project.root, directory))
    if os.path.isdir(absolute_path) and (root := locate_state_root(absolute_path)) != project.root:
        files = DiskFileSystem(root)
        inner_project = Project(files, Config({}, options, root=root), root)
        if _read_state(inner_project, files.make_relative(absolute_path)):
            return inner_project, SkillLocation(files.make_relative(absolute_path))
    return locate_single_skill(path, options)


def _read_state(project: Project, skill_directory: str) -> RefactorState | None:
    writers = open_state_writer(project.disk_root), AtomicWriter(project.disk_root)
    return next(filter(None, (RefactorStore(writer, skill_directory).read() for writer in writers)), None)


def _apply_profile(project: Project, profile: str) -> Project:
    config = project.config.replace_options(project.config.options._replace(profile=profile))
    return exclude_baseline_waivers(Project(project.files, config, project.root, project.scope))


def _find_location(files: FileSystem, directory: str) -> SkillLocation:
    entry = files.lookup(join_path(directory, ENTRY_FILE))
    return SkillLocation(directory, entry[0] if entry else ENTRY_FILE)


def _find_blocking_findings(project: Project, skill: Skill) -> list[Finding]:
    result = check_skill(skill, project.config)
    if result.failures:
        path, reason, _ = result.failures[0]
        raise SkillStdError(join_messages([project.get_display_path(path), reason], ": "))
    return [finding for finding in result.findings if finding.severity is not Severity.NOTE]


def _open_original_skill(project: Project, state: RefactorState, with_fixes: bool) -> Skill:
    """Open the backup in `state` as a skill. `with_fixes` also applies the fixes of the first run."""
    current = open_skill(project.repository, project.config, SkillLocation(state.skill))
    contents = {path: file.content for path, file in state.backup.items()} | (state.inventory if with_fixes else {})
    overlay = {path: None if content is None else PendingFile(content, path) for path, content in contents.items()}
    repository = OverlayRepository(project.repository, dict.fromkeys(_list_file_paths(current)) | overlay)
    return open_skill(repository, project.config, _find_location(repository.files, state.skill))


def _find_losses(project: Project, state: RefactorState) -> list[Finding]:
    """Return the lost-content findings. The editable regions are recomputed, since stored ones could be altered."""
    original = _open_original_skill(project, state, with_fixes=True)
    current = open_skill(project.repository, project.config, _find_location(project.files, state.skill))
    removal_ids = project.config.checks.list_tagged_ids(Tag.REMOVAL)
    return find_lost_content(original, _find_blocking_findings(project, original), current, removal_ids)


def _find_missing_version(project: Project, skill: Skill, findings: list[Finding]) -> list[Finding]:
    """Return a finding if the version of `skill` cannot be incremented, unless one of `findings` reports that."""
    version_ids = project.config.checks.list_tagged_ids(Tag.VERSION)
    if (error := find_version_error(skill)) and not any(finding.check in version_ids for finding in findings):
        guidance = Message("Ask the skill's owner for the version, and set `version` under `metadata`.")
        return [make_refactor_finding(skill, "refactor/version", skill.entry_path, error, guidance)]
    return []


def find_refactor_findings(project: Project, location: SkillLocation, *, waivable_only: bool = True) -> list[Finding]:
    """Return the findings that block the refactor of the skill at `location`, if one is in progress."""
    state = _read_state(project, location.directory)
    if state is None:
        return []
    project = _apply_profile(project, state.profile)
    skill = open_skill(project.repository, project.config, location)
    findings = _find_blocking_findings(project, skill) + _find_losses(project, state)
    return findings if waivable_only else findings + _find_missing_version(project, skill, [])
