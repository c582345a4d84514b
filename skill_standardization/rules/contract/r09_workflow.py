"""R-09: the Workflow section and the scripts that it runs."""

from collections.abc import Iterator

from skill_standardization.analysis.capabilities import scan_capabilities
from skill_standardization.analysis.contract.cleanup import is_cleanup
from skill_standardization.analysis.contract.sections import find_sections, get_body_start
from skill_standardization.analysis.references.invocations import find_invocations
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.tree_sitter import JAVASCRIPT_SUFFIXES
from skill_standardization.rules.contract._shared import build_empty_section_problem, check, report_missing_section

# A literal line break is found much faster than `^`.
_PYTHON_PROGRAM = compile_lazily(rb"\n(?:if __name__ ?== ?.__main__|[^#\s][^#\n]{0,200}(?:sys\.argv|\.parse_args\())")
_TEST = compile_lazily(r"(?:^|/)(?:tests?/|test_|conftest\.)|[._]test\.")
_LAUNCHER = compile_lazily(r"(?i)\b(?:python[\d.]*|py|node|bash|sh|pwsh|powershell)(?:\.exe)?[\"']? +(?:-\S+ +)*\S*$")
_WINDOWS_SHELLS = ("powershell", "pwsh", "ps1", "bat", "batch", "cmd")
_DRY_RUN = compile_lazily(rb"(?i)dry[-_]?run")


@check("R-09/missing", Severity.WARNING, guidance="Add `## Workflow` (`## 工作流程`) with a numbered list of steps.")
def check_missing(skill: Skill) -> Iterator[Problem]:
    """The body must have a Workflow section.

    Without ordered steps, an agent has to guess how to use the parts of the skill together.
    """
    yield from report_missing_section(skill, "workflow")


@check("R-09/empty", Severity.WARNING, guidance="Add the steps as a numbered list.")
def check_empty(skill: Skill) -> Iterator[Problem]:
    """The Workflow section must not be empty.

    An empty section leaves an agent to guess the order of the steps.

    Horizontal rules and HTML comments do not count as content.
    """
    for section in find_sections(skill, "workflow"):
        if all(section.document.data.startswith(b"<!--", block.start) for block in section.blocks):
            yield build_empty_section_problem(section)


def _is_runnable(script: Source) -> bool:
    if is_template_path(script.name) or _TEST.search(script.name):
        return False
    if script.name.endswith(".py"):
        return bool(_PYTHON_PROGRAM.search(b"\n" + script.data))
    if script.name.endswith(JAVASCRIPT_SUFFIXES):
        return script.data.startswith(b"#!") or b"process.argv" in script.data
    return True


def _has_documented_command(skill: Skill) -> bool:
    """Return whether a doc has a command that runs a bundled script, including one in prose or for Windows."""
    return bool(find_invocations(skill)) or any(
        _LAUNCHER.search(doc.get_text_before(start)) or doc.find_node(start).language in _WINDOWS_SHELLS
        for doc in skill.docs
        for path, start, _ in skill.list_mentions(doc)
        if path.endswith(SCRIPT_SUFFIXES) and get_base_name(path.replace("\\", "/")).lower() in skill.files_by_base_name
    )


@check(
    "R-09/no-entry-point",
    Severity.WARNING,
    guidance="Add the full command to the workflow, such as `python scripts/NAME.py --option VALUE`.",
)
def check_no_entry_point(skill: Skill) -> Iterator[Problem]:
    """A skill with runnable scripts must document a command that runs one.

    Otherwise an agent has to read the code to learn how to call it.

    Libraries, tests and templates are not runnable.
    """
    names = [format_code(script.name) for script in skill.scripts if _is_runnable(script)]
    if names and not _has_documented_command(skill):
        span = next((section.heading_span for section in find_sections(skill, "workflow")), get_body_start(skill))
        yield Problem(span, Message("no documented command runs {names}", names=format_list(names, "or", 3)))


@check(
    "R-09/no-dry-run",
    Severity.NOTE,
    guidance="Add a `--dry-run` option that prints the planned changes, and document it in the workflow.",
)
def check_no_dry_run(skill: Skill) -> Iterator[Problem]:
    """A documented script that deletes files or writes to a critical path should support `--dry-run`.

    An agent can then show the user the changes before it makes them, since they cannot be undone.
    """
    paths = {skill.get_path(call.resolved.name) for call in find_invocations(skill) if call.resolved.name}
    for evidence in scan_capabilities(skill) if paths else ():
        if evidence.category not in ("file_delete", "critical_write") or evidence.span.path not in paths:
            continue
        script, code = skill.read_source(evidence.span.path), format_code(evidence.description)
        if script and evidence.category == "file_delete" and is_cleanup(script, evidence.span.start):
            continue
        paths.remove(evidence.span.path)
        if script and not _DRY_RUN.search(script.data):
            if evidence.category == "file_delete":
                message = Message("the script deletes files ({code}) but has no `--dry-run`", code=code)
            else:
                message = Message("the script writes to a critical path ({code}) but has no `--dry-run`", code=code)
            yield Problem(evidence.span, message)
