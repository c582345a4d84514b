"""Decide which checks run on a skill, and the severity of each problem."""

from collections.abc import Iterable
from typing import NamedTuple

from skill_standardization.analysis.declarations import is_under_contract
from skill_standardization.analysis.reachability import is_background_document, is_disclaimed
from skill_standardization.analysis.roles import Role, get_role
from skill_standardization.config.settings import Config
from skill_standardization.core import hosts
from skill_standardization.core.findings import Problem, Profile, Severity
from skill_standardization.core.settings import Settings
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.rules.registry import Check, Scope, Tag


class Selection(NamedTuple):
    checks: list[Check]
    ids: frozenset[str]
    checks_by_scope: dict[Scope, list[Check]]


@memoize
def get_profile(skill: Skill) -> Profile:
    return Profile.CONTRACT if is_under_contract(skill) else Profile.PORTABLE


def select_checks(profile: Profile, config: Config, entry_path: str, is_markdown_only: bool = False) -> Selection:
    """Return the checks that run on the skill at `entry_path`."""
    settings = config.get_settings(entry_path)
    key = profile, is_markdown_only, id(settings)  # `config` keeps each Settings alive
    if key not in config.selections:
        security_settings = config.security_config.get_settings(entry_path)
        checks = [
            check
            for check in _list_candidates(profile, config, settings, is_markdown_only)
            if _is_selected(check, security_settings if check.is_security else settings)
        ]
        checks_by_scope = {scope: [check for check in checks if scope in check.scopes] for scope in Scope}
        config.selections[key] = Selection(checks, frozenset(check.id for check in checks), checks_by_scope)
    selection: Selection = config.selections[key]
    return selection


def _list_candidates(profile: Profile, config: Config, settings: Settings, is_markdown_only: bool) -> list[Check]:
    """Return the checks of `profile`, and the contract checks that `settings` selects or gives a severity."""
    checks = config.checks.list_profile(Profile.PORTABLE, is_markdown_only)
    named_ids = (*settings.select, *settings.with_severity)
    portable_checks = [check for check in checks if Tag.CONTRACT not in check.tags]
    contract_ids = [id for id in named_ids if not any(check.is_named_by([id]) for check in portable_checks)]
    contract_ids += config.extended_ids
    if profile is Profile.CONTRACT or contract_ids or settings.expect_version is not None:
        checks += (
            check
            for check in config.checks.list_profile(Profile.CONTRACT)
            if profile is Profile.CONTRACT or check.is_named_by(contract_ids) or Tag.EXPECTED_VERSION in check.tags
        )
    requested_ids = (*named_ids, *config.extended_ids)
    return [check for check in checks if Tag.PACKAGING not in check.tags or check.id in requested_ids]


def _is_selected(check: Check, settings: Settings) -> bool:
    if check.is_named_by(settings.ignore) or (Tag.EXPECTED_VERSION in check.tags and settings.expect_version is None):
        return False
    return not settings.select or check.is_named_by((*settings.select, *settings.with_severity))


def is_enabled_for_file(check: Check, profile: Profile, settings: Settings) -> bool:
    """Return whether `check` reports in a file with `settings`.

    A check that runs only because an override gives it a severity reports only in that override's paths.
    """
    if not settings.with_severity and not settings.ignore:
        return True
    is_in_profile = profile is Profile.CONTRACT or check.profile is Profile.PORTABLE
    is_selected = check.is_named_by(settings.select) or (is_in_profile and not settings.select)
    if check.is_named_by(settings.with_severity) and not is_selected and not check.is_named_by(settings.severity):
        return False
    return not check.is_named_by(settings.ignore)


def _is_in_background_text(skill: Skill, check: Check, problem: Problem) -> bool:
    """Return whether `problem` is about instructions, but in text that the agent does not follow."""
    if Tag.INSTRUCTIONS not in check.tags or check.profile is Profile.CONTRACT or problem.span.is_whole_file:
        return False
    document = skill.read_source(problem.span.path)
    return isinstance(document, Document) and (
        is_background_document(skill, document) or is_disclaimed(document, problem.span.start)
    )


def choose_severity(skill: Skill, check: Check, problem: Problem, settings: Settings) -> Severity:
    if configured := settings.severity and (settings.severity.get(check.id) or settings.severity.get(check.rule)):
        return Severity(configured)
    role = get_role(skill)
    if role is not Role.INSTALLED and not check.is_security and (role is not Role.SUBDOCUMENT or check.layer == "L1"):
        return Severity.NOTE
    if get_profile(skill) is Profile.CONTRACT:
        severity = problem.severity or check.contract_severity or check.severity
    else:
        severity = problem.severity or check.severity
        if severity is not Severity.NOTE and _is_in_background_text(skill, check, problem):
            return Severity.NOTE
    if not problem.condition or not settings.hosts:
        return severity
    effects = {hosts.get_host_effect(host, problem.condition) for host in settings.hosts}
    if effects & {"skipped", "degraded"}:
        return Severity.ERROR
    return Severity.NOTE if effects == {"loads"} else severity


def find_disabled_checks(
    config: Config, profiles: Iterable[Profile], override_indexes: tuple[int, ...] = ()
) -> list[str]:
    """Return the checks of `profiles` that `select` or `ignore` disables under the overrides at `override_indexes`."""
    settings = config.get_override_settings(override_indexes)
    if not settings.select and not settings.ignore:
        return []  # a fully cached audit does not import the checks
    security_settings = config.security_config.get_override_settings(() if config.is_in_skill else override_indexes)
    return [
        check.id
        for profile in profiles
        for check in config.checks.list_profile(profile)
        if Tag.EXPECTED_VERSION not in check.tags or settings.expect_version is not None
        if Tag.PACKAGING not in check.tags
        if not _is_selected(check, security_settings if check.is_security else settings)
    ]


def find_disabled_security_checks(config: Config) -> list[str]:
    """Return the security checks that the configuration file disables, or lowers to a note, for any path."""
    values = config.security_config.values
    tables = [values, *config.security_config.overrides]
    disabled_ids = [id for table in tables for id in table.get("ignore", ())]
    disabled_ids += [id for table in tables for id, level in table.get("severity", {}).items() if level == "note"]
    selected_ids = [*values["select"], *values.get("severity", ())] if values.get("select") else None
    if not disabled_ids and selected_ids is None:
        return []
    return [
        check.id
        for check in config.checks.list_profile(Profile.PORTABLE)
        if check.is_security
        and (check.is_named_by(disabled_ids) or (selected_ids and not check.is_named_by(selected_ids)))
    ]
