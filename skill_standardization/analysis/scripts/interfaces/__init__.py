"""Read the command line of a script statically."""

from skill_standardization.analysis.scripts.budget import reset_step_budget
from skill_standardization.analysis.scripts.interfaces import reasons
from skill_standardization.analysis.scripts.interfaces.model import Dispatch, Interface, UnknownInterface
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import LimitExceededError
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import JAVASCRIPT_SUFFIXES, SHELL_SUFFIXES


@memoize
def read_interface(skill: Skill, script: Source, allows_outline: bool = True) -> Interface:
    """With `allows_outline`, a Python script is parsed in part, which can omit code that adds options."""
    reset_step_budget(skill)
    try:
        return _read_by_language(skill, script, allows_outline)
    except LimitExceededError as error:
        return UnknownInterface(error.reason, exceeds_limit=True)
    except RecursionError:
        return reasons.TOO_DEEP


@memoize
def read_dispatch(skill: Skill, script: Source) -> Dispatch | None:
    """Return the subcommands that `script` selects with its own code, or None if it may accept any first argument."""
    reset_step_budget(skill)
    try:
        if script.name.endswith(".py"):
            from skill_standardization.analysis.scripts.interfaces.python_dispatch import read_python_dispatch

            return read_python_dispatch(skill, script)
        if script.name.endswith(SHELL_SUFFIXES):
            from skill_standardization.analysis.scripts.interfaces.shell_dispatch import read_shell_dispatch

            return read_shell_dispatch(skill, script)
        if script.name.endswith(JAVASCRIPT_SUFFIXES):
            from skill_standardization.analysis.scripts.interfaces.javascript_dispatch import read_javascript_dispatch

            return read_javascript_dispatch(skill, script)
    except (LimitExceededError, RecursionError):
        pass  # `read_interface` reports the limits of a script
    return None


def _read_by_language(skill: Skill, script: Source, allows_outline: bool) -> Interface:
    if script.name.endswith(".py"):
        from skill_standardization.analysis.scripts.interfaces.python import read_python

        return read_python(skill, script, allows_outline)
    if script.name.endswith(SHELL_SUFFIXES):
        from skill_standardization.analysis.scripts.interfaces.shell import read_shell

        return read_shell(skill, script)
    if script.name.endswith(JAVASCRIPT_SUFFIXES):
        from skill_standardization.analysis.scripts.interfaces.javascript import read_javascript

        return read_javascript(skill, script)
    return reasons.UNSUPPORTED_LANGUAGE
