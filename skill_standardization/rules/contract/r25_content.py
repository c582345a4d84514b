"""R-25: required and obsolete content in the docs."""

import json
import re
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.content import (
    EXAMPLE_KINDS,
    find_faq_with_limits,
    find_limit_sections,
    has_limits,
    has_usage_example,
    is_content_exempt,
)
from skill_standardization.analysis.contract.guides import FAQ_FILE
from skill_standardization.analysis.contract.prose import get_line_numbers, get_prose
from skill_standardization.analysis.contract.sections import find_sections, get_body_start, get_entry
from skill_standardization.analysis.contract.todo_markers import has_todo_marker, iter_todo_markers
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, join_messages
from skill_standardization.core.paths import get_suffix
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.terms import has_term
from skill_standardization.rules.contract._shared import check

_AFTER_VERSION = compile_lazily(
    r"(?<![A-Za-z0-9])[vV]\d++\.\d++\.\d++\+?[ \t*:：)）\]|—–-]*+[起中已版本 ]{0,3}+(?=(.{2,8}))"
)
_NUMBERING = compile_lazily(r"(?m)^[ \t>|#*]*+(?:\d++[.)、 ]|Q\d++)(?![ \t]*\d)|\b[A-Z]++-\d++")
_QUANTITY = compile_lazily(
    r"(?i)\d|[一二两三四五六七八九十百千万][个次条行项张页秒天轮层种份]"
    r"|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|twenty|hundred|thousand|once|twice)\b"
)
_JSON_ESCAPE = compile_lazily(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/nrt])++')


@check(
    "R-25/history",
    Severity.WARNING,
    guidance="Describe only the current behavior, and record the change in `references/changelog.md`.",
)
def check_history(skill: Skill) -> Iterator[Problem]:
    """The workflow must not describe version history.

    An agent needs only the current instructions.

    A version that is directly followed by a word such as 新增 or "added" belongs in the changelog.
    """
    entry, change_words = get_entry(skill), data.load("contract/format")["changes"]
    for section in find_sections(skill, "workflow"):
        for line in map(entry.get_line, get_line_numbers(entry, section.heading.start, section.end)):
            for match in _AFTER_VERSION.finditer(get_prose(skill, entry).get_text(line.start, line.end)):
                if word := next((word for word in change_words if match[1].lower().startswith(word)), None):
                    text = format_code(match[0] + match[1][: len(word)])
                    yield Problem(line, Message("the workflow contains version history: {text}", text=text))
                    break


@check(
    "R-25/retired-phrase",
    Severity.WARNING,
    guidance="Replace the phrase with the current term.",
    options=["vocabulary.retired-phrases"],
)
def check_retired_phrase(skill: Skill) -> Iterator[Problem]:
    """Markdown files must not use a phrase that the project has retired.

    After a rename, the old term refers to something that no longer exists.
    """
    phrases = skill.settings.vocabulary["retired-phrases"]
    for document in skill.docs if phrases else ():
        for phrase, span in get_prose(skill, document).find_terms(filter(None, phrases)):
            yield Problem(span, Message("{phrase} is a retired phrase", phrase=format_code(phrase)))


@check(
    "R-25/no-example",
    Severity.WARNING,
    guidance="Add `## Quick start` (`## 快速开始`) with a command in a code fence or a `User:` (`用户：`) "
    "line, or create `references/examples.md`.",
)
def check_no_example(skill: Skill) -> Iterator[Problem]:
    """A skill must have a usage example.

    An agent follows an example more closely than a description.

    The example can be a Quick start or Examples section, a dialogue in `SKILL.md`, or the file
    `references/examples.md`. In any Markdown file, it can also be a code block under a Quick start or Examples heading,
    or a command under a Workflow heading.
    """
    # R-25/section-content reports a Quick start or Examples section that has no example.
    if not (
        "references/examples.md" in skill.files or find_sections(skill, *EXAMPLE_KINDS) or has_usage_example(skill)
    ):
        message = Message("the skill has no Quick start section, Examples section or `references/examples.md`")
        yield Problem(get_body_start(skill), message)


@check(
    "R-25/no-limits",
    Severity.WARNING,
    guidance="Add `## Constraints` (`## 约束`) as the first section, and list what the skill must not or cannot do.",
)
def check_no_limits(skill: Skill) -> Iterator[Problem]:
    """A skill must state its limitations.

    Otherwise an agent uses it for unsupported tasks.

    They can be in a Constraints, Hard rules, Boundaries or Limitations section, or in the FAQ file.
    """
    if not has_limits(skill):
        yield Problem(get_body_start(skill), Message("the skill has no Constraints, Boundaries or Limitations section"))


@check("R-25/unquantified", Severity.NOTE, guidance="Add a numeric limit, such as the maximum file size or item count.")
def check_unquantified(skill: Skill) -> Iterator[Problem]:
    """The stated limitations should include a number.

    An agent can verify "at most 50 files", but not "not too many".

    List item numbers are ignored.
    """
    sections, faq = find_limit_sections(skill), find_faq_with_limits(skill)
    if any(is_content_exempt(skill, section) for section in sections):
        return
    texts = [section.document.text(section.body_start, section.end) for section in sections]
    texts += [faq.text(faq.body_start)] if faq else []
    if texts and not any(_QUANTITY.search(_NUMBERING.sub("", text)) for text in texts):
        span = sections[0].heading_span if sections else Span(skill.get_path(FAQ_FILE))
        yield Problem(span, Message("the stated limitations contain no numeric limit"))


@check(
    "R-25/no-error-help", Severity.WARNING, guidance="Add a question about a common error, and explain how to fix it."
)
def check_no_error_help(skill: Skill) -> Iterator[Problem]:
    """The FAQ must explain how to handle errors.

    An agent reads the FAQ when something fails. If the FAQ covers no errors, the agent has to guess how to recover.

    R-19 reports a missing or empty FAQ.
    """
    faq = skill.read_document(FAQ_FILE)
    text = faq.text(faq.body_start) if faq and not has_todo_marker(faq) else ""
    if text.strip() and not has_term(text, data.load("contract/format")["errors"]) and "Error" not in text:
        yield Problem(Span(skill.get_path(FAQ_FILE)), Message("the FAQ does not mention errors or failures"))


@check(
    "R-25/unfinished",
    Severity.WARNING,
    guidance="Replace the whole marker, including its brackets, with the requested text.",
)
def check_unfinished(skill: Skill) -> Iterator[Problem]:
    """The skill must not contain `[TODO(author): ...]` markers.

    A new skill has these markers where its author must add text, and an agent would interpret them as instructions.

    The check covers `_meta.json` and all Markdown files, including frontmatter and code fences. Code spans are exempt.
    """
    names = [name for name in skill.files if get_suffix(name) == ".md"]
    for source in filter(None, (*map(skill.read_document, names), skill.meta.source)):
        for span, prompt in iter_todo_markers(source):
            text = _JSON_ESCAPE.sub(_unescape_json, prompt) if source is skill.meta.source else prompt
            yield Problem(span, join_messages([Message("unresolved TODO marker"), text and format_code(text)], ": "))


def _unescape_json(match: re.Match[str]) -> str:
    return str(json.loads(f'"{match[0]}"')).encode(errors="replace").decode()
