"""The causes, edits and fixes in the JSON report, and the encoding of JSON output."""

import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import pytest
from helpers import BROKEN_LINK, HIDDEN_TAGS, LINK_CHECK, TOKEN, build_skill_text

from skill_standardization.report.formats.json import dump_json

SCHEMA = json.loads((files("skill_standardization.data") / "schemas/report.schema.json").read_bytes())
WRONG_CASE_LINK = "See [the guide](Guide.md).\n"


def apply_edits(edits):
    """Apply `edits` as docs/formats.md specifies."""
    for edit in edits:
        path = Path(edit["path"])
        lines = path.read_bytes().decode().split("\n")
        head, tail = lines[: edit["line"] - 1], "\n".join(lines[edit["line"] - 1 :])
        assert tail.removeprefix("\ufeff").startswith(edit["old_text"].removeprefix("\ufeff"), edit["column"] - 1)
        path.write_bytes("\n".join([*head, tail.replace(edit["old_text"], edit["new_text"], 1)]).encode())


def write_fixable_skill(workspace, body=WRONG_CASE_LINK):
    workspace.write("bread-plan/guide.md", "# Guide\n")
    return workspace.write_skill(body=body)


def test_causes_group_every_finding(workspace):
    workspace.write_skill("oat", BROKEN_LINK + "See [more](absent.md).\n")
    workspace.write_skill("rye", BROKEN_LINK, name="spelt")
    report = workspace.audit()
    jsonschema.validate(report, SCHEMA)
    links, mismatch = report["causes"]
    assert (links["check"], links["count"], links["skill_count"], links["fix"]) == (LINK_CHECK, 3, 2, "manual")
    assert (mismatch["check"], mismatch["count"], mismatch["fix"]) == ("R-05/mismatch", 1, "unsafe")
    assert {(finding["check"], finding["cause"]) for finding in report["findings"]} == {
        (cause["check"], cause["id"]) for cause in report["causes"]
    }


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize(
    "text",
    [
        build_skill_text(body="🍞 请看 Guide.md [一](Guide.md) [二](Guide.md)\n"),
        build_skill_text(name="oat"),
        build_skill_text(description="Plans loaves: use when the user bakes."),
        "\ufeff" + build_skill_text(),
        "\n\n" + build_skill_text(),
    ],
    ids=["repeated-text", "name", "quotation", "byte-order-mark", "leading-lines"],
)
def test_edits_produce_the_same_bytes_as_fix(workspace, monkeypatch, text, newline):
    path = write_fixable_skill(workspace)
    original = text.replace("\n", newline).encode()
    path.write_bytes(original)
    workspace.commit()
    monkeypatch.chdir(path.parent)  # the paths of edits are relative to the working directory
    findings = workspace.audit()["findings"]
    assert workspace.audit()["findings"] == findings  # from the cache
    for finding in reversed(findings):
        apply_edits(finding["edits"])
    edited = path.read_bytes()
    path.write_bytes(original)
    workspace.run("fix", "--unsafe")
    assert edited == path.read_bytes() != original


@pytest.mark.parametrize("text", [f"{TOKEN}\n", 'DB_PASSWORD="Pn4rWq81zLc7" '], ids=["in-file", "on-line"])
def test_edits_are_omitted_near_a_secret(workspace, text):
    write_fixable_skill(workspace, text + WRONG_CASE_LINK)
    [finding] = [finding for finding in workspace.audit()["findings"] if finding["rule"] == "R-23"]
    assert (finding["fix"], finding["edits"]) == ("safe", [])
    result = workspace.run("fix", "--diff", "--format", "json")
    assert (result.json["fixes"]["patch"], result.json["fixes"]["omitted_paths"]) == ("", ["bread-plan/SKILL.md"])
    assert text.strip() not in result.out.replace('\\"', '"')


def test_fix_lists_applied_and_refused_fixes(workspace):
    write_fixable_skill(workspace)
    workspace.write_skill("one/rye", name="oat")
    workspace.write_skill("two/rye")
    ids = {finding["rule"]: finding["id"] for finding in workspace.audit()["findings"]}
    report = workspace.run("fix", "--unsafe", "--format", "json").json
    jsonschema.validate(report, SCHEMA)
    [applied], [refused] = report["fixes"]["applied"], report["fixes"]["refused"]
    assert (applied["id"], refused["id"], refused["edits"]) == (ids["R-23"], ids["R-05"], [])
    assert "already has that name" in refused["reason"]
    assert [(finding["id"], finding["edits"]) for finding in report["findings"]] == [(ids["R-05"], [])]
    assert "patch" not in report["fixes"]


def test_fix_with_diff_is_json_and_writes_nothing(workspace):
    write_fixable_skill(workspace, "请看 " + WRONG_CASE_LINK)
    before = workspace.snapshot()
    result = workspace.run("fix", "--diff", "--format", "json")
    jsonschema.validate(result.json, SCHEMA)
    assert (result.code, workspace.snapshot()) == (1, before)
    assert result.json["fixes"]["patch"] == workspace.run("fix", "--diff").out != ""
    assert result.json["fixes"]["applied"] == result.json["findings"] != []


@pytest.mark.parametrize("character", [*"\x1b\x7f\x9b\xad\u200b\u202e\u2028\ufeff\udcff", HIDDEN_TAGS], ids=ascii)
def test_only_invisible_characters_are_escaped(character):
    document = {"path": f"面包🍞é{character}.md"}
    text = dump_json(document)
    assert ("面包🍞é\\u" in text, character in text) == (True, False)
    assert json.loads(text.encode()) == document


@pytest.mark.parametrize(
    "arguments",
    [["audit"], ["fix", "--diff"], ["inspect", "面包"], ["refactor", "面包", "--profile", "portable"]],
    ids=lambda arguments: arguments[0],
)
def test_json_is_utf8_under_a_legacy_code_page(workspace, arguments):
    workspace.write_skill("面包", BROKEN_LINK)
    command = [sys.executable, "-m", "skill_standardization", *arguments, "--format", "json"]
    process = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "面包".encode() in process.stdout
    assert json.loads(process.stdout)["schema_version"] == 1
