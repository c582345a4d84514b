"""Create a skill."""

import json
import os
import time
from string import Template
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.prose import detect_language
from skill_standardization.analysis.names import is_valid_name, list_name_errors
from skill_standardization.commands.common import contains_surrogates
from skill_standardization.config.options import Options
from skill_standardization.config.settings import Config
from skill_standardization.core.changes import FileChange
from skill_standardization.core.errors import StateError, UsageError
from skill_standardization.core.findings import Profile, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import ENTRY_FILE, SkillLocation, join_path
from skill_standardization.engine.fixes.apply import FixRefusedError
from skill_standardization.engine.fixes.planner import Planner
from skill_standardization.engine.project import get_project_argument, make_display_path, open_projects
from skill_standardization.engine.runner import open_skill, run_checks
from skill_standardization.filesystem.native_paths import iter_ancestors
from skill_standardization.filesystem.overlay import PendingFile
from skill_standardization.fixers.field_edits import format_yaml_string
from skill_standardization.model.repository import OverlayRepository
from skill_standardization.parsers.meta_json import META_FILE
from skill_standardization.state.journal import Journal

_INITIAL_VERSION = "0.1.0"


class CreatedSkill(NamedTuple):
    paths: list[str]
    """The display paths of the skill's files."""
    project_argument: str | None
    """The value of `undo --project`, or None for the project of the working directory."""


def _format_frontmatter(fields: dict[str, str], metadata: dict[str, str]) -> str:
    lines = [f"{key}: {format_yaml_string(value)}" for key, value in fields.items()]
    if metadata:
        lines += ["metadata:", *(f"  {key}: {format_yaml_string(value)}" for key, value in metadata.items())]
    return "\n".join(["---", *lines, "---", "", ""])


def _build_contract_files(name: str, description: str, language: str) -> dict[str, str]:
    scaffold = data.load(f"scaffold/{language}")
    markers, data_dir = dict(scaffold["fields"]), f"../.standardization/{name}/data/"
    values = {"name": name, "date": time.strftime("%Y-%m-%d")}
    files = {path: Template("\n".join([*lines, ""])).substitute(values) for path, lines in scaffold["files"].items()}
    fields = {"name": name, "description": description, "license": markers.pop("license")}
    metadata = {"version": _INITIAL_VERSION, **markers, "data_dir": data_dir, "external_data_dir": "true"}
    metadata |= {"sensitive_access": "false", "critical_write": "false", "permission_weight": "LOW"}
    meta = {"name": name, "version": _INITIAL_VERSION, "description": description, "author": markers["author"]}
    meta |= {"data_dir": data_dir, "tags": [markers["tags"]], "triggers": [markers["trigger"]]}
    files[ENTRY_FILE] = _format_frontmatter(fields, metadata) + files[ENTRY_FILE]
    files[META_FILE] = json.dumps(meta, indent=2, ensure_ascii=False) + "\n"
    return files


def _split_at_existing_directory(parent: str) -> tuple[str, str]:
    """Return the nearest existing directory at or above `parent`, and the relative path of the missing directories."""
    absolute_path = os.path.abspath(parent)
    existing_path = next(filter(os.path.lexists, iter_ancestors(absolute_path)), absolute_path)
    if not os.path.isdir(existing_path):
        raise UsageError(Message("{path} is not a directory.", path=make_display_path(existing_path)))
    return existing_path, absolute_path.removeprefix(existing_path).replace(os.sep, "/").strip("/")


def create_skill(target: str, description: str, profile: str, language: str | None, options: Options) -> CreatedSkill:
    """Create a skill at the path `target`, whose last component is its name."""
    parent, name = os.path.split(target.rstrip("/" + os.sep))
    if not is_valid_name(name) or name != name.strip():
        reasons = format_list(list_name_errors(name)) or Message("a length outside 1 to 64 characters")
        raise UsageError(
            Message("Invalid skill name {name}: it has {reasons}.", name=format_code(name), reasons=reasons)
        )
    existing_directory, missing_directories = _split_at_existing_directory(parent)
    if os.path.lexists(os.path.join(existing_directory, missing_directories, name)):
        raise UsageError(Message("{name} already exists.", name=target))
    if contains_surrogates(description):
        raise UsageError(Message("--description contains bytes that are invalid in this terminal's encoding."))
    [(project, [base_directory])] = open_projects([existing_directory], options)
    location = SkillLocation(join_path(base_directory, join_path(missing_directories, name)))
    if profile == Profile.CONTRACT:
        texts = _build_contract_files(name, description, language or detect_language(description))
    else:
        texts = {ENTRY_FILE: _format_frontmatter({"name": name, "description": description}, {}) + f"# {name}\n"}
    contents = {join_path(location.directory, path): text.encode() for path, text in texts.items()}

    config = Config({}, Options(profile=Profile.PORTABLE))
    pending_files = {path: PendingFile(content) for path, content in contents.items()}
    skill = open_skill(OverlayRepository(project.repository, pending_files), config, location)
    try:
        Planner(project, unsafe=False).require_free_name(skill)
    except FixRefusedError as error:
        raise UsageError(Message("Cannot create the skill: {reason}.", reason=error.args[0])) from None
    for finding, check, problem, *_ in run_checks(skill, config, offer_fixes=False)[0]:
        if finding.severity is not Severity.NOTE:
            raise UsageError(Message("The skill would fail {id}: {reason}.", id=check.id, reason=problem.message))

    changes = [FileChange(path, None, content) for path, content in contents.items()]
    _, errors = Journal(project.root).write(f"new {name}", {location.directory: changes})
    if errors:
        raise StateError(Message("Cannot create the skill: {reason}", reason=errors[location.directory]))
    return CreatedSkill(sorted(map(project.get_display_path, contents)), get_project_argument(project.root))
