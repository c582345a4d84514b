"""Auditing `.zip` and `.skill` archives in memory."""

import stat
import subprocess
import sys
import zipfile

import pytest
from helpers import LINK_CHECK, build_skill_text

import skill_standardization as skillstd
from skill_standardization import data

pytestmark = pytest.mark.filterwarnings("ignore:Duplicate name")

BODY = "See [the rye notes](rye.md).\n"
ENTRY = "bread-plan/SKILL.md", build_skill_text(body=BODY)
NOTES = "bread-plan/rye.md", "# Rye\n"
PRINT_WRITES_PROGRAM = """
import os, sys, skill_standardization as skillstd
writes = []
def record_write(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        writes.append(arguments[0])
sys.addaudithook(record_write)
print(len(skillstd.audit("up.zip", cache=False).findings), writes)
"""


def write_archive(workspace, *members, name="up.zip", method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(workspace.root / name, "w", method) as archive:
        for member in members:
            archive.writestr(*member)
    return workspace.root / name


def make_symlink_member(name, target):
    info = zipfile.ZipInfo(name)
    info.create_system, info.external_attr = 3, (stat.S_IFLNK | 0o777) << 16
    return info, target


def collect_messages_for_notes():
    report = skillstd.audit("up.zip")
    entries = [*report.not_checked, *((finding.path, finding.message) for finding in report.findings)]
    return " ".join(text for path, text in entries if path == f"up.zip/{NOTES[0]}")


def assert_refused(workspace, message):
    result = workspace.run("audit", "up.zip")
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    with pytest.raises(skillstd.UsageError, match=message):
        skillstd.audit("up.zip")


@pytest.mark.parametrize("name", ["bread-plan.zip", "bread-plan.skill", "bread-plan.ZIP"])
@pytest.mark.parametrize("directory", ["", "bread-plan/", "./bread-plan/", "skills\\bread-plan\\"])
def test_a_skill_is_found_at_the_archive_root_or_in_a_directory(workspace, name, directory):
    write_archive(workspace, (f"{directory}SKILL.md", ENTRY[1]), name=name)
    path = f"{name}/{directory.removeprefix('./')}SKILL.md".replace("\\", "/")
    report = skillstd.audit(name)
    assert [(finding.path, finding.line, finding.check) for finding in report.findings] == [(path, 6, LINK_CHECK)]
    assert workspace.run("audit", name, "--format", "json").out == skillstd.render(report)
    assert skillstd.inspect(name)["name"] == "bread-plan"


def test_workers_and_report_formats_accept_an_archive(workspace):
    write_archive(workspace, ENTRY, ("spelt/SKILL.md", build_skill_text("spelt", BODY)))
    assert workspace.list_check_ids("up.zip", "--workers", 2) == [LINK_CHECK, LINK_CHECK]
    for format in ("text", "sarif", "html"):
        assert "up.zip/spelt" in workspace.run("audit", "up.zip", "--format", format).out


def test_an_audit_extracts_no_file(workspace):
    write_archive(workspace, ENTRY)
    process = subprocess.run([sys.executable, "-Bc", PRINT_WRITES_PROGRAM], capture_output=True, text=True)
    assert process.stdout == "1 []\n", process.stderr


@pytest.mark.parametrize(
    ("names", "message"),
    [
        *(([name], "outside the archive's root") for name in ("../a", "/a", "a/../../b", "..\\a", "C:/a", "C:a")),
        (["a/../b"], "makes the path ambiguous"),
        (["a", "a"], "twice"),
        (["a/b", "./a//b"], "twice"),
        (["a", "a/b"], "both a file and a directory"),
        (["a/" * 101 + "b"], "directory levels"),
        ([str(n) for n in range(data.get_limit("archive-files"))], "files in an archive"),
    ],
)
def test_invalid_member_names_are_rejected(workspace, names, message):
    write_archive(workspace, ENTRY, *((name, "") for name in names), method=zipfile.ZIP_STORED)
    assert_refused(workspace, message)


def test_sizes_are_limited(workspace):
    max_bytes = data.get_limit("archive-bytes")
    write_archive(workspace, ENTRY, (NOTES[0], bytes(data.get_limit("file-bytes") + 1)))
    assert "limit" in collect_messages_for_notes()
    path = write_archive(workspace, ENTRY, ("zeros", bytes(max_bytes)))
    assert_refused(workspace, "exceeds the limit of 100,000,000 uncompressed bytes")
    with path.open("wb") as file:
        file.truncate(max_bytes + 1)
    assert_refused(workspace, "limit")


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda content: b"", "not a valid zip archive"),
        (lambda content: content[:-30], "not a valid zip archive"),
        (lambda content: content.replace(b"rye notes", b"oat notes"), "Bad CRC"),
        (lambda content: content.replace(b"SKILL", b"SKIL\xff"), "not UTF-8"),
        (lambda content: content.replace(b"SKILL", b"OTHER"), "No skill found in up.zip"),
    ],
)
def test_a_corrupt_archive_is_rejected(workspace, corrupt, message):
    path = write_archive(workspace, ENTRY, method=zipfile.ZIP_STORED)
    path.write_bytes(corrupt(path.read_bytes()))
    assert_refused(workspace, message)


def test_any_corrupt_byte_gives_a_report_or_a_usage_error(workspace, check_failures):
    content = write_archive(workspace, ENTRY).read_bytes()
    for offset in range(len(content)):
        workspace.write("up.zip", content[:offset] + bytes([content[offset] ^ 0xFF]) + content[offset + 1 :])
        result = workspace.run("audit", "up.zip", "--no-cache")
        assert result.code == 1 or (result.code == 2 and isinstance(result.exception, skillstd.UsageError)), offset
    assert check_failures == []


@pytest.mark.parametrize(("offset", "value", "reason"), [(8, 1, "is encrypted"), (10, 12, "other than deflate")])
def test_an_unreadable_member_is_reported(workspace, offset, value, reason):
    content = bytearray(write_archive(workspace, ENTRY, NOTES).read_bytes())
    content[content.rindex(b"PK\1\2") + offset] = value
    workspace.write("up.zip", content)
    assert reason in collect_messages_for_notes()
    content[content.index(b"PK\1\2") + offset] = value
    workspace.write("up.zip", content)
    result = workspace.run("audit", "up.zip", "--format", "json")
    assert result.code != 0
    assert reason in result.out + result.err


@pytest.mark.parametrize(
    ("target", "reason"),
    [
        ("real.txt", '"findings": []'),
        ("../../private.md", "outside the archive"),
        ("{root}/private.md", "outside the archive"),
        ("C:\\private.md", "outside the archive"),
        ("rye.md", "circular symlink"),
        ("gone.md", "does not exist"),
    ],
)
def test_a_symlink_is_followed_only_inside_the_archive(workspace, target, reason):
    workspace.write("private.md", "[a](outer-page.md)\n")
    write_archive(
        workspace,
        ENTRY,
        ("bread-plan/real.txt", "# Rye\n"),
        make_symlink_member(NOTES[0], target.format(root=workspace.root)),
    )
    text = skillstd.render(skillstd.audit("up.zip"))
    assert "outer-page" not in text
    assert reason in text


def test_only_genuine_macos_metadata_is_skipped(workspace):
    write_archive(
        workspace, ENTRY, ("__MACOSX/bread-plan/._SKILL.md", b"\0\5\x16\7"), ("bread-plan/._rye.md", b"\0\5\x16\7")
    )
    assert skillstd.audit("up.zip").files == 1
    write_archive(workspace, ENTRY, ("bread-plan/._run.sh", "echo hello\n"))
    assert skillstd.audit("up.zip").files == 2


def test_only_configuration_outside_the_archive_applies(workspace):
    write_archive(
        workspace,
        ("SKILL.md", build_skill_text("up", f"<!-- skillstd: ignore-file {LINK_CHECK} -->\n\n{BODY}")),
        ("skillstd.toml", f'ignore = ["{LINK_CHECK}"]\nplugins = ["gone"]\n'),
        (".skillstd-waivers.json", "{"),
        (".gitignore", "*\n"),
    )
    assert LINK_CHECK in workspace.list_check_ids("up.zip")
    workspace.write("skillstd.toml", f'ignore = ["{LINK_CHECK}"]\n')
    assert LINK_CHECK not in workspace.list_check_ids("up.zip")


@pytest.mark.parametrize("diff", [False, True])
def test_fix_rejects_an_archive(workspace, diff):
    write_archive(workspace, ENTRY, ("bread-plan/Rye.md", "# Rye\n"))
    before = workspace.snapshot()
    result = workspace.run("fix", "up.zip", *["--diff"] * diff)
    assert (result.code, result.out) == (2, "")
    with pytest.raises(skillstd.UsageError, match="is an archive"):
        skillstd.fix("up.zip", diff=diff)
    assert workspace.snapshot() == before
