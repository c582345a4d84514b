"""Plan fixes in memory: collect them, keep those that pass verification, and repeat."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.core.changes import Change, Edit, FileChange, Move
from skill_standardization.core.findings import Finding, Safety
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import SkillLocation, get_base_name, normalize_skill_name
from skill_standardization.core.progress import ProgressCallback, track_progress
from skill_standardization.engine.findings import CheckResult
from skill_standardization.engine.fixes import verification
from skill_standardization.engine.fixes.apply import (
    FixRefusedError,
    PendingChanges,
    Splice,
    apply_changes,
    resolve_edit,
)
from skill_standardization.engine.project import Project
from skill_standardization.engine.runner import open_skill, run_checks
from skill_standardization.engine.suppression import filter_unwaived
from skill_standardization.filesystem.overlay import PendingFiles
from skill_standardization.fixers.edits import Fixer
from skill_standardization.model.memo import memoize
from skill_standardization.model.repository import OverlayRepository, Repository
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.markdown_limits import count_markup

MAX_ROUNDS = 3
_MIN_WEIGHT = 2000


class Fix(NamedTuple):
    result: CheckResult
    fixer: Fixer


class _FixAttempt(NamedTuple):
    """A skill with `fixes` applied in memory, and its check results."""

    fixes: list[Fix]
    pending: PendingChanges
    skill: Skill
    results: list[CheckResult]


class SkillPlan:
    """The changes to one skill, which are written atomically."""

    def __init__(self, location: SkillLocation) -> None:
        self.location = location
        self.applied: list[Finding] = []
        self.refused: list[tuple[Finding, str]] = []
        self.files: dict[str, FileChange] = {}
        self.retry_weight = 0
        """The total weight of the attempts that failed verification."""

    def record_changes(self, skill: Skill, pending_files: PendingFiles) -> None:
        """Merge the `pending_files` of one round into `files`, keeping each file's original content as `before`."""
        previous = dict(self.files)
        for path, pending_file in pending_files.items():
            if path in previous:
                before = previous[path].before
            else:
                source = skill.read_source(path) if skill.file_system.exists(path) else None
                before = source.data if source else None
            after, origin, made_executable = pending_file or (None, None, False)
            if origin_change := previous.get(origin or ""):
                origin, made_executable = origin_change.origin, made_executable or origin_change.made_executable
            self.files[path] = FileChange(path, before, after, origin, made_executable)


@memoize
def _compute_weight(skill: Skill) -> int:
    """Estimate the cost of auditing one attempt from the markup and size of the skill's largest Markdown file."""
    return max([_MIN_WEIGHT, *(count_markup(doc.data) + len(doc.data) // 20 for doc in skill.docs)])


def _find_exceeded_limit(skill: Skill, plan: SkillPlan) -> str | None:
    if _compute_weight(skill) > (limit := data.get_limit("fix-weight")):
        return Message("a Markdown file of the skill exceeds the `fix-weight` limit of {limit:,}", limit=limit)
    if plan.retry_weight > (limit := data.get_limit("fix-retry-weight")):
        return Message("the fixes refused before it exceed the `fix-retry-weight` limit of {limit:,}", limit=limit)
    return None


class Planner:
    def __init__(
        self, project: Project, unsafe: bool, should_apply: Callable[[CheckResult], bool] = lambda _: True
    ) -> None:
        self.project = project
        self.unsafe = unsafe
        self.should_apply = should_apply
        self.repository = OverlayRepository(project.repository)
        """The project with every accepted fix applied."""
        # A fix must not cause a finding, even of a check that was not selected.
        self._full_config = project.config.remove_selection()

    def plan(
        self, locations: list[SkillLocation], rounds: int | None = None, on_progress: ProgressCallback | None = None
    ) -> list[SkillPlan]:
        plans = active_plans = [SkillPlan(location) for location in locations]
        for _ in range(rounds or MAX_ROUNDS):
            tracked_plans = track_progress(active_plans, on_progress, Message("Verifying fixes"))
            progressed = {plan for plan in tracked_plans if self._run_round(plan)}
            if not progressed:
                break
            # Renaming one skill can make its old name available to another.
            active_plans = [plan for plan in plans if plan in progressed or self._has_name_mismatch(plan)]
        return plans

    def plan_changes(self, location: SkillLocation, changes: list[Change]) -> SkillPlan:
        """Verify `changes` that fix no finding, such as a version bump. Raises FixRefusedError."""
        skill, plan = open_skill(self.repository, self.project.config, location), SkillPlan(location)
        before, after = self._try_fixes(skill, []), self._try_fixes(skill, [], changes)
        verification.require_same_meaning(skill, after.skill, after.pending, changes_structure=False)
        verification.require_no_new_findings(before.results, after.results, [], after.pending)
        plan.record_changes(skill, after.pending.files)
        return plan

    def _has_name_mismatch(self, plan: SkillPlan) -> bool:
        skill = open_skill(self.repository, self.project.config, plan.location)
        return skill.name != skill.folder_name

    def _run_round(self, plan: SkillPlan) -> bool:
        skill = open_skill(self.repository, self.project.config, plan.location)
        plan.refused = []
        config = self.project.config
        results, _ = run_checks(skill, config)
        offered = [
            Fix(result, fixer)
            for result in filter_unwaived(results, skill, self.project)
            if (fixer := result.check.fixer) and result.changes
            if (self.unsafe or fixer.safety is Safety.SAFE) and self.should_apply(result)
        ]
        fixes = self._select_disjoint_fixes(skill, offered, plan)
        if not fixes:
            return False
        has_run_all = not skill.settings.select and not config.options.ignore
        unmodified = _FixAttempt([], PendingChanges({}, {}, {}), skill, results)
        accepted = unmodified if has_run_all else self._try_fixes(skill, [])
        for reveals in (True, False):
            batch = [fix for fix in fixes if fix.fixer.reveals_text is reveals]
            accepted = self._accept_fixes(skill, accepted, batch, plan)
        plan.applied += [fix.result.finding for fix in accepted.fixes]
        plan.record_changes(skill, accepted.pending.files)
        plan.location = SkillLocation(skill.directory, accepted.skill.entry_name)
        self.repository.update(accepted.pending.files)
        skill.clear_cache()
        return bool(accepted.fixes)

    def _select_disjoint_fixes(self, skill: Skill, offered: list[Fix], plan: SkillPlan) -> list[Fix]:
        """Return the `offered` fixes that do not overlap an earlier one. The others are retried in the next round."""
        selected: list[Fix] = []
        splices_by_path: dict[str, dict[Edit, Splice]] = {}
        for fix in sorted(offered, key=lambda fix: not fix.fixer.reveals_text):
            try:
                splices = {edit: resolve_edit(skill, edit) for edit in fix.result.changes if isinstance(edit, Edit)}
                if any(
                    splice.overlaps(other_splice) and edit != other_edit
                    for edit, splice in splices.items()
                    for other_edit, other_splice in splices_by_path.get(edit.path, {}).items()
                ):
                    reason = Message("it still overlaps other fixes after {count} rounds", count=MAX_ROUNDS)
                    raise FixRefusedError(reason)
            except FixRefusedError as refusal:
                plan.refused.append((fix.result.finding, refusal.args[0]))
            else:
                selected.append(fix)
                for edit, splice in splices.items():
                    splices_by_path.setdefault(edit.path, {})[edit] = splice
        return selected

    def _accept_fixes(self, skill: Skill, accepted: _FixAttempt, fixes: list[Fix], plan: SkillPlan) -> _FixAttempt:
        """Add to `accepted` the `fixes` that pass verification. They are tried together, and bisected on failure."""
        if not fixes:
            return accepted
        if reason := _find_exceeded_limit(skill, plan):
            plan.refused += [(fix.result.finding, reason) for fix in fixes]
            return accepted
        try:
            attempt = self._try_fixes(skill, accepted.fixes + fixes)
            self._verify(skill, accepted, attempt, fixes)
        except FixRefusedError as refusal:
            plan.retry_weight += _compute_weight(skill)
            if len(fixes) == 1:
                plan.refused.append((fixes[0].result.finding, refusal.args[0]))
                return accepted
            half = len(fixes) // 2
            accepted = self._accept_fixes(skill, accepted, fixes[:half], plan)
            return self._accept_fixes(skill, accepted, fixes[half:], plan)
        return attempt

    def _try_fixes(self, skill: Skill, fixes: list[Fix], extra_changes: Sequence[Change] = ()) -> _FixAttempt:
        pending = apply_changes(skill, [*(change for fix in fixes for change in fix.result.changes), *extra_changes])
        entry_name = get_base_name(pending.moves.get(skill.entry_path, skill.entry_name))
        repository = OverlayRepository(self.repository, pending.files)
        new_skill = open_skill(repository, self._full_config, SkillLocation(skill.directory, entry_name))
        new_skill.syntax_trees = skill.syntax_trees
        results, failures = run_checks(new_skill, self._full_config, offer_fixes=False)
        if failures and (fixes or extra_changes):
            raise FixRefusedError(failures[0].reason)
        return _FixAttempt(fixes, pending, new_skill, results)

    def _verify(self, skill: Skill, accepted: _FixAttempt, attempt: _FixAttempt, fixes: list[Fix]) -> None:
        fixed = [fix.result for fix in fixes]
        changes_structure = any(fix.fixer.changes_structure for fix in attempt.fixes)
        verification.require_same_meaning(skill, attempt.skill, attempt.pending, changes_structure)
        verification.require_findings_resolved(accepted.results, attempt.results, fixed)
        if accepted.skill.frontmatter.is_readable and attempt.skill.name not in (None, accepted.skill.name):
            self.require_free_name(attempt.skill)
            self._require_unused_name(accepted.skill)
        if not fixes[0].fixer.reveals_text:
            verification.require_no_new_findings(accepted.results, attempt.results, fixed, attempt.pending)
        moves_files = any(isinstance(change, Move) for result in fixed for change in result.changes)
        if moves_files or any(fix.fixer.changes_structure for fix in fixes):
            for location in self.project.repository.find_linking_skills(skill.directory):
                before, after = (self._audit_skill(location, state.skill.repository) for state in (accepted, attempt))
                verification.require_no_new_findings(before, after, [], attempt.pending)

    def require_free_name(self, skill: Skill) -> None:
        """Raise FixRefusedError if any other skill in the project has the name of `skill`."""
        key = normalize_skill_name(skill.name or "")
        for directory in self.repository.find_all_with_name(key):
            other = open_skill(self.repository, self._full_config, SkillLocation(directory))
            if directory != skill.directory and normalize_skill_name(other.name or "") == key:
                path = format_code(self.project.get_display_path(directory))
                raise FixRefusedError(Message("the skill {path} already has that name", path=path))

    def _require_unused_name(self, skill: Skill) -> None:
        """Raise FixRefusedError if renaming `skill` would leave a reference to its current name."""
        name, repository = skill.name or "", self.project.repository
        if all(directory == skill.directory for directory in repository.find_in_project(name)):
            for path in repository.find_referrers(name)[:1]:
                location = format_code(self.project.get_display_path(path))
                raise FixRefusedError(
                    Message("{path} refers to the skill as {name}", path=location, name=format_code(name))
                )

    def _audit_skill(self, location: SkillLocation, repository: Repository) -> list[CheckResult]:
        return run_checks(open_skill(repository, self._full_config, location), self._full_config, offer_fixes=False)[0]
