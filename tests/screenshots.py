"""Regenerate docs/terminal.png and docs/report.png from the sample skills. Requires chromium and a POSIX system."""

import io
import os
import pty
import subprocess
import tempfile
from pathlib import Path

import sample_skills
from helpers import ROOT
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

COLUMN_COUNT = 100
LINE_HEIGHT_PIXELS = 20
PADDING_PIXELS = 20
TERMINAL_COMMAND = ["skillstd", "audit", "skills/changelog-draft", "skills/sql-review"]
TERMINAL_PAGE = f"""<meta charset="utf-8"><body style="margin: 0; background: #1c1f26; color: {{foreground}}">
<pre style="margin: {PADDING_PIXELS}px; font: 14px/{LINE_HEIGHT_PIXELS}px 'DejaVu Sans Mono', monospace"
>{{code}}</pre>"""


def capture_page(page, image_name, width, height):
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--hide-scrollbars"]
    output_options = [f"--window-size={width},{height}", f"--screenshot={ROOT / 'docs' / image_name}"]
    subprocess.run(["chromium", *options, *output_options, page.as_uri()], check=True, capture_output=True)


def run_in_terminal(command):
    """Return the output of `command` on a pseudo-terminal, with its color codes."""
    chunks = []

    def record_output(descriptor):
        chunks.append(os.read(descriptor, 4096))
        return chunks[-1]

    pty.spawn(["env", f"COLUMNS={COLUMN_COUNT}", "TERM=xterm-256color", *command], record_output)
    return b"".join(chunks).decode().replace("\r\n", "\n").rstrip()


def capture_screenshots(directory):
    repository = directory / "team-skills"
    for name, content in sample_skills.FILES.items():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        (repository / name).write_text(content, encoding="utf-8")
    os.chdir(repository)

    output = f"$ {' '.join(TERMINAL_COMMAND)}\n{run_in_terminal(TERMINAL_COMMAND)}"
    console = Console(record=True, file=io.StringIO())
    console.print(Text.from_ansi(output), soft_wrap=True)
    console.save_html(str(directory / "terminal.html"), theme=MONOKAI, code_format=TERMINAL_PAGE, inline_styles=True)
    height = len(output.splitlines()) * LINE_HEIGHT_PIXELS + 2 * PADDING_PIXELS
    capture_page(directory / "terminal.html", "terminal.png", 890, height)

    subprocess.run(["skillstd", "audit", "--output", directory / "report.html"])
    capture_page(directory / "report.html", "report.png", 1200, 1078)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temp_directory:
        capture_screenshots(Path(temp_directory))
        os.chdir(ROOT)
