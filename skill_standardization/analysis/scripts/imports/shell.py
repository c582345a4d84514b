"""Resolve the files that shell scripts source relative to their own location."""

from collections.abc import Iterator

from skill_standardization.analysis.scripts.bundle import list_enclosing_nodes
from skill_standardization.analysis.scripts.imports.model import Failure, UnresolvedImport, is_installed_with_skill
from skill_standardization.analysis.scripts.paths.model import SKILL, UNKNOWN
from skill_standardization.analysis.scripts.paths.shell import ShellEvaluator
from skill_standardization.core.paths import normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.source import Source

_SOURCE_COMMAND = compile_lazily(rb"\n[ \t]*+(source|\.)[ \t]++\"?\$")
_GUARDS = frozenset(("if_statement", "list", "case_item", "ERROR"))
# The user creates these files.
_LOCAL_FILE = compile_lazily(r"(?:^|/)(?:\.?venv|node_modules)/|\.env\b|/activate$|\.local\b")


def iter_unresolved_imports(skill: Skill, script: Source) -> Iterator[UnresolvedImport]:
    evaluator = None
    for match in _SOURCE_COMMAND.finditer(b"\n" + script.data):
        nodes = list_enclosing_nodes(skill, script, match.start(1) - 1)
        types = [node.type for node in nodes]
        if types[1:3] != ["command_name", "command"] or not _GUARDS.isdisjoint(types):
            continue
        evaluator = evaluator or ShellEvaluator(script, nodes[-1])
        argument = nodes[2].child_by_field_name("argument")
        value = evaluator.evaluate(argument)
        name = normalize_path(value[2:])
        if not argument or not value.startswith(f"{SKILL}/") or UNKNOWN in value or _LOCAL_FILE.search(name):
            continue
        path, span = normalize_path(skill.get_path(name)), script.span(argument.start_byte, argument.end_byte)
        if not skill.file_system.exists(path):
            if skill.file_system.can_access(path):
                yield UnresolvedImport(Failure.MISSING_MODULE, script, span, name)
        elif not is_installed_with_skill(skill, path):
            yield UnresolvedImport(Failure.OUTSIDE_SKILL, script, span, name, path)
