"""What each host lists to its model about a collection of skills, from data/listing.json."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.core.near_duplicates import group_near_duplicates
from skill_standardization.model.collection import SkillFacts


class ListingPolicy(NamedTuple):
    directories: list[str]
    """The host reads `skills/` in each of these."""
    duplicates: str
    """Which skills with one name load: "all", "one", "unknown", or by the "precedence" of `directories`."""
    budget: int | None = None
    """The default size of the whole listing in characters, or None if no budget is known."""
    description_limit: int | None = None
    lists_when_to_use: bool = False
    opt_out: str | None = None
    """The key that removes a skill from the listing."""
    has_plugin_namespaces: bool = False

    def is_listed(self, facts: SkillFacts) -> bool:
        if self.opt_out == "allow_implicit_invocation":
            return facts.allows_implicit_invocation
        return facts.is_listed or self.opt_out is None

    def measure_description(self, facts: SkillFacts) -> int:
        return len(facts.description) + (len(facts.when_to_use) if self.lists_when_to_use else 0)

    def measure_entry(self, facts: SkillFacts) -> int:
        """Return the characters of the name and the truncated description, without the host's markup."""
        length = self.measure_description(facts)
        return len(facts.name) + min(length, self.description_limit or length)


@cache
def load_policies() -> dict[str, ListingPolicy]:
    return {host: ListingPolicy(**values) for host, values in data.load("listing").items()}


def list_host_directories() -> list[str]:
    return sorted({name for policy in load_policies().values() for name in policy.directories})


def split_host_directory(path: str) -> tuple[str, str | None]:
    """Split `a/.claude/skills/b` into `a` and `.claude`. The second value is None outside a host's directory."""
    parts, names = path.split("/"), list_host_directories()
    for index in reversed(range(len(parts))):
        if parts[index] in names and parts[index + 1 : index + 2] in ([], ["skills"]):
            return "/".join(parts[:index]), parts[index]
    return path, None


def find_overlaps(skills: Iterable[SkillFacts]) -> list[Sequence[SkillFacts]]:
    """Return the groups of listed skills with nearly identical descriptions, largest first.

    Only the first skill with each name is compared, since R-02 reports duplicate names.
    """
    by_name: dict[str, SkillFacts] = {}
    for facts in skills:
        if facts.is_listed:
            by_name.setdefault(facts.name, facts)
    candidates = list(by_name.values())
    groups = group_near_duplicates([facts.signature for facts in candidates])
    return [[candidates[index] for index in group] for group in sorted(groups, key=len, reverse=True)]
