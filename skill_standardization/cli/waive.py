"""The `baseline` and `waive` commands."""

from typing import Any

import click

from skill_standardization.cli.options import selection_options
from skill_standardization.commands.waive import update_baseline, waive_cause, waive_finding
from skill_standardization.config.options import Options
from skill_standardization.core.causes import is_cause_id
from skill_standardization.core.messages import Message, pluralize
from skill_standardization.report.common import format_finding_count, format_location
from skill_standardization.report.output import print_message
from skill_standardization.state.waiver_file import CATEGORIES


def _format_waiver_count(count: int) -> Message:
    return pluralize("{count:,} waiver", "{count:,} waivers", count)


@click.command()
@selection_options
def baseline(paths: tuple[str, ...], **options: Any) -> None:
    """Accept all current findings, so that only new ones fail.

    Records a waiver for each finding in a file that you commit, and removes the waivers that no longer match one.
    """
    for path, added_count, pruned_waivers, total_count in update_baseline(paths, Options(**options)):
        for waiver in pruned_waivers:
            if waiver.reason:
                values = {"id": waiver.check, "path": waiver.path, "reason": waiver.reason}
                print_message(Message("Removed the waiver of {id} in {path}. Its reason was: {reason}", **values))
        if added_count or pruned_waivers:
            findings, waivers = format_finding_count(added_count), _format_waiver_count(len(pruned_waivers))
            print_message(Message("Waived {findings} and removed {waivers}.", findings=findings, waivers=waivers))
            total = _format_waiver_count(total_count)
            print_message(Message("Commit {path}, which now contains {total}.", path=path, total=total))
        else:
            print_message(Message("The baseline is up to date."))


@click.command()
@click.argument("finding")
@click.option(
    "--category",
    type=click.Choice(CATEGORIES),
    required=True,
    help="Whether the finding is wrong, cannot be decided from the files, or is correct but accepted.",
)
@click.option("--reason", required=True, help="Why the finding is acceptable.")
@selection_options
def waive(finding: str, paths: tuple[str, ...], category: str, reason: str, **options: Any) -> None:
    """Accept one finding, and record the reason.

    FINDING is the hexadecimal id that a report shows for a finding, or for a cause (a group of similar findings). Pass
    the paths and options of that audit. The waiver expires when the reported content changes.
    """
    if is_cause_id(finding):
        count = len(waive_cause(finding, category, reason, paths, Options(**options)))
        print_message(
            Message("Waived {findings} as {category}.", findings=format_finding_count(count), category=category)
        )
        return
    waived = waive_finding(finding, category, reason, paths, Options(**options))
    values = {"id": waived.check, "location": format_location(waived), "category": category}
    print_message(Message("Waived {id} at {location} as {category}.", **values))
