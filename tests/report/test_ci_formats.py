"""The SARIF, GitHub, GitLab and Markdown formats."""

import json
import re
from urllib.parse import unquote

import pytest
from helpers import BROKEN_LINK, LINK_CHECK
from markdown_it import MarkdownIt

from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.results import NotChecked, Report, UnusedWaiver
from skill_standardization.report import render

FORMATS = ["sarif", "github", "gitlab", "markdown"]


def make_finding(number=0, severity=Severity.ERROR, **fields):
    defaults = {"id": f"{number:08x}", "rule": "R-00", "check": "R-00/new", "severity": severity, "skill": "rye"}
    defaults |= {"path": "rye/SKILL.md", "message": f"Loaf {number}.", "guidance": "Knead it.", "fix": "manual"}
    defaults |= {"cause_id": f"{number:08x}"}
    return Finding(**dict.fromkeys(Finding._fields) | defaults | {"edits": ()} | fields)


def make_report(*findings, **fields):
    return Report([], list(findings), [], [], 0)._replace(**fields)


def get_sarif_run(workspace):
    document = workspace.run("audit", "--format", "sarif").json
    assert document["version"] == "2.1.0"
    [run] = document["runs"]
    return run


@pytest.fixture
def mixed_findings(workspace):
    """Write skills with a file-level warning, an error, a note and an unchecked directory. Return the findings."""
    workspace.write_severities({LINK_CHECK: "error", "R-22/junk-file": "warning"})
    workspace.write_skill("oat")
    workspace.write("oat/old.bak", "old")
    workspace.write_skill("rye", BROKEN_LINK)
    workspace.write_skill("spelt", fields="oven: hot\n")
    workspace.write_skill("node_modules/wheat")
    return workspace.audit()["findings"]


def test_sarif_has_locations_rules_and_notifications(workspace, mixed_findings):
    run = get_sarif_run(workspace)
    error, warning = run["results"]
    assert run["columnKind"] == "unicodeCodePoints"
    assert (error["level"], error["partialFingerprints"]) == ("error", {"skillstd/v1": mixed_findings[1]["id"]})
    assert error["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "rye/SKILL.md"},
        "region": {"startLine": 6, "startColumn": 17, "endLine": 6, "endColumn": 27},
    }
    assert warning["locations"][0]["physicalLocation"]["region"] == {"startLine": 1}
    for result in run["results"]:
        rule = run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == result["ruleId"]
        assert rule["help"]["text"].startswith(rule["shortDescription"]["text"])
    notification, _scope = run["invocations"][0]["toolExecutionNotifications"]
    assert notification["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "node_modules"}


def test_a_sarif_fix_equals_the_fixers_edit(workspace):
    path = workspace.write_skill(body="🍞 请看 [the guide](Guide.md).\n")
    workspace.write("bread-plan/guide.md", "# Guide\n")
    [fix] = [fix for result in get_sarif_run(workspace)["results"] for fix in result.get("fixes", ())]
    [edit] = fix["artifactChanges"][0]["replacements"]
    region, lines = edit["deletedRegion"], path.read_text("utf-8").split("\n")
    line = list(lines[region["startLine"] - 1])
    line[region["startColumn"] - 1 : region["endColumn"] - 1] = edit["insertedContent"]["text"]
    workspace.run("fix")
    assert "".join(line) == path.read_text("utf-8").split("\n")[5] == "🍞 请看 [the guide](guide.md)."


def test_sarif_escapes_text_and_has_help_for_any_check():
    unusual = make_finding(path="a:b #%/é\udcff.md", message="{0} [a](1)")
    failure = NotChecked("rye", "raised")
    [run] = json.loads(render(make_report(unusual, not_checked=[failure], failures=[failure]), "sarif"))["runs"]
    [result], [invocation] = run["results"], run["invocations"]
    assert result["message"] == {"text": "{{0}} [a] (1) Knead it."}
    assert result["locations"][0]["physicalLocation"]["artifactLocation"] == {"uri": "a%3Ab%20%23%25/%C3%A9%FF.md"}
    assert run["tool"]["driver"]["rules"][0]["help"] == {"text": "Knead it."}
    assert (invocation["executionSuccessful"], invocation["toolExecutionNotifications"][0]["level"]) == (False, "error")


def test_sarif_keeps_the_highest_severities_within_the_limit():
    findings = [make_finding(number, Severity.WARNING) for number in range(25_001)]
    [run] = json.loads(render(make_report(*findings, make_finding(25_001)), "sarif"))["runs"]
    assert (len(run["results"]), run["results"][0]["level"]) == (25_000, "error")
    assert (
        "Omitted 2 findings of the lowest severity"
        in run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]
    )


def test_github_prints_one_annotation_per_finding(workspace, mixed_findings):
    error, warning, note, skipped, *_ = workspace.run("audit", "--format", "github", "--notes").out.splitlines()
    assert error.startswith(f"::error title={LINK_CHECK},file=rye/SKILL.md,line=6,endLine=6,col=17,endColumn=26::rye/")
    assert warning.startswith(f"::warning title={mixed_findings[0]['check']},file=oat/old.bak::")
    assert note.startswith("::notice title=R-01/unknown-field,")
    assert skipped.startswith("Not checked: node_modules")


def test_github_escapes_and_truncates_text():
    unusual = make_finding(path="a,line=9::%0A", message="\n::stop-commands::x ##[error]%0A" + "y" * 5000)
    unusual = unusual._replace(line=1, column=2, end_line=3, end_column=4)
    out = render(make_report(unusual, not_checked=[NotChecked("\n::error::a", "##[error]b")]), "github")
    [annotation] = [line for line in out.splitlines() if line.lstrip().startswith("::")]
    _, head, message = annotation.split("::", 2)
    assert head == "error title=R-00/new,file=a%2Cline=9%3A%3A%250A,line=1,endLine=3"
    assert (len(unquote(message)), unquote(message).count("%0A")) == (4096, 2)
    assert "##[" not in out


def test_gitlab_has_fingerprints_severities_and_locations(workspace, mixed_findings):
    warning, error = workspace.run("audit", "--format", "gitlab").json
    assert mixed_findings[1]["message"] in error.pop("description")
    location = {"path": "rye/SKILL.md", "lines": {"begin": 6}}
    assert error == {
        "check_name": LINK_CHECK,
        "fingerprint": mixed_findings[1]["id"],
        "severity": "major",
        "location": location,
    }
    assert (warning["severity"], warning["location"]["lines"]) == ("minor", {"begin": 1})


def test_a_clean_audit_has_no_results_in_any_ci_format(workspace):
    workspace.write_skill()
    assert get_sarif_run(workspace)["results"] == workspace.run("audit", "--format", "gitlab").json == []
    assert "::" not in workspace.run("audit", "--format", "github").out
    assert workspace.run("audit", "--format", "markdown").out.startswith("## Skill audit: passed\n")


@pytest.mark.parametrize("format", FORMATS)
def test_notes_are_included_on_request_with_their_lapsed_reason(format):
    report = make_report(make_finding(severity=Severity.NOTE, lapsed_reason="made at build time"))
    assert "Loaf" not in render(report, format)
    assert "made at build time" in render(report, format, notes=True)


def test_markdown_puts_errors_first_and_groups_causes(workspace, mixed_findings):
    for number in range(5):
        workspace.write_skill(f"loaf-{number}", BROKEN_LINK)
    out = workspace.run("audit", "--format", "markdown").out
    assert re.findall(r"(?m)^#+ (.*)", out) == ["Skill audit: failed", "Findings", "Not checked"]
    assert re.findall(r"\*\*(\w+)", out) == ["error", "warning"]
    assert "6 findings in 6 skills" in out


@pytest.mark.parametrize(
    "text",
    [
        *("<img src=x>", "<!-- a", "[a](b) ![a](b)", "*a* __b__ ~~c~~ $d$", "&#64;a", "a\n# b", "1. a", "a | b", "a\\"),
        *("@baker", "#12", "GH-12", "https://example.com", "www.example.com", "a@example.com", ":bread:", "##[error]"),
    ],
)
@pytest.mark.parametrize("template", ["{}", "`{}`", "`a`{}`b`", "` {}", "``{}`", "\\`{}`", "`a` ``` {} ``` `"])
def test_markdown_escapes_text_from_a_skill(text, template):
    def parse_report(text):
        unusual = make_finding(path=text, message=text, guidance=text, lapsed_reason=text)
        lists = {"not_checked": [NotChecked(text, text)], "unused_waivers": [UnusedWaiver(text, None, text, text)]}
        blocks = (
            MarkdownIt().enable(["table", "strikethrough"]).parse(render(make_report(unusual, **lists), "markdown"))
        )
        return [token for block in blocks for token in block.children or [block] if token.type != "code_inline"]

    unusual, ordinary = parse_report(template.format(text)), parse_report("a")
    assert [t.type for t in unusual if t.type != "text"] == [t.type for t in ordinary if t.type != "text"]
    assert not re.search(r"[@#<&$/\\`]|\w\.\w|:\w|-\d", " ".join(token.content for token in unusual))


def test_markdown_fits_the_comment_size_limit():
    findings = [make_finding(n, Severity.WARNING, message=f"{n} " + "面包 " * 40) for n in range(2000)]
    skipped = [NotChecked("面" * 50, str(n)) for n in range(500)]
    unused = [UnusedWaiver("面" * 50, n + 1, LINK_CHECK, None) for n in range(500)]
    out = render(make_report(*findings, make_finding(2000), not_checked=skipped, unused_waivers=unused), "markdown")
    assert 55_000 < len(out.encode()) < 65_000
    assert "Loaf 2000." not in out  # every cause is reduced to its count before any is omitted
    for section, total in zip(out.split("### ")[1:], (2001, 500, 500), strict=True):
        omitted_count = re.search(r"Omitted to fit the size limit: ([\d,]+)", section)[1]
        assert section.count("\n- ") + int(omitted_count.replace(",", "")) == total


def test_markdown_drops_examples_before_causes():
    findings = [make_finding(number, path="面" * 100) for number in range(200)]
    out = render(make_report(*findings), "markdown")
    assert len(out.encode()) < 65_000
    assert all(f"Loaf {number}." in out for number in range(200))
    assert 0 < out.count("面" * 100) < 200
