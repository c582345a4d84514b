"""The facts of the skills that are installed together, for the checks that compare them."""

from typing import NamedTuple

from skill_standardization.core.findings import Span
from skill_standardization.core.near_duplicates import compute_signature
from skill_standardization.core.paths import get_parent, make_relative
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill

_IMPLICIT_INVOCATION_OFF = compile_lazily(rb"(?m)^[^#\n]*allow_implicit_invocation: +false\b")


class SkillFacts(NamedTuple):
    """What a host lists about one skill. It is cached with the skill's result, so each field is a JSON scalar."""

    entry_path: str
    collection: str
    """The plugin root for a skill in a plugin's `skills/`, or else the parent directory."""
    name: str
    description: str
    when_to_use: str
    is_listed: bool
    """Whether the model sees the description, which `disable-model-invocation` prevents."""
    allows_implicit_invocation: bool
    """Codex's counterpart of `is_listed`, from `agents/openai.yaml`."""
    signature: str
    """For `group_near_duplicates`."""
    description_start: int
    description_end: int

    @property
    def description_span(self) -> Span:
        return Span(self.entry_path, self.description_start, self.description_end)


class Collection(NamedTuple):
    directory: str
    skills: list[SkillFacts]
    """The installed skills that have a description, sorted by path."""
    hosts: tuple[str, ...]
    """The targeted hosts."""
    manifest_path: str | None
    """The plugin's manifest, if there is one under the audited paths. A check may report there."""


def _get_collection_directory(skill: Skill) -> str:
    # A plugin's repository can also have `.claude/skills`, or copies for other hosts, which are installed separately.
    if skill.plugin_root is not None:
        path = make_relative(skill.directory, skill.plugin_root)
        if path == "." or (path.startswith("skills/") and "/." not in path):
            return skill.plugin_root
    return get_parent(skill.directory)


def build_facts(skill: Skill) -> SkillFacts:
    description, when_to_use = map(skill.frontmatter.string, ("description", "when_to_use"))
    text, span = (description.text.strip(), description.span) if description else ("", Span(skill.entry_path))
    extra_text = when_to_use.text.strip() if when_to_use else ""
    codex_file = skill.bundled("agents/openai.yaml")
    return SkillFacts(
        skill.entry_path,
        _get_collection_directory(skill),
        skill.name or skill.folder_name,
        text,
        extra_text,
        not skill.frontmatter.is_enabled("disable-model-invocation"),
        not (codex_file and _IMPLICIT_INVOCATION_OFF.search(codex_file.data)),
        compute_signature(f"{text} {extra_text}"),
        span.start,
        span.end,
    )


def extract_facts(skill: Skill) -> SkillFacts | None:
    """Return the facts of `skill`, or None if it has no description."""
    return build_facts(skill) if skill.frontmatter.string("description") else None
