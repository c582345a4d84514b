"""The claims of data/hosts.json about the open specification and Gemini CLI, tested against the real programs.

The specification tests need `agentskills` (skills-ref, from PyPI) on PATH. The Gemini CLI tests need `node`, and
GEMINI_CLI_CORE set to the directory of the npm package @google/gemini-cli-core.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from helpers import CORPUS
from system_support import HAS_SYMLINKS

from skill_standardization import data
from skill_standardization.commands.audit import audit_paths
from skill_standardization.config.options import Options
from skill_standardization.core import hosts
from skill_standardization.core.findings import Severity

HOSTS = ("spec", "gemini")
NAME = "tide-table"
DESCRIPTION = "Lists the tides of a harbour. Use when the user asks for high water."

LOAD_WITH_GEMINI = """
import { writeFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
const [core, output, ...directories] = process.argv.slice(1);
const load = (name) => import(pathToFileURL(`${core}/dist/src/skills/${name}.js`));
const { loadSkillsFromDir } = await load('skillLoader');
const { SkillManager } = await load('skillManager');
const listings = [];
for (const directory of directories) {
  const manager = new SkillManager();
  manager.addSkillsWithPrecedence(await loadSkillsFromDir(directory));
  listings.push(manager.getSkills().map((skill) => skill.description));
}
writeFileSync(output, JSON.stringify(listings));
"""

VALIDATE_WITH_SKILLS_REF = """
import json, sys
from pathlib import Path
from skills_ref import validate

def list_errors(directory):
    try:
        return validate(Path(directory))
    except Exception as error:  # `agentskills validate` exits with 1 in this case too
        return [repr(error)]

json.dump({directory: list_errors(directory) for directory in json.load(sys.stdin)}, sys.stdout)
"""


class Symlink(NamedTuple):
    target: str


class Case(NamedTuple):
    """A directory of skills with one defect."""

    files: dict[str, str | bytes | Symlink]
    descriptions: list[str]
    """The descriptions that a host lists if it loads every skill correctly."""


def build_entry(fields="", name=NAME, description=DESCRIPTION, body="# Tide table\n"):
    return f"---\nname: {name}\ndescription: {description}\n{fields}---\n\n{body}"


def make_case(entry=None, directory=NAME, description=DESCRIPTION, other_files=None, **parts):
    entry = build_entry(description=description, **parts) if entry is None else entry
    return Case({f"{directory}/SKILL.md": entry, **(other_files or {})}, [description])


def make_named_case(name):
    return make_case(directory=name, name=name)


# Each key is a condition id, optionally followed by a slash and a variant name.
CASES = {
    "clean": make_case(),
    "entry-case": Case({f"{NAME}/skill.md": build_entry()}, [DESCRIPTION]),
    "entry-unreadable": make_case(Symlink("gone.md")),
    "entry-linked": make_case(Symlink("../../../outside.md")),
    "entry-too-big": make_case(body="# Tide table\n\n" + "The tide comes in and goes out.\n" * 8200),
    "not-utf8/latin-1": make_case(build_entry(body="# Marée\n").encode("latin-1")),
    "not-utf8/utf-16": make_case(build_entry().encode("utf-16")),
    "bom": make_case("\ufeff" + build_entry()),
    "no-frontmatter/absent": make_case("# Tide table\n"),
    "no-frontmatter/empty-file": make_case(""),
    "no-frontmatter/unclosed": make_case(build_entry().replace("\n---\n", "\n")),
    "text-above/blank-line": make_case("\n" + build_entry()),
    "text-above/comment": make_case("<!-- Draft -->\n" + build_entry()),
    "key-on-delimiter": make_case(build_entry().replace("---\n", "---", 1)),
    "space-after-delimiter": make_case(build_entry().replace("---\n", "--- \n", 1)),
    "unquoted-colon": make_case(description="Lists tides. Use when: the user asks for high water."),
    "unquoted-symbol/at": make_case(description="@harbour tides. Use when the user asks for high water."),
    "unquoted-symbol/bracket": make_case(description="[Beta] Lists tides. Use when the user asks for high water."),
    "unquoted-colon/bold": make_case(description="**Tides**: use when the user asks for high water."),
    "unquoted-colon-in-hyphenated-key": make_case(fields="allowed-tools: Read: all\n"),
    "unquoted-indicator": make_case(description="*Tides* for a harbour. Use when the user asks for high water."),
    "metadata-type": make_case(fields="metadata: tides\n"),
    "description-bracket": make_case(description="Lists tides > 2 m. Use when the user asks for high water."),
    "invalid-yaml/quote": make_case(fields='license: "MIT\n'),
    "invalid-yaml/tab": make_case(fields="metadata:\n\tauthor: Ada\n"),
    "duplicate-key": make_case(fields="license: MIT\nlicense: MIT\n"),
    "strict-yaml/flow": make_case(fields="metadata: {author: Ada}\n"),
    "strict-yaml/anchor": make_case(fields="license: &terms MIT\n"),
    "strict-yaml/tag": make_case(fields="license: !!str MIT\n"),
    "strict-yaml/dashes": make_case(fields='license: "MIT --- see the file"\n'),
    "value-cut": make_case(description="Lists tides. Use when the user posts in #harbour about high water."),
    "spec-type/tools": make_case(fields="allowed-tools:\n  - Read\n"),
    "spec-type/metadata": make_case(fields="metadata:\n  tags:\n    - sea\n"),
    "compatibility/long": make_case(fields=f"compatibility: {'x' * 501}\n"),
    "compatibility/empty": make_case(fields='compatibility: ""\n'),
    "compatibility/list": make_case(fields="compatibility:\n  - linux\n"),
    "hint-type": make_case(fields="argument-hint: [harbour]\n"),
    "extra-field": make_case(fields="harbour: Brest\n"),
    "codex-file": make_case(other_files={f"{NAME}/agents/openai.yaml": 'interface: "open\n'}),
    "codex-value": make_case(other_files={f"{NAME}/agents/openai.yaml": "interface:\n  brand_color: blue\n"}),
    "shell-escape": make_case(body="# Tide table\n\nWrite `` !`date` `` for the day.\n"),
    "required-type/number": make_case(description="42"),
    "required-type/list": make_case(description="\n  - Lists tides"),
    "name-missing": make_case(build_entry().replace(f"name: {NAME}\n", "")),
    "name-too-long": make_named_case("t" * 65),
    "name-format/capital": make_named_case("Tide-table"),
    "name-format/hyphens": make_named_case("tide--table"),
    "name-underscore": make_named_case("tide_table"),
    "name-not-ascii": make_named_case("潮汐表"),
    "name-mismatch": make_case(directory="tides"),
    "name-duplicate": Case(
        {f"{NAME}/SKILL.md": build_entry(), "tides/SKILL.md": build_entry(body="# Tides\n")}, [DESCRIPTION, DESCRIPTION]
    ),
    "name-reserved": make_named_case("claude-tides"),
    "folder-reserved": make_named_case("synced"),
    "upload-limit": Case(
        {f"{NAME}/SKILL.md": build_entry(), **{f"{NAME}/assets/{index}.txt": "0" for index in range(200)}},
        [DESCRIPTION],
    ),
    "description-missing": make_case(build_entry().replace(f"description: {DESCRIPTION}\n", "")),
    "description-too-long": make_case(description=DESCRIPTION + " Tide." * 170),
    "description-markup": make_case(description="Lists the tides of <harbour>. Use when the user asks for high water."),
}

# The text of the specification forbids these cases, but its validator accepts them.
ACCEPTED_BY_VALIDATOR = {
    "metadata-type",
    "spec-type/tools",
    "spec-type/metadata",
    "compatibility/empty",
    "required-type/number",
}


def get_condition(key):
    return key.partition("/")[0]


def get_claimed_effect(host, key):
    return "loads" if key == "clean" else hosts.get_host_effect(host, get_condition(key))


def list_claimed_cases(host):
    return [key for key in CASES if get_claimed_effect(host, key) != "unknown"]


def run_process(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=300, **options)


@pytest.fixture(scope="module")
def directories(tmp_path_factory):
    """Write every case, and return its skills directory by key."""
    root = tmp_path_factory.mktemp("hosts").resolve()
    (root / "outside.md").write_bytes(build_entry().encode())
    paths = {key: root / key.replace("/", "-") / "skills" for key in CASES}
    for key, directory in paths.items():
        for name, content in CASES[key].files.items():
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if not isinstance(content, Symlink):
                path.write_bytes(content.encode() if isinstance(content, str) else content)
            elif HAS_SYMLINKS:
                path.symlink_to(content.target)
    return paths


@pytest.fixture(autouse=True)
def symlink_support(request):
    """Skip only the cases that contain a symlink, on a system that cannot create one."""
    if not HAS_SYMLINKS and "key" in request.fixturenames:
        files = CASES[request.getfixturevalue("key")].files
        if any(isinstance(content, Symlink) for content in files.values()):
            pytest.skip("cannot create symlinks")


@pytest.fixture(scope="module")
def agentskills():
    return shutil.which("agentskills") or pytest.skip("skills-ref is not on PATH")


@pytest.fixture(scope="module")
def gemini_listings(directories, tmp_path_factory):
    """Return the descriptions that Gemini CLI lists for each case."""
    core = os.environ.get("GEMINI_CLI_CORE") or pytest.skip("GEMINI_CLI_CORE is not set")
    output = tmp_path_factory.mktemp("gemini") / "loaded.json"
    result = run_process(
        "node", "--input-type=module", "-e", LOAD_WITH_GEMINI, Path(core).resolve(), output, *directories.values()
    )
    assert result.returncode == 0, result.stderr
    return dict(zip(directories, json.loads(output.read_bytes()), strict=True))


def test_each_claim_has_a_case():
    conditions = data.load("hosts")["conditions"]
    claims = {name for name in conditions if any(get_claimed_effect(host, name) != "unknown" for host in HOSTS)}
    # These conditions depend on a project's layout, so test_manifests.py has their cases.
    layout_claims = {name for name in claims if name.startswith(("manifest-", "undiscovered-"))}
    assert claims - layout_claims - set(map(get_condition, CASES)) == set()


def test_only_violations_of_the_spec_text_are_accepted_by_its_validator():
    for key in ACCEPTED_BY_VALIDATOR:
        assert "the open spec forbids this" in hosts.describe_host_effects(get_condition(key))


@pytest.mark.parametrize("key", CASES)
def test_the_audit_reports_the_condition(key, directories):
    report = audit_paths([str(directories[key])], Options(hosts=hosts.list_host_names(), cache=False))
    assert not report.failures
    if key == "clean":
        assert not report.findings
    else:
        assert get_condition(key) in {finding.condition for finding in report.findings}


@pytest.mark.parametrize(
    ("host", "key"), [(host, key) for host in HOSTS for key in CASES if get_claimed_effect(host, key) == "skipped"]
)
def test_a_skill_that_the_targeted_host_skips_is_an_error(host, key, directories):
    findings = audit_paths([str(directories[key])], Options(hosts=[host], cache=False)).findings
    assert get_condition(key) in {finding.condition for finding in findings if finding.severity is Severity.ERROR}


@pytest.mark.parametrize("key", list_claimed_cases("spec"))
def test_skills_ref_has_the_claimed_effect(key, directories, agentskills):
    skill = directories[key] / Path(next(iter(CASES[key].files))).parts[0]
    if run_process(agentskills, "validate", skill).returncode:
        effect = "skipped"
    else:
        description = json.loads(run_process(agentskills, "read-properties", skill, check=True).stdout)["description"]
        effect = "loads" if description == CASES[key].descriptions[0] else "degraded"
    assert effect == ("loads" if key in ACCEPTED_BY_VALIDATOR else get_claimed_effect("spec", key))


@pytest.mark.parametrize("key", list_claimed_cases("gemini"))
def test_gemini_cli_has_the_claimed_effect(key, directories, gemini_listings):
    if key == "entry-case" and (directories[key] / NAME / "SKILL.md").exists():
        pytest.skip("file names are not case-sensitive here")
    listed = gemini_listings[key]
    effect = "loads" if listed == CASES[key].descriptions else "degraded" if listed else "skipped"
    assert effect == get_claimed_effect("gemini", key)


def test_each_corpus_skill_that_skills_ref_rejects_has_an_error(agentskills, monkeypatch):
    python = shutil.which("python", path=Path(agentskills).resolve().parent)
    if not CORPUS.is_dir() or not python:
        pytest.skip("needs the corpus, and a Python interpreter in the directory of `agentskills`")
    monkeypatch.chdir(CORPUS)
    skills = [path.parent.as_posix() for path in Path().rglob("SKILL.md")]
    errors_by_skill = json.loads(
        run_process(python, "-c", VALIDATE_WITH_SKILLS_REF, input=json.dumps(skills), check=True).stdout
    )
    rejected = {skill: errors for skill, errors in errors_by_skill.items() if errors}
    report = audit_paths(["."], Options(hosts=["spec"], cache=False))
    failed = {finding.skill for finding in report.findings if finding.severity is Severity.ERROR}
    assert 0 < len(rejected) < len(skills)
    assert {skill: errors for skill, errors in rejected.items() if skill not in failed} == {}
