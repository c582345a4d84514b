"""The options of a command or API call."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skill_standardization.core.errors import UsageError
from skill_standardization.core.findings import Profile, Severity
from skill_standardization.core.hosts import list_host_names
from skill_standardization.core.messages import Message, add_suggestion, format_code


class Options(NamedTuple):
    """Each option overrides the configuration file, except `ignore` and `extend_select`, which extend it."""

    profile: str | None = None
    hosts: Sequence[str] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    fail_on: str | None = None
    expect_version: str | None = None
    config: str | None = None
    follow_links: bool = False
    changed: str | None = None
    staged: bool = False
    waivers: bool = True
    untrusted: bool = False
    """Disregard the configuration, waivers, inline comments and ignore files of the audited tree."""
    details: bool = False
    cache: bool = True
    workers: int | None = 1
    """None selects the worker count from the CPU count and the estimated run time."""
    extend_select: Sequence[str] = ()


def split_ids(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(part.strip() for value in values for part in value.split(",") if part.strip())


def validate_options(options: Options) -> None:
    for host in options.hosts:
        _require_choice(host, list_host_names(), Message("Unknown host {name}.", name=format_code(host)))
    if profile := options.profile:
        _require_choice(profile, ["auto", *Profile], Message("Unknown profile {name}.", name=format_code(profile)))
    if level := options.fail_on:
        message = Message("Unknown `fail_on` severity {name}.", name=format_code(level))
        _require_choice(level, [*Severity, "never"], message)


def _require_choice(value: str, choices: list[str], message: Message) -> None:
    if value not in choices:
        raise UsageError(add_suggestion(message, value, choices))
