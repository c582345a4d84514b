"""R-04: the description."""

import re
from collections.abc import Iterator

from skill_standardization.core import hosts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import normalize_skill_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.frontmatter import copy_description_from_meta
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.terms import HAN, has_term
from skill_standardization.rules.portable._shared import iter_length_problems, iter_required_string_problems
from skill_standardization.rules.registry import check

_PLACEHOLDER = compile_lazily(
    r"(?i)\W*(?:(?:todo|tbd|fixme)(?:\s*[:：\]]|\W*$)|replace (?:this )?with (?:a |the |your )?(?:\w+ )?description"
    r"|(?:your|skill|enter|insert|add)(?: a| the| skill)? description(?: goes)?(?: here)?\W*$"
    r"|description(?: goes)?(?: here)?\W*$"
    r"|a (?:brief|short|clear) description of what (?:this|the) skill does|lorem ipsum|请填写|待填写|待补充)"
    r"|<[^<>]*>$|\{\{[^{}]*\}\}$|[\W_]+$"
)
_TAG = compile_lazily(r"</?[A-Za-z][^<>]*>")
_ENGLISH = compile_lazily(r"(?i)\b(?:the|and|with|for|from|of|to)\b")
_KANA_OR_HANGUL = compile_lazily(r"[\u3040-\u30ff\uac00-\ud7af]")


@check(
    "R-04/missing",
    Severity.ERROR,
    guidance="Add `description:` with what the skill does and when to use it.",
    fixer=copy_description_from_meta,
    options=["--host"],
)
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must have a `description` that is a string.

    An agent chooses a skill by its description, before it reads the body. Without one, it cannot know when the skill
    applies.
    """
    yield from iter_required_string_problems(skill, "description")


@check(
    "R-04/too-long",
    Severity.ERROR,
    guidance="Shorten the description, and move the details into the body.",
    options=["--host"],
)
def check_too_long(skill: Skill) -> Iterator[Problem]:
    """The description must have at most 1,024 characters.

    Hosts reject or truncate a longer description, and the trigger phrases are usually at its end.
    """
    if description := skill.frontmatter.string("description"):
        yield from iter_length_problems("description", description.span, len(description.text))


@check("R-04/placeholder", Severity.WARNING, guidance="Describe what the skill does and when to use it.")
def check_placeholder(skill: Skill) -> Iterator[Problem]:
    """The description must not be placeholder text, or only repeat the name.

    Such a description does not tell an agent when to load the skill.

    Placeholder text is a note if the directory name marks the skill as a template.
    """
    description = skill.frontmatter.string("description")
    if description and _equals_name(description.text.strip(), skill.name or skill.folder_name):
        yield Problem(description.span, Message("the description only repeats the name"))
    elif description and _is_template_text(description.text.strip()):
        severity = Severity.NOTE if is_template_path(skill.folder_name) else None
        yield Problem(description.span, Message("the description is placeholder text"), severity=severity)


def _equals_name(text: str, name: str) -> bool:
    slug = text.rstrip(".").replace(" ", "-")
    return len(text) < len(name) + 3 and normalize_skill_name(slug) == normalize_skill_name(name)


def _is_template_text(text: str) -> bool:
    return len(text) < 300 and _PLACEHOLDER.match(text) is not None


@check("R-04/markup", Severity.NOTE, guidance="Remove the angle brackets from the description.", options=["--host"])
def check_markup(skill: Skill) -> Iterator[Problem]:
    """The description should not contain an XML tag such as `<tag>`.

    Hosts insert descriptions into an XML prompt, so some remove tags and others reject them.

    When the claude.ai upload is targeted, any `<` or `>` is reported, because its validator rejects them.
    """
    description = skill.frontmatter.string("description")
    if description is None:
        return
    match, condition = _TAG.search(description.text), "description-markup"
    if match is None and hosts.harms_any_host(skill.settings.hosts, "description-bracket"):
        match, condition = re.search("<", description.text) or re.search(">", description.text), "description-bracket"
    if match:
        message = Message("the description contains {markup}", markup=format_code(match[0]))
        yield Problem(description.span, message, condition=condition)


@check(
    "R-04/no-use-case",
    Severity.NOTE,
    guidance='Add a sentence such as "Use when the user asks for ...".',
    options=["vocabulary.use-case-cues"],
)
def check_no_use_case(skill: Skill) -> Iterator[Problem]:
    """The description should say when to use the skill.

    An agent matches requests against the description. If that says only what the skill is, the agent may not load the
    skill when it is needed.

    Only English and Chinese descriptions are checked, and only in skills that the model may invoke.
    """
    description = skill.frontmatter.string("description")
    flag = skill.frontmatter.fields.get("disable-model-invocation")
    if description is None or skill.frontmatter.string("when_to_use") or (flag and flag.value.text.lower() == "true"):
        return
    text, cues = description.text, skill.settings.vocabulary["use-case-cues"]
    if has_term(text, cues) or _equals_name(text, skill.name or "") or _is_template_text(text):
        return
    if _ENGLISH.search(text) or (not text.isascii() and HAN.search(text) and not _KANA_OR_HANGUL.search(text)):
        yield Problem(description.span, Message("the description does not say when to use the skill"), convention="")
