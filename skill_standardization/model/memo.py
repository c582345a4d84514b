"""Compute each analysis of a skill once."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from skill_standardization.model.skill_files import SkillFiles

P = ParamSpec("P")
S = TypeVar("S", bound=SkillFiles)
T = TypeVar("T")
_MISSING: Any = object()


def memoize(analyze: Callable[Concatenate[S, P], T]) -> Callable[Concatenate[S, P], T]:
    """Cache the result of `analyze(skill, *key)` until `skill.clear_cache()`. The key must be hashable."""

    @wraps(analyze)
    def get_result(skill: S, /, *key: P.args, **keywords: P.kwargs) -> T:
        cache_key = (analyze, key, *keywords.items()) if keywords else (analyze, key) if key else analyze
        result: T = skill.cached_results.get(cache_key, _MISSING)
        if result is _MISSING:
            result = skill.cached_results[cache_key] = analyze(skill, *key, **keywords)
        return result

    return get_result
