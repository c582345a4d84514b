"""R-01: the contract's fields in the frontmatter."""

from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.analysis.declarations import is_blank
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.fixers.contract.identity import copy_from_meta, remove_key
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.yaml import Value
from skill_standardization.rules.contract._shared import check, describe_blank_field

_NUMBER = compile_lazily(r"[0-9]+(?:\.[0-9]+)?")


@check("R-01/leaked-key", Severity.WARNING, guidance="Remove the key from the frontmatter.", fixer=remove_key)
def check_leaked_key(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must not contain keys that an older auditor inserted by mistake.

    These keys are the internal names of that auditor's fixes. No tool reads them, but they look like real settings.
    """
    for name in data.load("contract/identity")["leaked-keys"]:
        if field := skill.frontmatter.fields.get(name):
            message = Message("`{name}` is an unused key that an older auditor inserted", name=name)
            yield Problem(field.key.span, message, subject=name)


@check(
    "R-01/missing-field",
    Severity.ERROR,
    guidance="Add the field at the top level or under `metadata`.",
    fixer=copy_from_meta,
)
def check_missing_field(skill: Skill) -> Iterator[Problem]:
    """The frontmatter must declare `author`, `license` and `tags`.

    They identify the maintainer and the terms of use, and make the skill searchable in a catalog.
    """
    frontmatter = skill.frontmatter
    if not frontmatter.is_readable:
        return
    for name, guidance in data.load("contract/identity")["required"].items():
        is_misspelled = name == "license" and any(
            key != name and key.lower() in (name, "licence") for key in frontmatter.fields
        )
        if is_blank(skill, name) and not is_misspelled:
            yield Problem(frontmatter.place_of(name), describe_blank_field(skill, name), guidance, subject=name)


@check("R-01/contract-type", Severity.ERROR, guidance="Change the value to the expected type.")
def check_contract_type(skill: Skill) -> Iterator[Problem]:
    """Each contract field must have the correct type.

    Tools do not convert these values, so they misread or ignore a value of another type.

    Under `metadata`, a string can represent any type, such as `"true"` or `"a, b"`.
    """
    for name, definition in data.load("fields")["contract"].items():
        field = skill.frontmatter.declared(name)
        if field is None or name == "version":  # R-03 validates the version
            continue
        if is_blank(skill, name) and (field.value.is_scalar or name in data.load("contract/identity")["required"]):
            continue
        if message := _describe_type_error(skill, name, field.value, definition["types"]):
            guidance = Message("Write a list of strings, with one user request per item.")
            yield Problem(field.span, message, guidance if name.startswith("trigger") else None)


def _describe_type_error(skill: Skill, name: str, value: Value, types: list[str]) -> Message | None:
    is_metadata_string = name not in skill.frontmatter.fields and value.type == "string"
    if value.type not in types and not is_metadata_string:
        expected = format_list(types, "or")
        return Message("`{name}` has type {type}, expected {expected}", name=name, type=value.type, expected=expected)
    low, high = data.load("contract/identity")["priority"]
    text = format_code(value.text)
    if "boolean" in types and value.text.strip().lower() not in ("true", "false"):
        return Message("`{name}` is {value}, expected `true` or `false`", name=name, value=text)
    if "number" in types and not (_NUMBER.fullmatch(value.text.strip()) and low <= float(value.text) <= high):
        return Message("`{name}` is {value}, expected {min} to {max}", name=name, value=text, min=low, max=high)
    if item_type := next((item.type for item in value.children if item.type != "string"), None):
        return Message("`{name}` contains an item of type {type}, expected only strings", name=name, type=item_type)
    return None
