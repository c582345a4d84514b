"""R-25: the title, heading depth and step numbers."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.prose import get_first_line, get_prose
from skill_standardization.analysis.contract.sections import find_sections, find_title, get_entry
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.format import convert_heading_to_bold, remove_title_version
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check

_VERSION = compile_lazily(rb"(?:(?<![A-Za-z])[vV]|(?<![\w.]))\d++\.\d++\.\d++(?!\.?\d)")
_NUMBER = r"(\d{1,4}|[一二三四五六七八九十](?![一二三四五六七八九十]))"
_STEP = compile_lazily(
    rf"(?i)[\W_]*+(?:(?:step|步骤)\s*+{_NUMBER}|第\s*+{_NUMBER}\s*+步)(?:[-–~～/](\d{{1,4}})|(\.\d|[a-z]\b))?"
)


@check("R-25/title-version", Severity.ERROR, guidance="Remove the version from the title.", fixer=remove_title_version)
def check_title_version(skill: Skill) -> Iterator[Problem]:
    """The title must not contain a version.

    The version belongs in the `version` field. A copy in the title is easy to miss in a release, and becomes outdated.
    """
    entry = get_entry(skill)
    title = find_title(entry)
    if title and (match := _VERSION.search(get_prose(skill, entry).data, title.start, title.end)):
        message = Message("the title contains the version {version}", version=format_code(match[0].decode()))
        yield Problem(entry.span(*match.span()), message)


@check(
    "R-25/title-form",
    Severity.ERROR,
    guidance="Keep one `#` heading on its own line, and start each section on a new line with `##`.",
)
def check_title_form(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must have only one H1, which contains only the title.

    Text after a second H1 is not part of any section, and `##` inside the title indicates a missing line break.
    """
    entry = get_entry(skill)
    titles = [block for block in entry.markdown.root.children if block.kind == "Heading" and block.level == 1]
    for title in titles[1:]:
        yield Problem(get_first_line(entry, title), Message("{title} is a second H1", title=format_code(title.text)))
    if titles and "##" in titles[0].text and b"##" in get_prose(skill, entry).data[titles[0].start : titles[0].end]:
        yield Problem(get_first_line(entry, titles[0]), Message("the title contains `##`"))


@check(
    "R-25/deep-heading",
    Severity.WARNING,
    guidance="Change the heading to an H3 or a bold line, or move the details to a file under `references/`.",
    fixer=convert_heading_to_bold,
)
def check_deep_heading(skill: Skill) -> Iterator[Problem]:
    """Headings in `SKILL.md` must not be deeper than H3.

    `SKILL.md` is an overview. Details that need a fourth level belong in a file under `references/`.
    """
    entry = get_entry(skill)
    for heading in entry.markdown.headings:
        if heading.level > 3:
            span, title = get_first_line(entry, heading), format_code(heading.text)
            yield Problem(span, Message("{title} is an H{level}, expected H1 to H3", title=title, level=heading.level))


@check("R-25/step-numbers", Severity.WARNING, guidance="Number the steps consecutively, and update references to them.")
def check_step_numbers(skill: Skill) -> Iterator[Problem]:
    """The workflow's steps must be numbered consecutively.

    An agent interprets a gap as a missing step.

    Ranges (`Step 2-3`) and branches (`Step 2a`, `Step 2.5`) are allowed, and numbering may restart after a heading that
    is not a step.
    """
    for section in find_sections(skill, "workflow"):
        last_numbers: dict[int, int] = {}
        may_restart = False
        for heading in section.iter_nodes("Heading"):
            last_numbers = {level: number for level, number in last_numbers.items() if level <= heading.level}
            step = _STEP.match(heading.text)
            if not step:
                may_restart = may_restart or heading.level in last_numbers
                continue
            numeral, range_end, is_branch = step[1] or step[2], step[3], step[4]
            number = int(numeral) if numeral.isdecimal() else "一二三四五六七八九十".index(numeral) + 1
            previous = last_numbers.get(heading.level, number - 1)
            if number != previous + 1 and not (is_branch and number == previous) and not (may_restart and number <= 1):
                message = Message("expected step {expected}, found step {actual}", expected=previous + 1, actual=number)
                yield Problem(get_first_line(section.document, heading), message)
            last_numbers[heading.level], may_restart = max(number, int(range_end or 0)), False
