"""The Python API. It prints nothing, never exits, and raises only SkillStdError."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict, Unpack

from skill_standardization import report as formats
from skill_standardization.commands.audit import audit_paths
from skill_standardization.config.options import Options, split_ids
from skill_standardization.core.errors import SkillStdError, UsageError
from skill_standardization.core.findings import Finding, Problem, Profile, Severity, Span
from skill_standardization.core.messages import Message, format_list
from skill_standardization.core.results import FixResult, Report
from skill_standardization.import_guard import ImportGuard
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import check

__all__ = [
    "Finding",
    "FixResult",
    "Problem",
    "Profile",
    "Report",
    "Severity",
    "Skill",
    "Span",
    "audit",
    "check",
    "fix",
    "inspect",
    "render",
]

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]


class OptionArguments(TypedDict, total=False):
    """The keyword arguments that correspond to command-line options."""

    profile: str | None
    hosts: Iterable[str]
    select: Iterable[str]
    extend_select: Iterable[str]
    ignore: Iterable[str]
    fail_on: str | None
    expect_version: str | None
    changed: str | None
    config: StrPath | None
    follow_links: bool
    waivers: bool
    untrusted: bool
    details: bool
    cache: bool
    workers: int


def _parse_strings(name: str, value: Any) -> list[str]:
    """Convert `value`, which is a string, a path or an iterable of those, to a list. `name` is its parameter."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
    strings = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in items]
    for item in strings:
        if not isinstance(item, str) or "\0" in item:
            raise UsageError(Message("`{name}` must be a string without NUL, got {value!r}.", name=name, value=item))
    return strings


def _parse_options(keywords: OptionArguments) -> Options:
    values: dict[str, Any] = {}
    for name, value in keywords.items():
        if name not in OptionArguments.__annotations__:
            raise UsageError(Message("Unknown option `{name}`.", name=name))
        if value is None:
            continue
        if name in ("hosts", "select", "extend_select", "ignore"):
            value = split_ids(_parse_strings(name, value))
        elif name == "workers":
            if not isinstance(value, int) or value < 1:
                raise UsageError(Message("`workers` must be an integer of at least 1, got {value!r}.", value=value))
        elif OptionArguments.__annotations__[name] is not bool:
            [value] = _parse_strings(name, [value])
        values[name] = value
    return Options(**values)


def _parse_paths(paths: Paths) -> list[str]:
    if not (strings := _parse_strings("paths", paths)):
        raise UsageError(Message("`paths` must not be empty."))
    return strings


@contextmanager
def _guard_call(paths: list[str]) -> Iterator[None]:
    """Block imports from `paths`, and convert every exception to a SkillStdError."""
    try:
        with ImportGuard(paths):
            yield
    except SkillStdError:
        raise
    except OSError as error:
        subject = error.filename or Message("I/O error")
        raise SkillStdError(Message("{subject}: {reason}.", subject=subject, reason=error.strerror or error)) from error
    except Exception as error:
        detail = f"{type(error).__name__}: {error}"
        raise SkillStdError(Message("Internal error, please report it: {detail}", detail=detail)) from error


def audit(paths: Paths = ".", **options: Unpack[OptionArguments]) -> Report:
    """Audit directories, files or `.zip` and `.skill` archives, as `skillstd audit` does."""
    with _guard_call(paths := _parse_paths(paths)):
        return audit_paths(paths, _parse_options(options))


def fix(
    paths: Paths = ".", *, unsafe: bool = False, diff: bool = False, **options: Unpack[OptionArguments]
) -> FixResult:
    """Apply the fixers, as `skillstd fix` does. With `diff`, nothing is written and `FixResult.patch` is set."""
    with _guard_call(paths := _parse_paths(paths)):
        from skill_standardization.commands.fix import fix_paths
        from skill_standardization.report.patch import render_patch

        result = fix_paths(paths, _parse_options(options), unsafe=unsafe, write=not diff)
        result.patch = render_patch(result.changes, result.executable_paths)[0] if diff else None
    return result


def inspect(
    path: StrPath, *, since: str | None = None, config: StrPath | None = None, untrusted: bool = False
) -> dict[str, Any]:
    """Return the object that `skillstd inspect --format json` prints."""
    with _guard_call(paths := _parse_paths([path])):
        from skill_standardization.commands.inspect import inspect_path

        return inspect_path(paths[0], _parse_options({"config": config, "untrusted": untrusted}), since)


def render(report: Report, format: str = "json", *, notes: bool = False) -> str:
    """Return the text of `report` in `format`, which is a value of the `--format` option."""
    if format not in formats.FORMATS:
        names = format_list(formats.FORMATS, "or")
        raise UsageError(Message("Unknown format `{format}`; expected {names}.", format=format, names=names))
    with _guard_call([]):
        return formats.render(report, format, notes)
