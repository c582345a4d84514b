"""R-25: hook matchers that Claude Code evaluates differently than intended."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.automatic_commands import iter_hook_configurations
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.manifest import Manifest
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import Scope, check

_NAME_LIST = compile_lazily(r"[\w ,|-]+")
_NAME = compile_lazily(r"[\w-]+")
_EXPRESSION = compile_lazily(r"""(?<!\?)[=!]= ?["']| && | matches ["']""")
_PERMISSION_RULE = compile_lazily(r"(?:^|\|)(\w+)\((?:\*|[a-z/~])[^()]*\)(?=\||$)")


def _iter_matchers(skill: Skill, events: list[str]) -> Iterator[tuple[str, str, Span]]:
    """Yield the event, text and span of each matcher that `skill` configures for one of `events` in Claude Code."""
    if not isinstance(skill, Manifest):
        hooks = skill.frontmatter.fields.get("hooks")
        for event in events:
            field = hooks.value.get(event) if hooks else None
            for item in field.value.children if field else ():
                if (matcher := item.get("matcher")) and matcher.value.type == "string":
                    yield event, matcher.value.text, matcher.value.span
    elif skill.format.host == "claude-code":
        for configuration in iter_hook_configurations(skill):
            for event in events:
                groups = configuration.get("hooks", event) or configuration.get(event)
                for group in groups.iter_children() if groups else ():
                    if (node := group.get("matcher")) and node.type == "string":
                        yield event, node.text, node.span


def _check_tool_matcher(text: str, span: Span, names: list[str], tools: list[str]) -> Iterator[Problem]:
    if _EXPRESSION.search(text) or any(match[1] in tools for match in _PERMISSION_RULE.finditer(text)):
        message = Message(
            "the matcher {matcher} is a condition, expected a tool name or a regular expression for one",
            matcher=format_code(text),
        )
        yield Problem(span, message, Message("Match the tool name, and put the condition in the handler's `if` field."))
    for tool in tools:
        if tool not in names and (name := next((name for name in names if name.lower() == tool.lower()), None)):
            message = Message(
                "the matcher {name} differs in letter case from the tool {tool}",
                name=format_code(name),
                tool=format_code(tool),
            )
            yield Problem(span, message, subject=name)


@check(
    "R-25/hook-matcher",
    Severity.NOTE,
    guidance="Correct the matcher, or remove it.",
    scopes=[Scope.SKILL, Scope.MANIFEST],
)
def check_hook_matcher(skill: Skill) -> Iterator[Problem]:
    """A hook's matcher must be able to match what its event provides.

    A hook whose matcher cannot match never runs. Some events, such as `Stop`, ignore the matcher, so their hooks always
    run.

    Claude Code compares a matcher, case-sensitively, with one value: a tool name, or the event's type or cause. Regular
    expressions are not evaluated.
    """
    if not isinstance(skill, Manifest) and "hooks" not in skill.frontmatter.fields:
        return
    table = data.load("manifests")["hook-matchers"]
    events = [*table["unsupported-events"], *table["tool-events"], *table["values"]]
    for event, text, span in _iter_matchers(skill, events):
        if text in ("", "*", ".*"):
            continue
        names = list(dict.fromkeys(_NAME.findall(text))) if _NAME_LIST.fullmatch(text) else []
        if event in table["unsupported-events"]:
            message = Message(
                "the event {event} supports no matcher, so the hook always runs", event=format_code(event)
            )
            yield Problem(span, message, Message("Remove the matcher, and test the condition in the hook."))
        elif event in table["tool-events"]:
            yield from _check_tool_matcher(text, span, names, table["tools"])
        elif unknown_names := [name for name in names if name not in table["values"][event]]:
            message = Message(
                "the matcher of {event} has {actual}, expected {expected}",
                event=format_code(event),
                actual=format_list(map(format_code, unknown_names), max_count=5),
                expected=format_list(map(format_code, table["values"][event]), "or", max_count=6),
            )
            yield Problem(span, message)
