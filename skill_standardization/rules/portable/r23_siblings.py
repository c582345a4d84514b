"""R-23: references to other skills and to agents."""

from collections.abc import Iterator

from skill_standardization.analysis.plugins import get_plugin_name, list_component_names
from skill_standardization.analysis.references.cues import get_surrounding_sentence, has_cue
from skill_standardization.analysis.references.resolution import is_placeholder
from skill_standardization.analysis.references.skill_names import Form, SkillReference, find_skill_references
from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.markers import define_marker
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import ENTRY_FILE, get_parent, join_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.similarity import is_misspelling, is_similar
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.frontmatter import Frontmatter
from skill_standardization.rules.registry import check

_AGENT_TYPE = compile_lazily(
    rb"(?:subagent_type|\bagent)[\"'`]?(?: ?[:=] ?| )[\"'`]{0,2}([\w-]+):([a-z][\w-]*+)(?![:<{*])"
)
_AGENT_TYPE_MARKER = define_marker(rb"agent(?:_type)?[\x22'` :=]+[\w-]+:[a-z]")
_EXAMPLE_NAME = compile_lazily(r"(?:^|-)(?:my|your|example|sample|some|other|new|old|name|foo|bar|x|y|a|b)(?:-|$)")
_NAME_PREFIX = compile_lazily(r"[/$]?(?:[\w-]+:)?$")
# "For X, use the Y skill" says which skill fits, and the agent can pass that on to the user.
_ROUTING_VERB = compile_lazily(r"(?i)\buse (?:the )?\S*$")
_EXPLICIT_FORMS = Form.NAME, Form.TOOL_CALL, Form.NAMESPACED, Form.RELATIVE_PATH, Form.LIST_ITEM


def _find_skill(skill: Skill, reference: SkillReference) -> str | None:
    """Return the directory of the skill that `reference` names."""
    name = reference.name
    return skill.siblings.find_adjacent(name) or next(iter(skill.siblings.find_in_project(name)), None)


def _is_exempt(document: Document, span: Span, name: str) -> bool:
    before, after = get_surrounding_sentence(document, span.start, span.end)
    if is_placeholder(name) or _EXAMPLE_NAME.search(name) or has_cue("optional-skill", f"{before} {after}"):
        return True
    return document.find_node(span.start).language in ("markdown", "md", "yaml", "json")


def _judge_reference(skill: Skill, reference: SkillReference) -> tuple[Severity, list[str]] | None:
    """Return the severity that the evidence against `reference` supports, and the similar names."""
    document, name, span, form = reference
    siblings, is_explicit = skill.siblings, form in _EXPLICIT_FORMS
    if siblings.find_adjacent(name):
        return None
    was_renamed = siblings.was_changed_skill(name)
    # Routes also look like slash commands, so a single word does not justify searching the whole project.
    is_project_wide = is_explicit or (form is Form.SLASH_COMMAND and "-" in name)
    similar_names = siblings.find_similar_names(name) if is_project_wide else siblings.find_similar_adjacent(name)
    similar_names = [other for other in similar_names if other not in (skill.name, skill.folder_name)]
    has_evidence = was_renamed or similar_names or form in (Form.RELATIVE_PATH, Form.NAMESPACED, Form.LIST_ITEM)
    if not has_evidence or _is_defined(skill, reference):
        return None
    is_misspelled = any(is_misspelling(name, other) for other in similar_names)
    is_in_code = document.find_node(span.start).kind == "CodeBlock"
    is_code_span = document.data.endswith(b"`", 0, span.start)  # a single word in bold is usually an adjective
    if was_renamed or form is Form.RELATIVE_PATH:
        severity = Severity.WARNING
    elif form in (Form.NAMESPACED, Form.LIST_ITEM):
        # A list of related skills is no instruction, and a code block may show sample output.
        is_instruction = form is Form.NAMESPACED and not is_in_code
        severity = Severity.WARNING if is_instruction or similar_names else Severity.NOTE
    elif "-" in name and (is_misspelled or (is_explicit and similar_names)):
        # A similar name in an unrelated plugin is weak evidence: the skill may come from another collection.
        is_near = not set(similar_names).isdisjoint(siblings.find_similar_adjacent(name))
        is_abbreviated = form is Form.NAME and any(other.endswith(f"-{name}") for other in similar_names)
        is_certain = (is_near or is_misspelled) and not is_abbreviated and (form is Form.TOOL_CALL or not is_in_code)
        severity = Severity.WARNING if is_certain else Severity.NOTE
    elif similar_names and ("-" in name or (is_explicit and is_code_span)) and not is_in_code:
        severity = Severity.NOTE
    else:
        return None
    return None if _is_exempt(document, span, name) else (severity, similar_names)


def _is_defined(skill: Skill, reference: SkillReference) -> bool:
    """Return whether `reference` names a skill of the project, a host command, a plugin component or a directory."""
    _, name, _, form = reference
    return bool(
        (form is not Form.NAME and name in skill.settings.vocabulary["builtin-commands"])
        or skill.siblings.find_in_project(name)
        or (form is Form.NAMESPACED and skill.siblings.find_in_project(f"{get_plugin_name(skill)}:{name}"))
        or any(name in list_component_names(skill, kind) for kind in ("commands", "agents", "workflows"))
        or (form in (Form.RELATIVE_PATH, Form.COLLECTION_PATH) and _is_directory(skill, reference))
    )


def _is_directory(skill: Skill, reference: SkillReference) -> bool:
    """Return whether the path of `reference` is a directory that is not a skill, such as one of shared files."""
    parents = get_parent(get_parent(reference.document.path)), get_parent(skill.directory)
    return any(skill.file_system.exists(join_path(parent, reference.name)) for parent in parents)


@check(
    "R-23/missing-sibling",
    Severity.WARNING,
    guidance="Correct the skill name, or state where to get that skill.",
    fixer=define_replacement_fixer("Use the only skill with nearly that name", Safety.UNSAFE),
    options=["vocabulary.builtin-commands", "--changed"],
)
def check_missing_sibling(skill: Skill) -> Iterator[Problem]:
    """A skill that the documents name must exist in the project.

    An agent that is told to use a missing skill cannot complete that step. This often happens after a skill is renamed
    or removed.

    This covers `../name/SKILL.md`, `plugin:name`, `/name` and "the `name` skill". Since a name may belong to another
    collection, it is reported only with evidence: it has the plugin's own namespace, a skill has a similar name, the
    other items of its list are siblings, or `--changed` or `--staged` shows that the skill was renamed or removed. Host
    commands, examples and optional skills are not reported, and weak evidence gives a note.
    """
    agent_spans = {span for _, span, _ in _iter_agent_references(skill)}
    for reference in find_skill_references(skill):
        if reference.span not in agent_spans and (verdict := _judge_reference(skill, reference)):
            (severity, similar_names), guidance = verdict, None
            if similar_names:
                names = format_list(map(format_code, similar_names), "or", 4)
                guidance = Message("Change the name to {names}, or state where to get that skill.", names=names)
            is_certain = len(similar_names) == 1 and is_misspelling(reference.name, similar_names[0])
            message = Message("the project has no skill named {name}", name=format_code(reference.name))
            yield Problem(
                reference.span, message, guidance, severity, replacement=similar_names[0] if is_certain else None
            )


@check("R-23/missing-agent", Severity.WARNING, guidance="Add the agent to the plugin's `agents/`, or correct the name.")
def check_missing_agent(skill: Skill) -> Iterator[Problem]:
    """An agent in the plugin's own namespace must be defined by the plugin.

    Claude Code fails to start a `subagent_type` or `agent` that it does not know.

    Built-in agents and those of other plugins are not checked.
    """
    for document, span, name in _iter_agent_references(skill):
        agent_names = list_component_names(skill, "agents")
        if name.lower() not in agent_names and not document.is_template and not _EXAMPLE_NAME.search(name):
            similar_name = next((other for other in sorted(agent_names) if is_similar(name, other)), None)
            guidance = Message("Change the name to {name}.", name=format_code(similar_name)) if similar_name else None
            yield Problem(span, Message("the plugin has no agent named {name}", name=format_code(name)), guidance)


def _iter_agent_references(skill: Skill) -> Iterator[tuple[Document, Span, str]]:
    for document in skill.docs:
        if _AGENT_TYPE_MARKER in document.markers and (plugin_name := get_plugin_name(skill)):
            for match in _AGENT_TYPE.finditer(document.data):
                if match[1].decode() == plugin_name:
                    yield document, document.span(*match.span(2)), match[2].decode()


@check(
    "R-23/user-only-skill",
    Severity.WARNING,
    guidance="Tell the user to run that skill, or remove its `disable-model-invocation`.",
)
def check_user_only_skill(skill: Skill) -> Iterator[Problem]:
    """The agent must not be told to invoke a skill that has `disable-model-invocation: true`.

    The host refuses the call, so the step fails.

    Telling the user to run that skill is correct.
    """
    for reference in find_skill_references(skill):
        document, name, span, form = reference
        if form in (Form.RELATIVE_PATH, Form.COLLECTION_PATH, Form.LIST_ITEM):  # the agent can read any file
            continue
        before, after = get_surrounding_sentence(document, span.start, span.end)
        is_tool_call = form is Form.TOOL_CALL or (form is Form.NAMESPACED and "Skill(" in before)
        is_slash_command = form is Form.SLASH_COMMAND or "/" in before.rpartition(" ")[2]  # a user types these
        is_instruction = (not is_slash_command or after.lstrip("`* ").startswith("skill")) and has_cue(
            "skill-invocation", _NAME_PREFIX.sub("", before)
        )
        if (is_tool_call or is_instruction) and not has_cue("user-invocation", f"{before} {after}"):
            directory = _find_skill(skill, reference)
            source = None if directory is None else skill.read_source(join_path(directory, ENTRY_FILE))
            if source and Frontmatter(source).is_enabled("disable-model-invocation"):
                message = Message(
                    "the agent cannot invoke {name}, which has `disable-model-invocation: true`", name=format_code(name)
                )
                is_routing = not is_tool_call and _ROUTING_VERB.search(before) is not None
                yield Problem(span, message, severity=Severity.NOTE if is_routing else None)
