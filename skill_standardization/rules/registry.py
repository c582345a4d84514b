"""Declare checks, and collect the checks of one project."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from skill_standardization import data
from skill_standardization.core.errors import ConfigError
from skill_standardization.core.findings import Problem, Profile, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.edits import Fixer

EVERY_CHECK = "\0all"
"""An id that selects the whole profile. A user cannot type it."""
HOUSE_RULE = "HOUSE"
"""The rule of the checks that the configuration defines."""
_PACKAGE = "skill_standardization"

CheckFunction = Callable[[Any], Iterator[Problem]]


class Scope(StrEnum):
    """The argument of a check."""

    SKILL = "skill"
    MANIFEST = "manifest"
    COLLECTION = "collection"
    """The check runs after those of the skills, and reports in their entry files. It cannot have a fixer."""


class Tag(StrEnum):
    """What the engine and the commands need to know about a check. data/rules.json tags whole rules."""

    SECURITY = "security"
    """A skill cannot disable the check with a configuration file, an inline comment or its role."""
    HOST_LOADING = "host-loading"
    """Its findings decide whether a host loads the skill."""
    NAME = "name"
    """Its fix may become possible when another skill is renamed."""
    VERSION = "version"
    """It reports a missing or inconsistent version."""
    EXPECTED_VERSION = "expected-version"
    """It runs exactly when `--expect-version` is given."""
    PACKAGING = "packaging"
    """It runs only in `pack`, or if it is selected by its own id."""
    INSTRUCTIONS = "instructions"
    """It reports text that misleads an agent, so its findings are notes in a document that no agent follows."""
    CONTRACT = "contract"
    """Its rule is mainly a part of the contract, so selecting the rule also selects the rule's contract checks."""
    REMOVAL = "removal"
    """Deleting the file resolves its finding."""
    PYTHON_LINT = "python-lint"
    """It needs ruff's diagnostics, which the engine computes for a batch of skills at once."""


class Check(NamedTuple):
    id: str
    severity: Severity
    profile: Profile
    guidance: str
    run: CheckFunction
    fixer: Fixer | None
    layer: str
    tags: frozenset[str] = frozenset()
    scopes: tuple[Scope, ...] = (Scope.SKILL,)
    contract_severity: Severity | None = None
    """Replaces `severity` for a skill under the contract, which also requires tidiness."""
    options: tuple[str, ...] = ()
    """The configuration keys and command-line options that it reads, such as `thresholds.triggers` and `--host`."""

    @property
    def is_security(self) -> bool:
        return Tag.SECURITY in self.tags

    @property
    def rule(self) -> str:
        return self.id.partition("/")[0]

    @property
    def title(self) -> str:
        return self.explanation.partition("\n")[0]

    @property
    def explanation(self) -> str:
        """The docstring of `run`, with each paragraph on one line."""
        return "\n\n".join(" ".join(paragraph.split()) for paragraph in (self.run.__doc__ or "").split("\n\n"))

    @property
    def fix(self) -> str:
        return self.fixer.safety if self.fixer else "manual"

    def is_named_by(self, ids: Iterable[str]) -> bool:
        return self.id in ids or self.rule in ids or EVERY_CHECK in ids


_declared_checks: dict[tuple[str, str], Check] = {}
"""Keyed by the declaring package and the id."""


def check(
    id: str,
    severity: Severity,
    profile: Profile = Profile.PORTABLE,
    *,
    guidance: str,
    fixer: Fixer | None = None,
    layer: str = "L4",
    tags: Iterable[Tag] = (),
    scopes: Iterable[Scope] = (Scope.SKILL,),
    contract_severity: Severity | None = None,
    options: Iterable[str] = (),
) -> Callable[[CheckFunction], CheckFunction]:
    """Declare a check. The first line of its docstring is its title, and the next paragraph says why it matters.

    `layer` applies to a plugin's checks; a built-in check has its rule's layer. Raises ValueError if another function
    of the same package has declared `id`.
    """

    def declare(run: CheckFunction) -> CheckFunction:
        rule = data.load("rules").get(id.partition("/")[0], {"layer": layer})
        key = run.__module__.partition(".")[0], id
        # A module that failed to import declares its checks again when the import is retried.
        if key in _declared_checks and _declared_checks[key].run.__code__ != run.__code__:
            raise ValueError(f"the check id {id} is declared twice")
        all_tags = frozenset((*tags, *rule.get("tags", ())))
        _declared_checks[key] = Check(
            id,
            Severity(severity),
            Profile(profile),
            guidance,
            run,
            fixer,
            rule["layer"],
            all_tags,
            tuple(scopes),
            contract_severity,
            tuple(options),
        )
        return run

    return declare


def register_house_checks(checks: list[Check]) -> list[Check]:
    """Add `checks` to `list_loaded_checks`, from which reports take titles, and return them."""
    _declared_checks.update({("", check.id): check for check in checks})  # no package declares them
    return checks


def list_package_checks(package: str) -> list[Check]:
    return [check for (owner, _), check in _declared_checks.copy().items() if owner == package]


@cache
def load_builtin_checks(profile: Profile, is_markdown_only: bool = False) -> tuple[Check, ...]:
    """Import and return the checks that `profile` adds, or those that apply to a skill of Markdown files only."""
    package = importlib.import_module(f"{__package__}.{profile}")
    omitted_names = getattr(package, "NON_MARKDOWN_MODULE_NAMES", ()) if is_markdown_only else ()
    modules = [f"{package.__name__}.{name}" for name in package.MODULE_NAMES if name not in omitted_names]
    for module in modules:
        importlib.import_module(module)
    checks = (check for check in list_package_checks(_PACKAGE) if check.run.__module__ in modules)
    return tuple(sorted(checks, key=lambda check: (check.rule, modules.index(check.run.__module__))))


def list_builtin_checks() -> list[Check]:
    return sorted(
        (check for profile in Profile for check in load_builtin_checks(profile)), key=lambda check: check.rule
    )


def list_loaded_checks() -> list[Check]:
    """Return the built-in checks, and those of the plugins and house rules that are loaded so far."""
    return list_builtin_checks() + [check for (owner, _), check in _declared_checks.copy().items() if owner != _PACKAGE]


class CheckSet:
    """The checks of one project: the built-in ones, which are imported on first use, and `extra_checks`."""

    def __init__(self, extra_checks: Iterable[Check] = ()) -> None:
        self._extra_checks: dict[str, Check] = {}
        for check in extra_checks:  # two entry points may name one package
            if self._extra_checks.setdefault(check.id, check) != check:
                raise ConfigError(Message("Two plugins declare the check {id}.", id=format_code(check.id)))

    def list_profile(self, profile: Profile, is_markdown_only: bool = False) -> list[Check]:
        """Return the checks that `profile` adds."""
        return [
            *load_builtin_checks(profile, is_markdown_only),
            *(check for check in self._extra_checks.values() if check.profile is profile),
        ]

    def list_all(self) -> list[Check]:
        return [*list_builtin_checks(), *self._extra_checks.values()]

    def list_tagged_ids(self, tag: Tag, profiles: Iterable[Profile] = Profile) -> list[str]:
        return [check.id for profile in profiles for check in self.list_profile(profile) if tag in check.tags]
