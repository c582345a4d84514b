"""What every kind of house rule provides."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from skill_standardization.core.findings import Problem
from skill_standardization.model.skill import Skill


class RuleDefinition(NamedTuple):
    title: str
    guidance: str
    find_problems: Callable[[Skill], Iterator[Problem]]
