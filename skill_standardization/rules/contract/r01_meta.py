"""R-01: `_meta.json`."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.core.findings import Problem, Severity, Span
from skill_standardization.core.messages import Message, format_code, join_messages
from skill_standardization.fixers.contract.identity import add_to_meta, create_meta
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.meta_json import META_FILE
from skill_standardization.rules.contract._shared import check


@memoize
def _group_invalid_keys(skill: Skill) -> dict[str, list[str]]:
    """Map each violated JSON Schema keyword to the keys of `_meta.json` that violate it."""
    if not skill.meta.is_readable:
        return {}
    from skill_standardization.parsers.json_schema import iter_schema_errors

    values, groups = skill.meta.values, dict[str, list[str]]()
    for error in iter_schema_errors(values, "meta"):
        if error.keyword == "required":  # the validator reports the key only in its message
            groups["required"] = [key for key in data.load("schemas/meta.schema")["required"] if key not in values]
        else:
            groups.setdefault(error.keyword, []).append(str(error.path[0]))
    return {keyword: list(dict.fromkeys(keys)) for keyword, keys in groups.items()}


@check(
    "R-01/meta-missing",
    Severity.ERROR,
    guidance="Create `_meta.json` next to `SKILL.md`, with the strings `name`, `version`, `description`, `author` "
    "and `data_dir`, and the lists `tags` and `triggers`.",
    fixer=create_meta,
)
def check_meta_missing(skill: Skill) -> Iterator[Problem]:
    """The skill must have a `_meta.json` file.

    Installers and catalogs read the skill's metadata from it without parsing Markdown.
    """
    if not skill.file_system.exists(skill.get_path(META_FILE)) and META_FILE not in skill.files:
        name = next((name for name in skill.files if name.lower() == META_FILE), None)
        hint = name and Message("`{name}` differs in case", name=name)
        yield Problem(Span(skill.entry_path), join_messages([Message("`_meta.json` is missing"), hint], ": "))


@check(
    "R-01/meta-invalid",
    Severity.ERROR,
    guidance="Write one JSON object: `tags` and `triggers` are lists of strings, and the other values are strings.",
)
def check_meta_invalid(skill: Skill) -> Iterator[Problem]:
    """`_meta.json` must be a JSON object whose values have the correct types.

    Installers and catalogs cannot use a file that they cannot parse.
    """
    if skill.meta.error:
        yield Problem(skill.meta.error[0], Message("`_meta.json` {reason}", reason=skill.meta.error[1]))
    for key in _group_invalid_keys(skill).get("type", ()):
        if data.load("schemas/meta.schema")["properties"][key]["type"] == "array":
            yield Problem(skill.meta.get_span(key), Message("`{key}` is not a list of strings", key=key))
        else:
            yield Problem(skill.meta.get_span(key), Message("`{key}` is not a string", key=key))


@check(
    "R-01/meta-field-missing",
    Severity.ERROR,
    guidance="Add the key: a list of strings for `tags` or `triggers`, and a string for any other key.",
    fixer=add_to_meta,
)
def check_meta_field_missing(skill: Skill) -> Iterator[Problem]:
    """`_meta.json` must have all seven required keys.

    Tools that read the file depend on `name`, `version`, `description`, `author`, `data_dir`, `tags` and `triggers`.
    """
    for key in _group_invalid_keys(skill).get("required", ()):
        yield Problem(skill.meta.get_span(key), Message("the key `{key}` is missing", key=key), subject=key)


@check("R-01/meta-extra", Severity.WARNING, guidance="Remove the key, or move it to `metadata` in the frontmatter.")
def check_meta_extra(skill: Skill) -> Iterator[Problem]:
    """`_meta.json` must have no keys other than the seven required ones.

    No check compares an extra key with the frontmatter, so its value can become outdated without notice.
    """
    for key in _group_invalid_keys(skill).get("additionalProperties", ()):
        message = Message("`_meta.json` has the unknown key {key}", key=format_code(key))
        yield Problem(skill.meta.members[key].key, message)
