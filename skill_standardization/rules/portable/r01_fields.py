"""R-01: the keys and value types of the frontmatter, and of Codex's `agents/openai.yaml`."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from skill_standardization import data
from skill_standardization.analysis.declarations import is_under_contract
from skill_standardization.analysis.plugins import is_for_other_host
from skill_standardization.core import hosts
from skill_standardization.core.findings import Problem, Safety, Severity, Span
from skill_standardization.core.messages import Message, find_closest_match, format_code, format_list
from skill_standardization.core.paths import normalize_path
from skill_standardization.fixers.edits import define_replacement_fixer
from skill_standardization.fixers.frontmatter import move_under_metadata, quote_source_text
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.model.skill_files import is_utf8
from skill_standardization.parsers.yaml import Field, Value, YamlError, parse_yaml
from skill_standardization.parsers.yaml_errors import explain_yaml_error
from skill_standardization.rules.portable._shared import QUOTE_VALUE, describe_type_error, iter_duplicate_key_problems
from skill_standardization.rules.registry import check

_BOOLEAN_WORDS = ("true", "false", "yes", "no", "on", "off", "1", "0")
_CODEX_FILE = "agents/openai.yaml"
_TOOLS_GUIDANCE = Message(
    "Rename the key to `allowed-tools` to grant tools without a prompt, or to `disallowed-tools` to deny them, or "
    "remove it. `tools` restricts a subagent and has no effect in a skill; `allowed-tools` restricts nothing."
)


@cache
def _load_host_fields() -> dict[str, Any]:
    return {**data.load("fields")["open"], **data.load("fields")["host"]}


def _has_type(value: Value, types: list[str]) -> bool:
    return value.type in (*types, "null") or ("boolean" in types and value.text.lower() in _BOOLEAN_WORDS)


@check(
    "R-01/field-type",
    Severity.ERROR,
    guidance="Change the value to the expected type.",
    fixer=quote_source_text,
    options=["--host"],
)
def check_field_type(skill: Skill) -> Iterator[Problem]:
    """Each field must have a type and value that its host accepts.

    A host ignores or rejects a value of the wrong type. The mistake is easy to miss, because YAML infers types:
    `[file]` is a list and `1.0` is a number.

    The finding is a note if only the open spec rejects the value and the hosts still load the skill.
    """
    for name, field in skill.frontmatter.fields.items():
        expected, value = _load_host_fields().get(name), field.value
        if expected is None or name in ("name", "description"):  # report those
            continue
        if name == "metadata" and value.type == "map":
            yield from _iter_metadata_problems(value)
        elif not _has_type(value, expected["types"]):
            yield _make_type_problem(skill, field, expected)
        elif "choices" in expected and not _is_among_choices(value, expected):
            choices = format_list(map(format_code, expected["choices"]), "or", max_count=12)
            readers = _list_targeted_readers(skill, expected)
            titles = hosts.format_host_titles(readers or expected["hosts"])
            error = Message("invalid value {value} for `{name}`", name=name, value=format_code(value.text))
            message = Message("{error}; expected {choices} for {hosts}", error=error, choices=choices, hosts=titles)
            severity = Severity(expected.get("severity", "error") if readers else "note")
            yield Problem(field.span, message, Message("Change the value to {choices}.", choices=choices), severity)


def _is_among_choices(value: Value, expected: dict[str, Any]) -> bool:
    is_integer = value.type == "number" and "number" in expected["types"] and value.text.isdecimal()
    return value.type == "null" or is_integer or value.text in expected["choices"]


def _list_targeted_readers(skill: Skill, expected: dict[str, Any]) -> list[str]:
    """Return the hosts that read the field. If any hosts are targeted, only those count."""
    readers = expected.get("hosts", hosts.list_host_names())
    if readers == ["claude-code"] and is_for_other_host(skill):
        return []
    return [host for host in readers if host in skill.settings.hosts or not skill.settings.hosts]


def _make_type_problem(skill: Skill, field: Field, expected: dict[str, Any]) -> Problem:
    message = describe_type_error(field.name, field.value, expected["types"])
    guidance = QUOTE_VALUE if expected["types"] == ["string"] else None
    if field.name == "allowed-tools":
        guidance = Message("List the tools in one space-separated string.")
    if field.name == "metadata":
        guidance = Message("Write each entry as an indented `key: value`.")
        return Problem(field.span, message, guidance, condition="metadata-type")
    if field.name in ("allowed-tools", "license"):
        return Problem(field.span, message, guidance, Severity.NOTE, "spec-type", convention=message)
    if field.name == "compatibility":
        return Problem(field.span, message, Message("Write the value as one string."), condition="compatibility")
    readers = _list_targeted_readers(skill, expected)
    if "condition" not in expected and readers:
        message = Message("{error} (required by {hosts})", error=message, hosts=hosts.format_host_titles(readers))
    # No host is known to fail on a list of phrases in a field of free text.
    is_harmless = not readers or (field.name in data.load("fields")["free-text"] and field.value.type == "list")
    severity = Severity.NOTE if is_harmless else None
    return Problem(field.span, message, guidance, severity, expected.get("condition"), convention=message)


def _iter_metadata_problems(metadata: Value) -> Iterator[Problem]:
    guidance = Message("Write the value as one string.")
    for field in metadata.fields:
        message = describe_type_error(f"metadata.{field.name}", field.value, ["string"])
        if not field.value.is_scalar and field.name == "short-description":
            yield Problem(field.span, message, guidance, condition="metadata-type")
        elif not field.value.is_scalar:
            yield Problem(field.span, message, guidance, Severity.NOTE, "spec-type", convention="metadata")
        elif field.value.type == "number" and "." in field.value.text:  # 1.10 would be read as 1.1
            yield Problem(field.span, message, QUOTE_VALUE, Severity.NOTE, convention=message)


@check(
    "R-01/compatibility-length",
    Severity.WARNING,
    contract_severity=Severity.ERROR,
    guidance="List only the requirements, or remove the field.",
    options=["--host"],
)
def check_compatibility_length(skill: Skill) -> Iterator[Problem]:
    """`compatibility`, if present, must have 1 to 500 characters.

    The open spec sets this limit, so a tool that validates skills against the spec rejects any other length.
    """
    field, limit = (skill.frontmatter.fields.get("compatibility"), data.load("fields")["lengths"]["compatibility"])
    if field and field.value.is_scalar:
        length = len(field.value.text) if field.value.text.strip() else 0
        if not 0 < length <= limit:
            message = Message(
                "`compatibility` has {length:,} characters, expected 1 to {limit}", length=length, limit=limit
            )
            yield Problem(field.span, message, condition="compatibility")


@lru_cache(maxsize=1024)
def _find_similar_key(key: str) -> str | None:
    known = _load_host_fields()
    spellings = {name.replace("_", "-"): name for name in known} | data.load("fields")["synonyms"]
    slug = re.sub(r"(?<=[a-z])(?=[A-Z])|[_ ]", "-", key).lower()
    # Short names are too similar to other words for a fuzzy match.
    candidates = [name for name in known if len(name) > 6 and name[0] == slug[:1] and abs(len(name) - len(slug)) < 3]
    return spellings.get(slug) or (find_closest_match(slug, candidates, 0.87) if candidates else None)


def _find_intended_key(skill: Skill, field: Field) -> str | None:
    # A symlinked entry file is often an agent or a command, whose keys differ.
    intended = None if skill.entry_target else _find_similar_key(field.name)
    types = _load_host_fields()[intended]["types"] if intended else []
    return intended if intended == "allowed-tools" or (intended and _has_type(field.value, types)) else None


@memoize
def _list_unknown_fields(skill: Skill) -> list[Field]:
    fields, host_fields = skill.frontmatter.fields, _load_host_fields()
    contract_names, known_names = data.load("fields")["contract"], skill.settings.vocabulary["known-fields"]
    return [
        fields[name] for name in fields if not (name in host_fields or name in contract_names or name in known_names)
    ]


@check(
    "R-01/misspelt-field",
    Severity.WARNING,
    guidance="Correct the spelling of the key.",
    fixer=define_replacement_fixer("Rename the key", Safety.UNSAFE),
    options=["vocabulary.known-fields", "--host"],
)
def check_misspelled_field(skill: Skill) -> Iterator[Problem]:
    """A key must not be a misspelling of a key that hosts read.

    Hosts ignore unknown keys, so the setting has no effect and no error is shown.

    The finding is a note for `tools`, and if the correct key is also present.
    """
    targets = skill.settings.hosts
    typos = [(field, key) for field in _list_unknown_fields(skill) if (key := _find_intended_key(skill, field))]
    for field, key in typos:
        replacement = None
        if field.name.lower() == "tools":
            guidance = _TOOLS_GUIDANCE
        elif key in skill.frontmatter.fields:
            guidance = Message("Remove this key, since `{key}` is already present.", key=key)
        else:
            guidance = Message("Rename the key to `{key}`.", key=key)
            replacement = key if sum(other == key for _, other in typos) == 1 else None
        # The ignored setting matters to the hosts that read the intended key, even if they load the skill.
        is_ignored = targets and _list_targeted_readers(skill, _load_host_fields()[key])
        condition = None if is_ignored and not hosts.harms_any_host(targets, "extra-field") else "extra-field"
        message = Message("unknown key {name} is probably intended as `{key}`", name=format_code(field.name), key=key)
        # `tools` is the key of other formats, and is often deliberate. So is a second spelling of a present key.
        is_deliberate = field.name.lower() == "tools" or key in skill.frontmatter.fields
        severity = Severity.NOTE if is_deliberate else None
        yield Problem(field.key.span, message, guidance, severity, condition, replacement, convention=field.name)


@check(
    "R-01/unknown-field",
    Severity.NOTE,
    guidance="Move the field under `metadata`, or list it in `vocabulary.known-fields`.",
    fixer=move_under_metadata,
    options=["vocabulary.known-fields", "--host", "--profile"],
)
def check_unknown_field(skill: Skill) -> Iterator[Problem]:
    """Each key should be defined by a host, the contract or the configuration.

    Most hosts ignore other keys, so the setting has no effect. The open spec and the claude.ai upload reject a skill
    with any key other than the six that the spec defines.

    The finding is an error if `--host` names one of those two.
    """
    unknown = {field.name: field for field in _list_unknown_fields(skill)}
    is_strict = hosts.harms_any_host(skill.settings.hosts, "extra-field")
    for name, field in skill.frontmatter.fields.items() if is_strict else unknown.items():
        if name in data.load("contract/identity")["leaked-keys"] and is_under_contract(skill):
            continue  # a contract check reports it
        if name not in data.load("fields")["open"] and not (name in unknown and _find_intended_key(skill, field)):
            message = Message("{name} is not a standard field", name=format_code(name))
            guidance = Message("Move the field under `metadata`, or remove it.") if is_strict else None
            replacement = None if name in _load_host_fields() else "metadata"
            yield Problem(
                field.key.span, message, guidance, condition="extra-field", replacement=replacement, convention=name
            )


@check("R-01/host-file", Severity.WARNING, guidance="Correct the value.", options=["--host"])
def check_host_file(skill: Skill) -> Iterator[Problem]:
    """`agents/openai.yaml` must be valid YAML, contain valid values and name icons that exist.

    Codex silently ignores an invalid value. If the YAML is invalid or a value has the wrong type, it ignores the whole
    file, including a policy that forbids implicit invocation.
    """
    source = skill.bundled(_CODEX_FILE)
    if source is None:
        for name in skill.files:
            if name.lower() == _CODEX_FILE != name:
                message = Message("`{name}` differs in letter case from `agents/openai.yaml`", name=name)
                yield Problem(Span(skill.get_path(name)), message, Message("Rename it to `agents/openai.yaml`."))
    elif not is_utf8(source.data):
        message, guidance = Message("the file is not UTF-8"), Message("Save the file as UTF-8.")
        yield Problem(Span(source.path), message, guidance, condition="codex-file")
    else:
        try:
            if root := parse_yaml(source, source.text_start, len(source.data)).root:
                yield from _iter_codex_problems(skill, root)
        except YamlError as error:
            diagnosis = explain_yaml_error(source, error, 0)
            yield Problem(diagnosis.span, diagnosis.message, diagnosis.guidance, condition="codex-file")


def _iter_codex_problems(skill: Skill, root: Value) -> Iterator[Problem]:
    if not _has_type(root, ["map"]):
        message = Message("the top-level value has type {type}, expected map", type=root.type)
        yield Problem(root.span, message, condition="codex-file")
    yield from iter_duplicate_key_problems(root, "codex-file")
    for section in root.fields:
        nested_fields = [(f"{section.name}.{field.name}", field) for field in section.value.fields]
        for name, field in [(section.name, section), *nested_fields]:
            expected = data.load("fields")["codex-file"].get(name)
            if expected and (error := _find_codex_type_error(name, field.value, expected)):
                yield Problem(field.span, error, condition="codex-file")
            elif expected and (error := _find_codex_value_error(skill, name, field.value, expected)):
                yield Problem(field.span, error, condition="codex-value")


def _find_codex_type_error(name: str, value: Value, expected: dict[str, Any]) -> str | None:
    """Follow serde_yaml: any scalar is a string, and only an unquoted `true` or `false` is a boolean."""
    types = expected["types"]
    if value.type not in (*types, "null") and not ("string" in types and value.is_scalar):
        return describe_type_error(name, value, types)
    for item in value.children:
        if "choices" in expected and item.text not in expected["choices"]:
            return Message("`{name}` contains the unsupported value {value}", name=name, value=format_code(item.text))
        if "each-needs" in expected and item.type != "map":
            return Message("an entry of `{name}` has type {type}, expected map", name=name, type=item.type)
    return None


def _find_codex_value_error(skill: Skill, name: str, value: Value, expected: dict[str, Any]) -> str | None:
    if "pattern" in expected and not re.fullmatch(expected["pattern"], value.text):
        return Message("`{name}` must have the format {format}, in quotes", name=name, format=expected["expected"])
    if "length" in expected and len(" ".join(value.text.split())) > expected["length"]:
        return Message("`{name}` exceeds the limit of {limit:,} characters", name=name, limit=expected["length"])
    if expected.get("icon") and value.text:
        icon = normalize_path(value.text)
        if not skill.file_system.exists(normalize_path(skill.get_path(icon))):
            return Message("`{name}` names {path}, which does not exist", name=name, path=format_code(value.text))
        if not icon.startswith(("assets/", "../")):
            return Message("`{name}` is not under `assets/`", name=name)
    for item in value.children if "each-needs" in expected else ():
        if missing_keys := [format_code(key) for key in expected["each-needs"] if not item.get(key)]:
            return Message("an entry of `{name}` is missing {keys}", name=name, keys=format_list(missing_keys))
    return None
