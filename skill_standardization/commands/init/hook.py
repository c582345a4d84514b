"""Add the hook to a pre-commit configuration. Text is only inserted, so every existing byte is preserved."""

import json
import re
from collections.abc import Iterator

from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message
from skill_standardization.parsers.source import Source
from skill_standardization.parsers.yaml import Value, YamlError, parse_yaml

HOOK_FILE = ".pre-commit-config.yaml"
# .pre-commit-hooks.yaml explains these keys.
_HOOK = {
    "id": "skillstd",
    "name": "Audit agent skills",
    "entry": "skillstd audit --staged",
    "args": ["--"],
    "language": "system",
    "always_run": True,
    "require_serial": True,
    "stages": ["pre-commit", "pre-merge-commit", "manual"],
}
_FLOW_ITEM = json.dumps({"repo": "local", "hooks": [_HOOK]})


def _parse_root(content: bytes) -> Value | None:
    source = Source(HOOK_FILE, HOOK_FILE, content)
    return parse_yaml(source, source.text_start, len(content)).root


def _get_children(mapping: Value | None, key: str) -> list[Value]:
    field = mapping.get(key) if mapping else None
    return field.value.children if field else []


def _has_hook(root: Value | None) -> bool:
    hooks = (hook for repo in _get_children(root, "repos") for hook in _get_children(repo, "hooks"))
    fields = (field for hook in hooks for field in hook.fields if field.name in ("id", "entry"))
    return any(re.search(r"\bskillstd(?:-fix|$| audit| fix)", field.value.text) for field in fields)


def _format_block_item(indent_width: int) -> str:
    first, *rest = (f"{key}: {value if isinstance(value, str) else json.dumps(value)}" for key, value in _HOOK.items())
    lines = ["- repo: local", "  hooks:", f"    - {first}", *(f"      {line}" for line in rest)]
    return "".join(f"{' ' * indent_width}{line}\n" for line in lines)


def _iter_insertions(content: bytes, root: Value | None) -> Iterator[tuple[int, str]]:
    """Yield candidates for the offset and the text to insert, the preferred one first."""
    repos = root.get("repos") if root else None
    if root is None or repos is None:
        yield len(content), "repos:\n" + _format_block_item(2)
    elif repos.value.style == "flow":
        items = repos.value.children
        yield (items[-1].span.end, f", {_FLOW_ITEM}") if items else (repos.value.span.start + 1, _FLOW_ITEM)
    else:
        first_dash = re.compile(rb"(?m)^( *)-\s").search(content, repos.key.span.end) if repos.value.children else None
        item = _format_block_item(len(first_dash[1]) if first_dash else 2)
        next_key = next((field.key for field in root.fields if field.key.span.start > repos.key.span.start), None)
        lines = content[: next_key.span.start if next_key else None].splitlines(keepends=True)
        while next_key and (not lines[-1].strip() or lines[-1].startswith(b"#")):  # they belong to `next_key`
            lines.pop()
        yield sum(map(len, lines)), item
        if first_dash:  # a document end marker or a block scalar can prevent appending
            yield first_dash.start(), item


def _normalize_without_hook(root: Value | None) -> tuple[list[object], list[object]]:
    other_fields = [field.value.normalize() for field in (root.fields if root else ()) if field.name != "repos"]
    hook_item = _parse_root(_FLOW_ITEM.encode())
    assert hook_item
    repos = (repo.normalize() for repo in _get_children(root, "repos"))
    return other_fields, [repo for repo in repos if repo != hook_item.normalize()]


def insert_hook(content: bytes) -> bytes:
    """Return the configuration `content` with the hook, or unchanged if it has one. Raises UsageError."""
    try:
        content.decode()
        root = _parse_root(content)
    except UnicodeDecodeError:
        raise UsageError(Message("{path} is not UTF-8.", path=HOOK_FILE)) from None
    except YamlError as error:
        message = Message("Cannot parse {path}: {detail}.", path=HOOK_FILE, detail=error.problem)
        raise UsageError(message) from None
    if _has_hook(root):
        return content
    newline = Source(HOOK_FILE, HOOK_FILE, content).newline
    for offset, text in _iter_insertions(content, root):
        separator = "\n" if text.endswith("\n") and offset and not content[:offset].endswith(b"\n") else ""
        edited = content[:offset] + (separator + text).replace("\n", newline).encode() + content[offset:]
        try:
            edited_root = _parse_root(edited)
        except YamlError:
            continue
        if _has_hook(edited_root) and _normalize_without_hook(edited_root) == _normalize_without_hook(root):
            return edited
    raise UsageError(Message("Cannot add the hook to {path}: expected a list under `repos`.", path=HOOK_FILE))
