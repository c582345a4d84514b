"""R-11: paths that exist on one person's machine only."""

from collections.abc import Iterator

from skill_standardization.analysis.personal_data import iter_home_directories
from skill_standardization.analysis.plugins import is_project_skill
from skill_standardization.analysis.references.cues import has_cue
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source
from skill_standardization.rules.registry import check

_OUTPUT_LANGUAGES = ("", "text", "txt", "plain", "plaintext", "console", "output", "log", "json", "jsonl")
_EXAMPLE_CUE = compile_lazily(
    r"(?i)e\.g\.|example|such as|instead of|don't|do not|never|avoid|bad|wrong|❌|例如|如[：: ]|示例|禁止"
)
_URL_CUE = compile_lazily(
    r"(?i:\b(?:routes?|url|endpoint|href|navigat\w+|redirect\w*|page)\b)|\b(?:GET|POST|PUT|DELETE) "
)
_TEST_OR_LOG_PATH = compile_lazily(r"(?i)test|(?:^|/)(?:results?|logs?)/")
_PERSONAL_DIRECTORY = compile_lazily(
    rb"(?i)/home/[^/]+/(?:\S{0,200}/)?(?:\.(?:claude|codex|openclaw|agents|cursor)|skills|pro[jy]e\w+|repos?|dev|code"
    rb"|git\w*|workspaces?|src|doc\w+|desktop|downloads|notes)\b"
)
_FALLBACK_VALUE = compile_lazily(r"(?:^\s*|\|\||\?\?| or|:-|(?:get|getenv)\(.*,) ?r?[\"']?$")
_PROMPT = compile_lazily(rb"\n[ \t]*+\$ ")
_COMMAND = compile_lazily(r"\s*(?:\$ )?(?:cd|python3?|bash|sh|node|source|cat|cp|uv|export)\s")


@check(
    "R-11/personal-path",
    Severity.WARNING,
    guidance="Use a path relative to the skill, `~`, or a placeholder.",
    options=["vocabulary.stand-in-users"],
)
def check_personal_path(skill: Skill) -> Iterator[Problem]:
    """A document or script must not contain a path in a specific user's home directory.

    The path does not exist on other machines, so the step that uses it fails for everyone but the author.

    Placeholder and service account names, such as `user` and `runner`, are not reported. The finding is a note in a
    citation, sample output, an example or a fallback value, and if the account may belong to a service. It is also a
    note in a project skill, which may run only on its author's machine.
    """
    for source in skill.docs_and_scripts:
        for offset, datum in iter_home_directories(source, skill.settings.vocabulary["stand-in-users"]):
            severity = None if _is_used_path(skill, source, offset) else Severity.NOTE
            yield Problem(source.span(datum.start, datum.end), datum.describe(source), severity=severity)


def _is_used_path(skill: Skill, source: Source, offset: int) -> bool:
    """Return whether the path at `offset` is in a person's home directory, and something depends on it."""
    # Under `/home` are also the accounts of containers, devices and services.
    may_be_service = source.data.startswith(b"/home/", offset) and not _PERSONAL_DIRECTORY.match(source.data, offset)
    if may_be_service or is_project_skill(skill) or _is_sample(source, offset):
        return False
    before = source.get_text_before(offset)
    if not isinstance(source, Document):
        return _FALLBACK_VALUE.search(before) is None
    is_command = source.find_node(offset).kind == "CodeBlock" or _COMMAND.match(before.rpartition("`")[2])
    return (
        bool(is_command) or has_cue("pointer", before) or "/skills/" in source.get_text_after(offset).partition(" ")[0]
    )


def _is_sample(source: Source, offset: int) -> bool:
    before = source.get_text_before(offset)
    if _EXAMPLE_CUE.search(before) or _URL_CUE.search(before) or _TEST_OR_LOG_PATH.search(source.name):
        return True
    if not isinstance(source, Document):
        return before.lstrip().startswith(("#", "//", "*"))
    block = source.find_node(offset).find_ancestor("CodeBlock")
    if block is None or _COMMAND.match(before):
        return False
    is_output = _PROMPT.search(source.data, block.start, min(offset, block.start + 200)) and "$ " not in before
    return block.language in _OUTPUT_LANGUAGES or before.lstrip().startswith("#") or bool(is_output)
