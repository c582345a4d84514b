"""List the entries of the data root that a skill declares, uses or has created."""

from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization.analysis.contract.data_paths import is_allowed_location
from skill_standardization.analysis.declarations import (
    get_contract_name,
    get_data_root,
    get_declared_text,
    is_in_data_root,
)
from skill_standardization.analysis.names import is_valid_name
from skill_standardization.analysis.references.resolution import is_placeholder
from skill_standardization.analysis.scripts.paths.model import Location, classify_path
from skill_standardization.analysis.scripts.paths.python import evaluate_path
from skill_standardization.analysis.scripts.python import parse_python_module
from skill_standardization.analysis.scripts.writes import find_write_targets
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import normalize_path
from skill_standardization.core.read_errors import ReadError
from skill_standardization.model.skill import Skill


class DataRootEntry(NamedTuple):
    span: Span
    name: str
    """The name of a file or directory directly under the data root."""
    is_in_script: bool


def iter_data_root_entries(skill: Skill) -> Iterator[DataRootEntry]:
    """Yield the entries that the scripts and `data_dir` refer to, then those on disk. A name can repeat."""
    root, field_span = get_data_root(skill), skill.frontmatter.place_of("data_dir")
    data_dir = (get_declared_text(skill, "data_dir") or "").replace("\\", "/")
    paths = [(span, item.path, True) for span, item in _iter_locations(skill) if is_allowed_location(skill, item)]
    paths += [(field_span, normalize_path(data_dir), False)] if is_in_data_root(skill, data_dir) else []
    for span, path, is_in_script in paths:
        name = f"/{path}".partition(f"{root.removeprefix('..')}/")[2].partition("/")[0]
        if name and not is_placeholder(name):
            yield DataRootEntry(span, name, is_in_script)
    directory = normalize_path(skill.get_path(root))
    if is_valid_name(get_contract_name(skill)) and skill.file_system.can_access(directory):
        entries = skill.file_system.list_visible_entries(directory) if skill.file_system.exists(directory) else {}
        for name in () if isinstance(entries, ReadError) else sorted(entries):
            if not name.startswith("."):
                yield DataRootEntry(field_span, name, False)


def _iter_locations(skill: Skill) -> Iterator[tuple[Span, Location]]:
    """Yield the locations of the Python module constants, then those of the write targets."""
    scripts = [script for script in skill.scripts if b".standardization" in script.data]
    for script in scripts:
        if script.name.endswith(".py") and (module := parse_python_module(skill, script)):
            for node in filter(None, map(module.get_constant, module.definitions)):
                location = classify_path(evaluate_path(module, node).text)
                # A relative string may be a message or a pattern, and not a path.
                if location and location.base != "cwd":
                    yield module.get_span(node), location
    yield from ((span, Location(base, path)) for span, base, path in (find_write_targets(skill) if scripts else ()))
