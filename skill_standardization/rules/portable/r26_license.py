"""R-26: the license file that the frontmatter names."""

from collections.abc import Iterator

from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name, join_path, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import check

_FILE_NAME = compile_lazily(r"[\w./-]{0,100}LICEN[CS]E[\w-]*\.(?:txt|md|rst)\b|(?:(?<=in )|(?<=[Ss]ee ))LICEN[CS]E\b")
_EXTERNAL_LOCATION = compile_lazily(r"(?i)://|repo|root|project|plugin|upstream")


@check(
    "R-26/license-file",
    Severity.NOTE,
    contract_severity=Severity.WARNING,
    guidance="Add the file to the skill, or name the license itself.",
)
def check_license_file(skill: Skill) -> Iterator[Problem]:
    """A license file that `license` names must be in the skill.

    A skill is installed without its repository, so its users could not read the terms.
    """
    value = skill.frontmatter.string("license")
    match = _FILE_NAME.search(value.text) if value and "LICEN" in value.text else None
    if value is None or match is None or _EXTERNAL_LOCATION.search(value.text):
        return
    name = get_base_name(match[0]).lower()
    is_bundled = any(name in (other, other.rpartition(".")[0]) for other in skill.files_by_base_name)
    if not is_bundled and not skill.file_system.locate(normalize_path(join_path(skill.directory, match[0]))):
        yield Problem(value.span, Message("the license file {path} is missing", path=format_code(match[0])))
