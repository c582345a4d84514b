"""The output of `rules` and `explain`."""

from helpers import LINK_CHECK


def test_rules_lists_each_check_once(workspace):
    rows = workspace.run("rules", "--format", "json").json
    by_id = {row["check"]: row for row in rows}
    assert len(by_id) == len(rows)
    assert {tuple(row) for row in rows} == {("check", "rule", "layer", "severity", "profile", "fix", "title")}
    assert [by_id[LINK_CHECK][key] for key in ("rule", "layer", "severity", "profile")] == [
        "R-23",
        "L4",
        "warning",
        "portable",
    ]
    assert set(by_id) <= set(workspace.run("rules").out.split())


def test_explain_accepts_a_check_or_rule_id(workspace):
    check, rule, unknown = (workspace.run("explain", id) for id in (LINK_CHECK, "R-23", "R-23/broken-lnk"))
    assert (check.code, rule.code, unknown.code) == (0, 0, 2)
    assert check.out.startswith(f"{LINK_CHECK}: warning")
    assert "To fix:" in check.out
    assert check.out in rule.out
    assert "R-23/broken-anchor" in rule.out
    assert LINK_CHECK in unknown.err
