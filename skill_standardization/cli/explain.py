"""The `explain` command."""

from typing import Any

import click

from skill_standardization.cli.options import format_option, selection_options, untrusted_option
from skill_standardization.commands.explain import explain_id
from skill_standardization.config.options import Options
from skill_standardization.report.explain import render_explanation_json, render_explanation_text
from skill_standardization.report.output import print_message, write_json
from skill_standardization.report.terminal import show_progress


@click.command()
@click.argument("id")
@format_option
@selection_options
@untrusted_option
def explain(id: str, paths: tuple[str, ...], format: str, **options: Any) -> None:
    """Explain a check or a finding, and how to fix it.

    ID is a check (R-05/mismatch), a rule (R-05), or the hexadecimal id that a report shows for a finding or a cause.
    A cause is a group of similar findings. For a hexadecimal id, pass the paths and options of the original audit.
    """
    with show_progress() as on_progress:
        explanation = explain_id(id, paths, Options(**options), on_progress)
    if format == "json":
        write_json(render_explanation_json(explanation))
    else:
        print_message(render_explanation_text(explanation))
