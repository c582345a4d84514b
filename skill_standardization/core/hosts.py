"""What each agent host does under a condition, from data/hosts.json."""

from collections.abc import Iterable
from functools import cache

from skill_standardization import data
from skill_standardization.core.messages import Message, format_list, pluralize


def list_host_names() -> list[str]:
    return list(data.load("hosts")["hosts"])


def format_host_titles(hosts: Iterable[str]) -> str:
    return format_list(Message(data.load("hosts")["hosts"][host]["title"]) for host in hosts)


def get_host_effect(host: str, condition: str) -> str:
    """Return "loads", "degraded", "skipped" or "unknown"."""
    reactions = data.load("hosts")["conditions"][condition]
    return next((reaction["effect"] for reaction in reactions if host in reaction["hosts"]), "unknown")


def harms_any_host(hosts: Iterable[str], condition: str) -> bool:
    return bool(hosts) and any(get_host_effect(host, condition) in ("skipped", "degraded") for host in hosts)


@cache
def describe_host_effects(condition: str, targeted_hosts: tuple[str, ...] = ()) -> tuple[Message, ...]:
    """Return clauses such as "Codex skips this skill", for `targeted_hosts` or, if that is empty, for all hosts."""
    clauses = []
    for reaction in data.load("hosts")["conditions"][condition]:
        hosts = [host for host in reaction["hosts"] if host in targeted_hosts or not targeted_hosts]
        if "does" in reaction and hosts:
            texts = data.load("hosts")["messages"][reaction["does"]]
            clauses.append(pluralize(texts["singular"], texts["plural"], len(hosts), hosts=format_host_titles(hosts)))
    return tuple(clauses)
