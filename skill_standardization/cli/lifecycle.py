"""The `new`, `bump` and `refactor` commands."""

import sys

import click

from skill_standardization.cli.options import config_option, format_option
from skill_standardization.commands.bump.categories import CATEGORIES
from skill_standardization.commands.bump.versions import LEVELS
from skill_standardization.commands.bump.workflow import BumpPlan, bump_version
from skill_standardization.commands.new import create_skill
from skill_standardization.commands.refactor.workflow import Refactor
from skill_standardization.config.options import Options
from skill_standardization.core.errors import RefusedError, SkillStdError
from skill_standardization.core.findings import Severity
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.results import Report
from skill_standardization.report import refactor as refactor_report
from skill_standardization.report.common import format_undo_command, quote_shell_word
from skill_standardization.report.output import (
    print_error,
    print_message,
    write_json,
    write_patch,
    write_report,
)
from skill_standardization.report.patch import render_patch

_PROFILES = click.Choice(["portable", "contract"])
_LANGUAGES = click.Choice(["en", "zh"])
_EXIT_CODES = {"blocked": 3, "waiting": 3, "stalled": 1, "done": 0, "aborted": 0}


@click.command()
@click.argument("name")
@click.option("--description", required=True, help="What the skill does, and when to use it.")
@click.option(
    "--profile",
    type=_PROFILES,
    default="portable",
    show_default=True,
    help="`portable` creates only SKILL.md. `contract` creates all files of skillstd's stricter standard.",
)
@click.option(
    "--language", type=_LANGUAGES, help="The language of the `contract` template.  [default: that of --description]"
)
@config_option
def new(name: str, description: str, profile: str, language: str | None, config: str | None) -> None:
    """Create a skill.

    NAME is the skill's name, or a path that ends with it, such as skills/tide-table.
    """
    paths, project_argument = create_skill(name, description, profile, language, Options(config=config))
    print_message(join_messages((Message("Created {path}", path=path) for path in paths), "\n"))
    if profile == "contract":
        path = quote_shell_word(name)
        print_message(Message("Replace the [TODO(author): ...] markers that `skillstd audit {name}` lists.", name=path))
    if project_argument:  # a plain `undo` would revert a run of another project
        print_message(Message("To undo, run {command}.", command=format_undo_command(project_argument)))


@click.command()
@click.argument("path")
@click.argument("level", type=click.Choice(LEVELS))
@click.option("--message", required=True, help="The text of the changelog entry.")
@click.option("--category", type=click.Choice(CATEGORIES), help="The kind of change, for the changelog entry.")
@click.option("--dry-run", is_flag=True, help="Print a patch instead of writing files.")
@config_option
def bump(path: str, level: str, message: str, category: str | None, dry_run: bool, config: str | None) -> None:
    """Increment a skill's version, and add a changelog entry.

    Updates each file that declares the version. From 1.2.3, major gives 2.0.0, minor 1.3.0 and patch 1.2.4. The skill
    at PATH must first pass an audit.
    """
    result = bump_version(path, level, message, category, Options(config=config), dry_run)
    if isinstance(result, Report):
        # With the threshold `warning`, the report would suggest --fail-on, which `bump` does not have.
        write_report(result._replace(fail_on=Severity.ERROR), "text", False, None)
        refusal = Message("Cannot bump the version: fix or waive the findings above first.")
        if result.failures:
            raise SkillStdError(refusal)
        hint = Message(
            "Baseline entries do not count: only a waiver with a reason does (`skillstd waive`)."
            " To fix the findings of a baseline, give `skillstd fix` the option --no-waivers."
        )
        raise RefusedError(join_messages([refusal, hint]))
    if dry_run:
        write_patch(render_patch(result.changes)[0], None)
        print_error(join_messages([_describe_bump(result, dry_run), *result.manifest_messages], "\n"))
    else:
        hint = Message("To undo, run {command}.", command=format_undo_command(result.project_argument))
        print_message(join_messages([_describe_bump(result, dry_run), *result.manifest_messages, hint], "\n"))


def _describe_bump(plan: BumpPlan, dry_run: bool) -> Message:
    old, new = plan.old_version, plan.new_version
    if old is None and dry_run:
        return Message("This would set the skill's first version, {new}.", new=new)
    if old is None:
        return Message("Set the skill's first version, {new}.", new=new)
    if dry_run:
        return Message("This would bump the version from {old} to {new}.", old=old, new=new)
    return Message("Bumped the version from {old} to {new}.", old=old, new=new)


@click.command()
@click.argument("path")
@click.option("--continue", "resume", is_flag=True, help="Audit again after your edits, and resume the refactor.")
@click.option("--abort", is_flag=True, help="Cancel the refactor, and restore the skill from its backup.")
@click.option("--bump", type=click.Choice(LEVELS), help="The version part to increment at the end.  [default: minor]")
@click.option(
    "--profile",
    type=_PROFILES,
    default="contract",
    show_default=True,
    help="The checks that the skill must pass. `contract` is skillstd's stricter standard. Ignored with --continue.",
)
@format_option
@config_option
def refactor(
    path: str, resume: bool, abort: bool, bump: str | None, profile: str, format: str, config: str | None
) -> int:
    """Restructure a skill, step by step, until it passes an audit.

    Backs up the skill at PATH, and applies all automatic fixes. If manual edits remain, it describes them and exits
    with code 3. Make those edits, then run it again with --continue.
    """
    if resume and abort:
        raise click.UsageError(Message("--continue and --abort are mutually exclusive."))
    workflow = Refactor(path, Options(config=config), refactor_report.render_brief_files)
    result = workflow.abort() if abort else workflow.resume(bump) if resume else workflow.start(profile, bump)
    status, exit_code = refactor_report.render_status(result), _EXIT_CODES[result.status]
    if format == "json":
        write_json(refactor_report.render_briefs_json(result))
    else:
        briefs = refactor_report.render_briefs_text(result) if result.briefs else None
        print_message(join_messages([briefs, status], "\n"))
    if format == "json" or (exit_code and not (sys.stdout.isatty() and sys.stderr.isatty())):
        print_error(status)  # some agents read only one of the two streams
    return exit_code
