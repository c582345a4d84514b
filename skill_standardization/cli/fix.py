"""The `fix` and `undo` commands."""

import os
from typing import Any

import click

from skill_standardization.cli.options import report_options, selection_options
from skill_standardization.commands.audit import audit_paths
from skill_standardization.commands.fix import fix_paths
from skill_standardization.config.options import Options
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.engine.project import resolve_argument_path
from skill_standardization.engine.roots import locate_state_root
from skill_standardization.report.fix import describe_fixes, describe_run, render_fixes_json
from skill_standardization.report.output import (
    print_error,
    print_failures,
    print_message,
    write_json,
    write_patch,
    write_report,
)
from skill_standardization.report.patch import render_patch
from skill_standardization.report.terminal import show_progress
from skill_standardization.state.journal import Journal


@click.command()
@click.option("--unsafe", is_flag=True, help="Also apply fixes that move or rename files, or choose between values.")
@click.option("--diff", is_flag=True, help="Print a patch instead of writing files. Exit with 1 if it is not empty.")
@click.option(
    "--cause",
    "cause_ids",
    multiple=True,
    metavar="ID",
    help="Fix only this group of findings, by the id that the report shows. Can be repeated.",
)
@selection_options
@report_options
def fix(
    paths: tuple[str, ...],
    cause_ids: tuple[str, ...],
    unsafe: bool,
    diff: bool,
    format: str,
    output: str | None,
    notes: bool,
    **options: Any,
) -> int:
    """Fix defects automatically, and report those that remain.

    By default, only fixes with one correct result are applied. Each fix is verified in memory before it is written.
    `skillstd undo` reverts the run. PATH defaults to the working directory.
    """
    fix_options = Options(**options, details=format == "html")
    try:
        with show_progress() as on_progress:
            result = fix_paths(
                paths, fix_options, unsafe=unsafe, write=not diff, cause_ids=cause_ids, on_progress=on_progress
            )
    except KeyboardInterrupt:
        if not diff:
            print_error(Message("Some fixes may have been written; see `skillstd undo --list`."))
        raise
    if result.report is None:
        result.patch, omitted_paths = render_patch(result.changes, result.executable_paths)
        if format == "json":
            with show_progress() as on_progress:
                report = result.remove_refused_fixes(audit_paths(paths, fix_options, on_progress))
            write_json(render_fixes_json(result, report, omitted_paths), output)
        else:
            write_patch(result.patch, output)
        for path in omitted_paths:
            print_error(Message("Omitted {path} from the patch, because its diff contains a secret.", path=path))
        print_error(describe_fixes(result, is_written=False))
        return int(bool(result.changes))
    print_summary = print_message if format in ("text", "concise") else print_error
    print_summary(join_messages([describe_fixes(result, is_written=True), "\n"], ""))
    if format == "json":
        write_json(render_fixes_json(result, result.report), output)
        print_failures(result.report)
    else:
        write_report(result.report, format, notes, output)
    return 2 if result.unwritten else result.report.exit_code


@click.command()
@click.argument("run", type=click.IntRange(1), required=False)
@click.option("--list", "list_runs", is_flag=True, help="List the runs that can be undone, newest first.")
@click.option(
    "--project",
    default=".",
    metavar="PATH",
    help="Undo a run in the project that contains PATH.  [default: working directory]",
)
def undo(run: int | None, list_runs: bool, project: str) -> None:
    """Revert the changes of fix, init, new, bump or refactor.

    RUN is a number from `skillstd undo --list`. The default is the last run that changed files. If one of its files
    was edited afterwards, nothing is reverted.
    """
    path = resolve_argument_path(project)
    journal = Journal(locate_state_root(path if os.path.isdir(path) else os.path.dirname(path)))
    journal.recover()
    for message in journal.recovery_messages:
        print_message(message)
    if list_runs:
        lines = join_messages(map(describe_run, journal.list_runs()), "\n")
        print_message(lines or Message("There is no run to undo."))
    elif run or not journal.recovery_messages:  # a recovered run was the latest, so do not also undo an older one
        print_message(Message("Undid run {run}.", run=describe_run(journal.undo(run))))
