"""Measure the latency and resident memory of `audit --watch` on a temporary copy of a repository. Linux only."""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def read_resident_megabytes(process_id: int) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process_id}/status").read_text())[1]) / 1024


def measure_edits(root: Path, edit_count: int, interval_seconds: float, creates_files: bool) -> None:
    entry_paths, latencies = sorted(root.rglob("SKILL.md")), []
    command = [sys.executable, "-m", "skill_standardization", "audit", "--watch"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if line.startswith("Watching"))
            for index in range(edit_count):
                path = entry_paths[index * 7 % len(entry_paths)]
                temp_path = path.with_suffix(".tmp")
                time.sleep(interval_seconds)
                start_time = time.perf_counter()
                temp_path.write_bytes(path.read_bytes() + f"\nEdit {index}.\n".encode())
                temp_path.replace(path.with_name(f"copy-{index}.md") if creates_files else path)
                next(line for line in process.stdout if "checked again" in line)
                latencies.append((time.perf_counter() - start_time) * 1000)
                if index == 0 or (index + 1) % 100 == 0:
                    print(f"{index + 1} edits: {read_resident_megabytes(process.pid):.1f} MB", flush=True)
        finally:
            process.terminate()
    median, percentile = statistics.median(latencies), statistics.quantiles(latencies, n=20)[-1]
    print(f"{len(entry_paths)} skills: median {median:.0f} ms, p95 {percentile:.0f} ms, max {max(latencies):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--edits", type=int, default=1000)
    parser.add_argument("--interval", type=float, default=0.05, help="seconds between a result and the next edit")
    parser.add_argument("--create", action="store_true", help="create a file instead of editing SKILL.md")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        copy = shutil.copytree(arguments.repository, Path(directory, "repository"), symlinks=True)
        measure_edits(copy, arguments.edits, arguments.interval, arguments.create)
