"""Find the sections of `SKILL.md` that are already in the required order."""

from bisect import bisect_right
from functools import cache

from skill_standardization import data
from skill_standardization.analysis.contract.sections import Section, find_sections, list_sections
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill


@cache
def _load_ranks() -> dict[str | None, int]:
    return {kind: rank for rank, kind in enumerate(data.load("contract/sections"))}


def get_rank(section: Section) -> int:
    return _load_ranks()[section.kind]


@memoize
def list_known_sections(skill: Skill) -> list[Section]:
    """Return the sections that have a required position. Hard rules may be anywhere above the workflow."""
    workflow_end = next((section.end for section in find_sections(skill, "workflow")), 0)
    return [
        section
        for section in list_sections(skill)
        if section.kind and not (section.kind == "hard-rules" and section.end < workflow_end)
    ]


@memoize
def find_ordered_indexes(skill: Skill) -> list[int]:
    """Return the indexes of the longest ordered subsequence of the known sections. Earlier sections win a tie."""
    ranks = [get_rank(section) for section in list_known_sections(skill)]
    # Compute, from the last section to the first, the length of the longest subsequence that starts at each one.
    lengths: list[int] = []
    negated_first_ranks: list[int] = []
    for rank in reversed(ranks):
        position = bisect_right(negated_first_ranks, -rank)
        negated_first_ranks[position : position + 1] = [-rank]
        lengths.append(position + 1)
    indexes: list[int] = []
    for index, length in enumerate(reversed(lengths)):
        if length == len(negated_first_ranks) - len(indexes) and (not indexes or ranks[index] >= ranks[indexes[-1]]):
            indexes.append(index)
    return indexes
