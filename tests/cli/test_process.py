"""The process starts and exits without a traceback, and imports only the libraries that it needs."""

import json
import subprocess
import sys

import pytest
from helpers import BROKEN_LINK

from skill_standardization.engine import jobs

INTERRUPT_AT_IMPORT = """
import sys
class Interrupter:
    def find_spec(self, name, *arguments):
        if name == "click":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupter())
from skill_standardization.__main__ import main
main()
"""


def test_ctrl_c_during_startup_exits_130():
    process = subprocess.run([sys.executable, "-c", INTERRUPT_AT_IMPORT], capture_output=True, text=True)
    assert (process.returncode, process.stderr) == (130, "skillstd: interrupted.\n")


@pytest.mark.parametrize(("requests", "expected_code"), [(["shutdown"], 0), ([], 1)])
def test_the_language_server_exits_0_only_after_shutdown(requests, expected_code):
    messages = [{"id": 0, "method": "initialize", "params": {"capabilities": {}}}]
    messages += [*({"id": 1, "method": method} for method in requests), {"method": "exit"}]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    stream = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    process = subprocess.run([sys.executable, "-m", "skill_standardization", "lsp"], input=stream, capture_output=True)
    assert (process.returncode, process.stderr) == (expected_code, b"")


def raise_error(*arguments):
    raise RuntimeError("burnt")


def test_an_internal_error_prints_no_traceback(workspace, monkeypatch):
    workspace.write_skill()
    monkeypatch.setattr(jobs, "discover", raise_error)
    with pytest.raises(RuntimeError, match="burnt"):  # the other tests rely on this to detect internal errors
        workspace.run("audit")
    result = workspace.run("audit", allow_internal_error=True)
    assert (result.code, result.out) == (2, "")
    [line] = result.err.splitlines()
    assert "burnt" in line


def test_a_default_audit_imports_no_heavy_library(workspace):
    workspace.write_skill("rye", BROKEN_LINK)
    program = "import sys; from skill_standardization.cli import run; run(['audit']); print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "R-23/broken-link" in process.stdout
    assert not {"libcst", "jsonschema", "rich"} & set(process.stdout.splitlines()[-1].split())
