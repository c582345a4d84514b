"""Print what `init` detected and wrote, and the commands to run next."""

import shutil

from skill_standardization.commands.init.setup import Detection, SetupResult
from skill_standardization.core.messages import Message, format_list, join_messages, pluralize
from skill_standardization.report.common import format_finding_count, format_skill_count, quote_shell_word
from skill_standardization.report.output import print_message


def print_detection(detection: Detection) -> None:
    skills = format_skill_count(detection.skill_count)
    manifests = pluralize("{count:,} manifest", "{count:,} manifests", detection.manifest_count)
    print_message(Message("Found {skills} and {manifests}.", skills=skills, manifests=manifests))
    if detection.hosts:
        print_message(Message("Detected hosts: {hosts}.", hosts=format_list(detection.hosts)))


def print_setup(detection: Detection, result: SetupResult, hook: bool, workflow: bool) -> None:
    for change in result.changes:
        is_new = change.before is None
        print_message(
            Message("Created {path}.", path=change.path)
            if is_new
            else Message("Added the hook to {path}.", path=change.path)
        )
    for path in result.unchanged_paths:
        print_message(Message("Left {path} unchanged.", path=path))
    if result.waived_count:
        findings = format_finding_count(result.waived_count)
        print_message(
            Message("The baseline waives {findings}; `skillstd audit --no-waivers` lists them.", findings=findings)
        )
    if hook and not shutil.which("skillstd"):
        print_message(Message("The hook runs `skillstd`, which is not on PATH; add its directory to PATH."))
    if hook and not shutil.which("pre-commit"):
        print_message(Message("The hook requires pre-commit; install it with `pip install pre-commit`."))
    if workflow and detection.project.config.values.get("plugins"):
        print_message(Message("Add the configured plugins to the `pip install` step of the workflow."))
    commands = ["pre-commit install"] if hook else []
    if result.changes and detection.in_git:
        commands.append(" ".join(["git add", *(quote_shell_word(change.path) for change in result.changes)]))
    commands.append("skillstd audit" if detection.skill_count else "skillstd new --help")
    print_message(join_messages([Message("Run next:"), *commands], "\n  "))
    if detection.in_git and not (hook or workflow or detection.has_hook or detection.workflow_path):
        print_message(Message("To gate commits and pull requests, run `skillstd init` with --hook or --workflow."))
