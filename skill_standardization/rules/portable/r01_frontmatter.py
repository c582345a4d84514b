"""R-01: whether the frontmatter exists and parses."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.core import hosts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.frontmatter import (
    fix_opening_delimiter,
    quote_broken_values,
    quote_with_comment,
    remove_equal_duplicate,
)
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.yaml import Value
from skill_standardization.parsers.yaml_errors import YamlDiagnosis, explain_yaml_error
from skill_standardization.rules.portable._shared import iter_duplicate_key_problems
from skill_standardization.rules.registry import check

_COMMENT = compile_lazily(rb"[ \t]+#[^\r\n]*[^\s]")
_DELIBERATE_COMMENT = compile_lazily(rb"[ \t]{2,}# |[ \t]+# ?(?:noqa|yamllint|skillstd|TODO|FIXME|NOTE)")
_INDENTED_DELIMITER = compile_lazily(rb"\n[ \t]++---(?=[ \t]*+(?:\r?\n|\Z))")
_MAX_REPAIRED_VALUES = 20
_TEXT_ABOVE_MESSAGES = {
    "": Message("whitespace precedes the frontmatter"),
    "<": Message("a comment precedes the frontmatter"),
    "#": Message("a heading precedes the frontmatter"),
}
_SPACES = compile_lazily(rb"[ \t]+(?=\r?\n|\Z)")


@check(
    "R-01/no-frontmatter",
    Severity.ERROR,
    guidance="Start the file with a `---` line, then `name:` and `description:`, then another `---` line.",
    options=["--host"],
)
def check_no_frontmatter(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must start with a frontmatter block, delimited by two `---` lines.

    A host reads only the frontmatter when it lists skills. Without it, the host skips the skill or has no description
    to show the agent.
    """
    entry = skill.entry
    if entry is None or entry.frontmatter.block:
        return
    first_line = entry.find_line(entry.text_start)
    text, guidance, condition = entry.text(first_line.start, first_line.end), None, "odd-delimiter"
    if text.startswith("---\r"):
        message = Message("the file has CR line endings, so the frontmatter is not recognized")
        guidance = Message("Save the file with LF or CRLF line endings.")
    elif text.strip() == "---" and b"\n---" in entry.data:
        message = Message("the closing line of the frontmatter contains more than `---`")
        guidance = Message("Close the frontmatter with a line that is exactly `---`.")
    elif text.strip() == "---" and (indented := _INDENTED_DELIMITER.search(entry.data, first_line.end)):
        line = entry.get_line_number(indented.end())
        message = Message("the closing `---` of the frontmatter, on line {line}, is indented", line=line)
        guidance = Message("Remove the whitespace before the closing `---`.")
    else:
        condition = "no-frontmatter"
        if text.strip() == "---":
            message = Message("the closing `---` of the frontmatter is missing")
            guidance = Message("Add a line with only `---` after the last field.")
        elif text.strip() and not text.strip("-—– "):
            message = Message("the file starts with {text}, expected `---`", text=format_code(text))
        else:
            message = Message("the frontmatter is missing") if entry.data.strip() else Message("the file is empty")
    yield Problem(first_line, message, guidance, condition=condition)


@check(
    "R-01/delimiter",
    Severity.ERROR,
    guidance="Make the first line of the file exactly `---`.",
    fixer=fix_opening_delimiter,
    options=["--host"],
)
def check_delimiter(skill: Skill) -> Iterator[Problem]:
    """The opening `---` must be the whole first line.

    Hosts do not recognize the frontmatter if any text precedes the `---` or follows it on the same line.
    """
    entry, block = skill.entry, skill.frontmatter.block
    if entry is None or block is None:
        return
    dashes_end = block.opener + 3
    if block.opener > entry.text_start:
        first_character = entry.text(entry.text_start, block.opener).strip()[:1]
        message = _TEXT_ABOVE_MESSAGES.get(first_character) or Message("a code fence precedes the frontmatter")
        yield Problem(entry.span(entry.text_start, block.opener), message, condition="text-above")
    elif spaces := _SPACES.match(entry.data, dashes_end):
        message = Message("whitespace follows the opening `---`")
        yield Problem(entry.span(*spaces.span()), message, condition="space-after-delimiter")
    elif entry.data[block.start - 1] != ord("\n"):
        message = Message("the first field is on the same line as the opening `---`")
        yield Problem(entry.span(dashes_end, block.start), message, condition="key-on-delimiter")


@check(
    "R-01/invalid-yaml",
    Severity.ERROR,
    guidance="Write each field as `key: value`.",
    fixer=quote_broken_values,
    options=["--host"],
)
def check_invalid_yaml(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must be a valid YAML mapping.

    Hosts handle invalid YAML differently: they skip the skill, lose its fields or try to repair it.

    When the open spec is targeted, this check also reports what its validator cannot read: `[...]` and `{...}` values,
    anchors, tags, and `---` inside a value.
    """
    frontmatter = skill.frontmatter
    if skill.entry is None or frontmatter.block is None:
        return
    if frontmatter.error:
        diagnosis = explain_yaml_error(skill.entry, frontmatter.error, frontmatter.block.start)
        diagnosis = _find_fatal_error(skill, skill.entry, diagnosis) or diagnosis
        yield Problem(diagnosis.span, diagnosis.message, diagnosis.guidance, condition=diagnosis.condition)
    elif frontmatter.root and not frontmatter.is_readable:
        message = Message("the frontmatter has type {type}, expected map", type=frontmatter.root.type)
        if "：" in frontmatter.root.text:
            message = Message("{error}; it contains a full-width colon `：` instead of `:`", error=message)
        yield Problem(frontmatter.root.span, message, condition="invalid-yaml")
    elif frontmatter.root and hosts.harms_any_host(skill.settings.hosts, "strict-yaml"):
        yield from _iter_strict_yaml_problems(skill.entry, frontmatter.root)


def _find_fatal_error(skill: Skill, entry: Document, error: YamlDiagnosis) -> YamlDiagnosis | None:
    """Return the first error, starting at `error`, that a targeted host cannot repair by quoting the value."""
    document = entry
    for _ in range(_MAX_REPAIRED_VALUES if skill.settings.hosts else 0):
        if not error.condition or not error.value or hosts.harms_any_host(skill.settings.hosts, error.condition):
            return error
        # A plain scalar of equal length preserves every offset.
        _, start, end = error.value
        document = Document(entry.path, entry.name, document.data[:start] + b"a" * (end - start) + document.data[end:])
        if not document.frontmatter.error or not document.frontmatter.block:
            break
        error = explain_yaml_error(document, document.frontmatter.error, document.frontmatter.block.start)
    return None


def _iter_strict_yaml_problems(entry: Document, root: Value) -> Iterator[Problem]:
    guidance = Message("Write lists and maps with one entry on each line, and without anchors or tags.")
    if spans := entry.frontmatter.anchor_and_tag_spans:
        yield Problem(spans[0], Message("the YAML uses an anchor or a tag"), guidance, condition="strict-yaml")
    metadata = root.get("metadata")
    for value in [root] if root.style else metadata.value.walk() if metadata else ():
        if value.style == "flow":  # R-01/field-type reports flow style in other fields
            message = Message("the YAML uses flow style (`[...]` or `{{...}}`)")
            yield Problem(value.span, message, guidance, condition="strict-yaml")
            break
    if (offset := entry.data.find(b"---", root.span.start, root.span.end)) >= 0:
        message = Message("the open spec's validator treats this `---` as the end of the frontmatter")
        quoted_spans = (value.span for value in root.walk() if value.style in ("'", '"'))
        condition = "strict-yaml" if any(span.start < offset < span.end for span in quoted_spans) else None
        guidance = Message("Reword the value without `---`.")
        yield Problem(entry.span(offset, offset + 3), message, guidance, condition=condition)


@check(
    "R-01/duplicate-key",
    Severity.ERROR,
    guidance="Remove one of the keys.",
    fixer=remove_equal_duplicate,
    options=["--host"],
)
def check_duplicate_key(skill: Skill) -> Iterator[Problem]:
    """A key must appear only once in a mapping.

    Strict YAML parsers reject the block, and lenient ones silently keep one of the values.
    """
    yield from iter_duplicate_key_problems(skill.frontmatter.root, "duplicate-key")


@check(
    "R-01/comment-cuts-value",
    Severity.ERROR,
    guidance="Put the whole value in quotes.",
    fixer=quote_with_comment,
    options=["--host"],
)
def check_comment_cuts_value(skill: Skill) -> Iterator[Problem]:
    """An unquoted text value must not contain ` #`.

    YAML treats the rest of the line as a comment, so hosts receive a truncated value.

    A comment after the end of a sentence, or after two spaces, is assumed to be intentional.
    """
    for name in data.load("fields")["free-text"]:
        value = skill.frontmatter.string(name)
        if skill.entry is None or value is None or value.style:
            continue
        comment = _COMMENT.match(skill.entry.data, value.span.end)
        if comment is None or _DELIBERATE_COMMENT.match(comment[0]):
            continue
        suffix = comment[0].decode().strip()
        if not (suffix.startswith("# ") and value.text.endswith((".", "。", "!", "?", ")"))):
            message = Message(
                "` #` starts a YAML comment, so `{name}` omits {text}", name=name, text=format_code(suffix)
            )
            yield Problem(skill.entry.span(*comment.span()), message, condition="value-cut")
