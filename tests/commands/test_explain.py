"""The `explain` command, for each kind of id."""

import json
import re
from importlib.resources import files

import jsonschema
import pytest
from helpers import BROKEN_LINK, LINK_CHECK, ROOT, TOKEN
from referencing import Registry, Resource


def load_schema(name):
    return json.loads((files("skill_standardization.data") / "schemas" / name).read_bytes())


def run_explain(workspace, *arguments):
    """Return the JSON explanation, after validating it against its schema."""
    result = workspace.run("explain", *arguments, "--format", "json")
    assert result.code == 0, result.err
    registry = Registry().with_resource("report.schema.json", Resource.from_contents(load_schema("report.schema.json")))
    jsonschema.validate(result.json, load_schema("explanation.schema.json"), registry=registry)
    return result.json


@pytest.mark.parametrize(("id", "kind"), [(LINK_CHECK, "check"), ("R-23", "rule"), ("L4", "layer")])
def test_json_explains_a_check_rule_or_layer(workspace, id, kind):
    explanation = run_explain(workspace, id)
    checks = {check["check"]: check for check in explanation["checks"]}
    assert (explanation["kind"], explanation["findings"], len(checks) == 1) == (kind, [], kind == "check")
    assert checks[LINK_CHECK]["explanation"].startswith(checks[LINK_CHECK]["title"])


def test_a_finding_id_is_explained_with_its_check_and_cause(workspace):
    workspace.write_skill("oat", BROKEN_LINK)
    workspace.write_skill("rye", BROKEN_LINK)
    report = workspace.audit()
    finding = report["findings"][1]
    explanation = run_explain(workspace, f"[{finding['id'].upper()}]")
    assert (explanation["kind"], explanation["findings"]) == ("finding", [finding])
    assert (explanation["cause"], explanation["checks"][0]["check"]) == (report["causes"][0], LINK_CHECK)
    out = workspace.run("explain", finding["id"]).out
    assert out.startswith("rye/SKILL.md:6:17: warning")
    assert workspace.run("explain", LINK_CHECK).out in out


def test_a_cause_id_lists_each_finding(workspace):
    for number in range(6):
        workspace.write_skill(f"loaf-{number}", BROKEN_LINK)
    report = workspace.audit()
    [cause] = report["causes"]
    assert run_explain(workspace, cause["id"])["findings"] == report["findings"]
    out = workspace.run("explain", cause["id"]).out
    assert re.findall(r"\[([0-9a-f]{12})]", out) == [finding["id"] for finding in report["findings"]]


def test_a_finding_is_found_only_with_the_paths_and_options_of_its_audit(workspace):
    workspace.write_skill("oat")
    workspace.write_skill("rye")
    arguments = "rye", "--profile", "contract", "--select", "R-01"
    id = workspace.audit(*arguments)["findings"][0]["id"]
    assert run_explain(workspace, id, *arguments)["id"] == id
    result = workspace.run("explain", id, "oat")
    assert (result.code, "same paths and options" in result.err) == (2, True)


def test_a_waived_secret_is_explained_and_masked(workspace):
    workspace.write_skill(body=f"Use {TOKEN}.\n")
    [finding] = workspace.audit()["findings"]
    workspace.run("waive", finding["id"], "--category", "accepted", "--reason", "Revoked.")
    assert workspace.audit()["findings"] == []
    assert run_explain(workspace, finding["id"])["findings"] == [finding]
    assert TOKEN not in workspace.run("explain", finding["id"]).out


def test_the_ids_of_a_refactor_brief_are_explained(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    briefs = workspace.run("refactor", "rye", "--profile", "portable", "--format", "json").json["briefs"]
    checks_by_id = {finding["id"]: finding["check"] for brief in briefs for finding in brief["findings"]}
    assert "refactor/version" in checks_by_id.values()
    assert {id: run_explain(workspace, id)["checks"][0]["check"] for id in checks_by_id} == checks_by_id


def test_each_id_outside_the_registry_is_explained(workspace):
    sources = (path.read_text("utf-8") for path in (ROOT / "skill_standardization").rglob("*.py"))
    ids = {id for source in sources for id in re.findall(r'"((?:refactor|skillstd)/[a-z-]+)"', source)}
    assert {"refactor/version", "skillstd/scope"} < ids
    for id in ids:
        assert run_explain(workspace, id)["kind"] == "check"
        assert workspace.run("explain", id).out.startswith(f"{id}: ")
