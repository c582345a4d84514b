"""R-22: data files and runtime files in the skill directory."""

from collections.abc import Iterator

from skill_standardization.analysis.contract.layout import find_unexpected_data_files
from skill_standardization.analysis.contract.runtime_files import find_runtime_files
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.fixers.contract.layout import move_data_file, move_runtime_file
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check


@check(
    "R-22/data-file",
    Severity.WARNING,
    guidance="Move the file to the data root if the skill generated it, or to `assets/` if it is a static file.",
    fixer=move_data_file,
)
def check_data_file(skill: Skill) -> Iterator[Problem]:
    """Data files must be in the standard directories or the data root.

    A generated file in the skill directory is published with the skill, and lost on an update.

    This check covers `.csv`, `.json`, `.log`, `.txt`, `.db`, `.sqlite` and `.pkl` files. Licenses, tool configuration,
    hidden files and files that a script refers to are exempt. R-11/artifact-dir reports artifact directories.
    """
    for name in find_unexpected_data_files(skill):
        message = Message("{name} is a data file that no script refers to", name=format_code(name))
        yield Problem(Span(skill.get_path(name)), message)


@check(
    "R-22/runtime-file",
    Severity.WARNING,
    guidance="Delete the file or move it to the data root, and make the scripts write it there.",
    fixer=move_runtime_file,
    options=["vocabulary.junk-files"],
)
def check_runtime_file(skill: Skill) -> Iterator[Problem]:
    """A skill must not contain logs, process locks, state files, or files that its own scripts write.

    Such files describe one user's run, but every installation receives them.

    A file that may be shipped on purpose is a note: one that a build script writes, one that a script also reads, and
    output under `assets/`, `references/` or `templates/`. Dependency lock files, test fixtures and samples are exempt.
    """
    for name, (_, writer, is_certain) in find_runtime_files(skill).items():
        span, label = Span(skill.get_path(name)), format_code(name)
        if writer:
            message = Message(
                "{name} is in the skill, but {script} writes a file of that name",
                name=label,
                script=format_code(writer),
            )
        else:
            message = Message("{name} is a log, lock or state file, expected in the data root", name=label)
        if is_certain:
            yield Problem(span, message)
        else:
            guidance = Message("Keep the file if it is shipped on purpose; otherwise move it to the data root.")
            yield Problem(span, message, guidance, Severity.NOTE)
