"""R-17: how much a skill loads at once, and whether the rest can be reached."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.reachability import ReferrerIndex, get_entry_index
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import ENTRY_FILE, get_base_name, get_parent
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.read_errors import ReadError, ReadErrorKind
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tokens import estimate_tokens
from skill_standardization.rules.registry import Tag, check

# Files that tools find by convention, or that are written for people.
_NEEDS_NO_MENTION = compile_lazily(
    r"(?i)(?:^|/)(?:\.|(?:readme|contributing|agents|claude|security|code_of_conduct|setup|conftest)\.|__\w+__\.py$"
    r"|(?:tests?|__tests__|evals?|agents|commands|hooks|vendor)/|test_)|[._](?:test|spec|config|d)\.\w+$"
)
# The paths that Anthropic's packager omits from an archive.
_NOT_PACKAGED = compile_lazily(r"^evals/|\.pyc$|(?:^|/)\.DS_Store$")


@check(
    "R-17/host-size",
    Severity.ERROR,
    guidance="Move most of the content into files under `references/`.",
    tags=[Tag.HOST_LOADING],
    options=["--host"],
)
def check_host_size(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must have at most 256,000 bytes.

    OpenClaw skips a skill whose `SKILL.md` is larger.
    """
    limit = data.load("fields")["lengths"]["entry-bytes"]
    if skill.entry and (size := len(skill.entry.data)) > limit:
        message = Message("`SKILL.md` has {size:,} bytes, expected at most {limit:,}", size=size, limit=limit)
        yield Problem(Span(skill.entry_path), message, condition="entry-too-big", size=size)


def _exceeds_total_size(skill: Skill, names: list[str], max_bytes: int) -> bool:
    """Return whether the files `names` total more than `max_bytes`. It stops reading as soon as they do."""
    file_system, byte_count = skill.file_system, 0
    for name in (name for name in names if skill.files[name] == "file"):
        content = file_system.record(file_system.files.read, skill.get_path(name), "archive-bytes")
        byte_count += len(content) if isinstance(content, bytes) else 0
        if byte_count > max_bytes or (isinstance(content, ReadError) and content.kind is ReadErrorKind.LIMIT_EXCEEDED):
            return True
    return False


@check(
    "R-17/upload-limit",
    Severity.NOTE,
    guidance="Remove or combine bundled files if the skill must be uploaded to claude.ai or the Skills API.",
    tags=[Tag.HOST_LOADING],
    options=["--host"],
)
def check_upload_limit(skill: Skill) -> Iterator[Problem]:
    """A skill for the claude.ai upload must have one `SKILL.md`, at most 200 files and at most 30 MB.

    The claude.ai upload rejects a skill that exceeds one of these limits.

    The file count comes from users' reports, not from the documentation. The top-level `evals/` and caches are not
    counted, since the packager omits them. The size is measured only if the host `claude-upload` is targeted.
    """
    limits, span = data.load("upload"), Span(skill.entry_path)
    may_exceed_limit = len(skill.files) > limits["max-files"] or "claude-upload" in skill.settings.hosts
    names = [name for name in skill.files if not _NOT_PACKAGED.search(name)] if may_exceed_limit else []
    if nested := sorted(name for name in skill.nested_skills if not _NOT_PACKAGED.search(f"{name}/")):
        message = Message(
            "the skill {name} contains at least {count:,} files named `SKILL.md`, expected one",
            name=format_code(skill.folder_name),
            count=len(nested) + 1,
        )
        guidance = Message("Rename or move each nested `SKILL.md` if the skill must be uploaded.")
        nested_span = Span(skill.get_path(f"{nested[0]}/{ENTRY_FILE}"))
        yield Problem(nested_span, message, guidance, condition="upload-limit", subject="entries")
    if (count := len(names)) > (limit := limits["max-files"]):
        message = Message("the skill has {count:,} files, expected at most {limit:,}", count=count, limit=limit)
        yield Problem(span, message, condition="upload-limit", subject="files", size=count)
    if "claude-upload" in skill.settings.hosts and _exceeds_total_size(skill, names, limits["max-bytes"]):
        message = Message("the skill's files exceed the limit of {limit:,} bytes in total", limit=limits["max-bytes"])
        yield Problem(span, message, condition="upload-limit", subject="bytes")


@check(
    "R-17/too-long",
    Severity.NOTE,
    guidance="Move task-specific content into files under `references/`.",
    options=["thresholds.entry-lines", "thresholds.entry-tokens"],
)
def check_too_long(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` should not exceed 500 lines or about 5,000 tokens.

    The open spec recommends these limits because the whole file is loaded each time the skill is used.

    Tokens are estimated as one per CJK character, and one per four other bytes.
    """
    entry, thresholds = skill.entry, skill.settings.thresholds
    if entry is None or len(entry.data) > data.load("fields")["lengths"]["entry-bytes"]:
        return
    span = entry.span(entry.text_start, entry.text_start)
    if (count := entry.line_count) > (limit := thresholds["entry-lines"]):
        message = Message("`SKILL.md` has {count:,} lines, expected at most {limit:,}", count=count, limit=limit)
        yield Problem(span, message, subject="lines", size=count)
        return
    limit = thresholds["entry-tokens"]
    if len(entry.data) > limit and (count := estimate_tokens(entry.data[entry.body_start :])) > limit:
        message = Message("`SKILL.md` has about {count:,} tokens, expected at most {limit:,}", count=count, limit=limit)
        yield Problem(span, message, subject="tokens", size=count)


@memoize
def _list_indirect_files(skill: Skill) -> list[tuple[Source, Source | None]]:
    """Return each file that `SKILL.md` does not name, paired with another file that names it, or None."""
    if skill.entry is None or len(skill.docs_and_scripts) == 1 or skill.is_nested:  # its parent may name its files
        return []
    if len(skill.docs_and_scripts) * sum(len(source.data) for source in skill.docs_and_scripts) > data.get_limit(
        "reference-search-bytes"
    ):
        skill.skip(skill.directory, Message("the skill is too large to search for unreferenced files"))
        return []
    entry_index, other_index = get_entry_index(skill), ReferrerIndex(skill.docs_and_scripts[1:])
    return [
        (target, other_index.find_referrer(target))
        for target in skill.docs_and_scripts[1:]
        if not _NEEDS_NO_MENTION.search(target.name) and not entry_index.has_referrer(target)
    ]


@check("R-17/deep-reference", Severity.NOTE, guidance="Mention the file in `SKILL.md`.")
def check_deep_reference(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` should mention each reference document directly.

    Agents often read only the start of a file that they reach through another reference document.
    """
    for target, source in _list_indirect_files(skill):
        if source is None or not (target.name.endswith(".md") and source.name.endswith(".md")):
            continue
        is_named = get_base_name(target.name).encode(errors="surrogateescape") in source.data
        if is_named and "readme" not in source.name.lower():
            message = Message("this file is mentioned in {name}, but not in `SKILL.md`", name=format_code(source.name))
            yield Problem(Span(target.path), message, convention=skill.directory)


@check("R-17/unreferenced-file", Severity.NOTE, guidance="Explain in `SKILL.md` when to use the file, or remove it.")
def check_unreferenced_file(skill: Skill) -> Iterator[Problem]:
    """Each bundled document and script, or its directory, should be mentioned in another one.

    An agent does not open a file that nothing mentions.

    Tests, READMEs and other files that are found by convention are not reported.
    """
    for target, source in _list_indirect_files(skill):
        if source is None:
            convention = get_parent(target.path) if "/" in target.name else target.name
            message = Message("no document or script of the skill mentions this file")
            yield Problem(Span(target.path), message, convention=convention)
