"""Fixers for fences and commands."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from skill_standardization.core.changes import Change, MakeExecutable
from skill_standardization.core.findings import Problem, Safety
from skill_standardization.fixers.edits import define_fixer, insert_text
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.fences import FenceDefect, FenceLine, has_text_below


@define_fixer("Set the executable bit", Safety.SAFE)
def make_executable(skill: Skill, problem: Problem) -> Iterator[Change]:
    script = skill.bundled(problem.replacement or "")
    if script and script.data.startswith(b"#!"):
        yield MakeExecutable(script.path)


@define_fixer("Lengthen the outer fences", Safety.UNSAFE, reveals_text=True, changes_structure=True)
def lengthen_outer_fences(skill: Skill, problem: Problem) -> Iterator[Change]:
    document = skill.read_source(problem.span.path)
    assert isinstance(document, Document)
    defects = document.fences.defects
    if _are_pairings_unambiguous(skill, document):
        opener, _, closer = defects[bisect_left(defects, problem.span.start, key=lambda defect: defect.opener.start)]
        assert closer
        inner = [fence.delimiter for fence in _list_fences_between(document, opener, closer)]
        length = max(len(run) for run in inner if run.startswith(opener.delimiter)) + 1
        for fence in (opener, closer):
            yield insert_text(
                document, fence.start, fence.delimiter[:1].decode() * max(length - len(fence.delimiter), 0)
            )


@memoize
def _are_pairings_unambiguous(skill: Skill, document: Document) -> bool:
    """Return whether every defect has one pairing, since an ambiguous one shifts all the others in `document`."""
    return all(_has_one_pairing(document, defect) for defect in document.fences.defects)


def _list_fences_between(document: Document, opener: FenceLine, closer: FenceLine) -> list[FenceLine]:
    fences = document.fences.fence_lines
    return fences[bisect_right(fences, opener) : bisect_left(fences, closer)]


def _has_one_pairing(document: Document, defect: FenceDefect) -> bool:
    """Return whether each inner block names its language, and no outer fence could be both opener and closer."""
    opener, _, closer = defect
    if closer is None or closer.delimiter != opener.delimiter:
        return False
    fences = document.fences.fence_lines
    inner = [fence for fence in _list_fences_between(document, opener, closer) if fence.matches(opener)]
    later = (fences[index] for index in range(bisect_right(fences, closer), len(fences)))
    following = next((fence for fence in later if fence.matches(opener)), None)
    may_open = following is not None and not following.info and has_text_below(document, closer)
    may_close = not opener.info and not has_text_below(document, opener)
    return 2 * sum(bool(fence.info) for fence in inner) == len(inner) and not may_open and not may_close
