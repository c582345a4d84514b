"""Findings about instructions are notes in a background document, which no agent follows."""

import pytest
from helpers import BROKEN_LINK, HIDDEN_TAGS, LINK_CHECK, TOKEN


def list_severities(workspace, *options, check=LINK_CHECK):
    return [finding["severity"] for finding in workspace.audit("--select", check, *options)["findings"]]


@pytest.mark.parametrize(
    ("path", "body", "expected_severity"),
    [
        ("references/rye.md", "Bake.\n", "note"),
        ("references/rye.md", "Read `references/rye.md`.\n", "warning"),
        ("references/rye.md", "Read `references/Rye.md`.\n", "warning"),
        ("references/rye.md", "Read the files in `references/`.\n", "warning"),
        ("references/rye-starter.md", "Read `rye-*.md`.\n", "warning"),
        ("references/黑麦.md", "请阅读 `references/黑麦.md`。\n", "warning"),
        ("docs/ovens.md", "The manual is in `docs/`.\n", "note"),
        ("docs/ovens.md", "Read `docs/ovens.md`.\n", "warning"),
        ("README.md", "Bake.\n", "note"),
        ("README.md", "Update the project's `README.md`.\n", "note"),
        ("README.md", "Read [the overview](README.md).\n", "warning"),
        ("README.zh-CN.md", "Bake.\n", "note"),
        ("CONTRIBUTING.md", "Follow `CONTRIBUTING.md`.\n", "note"),
        ("evals/cases.md", "The directory `evals/` is for maintainers.\n", "note"),
        ("evals/cases.md", "Read `evals/cases.md`.\n", "warning"),
        ("references/llms-full.md", "Read `references/llms-full.md`.\n", "note"),
    ],
)
def test_severity_depends_on_how_the_entry_refers_to_the_document(workspace, path, body, expected_severity):
    workspace.write_skill(body=body)
    workspace.write(f"bread-plan/{path}", BROKEN_LINK)
    assert list_severities(workspace) == [expected_severity]


@pytest.mark.parametrize(("referrer", "expected_severity"), [("index.md", "warning"), ("README.md", "note")])
def test_only_an_instruction_document_makes_another_document_reachable(workspace, referrer, expected_severity):
    workspace.write_skill(body=f"Read `{referrer}`.\n")
    workspace.write(f"bread-plan/{referrer}", "Read `references/rye.md`.\n")
    workspace.write("bread-plan/references/rye.md", BROKEN_LINK)
    assert list_severities(workspace) == [expected_severity]


def test_a_self_reference_does_not_make_a_document_reachable(workspace):
    workspace.write_skill()
    workspace.write("bread-plan/references/rye.md", "This is `rye.md`.\n\n" + BROKEN_LINK)
    assert list_severities(workspace) == ["note"]


@pytest.mark.parametrize(("byte_count", "expected_severity"), [(200_000, "warning"), (200_001, "note")])
def test_a_document_over_200_kb_is_a_background_document(workspace, byte_count, expected_severity):
    workspace.write_skill(body="Read `references/rye.md`.\n")
    workspace.write("bread-plan/references/rye.md", (BROKEN_LINK + "\nKnead.\n" * 30_000)[:byte_count])
    assert list_severities(workspace) == [expected_severity]


def test_a_cached_severity_changes_when_the_entry_refers_to_the_document(workspace):
    workspace.write_skill()
    workspace.write("bread-plan/references/rye.md", BROKEN_LINK)
    assert list_severities(workspace) == ["note"]
    workspace.write_skill(body="Read `references/rye.md`.\n")
    assert list_severities(workspace) == ["warning"]


def test_the_contract_and_a_configured_severity_apply_in_a_background_document(workspace):
    workspace.write_skill()
    workspace.write("bread-plan/README.md", BROKEN_LINK)
    assert list_severities(workspace, "--profile", "contract") == ["error"]
    workspace.write_severities({LINK_CHECK: "warning"})
    assert list_severities(workspace) == ["warning"]


@pytest.mark.parametrize(
    ("check", "text"), [("R-13/embedded-secret", TOKEN), ("R-20/hidden-character", HIDDEN_TAGS)], ids=["secret", "tags"]
)
def test_a_security_error_remains_an_error_in_a_background_document(workspace, check, text):
    workspace.write_skill()
    workspace.write("bread-plan/README.md", f"Use {text} here.\n")
    assert list_severities(workspace, check=check) == ["error"]


@pytest.mark.parametrize(("page_count", "expected_severity"), [(3, "warning"), (50, "note")])
def test_a_page_of_a_large_library_is_a_background_document(workspace, page_count, expected_severity):
    workspace.write_skill(body="Search `references/`.\n")
    for number in range(page_count):
        workspace.write(f"bread-plan/references/page{number}.md", "# Page\n" if number else BROKEN_LINK)
    assert list_severities(workspace) == [expected_severity]


@pytest.mark.parametrize("body", ["## Changelog\n\n" + BROKEN_LINK, "~~[The guide](missing.md)~~\n"])
def test_historical_or_struck_text_is_no_instruction(workspace, body):
    workspace.write_skill(body=body)
    assert list_severities(workspace) == ["note"]
