"""R-26: the location of the license and the README."""

from collections.abc import Iterable, Iterator

from skill_standardization.analysis.contract.guides import (
    LICENSE_FILE,
    README_FILE,
    find_titled_sections,
    is_license_file,
    list_license_files,
)
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.contract import guides as guides_fixers
from skill_standardization.fixers.contract.index import add_file_to_index
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import (
    build_missing_file_problem,
    check,
    report_inline_sections,
    report_unmentioned_files,
)
from skill_standardization.rules.portable.r26_license import check_license_file


def _report_files_to_move(skill: Skill, names: Iterable[str]) -> Iterator[Problem]:
    for name in names:
        yield Problem(Span(skill.get_path(name)), Message("{name} belongs under `references/`", name=format_code(name)))


def _report_licenses_in(skill: Skill, directory: str) -> Iterator[Problem]:
    return _report_files_to_move(skill, filter(is_license_file, skill.files_by_directory.get(directory, ())))


@check("R-26/missing", Severity.ERROR, guidance="Add the full license text as `references/LICENSE.md`.")
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The skill must have a license file.

    A skill is installed without its repository, so it must include its own license.

    The standard path is `references/LICENSE.md`, but a license file anywhere in the skill passes this check.
    """
    is_reported = find_titled_sections(skill, "licence-titles") or any(check_license_file(skill))
    if not list_license_files(skill) and not is_reported:
        yield build_missing_file_problem(skill, LICENSE_FILE)


@check(
    "R-26/inline",
    Severity.ERROR,
    guidance="Move the text to `references/LICENSE.md`, remove the heading, and list the file in the file index.",
    fixer=guides_fixers.move_license_section,
)
def check_inline(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must not have a license section.

    The license does not help with a task, but would be loaded for each one.

    The check covers the titles License, Licence, 许可证, 许可协议 and 许可声明.
    """
    yield from report_inline_sections(find_titled_sections(skill, "licence-titles"), LICENSE_FILE)


@check(
    "R-26/root-license",
    Severity.ERROR,
    guidance="Move the file to `references/LICENSE.md` without editing it, and list it in the file index.",
    fixer=guides_fixers.move_license,
)
def check_root_license(skill: Skill) -> Iterator[Problem]:
    """The license file must not be in the skill's root directory.

    The contract reserves the root directory for `SKILL.md` and its metadata, and defines one standard path for the
    license.
    """
    yield from _report_licenses_in(skill, "")


@check(
    "R-26/scripts-license",
    Severity.WARNING,
    guidance="Move the file to `references/LICENSE.md` without editing it, and list it in the file index.",
    fixer=guides_fixers.move_license,
)
def check_scripts_license(skill: Skill) -> Iterator[Problem]:
    """The license file must not be directly in `scripts/`.

    A license in `scripts/` appears to apply only to the code, and not to the documents.

    A library's license in its own subdirectory is allowed.
    """
    yield from _report_licenses_in(skill, "scripts")


@check(
    "R-26/unindexed",
    Severity.WARNING,
    guidance="Add a row for the license file to the file index.",
    fixer=add_file_to_index,
)
def check_unindexed(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must mention the license file.

    Readers find the license through the file index, and can miss a license that it does not list.

    A mention in the `license` field is also accepted.
    """
    yield from report_unmentioned_files(skill, list_license_files(skill))


@check("R-26/empty", Severity.ERROR, guidance="Add the full license text to the file.")
def check_empty(skill: Skill) -> Iterator[Problem]:
    """The license file must not be empty.

    An empty file grants no rights.
    """
    for source in filter(None, map(skill.bundled, list_license_files(skill)[:1])):
        if not source.text(source.text_start).strip():
            yield Problem(Span(source.path), Message("{name} is empty", name=format_code(source.name)))


@check(
    "R-26/root-readme",
    Severity.ERROR,
    guidance="Move the file to `references/README.md`, and list it in the file index.",
    fixer=guides_fixers.move_readme,
)
def check_root_readme(skill: Skill) -> Iterator[Problem]:
    """`README.md` must not be in the skill's root directory.

    Next to `SKILL.md` it acts as a second entry point, and the two files can become inconsistent.
    """
    yield from _report_files_to_move(skill, (name for name in skill.files if name.lower() == "readme.md"))


@check(
    "R-26/inline-readme",
    Severity.ERROR,
    guidance="Move the text to `references/README.md`, and list that file in the file index. If the text instructs "
    "the agent, rename the section to Workflow or Capabilities instead.",
    fixer=guides_fixers.move_readme_section,
)
def check_inline_readme(skill: Skill) -> Iterator[Problem]:
    """`SKILL.md` must not have a README section.

    An introduction is for people, and `SKILL.md` is for the agent.

    The check covers the titles README, Introduction, 说明文档, 使用说明, 项目说明 and 简介.
    """
    yield from report_inline_sections(find_titled_sections(skill, "readme-titles"), README_FILE)
