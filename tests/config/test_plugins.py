"""Loading the example plugin of docs/api.md from an installed package."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, Result

DOCS = (ROOT / "docs/api.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"```\w+\n# (\S+)\n(.*?)```", DOCS, re.S))
SOURCE, OWNER_CHECK, PLUGIN_CONFIG = FILES["acme_checks.py"], "ACME-01/owner", 'plugins = ["acme"]\n'
MODULE = "-m", "skill_standardization"
API_PROGRAM = "import skill_standardization as s; print(s.render(s.audit())); s.inspect('rye'); s.fix(diff=True)"
RECORD_IMPORT = "open('imported', 'a').write(__name__ + ' ')\n"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("site")
    for name, text in FILES.items():
        (source / name).write_text(text)
    flags = "-q --no-index --no-deps --no-build-isolation --no-compile --disable-pip-version-check".split()  # noqa: SIM905
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, "--target", target, source], check=True)
    return target


@pytest.fixture(autouse=True)
def site(workspace, installed, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    workspace.write("skillstd.toml", PLUGIN_CONFIG)
    workspace.write_skill("rye")
    workspace.write_skill("spelt", fields="metadata:\n  owner: bakers\n")
    return shutil.copytree(installed, tmp_path / "site")


def run_python(*arguments):
    process = subprocess.run([sys.executable, *arguments], capture_output=True, encoding="utf-8")
    return Result(process.returncode, process.stdout, process.stderr)


def run_skillstd(*arguments):
    return run_python(*MODULE, *arguments)


def list_findings(*arguments, field="severity"):
    result = run_skillstd("audit", "--format", "json", *arguments)
    assert result.code in (0, 1), result.err
    return [(finding["skill"], finding["check"], finding[field]) for finding in result.json["findings"]]


def declare_entry_point(directory, entry, name="other"):
    info = directory / f"{name}-9.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 9.0\n")
    (info / "entry_points.txt").write_text(f"[skill_standardization.plugins]\n{entry}\n")


@pytest.mark.parametrize(
    ("config", "flags", "severity"),
    [
        ("", "", "warning"),
        ("", "--workers 2", "warning"),
        ("", "--select ACME-01", "warning"),
        ("", "--select R-23", None),
        ("", f"--ignore {OWNER_CHECK}", None),
        (f'severity = {{"{OWNER_CHECK}" = "error"}}', "", "error"),
        ('[[overrides]]\npaths = ["rye/"]\nignore = ["ACME-01"]', "", None),
    ],
)
def test_a_plugin_check_follows_selection_and_severity_settings(workspace, config, flags, severity):
    workspace.write("skillstd.toml", PLUGIN_CONFIG + config)
    assert list_findings(*flags.split()) == [("rye", OWNER_CHECK, severity)] * bool(severity)


def test_spawned_workers_load_the_plugin():
    source = "from skill_standardization.engine import workers; workers.START_METHOD = 'spawn'; " + API_PROGRAM
    assert [f["check"] for f in run_python("-c", source.replace("audit()", "audit(workers=2)")).json["findings"]] == [
        OWNER_CHECK
    ]


def test_waivers_and_comments_suppress_plugin_findings(workspace):
    [(_, _, id)] = list_findings(field="id")
    assert run_skillstd("waive", id, "--category", "accepted", "--reason", "Nobody owns it yet").code == 0
    workspace.write_skill("oat", f"<!-- skillstd: ignore-file {OWNER_CHECK} -->\n\n# Oat\n")
    report = run_skillstd("audit", "--format", "json").json
    assert (report["findings"], report["summary"]["waived"], report["unused_waivers"]) == ([], 2, [])


@pytest.mark.parametrize("format", ["text", "concise", "sarif", "github", "gitlab", "markdown", "html"])
def test_each_format_includes_plugin_findings(format):
    result = run_skillstd("audit", "--format", format)
    assert (result.code, result.err) == (1, "")
    assert OWNER_CHECK in result.out
    if format == "sarif":
        assert "A skill must name its owner" in json.dumps(result.json["runs"][0]["tool"]["driver"]["rules"])


@pytest.mark.parametrize("command", ["rules", "rules --format json", f"explain {OWNER_CHECK}", "explain ACME-01"])
def test_rules_and_explain_include_plugin_checks(command):
    result = run_skillstd(*command.split())
    assert (result.code, result.err) == (0, "")
    assert OWNER_CHECK in result.out
    assert ("who gets paged" if "explain" in command else "A skill must name its owner") in result.out


def test_an_unconfigured_plugin_is_not_loaded(workspace, site):
    (site / "acme_checks.py").write_text(SOURCE + RECORD_IMPORT)
    workspace.write("skillstd.toml", "")
    assert list_findings() == []
    assert OWNER_CHECK not in run_skillstd("rules").out
    assert not (workspace.root / "imported").exists()


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("acmee", SOURCE, "`acmee` is not installed. Did you mean `acme`?"),
        ("acme", None, "`acme` has no module `acme_checks`"),
        ("acme", "1 / 0", "`acme` failed to load: ZeroDivisionError"),
        ("acme", "raise SystemExit(0)", "`acme` failed to load: SystemExit"),
        ("acme", "", "`acme` has no checks"),
        ("acme", SOURCE.replace("ACME-01", "R-05"), "`acme` has the invalid id `R-05/owner`"),
    ],
)
def test_a_missing_or_failing_plugin_exits_2_with_the_cause(workspace, site, name, source, message):
    workspace.write("skillstd.toml", f'plugins = ["{name}"]')
    module = site / "acme_checks.py"
    module.unlink() if source is None else module.write_text(source)
    result = run_skillstd("audit")
    assert (result.code, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize("error", ["KeyError", "SystemExit"])
def test_a_check_that_raises_is_named(site, error):
    (site / "acme_checks.py").write_text(f"{SOURCE}    raise {error}(0)\n")
    result = run_skillstd("audit", "--format", "json")
    assert result.code == 2
    assert f"{OWNER_CHECK} failed with {error}" in result.out


def test_a_check_id_declared_by_two_plugins_is_rejected(workspace, site):
    declare_entry_point(site, "alias = acme_checks\ncopy = copied_checks")
    (site / "copied_checks.py").write_text(SOURCE)
    workspace.write("skillstd.toml", 'plugins = ["acme", "alias"]')
    assert list_findings() == [("rye", OWNER_CHECK, "warning")]
    workspace.write("skillstd.toml", 'plugins = ["acme", "copy"]')
    result = run_skillstd("audit")
    assert (result.code, result.out) == (2, "")
    assert f"Two plugins declare the check `{OWNER_CHECK}`" in result.err


def test_a_changed_plugin_invalidates_cached_results(site):
    assert (
        list_findings(field="message")
        == list_findings(field="message")
        == [("rye", OWNER_CHECK, "there is no `owner`")]
    )
    (site / "acme_checks.py").write_text(SOURCE.replace("there is no", "we miss"))
    assert list_findings(field="message") == [("rye", OWNER_CHECK, "we miss `owner`")]


@pytest.mark.parametrize("command", [(*MODULE, "audit", "--format", "json", "--workers", "2"), ("-c", API_PROGRAM)])
def test_the_audited_tree_is_never_imported(workspace, command):
    libraries = "click filelock jsonschema libcst pathspec pyromark rich rignore tree_sitter tomllib typing json"
    optional = "rfc3987 re2 hyperscan"  # which those libraries try to import
    for name in f"acme_checks planted {libraries} {optional}".split():
        workspace.write(f"{name}.py", RECORD_IMPORT)
    workspace.write("ruamel/__init__.py", RECORD_IMPORT)
    declare_entry_point(workspace.root, "acme = planted", "acme_checks")
    workspace.write("skillstd.toml", PLUGIN_CONFIG + 'exclude = ["drafts/"]')
    result = run_python(*command)
    assert (workspace.snapshot().get("imported"), result.err) == (None, "")
    assert [finding["check"] for finding in result.json["findings"]] == [OWNER_CHECK]


@pytest.mark.parametrize("command", [(*MODULE, "audit"), ("-c", API_PROGRAM)])
def test_a_plugin_in_the_audited_tree_counts_as_not_installed(workspace, monkeypatch, command):
    workspace.write("vendor/planted.py", RECORD_IMPORT)
    declare_entry_point(workspace.root / "vendor", "planted = planted")
    workspace.write("skillstd.toml", 'plugins = ["planted"]')
    monkeypatch.setenv("PYTHONPATH", str(workspace.root / "vendor"), prepend=os.pathsep)
    assert "`planted` is not installed" in run_python(*command).err
    assert not (workspace.root / "imported").exists()


def test_the_caller_can_still_import_from_the_working_directory(workspace):
    workspace.write("mine.py", RECORD_IMPORT)
    assert run_python("-c", f"{API_PROGRAM}; import mine").err == ""
    assert (workspace.root / "imported").read_text() == "mine "
