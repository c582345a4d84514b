"""R-23: paths in prose, code spans and commands."""

from collections.abc import Iterator

from skill_standardization.analysis.references.classification import Intent, classify_reference, record_exemption
from skill_standardization.analysis.references.directories import iter_missing_directories
from skill_standardization.analysis.references.extraction import (
    Reference,
    find_unresolved_references,
    iter_rerooted_directories,
)
from skill_standardization.analysis.references.features import is_unreferenced_document
from skill_standardization.analysis.references.installation import (
    is_documented_install_path,
    is_installation_context,
    is_root_specific_use,
)
from skill_standardization.analysis.references.resolution import find_moved_file, find_unique_file, strip_skill_variable
from skill_standardization.analysis.references.siblings import find_named_sibling
from skill_standardization.core.findings import Problem, Safety, Severity
from skill_standardization.core.messages import Message, format_code, format_suggestion
from skill_standardization.core.paths import get_base_name, get_parent, join_path, make_relative, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import SCRIPT_SUFFIXES
from skill_standardization.parsers.document import is_template_path
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import check

# Each suggestion compares a path with the files in its directory.
_MAX_HINTS = 100
_SCRIPT_DIRECTORY_PREFIX = compile_lazily(
    r"""(?:(?:__dirname|import\.meta\.dir(?:name)?|dirname\(__file__\)),\s*"""
    r"""|Path\(__file__\)(?:\.resolve\(\))?\.parent / )["']$"""
)
_SCRIPT_DIRECTORY_NAME = compile_lazily(rb"""__(?:dirname,|file__\)(?:,|(?:\.resolve\(\))?\.parent / ["']))""")
_SHELL_LANGUAGES = "bash", "sh", "shell", "zsh", "console"
_ROOT_MENTION = compile_lazily(r"(?i)\b(?:project|repo(?:sitory)?|workspace) root\b")
# The statement may span several lines, each of which ends in an operator or an open bracket.
_ENVIRONMENT_DEFAULT = compile_lazily(rb"(?:getenv|environ|process\.env)\b(?:[^\n;]|(?<=[(,|?])\n|(?<=[(,|?]\r)\n)*\Z")


@check(
    "R-23/missing-file",
    Severity.WARNING,
    guidance="Add the file, or correct or remove the path.",
    fixer=define_replacement_fixer("Change the path to the only file with that name", Safety.UNSAFE),
)
def check_missing_file(skill: Skill) -> Iterator[Problem]:
    """A file that the documents present as bundled must exist.

    An agent that is told to read or run a missing file cannot complete that step.

    This covers paths in prose, bold text and code spans, scripts that commands run, and scripts that another script
    locates relative to itself. Placeholders, examples, and files that a script writes or the reader is told to create
    are not reported. A missing directory, and a path that may belong to the user's project, is a note.
    """
    problem_count = 0
    for reference in find_unresolved_references(skill):
        document, text, span, (kind, _, target_path, _) = reference[:4]
        if kind != "missing" or (intent := classify_reference(skill, reference).intent) is Intent.EXTERNAL:
            continue
        if intent is Intent.EXEMPT:
            record_exemption(skill, target_path)
            continue
        problem_count += 1
        message, guidance = Message("{path} is missing from the skill", path=format_code(target_path)), None
        if (moved_name := find_unique_file(skill, get_base_name(text))) == skill.entry_name:
            moved_name = None
        if moved_name:
            message = Message("{error}, but {path} exists", error=message, path=format_code(moved_name))
            guidance = Message("Change the path to {path} if that is the intended file.", path=format_code(moved_name))
        elif problem_count <= _MAX_HINTS:
            guidance = _build_guidance(skill, reference)
        if target_path.startswith("../"):
            message = Message("{path} does not exist", path=format_code(text))
        severity = Severity.NOTE if intent is Intent.AMBIGUOUS or is_unreferenced_document(skill, document) else None
        if intent is Intent.AMBIGUOUS and not moved_name:
            message = Message(
                "{path} is not bundled, so it must come from the user's project or another source",
                path=format_code(target_path),
            )
        yield Problem(span, message, guidance, severity, replacement=_get_moved_path(skill, reference))
    yield from _iter_missing_scripts(skill)
    for span, name in iter_missing_directories(skill):
        message = Message("the directory {path} is not bundled", path=format_code(name))
        yield Problem(span, message, Message("Add the directory, or correct or remove the path."), Severity.NOTE)


def _get_moved_path(skill: Skill, reference: Reference) -> str | None:
    text, target_path = reference.text, reference.resolved.target_path
    name = find_moved_file(skill, target_path)
    if name is None or name == reference.document.name or not reference.is_exact:
        return None
    if is_template_path(name) and not is_template_path(target_path):  # the path may name the user's copy
        return None
    if suffix := strip_skill_variable(text):
        return text.removesuffix(suffix) + name
    if text.startswith("$"):  # relative to the plugin root
        return None
    return f"./{name}" if text.startswith("./") else name


def _build_guidance(skill: Skill, reference: Reference) -> Message:
    if sibling := find_named_sibling(skill, reference):
        return Message("Change the path to point into the {name} skill, which has the file.", name=format_code(sibling))
    path = reference.resolved.target_path
    hint = format_suggestion(path, skill.files_by_directory.get(get_parent(path), [])[:200], 0.85)
    return Message("Add the file, or correct or remove the path.{hint}", hint=hint)


def may_locate_sibling_script(script: Source) -> bool:
    """Return whether `script` has a text that every match of `_SCRIPT_DIRECTORY_PREFIX` contains."""
    return _SCRIPT_DIRECTORY_NAME.search(script.data) is not None or b"import.meta.dir" in script.data


def _iter_missing_scripts(skill: Skill) -> Iterator[Problem]:
    for script in skill.scripts:
        if not may_locate_sibling_script(script):
            continue
        for path, start, end in skill.list_mentions(script):
            before = script.get_text_before(start, 80)
            if path.endswith(SCRIPT_SUFFIXES) and _SCRIPT_DIRECTORY_PREFIX.search(before) and "#" not in before:
                target = normalize_path(join_path(get_parent(script.path), path))
                is_default = _ENVIRONMENT_DEFAULT.search(script.data, max(start - 160, 0), start)
                is_optional = is_default or b"exists" in script.data[start : end + 300]
                if not is_optional and skill.file_system.can_access(target) and not skill.file_system.locate(target):
                    name = format_code(make_relative(target, skill.directory))
                    message = Message("this script uses {path}, which does not exist", path=name)
                    yield Problem(script.span(start, end), message)


@check(
    "R-23/wrong-root",
    Severity.WARNING,
    guidance="Make the path relative to the skill directory.",
    fixer=define_replacement_fixer("Make the path relative to the skill directory", Safety.UNSAFE),
)
def check_wrong_root(skill: Skill) -> Iterator[Problem]:
    """A skill must not refer to its own files by an install path or a repository path.

    Paths such as `~/.claude/skills/x/run.py` and `skills/x/run.py` work in only one directory layout. They fail when
    the skill is installed anywhere else.

    Installation instructions, and hook and CI settings, need such paths and are not reported.

    The finding is a note if the path is likely to work: the skill is in that host directory, its documents install it
    there, or the path is given for one host or a stated working directory. It is also a note if the path is only cited
    in prose, or is in a top-level document that `SKILL.md` does not mention.
    """
    for reference in find_unresolved_references(skill):
        if reference.resolved.kind == "rerooted" and (name := reference.resolved.name):
            guidance = Message("Change the path to {path}.", path=format_code(name))
            yield from _iter_root_problems(skill, reference, guidance, _get_relative_path(reference, name))
    guidance = Message("Use `cd ${{CLAUDE_SKILL_DIR}}`, or paths relative to the skill directory.")
    for reference in iter_rerooted_directories(skill):
        yield from _iter_root_problems(skill, reference, guidance, None)


def _get_relative_path(reference: Reference, name: str) -> str | None:
    """Return None if a relative path would have another base: in program code, or where the text names a root."""
    document, text, span, _, node, invocation = reference[:6]
    is_program = node.kind == "CodeBlock" and not invocation
    if not reference.is_exact or is_program or _ROOT_MENTION.search(document.get_text_before(span.start)):
        return None
    if suffix := strip_skill_variable(text):
        return text.removesuffix(suffix) + name
    is_executed_directly = invocation is not None and not invocation.has_launcher and "/" not in name
    return f"./{name}" if is_executed_directly else name


def _iter_root_problems(skill: Skill, reference: Reference, guidance: str, new_path: str | None) -> Iterator[Problem]:
    outer_path = join_path(skill.enclosing_skill or "", reference.text)
    if skill.is_nested and skill.file_system.exists(normalize_path(outer_path)):
        return
    if not is_installation_context(skill, reference):
        path, actual_path = normalize_path(reference.text), skill.get_path(reference.resolved.target_path)
        is_installed_here = path.startswith(".") and f"/{path}/" in f"/{actual_path}/"
        is_root_specific = is_root_specific_use(skill, reference)
        # An agent resolves a cited path at once, but runs a command as written.
        is_command = reference.invocation or reference.node.language in _SHELL_LANGUAGES
        is_citation = not is_command and reference.resolved.name
        is_intended = (
            is_root_specific or is_citation or is_installed_here or is_documented_install_path(skill, reference)
        )
        severity = Severity.NOTE if is_intended or is_unreferenced_document(skill, reference.document) else None
        message = Message("{path} works only if the skill is installed at that path", path=format_code(reference.text))
        yield Problem(reference.span, message, guidance, severity, replacement=None if is_root_specific else new_path)
