"""The text, concise and JSON formats, and escaping in every format."""

import json
import string
from importlib.resources import files

import jsonschema
import pytest
from helpers import BROKEN_LINK, LINK_CHECK

from skill_standardization.report import FORMATS

TOKEN = "gh" + "p_" + string.ascii_letters[::-1][:36]


def test_text_contains_location_message_source_and_guidance(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    [finding] = workspace.audit()["findings"]
    result = workspace.run("audit")
    assert (result.code, result.err) == (1, "")
    assert result.out.startswith(f"rye/SKILL.md:6:{finding['column']}\n")
    for part in (f"warning {LINK_CHECK}", finding["id"], finding["message"], finding["guidance"], f"6 | {BROKEN_LINK}"):
        assert part in result.out
    assert "1 skill (1 file, portable profile): 1 warning" in result.out


def test_concise_has_one_line_for_each_finding(workspace):
    workspace.write_skill("rye", BROKEN_LINK, name="oat")
    mismatch, link, summary, *_hints = workspace.run("audit", "--format", "concise").out.splitlines()
    assert mismatch.startswith("rye/SKILL.md:2:7: warning R-05/mismatch ")
    assert link.startswith("rye/SKILL.md:6:")
    assert "missing.md" in link
    assert "2 warnings" in summary


@pytest.mark.parametrize("format", ["text", "concise"])
def test_notes_are_counted_and_listed_on_request(workspace, format):
    workspace.write_skill(fields="oven: hot\n")
    workspace.write_skill("node_modules/oat")
    out = workspace.run("audit", "--format", format).out
    assert "1 note" in out
    assert "node_modules" in out.partition("Not checked")[2]
    assert "R-01/unknown-field" not in out
    for options in (["--notes"], ["--fail-on", "note"]):
        assert "R-01/unknown-field" in workspace.run("audit", "--format", format, *options).out


def test_json_follows_its_schema(workspace):
    workspace.write_severities({LINK_CHECK: "error", "R-22/junk-file": "warning"})
    workspace.write_skill("failing", BROKEN_LINK)
    workspace.write_skill("noted", fields="oven: hot\n")
    workspace.write("unnamed/SKILL.md", "# No frontmatter\n")
    workspace.write_skill("warned")
    workspace.write("warned/old.bak", "old")
    report = workspace.audit()
    schema = files("skill_standardization.data") / "schemas/report.schema.json"
    jsonschema.validate(report, json.loads(schema.read_bytes()))
    assert report["summary"] == {"skills": 4, "files": 5, "errors": 2, "warnings": 1, "notes": 1, "waived": 0}
    verdicts = [(skill["name"], skill["verdict"]) for skill in report["skills"]]
    assert verdicts == [("failing", "fail"), ("noted", "pass"), (None, "fail"), ("warned", "warn")]
    assert (report["findings"][-1]["path"], report["findings"][-1]["line"]) == ("warned/old.bak", None)
    assert [entry["path"] for entry in report["not_checked"]] == ["unnamed/SKILL.md"]


def test_one_cause_in_many_skills_is_printed_once(workspace):
    for number in range(6):
        workspace.write_skill(f"loaf-{number}", BROKEN_LINK)
    workspace.write_skill("rye", name="oat")
    out = workspace.run("audit").out
    assert (out.count(LINK_CHECK), out.count("R-05/mismatch")) == (1, 1)
    assert "6 skills" in out
    assert workspace.run("audit", "--format", "concise").out.count(LINK_CHECK) == 6


@pytest.mark.parametrize("prefix", ["See", "请阅读这份指南：", "面包" * 200], ids=["ascii", "chinese", "long"])
def test_the_underline_is_aligned_with_the_span(workspace, prefix):
    workspace.write_skill(body=f"{prefix} [指南](缺失.md) 然后烘烤\n")
    source, carets = (line for line in workspace.run("audit").out.splitlines() if " | " in line)
    cells = "".join(c * 2 if c > "\u2e80" else c for c in source)
    assert cells[carets.index("^") : len(carets)] == "缺缺失失.md"
    assert len(cells) <= 120
    assert workspace.audit()["findings"][0]["column"] == len(f"{prefix} [指南](") + 1


@pytest.mark.parametrize("format", FORMATS)
def test_terminal_escape_sequences_are_escaped(workspace, format):
    workspace.write_skill("rye\x1b[2J", "\x1b[31m \x07 \x9b \u202e " + BROKEN_LINK, name='"oat\\e[1m"')
    out = workspace.run("audit", "--format", format, "--notes").out
    assert LINK_CHECK in out
    assert not set(out) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize("format", ["text", "concise", "json"])
def test_ci_commands_are_escaped(workspace, format):
    workspace.write_skill("::warning::rye", "##[error]a ##vso[task.complete]b " + BROKEN_LINK, name="rye")
    workspace.write_skill("oat\n::warning::b", name='"##[group]c"')
    out = workspace.run("audit", "--format", format).out
    assert LINK_CHECK in out
    assert not [line for line in out.splitlines() if line.lstrip().startswith("::")]
    assert "##[" not in out
    assert "##vso[" not in out


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "parts",
    [
        {"body": f"Use {TOKEN} here. {BROKEN_LINK}"},
        {"body": f"{TOKEN} {'x' * 125} {BROKEN_LINK}"},
        {"body": f"[a](missing.md?key={TOKEN}) [b]({TOKEN}.md) [c](#{TOKEN})\n"},
        {"body": f"[a]({'long/' * 11}{TOKEN}/{'long/' * 11}a.md)\n"},
        {"body": f"Open /home/{TOKEN}/notes.txt\n"},
        {"name": TOKEN},
        {"fields": f"{TOKEN}: 1\n"},
        {"fields": f"key: *{TOKEN}\n"},
        {"fields": f"key: a: {TOKEN}\n"},
        {"fields": f"key: Use it with #{TOKEN}\n"},
    ],
    ids=["line", "window", "link", "long-link", "home", "name", "key", "alias", "bad-yaml", "comment"],
)
def test_secrets_are_never_printed(workspace, format, parts):
    workspace.write_skill(**parts)
    result = workspace.run("audit", "--format", format, "--notes")
    assert "R-13/embedded-secret" in result.out
    output = (result.out + result.err).lower()
    assert not [fragment for n in range(4, 30) if (fragment := TOKEN[n : n + 10].lower()) in output]


def test_an_audit_of_no_skill_prints_the_reason(workspace):
    workspace.write("skills.tgz", b"")
    assert "skills.tgz: it is not part of any audited skill" in workspace.run("audit", "skills.tgz").out
