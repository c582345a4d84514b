"""R-01: whether a host can find and read the skill's files."""

import codecs
from collections.abc import Iterator

from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import ENTRY_FILE
from skill_standardization.core.read_errors import OUTSIDE, ReadErrorKind
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.fixers.frontmatter import rename_entry_file
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.rules.registry import Tag, check


@check(
    "R-01/no-skill-file",
    Severity.ERROR,
    guidance="Rename the file to `SKILL.md`.",
    fixer=rename_entry_file,
    options=["--host"],
)
def check_no_skill_file(skill: Skill) -> Iterator[Problem]:
    """The entry file must be named `SKILL.md`, in exactly that letter case.

    A name in another case works on macOS and Windows, but fails on Linux.
    """
    if skill.entry_name != ENTRY_FILE:
        message = Message("the entry file is named {name}, expected `SKILL.md`", name=format_code(skill.entry_name))
        yield Problem(Span(skill.entry_path), message, condition="entry-case")


@check(
    "R-01/unreadable",
    Severity.ERROR,
    guidance="Replace it with a readable regular file, or remove it.",
    tags=[Tag.REMOVAL],
    options=["--host"],
)
def check_unreadable(skill: Skill) -> Iterator[Problem]:
    """Each document and script must be a readable regular file within the size limits.

    An agent cannot load a dangling symlink, a pipe or a file without read permission, and the audit cannot check one.
    """
    for path, error in skill.collect_read_errors().items():
        is_dangling = error.kind is ReadErrorKind.DANGLING_SYMLINK
        is_entry = path in (skill.entry_path, skill.directory) and error.kind is not ReadErrorKind.LIMIT_EXCEEDED
        name = skill.get_name(path) if path != skill.directory else skill.folder_name
        yield Problem(
            Span(path),
            Message("{name} {reason}", name=format_code(name), reason=error.reason),
            guidance=Message("Update the symlink's target, or remove the symlink.") if is_dangling else None,
            condition="entry-unreadable" if is_entry else None,
            cause="dangling link" if is_dangling else None,
        )


@check(
    "R-01/linked-entry",
    Severity.NOTE,
    guidance="Symlink the whole skill directory instead of `SKILL.md`.",
    options=["--host"],
)
def check_linked_entry(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` should not be a symlink to a file outside the skill directory.

    Some hosts reject such a symlink, and the files next to its target are not installed with it.

    If the target is another skill's `SKILL.md`, its content is audited once, in that skill.
    """
    is_symlink = skill.files.get(skill.entry_name) == "link"
    if is_symlink and (skill.entry_target or skill.file_system.follow(skill.entry_path) == OUTSIDE):
        message = Message("`SKILL.md` is a symlink to a file outside the skill directory")
        yield Problem(Span(skill.entry_path), message, condition="entry-linked", convention="")


@check("R-01/encoding", Severity.ERROR, guidance="Save the file as UTF-8.", options=["--host"])
def check_encoding(skill: Skill) -> Iterator[Problem]:
    """Each document must be encoded as UTF-8.

    Hosts read no other encoding: they reject the file or decode it incorrectly.
    """
    for source in skill.doc_sources:
        if isinstance(source, Document):
            continue
        skill.skip(source.path, Message("the file is not UTF-8 text"))
        condition = "not-utf8" if source.path == skill.entry_path else None
        if source.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in source.data[:2]:
            yield Problem(Span(source.path), Message("the file is UTF-16, expected UTF-8"), condition=condition)
            continue
        try:
            source.data.decode()
            offset, condition = source.data.index(b"\0"), None
        except UnicodeDecodeError as error:
            offset = error.start
        message = Message("byte 0x{byte:02X} is not valid in UTF-8 text", byte=source.data[offset])
        yield Problem(source.span(offset, offset + 1), message, condition=condition)


@check(
    "R-01/bom",
    Severity.ERROR,
    guidance="Save the file as UTF-8 without a byte order mark.",
    fixer=define_replacement_fixer("Remove the byte order mark", Safety.SAFE),
    options=["--host"],
)
def check_bom(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must not start with a byte order mark.

    The mark is invisible in editors, and prevents hosts from recognizing the opening `---`.
    """
    if skill.entry and skill.entry.text_start:
        span = skill.entry.span(0, skill.entry.text_start)
        yield Problem(span, Message("the file starts with a byte order mark"), condition="bom", replacement="")
