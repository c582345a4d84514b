"""The lines of a requirements file that pip rejects."""

from collections.abc import Iterator

from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

_COMMENT_OR_OPTION = compile_lazily(r"(?:^|\s)(?:#|--?[A-Za-z]).*|\\$")
_VERSION_CLAUSE = r"(?:[=<>!]=|[<>]) ?[0-9]+(?:\.[0-9]+)*"
# Most files match this in every line, which saves importing `packaging`.
_COMMON_REQUIREMENT = compile_lazily(
    rf"[A-Za-z](?:[\w.-]*[A-Za-z0-9])?(?:\[[a-z]+\])?(?: ?{_VERSION_CLAUSE}(?:, ?{_VERSION_CLAUSE})*)?"
)
_LOCATION_OR_TEMPLATE = compile_lazily(r"^[.;]|[/\\]|\.(?:whl|zip|gz)$|\$\{|\{[{%]")
_SINGLE_EQUALS = compile_lazily(r"(?<=[\w\] ])=(?= ?[0-9])")
_CONDA_HEADER = compile_lazily(rb"(?im)^#.*\b(?:conda|mamba) (?:create|install)|^@EXPLICIT")
_MAX_LINE_LENGTH = 1000


def _is_valid_requirement(text: str) -> bool:
    if text.isascii() and _COMMON_REQUIREMENT.fullmatch(text):
        return True
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        Requirement(text)
    except (InvalidRequirement, RecursionError):
        return False
    return True


def iter_invalid_requirements(source: Source, start: int, end: int) -> Iterator[tuple[Span, str | None]]:
    """Yield each invalid requirement from `start` to `end`, and its correction if `==` for `=` makes it valid."""
    if _CONDA_HEADER.search(source.data, start, end):
        return
    is_continuation = False
    for line in source.data[start:end].splitlines(keepends=True):
        text = _COMMENT_OR_OPTION.sub("", line[:_MAX_LINE_LENGTH].decode(errors="replace").strip()).strip()
        is_checked = text and not is_continuation and len(line) < _MAX_LINE_LENGTH
        if is_checked and not _LOCATION_OR_TEMPLATE.search(text) and not _is_valid_requirement(text):
            offset, correction = start + len(line) - len(line.lstrip()), _SINGLE_EQUALS.sub("==", text)
            span = source.span(offset, min(offset + len(text.encode()), start + len(line)))
            yield span, correction if _is_valid_requirement(correction) else None
        start, is_continuation = start + len(line), line.rstrip().endswith(b"\\")
