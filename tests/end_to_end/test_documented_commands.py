"""The command line accepts each documented command. The commands are parsed, not run."""

import re
import shlex

import click
import pytest
from helpers import ROOT
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from skill_standardization.cli import skillstd
from skill_standardization.rules.registry import list_builtin_checks

FILE_PATTERNS = (
    "README.md",
    "docs/*.md",
    "skills/skill-standardization/**/*.md",
    "action.yml",
    ".pre-commit-hooks.yaml",
)
FILES = [path.relative_to(ROOT).as_posix() for pattern in FILE_PATTERNS for path in sorted(ROOT.glob(pattern))]

# Matches `skillstd` only in command position: not in sample output, a comment or another program's arguments.
COMMAND = re.compile(
    r"""(?mx) (?: ^ | [;&|(] | \b(?:run|entry|script): | \b(?:uvx|uv\ run|pipx\ run|exec|then|do|if)\ [^\n#]*? )
    [ \t]* (?:[-$]\ )? ["']? (?:[^\s;&|(]*/)? skillstd ["']? (?=[ \t]|$) (?P<rest>.*)"""
)
# A value that contains a shell variable cannot be validated.
VARIABLE = re.compile(r"\$")
ID = re.compile(r"\bR-\d+(?:/[a-z][a-z0-9-]*)?")


def iter_commands(code):
    """Yield the arguments of each `skillstd` command in `code`."""
    code = re.sub(r"\$\{\{.*?\}\}", "$VALUE", code.replace("\\\n", " "))
    while match := COMMAND.search(code):
        rest = re.match(r"""(?:"[^"]*"|'[^']*'|<[\w-]+>|(?!\s#|\s\d>)[^;&|<>)"'])*""", match["rest"])[0]
        yield shlex.split(re.sub(r"\[([A-Z]+|--[^]]+)\](?:\.\.\.)?", expand_optional, rest))
        code = code[match.start("rest") + len(rest) :]


def expand_optional(match):
    """Expand `[--flag]` in a synopsis to `--flag`, which must exist, and `[RUN]` to nothing."""
    return match[1] if match[1].startswith("--") else ""


def iter_markdown_code(text):
    """Yield each code block and code span of `text`, and whether it is a span."""
    for token in MarkdownIt().enable("table").parse(text):
        if token.type in ("fence", "code_block"):
            yield token.content, False
        yield from ((child.content, True) for child in token.children or () if child.type == "code_inline")


def iter_yaml_code(node):
    if isinstance(node, list):
        for item in node:
            yield from iter_yaml_code(item)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in ("run", "entry") and isinstance(value, str):
                yield " ".join([value, *map(shlex.quote, node.get("args", []))]), False
            else:
                yield from iter_markdown_code(value) if key == "description" else iter_yaml_code(value)


def list_documented_commands(name):
    text = (ROOT / name).read_text(encoding="utf-8")
    snippets = iter_markdown_code(text) if name.endswith(".md") else iter_yaml_code(YAML(typ="safe").load(text))
    return [(arguments, is_span) for code, is_span in snippets for arguments in iter_commands(code)]


def find_usage_error(arguments, is_span):
    """Return the usage error for `arguments`, or None if the command line accepts them."""
    if is_span and not arguments:
        return None
    try:
        if not arguments or arguments[0].startswith("-"):
            skillstd.make_context("skillstd", list(arguments))
        context = click.Context(skillstd, **skillstd.context_settings)
        name, command, rest = skillstd.resolve_command(context, list(arguments))
        if rest or not is_span:
            command.make_context(name, rest, parent=context)
    except click.exceptions.Exit:  # --help and --version
        pass
    except click.ClickException as error:
        message = error.format_message()
        is_value = type(error) is click.BadParameter
        return None if is_value and VARIABLE.search(message) else message
    return None


@pytest.mark.parametrize("name", FILES)
def test_documented_commands_are_accepted(name):
    errors = {
        shlex.join(arguments): find_usage_error(arguments, is_span)
        for arguments, is_span in list_documented_commands(name)
    }
    assert {command: reason for command, reason in errors.items() if reason} == {}


@pytest.mark.parametrize("name", FILES)
def test_documented_check_ids_exist(name):
    builtin_ids = {id for check in list_builtin_checks() for id in (check.id, check.rule)}
    assert set(ID.findall((ROOT / name).read_text(encoding="utf-8"))) - builtin_ids == set()


@pytest.mark.parametrize(
    "name", [name for name in FILES if name.endswith(("README.md", "SKILL.md", "auditing.md", ".yml", ".yaml"))]
)
def test_the_extractor_finds_commands_in_the_main_documents(name):
    assert any(arguments for arguments, _ in list_documented_commands(name))


@pytest.mark.parametrize(
    ("markdown", "accepted"),
    [
        ("`skillstd inspect`, `skillstd undo [RUN]`, `skillstd --version`", [True, True, True]),
        ("`skillstd polish`, `skillstd audit --loud`, `skillstd fix [--loud]`", [False, False, False]),
        ("`skillstd.toml`, `[tool.skillstd]`, `pip install skillstd`", []),
        ("```\nskillstd inspect\n```", [False]),
        ("```\n$ skillstd audit \\\n  --format poem\n```", [False]),
        ("```\n.venv/bin/skillstd fix && skillstd undo --all\n```", [True, False]),
        ("```\nuvx --from . skillstd rules > rules.txt  # --all\n```", [True]),
        ("```\n- run: skillstd audit --format ${{ inputs.format }}\n```", [True]),
    ],
)
def test_invalid_commands_are_detected(markdown, accepted):
    errors = [
        find_usage_error(arguments, is_span)
        for code, is_span in iter_markdown_code(markdown)
        for arguments in iter_commands(code)
    ]
    assert [reason is None for reason in errors] == accepted
