"""Audit agent skills for defects that stop a host from loading them or an agent from following them."""

from skill_standardization.core.errors import ConfigError, SkillStdError, StateError, UsageError
from skill_standardization.core.version import __version__

# `typing` is not imported, because the working directory may still be first on `sys.path`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from skill_standardization.api import audit, fix, inspect, render
    from skill_standardization.core.findings import Finding, Problem, Profile, Severity, Span
    from skill_standardization.core.results import FixResult, Report
    from skill_standardization.model.skill import Skill
    from skill_standardization.rules.registry import check

__all__ = [
    "ConfigError",
    "Finding",
    "FixResult",
    "Problem",
    "Profile",
    "Report",
    "Severity",
    "Skill",
    "SkillStdError",
    "Span",
    "StateError",
    "UsageError",
    "__version__",
    "audit",
    "check",
    "fix",
    "inspect",
    "render",
]


def __getattr__(name: str) -> object:
    """Import the API on first use, so that the command line starts without loading it."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from skill_standardization.import_guard import ImportGuard

    with ImportGuard([]):
        import skill_standardization.api as api

    return getattr(api, name)
