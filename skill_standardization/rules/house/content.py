"""House rules about a skill's headings, files and prose."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from skill_standardization import data
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.core.errors import ConfigError
from skill_standardization.core.findings import Problem
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import fold_case, is_under, normalize_path
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.user_pattern import compile_user_pattern, has_match
from skill_standardization.rules.house.definition import RuleDefinition


def _normalize_heading(text: str) -> str:
    return fold_case(" ".join(text.replace("`", "").split())).rstrip(":：")


def build_heading_rule(entry: Mapping[str, Any]) -> RuleDefinition:
    text = re.sub(r"^#{1,6} +", "", entry["heading"])
    expected, heading = _normalize_heading(text), format_code(text)

    def find_problems(skill: Skill) -> Iterator[Problem]:
        if not (document := skill.entry):
            return
        headings = document.markdown.headings
        if all(_normalize_heading(node.text) != expected for node in headings):
            span = document.find_line(headings[0].start if headings else document.text_start)
            message = Message("the required heading {heading} is missing", heading=heading)
            yield Problem(document.span(span.start, span.start), message)

    title = Message("SKILL.md lacks the heading {heading}.", heading=heading)
    return RuleDefinition(title, Message("Add a section with the heading {heading}.", heading=heading), find_problems)


def build_file_rule(entry: Mapping[str, Any]) -> RuleDefinition:
    name, quoted_name = normalize_path(entry["file"]), format_code(entry["file"])
    if not name or not is_under(name, "") or re.search(r"^/|[\\*?:]", name):
        message = Message(
            "`file` is {name}; expected a path inside the skill, with `/` separators and no wildcard.", name=quoted_name
        )
        raise ConfigError(message)

    def find_problems(skill: Skill) -> Iterator[Problem]:
        path = skill.get_path(name)
        if not skill.entry or skill.file_system.exists(path):
            return
        message = Message("the required file {name} is missing", name=quoted_name)
        if located := skill.file_system.locate(path):
            actual = format_code(skill.get_name(located.actual_case_path))
            message = Message(
                "{actual} differs in letter case from the required {name}", actual=actual, name=quoted_name
            )
        yield Problem(skill.entry.span(skill.entry.text_start, skill.entry.text_start), message)

    title = Message("The skill lacks the file {name}.", name=quoted_name)
    return RuleDefinition(title, Message("Add {name} to the skill's directory.", name=quoted_name), find_problems)


def _iter_match_ranges(pattern: Any, content: bytes) -> Iterator[tuple[int, int]]:
    """Yield the offsets of the matches of `pattern` in `content`, in which CRLF matches as LF."""
    crlf_offsets = [match.start() - index for index, match in enumerate(re.finditer(b"\r\n", content))]
    # Each search takes linear time, so their number must be limited too.
    for match in islice(pattern.finditer(content.replace(b"\r\n", b"\n")), data.get_limit("findings-per-file") + 1):
        if match[0].strip(b"\0\n"):  # NUL replaces the text that is not prose
            start, end = (offset + bisect_left(crlf_offsets, offset) for offset in match.span())
            yield start, end


def build_forbid_rule(entry: Mapping[str, Any]) -> RuleDefinition:
    pattern, quoted_pattern = compile_user_pattern(entry["forbid"]), format_code(entry["forbid"])
    if has_match(entry["forbid"], ""):
        raise ConfigError(Message("the `forbid` pattern {pattern} matches the empty string.", pattern=quoted_pattern))

    def find_problems(skill: Skill) -> Iterator[Problem]:
        for document in skill.docs:
            for start, end in _iter_match_ranges(pattern, get_prose(skill, document).data):
                text = format_code(document.get_masked_text(start, end))
                message = Message("{text} is forbidden in this project", text=text)
                yield Problem(document.span(start, end), message, cause=entry["id"])

    title = Message("The prose of a doc matches the forbidden pattern {pattern}.", pattern=quoted_pattern)
    return RuleDefinition(title, Message("Reword or remove the text."), find_problems)
