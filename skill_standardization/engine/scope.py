"""Determine what the configuration and the options omit from an audit."""

from collections.abc import Iterable

from skill_standardization.config.settings import Config
from skill_standardization.core.findings import Profile
from skill_standardization.core.results import AuditScope, ScopeOverride
from skill_standardization.engine.selection import find_disabled_checks


def build_scope(config: Config, skill_profiles: Iterable[str]) -> AuditScope:
    """Return the scope under `config`. Contract checks count as disabled only if `skill_profiles` has the contract."""
    profiles = list(Profile) if Profile.CONTRACT in skill_profiles else [Profile.PORTABLE]
    disabled_ids = set(find_disabled_checks(config, profiles))
    overrides = [
        ScopeOverride(tuple(override["paths"]), tuple(sorted(ids)))
        for index, override in enumerate(config.overrides)
        if (ids := set(find_disabled_checks(config, profiles, (index,))) - disabled_ids)
    ]
    return AuditScope(
        configs=[config.path] if config.path else [],
        selection=list(dict.fromkeys(config.get_override_settings(()).select)),
        disabled_checks=sorted(disabled_ids),
        overrides=overrides,
        excluded_paths=list(config.values.get("exclude", ())),
        changed=config.options.changed,
        staged=config.options.staged,
    )


def merge_scopes(scopes: list[AuditScope]) -> AuditScope:
    """Return the union of `scopes`, which are of several projects that were audited with the same options."""
    return scopes[0]._replace(
        configs=sorted({path for scope in scopes for path in scope.configs}),
        selection=list(dict.fromkeys(id for scope in scopes for id in scope.selection)),
        disabled_checks=sorted({id for scope in scopes for id in scope.disabled_checks}),
        overrides=list(dict.fromkeys(override for scope in scopes for override in scope.overrides)),
        excluded_paths=list(dict.fromkeys(pattern for scope in scopes for pattern in scope.excluded_paths)),
    )
