"""Compare a skill with its content before a refactor, to find what was removed."""

from collections.abc import Iterator
from itertools import pairwise

from skill_standardization.analysis.declarations import get_data_root
from skill_standardization.commands.refactor.briefs import find_editable_region
from skill_standardization.core.causes import compute_cause_id
from skill_standardization.core.findings import Finding, Severity, Span, compute_short_id
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError
from skill_standardization.core.secrets import redact
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.links import is_local
from skill_standardization.parsers.source import Source

LOST_CONTENT = "refactor/lost-content"

_WORD = compile_lazily(r"[^\W_\u3400-\u9fff]+|[\u3400-\u9fff]")
_COMMENT = compile_lazily(r"(?s)<!--.*?(?:-->|\Z)")
# Text counts as retained if this fraction of its word bigrams occurs anywhere in the skill.
_MIN_RETAINED_FRACTION = 0.6


def _extract_bigrams(text: str) -> set[tuple[str, str]]:
    bigrams: set[tuple[str, str]] = set()
    for words in map(_WORD.findall, text.lower().splitlines()):
        bigrams.update(pairwise(words) if len(words) > 1 else ((word, "") for word in words))
    return bigrams


def _strip_comments(source: Source) -> str:
    """Return the text of `source` without Markdown comments, since commented-out text counts as removed."""
    return _COMMENT.sub("", source.text()) if isinstance(source, Document) else source.text()


def _make_link_key(target: str) -> str:
    """Return a key for the link `target` that does not change when a local file moves."""
    return get_base_name(target.partition("#")[0].rstrip("/")).lower() if is_local(target) else target


class _ContentIndex:
    """The current content of a skill, and the file names in its data root."""

    def __init__(self, skill: Skill) -> None:
        sources = list(filter(None, map(skill.bundled, skill.files)))
        self.base_names = {get_base_name(name).lower() for name in (*skill.files, *_iter_data_file_names(skill))}
        self.contents = {source.data for source in sources}
        texts = (_strip_comments(source) for source in sources if b"\0" not in source.data)
        self.bigrams = _extract_bigrams("\n".join(texts))
        trees = (source.markdown for source in sources if isinstance(source, Document))
        self.links = {_make_link_key(node.detail["dest_url"]) for tree in trees for node in tree.find("Link", "Image")}

    def contains_text(self, text: str) -> bool:
        bigrams = _extract_bigrams(text)
        return len(bigrams & self.bigrams) >= _MIN_RETAINED_FRACTION * len(bigrams)


def _iter_data_file_names(skill: Skill) -> Iterator[str]:
    directories = [normalize_path(skill.get_path(get_data_root(skill)))]
    for directory in directories:
        located = skill.file_system.locate(directory)
        entries = skill.file_system.files.list_entries(directory) if located and located.real_path == directory else {}
        for name, kind in () if isinstance(entries, ReadError) else entries.items():
            if kind == "directory":
                directories.append(join_path(directory, name))
            else:
                yield name


def _extract_protected_text(source: Source, start: int, end: int, editable_regions: list[Span]) -> str:
    """Return the text between the offsets `start` and `end` that is outside the sorted `editable_regions`."""
    parts = []
    for region in editable_regions:
        if region.start < end and region.end > start:
            parts.append(source.text(start, max(start, region.start)))
            start = max(start, region.end)
    return "\n".join([*parts, source.text(start, max(start, end))])


def _iter_removed_parts(
    document: Document, regions: list[Span], index: _ContentIndex
) -> Iterator[tuple[int, str, str]]:
    """Yield the offset, description and text of each section, code block and link that is missing from `index`.

    The editable `regions` are exempt. The code blocks and links of a removed section are not yielded separately.
    """
    markdown = document.markdown
    starts = [document.body_start, *(heading.start for heading in markdown.headings), len(document.data)]
    for heading, (start, end) in zip([None, *markdown.headings], pairwise(starts), strict=True):
        body = _COMMENT.sub("", _extract_protected_text(document, heading.end if heading else start, end, regions))
        if not index.contains_text(body):
            section = Message("the section {title}", title=format_code(heading.text)) if heading else None
            yield start, section or Message("the text before the first heading"), body
            continue
        for node in markdown.list_nodes_between(start, end):
            if node.kind == "CodeBlock":
                text = _extract_protected_text(document, node.get_file_offset(0), node.end, regions)
                if not index.contains_text(text):
                    first_line = format_code(node.text.strip().partition("\n")[0])
                    yield node.start, Message("the code block that starts with {text}", text=first_line), text
            elif node.kind in ("Link", "Image") and not any(span.start <= node.start < span.end for span in regions):
                target = node.detail["dest_url"]
                if (key := _make_link_key(target)) and key not in index.links:
                    yield node.start, Message("the link to {target}", target=format_code(target)), target


def find_lost_content(
    old_skill: Skill, old_findings: list[Finding], skill: Skill, removal_ids: list[str]
) -> list[Finding]:
    """Return a finding for each part of `old_skill` that is missing from `skill`.

    The regions of `old_findings` are exempt, and so are the files that a check in `removal_ids` reported.
    """
    all_regions = sorted(filter(None, (find_editable_region(old_skill, finding) for finding in old_findings)))
    removable_paths = {finding.path for finding in old_findings if finding.check in removal_ids}
    junk_names = old_skill.settings.vocabulary["junk-files"]
    junk_suffixes = tuple(name[1:] for name in junk_names if name.startswith("*"))
    index, findings = _ContentIndex(skill), []
    for name in old_skill.files:
        source, path, base_name = old_skill.bundled(name), old_skill.get_path(name), get_base_name(name)
        is_junk = base_name in junk_names or name.endswith(junk_suffixes)
        if path in removable_paths or is_junk or (source and source.data in index.contents):
            continue
        name_exists = base_name.lower() in index.base_names
        is_text = source is not None and b"\0" not in source.data
        is_outside_skill = name not in skill.files and not skill.files_by_base_name.get(base_name.lower())
        if name_exists and (is_outside_skill or not is_text):
            continue
        regions = [region for region in all_regions if region.path == path]
        is_retained = (
            source and is_text and index.contains_text(_extract_protected_text(source, 0, len(source.data), regions))
        )
        if isinstance(source, Document) and (name_exists or is_retained):
            for offset, part, text in _iter_removed_parts(source, regions, index):
                line = source.get_line_number(offset)
                message = Message("{part}, which was on line {line}, was removed", part=part, line=line)
                findings.append(_make_loss_finding(skill, path, message, text))
        elif not is_retained:
            message = Message("most of this file was removed") if name_exists else Message("this file was removed")
            findings.append(_make_loss_finding(skill, path, message, name)._replace(context=None))
    return list({finding.id: finding for finding in findings}.values())


def _make_loss_finding(skill: Skill, path: str, message: str, content: str) -> Finding:
    digest = compute_short_id(*content.split())
    finding_id = compute_short_id(LOST_CONTENT, path, digest)
    guidance = Message(
        "Restore the content, in any file of the skill. If the owner approves its removal, run `{command}`.",
        command=f'skillstd waive {finding_id} --category accepted --reason "..."',
    )
    finding = make_refactor_finding(skill, LOST_CONTENT, path, message, guidance)
    return finding._replace(id=finding_id, digest=digest, context=redact(content).strip())


def make_refactor_finding(skill: Skill, check: str, path: str, message: str, guidance: str) -> Finding:
    """Return an error about the whole file `path`. `check` is a `refactor/` id, which is not in the registry."""
    return Finding(
        id=compute_short_id(check, path),
        rule="refactor",
        check=check,
        severity=Severity.ERROR,
        skill=skill.directory,
        path=path,
        line=None,
        column=None,
        end_line=None,
        end_column=None,
        message=message,
        guidance=guidance,
        context=None,
        fix="manual",
        underline=(0, 0),
        digest=compute_short_id(),
        size=None,
        cause_id=compute_cause_id(check, Severity.ERROR, message, None),
        condition=None,
    )
