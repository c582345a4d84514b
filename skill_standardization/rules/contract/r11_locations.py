"""R-11: the layout of the skill directory, and the locations that scripts may write to."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from skill_standardization import data
from skill_standardization.analysis.contract.data_paths import (
    find_invalid_constants,
    format_location,
    is_allowed_location,
    is_under_location,
)
from skill_standardization.analysis.contract.guides import is_license_file
from skill_standardization.analysis.contract.layout import (
    find_artifact_directories,
    find_unexpected_data_files,
    get_data_subdirectory,
    is_directory_in_scripts,
)
from skill_standardization.analysis.contract.prose import get_prose
from skill_standardization.analysis.contract.runtime_files import find_runtime_files
from skill_standardization.analysis.contract.sections import find_sections, get_entry
from skill_standardization.analysis.declarations import get_data_root
from skill_standardization.analysis.scripts.paths.model import Location
from skill_standardization.analysis.scripts.writes import find_write_targets
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_base_name, get_parent
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.layout import get_target_path, move_artifacts, move_root_file
from skill_standardization.model.skill import Skill
from skill_standardization.rules.contract._shared import check

_LITERAL_PATH_MARKER = define_marker(rb"\.standardization|[A-Z]:[/\\]")
_LITERAL_PATH = compile_lazily(
    rb"(?:\.standardization[/\\]\w|(?<![\w/%])[A-Z]:[/\\](?![/\\]?[Uu]sers\b)\\?\w)[\w./\\-]*(?<!\.)"
)


@check(
    "R-11/root-file",
    Severity.ERROR,
    guidance="Move the file to `references/` (documentation), `scripts/` (code) or `assets/` (other files).",
    fixer=move_root_file,
    options=["vocabulary.junk-files"],
)
def check_root_file(skill: Skill) -> Iterator[Problem]:
    """The skill's root directory may contain only `SKILL.md`, `_meta.json` and the files of build tools.

    With a fixed layout, readers and tools can tell a file's purpose from its directory.

    R-22 reports junk, data and runtime files, and R-26 reports licenses and `README.md`.
    """
    exempt_names = {skill.entry_name, *data.load("contract/layout")["root-files"], *find_unexpected_data_files(skill)}
    exempt_names.update(name for name, file in find_runtime_files(skill).items() if file.is_certain)
    for name in skill.files:
        if "/" in name or name in exempt_names or is_license_file(name) or name.lower() == "readme.md":
            continue
        if not any(fnmatchcase(name, pattern) for pattern in skill.settings.vocabulary["junk-files"]):
            target = get_target_path(name)
            message = Message("{name} is not allowed in the skill's root directory", name=format_code(name))
            guidance = target and Message("Move the file to {path}, and update links to it.", path=format_code(target))
            yield Problem(Span(skill.get_path(name)), message, guidance)


@check(
    "R-11/root-dir",
    Severity.ERROR,
    guidance="Move the directory's files to `scripts/`, `references/`, `assets/`, `tests/` or `agents/`.",
)
def check_root_dir(skill: Skill) -> Iterator[Problem]:
    """The only top-level directories allowed are `scripts`, `references`, `assets`, `tests` and `agents`.

    With a fixed layout, readers and tools can tell a file's purpose from its directory.

    Hidden directories and directories that a script refers to are exempt. Other checks report artifact directories and
    directories that contain only data files.
    """
    data_files = set(find_unexpected_data_files(skill))
    directories = {name.partition("/")[0] for name in skill.files if "/" in name and name not in data_files}
    for name in sorted(directories - set(data.load("contract/layout")["root-folders"])):
        if not name.startswith(".") and not get_data_subdirectory(name) and not is_directory_in_scripts(skill, name):
            message = Message("{name} is not a standard top-level directory", name=format_code(f"{name}/"))
            yield Problem(Span(skill.get_path(name)), message)


@check(
    "R-11/artifact-dir",
    Severity.ERROR,
    guidance="Move generated files to the data root, and static files to `assets/`.",
    fixer=move_artifacts,
)
def check_artifact_dir(skill: Skill) -> Iterator[Problem]:
    """Artifact directories, such as `data`, `cache`, `output` and `logs`, must be in the data root.

    An update replaces the skill directory, and so deletes any data in it. The data root, `../.standardization/NAME/`,
    is outside the skill directory.

    This check covers directories directly under the skill's root, `scripts/` and `references/`. Python packages, and
    directories with only `.gitkeep` or `.gitignore`, are exempt.
    """
    for directory in find_artifact_directories(skill):
        target = format_code(f"{get_data_root(skill)}/{get_data_subdirectory(get_base_name(directory))}/")
        message = Message("the artifact directory {name} is inside the skill", name=format_code(f"{directory}/"))
        guidance = Message("Move generated files to {path}, and static files to `assets/`.", path=target)
        yield Problem(Span(skill.get_path(directory)), message, guidance)


@check(
    "R-11/write-location",
    Severity.ERROR,
    guidance="Write to the data root or the temp directory, or take the path as an argument.",
)
def check_write_location(skill: Skill) -> Iterator[Problem]:
    """A script may write only to the data root and the system's temp directory.

    Files in other locations are lost on an update, or remain after the skill is removed.

    Only paths built from literals, constants, joins and the script's own path are checked. Paths that
    R-12/code-location reports are skipped.
    """
    reported_locations = [constant.location for constant in find_invalid_constants(skill)]
    reported_parents = {Location(base, get_parent(path)) for base, path in reported_locations}
    guidance = Message(
        "Write to {root} (relative to the skill) or the temp directory, or take the path as an argument.",
        root=format_code(f"{get_data_root(skill)}/"),
    )
    for span, base, path in find_write_targets(skill):
        location = Location(base, path)
        # An unknown name in the skills directory may be the data root.
        if is_allowed_location(skill, location) or location == ("skill", ".."):
            continue
        if location in reported_parents or any(is_under_location(location, other) for other in reported_locations):
            continue
        target = format_code(format_location(location))
        if base == "skill" and not path.startswith(".."):
            yield Problem(span, Message("the script writes to {path}, inside the skill", path=target), guidance)
        elif location == ("cwd", ""):
            yield Problem(span, Message("the script writes to the working directory, outside the data root"), guidance)
        elif base == "skill" and ".standardization" in path:
            root = format_code(get_data_root(skill))
            message = Message("the script writes to {path}, but the data root is {root}", path=target, root=root)
            yield Problem(span, message, guidance)
        else:
            yield Problem(span, Message("the script writes to {path}, outside the data root", path=target), guidance)


@check(
    "R-11/path-in-prose",
    Severity.NOTE,
    guidance="Replace the path with `data_dir`, and state the path only in the Data directory section.",
)
def check_path_in_prose(skill: Skill) -> Iterator[Problem]:
    """The prose of `SKILL.md` should contain data root or drive letter paths only in its Data directory section.

    Every copy of a path must be updated when the path changes.

    Code is exempt, and R-11/personal-path reports paths in a home directory.
    """
    entry, data_sections = get_entry(skill), find_sections(skill, "data")
    if _LITERAL_PATH_MARKER not in entry.markers:
        return
    for match in _LITERAL_PATH.finditer(get_prose(skill, entry).data):
        if not any(section.heading.start <= match.start() < section.end for section in data_sections):
            span, path = entry.span(*match.span()), format_code(entry.text(*match.span()))
            yield Problem(span, Message("the path {path} appears outside the Data directory section", path=path))
