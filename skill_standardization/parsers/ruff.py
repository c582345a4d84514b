"""Syntax errors and undefined names in Python code, from ruff.

ruff lints copies in a private temporary directory, so it sees no configuration or other file of the audited tree.
"""

import json
import os
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from skill_standardization.core.patterns import compile_lazily

_UNDEFINED_NAME = "F821"
# The rules for code that parses but does not compile. Parse errors are always reported.
_COMPILE_RULES = "F404,F406,F407,F621,F622,F701,F702,F704,F706,F707,PLE0115,PLE0117,PLE0118,PLE1142,PLE1700"
_NEWEST_TARGET = (3, 14)
_TIMEOUT_SECONDS = 60
_MAX_RETAINED_BYTES = 16_000_000
_BYTES_PER_THREAD = 200_000
_ENCODING_DECLARATION = compile_lazily(rb"(?:[^\n]*+\n)??[^\n#]*+#[^\n]*?coding[:=]")
# `find_ruff_bin` uses `sysconfig`, whose initialization is not thread-safe before Python 3.12.
_SYSCONFIG_LOCK = threading.Lock()
if sys.platform != "win32":  # a forked worker must not inherit the lock while another thread holds it
    os.register_at_fork(
        before=_SYSCONFIG_LOCK.acquire, after_in_parent=_SYSCONFIG_LOCK.release, after_in_child=_SYSCONFIG_LOCK.release
    )


class RuffError(Exception):
    """ruff is missing, crashed or timed out."""


class Diagnostic(NamedTuple):
    code: str
    message: str
    line: int

    @property
    def is_undefined_name(self) -> bool:
        return self.code == _UNDEFINED_NAME

    @property
    def needs_newer_python(self) -> bool:
        # ruff gives every syntax error the same code, so only its text identifies this case.
        return "was added in Python" in self.message


_recent_results: dict[bytes, list[Diagnostic]] = {}
"""The results by content. They serve the skills of a batch, copies of a skill, and the attempts of a fix."""


def has_recent_result(script: bytes) -> bool:
    return script in _recent_results


def lint_scripts(scripts: Iterable[bytes]) -> dict[bytes, list[Diagnostic]]:
    """Return the diagnostics of each of `scripts`, from at most one process. Raises RuffError."""
    global _recent_results
    recent = _recent_results
    results = {script: recent.get(script, []) for script in scripts}
    if pending := [script for script in results if script not in recent]:
        for entry in _run_ruff(pending):
            script = pending[int(os.path.basename(entry["filename"]).removesuffix(".py"))]
            results[script].append(Diagnostic(entry["code"] or "", entry["message"], entry["location"]["row"]))
        _recent_results = recent | results if sum(map(len, recent)) < _MAX_RETAINED_BYTES else results
    return results


def _convert_to_utf8(script: bytes) -> bytes:
    """Apply the encoding declaration of `script`, which ruff ignores. ruff reports what remains undecodable."""
    from importlib.util import decode_source

    with suppress(SyntaxError, ValueError, LookupError):
        return decode_source(script).encode() if _ENCODING_DECLARATION.match(script) else script
    return script


def _run_ruff(scripts: list[bytes]) -> list[dict[str, Any]]:
    import subprocess
    import tempfile

    major, minor = min(sys.version_info[:2], _NEWEST_TARGET)
    arguments = ["check", "--isolated", "--no-cache", "--ignore-noqa", "--no-respect-gitignore", "--exit-zero"]
    arguments += ["--output-format=json", f"--target-version=py{major}{minor}"]
    arguments += [f"--select={_UNDEFINED_NAME},{_COMPILE_RULES}", "."]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RUFF_")}
    # By default ruff starts one thread per core, which costs more than linting a few scripts.
    thread_count = min(1 + sum(map(len, scripts)) // _BYTES_PER_THREAD, os.cpu_count() or 1)
    environment.setdefault("RAYON_NUM_THREADS", str(thread_count))
    try:
        from ruff import find_ruff_bin

        with _SYSCONFIG_LOCK:
            executable = find_ruff_bin()
        with tempfile.TemporaryDirectory(prefix="skillstd-") as directory:
            for index, script in enumerate(scripts):
                with open(os.path.join(directory, f"{index}.py"), "wb") as file:
                    file.write(_convert_to_utf8(script))
            process = subprocess.run(
                [executable, *arguments],
                cwd=directory,
                env=environment,
                input=b"",
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        if process.returncode:
            raise RuffError(f"ruff exited with status {process.returncode}")
        entries: list[dict[str, Any]] = json.loads(process.stdout)
    except (ImportError, OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise RuffError(f"cannot run ruff: {error}") from error
    return entries
