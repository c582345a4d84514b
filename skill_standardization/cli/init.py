"""The `init` command."""

import sys

import click

from skill_standardization.commands.init.setup import detect_repository, set_up_repository
from skill_standardization.commands.init.workflow import find_installation_source
from skill_standardization.config.options import Options
from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message
from skill_standardization.report.init import print_detection, print_setup


def _resolve_choice(flag: bool | None, is_applicable: bool, question: Message) -> bool:
    """Return `flag` if it was given. Otherwise ask `question` in a terminal, and return False without one."""
    if flag is not None:
        return flag
    return is_applicable and _is_interactive() and click.confirm(question, default=True)


def _is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


@click.command()
@click.option("--hook/--no-hook", default=None, help="Add a hook to .pre-commit-config.yaml.")
@click.option("--workflow/--no-workflow", default=None, help="Write a GitHub Actions workflow.")
@click.option("--baseline/--no-baseline", default=None, help="Waive all current findings, so that only new ones fail.")
@click.option(
    "--source",
    metavar="URL",
    help="The git repository or wheel from which the workflow installs skillstd.  [default: this installation's URL]",
)
def init(hook: bool | None, workflow: bool | None, baseline: bool | None, source: str | None) -> None:
    """Set up skillstd in the current repository.

    Writes skillstd.toml, and optionally a pre-commit hook, a GitHub Actions workflow and a baseline. In a terminal, it
    asks about each one that no option decides. Without a terminal, it skips those. No file is overwritten.
    """
    if source and workflow is False:
        raise UsageError(Message("--source cannot be combined with --no-workflow."))
    detection = detect_repository(Options(workers=None))
    print_detection(detection)
    try:
        hook = _resolve_choice(hook, detection.in_git and not detection.has_hook, Message("Add a pre-commit hook?"))
        needs_workflow = detection.in_git and not detection.workflow_path
        workflow = bool(source) or _resolve_choice(workflow, needs_workflow, Message("Add a GitHub Actions workflow?"))
        if workflow and needs_workflow and _is_interactive() and not (source or find_installation_source()):
            question = Message("HTTPS URL of skillstd's git repository or wheel (empty to skip the workflow)")
            source = click.prompt(question, default="", show_default=False).strip()
            workflow = bool(source)
        baseline = _resolve_choice(baseline, not detection.has_baseline, Message("Waive the current findings?"))
    except click.Abort:
        raise KeyboardInterrupt from None
    result = set_up_repository(detection, hook=hook, workflow=workflow, baseline=baseline, source=source)
    print_setup(detection, result, hook, workflow)
