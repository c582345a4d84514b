"""R-23: links and their anchors."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from skill_standardization.analysis.declarations import is_under_contract
from skill_standardization.analysis.references.classification import is_case_error, record_exemption
from skill_standardization.analysis.references.cues import is_example_link
from skill_standardization.analysis.references.extraction import find_unresolved_references
from skill_standardization.analysis.references.generated_files import is_generated
from skill_standardization.analysis.references.link_candidates import iter_candidate_links
from skill_standardization.analysis.references.link_intent import IMAGE_SUFFIXES, is_illustration, may_exist_elsewhere
from skill_standardization.analysis.references.link_targets import find_sibling_target, find_target_at_other_depth
from skill_standardization.analysis.references.resolution import (
    BUNDLE_DIRECTORIES,
    correct_case,
    find_moved_file,
    find_unique_file,
    get_first_directory,
    has_placeholder_syntax,
    is_placeholder,
    is_placeholder_in,
    strip_skill_variable,
)
from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_suggestion
from skill_standardization.core.paths import (
    LocatedPath,
    fold_case,
    get_base_name,
    get_parent,
    is_under,
    join_path,
    make_relative,
    normalize_path,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import (
    Link,
    collect_anchors,
    is_local,
    scan_simple_anchors,
    slugify,
)
from skill_standardization.rules.registry import check

# Each suggestion compares a fragment with every anchor, so only the first broken links of a skill get one.
_MAX_COMPARISONS = 10_000
# A missing target with this many links in one skill is a cause of its own.
_MIN_REPEATED_LINKS = 50
_NEEDS_DECODING = frozenset("\\?%&(")
_GITHUB_PAGE = compile_lazily(
    r"(?:\.\./){2,}(?:actions|issues|pulls?|releases|wiki|discussions|security|blob|tree|commits?)(?:/|$)"
)
_PUNCTUATION = compile_lazily(r"(?<!\d)[\W_]+|[\W_]+(?![\W_]*\d)|\.")
_NOT_A_HEADING = compile_lazily(r"L\d+(?:C\d+)?(?:-L\d+(?:C\d+)?)?$|:~:|/|.*[={<$]")


class _ResolvedLink(NamedTuple):
    document: Document
    link: Link
    target_path: str
    located: LocatedPath | None


def _resolve_target(skill: Skill, document: Document, text: str) -> str:
    text = text.replace("\\", "/")
    if (name := strip_skill_variable(text)) is not None:
        return normalize_path(skill.get_path(name))
    if text.startswith("/"):
        return normalize_path(text.lstrip("/"))
    return normalize_path(join_path(get_parent(document.path), text)) if text else document.path


def prefilter_links(skill: Skill, document: Document) -> Iterable[Link]:
    """Return the links of each section in which a regex search finds a target that is not trivially valid."""
    return iter_candidate_links(document, partial(_is_trivially_valid, skill, document))


@memoize
def _list_simple_anchors(skill: Skill, document: Document) -> set[str]:
    return scan_simple_anchors(document)


def _is_trivially_valid(skill: Skill, document: Document, target: str) -> bool:
    if not is_local(target):
        return True
    path, _, fragment = target.partition("#")
    target_path = _resolve_target(skill, document, path)
    if not _NEEDS_DECODING.isdisjoint(target) or not skill.file_system.exists(target_path):
        return False
    linked = skill.read_source(target_path) if fragment and target_path.endswith(".md") else None
    return not fragment or (isinstance(linked, Document) and fragment in _list_simple_anchors(skill, linked))


@memoize
def _resolve_links(skill: Skill) -> list[_ResolvedLink]:
    resolved = []
    for document in skill.docs_in_place:
        for link in prefilter_links(skill, document):
            target_path = _resolve_target(skill, document, link.path)
            if skill.file_system.can_access(target_path):
                resolved.append(_ResolvedLink(document, link, target_path, skill.file_system.locate(target_path)))
            elif not is_placeholder(link.path):
                skill.skip(document.path, Message("some links in this file resolve to paths outside the project"))
    return resolved


@check(
    "R-23/broken-link",
    Severity.WARNING,
    contract_severity=Severity.ERROR,
    guidance="Add the file, or correct or remove the link.",
    fixer=define_replacement_fixer("Link to the only plausible file", Safety.UNSAFE)._replace(
        revealed_checks=("R-23/broken-anchor",)
    ),
    options=["--profile"],
)
def check_broken_link(skill: Skill) -> Iterator[Problem]:
    """The target of a relative link or image must exist.

    An agent that follows a broken link cannot read the file, so it continues without those instructions or stops to
    search for them.

    A link is resolved against the directory of its document. Placeholders, links in templates, and files that the
    documents say to create are not reported.

    The finding is a note if the link resolves from the skill's directory, or embeds an image. It is also a note if the
    target may be elsewhere: on a website, in the user's project, or in an example.
    """
    for document, link, target_path, located in _resolve_links(skill):
        if located or _is_ignored_link(document, link):
            continue
        name, base_name = make_relative(target_path, skill.directory), get_base_name(target_path)
        if base_name.startswith(".env") and "example" not in base_name:
            continue  # the reader creates it, and it is never shipped
        may_be_moved = find_unique_file(skill, base_name) is not None
        if not (may_be_moved or "." in base_name or link.path.startswith((".", "/")) or link.path.endswith("/")):
            continue
        directories = (*BUNDLE_DIRECTORIES, *skill.top_directories)
        is_external = not may_be_moved and get_parent(name).partition("/")[0] not in ("", "..", *directories)
        may_be_output = is_external or not name.endswith((".md", *SCRIPT_SUFFIXES))
        if (
            is_placeholder(link.path)
            or (is_under(target_path, skill.directory) and is_placeholder_in(skill, name))
            or (not may_be_moved and (document.is_template or (may_be_output and is_generated(skill, name))))
        ):
            record_exemption(skill, name)
        elif link.path.startswith("/") and not may_be_moved:
            message = Message("{path} appears to be a website path, not a bundled file", path=format_code(link.path))
            guidance = Message("Use the full URL, or a path relative to this file.")
            yield Problem(link.span, message, guidance, Severity.NOTE, convention=document.path)
        elif root_path := _find_from_root(skill, document, link):
            path = make_relative(root_path, get_parent(document.path))
            message = Message("{path} is relative to the skill, not to this file", path=format_code(link.path))
            guidance = Message("Change the link to {path}.", path=format_code(path))
            severity = None if is_under_contract(skill) else Severity.NOTE
            yield Problem(link.span, message, guidance, severity, replacement=link.replace_path(path), is_certain=True)
        elif problem := _find_outer_target(skill, document, link):
            yield problem
        elif (moved_name := find_moved_file(skill, name)) and skill.get_path(moved_name) != document.path:
            path = make_relative(skill.get_path(moved_name), get_parent(document.path))
            message = Message("{error}, but the skill has a file with that name", error=_describe_missing_target(link))
            guidance = Message("Change the link to {path} if that is the intended file.", path=format_code(path))
            yield Problem(link.span, message, guidance, replacement=link.replace_path(path))
        else:
            is_project_file = is_external and not name.endswith((".md", *IMAGE_SUFFIXES))
            is_bundled = get_first_directory(link.path) in directories or link.path.startswith("../")
            is_example = not is_bundled and (name.endswith(".html") or is_example_link(document, link.span))
            is_excused = is_illustration(skill, document, link) or may_exist_elsewhere(skill, document, name)
            is_harmless = is_project_file or is_example or (is_excused and not is_under_contract(skill))
            cause = link.path if _count_link_paths(skill)[link.path] >= _MIN_REPEATED_LINKS else None
            severity = Severity.NOTE if is_harmless else None
            yield Problem(link.span, _describe_missing_target(link), severity=severity, cause=cause)


def _describe_missing_target(link: Link) -> Message:
    return Message("the link target {path} does not exist", path=format_code(link.path))


@memoize
def _count_link_paths(skill: Skill) -> Counter[str]:
    return Counter(resolved.link.path for resolved in _resolve_links(skill))


def _find_outer_target(skill: Skill, document: Document, link: Link) -> Problem | None:
    """Return the problem of a link that leaves its directory, if its target has exactly one plausible location."""
    if not link.path.startswith("../"):
        return None
    if target := find_sibling_target(skill, link.path):
        message = Message("the link {path} has a wrong prefix for an existing skill", path=format_code(link.path))
    elif target := find_target_at_other_depth(skill, document, link.path):
        message = Message("the link {path} goes up the wrong number of directories", path=format_code(link.path))
    else:
        return None
    path = make_relative(target, get_parent(document.path)) + ("/" if link.path.endswith("/") else "")
    guidance = Message("Change the link to {path}.", path=format_code(path))
    severity = Severity.NOTE if path.lower().endswith(IMAGE_SUFFIXES) and not is_under_contract(skill) else None
    return Problem(link.span, message, guidance, severity, replacement=link.replace_path(path), is_certain=True)


def _find_from_root(skill: Skill, document: Document, link: Link) -> str | None:
    """Return the target that `link` has if it starts at the skill's directory, where an agent looks first."""
    path = normalize_path(skill.get_path(link.path))
    is_candidate = "/" in document.name and not link.path.startswith(("/", "../"))
    return path if is_candidate and skill.file_system.exists(path) else None


def _is_ignored_link(document: Document, link: Link) -> bool:
    """Return whether `link` is a pattern, a GitHub page, or inside an MDX comment."""
    is_pattern = has_placeholder_syntax(strip_skill_variable(link.path) or link.path)
    is_commented = "{/*" in document.get_text_before(link.span.start).rpartition("*/}")[2]
    return is_pattern or is_commented or _GITHUB_PAGE.match(link.path) is not None


@check(
    "R-23/broken-anchor",
    Severity.NOTE,
    contract_severity=Severity.WARNING,
    guidance="Link to a heading that exists.",
    fixer=define_replacement_fixer("Link to the heading that differs only in punctuation", Safety.UNSAFE),
)
def check_broken_anchor(skill: Skill) -> Iterator[Problem]:
    """A link's `#fragment` must name a heading or anchor of its target.

    A person who follows the link does not reach the section. An agent still opens the file, but has to search it.

    Heading anchors are derived as on GitHub.
    """
    comparison_count = 0
    for document, link, _, located in _resolve_links(skill):
        if not link.fragment or located is None or located.kind != "file" or _NOT_A_HEADING.match(link.fragment):
            continue
        if document.is_template or (link.path and not located.real_path.endswith(".md")):
            continue
        target = skill.read_source(located.real_path) if link.path else document
        if not isinstance(target, Document) or link.fragment in _list_simple_anchors(skill, target):
            continue
        anchors = _list_folded_anchors(skill, target)
        is_valid = fold_case(link.fragment).removeprefix("user-content-") in anchors
        if is_valid or link.fragment in _list_fenced_anchors(skill, target):
            continue
        comparison_count += len(anchors)
        candidates = anchors if len(anchors) < 500 and comparison_count < _MAX_COMPARISONS else set()
        stripped_fragment = _strip_punctuation(link.fragment)
        matches = [name for name in candidates if _strip_punctuation(name) == stripped_fragment != ""]
        path, anchor = format_code(link.path or get_base_name(document.name)), format_code(f"#{link.fragment}")
        message = Message("{path} has no heading with the anchor {anchor}", path=path, anchor=anchor)
        hint = format_suggestion(link.fragment, candidates, 0.75)
        guidance = Message("Link to a heading that exists.{hint}", hint=hint)
        replacement = link.replace_fragment(matches[0]) if len(matches) == 1 else None
        yield Problem(link.span, message, guidance, replacement=replacement, is_certain=True)


@memoize
def _list_folded_anchors(skill: Skill, target: Document) -> set[str]:
    return set(map(fold_case, collect_anchors(target)))


@lru_cache(maxsize=1024)
def _strip_punctuation(anchor: str) -> str:
    """Keep the separators between digits, so that `1-12` does not equal `11-2`."""
    return _PUNCTUATION.sub("", fold_case(anchor))


@memoize
def _list_fenced_anchors(skill: Skill, target: Document) -> set[str]:
    """Return the anchors of the headings that a fence defect, which R-25 reports, may hide."""
    lines = target.text().splitlines() if target.fences.defects else []
    return {slugify(line.lstrip("#")) for line in lines if line.startswith("#")}


@check(
    "R-23/path-spelling",
    Severity.ERROR,
    guidance="Change the path to match the file name exactly.",
    fixer=define_replacement_fixer("Change the path to match the file name", Safety.SAFE),
)
def check_path_spelling(skill: Skill) -> Iterator[Problem]:
    """A path must match its file's letter case, and a link must use forward slashes.

    A path in the wrong letter case, or with backslashes, can work on the author's macOS or Windows machine. It fails on
    Linux.
    """
    for _, link, target_path, located in _resolve_links(skill):
        if located and (located.actual_case_path != target_path or "\\" in link.path):
            path = correct_case(link.path.replace("\\", "/"), located.actual_case_path)
            replacement = link.replace_path(path) if _has_one_spelling(skill, located.actual_case_path) else None
            yield _make_spelling_problem(link.span, link.path, path, replacement)
    for reference in find_unresolved_references(skill):
        name = reference.resolved.name
        is_in_template = reference.document.is_template  # its names are those of the generated files
        if (
            name
            and reference.resolved.kind == "case-mismatch"
            and not is_in_template
            and is_case_error(skill, reference)
        ):
            path = correct_case(reference.text, name)
            replacement = path if reference.is_exact and _has_one_spelling(skill, skill.get_path(name)) else None
            yield _make_spelling_problem(reference.span, reference.text, path, replacement)


def _has_one_spelling(skill: Skill, path: str) -> bool:
    names = skill.files_by_base_name.get(get_base_name(path).lower(), [])
    return sum(fold_case(skill.get_path(name)) == fold_case(path) for name in names) < 2


def _make_spelling_problem(span: Span, text: str, correct_path: str, replacement: str | None) -> Problem:
    actual, expected = format_code(text), format_code(correct_path)
    if "\\" in text:
        message = Message("{actual} uses backslashes, which work only on Windows", actual=actual)
    elif text.casefold() == correct_path.casefold():
        message = Message("{actual} differs in letter case from the file {expected}", actual=actual, expected=expected)
    else:
        message = Message("{actual} and the file name differ in Unicode normalization (NFC or NFD)", actual=actual)
    return Problem(span, message, Message("Change the path to {path}.", path=expected), replacement=replacement)
