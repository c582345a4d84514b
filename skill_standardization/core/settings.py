"""The settings that apply to one path."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Settings(NamedTuple):
    """The result of merging the defaults, the configuration and the options."""

    profile: str
    hosts: tuple[str, ...]
    select: tuple[str, ...]
    ignore: tuple[str, ...]
    severity: Mapping[str, str]
    with_severity: tuple[str, ...]
    """The ids to which any table of the configuration gives a severity, which enables them."""
    thresholds: Mapping[str, int]
    vocabulary: Mapping[str, Any]
    expect_version: str | None
