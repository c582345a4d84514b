"""R-23/line-endings judges the content that git stores."""

import pytest


@pytest.mark.parametrize(("stored_newline", "expected_checks"), [("\n", []), ("\r\n", ["R-23/line-endings"])])
def test_a_crlf_checkout_is_judged_by_the_index(workspace, stored_newline, expected_checks):
    workspace.write_skill("tea")
    workspace.write("tea/scripts/brew.sh", f"date{stored_newline}".encode())
    workspace.run_git("init", "-q")
    workspace.run_git("-c", "core.autocrlf=false", "add", ".")
    workspace.write("tea/scripts/brew.sh", b"date\r\n")
    assert workspace.list_check_ids("--select", "R-23/line-endings") == expected_checks
