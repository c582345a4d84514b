"""The `audit` command."""

from typing import Any

import click

from skill_standardization.cli.options import report_options, selection_options, untrusted_option
from skill_standardization.commands.audit import audit_paths
from skill_standardization.config.options import Options
from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message
from skill_standardization.report.output import write_report
from skill_standardization.report.terminal import show_progress


def _run_watch(paths: tuple[str, ...], format: str, output: str | None, notes: bool, options: Options) -> None:
    from skill_standardization.commands.watch.events import watch_paths
    from skill_standardization.report.watch import print_updates

    if options.staged or options.changed is not None or output is not None:
        raise UsageError(Message("--watch cannot be combined with --staged, --changed or --output."))
    if format not in ("text", "concise"):
        raise UsageError(Message("--watch requires the format text or concise, not {format}.", format=format))
    print_updates(watch_paths(paths, options), format, notes)


@click.command()
@selection_options
@untrusted_option
@report_options
@click.option("--watch", is_flag=True, help="Audit again whenever a file changes. Stop with Ctrl-C.")
def audit(paths: tuple[str, ...], format: str, output: str | None, notes: bool, watch: bool, **options: Any) -> int:
    """Check skills, and report their defects.

    PATH is a skill, a directory that contains skills, or a .zip or .skill archive. The default is the working
    directory. If PATH is a file in a skill, the whole skill is audited. No audited file is modified or executed.

    The exit code is 0 if the audit passes, 1 if it finds errors or warnings, and 2 if it cannot run.
    """
    if watch:
        _run_watch(paths, format, output, notes, Options(**options))
        return 0
    options["details"] = format == "html"
    with show_progress() as on_progress:
        report = audit_paths(paths, Options(**options), on_progress)
    write_report(report, format, notes, output)
    return report.exit_code
