"""Variants of encoding, whitespace and letter case give the normal result, or a message that names the cause."""

import json
import os
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from helpers import ROOT, build_skill_text

from skill_standardization.report import FORMATS

OWN_SKILL = ROOT / "skills" / "skill-standardization"
ENTRY, CODEX = "bread-plan/SKILL.md", "bread-plan/agents/openai.yaml"
CONTRACT, META = f"{OWN_SKILL.name}/SKILL.md", f"{OWN_SKILL.name}/_meta.json"
CONFIG, WAIVERS = "skillstd.toml", ".skillstd-waivers.json"

ENCODERS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace("\n  ", "\n\t").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}
CAUSES = {
    **{(name, "bom"): "byte order mark" for name in (ENTRY, CONTRACT)},
    **{(name, "utf-16"): "not UTF-8" for name in (ENTRY, CONTRACT, META, CODEX, CONFIG)},
    **{(name, "tabs"): "indented with a tab" for name in (ENTRY, CONTRACT, CODEX)},
    **{(name, "trailing spaces"): "whitespace" for name in (ENTRY, CONTRACT)},
}


def decompose(text):
    return unicodedata.normalize("NFD", text)


@pytest.fixture
def project(workspace):
    """Return a workspace that has no findings only if both the configuration and the waivers are read."""
    workspace.write_skill(body="# Pain doré, хлеб, 面包\n\nSee [more](gone.md).\n", fields="metadata:\n  author: Zoë\n")
    workspace.write(CODEX, 'interface:\n  display_name: "Pain doré 面包"\n')
    workspace.write(CONFIG, 'exclude = [\n  "旧 café/",\n]\n')
    assert "Waived 1 finding" in workspace.run("baseline").out
    workspace.write("旧 café/SKILL.md", "Broken.\n")
    return workspace


def get_audit_output(workspace, *arguments):
    result = workspace.run("audit", "--format", "concise", *arguments)
    return result.out + result.err


@pytest.mark.parametrize("variant", ENCODERS)
@pytest.mark.parametrize("name", [ENTRY, CONTRACT, META, CODEX, CONFIG, WAIVERS])
def test_an_encoding_variant_passes_or_its_cause_is_reported(project, name, variant):
    if name in (CONTRACT, META):
        shutil.copytree(OWN_SKILL, project.root / OWN_SKILL.name)
    project.write(name, ENCODERS[variant]((project.root / name).read_text("utf-8")))
    if cause := CAUSES.get((name, variant)):
        assert any(line.count(name) and cause in line for line in get_audit_output(project).splitlines()), (
            get_audit_output(project)
        )
    else:
        report = project.audit()
        assert (report["findings"], report["summary"]["waived"]) == ([], 1)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (ENTRY, b"description: ", "description:\xa0".encode(), "no-break space"),
        (CODEX, b"display_name: ", "short_description:\xa0a\n  display_name: ".encode(), "no-break space"),
        (CONFIG, b"exclude", b"EXCLUDE", "Did you mean `exclude`?"),
        (CONFIG, b"exclude", b'fail-on = "ERROR"\nexclude', "Did you mean `error`?"),
        (CONFIG, b"[\n", b"['old\\drafts',", "`old\\drafts` must use `/`"),
        (CONFIG, b"[\n", b"['./old',", "must not start with `./`"),
        (WAIVERS, b"gone", "doré".encode("cp1252"), "it is not UTF-8"),
        (WAIVERS, b"}\n  ]", b"},\n  ]", "it is not valid JSON"),
        (WAIVERS, b'"baseline"', b'"Baseline"', "got `'Baseline'`"),
        (WAIVERS, b'"baseline"', b'"accepted"', "waiver 1 is missing `reason`"),
        (WAIVERS, b'"baseline"', b"null", "`category` of waiver 1 must be a string"),
        (WAIVERS, b'"path"', b'"Path"', "waiver 1 has the unknown key `Path`"),
        (WAIVERS, b'"category": "baseline", ', b"", "waiver 1 is missing `category`"),
    ],
)
def test_a_typing_error_is_reported_with_its_cause(project, name, old, new, cause):
    project.write(name, (project.root / name).read_bytes().replace(old, new))
    assert cause in get_audit_output(project)


@pytest.mark.parametrize("name", [ENTRY, META, CODEX, CONFIG, WAIVERS])
def test_a_file_name_with_a_case_mismatch_is_reported(project, name):
    if name == META:
        shutil.copytree(OWN_SKILL, project.root / OWN_SKILL.name)
    path = project.root / name
    # Two steps, since a rename that changes only the letter case has no effect on some file systems.
    other = path.rename(path.with_name("renamed")).rename(path.with_name(path.name.swapcase()))
    assert any(other.name in line and path.name in line for line in get_audit_output(project).splitlines())


@pytest.mark.parametrize(
    ("option", "value", "suggestion"),
    [("--host", "Codex", "'codex'"), ("--fail-on", "ERROR", "'error'"), ("--select", "r-05", "`R-05`")],
)
def test_an_option_value_with_a_case_mismatch_gets_a_suggestion(workspace, option, value, suggestion):
    workspace.write_skill()
    result = workspace.run("audit", option, value)
    assert (result.code, value in result.err, suggestion in result.err) == (2, True, True)


@pytest.mark.parametrize("directory", ["my skills/bread-plan", "技能 一/面包", "café", decompose("mes pâtes/café")])
def test_paths_may_contain_spaces_accents_and_non_latin_characters(workspace, directory):
    name = unicodedata.normalize("NFC", Path(directory).name)
    workspace.write_skill(
        directory, "# Plan\n\nRead [it](<references/指南 1.md>), [twice](references/指南%201.md).\n", name=name
    )
    workspace.write(f"{directory}/references/指南 1.md", "# 指南\n")
    assert workspace.list_check_ids() == workspace.list_check_ids(directory) == []


def test_a_link_to_a_decomposed_name_reports_the_normalization(workspace):
    workspace.write_skill(body="# Plan\n\nRead [it](references/pâte.md).\n")
    workspace.write(decompose("bread-plan/references/pâte.md"), "# Dough\n")
    assert "differ in Unicode normalization" in get_audit_output(workspace)


@pytest.mark.parametrize(("configured_name", "actual_name"), [("café", decompose("café")), (decompose("café"), "café")])
class TestUnicodeNormalization:
    def test_patterns_match_in_either_form(self, workspace, configured_name, actual_name):
        workspace.write_skill(f"{actual_name}/bread-plan", name="other")
        workspace.write(CONFIG, f'[[overrides]]\npaths = ["{configured_name}/"]\nignore = ["R-05"]\n')
        assert workspace.list_check_ids() == []

    def test_waivers_match_in_either_form(self, workspace, configured_name, actual_name):
        workspace.write_skill(f"{configured_name}/bread-plan", name="other")
        workspace.run("baseline")
        (workspace.root / configured_name).rename(workspace.root / actual_name)
        report = workspace.audit()
        assert (report["findings"], report["unused_waivers"], report["summary"]["waived"]) == ([], [], 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems reject such names")
def test_patterns_accept_a_name_that_is_not_utf8(project):
    project.write_skill(os.fsdecode(b"caf\xe9/rye"))
    assert project.audit()["summary"]["skills"] == 2


ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
CONSOLES = [ASCII_LOCALE, {"PYTHONIOENCODING": "cp1252"}, {"PYTHONIOENCODING": "gbk"}]


@pytest.mark.parametrize(
    ("format", "environment"),
    [(format, CONSOLES[number % 3]) for number, format in enumerate(FORMATS)] + [("concise", ASCII_LOCALE)],
)
def test_a_console_that_is_not_utf8_gets_the_same_report(workspace, format, environment):
    """The `text` and `concise` formats use the encoding of the console, and the other formats use UTF-8."""
    workspace.write(
        "我的 技能/面包/SKILL.md", build_skill_text("面包", "# 面包\n\n[指南](指南.md) 和 [丢失](丢失.md)\n")
    )
    workspace.write("我的 技能/面包/指南.md", "# 指南\n")
    assert "丢失.md" in json.dumps(workspace.audit()["findings"], ensure_ascii=False)
    arguments = ["audit", "--no-cache", "--format", format]
    command = [sys.executable, "-m", "skill_standardization", *arguments]
    process = subprocess.run(command, env=os.environ | environment, capture_output=True)
    encoding = environment.get("PYTHONIOENCODING", "utf-8") if format in ("text", "concise") else "utf-8"
    assert (process.returncode, process.stderr) == (1, b"")
    assert process.stdout.replace(b"\r\n", b"\n") == workspace.run(*arguments).out.encode(encoding, "backslashreplace")
