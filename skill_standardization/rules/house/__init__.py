"""Build a check from an entry of `house-rules` in the configuration."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from skill_standardization.core.errors import ConfigError
from skill_standardization.core.findings import Problem, Profile, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.model.skill import Skill
from skill_standardization.rules.house import content, frontmatter
from skill_standardization.rules.registry import HOUSE_RULE, Check

_BUILDERS = {
    "field": frontmatter.build_field_rule,
    "heading": content.build_heading_rule,
    "file": content.build_file_rule,
    "forbid": content.build_forbid_rule,
    "schema": frontmatter.build_schema_rule,
}


def build_house_check(entry: Mapping[str, Any], includes_path: Callable[[str], bool]) -> Check:
    """Return the check of `entry`, which reports in the files that `includes_path` accepts. Raises ConfigError."""
    kinds = [kind for kind in _BUILDERS if kind in entry]
    if len(kinds) != 1:
        keys = format_list(map(format_code, _BUILDERS))
        raise ConfigError(Message("expected exactly one of {keys}, found {count}.", keys=keys, count=len(kinds)))
    if "field" not in entry and ("one-of" in entry or "matches" in entry):
        raise ConfigError(Message("`one-of` and `matches` require `field`."))
    rule = _BUILDERS[kinds[0]](entry)

    def run(skill: Skill) -> Iterator[Problem]:
        return (problem for problem in rule.find_problems(skill) if includes_path(problem.span.path))

    origin = Message("This house rule is an entry of `house-rules` in the project's configuration.")
    paragraphs = [rule.title, origin]
    if "paths" in entry:
        paragraphs.append(Message("It applies to {paths}.", paths=format_list(map(format_code, entry["paths"]))))
    run.__doc__ = "\n\n".join(paragraphs)
    severity, guidance = Severity(entry.get("severity", "warning")), entry.get("message", rule.guidance)
    return Check(f"{HOUSE_RULE}/{entry['id']}", severity, Profile.PORTABLE, guidance, run, None, "L4")
