"""The limits of R-17/upload-limit that are too large for its page."""

import pytest


def list_severities(workspace, *arguments):
    return [item["severity"] for item in workspace.audit("--select", "R-17/upload-limit", *arguments)["findings"]]


def test_the_file_count_is_an_error_only_for_the_upload(workspace):
    workspace.write_skill("rye")
    for index in range(199):
        workspace.write(f"rye/assets/{index}.txt", "0")
    workspace.write("rye/evals/evals.json", "{}")
    assert list_severities(workspace) == []
    workspace.write("rye/assets/199.txt", "0")
    assert list_severities(workspace) == ["note"]
    assert list_severities(workspace, "--host", "claude-upload") == ["error"]


@pytest.mark.parametrize(("file_size", "expected"), [(14_000_000, []), (15_000_000, ["error"])])
def test_the_total_size_includes_binary_files(workspace, file_size, expected):
    workspace.write_skill("rye")
    for name in ("crumb", "crust"):
        workspace.write(f"rye/assets/{name}.bin", bytes(file_size))
    assert list_severities(workspace, "--host", "claude-upload") == expected
