"""R-05: the name equals the directory name."""

from collections.abc import Iterator

from skill_standardization.analysis.names import canonicalize_name, list_name_errors
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.frontmatter import use_directory_name
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import check


@check(
    "R-05/mismatch",
    Severity.WARNING,
    contract_severity=Severity.ERROR,
    guidance="Change the name or rename the directory so that they match.",
    fixer=use_directory_name,
    options=["--host"],
)
def check_mismatch(skill: Skill) -> Iterator[Problem]:
    """The `name` field must equal the name of the skill directory.

    Hosts that enforce the open spec reject a skill whose two names differ, and other hosts disagree on which name to
    use.

    The finding is an error if a targeted host rejects the skill. It is a note at a repository root and in a `template`
    directory, because such a skill is copied under another name. It is also a note inside another skill, because the
    hosts that compare the names do not search there.
    """
    name, directory_name = skill.frontmatter.string("name"), skill.folder_name
    if name is None or canonicalize_name(name.text) == canonicalize_name(directory_name):
        return
    if list_name_errors(name.text) and _strip_punctuation(name.text) == _strip_punctuation(directory_name):
        return  # R-02/format reports it, and one fix resolves both
    is_note = skill.is_nested or directory_name in ("template", "_template") or skill.has_arbitrary_directory_name
    actual, expected = format_code(name.text), format_code(directory_name)
    message = Message("the name {actual} differs from the directory name {expected}", actual=actual, expected=expected)
    yield Problem(name.span, message, severity=Severity.NOTE if is_note else None, condition="name-mismatch")


def _strip_punctuation(name: str) -> str:
    return "".join(filter(str.isalnum, canonicalize_name(name).lower()))
