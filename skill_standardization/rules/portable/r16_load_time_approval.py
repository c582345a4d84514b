"""R-16: load-time commands that `allowed-tools` does not approve."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from skill_standardization.analysis.automatic_commands import list_load_time_commands, parse_command
from skill_standardization.analysis.declarations import list_allowed_tools
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.shell import list_command_words
from skill_standardization.parsers.tree_sitter import iter_descendants
from skill_standardization.rules.registry import check

# Claude Code runs these without a permission rule.
_READ_ONLY_COMMAND = compile_lazily(
    r"(?:ls|cat|echo|printf|pwd|head|tail|grep|find|wc|which|diff|stat|du|cd|date|sort|uniq|cut|tr|true|false|test"
    r"|basename|dirname|git (?:status|log|diff|show|branch|rev-parse|ls-files|blame|describe|remote))(?: |$)"
)


def _is_approved(command: str, tools: list[str]) -> bool:
    for tool in tools:
        if tool == "Bash":
            return True
        if tool.startswith("Bash("):
            rule = tool[5:-1].replace('"', "").replace("'", "").replace("[", "[[]").replace("?", "[?]")
            pattern = rule.removesuffix(":*") + " *" if rule.endswith(":*") else rule
            if fnmatchcase(command, pattern) or fnmatchcase(command, pattern.removesuffix(" *")):
                return True
    return False


@check(
    "R-16/unapproved-command",
    Severity.NOTE,
    guidance="Add a `Bash(...)` rule for the command to `allowed-tools`.",
)
def check_unapproved_command(skill: Skill) -> Iterator[Problem]:
    """`allowed-tools` should cover each load-time `!` command.

    Claude Code cannot ask for permission while it loads a skill, so the skill fails to load unless the user's own
    settings allow the command.

    Each part of a compound command needs a rule. Read-only commands such as `ls` and `git status` need none.
    """
    commands = list_load_time_commands(skill) if skill.frontmatter.is_readable else []
    tools = list_allowed_tools(skill) if commands else []
    for command in commands:
        # R-25/accidental-command reports a `!` at the end of a code span.
        if skill.entry and skill.entry.find_node(command.span.start - 2).kind == "Code":
            continue
        root = parse_command(skill, command)
        for node in iter_descendants(root, "command") if root else ():
            text = " ".join(list_command_words(node))
            if text and not _READ_ONLY_COMMAND.match(text) and not _is_approved(text, tools):
                message = Message("`allowed-tools` does not cover the load-time command {text}", text=format_code(text))
                yield Problem(command.map_range(node.start_byte, node.end_byte), message)
                break
