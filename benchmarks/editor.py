"""Time `skillstd lsp` from a change to SKILL.md until its diagnostics arrive, and print a Markdown table."""

import argparse
import json
import os
import platform
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from speed import list_files, parse_directory, parse_positive_integer
from timing import RunError, format_markdown_table

TARGET_MS = 20


class Client:
    """A minimal protocol client, so that the measured time is the server's."""

    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.input, self.output = server.stdin, server.stdout

    def send(self, method: str, params: object = None, **fields: int) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def receive(self) -> Any:
        length = 0
        while header := self.output.readline().strip():
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
        if not length:
            raise RunError("the server closed its output")
        return json.loads(self.output.read(length))

    def request(self, method: str, params: object = None) -> list[tuple[float, Any]]:
        """Send a request, and return the arrival time and content of each message before its response."""
        self.send(method, params, id=1)
        notifications = []
        while "id" not in (message := self.receive()):
            notifications.append((time.perf_counter(), message))
        return notifications

    def time_diagnostics(self, method: str, params: object) -> float:
        """Send a notification, and return the milliseconds until the last diagnostics arrive."""
        start = time.perf_counter()
        self.send(method, params)
        # The server handles messages in order, so the response to an unknown request follows all diagnostics.
        messages = self.request("$/mark")
        times = [
            arrival_time for arrival_time, message in messages if message["method"] == "textDocument/publishDiagnostics"
        ]
        if not times:
            raise RunError(messages[0][1]["params"]["message"] if messages else "no diagnostics; is it excluded?")
        return (times[-1] - start) * 1000


def measure_skill(client: Client, skill: Path, runs: int) -> float:
    """Return the median milliseconds of `runs` changes. Each appends a letter, so that no text repeats."""
    entry = skill / "SKILL.md"
    uri, text = entry.as_uri(), entry.read_bytes().decode(errors="replace") + "\n"
    opened = {"uri": uri, "languageId": "markdown", "version": 0, "text": text}
    client.time_diagnostics("textDocument/didOpen", {"textDocument": opened})
    changes = (
        {"textDocument": {"uri": uri, "version": run}, "contentChanges": [{"text": text + "a" * run}]}
        for run in range(1, runs + 1)
    )
    median = statistics.median(client.time_diagnostics("textDocument/didChange", change) for change in changes)
    client.time_diagnostics("textDocument/didClose", {"textDocument": {"uri": uri}})
    return median


def parse_skill_directory(text: str) -> Path:
    if not (parse_directory(text) / "SKILL.md").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no SKILL.md")
    return parse_directory(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("skills", type=parse_skill_directory, nargs="+", metavar="DIR", help="a skill directory")
    parser.add_argument(
        "--runs", type=parse_positive_integer, default=21, help="changes to each skill (default: %(default)s)"
    )
    options = parser.parse_args()
    program = shutil.which("skillstd")
    if program is None:
        parser.error("skillstd is not on PATH")

    rows, medians = [], []
    with subprocess.Popen(
        [program, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        client = Client(server)
        try:
            client.request("initialize", {"processId": os.getpid(), "capabilities": {}})
            client.send("initialized", {})
            for skill in options.skills:
                medians.append(measure_skill(client, skill, options.runs))
                sizes = [path.stat().st_size for path in list_files(skill)]
                rows.append(
                    [f"`{skill.name}`", str(len(sizes)), f"{sum(sizes) / 1000:.0f} kB", f"{medians[-1]:.1f} ms"]
                )
        except RunError as error:
            parser.exit(1, f"{options.skills[len(rows)]}: {error}\n")
        finally:
            server.terminate()
    print(format_markdown_table(["Skill", "Files", "Size", "Change to diagnostics"], rows))
    print(
        f"\nThe median skill takes {statistics.median(medians):.1f} ms, and {sum(ms < TARGET_MS for ms in medians)} of "
        f"{len(medians)} are under the target of {TARGET_MS} ms. Each time is the median of {options.runs} changes, on "
        f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores."
    )


if __name__ == "__main__":
    main()
