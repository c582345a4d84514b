"""R-04: the descriptions of the skills that are installed together."""

from collections.abc import Iterator
from itertools import islice

from skill_standardization.analysis.listing import find_overlaps, load_policies, split_host_directory
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.hosts import format_host_titles
from skill_standardization.core.messages import Message, format_code, join_messages, pluralize
from skill_standardization.model.collection import Collection
from skill_standardization.rules.registry import Scope, check

_MAX_OVERLAP_FINDINGS = 5


def _select_hosts(collection: Collection) -> list[str]:
    """Return the targeted hosts, or else the main host that reads the directory or manifest of `collection`."""
    policies = load_policies()
    if collection.hosts:
        return [host for host in policies if host in collection.hosts]
    if ".codex-plugin/" in (collection.manifest_path or ""):
        return ["codex"]
    directory = split_host_directory(collection.directory)[1]
    return [host for host, policy in policies.items() if directory is None or directory in policy.directories][:1]


def _iter_budget_problems(collection: Collection, host: str) -> Iterator[Problem]:
    policy = load_policies()[host]
    skills = list(filter(policy.is_listed, collection.skills))
    sizes = list(map(policy.measure_entry, skills))
    if policy.budget is not None and (size := sum(sizes)) > policy.budget:
        largest = skills[sizes.index(max(sizes))]
        message = Message(
            "the names and descriptions of the {count:,} skills that are installed together total {size:,} characters, "
            "expected at most {budget:,}, the default listing budget of {host}; the largest is {name}",
            count=len(skills),
            size=size,
            budget=policy.budget,
            host=format_host_titles([host]),
            name=format_code(largest.name),
        )
        span = Span(collection.manifest_path) if collection.manifest_path else largest.description_span
        yield Problem(span, message, subject="total", size=size)


def _iter_truncation_problems(collection: Collection, host: str) -> Iterator[Problem]:
    policy = load_policies()[host]
    if not policy.lists_when_to_use or (limit := policy.description_limit) is None:
        return
    for facts in collection.skills:
        # R-04/too-long reports a description that is too long by itself.
        if facts.when_to_use and policy.is_listed(facts) and (size := policy.measure_description(facts)) > limit:
            message = Message(
                "`description` and `when_to_use` total {size:,} characters, but {host} lists only the first {limit:,}",
                size=size,
                host=format_host_titles([host]),
                limit=limit,
            )
            guidance = Message("Shorten `description` or `when_to_use`, and put the main use case first.")
            yield Problem(facts.description_span, message, guidance, subject="entry", size=size)


@check(
    "R-04/listing-budget",
    Severity.NOTE,
    guidance="Shorten the largest descriptions, which `skillstd inspect DIRECTORY` lists, or split the collection.",
    scopes=[Scope.COLLECTION],
    options=["--host"],
)
def check_listing_budget(collection: Collection) -> Iterator[Problem]:
    """The descriptions of one plugin or directory should fit a host's listing budget.

    Beyond its budget, a host truncates or drops descriptions, so the model cannot choose those skills by their purpose.

    The default is 8,000 characters in Claude Code and Codex, where it grows with the context window, and 15,000 in
    Copilot. Claude Code also truncates each `description` plus `when_to_use` at 1,536 characters. Skills that a host
    does not list to its model are not counted.
    """
    hosts = _select_hosts(collection)
    yield from islice((problem for host in hosts for problem in _iter_budget_problems(collection, host)), 1)
    for host in hosts:
        yield from _iter_truncation_problems(collection, host)


@check(
    "R-04/overlap",
    Severity.NOTE,
    guidance="State in each description what distinguishes the skill, or merge the skills.",
    scopes=[Scope.COLLECTION],
)
def check_overlap(collection: Collection) -> Iterator[Problem]:
    """Skills that are installed together should not have nearly identical descriptions.

    The model chooses a skill by its description. If two descriptions are nearly identical, it may choose the wrong
    skill.

    Two descriptions are nearly identical if they share about 80% of their distinct words. Each group of such skills
    gets one finding, and a collection with more than five groups gets only one.
    """
    groups = find_overlaps(collection.skills)
    is_summary = len(groups) > _MAX_OVERLAP_FINDINGS
    for first, second, *others in groups[:1] if is_summary else groups:
        message = pluralize(
            "the description is nearly identical to that of {name}",
            "the description is one of {count:,} that are nearly identical to that of {name}",
            len(others) + 1,
            name=format_code(first.name),
        )
        if is_summary:
            summary = Message("`skillstd inspect` lists {count:,} more such groups", count=len(groups) - 1)
            message = join_messages([message, summary], "; ")
        yield Problem(second.description_span, message)
