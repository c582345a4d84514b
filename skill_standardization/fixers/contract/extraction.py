"""Move sections of `SKILL.md` to another file, and update the affected links."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from skill_standardization import data
from skill_standardization.analysis.contract.prose import (
    detect_skill_language,
    iter_markdown_files,
    skip_blank_lines_before,
)
from skill_standardization.analysis.contract.sections import Section, get_entry
from skill_standardization.core.changes import Change, Create, Edit
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import fold_case, get_parent, join_path, make_relative, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import insert_text, replace_text
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import Link, collect_anchors, iter_local_links, slugify

_DEFINITION = compile_lazily(r"(?m)^ {0,3}\[([^\[\]\n]++)\]:")
_LABEL = compile_lazily(r"\[([^\[\]\n]++)\]")


def move_sections(
    skill: Skill,
    sections: list[Section],
    name: str,
    *,
    title: str = "",
    allow_append: bool = False,
    verbatim: bool = False,
) -> list[Change]:
    """Return the changes that move `sections` to the file `name`, or [] if they cannot all be moved safely.

    If `title` is given, a cross-reference remains under a heading with that title. If the file exists, the move
    requires `allow_append`. With `verbatim`, the move requires that no link in the moved text changes.
    """
    entry, path, target_doc = sections[0].document, skill.get_path(name), skill.read_document(name)
    spans = _merge_section_spans(entry, sections)
    if skill.file_system.exists(path) and not (allow_append and target_doc and target_doc.fences.is_unambiguous):
        return []
    moved_text, kept_text = _partition_body(entry, spans)
    if _shares_labels(moved_text, kept_text) or _shares_labels(kept_text, moved_text):
        return []
    existing_anchors = collect_anchors(target_doc) if target_doc else set()
    updates = _plan_link_updates(skill, spans, path, _parse_anchors(entry, moved_text), existing_anchors)
    if updates is None:
        return []
    inner_updates = sorted(update for update in updates if _contains_span(spans, update[0]))
    if verbatim and inner_updates:
        return []
    changes: list[Change] = [
        replace_text(source, span.start, span.end, target)
        for span, target in updates
        if not _contains_span(spans, span) and (source := skill.read_source(span.path))
    ]
    text = "".join(_apply_link_updates(entry, span, inner_updates) for span in spans).rstrip("\r\n") + entry.newline
    if target_doc:
        separator = "" if not target_doc.data else "\n" if target_doc.data.endswith(b"\n") else "\n\n"
        changes.append(insert_text(target_doc, len(target_doc.data), separator + text))
    else:
        changes.append(Create(path, text.encode()))
    return [*changes, *_iter_removals(skill, sections[0], spans, name, title)]


def _merge_section_spans(entry: Document, sections: list[Section]) -> list[Span]:
    """Return the spans of `sections`, with adjacent sections merged."""
    spans: list[Span] = []
    for section in sections:
        start = entry.find_line(section.heading.start).start
        if spans and spans[-1].end == start:
            start = spans.pop().start
        spans.append(entry.span(start, section.end))
    return spans


def _iter_removals(skill: Skill, first_section: Section, spans: list[Span], name: str, title: str) -> Iterator[Edit]:
    entry = first_section.document
    for _, start, end in spans:
        replacement = ""
        if title and start == spans[0].start:
            sentence = data.load("contract/guides")["pointer"][detect_skill_language(skill)].format(name=name)
            replacement = f"\n{sentence}\n\n" if end < len(entry.data) else f"\n{sentence}\n"
            if first_section.title.lower() == title.lower():
                start = first_section.body_start
            else:
                replacement = f"## {title}\n{replacement}"
        elif end == len(entry.data):  # also remove the blank lines that would end the file
            start = skip_blank_lines_before(entry, start)
        yield replace_text(entry, start, end, replacement)


def _contains_span(spans: list[Span], span: Span) -> bool:
    return any(outer.path == span.path and outer.start <= span.start < outer.end for outer in spans)


def _partition_body(entry: Document, spans: list[Span]) -> tuple[str, str]:
    """Return the body's text inside `spans` and its text outside them."""
    offsets = [entry.body_start, *(offset for span in spans for offset in span[1:]), len(entry.data)]
    segments = [entry.text(start, end) for start, end in pairwise(offsets)]
    return "".join(segments[1::2]), "".join(segments[::2])


def _shares_labels(defining_text: str, using_text: str) -> bool:
    """Return whether `using_text` has a reference link or footnote that `defining_text` defines."""
    return not set(_DEFINITION.findall(defining_text.casefold())).isdisjoint(_LABEL.findall(using_text.casefold()))


def _parse_anchors(entry: Document, text: str) -> set[str]:
    # The line break keeps a leading `---` from being read as frontmatter.
    # The line break prevents a leading `---` from being parsed as frontmatter.
    document = Document(entry.path, entry.name, f"\n{text}".encode())
    return set(map(fold_case, collect_anchors(document))) - {"", "top"}


def _plan_link_updates(
    skill: Skill, spans: list[Span], path: str, moved_anchors: set[str], existing_anchors: set[str]
) -> list[tuple[Span, str]] | None:
    """Return each link target that changes if `spans` move to `path`, or None if one cannot be updated."""
    counts = Counter(fold_case(slugify(heading.text)) for heading in get_entry(skill).markdown.headings)
    # The anchors of equal headings have a numeric suffix, which the move would change.
    ambiguous_anchors = {anchor for anchor in moved_anchors if counts[anchor] > 1 or anchor in existing_anchors}
    updates = []
    for document in iter_markdown_files(skill):
        for link in iter_local_links(document):
            if link.path.startswith("/"):
                continue
            old_target = normalize_path(join_path(get_parent(document.path), link.path)) if link.path else document.path
            anchor = fold_case(link.fragment) if old_target == skill.entry_path else ""
            if anchor in ambiguous_anchors or (anchor not in counts and anchor.rpartition("-")[0] in ambiguous_anchors):
                return None
            new_source = path if _contains_span(spans, link.span) else document.path
            new_target = path if anchor in moved_anchors else old_target
            if (new_source, new_target) != (document.path, old_target):
                if (text := _build_link_target(link, new_source, new_target)) is None:
                    return None
                if text != link.target:
                    updates.append((link.span, text))
    return updates


def _build_link_target(link: Link, source_path: str, target_path: str) -> str | None:
    if source_path == target_path and link.fragment:
        return link.replace_path("")
    path = make_relative(target_path, get_parent(source_path))
    return link.replace_path(f"{path}/" if link.path.endswith("/") else path)


def _apply_link_updates(entry: Document, span: Span, updates: list[tuple[Span, str]]) -> str:
    segments, offset = [], span.start
    for link_span, target in updates:
        if offset <= link_span.start < span.end:
            segments += [entry.text(offset, link_span.start), target]
            offset = link_span.end
    return "".join([*segments, entry.text(offset, span.end)])
