"""R-18, R-19 and R-24: the antipatterns, the FAQ and the changelog, and the enforcement of hard constraints."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.contract.constraints import find_hard_constraints
from skill_standardization.analysis.contract.guides import (
    GUIDE_FILES,
    count_antipatterns,
    count_labels,
    find_inline_sections,
    find_passages,
    parse_faq_pairs,
)
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.analysis.contract.todo_markers import has_todo_marker
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code, format_list, join_messages
from skill_standardization.fixers.contract.guides import GUIDE_FIXERS
from skill_standardization.fixers.contract.index import add_file_to_index
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.terms import HAN
from skill_standardization.rules.contract._shared import (
    build_missing_file_problem,
    check,
    report_inline_sections,
    report_unmentioned_files,
)


def _report_inline(skill: Skill, kind: str) -> Iterator[Problem]:
    return report_inline_sections(find_inline_sections(skill, kind), GUIDE_FILES[kind])


def _report_missing(skill: Skill, kind: str) -> Iterator[Problem]:
    if GUIDE_FILES[kind] not in skill.files and not find_inline_sections(skill, kind):
        yield build_missing_file_problem(skill, GUIDE_FILES[kind])


@check(
    "R-18/inline",
    Severity.WARNING,
    guidance="Move the text to `references/antipatterns.md`, and replace it with a link to that file.",
    fixer=GUIDE_FIXERS["antipatterns"],
)
def check_antipatterns_inline(skill: Skill) -> Iterator[Problem]:
    """Antipatterns must be in `references/antipatterns.md`, not in `SKILL.md`.

    That file is loaded only when it is needed.

    `SKILL.md` may contain a cross-reference of one or two lines.
    """
    yield from _report_inline(skill, "antipatterns")


@check(
    "R-18/missing",
    Severity.WARNING,
    guidance="Create `references/antipatterns.md` with at least two antipatterns. Give each an H2, a "
    "`**Wrong:**` (`**错误做法：**`) line and a `**Right:**` (`**正确做法：**`) line.",
)
def check_antipatterns_missing(skill: Skill) -> Iterator[Problem]:
    """The skill must have `references/antipatterns.md`.

    An agent repeats mistakes that are not documented.

    If the text is in `SKILL.md`, R-18/inline is reported instead.
    """
    yield from _report_missing(skill, "antipatterns")


@check(
    "R-18/unlinked",
    Severity.WARNING,
    guidance="Add a row for `references/antipatterns.md` to the file index.",
    fixer=add_file_to_index,
)
def check_antipatterns_unlinked(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must mention `references/antipatterns.md`.

    An agent reads only the files that its instructions mention.
    """
    yield from report_unmentioned_files(skill, [GUIDE_FILES["antipatterns"]])


@check(
    "R-18/too-few",
    Severity.WARNING,
    guidance="Add antipatterns that occur in practice. Give each an H2, a `**Wrong:**` (`**错误做法：**`) "
    "line and a `**Right:**` (`**正确做法：**`) line.",
    options=["thresholds.antipatterns"],
)
def check_antipatterns_too_few(skill: Skill) -> Iterator[Problem]:
    """The skill must document at least two antipatterns.

    An agent repeats mistakes that are not documented, and a single example rarely covers the common ones.

    The check counts H2 and H3 headings without subheadings; if there are none, top-level list items; and then table
    rows. A pair of Wrong and Right labels also counts as one.
    """
    passages, minimum = find_passages(skill, "antipatterns"), skill.settings.thresholds["antipatterns"]
    if passages and (count := sum(count_antipatterns(skill, passage) for passage in passages)) < minimum:
        message = Message("too few antipatterns: found {count}, expected at least {min}", count=count, min=minimum)
        yield Problem(passages[0].report_span, message)


@check(
    "R-18/no-contrast",
    Severity.WARNING,
    guidance="Add `**Wrong:**` (`**错误做法：**`) and `**Right:**` (`**正确做法：**`) lines to each antipattern.",
)
def check_antipatterns_no_contrast(skill: Skill) -> Iterator[Problem]:
    """The antipatterns must label both the wrong approach and the right approach.

    An agent may copy an unlabeled mistake, and cannot avoid one without an alternative.

    The labels are 错误做法 (Wrong, Bad, Don't) and 正确做法 (Right, Good, Instead). Variants such as 错误示例 are
    accepted.
    """
    passages, labels = find_passages(skill, "antipatterns"), data.load("contract/guides")
    if any(count_antipatterns(skill, passage) for passage in passages):
        kinds = (kind for kind in ("wrong", "right") if not any(count_labels(skill, item, kind) for item in passages))
        if names := format_list((f"`{labels[kind][1]}` (`{labels[kind][0]}`)" for kind in kinds), "or"):
            yield Problem(passages[0].report_span, Message("no antipattern has the label {labels}", labels=names))


@check(
    "R-18/unenforced",
    Severity.NOTE,
    guidance='Name the script, function or flag that enforces the constraint, as in "checked by `scripts/check.py`".',
)
def check_unenforced(skill: Skill) -> Iterator[Problem]:
    """In a skill with scripts, each hard constraint should name the code that enforces it.

    Otherwise compliance depends only on the agent.

    A hard constraint is an item of Constraints that contains must, never, 必须, 禁止 or 不得, or an item of
    Hard rules. It should name a bundled script, or a function, subcommand, flag or tested setting of
    one.
    """
    for constraint in find_hard_constraints(skill):
        if skill.scripts and constraint.checkpoint is None:
            yield Problem(constraint.span, Message("the hard constraint names no bundled script, function or flag"))


@check(
    "R-19/inline",
    Severity.WARNING,
    guidance="Move the text to `references/faq.md`, and replace it with a link to that file.",
    fixer=GUIDE_FIXERS["faq"],
)
def check_faq_inline(skill: Skill) -> Iterator[Problem]:
    """The FAQ must be in `references/faq.md`, not in `SKILL.md`.

    That file is loaded only when it is needed.

    `SKILL.md` may contain a cross-reference of one or two lines.
    """
    yield from _report_inline(skill, "faq")


@check(
    "R-19/missing",
    Severity.WARNING,
    guidance="Create `references/faq.md` with at least three questions, including one about an error. Write each as "
    "a `Q:` line and an `A:` line, or as an H3 followed by the answer.",
)
def check_faq_missing(skill: Skill) -> Iterator[Problem]:
    """The skill must have `references/faq.md`.

    An agent consults the FAQ when an error occurs. Without one, it has to guess how to recover.

    If the text is in `SKILL.md`, R-19/inline is reported instead.
    """
    yield from _report_missing(skill, "faq")


@check(
    "R-19/unlinked",
    Severity.WARNING,
    guidance="Add a row for `references/faq.md` to the file index.",
    fixer=add_file_to_index,
)
def check_faq_unlinked(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must mention `references/faq.md`.

    An agent reads only the files that its instructions mention.
    """
    yield from report_unmentioned_files(skill, [GUIDE_FILES["faq"]])


@check(
    "R-19/too-few",
    Severity.WARNING,
    guidance="Add common questions, each as a `Q:` line and an `A:` line, or as an H3 followed by the answer.",
    options=["thresholds.faq-pairs"],
)
def check_faq_too_few(skill: Skill) -> Iterator[Problem]:
    """The FAQ must have at least three questions.

    Fewer questions rarely cover the errors that an agent commonly meets.

    A question is a `Q:` line, which may be numbered, bold or full-width. If there is no such line, it is an H3, or an
    H2 that ends in a question mark.
    """
    passages, minimum = find_passages(skill, "faq"), skill.settings.thresholds["faq-pairs"]
    if passages and (count := sum(len(parse_faq_pairs(skill, passage)) for passage in passages)) < minimum:
        message = Message("too few FAQ questions: found {count}, expected at least {min}", count=count, min=minimum)
        yield Problem(passages[0].report_span, message)


@check(
    "R-19/thin",
    Severity.WARNING,
    guidance="Describe the situation in the question, and the action to take in the answer.",
    options=["thresholds.faq-answer", "thresholds.faq-question"],
)
def check_faq_thin(skill: Skill) -> Iterator[Problem]:
    """A FAQ question must have at least 10 characters, and its answer at least 15 and no placeholder.

    An agent cannot match a single keyword to its situation, or act on a one-word answer.

    A Chinese character counts as two.
    """
    for passage in find_passages(skill, "faq"):
        document = passage.document
        for span, question, answer, end in parse_faq_pairs(skill, passage):
            if has_todo_marker(document, span.start, end):  # R-25/unfinished reports it
                continue
            matches = get_prose(skill, document).find_terms(data.load("contract/guides")["unfilled"], span.end, end)
            # "todo list" is not a placeholder, and neither is a term that the question asks about.
            terms = [term for term, match in matches if document.text(*match[1:]) == term and term not in question]
            if terms:
                yield Problem(span, Message("the answer contains the placeholder {term}", term=format_code(terms[0])))
            elif message := join_messages(_iter_length_errors(skill, question, answer), "; "):
                yield Problem(span, message)


def _measure_length(text: str) -> int:
    return len(text) + len(HAN.findall(text))


def _iter_length_errors(skill: Skill, question: str, answer: str) -> Iterator[Message]:
    if (size := _measure_length(question)) < (minimum := skill.settings.thresholds["faq-question"]):
        yield Message("the question has length {size}, expected at least {min}", size=size, min=minimum)
    if (size := _measure_length(answer)) < (minimum := skill.settings.thresholds["faq-answer"]):
        yield Message("the answer has length {size}, expected at least {min}", size=size, min=minimum)


@check(
    "R-24/inline",
    Severity.WARNING,
    guidance="Move the entries to `references/changelog.md`, newest first, each under `## [x.y.z] - YYYY-MM-DD`.",
    fixer=GUIDE_FIXERS["changelog"],
)
def check_changelog_inline(skill: Skill) -> Iterator[Problem]:
    """The changelog must be in `references/changelog.md`, not in `SKILL.md`.

    Version history does not help with a task, but would be loaded for each one.

    An H2 that starts with a version also counts as a changelog entry. All such sections produce one finding. A short
    cross-reference is allowed.
    """
    yield from _report_inline(skill, "changelog")
