"""An exception in one check does not stop the other checks."""

from helpers import BROKEN_LINK


def raise_error(*arguments):
    raise RuntimeError("burnt")


def test_a_check_that_raises_exits_2_and_the_others_run(workspace, change_checks, check_failures):
    workspace.write_skill("rye", BROKEN_LINK, name="oat")
    change_checks(lambda checks: [c._replace(run=raise_error) if c.id == "R-05/mismatch" else c for c in checks])
    result = workspace.run("audit", "--format", "json", "--fail-on", "never")
    assert result.code == 2
    assert [(check_id, str(error)) for check_id, error in check_failures] == [("R-05/mismatch", "burnt")]
    assert [finding["check"] for finding in result.json["findings"]] == ["R-23/broken-link"]
    assert "R-05/mismatch" in result.json["not_checked"][0]["reason"]
    for part in ("R-05/mismatch", "rye/SKILL.md", "burnt"):
        assert part in result.err
    assert "Traceback" not in result.err
