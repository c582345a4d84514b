"""The contract's fields, which are declared in the frontmatter or, as strings, under `metadata`."""

from skill_standardization.core.paths import normalize_path
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill

_COMMAS = compile_lazily(r"[,，]")
_VERSION = compile_lazily(r"[vV]?([0-9]{1,20}\.[0-9]{1,20}\.[0-9]{1,20})")
_TOOL = compile_lazily(r"[^\s,(]+(?:\([^)]*\))?")


def declares_contract(skill: Skill) -> bool:
    """Return whether `skill` declares `data_dir`. A `_meta.json` is not enough, since registries also write one."""
    return skill.frontmatter.declared("data_dir") is not None or "data_dir" in skill.meta.values


def get_declared_text(skill: Skill, name: str) -> str | None:
    """Return the text of the field `name`, or None if it is missing, blank or not a scalar."""
    field = skill.frontmatter.declared(name)
    return (field.value.text.strip() or None) if field and field.value.type != "null" else None


def get_declared_flag(skill: Skill, name: str) -> bool | None:
    return {"true": True, "false": False}.get((get_declared_text(skill, name) or "").lower())


def get_declared_list(skill: Skill, name: str) -> list[str]:
    """Return the items of the field `name`, which is a list or a comma-separated string."""
    field = skill.frontmatter.declared(name)
    if field is None or field.value.type not in ("list", "string"):
        return []
    items = [item.text for item in field.value.children] if field.value.children else _COMMAS.split(field.value.text)
    return [item.strip() for item in items if item.strip()]


def is_blank(skill: Skill, name: str) -> bool:
    """Return whether the field `name` is missing or empty, as opposed to having the wrong type."""
    field = skill.frontmatter.declared(name)
    return field is None or not (field.value.children or get_declared_text(skill, name))


def normalize_version(text: str | None) -> str | None:
    """Return `text` as `x.y.z` without a leading `v`, or None if it has another format."""
    match = _VERSION.fullmatch((text or "").strip())
    return match[1] if match else None


def get_declared_version(skill: Skill) -> str | None:
    return normalize_version(get_declared_text(skill, "version"))


def parse_version(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def get_contract_name(skill: Skill) -> str:
    return skill.name or skill.folder_name


def get_data_root(skill: Skill) -> str:
    """Return the path of the data root, relative to the skill directory."""
    return f"../.standardization/{get_contract_name(skill)}"


def normalize_data_dir(text: str) -> str:
    """Return a form of `text` that is equal for all spellings of one data directory."""
    path = normalize_path(text.strip().replace("\\", "/"))
    return path.removeprefix("../").removeprefix("skills/").removesuffix("/data")


def is_in_data_root(skill: Skill, text: str) -> bool:
    return f"{normalize_data_dir(text)}/".startswith(get_data_root(skill).removeprefix("../") + "/")


def is_under_contract(skill: Skill) -> bool:
    profile = skill.settings.profile
    return profile == "contract" or (profile == "auto" and declares_contract(skill))


def list_allowed_tools(skill: Skill) -> list[str]:
    field = skill.frontmatter.fields.get("allowed-tools")
    return [tool for value in field.value.walk() for tool in _TOOL.findall(value.text)] if field else []
