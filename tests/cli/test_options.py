"""Exit codes, usage errors and `--output`."""

import click
import pytest
from helpers import BROKEN_LINK

from skill_standardization.cli import skillstd
from skill_standardization.report import FORMATS


@pytest.mark.parametrize(
    ("parts", "codes"),
    [
        ({}, [0, 0, 0, 0]),
        ({"fields": "oven: hot\n"}, [1, 0, 0, 0]),
        ({"body": BROKEN_LINK}, [1, 1, 0, 0]),
        ({"fields": 'license: "MIT\n'}, [1, 1, 1, 0]),
    ],
    ids=["clean", "note", "warning", "error"],
)
def test_exit_codes_follow_fail_on(workspace, parts, codes):
    workspace.write_skill(**parts)
    assert [workspace.run("audit", "--fail-on", level).code for level in ("note", "warning", "error", "never")] == codes
    assert workspace.run("audit").code == codes[1]


@pytest.mark.parametrize(
    "arguments", [["bake"], ["audit", "--bake"], ["audit", "--format", "xml"], ["audit", "--output", "absent/out.txt"]]
)
def test_invalid_usage_exits_2(workspace, arguments):
    workspace.write_skill()
    result = workspace.run(*arguments)
    assert (result.code, result.out) == (2, "")
    assert arguments[-1] in result.err


@pytest.mark.parametrize("format", FORMATS)
def test_output_goes_to_the_file(workspace, format):
    workspace.write_skill(body="请看 " + BROKEN_LINK)
    expected = workspace.run("audit", "--format", format).out
    result = workspace.run("audit", "--format", format, "--output", "report.out")
    assert (result.code, result.out) == (1, "")
    assert (workspace.root / "report.out").read_bytes().decode() == expected


@pytest.mark.parametrize(
    ("arguments", "start"),
    [(["r.HTML"], "<!doctype"), (["r.json"], "{"), (["r.txt"], "audited"), (["r.json", "--format", "text"], "audited")],
)
def test_the_output_file_extension_selects_the_default_format(workspace, arguments, start):
    workspace.write_skill()
    workspace.run("audit", "--output", *arguments)
    assert (workspace.root / arguments[0]).read_text("utf-8").lower().startswith(start)


def test_a_dash_is_standard_output(workspace):
    workspace.write_skill()
    assert workspace.run("audit", "--output", "-").out.startswith("Audited 1 skill")
    assert not (workspace.root / "-").exists()


def test_help_shows_each_command_summary_in_full(workspace):
    summaries = workspace.run("--help").out.partition("Commands:")[2]
    assert ("  audit " in summaries, "..." in summaries) == (True, False)


@pytest.mark.parametrize("name", skillstd.list_commands(None))
def test_each_option_has_help_text(name):
    options = [
        parameter for parameter in skillstd.get_command(None, name).params if isinstance(parameter, click.Option)
    ]
    assert [option.name for option in options if not option.help] == []
