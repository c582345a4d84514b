"""The pages under rules/ are up to date, and their examples match the checks."""

import generate_pages
import pages
import pytest
from pages import AUDIT_KINDS, CHECKS, PAGE_DIRECTORY, encode, load_check_examples, load_examples


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
@pytest.mark.parametrize("example", load_examples(AUDIT_KINDS), ids=str)
def test_example_reports_the_documented_findings(example, newline, workspace):
    example.write(workspace.root, newline)
    expected_findings = example.findings
    for fence in example.list_fences("file"):  # a page gives the size of a file with LF line endings
        lf_size, size = (f" has {len(encode(fence, each)):,} bytes" for each in ("\n", newline))
        expected_findings = [line.replace(lf_size, size) for line in expected_findings]
    result = workspace.run(*example.arguments)
    assert result.code in (0, 1), result.err
    assert [line for line in result.out.splitlines() if f" {example.check} " in line] == expected_findings
    assert bool(example.findings) == (example.kind == "Fails")


@pytest.mark.parametrize("check_id", CHECKS)
def test_each_check_is_documented_with_examples(check_id):
    assert {example.kind for example in load_check_examples(check_id)} >= set(AUDIT_KINDS)


def test_no_page_is_stale_or_left_from_a_removed_check():
    expected_pages = generate_pages.render_pages()
    assert set(PAGE_DIRECTORY.rglob("*.md")) == set(expected_pages)
    stale_paths = [path for path, text in expected_pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale_paths, "run `python tests/generate_pages.py`"


@pytest.mark.parametrize("check_id", CHECKS)
def test_page_contains_the_explanation(check_id, workspace):
    page = " ".join((PAGE_DIRECTORY / f"{check_id}.md").read_text(encoding="utf-8").split())
    output = "".join(workspace.run("explain", check_id).out.split())
    check = CHECKS[check_id]
    for text in (*check.explanation.split("\n\n"), check.guidance, *check.options):
        assert text in page
        assert "".join(text.split()) in output


@pytest.mark.parametrize(
    "text",
    [
        "## Background\n\nSome text.\n",
        "### Passes: prose in an example\n\nSome text.\n",
        "### Pases: a misspelled kind\n",
        "### Passes: a fence without a role\n\n```text\ntea\n```\n",
    ],
)
def test_generator_refuses_to_delete_unrecognized_text(text, tmp_path, monkeypatch, request):
    check = next(iter(CHECKS.values()))
    path = tmp_path / f"{check.id}.md"
    path.parent.mkdir()
    path.write_text(text, encoding="utf-8")
    monkeypatch.setattr(pages, "PAGE_DIRECTORY", tmp_path)
    pages.load_sections.cache_clear()
    request.addfinalizer(pages.load_sections.cache_clear)
    with pytest.raises(ValueError, match=check.id):
        generate_pages.render_check_page(check)
