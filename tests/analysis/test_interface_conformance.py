"""For generated scripts and command lines, the audit's verdict equals that of argparse, click and typer."""

import contextlib
import io
import random
import sys

import pytest

SCRIPT_COUNT, COMMAND_COUNT = 12, 25
NAMES = ["output", "outline", "level", "limit", "force", "quiet"]
SHORT_FLAGS = {"output": "-o", "level": "-l", "force": "-f", "quiet": "-q"}
VALUES = {"switch": [], "text": ["a"], "choice": ["rye"], "pair": ["a", "b"], "integer": ["1_000"]}
SETTINGS = {
    "argparse": {
        "switch": "action='store_true'",
        "text": "type=str",
        "choice": "choices=['rye', 'oat']",
        "pair": "nargs=2, type=parse_value",
        "integer": "type=int, choices=[1, 1000]",
    },
    "click": {
        "switch": "is_flag=True",
        "text": "type=str",
        "choice": "type=click.Choice(['rye', 'oat'])",
        "pair": "nargs=2",
    },
    "typer": {"switch": "bool", "text": "str", "choice": "Literal['rye', 'oat']"},
}
# With `nargs=2`, Python 3.14 accepts an option as a value. The audit reports that, since Python 3.11 rejects it.
VALUE_PARSER = """def parse_value(text):
    if text.startswith('-') and not text[1].isdigit():
        raise ValueError(text)
    return text"""


def generate_options(generator, library):
    """Return a (name, kind, is_required) tuple for each option."""
    kinds = {name: generator.choice(["switch", *SETTINGS[library]]) for name in generator.sample(NAMES, 4)}
    return [(name, kind, kind != "switch" and generator.random() < 0.2) for name, kind in kinds.items()]


def format_flags(name):
    return ", ".join(repr(flag) for flag in (f"--{name}", SHORT_FLAGS.get(name)) if flag)


def build_argparse_script(generator, options, positional_count, has_subcommand):
    lines = ["import argparse", f"root = parser = argparse.ArgumentParser(allow_abbrev={generator.random() < 0.7})"]
    if has_subcommand:
        lines[1] = "root = argparse.ArgumentParser()"
        lines.append("parser = root.add_subparsers(dest='command', required=True).add_parser('mix')")
    exclusive_names = [name for name, _, is_required in options if not is_required][: generator.choice([0, 2])]
    if exclusive_names:
        lines.append(f"group = parser.add_mutually_exclusive_group(required={generator.random() < 0.3})")
    for name, kind, is_required in options:
        owner = "group" if name in exclusive_names else "parser"
        lines.append(
            f"{owner}.add_argument({format_flags(name)}, {SETTINGS['argparse'][kind]}, required={is_required})"
        )
    lines += [f"parser.add_argument('path{index}')" for index in range(positional_count)]
    return "\n".join([VALUE_PARSER, *lines, "root.parse_args()\n"])


def build_click_script(generator, options, positional_count, has_subcommand):
    lines = [
        "import click",
        "@click.group()\ndef cli(): pass\n@cli.command()" if has_subcommand else "@click.command()",
    ]
    for name, kind, is_required in options:
        lines.append(f"@click.option({format_flags(name)}, {SETTINGS['click'][kind]}, required={is_required})")
    lines += [f"@click.argument('path{index}')" for index in range(positional_count)]
    if generator.random() < 0.3:
        lines.append(f"@click.argument('rest', {generator.choice(['nargs=-1', 'required=False'])})")
    return "\n".join([*lines, "def mix(**values): pass", "cli()\n" if has_subcommand else "mix()\n"])


def build_typer_script(generator, options, positional_count, has_subcommand):
    parameters = [f"path{index}: str" for index in range(positional_count)]
    for name, kind, is_required in options:
        default = "..." if is_required else "False" if kind == "switch" else "None"
        if kind == "switch" and generator.random() < 0.5:
            parameters.append(generator.choice([f"{name}=False", f"{name}=typer.Option(False, {format_flags(name)})"]))
        else:
            parameters.append(f"{name}: {SETTINGS['typer'][kind]} = typer.Option({default}, {format_flags(name)})")
    lines = ["import typer", "from typing import Literal", "app = typer.Typer(rich_markup_mode=None)"]
    lines += ["@app.command()\ndef bake(): pass"] * has_subcommand
    return "\n".join([*lines, "@app.command()", f"def mix({', '.join(parameters)}): pass", "app()\n"])


BUILDERS = {"argparse": build_argparse_script, "click": build_click_script, "typer": build_typer_script}


def generate_arguments(generator, options, positional_count, has_subcommand):
    """Return a command line for `options`, in which each part has a small probability of being invalid."""
    parts = [["file"] for _ in range(positional_count + generator.choice([0] * 10 + [-1, 1]))]
    for name, kind, is_required in options:
        if generator.random() > (0.95 if is_required else 0.4):
            continue
        flag, values = generator.choice([f"--{name}", SHORT_FLAGS.get(name, f"--{name}")]), VALUES[kind]
        variants = [[f"--{name[:3]}", *values], [f"--{name}s", *values], [f"--{name}=rye"], [flag, *values[1:]]]
        variants += [[flag, "-created", *values[1:]], [flag, "-5", *values[1:]], [flag, "corn", *values[1:]]]
        if name in SHORT_FLAGS and values and ("quiet", "switch", False) in options:
            variants += [[f"-q{SHORT_FLAGS[name][1]}", *values]] * 2
        parts.append(generator.choice(variants) if generator.random() < 0.3 else [flag, *values])
    generator.shuffle(parts)
    subcommand = [generator.choice(["mix"] * 15 + ["stir"])] * has_subcommand
    return subcommand + [word for part in parts for word in part] or ["-h"]


def is_rejected_by_library(script, arguments, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["bake.py", *arguments])
    with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
        try:
            exec(script, {"__name__": "__main__"})
        except SystemExit as error:
            return bool(error.code)
    return False


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("library", BUILDERS)
def test_verdict_equals_that_of_the_library(workspace, monkeypatch, library, seed):
    generator, commands = random.Random(seed), []
    for index in range(SCRIPT_COUNT):
        specification = generate_options(generator, library), generator.randrange(3), generator.random() < 0.4
        script = BUILDERS[library](generator, *specification)
        workspace.write(f"bread-plan/scripts/bake{index}.py", script)
        commands += [(index, script, generate_arguments(generator, *specification)) for _ in range(COMMAND_COUNT)]
    lines = [f"python scripts/bake{index}.py {' '.join(arguments)}\n" for index, _, arguments in commands]
    workspace.write("bread-plan/references/commands.md", f"```bash\n{''.join(lines)}```\n")
    workspace.write_skill(body="See [the commands](references/commands.md).\n")
    findings = [finding for finding in workspace.audit()["findings"] if finding["severity"] != "note"]
    reported_lines = {finding["line"] for finding in findings if finding["path"].endswith("commands.md")}

    verdicts = [is_rejected_by_library(script, arguments, monkeypatch) for _, script, arguments in commands]
    disagreements = [
        f"{arguments}: expected is_rejected={is_rejected} for\n{script}"
        for line, ((_, script, arguments), is_rejected) in enumerate(zip(commands, verdicts, strict=True), 2)
        if (line in reported_lines) != is_rejected
    ]
    assert not disagreements, "\n".join(disagreements[:2])
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85
