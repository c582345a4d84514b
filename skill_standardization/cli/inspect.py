"""The `inspect` command."""

import click

from skill_standardization.cli.options import config_option, format_option, untrusted_option
from skill_standardization.commands.inspect import inspect_path
from skill_standardization.config.options import Options
from skill_standardization.report.formats.json import dump_json
from skill_standardization.report.inspect import render_inspection
from skill_standardization.report.inspect_collection import render_collection
from skill_standardization.report.output import print_message, write_json


@click.command()
@click.argument("path")
@click.option("--since", metavar="REF", help="Also show the capabilities that are new since this git revision.")
@format_option
@config_option
@untrusted_option
def inspect(path: str, since: str | None, format: str, config: str | None, untrusted: bool) -> None:
    """Show what a skill can do, and which hosts load it.

    For one skill, shows its declared fields, the capabilities of its scripts (such as network access), and its size
    in tokens. For a directory of skills, shows whether their descriptions fit each host's size limit, duplicate
    names, and nearly identical descriptions.
    """
    inspection = inspect_path(path, Options(config=config, untrusted=untrusted), since)
    if format == "json":
        write_json(dump_json(inspection))
    elif "skills" in inspection:
        print_message(render_collection(inspection))
    else:
        print_message(render_inspection(inspection))
