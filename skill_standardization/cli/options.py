"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from skill_standardization.config.options import split_ids
from skill_standardization.core.hosts import list_host_names
from skill_standardization.report import FORMATS

Function = TypeVar("Function", bound=Callable[..., Any])

_FORMATS_BY_EXTENSION = {"html": "html", "json": "json", "sarif": "sarif", "md": "markdown"}


def _combine_decorators(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _split_commas(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return split_ids(values)


def _parse_output(context: click.Context, parameter: click.Parameter, path: str | None) -> str | None:
    return None if path == "-" else path


def _infer_format(context: click.Context, parameter: click.Parameter, format: str | None) -> str:
    extension = (context.params.get("output") or "").rpartition(".")[2].lower()
    return format or _FORMATS_BY_EXTENSION.get(extension, "text")


config_option = click.option(
    "--config",
    metavar="FILE",
    help="The configuration file.  [default: the nearest skillstd.toml, or pyproject.toml with [tool.skillstd]]",
)

untrusted_option = click.option(
    "--untrusted",
    is_flag=True,
    help="For a downloaded skill: disregard its configuration, waivers, ignore comments and .gitignore files, "
    "which could hide findings. Always on for an archive.",
)

profile_option = click.option(
    "--profile",
    type=click.Choice(["auto", "portable", "contract"]),
    help="The set of checks. `portable` finds defects in any skill. `contract` adds skillstd's stricter standard for "
    "structure and metadata. `auto` selects `contract` only for a skill that declares `data_dir`.  [default: auto]",
)
host_option = click.option(
    "--host",
    "hosts",
    multiple=True,
    type=click.Choice(list_host_names()),
    metavar="HOST",
    help="Report an error if this program would skip or misread a skill. Can be repeated. "
    f"One of: {', '.join(list_host_names())}.",
)
selection_options = _combine_decorators(
    click.argument("paths", nargs=-1, metavar="[PATH]..."),
    profile_option,
    host_option,
    click.option(
        "--select",
        multiple=True,
        metavar="ID",
        callback=_split_commas,
        help="Run only this rule (R-23) or check (R-23/broken-link). Can be repeated.",
    ),
    click.option(
        "--extend-select",
        multiple=True,
        metavar="ID",
        callback=_split_commas,
        help="Also run this rule or check, even if the profile omits it. Can be repeated.",
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="ID",
        callback=_split_commas,
        help="Skip this rule or check. Can be repeated.",
    ),
    click.option("--expect-version", metavar="X.Y.Z", help="Report each skill whose version is not X.Y.Z."),
    click.option("--follow-links", is_flag=True, help="Follow symlinks that resolve outside the project."),
    click.option("--no-cache", "cache", flag_value=False, default=True, help="Do not read or write the cache."),
    click.option(
        "--workers", type=click.IntRange(1), metavar="N", help="The number of processes.  [default: automatic]"
    ),
    config_option,
)

report_options = _combine_decorators(
    click.option("--changed", metavar="REF", help="Check only the skills affected by changes since this git revision."),
    click.option(
        "--staged",
        is_flag=True,
        help="Check the staged content of the skills that the next commit affects, and of each PATH.",
    ),
    click.option(
        "--no-waivers",
        "waivers",
        flag_value=False,
        default=True,
        help="Also report the findings that a waiver, the baseline or an ignore comment accepts.",
    ),
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        callback=_infer_format,
        help="The report format.  [default: inferred from the extension of --output, or text]",
    ),
    click.option("--output", metavar="FILE", is_eager=True, callback=_parse_output, help="Write the report to FILE."),
    click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "note", "never"]),
        help="The lowest severity that causes exit code 1.  [default: warning]",
    ),
    click.option(
        "--notes", is_flag=True, help="Also list notes (the lowest severity), and every path that was not checked."
    ),
)

format_option = click.option(
    "--format", type=click.Choice(["text", "json"]), default="text", show_default=True, help="The output format."
)
