"""R-23: the scripts that hooks run."""

from collections.abc import Iterator

from skill_standardization.analysis.automatic_commands import AutomaticCommand, list_hooks
from skill_standardization.analysis.hook_scripts import ScriptReference, list_script_references
from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.paths import get_parent, join_path, make_relative, normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.skill import Skill
from skill_standardization.rules.portable.r23_manifests import may_be_generated
from skill_standardization.rules.registry import Scope, check

_SKILL_VARIABLE = compile_lazily(r"\$(\{)?((?:CLAUDE_)?SKILL_(?:DIR|ROOT|PATH))\b(?(1)\})|\{baseDir\}")
_ROOT_PLACEHOLDER = compile_lazily(
    r"""(?i)(?<![^\s"'=])(?:\{\{ ?[a-z_][\w.-]{0,40} ?\}\}|[{<](?:claude_)?(?:plugin|hook|skill)[\w-]{0,20}[}>]"""
    r"""|\$\{?(?P<variable>(?:claude_)?(?:plugin|hooks?)_?(?:dir|path))\}?)(?="?/)"""
)
_EXISTENCE_TEST = compile_lazily(rb"(?:\[|\btest) +(?:! +)?-[efrsx] ")
_USE_PLUGIN_ROOT = Message(
    "Start the path with `${{CLAUDE_PLUGIN_ROOT}}`, or `$CLAUDE_PROJECT_DIR` in a project skill."
)


def _iter_variable_problems(skill: Skill, hook: AutomaticCommand) -> Iterator[Problem]:
    replacement = None
    if not isinstance(skill, Manifest) and skill.plugin_root is not None:
        directory = "" if skill.directory == skill.plugin_root else make_relative(skill.directory, skill.plugin_root)
        replacement = f"${{CLAUDE_PLUGIN_ROOT}}/{directory}".removesuffix("/")
    for match in _SKILL_VARIABLE.finditer(hook.source.text(hook.span.start, hook.span.end)):
        if not match[2] or f"{match[2]}=".encode() not in hook.code:
            start = hook.span.start + len(match.string[: match.start()].encode())
            message = Message("{variable} is not substituted in a hook command", variable=format_code(match[0]))
            yield Problem(
                hook.source.span(start, start + len(match[0])), message, _USE_PLUGIN_ROOT, replacement=replacement
            )


def _iter_placeholder_problems(skill: Skill, hook: AutomaticCommand) -> Iterator[Problem]:
    for match in _ROOT_PLACEHOLDER.finditer(hook.code.decode(errors="replace")):
        variable = match["variable"]
        if not (variable and f"{variable}=".encode() in hook.code):
            # The environment may define a variable, and an installer may render a skill as a template.
            is_certain = not variable and isinstance(skill, Manifest) and skill.format.host == "claude-code"
            message = Message("{variable} is not substituted in a hook command", variable=format_code(match[0]))
            yield Problem(hook.locate_text(match[0]), message, _USE_PLUGIN_ROOT, None if is_certain else Severity.NOTE)


def _check_relative_path(skill: Skill, reference: ScriptReference, span: Span) -> Iterator[Problem]:
    name, is_bundled = format_code(reference.name), skill.file_system.exists(reference.path or "")
    if isinstance(skill, Manifest) and skill.format.host != "claude-code":
        return  # other hosts may start a hook in the plugin's directory
    if is_bundled:
        message = Message("{path} is bundled, but a hook starts in the session's working directory", path=name)
        yield Problem(span, message, _USE_PLUGIN_ROOT, None if isinstance(skill, Manifest) else Severity.NOTE)
    elif not any(skill.file_system.exists(normalize_path(join_path(path, reference.name))) for path in skill.ancestors):
        # The script may belong to the user's project, unless its directory is bundled.
        directory = get_parent(reference.path or "")
        is_expected = directory != reference.base and skill.file_system.exists(directory)
        message = Message("the hook runs {path}, which does not exist", path=name)
        yield Problem(span, message, severity=None if is_expected else Severity.NOTE)


@check(
    "R-23/hook-path",
    Severity.WARNING,
    guidance="Correct the path, or add the script.",
    fixer=define_replacement_fixer("Start the path at `${CLAUDE_PLUGIN_ROOT}`", Safety.UNSAFE),
    scopes=[Scope.SKILL, Scope.MANIFEST],
)
def check_hook_path(skill: Skill) -> Iterator[Problem]:
    """A hook command must run a script that exists, through a variable that hooks substitute.

    A hook whose script cannot be found fails on every event. A common cause is `${CLAUDE_SKILL_DIR}`, which Claude Code
    substitutes in a skill's body but not in its hooks.

    The finding is a note if a build may create the script, or if a relative path may name a file of the user's project.
    A script whose existence the command tests is not reported. A placeholder such as `{{hooksDir}}` is never
    substituted.
    """
    for hook in list_hooks(skill):
        yield from _iter_variable_problems(skill, hook)
        yield from _iter_placeholder_problems(skill, hook)
        for reference in () if _EXISTENCE_TEST.search(hook.code) else list_script_references(skill, hook):
            path, span = reference.path, hook.locate_text(reference.name)
            if path is None or reference.variable == "CLAUDE_SKILL_DIR" or not skill.file_system.can_access(path):
                continue
            if reference.variable is None:
                yield from _check_relative_path(skill, reference, span)
            elif not skill.file_system.exists(path):
                message = Message("the hook runs {path}, which does not exist", path=format_code(reference.name))
                is_generated = may_be_generated(skill, reference.base or "", path)
                yield Problem(span, message, severity=Severity.NOTE if is_generated else None)
