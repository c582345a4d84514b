"""R-13: personal data in the files that `pack` ships."""

from collections.abc import Iterator

from skill_standardization.analysis.personal_data import find_personal_data
from skill_standardization.analysis.shipped_files import is_packed, list_shipped_texts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check
from skill_standardization.rules.portable.r11_personal_paths import check_personal_path
from skill_standardization.rules.registry import Tag


@check(
    "R-13/personal-data",
    Severity.WARNING,
    guidance="Replace it with a placeholder, omit the file with `pack-exclude`, or waive the finding.",
    tags=[Tag.PACKAGING],
    options=["vocabulary.stand-in-users"],
)
def check_personal_data(skill: Skill) -> Iterator[Problem]:
    """A packed file must not contain an email address, a private IP address or a home directory.

    Everyone who receives the archive can read them.

    `pack` runs this check, and never rewrites the file. Placeholders such as `user@example.com`, and network addresses,
    are not reported.
    """
    reported_spans = {problem.span for problem in check_personal_path(skill) if problem.severity is None}
    for source, _, _ in list_shipped_texts(skill):
        if is_packed(skill, source.path):
            for datum in find_personal_data(source, skill.settings.vocabulary["stand-in-users"]):
                if (span := source.span(datum.start, datum.end)) not in reported_spans:
                    yield Problem(span, datum.describe(source))
