"""The `pack` command."""

from typing import Any

import click

from skill_standardization.cli.options import config_option, host_option, profile_option
from skill_standardization.commands.pack.workflow import plan_pack, write_archive
from skill_standardization.config.options import Options
from skill_standardization.core.errors import RefusedError, SkillStdError
from skill_standardization.core.messages import Message
from skill_standardization.report.output import write_json
from skill_standardization.report.pack import print_result, render_json


@click.command()
@click.argument("path")
@click.option("--output", default=".", metavar="DIRECTORY", help="The directory for the archive.  [default: .]")
@click.option(
    "--exclude",
    multiple=True,
    metavar="PATTERN",
    help="Omit the files that match this .gitignore pattern, relative to PATH. Can be repeated.",
)
@click.option("--dry-run", is_flag=True, help="List the files and run the audit, but write nothing.")
@host_option
@profile_option
@click.option("--expect-version", metavar="X.Y.Z", help="Fail unless the skill or plugin has this version.")
@click.option("--notes", is_flag=True, help="Also list the audit's notes.")
@click.option(
    "--format",
    type=click.Choice(["text", "concise", "json"]),
    default="text",
    show_default=True,
    help="The output format.",
)
@config_option
def pack(
    path: str, output: str, exclude: tuple[str, ...], dry_run: bool, notes: bool, format: str, **options: Any
) -> None:
    """Build a zip archive of a skill or a plugin.

    The archive is audited without the rest of the repository. It is written only if it passes and contains no secret.
    The same files always give the same bytes.
    """
    result = plan_pack(path, output, exclude, Options(**options))
    if not (dry_run or result.is_refused):
        write_archive(result)
    if format == "json":
        write_json(render_json(result, dry_run))
    else:
        print_result(result, format, dry_run, notes)
    if result.secrets:
        raise RefusedError(
            Message("Cannot pack a secret, even with a waiver: remove it, or omit its file with --exclude.")
        )
    if result.is_refused:
        error_type = SkillStdError if result.report.failures else RefusedError
        raise error_type(
            Message(
                "Cannot pack: fix the findings in the archive, or waive each with a reason. A baseline does not count."
            )
        )
