"""Generate a GitHub Actions workflow that installs the auditor from a remote source."""

import json
import re
from importlib import metadata

from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message

WORKFLOW_DIRECTORY = ".github/workflows"
WORKFLOW_FILE = f"{WORKFLOW_DIRECTORY}/skillstd.yml"
_DISTRIBUTION = "skill-standardization"
# Excludes credentials, queries (which may contain tokens), and the metacharacters of YAML, shell and expressions.
_REMOTE_SOURCE = re.compile(
    r"(?:git\+)?https://(?!127\.)[\w-]+(?:\.[\w-]+)+(?::\d+)?/[\w./@%+~-]+(?:#[\w./=&-]+)?", re.ASCII
)
_TEMPLATE = """\
name: Audit agent skills
on: pull_request
permissions:
  contents: read
jobs:
  skillstd:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -I -m pip install "%s"
      - run: skillstd audit --format github --changed "$BASE_COMMIT"
        env:
          BASE_COMMIT: ${{ github.event.pull_request.base.sha }}
"""


def find_installation_source() -> str | None:
    """Return the HTTPS URL that the installation's direct_url.json (PEP 610) records, pinned to a commit or hash."""
    try:
        record = json.loads(metadata.distribution(_DISTRIBUTION).read_text("direct_url.json") or "{}")
        source: str = record["url"]
        if vcs := record.get("vcs_info"):
            source = f"{vcs['vcs']}+{source}@{vcs['commit_id']}"
    except (metadata.PackageNotFoundError, ValueError, KeyError):
        return None
    digest = record.get("archive_info", {}).get("hashes", {}).get("sha256")
    parameters = {"sha256": digest, "subdirectory": record.get("subdirectory")}
    if fragment := "&".join(f"{key}={value}" for key, value in parameters.items() if value):
        source += f"#{fragment}"
    return source if _REMOTE_SOURCE.fullmatch(source) else None


def format_workflow(source: str | None) -> bytes:
    """Return a workflow that installs from `source`, or else from the source of this installation."""
    source = source or find_installation_source()
    if source is None:
        raise UsageError(
            Message(
                "The workflow requires --source, because this installation records no HTTPS URL. "
                "Pass the `git+https://` URL of skillstd's repository, or the `https://` URL of its wheel."
            )
        )
    if not _REMOTE_SOURCE.fullmatch(source):
        raise UsageError(
            Message(
                "Invalid --source: expected a remote `git+https://` or `https://` URL without credentials or a query."
            )
        )
    if source.startswith("https:") and not source.partition("#")[0].endswith((".whl", ".zip", ".tar.gz")):
        source = f"git+{source}"  # pip would download the repository's web page
    return (_TEMPLATE % f"{_DISTRIBUTION} @ {source}").encode()
