"""Run command lines in one process of a build, for `differential.py`.

Reads a JSON list of [directory, arguments] on standard input, and writes a JSON list of [exit code, output].
"""

import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout

from skill_standardization.cli import run


def run_command(directory: str, arguments: list[str]) -> tuple[int, str]:
    os.chdir(directory)
    stream = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", errors="backslashreplace", write_through=True)
    with redirect_stdout(stream), redirect_stderr(io.StringIO()):
        exit_code = run(arguments)
    return exit_code, stream.buffer.getvalue().decode(errors="backslashreplace")


if __name__ == "__main__":
    json.dump([run_command(*command) for command in json.load(sys.stdin)], sys.stdout)
