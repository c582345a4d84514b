"""`skillstd pack`."""

import hashlib
import json
import os
import zipfile

import pytest
from helpers import build_fence, build_skill_text

TOKEN = "ghp_" + "k3Jd92LmQp0sVx7Yb5Nc8Rt1Wz4Hf6Ga2UeT"
REASON = ("--category", "accepted", "--reason", "The address is the public support desk.")


def list_names(path):
    with zipfile.ZipFile(path) as archive:
        return archive.namelist()


def pack(workspace, *arguments):
    return workspace.run("pack", *arguments, "--format", "json").json


def list_blocking_checks(record):
    return [finding["check"] for finding in record["audit"]["findings"] if finding["severity"] != "note"]


def write_plugin(workspace, version="1.2.0", directory="bakery"):
    manifest = {"name": "bakery", "version": version, "description": "Bakes."}
    workspace.write(f"{directory}/.claude-plugin/plugin.json", json.dumps(manifest))


def test_archive_has_one_top_directory_sorted_entries_and_modes(workspace):
    workspace.write_skill(body="Run `scripts/mix.sh`, and read `a.md`.\n")
    workspace.write("bread-plan/scripts/mix.sh", "#!/bin/sh\necho mix\n").chmod(0o775)
    workspace.write("bread-plan/a.md", "# A\r\n").chmod(0o600)
    result = workspace.run("pack", "bread-plan")
    path = workspace.root / "bread-plan.zip"
    with zipfile.ZipFile(path) as archive:
        entries = [(info.filename, info.external_attr >> 16 & 0o777, info.date_time[0]) for info in archive.infolist()]
        assert archive.read("bread-plan/a.md") == b"# A\r\n"
    assert entries == [
        ("bread-plan/SKILL.md", 0o644, 1980),
        ("bread-plan/a.md", 0o644, 1980),
        ("bread-plan/scripts/mix.sh", 0o755, 1980),
    ]
    assert hashlib.sha256(path.read_bytes()).hexdigest() in result.out
    assert f"{path.stat().st_size:,} bytes" in result.out
    assert "bread-plan/scripts/mix.sh" in result.out


def test_json_escapes_ci_commands_and_keeps_visible_characters(workspace):
    workspace.write_skill()
    names = ["##[error]oven.txt", "黑麦.txt"]
    for name in names:
        workspace.write(f"bread-plan/{name}", "Rye.\n")
    result = workspace.run("pack", "bread-plan", "--dry-run", "--format", "json")
    assert ("##[" in result.out, "黑麦" in result.out) == (False, True)
    assert {f"bread-plan/{name}" for name in names} < {file["path"] for file in result.json["files"]}
    assert (result.json["schema_version"], result.json["status"]) == (1, "dry-run")


def test_equal_content_gives_equal_bytes(workspace, monkeypatch):
    os.utime(workspace.write_skill("one/bread-plan"), (1e9, 1e9))
    workspace.write_skill("two/checkout", name="bread-plan")
    expected = pack(workspace, "one/bread-plan/SKILL.md")["sha256"]
    monkeypatch.chdir(workspace.root / "two/checkout")
    assert [pack(workspace, ".")["sha256"] for _ in range(2)] == [expected, expected]


def test_ignored_files_caches_and_state_are_omitted(workspace):
    workspace.write_skill()
    workspace.write(".gitignore", "*.log\n")
    workspace.write("skillstd.toml", 'pack-exclude = ["drafts/"]\n')
    names = "run.log", "scripts/__pycache__/a.pyc", ".DS_Store", ".standardization/a", "drafts/a.txt", "b.txt"
    for name in names:
        workspace.write(f"bread-plan/{name}", "x")
    workspace.commit()
    record = pack(workspace, "bread-plan", "--exclude", "/b.txt")
    assert list_names(record["path"]) == ["bread-plan/SKILL.md"]
    assert len(record["omitted"]) == len(names)


def test_dry_run_writes_nothing(workspace):
    workspace.write_skill()
    result = workspace.run("pack", "bread-plan", "--dry-run", "--output", "dist")
    assert (result.code, os.listdir(workspace.root)) == (0, ["bread-plan"])
    assert "SHA-256" in result.out


@pytest.mark.parametrize(
    "body",
    [
        "Read [the guide](../../docs/guide.md).\n",
        "Read `../../docs/guide.md` first.\n",
        "See `docs/guide.md` first.\n",
        "Read [the plan](../cake-plan/SKILL.md).\n",
        build_fence("python tools/mix.py"),
        build_fence('python "${CLAUDE_SKILL_DIR}/../../tools/mix.py"'),
        "Read [the notes](notes.md).\n",
    ],
)
def test_path_that_resolves_only_in_the_repository_fails_once(workspace, body):
    workspace.write_skill("skills/bread-plan", body)
    workspace.write_skill("skills/cake-plan")
    for name in ("docs/guide.md", "tools/mix.py", "skills/bread-plan/notes.md"):
        workspace.write(name, "# Text\n")
    workspace.write(".gitignore", "notes.md\n")
    workspace.commit()
    assert list_blocking_checks(pack(workspace, "skills/bread-plan")) == ["R-23/not-packed"]
    assert not list(workspace.root.glob("*.zip"))


def test_link_that_leaves_the_project_fails(workspace):
    workspace.write_skill(body="Read [the guide](../../../docs/guide.md).\n")
    assert list_blocking_checks(pack(workspace, "bread-plan")) == ["R-23/broken-link"]


def test_baseline_does_not_count_but_a_waiver_does(workspace):
    workspace.write_skill("skills/bread-plan", "Read [the guide](guide.md) and [more](../../more.md).\n")
    workspace.write("more.md", "# More\n")
    workspace.commit()
    workspace.run("baseline")
    record = pack(workspace, "skills/bread-plan")
    assert list_blocking_checks(record) == ["R-23/broken-link", "R-23/not-packed"]
    for finding in record["audit"]["findings"]:
        assert workspace.run("waive", finding["id"], *REASON).code == 0
    workspace.run("baseline")
    assert workspace.run("pack", "skills/bread-plan").code == 0


def test_overrides_apply_at_the_paths_of_the_project(workspace):
    workspace.write_skill("skills/bread-plan", "Read [the guide](guide.md).\n")
    workspace.write("skillstd.toml", '[[overrides]]\npaths = ["/skills/bread-plan/"]\nignore = ["R-23"]\n')
    assert workspace.run("pack", "skills/bread-plan").code == 0


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.md", f"Use {TOKEN}\n"),
        ("assets/state.db", b"\0\0" + TOKEN.encode()),
        ("assets/settings.txt", f"token {TOKEN}".encode("utf-16")),
        ("assets/large.txt", f"{TOKEN}\n" + "flour\n" * 900_000),
        (".env", "PORT=80\nDB_PASSWORD=sourdough42\n"),
    ],
    ids=["document", "binary", "utf-16", "large", "dotenv"],
)
def test_secret_refuses_whatever_the_configuration(workspace, name, content):
    workspace.write_skill()
    workspace.write(f"bread-plan/{name}", content)
    workspace.write("skillstd.toml", 'ignore = ["R-13"]\nfail-on = "never"\n')
    existing = workspace.write("bread-plan.zip", "earlier")
    result = workspace.run("pack", "bread-plan")
    assert (result.code, existing.read_text()) == (1, "earlier")
    assert name in result.out
    assert TOKEN not in result.out and "sourdough42" not in result.out
    assert workspace.run("pack", "bread-plan", "--exclude", name).code == 0


def test_personal_data_is_listed_and_not_rewritten(workspace):
    body = "请联系 li.wei@mailhub.cn。\nOpen http://192.168.4.17:8080.\n\nFor example, /Users/mwangi/notes.\n"
    path = workspace.write_skill(body=body + "Not user@example.com, git@github.com:a/b, 10.0.0.0/8 or icon@2x.png.\n")
    record = pack(workspace, "bread-plan")
    assert [(item["line"], item["message"].split("`")[1]) for item in record["personal_data"]] == [
        (6, "li.wei@mailhub.cn"),
        (7, "192.168.4.17"),
        (9, "/Users/mwangi/"),
    ]
    with zipfile.ZipFile(record["path"]) as archive:
        assert archive.read("bread-plan/SKILL.md") == path.read_bytes()


def test_personal_data_needs_a_waiver_under_the_contract(workspace):
    workspace.write_skill(body="Write to desk@mailhub.org.\n")
    workspace.write("skillstd.toml", 'profile = "contract"\nselect = ["R-02"]\n')
    [finding] = pack(workspace, "bread-plan")["audit"]["findings"]
    assert (finding["check"], finding["line"]) == ("R-13/personal-data", 6)
    assert workspace.run("waive", finding["id"], *REASON).code == 0
    assert workspace.run("pack", "bread-plan").code == 0


def test_symlink_inside_the_project_is_replaced_with_its_target(workspace):
    workspace.write_skill(body="Read [the guide](references/guide.md).\n")
    workspace.write("shared/guide.md", "# Guide\n")
    (workspace.root / "bread-plan/references").symlink_to("../shared")
    workspace.commit()
    with zipfile.ZipFile(pack(workspace, "bread-plan")["path"]) as archive:
        assert archive.read("bread-plan/references/guide.md") == b"# Guide\n"


@pytest.mark.parametrize("target", ["../../outside.txt", "../private/key.txt", "../.git/config", "..", ".", "missing"])
def test_unsafe_symlink_refuses(workspace, target):
    workspace.write_skill()
    workspace.write("../outside.txt", "text")
    workspace.write("private/key.txt", "text")
    workspace.write(".gitignore", "private/\n")
    workspace.commit()
    (workspace.root / "bread-plan/link").symlink_to(target)
    result = workspace.run("pack", "bread-plan", "--output", "dist")
    assert (result.code, (workspace.root / "dist").exists()) == (1, False)
    assert "bread-plan/link" in result.err


def test_failed_write_leaves_the_existing_archive(workspace, monkeypatch):
    def raise_disk_full(descriptor):
        raise OSError(28, "No space left on device")

    workspace.write_skill()
    existing = workspace.write("dist/bread-plan.zip", "earlier")
    monkeypatch.setattr(os, "fsync", raise_disk_full)
    assert workspace.run("pack", "bread-plan", "--output", "dist").code == 2
    assert (os.listdir(existing.parent), existing.read_text()) == (["bread-plan.zip"], "earlier")


def test_plugin_is_packed_with_its_manifest_and_shared_files(workspace):
    write_plugin(workspace)
    workspace.write_skill("bakery/skills/bread-plan", build_fence("python ${CLAUDE_PLUGIN_ROOT}/scripts/mix.py"))
    workspace.write_skill("bakery/skills/cake-plan", fields='metadata:\n  version: "3.0.0"\n')
    workspace.write("bakery/scripts/mix.py", "print(1)\n")
    assert workspace.run("pack", "bakery").code == 0
    assert list_names("bakery-1.2.0.zip")[:2] == ["bakery/.claude-plugin/plugin.json", "bakery/scripts/mix.py"]
    assert "R-23/not-packed" in list_blocking_checks(pack(workspace, "bakery/skills/bread-plan"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bakery/skills/bread-plan/_meta.json", '{"version": "1.1.0"}'),
        ("bakery/skills/bread-plan/CHANGELOG.md", "## 1.1.0\n\n- Rye.\n"),
        ("bakery/.codex-plugin/plugin.json", '{"name": "bakery", "version": "1.1.0"}'),
        (
            ".claude-plugin/marketplace.json",
            '{"plugins": [{"name": "bakery", "source": "./bakery", "version": "1.1.0"}]}',
        ),
    ],
)
def test_differing_version_refuses(workspace, name, content):
    write_plugin(workspace)
    workspace.write_skill("bakery/skills/bread-plan", fields='metadata:\n  version: "v1.2.0"\n')
    workspace.commit()
    assert workspace.run("pack", "bakery", "--expect-version", "1.2.0").code == 0
    assert workspace.run("pack", "bakery", "--expect-version", "1.3.0").code == 1
    workspace.write(name, content)
    result = workspace.run("pack", "bakery")
    assert result.code == 1
    assert f"`1.1.0` in {name}" in result.err


def test_host_limits_apply(workspace):
    workspace.write_skill()
    for index in range(200):
        workspace.write(f"bread-plan/evals/{index}.txt", "x")
    assert len(pack(workspace, "bread-plan", "--host", "claude-upload")["files"]) == 1
    (workspace.root / "bread-plan/evals").rename(workspace.root / "bread-plan/assets")
    assert list_blocking_checks(pack(workspace, "bread-plan", "--host", "claude-upload")) == ["R-17/upload-limit"]
    assert workspace.run("pack", "bread-plan").code == 0


def test_name_and_version_cannot_redirect_the_archive(workspace):
    workspace.write("bread-plan/SKILL.md", build_skill_text("../rye", fields='metadata:\n  version: "1/../../2"\n'))
    assert pack(workspace, "bread-plan", "--dry-run")["path"] == "bread-plan-1-..-..-2.zip"


def test_several_skills_and_an_excluded_entry_file_are_refused(workspace):
    workspace.write_skill()
    workspace.write_skill("cake-plan")
    assert workspace.run("pack", ".").code == 2
    assert workspace.run("pack", "bread-plan", "--exclude", "*.md").code == 1
