"""Render changes as a patch for `git apply`, with paths relative to the project root."""

import os
from collections.abc import Container, Iterator
from difflib import diff_bytes, unified_diff
from io import BytesIO

from skill_standardization.core.changes import FileChange
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.secrets import find_credential_values, find_secrets

# As in "Token: see below". Reports mask such a word, but it does not exclude a file from the patch.
_SHORT_WORD = compile_lazily(rb"[A-Za-z][a-z]{0,4}\W*")


def _quote_path(prefix: str, path: str) -> bytes:
    name = os.fsencode(prefix + path)
    if all(0x20 < byte < 0x7F and byte not in b'"\\' for byte in name):
        return name
    escaped = (b"%c" % byte if 0x20 <= byte < 0x7F and byte not in b'"\\' else b"\\%03o" % byte for byte in name)
    return b'"' + b"".join(escaped) + b'"'


def _iter_diff_lines(change: FileChange, before: bytes | None, was_executable: bool) -> Iterator[bytes]:
    old_path = change.origin or change.path
    yield b"diff --git %s %s\n" % (_quote_path("a/", old_path), _quote_path("b/", change.path))
    if before is None:
        yield b"new file mode 100755\n" if change.made_executable else b"new file mode 100644\n"
    elif change.made_executable and not was_executable:
        yield b"old mode 100644\nnew mode 100755\n"
    if old_path != change.path:
        yield b"rename from %s\nrename to %s\n" % (_quote_path("", old_path), _quote_path("", change.path))
    names = b"/dev/null" if before is None else _quote_path("a/", old_path), _quote_path("b/", change.path)
    # As in git, only LF ends a line.
    old_lines, new_lines = (BytesIO(content or b"").readlines() for content in (before, change.after))
    for line in diff_bytes(unified_diff, old_lines, new_lines, *names):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _contains_secret(patch: bytes, content: bytes) -> bool:
    parts = (part for secret in find_secrets(content) for part in content[secret.start : secret.end].split())
    if any(len(part) > 15 and part in patch for part in parts):
        return True
    lines = (line[1:] for line in patch.split(b"\n") if line[:1] in b"+- " and not line.startswith((b"+++ ", b"--- ")))
    values = (line[value.start : value.end] for line in lines for value in find_credential_values(line))
    return any(not _SHORT_WORD.fullmatch(value) for value in values)


def render_patch(changes: list[FileChange], executable_paths: Container[str] = ()) -> tuple[bytes, list[str]]:
    """Return the patch, and the paths that are omitted from it because their diff contains a secret."""
    originals = {change.path: change.before for change in changes}
    parts, omitted_paths = [], []
    for change in sorted(changes, key=lambda change: change.path):
        if change.after is not None:
            before = originals[change.origin] if change.origin else None
            part = b"".join(_iter_diff_lines(change, before, change.origin in executable_paths))
            if _contains_secret(part, (before or b"") + b"\n" + change.after):
                omitted_paths.append(change.path)
            elif part.count(b"\n") > 1:
                parts.append(part)
    return b"".join(parts), omitted_paths
