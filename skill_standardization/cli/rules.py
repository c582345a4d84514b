"""The `rules` command."""

import click

from skill_standardization.cli.options import config_option, format_option
from skill_standardization.config.options import Options
from skill_standardization.engine.project import open_project_at, resolve_argument_path
from skill_standardization.report.output import write_json, write_stdout
from skill_standardization.report.rules import render_rules_json, render_rules_text


@click.command()
@format_option
@config_option
def rules(format: str, config: str | None) -> None:
    """List all checks, with their default severities.

    A rule, such as R-05, is a group of checks, such as R-05/mismatch. `skillstd explain ID` describes one.
    """
    checks = open_project_at(resolve_argument_path("."), Options(config=config)).config.checks.list_all()
    if format == "json":
        write_json(render_rules_json(checks))
    else:
        write_stdout(render_rules_text(checks))
