"""Cached properties that take no lock, and that can be cleared."""

import functools
from collections.abc import Callable
from typing import Any, Generic, Self, TypeVar, overload

T = TypeVar("T")


class cached_property(Generic[T]):
    """`functools.cached_property` without the lock of Python 3.11, which triples the cost of the first access."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...

    @overload
    def __get__(self, instance: object, owner: type | None = None) -> T: ...

    def __get__(self, instance: object, owner: type | None = None) -> Self | T:
        if instance is None:
            return self
        value = self._compute(instance)
        setattr(instance, self._name, value)
        return value


@functools.cache
def _list_cached_properties(owner: type) -> frozenset[str]:
    members = (member for base in owner.__mro__ for member in vars(base).items())
    return frozenset(name for name, value in members if isinstance(value, cached_property))


def clear_cached_properties(instance: object, kept_name: str = "") -> None:
    """Delete the value of each cached property of `instance`, except that of `kept_name`."""
    owner: type = type(instance)
    values = vars(instance)
    for name in _list_cached_properties(owner).intersection(values):
        if name != kept_name:
            del values[name]
