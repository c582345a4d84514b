"""Validate skill names, and find the sibling skills that share one."""

import unicodedata
from collections.abc import Iterator

from skill_standardization import data
from skill_standardization.core.messages import Message, format_code, format_list
from skill_standardization.core.paths import make_relative
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill

_VALID_ASCII_NAME = compile_lazily(r"[a-z0-9]++(?:-[a-z0-9]++)*+")


def canonicalize_name(name: str) -> str:
    return unicodedata.normalize("NFKC", name.strip())


def list_name_errors(name: str) -> list[str]:
    """Return a noun phrase for each kind of invalid content in `name`."""
    name = canonicalize_name(name)
    if _VALID_ASCII_NAME.fullmatch(name):
        return []
    invalid = dict.fromkeys(character for character in name if not character.isalnum() and character != "-")
    labels = [Message("a space") if character.isspace() else format_code(character) for character in invalid]
    errors: list[str] = [Message("uppercase letters")] if name != name.lower() else []
    if labels:
        errors.append(format_list(labels))
    if name.startswith("-") or name.endswith("-"):
        errors.append(Message("a leading or trailing hyphen"))
    if "--" in name:
        errors.append(Message("consecutive hyphens"))
    return errors


def is_valid_name(name: str) -> bool:
    return 0 < len(canonicalize_name(name)) <= data.load("fields")["lengths"]["name"] and not list_name_errors(name)


def iter_skills_with_name(skill: Skill, name: str, *, thorough: bool) -> Iterator[tuple[str, str]]:
    """Yield the relative directory and the name of each sibling named `name` that is not a copy of `skill`."""
    if skill.entry:
        for directory, other_name, content in skill.siblings.iter_with_name(name, skill.plugin_root, thorough=thorough):
            if content.replace(b"\r\n", b"\n") != skill.entry.data.replace(b"\r\n", b"\n"):
                yield make_relative(directory, skill.directory), other_name
