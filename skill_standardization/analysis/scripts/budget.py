"""The step budget for reading the command line of one script."""

from skill_standardization.core.messages import Message
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.limits import LimitExceededError, get_script_limit


class _Budget:
    remaining_steps = 0


@memoize
def _get_budget(skill: Skill) -> _Budget:
    return _Budget()


def reset_step_budget(skill: Skill) -> None:
    """Start the budget for one script, whose constants and calls can multiply the work of reading its options."""
    _get_budget(skill).remaining_steps = get_script_limit("command-line", "steps")


def consume_steps(skill: Skill, step_count: int = 1) -> None:
    """Subtract `step_count` from the budget. Raises LimitExceededError when the budget is exhausted."""
    budget = _get_budget(skill)
    budget.remaining_steps -= step_count
    if budget.remaining_steps < 0:
        raise LimitExceededError(get_script_limit("command-line", "steps"), Message("steps to read its options"))
