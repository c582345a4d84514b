"""House rules and `extend-select`, through the commands."""

import json

import pytest
from helpers import build_skill_text

from skill_standardization.engine import workers
from skill_standardization.lsp.session import audit_containing_skill

SCHEMA_RULE = 'schema = "schema.json"'
OWNER_RULE = 'field = "metadata.owner"'


def write_rule(workspace, rule, schema=None):
    workspace.write("skillstd.toml", f'[[house-rules]]\nid = "team"\n{rule}\n')
    if schema is not None:
        workspace.write("schema.json", json.dumps(schema))


def list_lines(workspace, *arguments):
    return [finding["line"] for finding in workspace.audit("--select", "HOUSE", *arguments)["findings"]]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("rule", "fields", "body", "expected_lines"),
    [
        (OWNER_RULE, "", "", [1]),
        (OWNER_RULE, "metadata:\n  owner:\n", "", [5]),
        (OWNER_RULE, "metadata:\n  owner: ops\n", "", []),
        ('field = "tags"\none-of = ["a", true]', "tags:\n- a\n- b\n- True\n", "", [6]),
        ('field = "tag"\nmatches = "^(a+)+$"', f"tag: {'a' * 99}!\n", "", [4]),
        ('heading = "When to use"', "", "## When To Use\n", []),
        ('heading = "When to use"', "", "# Title\n```\n# When to use\n```\n", [6]),
        ('file = "evals.json"', "", "", [1]),
        ('file = "SKILL.md"', "", "", []),
        ("forbid = '(?m)\\u8d4b能$'", "", "`赋能`\n\n文字赋能\n", [8]),
    ],
)
def test_rule_reports_exact_line(workspace, rule, fields, body, expected_lines, newline):
    write_rule(workspace, rule)
    workspace.write("bread-plan/SKILL.md", build_skill_text(body=body, fields=fields).replace("\n", newline))
    assert list_lines(workspace) == expected_lines


def test_schema_patterns_do_not_backtrack(workspace):
    pattern, text = "^(a+)+$", "a" * 99 + "!"
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"name": {}, "description": {}, "tag": {"pattern": pattern}, "child": {"$ref": "#"}},
        "patternProperties": {pattern: {}},
        "additionalProperties": False,
    }
    write_rule(workspace, SCHEMA_RULE, schema)
    workspace.write_skill(fields=f"child:\n  tag: {text}\n  {text}: 1\n  aaa: 1\n")
    assert list_lines(workspace) == [5, 6]


@pytest.mark.parametrize(
    ("rule", "schema", "expected_text"),
    [
        ("", None, "exactly one"),
        ('feild = "a"', None, "Did you mean `field`"),
        ('file = "a"\nmatches = "a"', None, "require `field`"),
        ('file = "../a"', None, "inside the skill"),
        ('file = "a"\npaths = ["./a"]', None, "separator"),
        ('file = "a"\n[[house-rules]]\nid = "team"\nfile = "b"', None, "same `id`"),
        ('forbid = "(?=a)"', None, "RE2"),
        ('forbid = "a*"', None, "empty string"),
        ('schema = "../schema.json"', None, "inside the project"),
        (SCHEMA_RULE, None, "schema.json"),
        (SCHEMA_RULE, {"type": "text"}, "invalid"),
        (SCHEMA_RULE, {"$ref": "other.json"}, "not in the schema file"),
        (SCHEMA_RULE, {"$ref": "#"}, "cycle"),
    ],
)
def test_invalid_entry_is_named(workspace, rule, schema, expected_text):
    write_rule(workspace, rule, schema)
    workspace.write_skill()
    result = workspace.run("audit")
    assert result.code == 2
    assert "house rule `team`" in result.err and expected_text in result.err


def test_schema_symlink_cannot_leave_project(workspace):
    write_rule(workspace, SCHEMA_RULE)
    workspace.write_skill()
    (workspace.root / "schema.json").symlink_to(workspace.write("../outside.json", "{}"))
    assert workspace.run("audit").code == 2


def test_changed_rule_or_schema_invalidates_cache(workspace):
    workspace.write_skill()
    for rule, schema, expected_lines in [
        (SCHEMA_RULE, {}, []),
        (SCHEMA_RULE, {"required": ["owner"]}, [1]),
        ('field = "name"', None, []),
    ]:
        write_rule(workspace, rule, schema)
        assert list_lines(workspace) == list_lines(workspace) == expected_lines


def test_paths_and_severity_apply_in_spawned_workers(workspace, monkeypatch):
    monkeypatch.setattr(workers, "START_METHOD", "spawn")
    write_rule(workspace, f'{SCHEMA_RULE}\npaths = ["one/"]\nseverity = "error"', {"required": ["owner"]})
    workspace.write_skill("one")
    workspace.write_skill("two")
    [finding] = workspace.audit("--select", "HOUSE", "--workers", "2")["findings"]
    assert (finding["path"], finding["severity"]) == ("one/SKILL.md", "error")


def test_rule_is_listed_explained_and_waived(workspace):
    write_rule(workspace, f'{OWNER_RULE}\nmessage = "Name the team."')
    workspace.write_skill()
    assert "HOUSE/team" in workspace.run("rules").out
    assert "Name the team." in workspace.run("explain", "HOUSE/team").out
    assert "is missing or empty" in workspace.run("audit", "--format", "sarif").out
    assert workspace.run("baseline").code == 0
    assert list_lines(workspace) == []
    assert list_lines(workspace, "--no-waivers") == [1]


def test_editor_session_checks_unsaved_text(workspace):
    write_rule(workspace, 'forbid = "leverage"')
    path = str(workspace.write_skill())
    audited = audit_containing_skill(path, {path: build_skill_text(body="We leverage it.\n")})
    assert "HOUSE/team" in [result.finding.check for result in audited.results]


def test_extend_select_adds_to_selection(workspace):
    workspace.write_skill(name="other")
    default_ids = set(workspace.list_all_check_ids())
    extended_ids = set(workspace.list_all_check_ids("--extend-select", "R-07"))
    assert default_ids < extended_ids
    workspace.write("skillstd.toml", 'extend-select = ["R-07"]\n')
    assert set(workspace.list_all_check_ids()) == extended_ids
    assert workspace.list_all_check_ids("--select", "R-05") == ["R-05/mismatch"]
    assert workspace.run("audit", "--extend-select", "R-99").code == 2


@pytest.mark.parametrize(
    ("number", "expected_lines"),
    [("0x1e", []), ("-3", []), ("1e3", []), ("0.7", [4]), (".inf", [4]), ("9" * 400, [4]), ("0x" + "f" * 5000, [4])],
    ids=lambda value: str(value)[:6],
)
def test_a_number_outside_the_range_of_json_is_no_number(workspace, number, expected_lines):
    write_rule(workspace, SCHEMA_RULE, {"properties": {"size": {"type": "number", "multipleOf": 0.5}}})
    workspace.write_skill(fields=f"size: {number}\n")
    assert list_lines(workspace) == expected_lines
