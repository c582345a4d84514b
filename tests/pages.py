"""Load the check pages, `rules/R-nn/<name>.md`, whose examples are tests. CONTRIBUTING.md describes their format."""

import re
import shlex
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt
from system_support import require_file_modes, require_program

from skill_standardization.rules.registry import list_builtin_checks

ROOT = Path(__file__).parent.parent
PAGE_DIRECTORY = ROOT / "rules"
AUDIT_KINDS = "Fails", "Passes", "Near miss"
FIX_KINDS = "Fixes", "Not fixed"
FENCE_ROLES = "base", "file", "options", "findings", "fixed"
CHECKS = {check.id: check for check in list_builtin_checks()}


class Fence(NamedTuple):
    attributes: dict
    content: str
    markdown: str


@dataclass
class Example:
    check: str
    kind: str
    title: str
    fences: list = field(default_factory=list)

    def __str__(self):
        return f"{self.check} {self.kind}: {self.title}"

    def list_fences(self, role):
        return [fence for fence in self.fences if role in fence.attributes]

    @property
    def findings(self):
        return [line for fence in self.list_fences("findings") for line in fence.content.splitlines()]

    @property
    def options(self):
        return [word for fence in self.list_fences("options") for word in shlex.split(fence.content)]

    @property
    def arguments(self):
        """The `skillstd` arguments that the page shows and the test runs."""
        selection = ["--select", self.check, *self.options]
        if self.kind in AUDIT_KINDS:
            return ["audit", *selection, "--format", "concise", "--notes"]
        return ["fix", *selection] if CHECKS[self.check].fix == "safe" else ["fix", "--unsafe", *selection]

    def write(self, root, newline):
        if self.check == "R-23/not-executable":
            require_file_modes()
        has_base = bool(self.list_fences("base"))
        if has_base:
            self._write_files(root, newline, "base")
            run_git(root, ["init", "-q"], ["add", "-A"], ["commit", "-qm", "Base"])
        self._write_files(root, newline, "file")
        if has_base:
            run_git(root, ["add", "-A"])

    def _write_files(self, root, newline, role):
        for fence in self.list_fences(role):
            path = root / fence.attributes[role]
            path.parent.mkdir(parents=True, exist_ok=True)
            if "link" in fence.attributes:
                path.symlink_to(fence.content.strip())
            else:
                path.write_bytes(encode(fence, newline))
                path.chmod(0o755 if "executable" in fence.attributes else 0o644)


class Section(NamedTuple):
    """A heading and the blocks up to the next heading."""

    level: int
    title: str
    markdown: str
    fences: list


def run_git(root, *commands):
    require_program("git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in commands:
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def encode(fence, newline):
    text = re.sub(r"⟦U\+([0-9A-F]+)⟧", lambda match: chr(int(match[1], 16)), fence.content)
    text = re.sub(r"⟦(.*?)\*(\d+)⟧", lambda match: match[1].replace("\\n", "\n") * int(match[2]), text)
    newline = {"lf": "\n", "crlf": "\r\n"}.get(fence.attributes.get("newline"), newline)
    return text.replace("\n", newline).encode(fence.attributes.get("encoding", "utf-8"))


@cache
def load_sections(id):
    """Return the sections of the page of the check or rule `id`, or no sections if the page is missing."""
    path = PAGE_DIRECTORY / f"{id}.md"
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    lines, tokens = text.split("\n"), MarkdownIt().parse(text)
    indexes = [index for index, token in enumerate(tokens) if token.type == "heading_open"]
    sections = []
    for start, end in zip(indexes, [*indexes[1:], None], strict=False):
        body = lines[tokens[start].map[1] : tokens[end].map[0] if end else None]
        fences = [
            Fence(
                dict(word.partition("=")[::2] for word in shlex.split(token.info)[1:]),
                token.content,
                "\n".join(lines[slice(*token.map)]),
            )
            for token in tokens[start:end]
            if token.type == "fence"
        ]
        sections.append(Section(int(tokens[start].tag[1]), tokens[start + 1].content, "\n".join(body).strip(), fences))
    return sections


def load_check_examples(check_id):
    """Return the examples of `check_id` in page order. Raises ValueError for an unknown kind or fence role."""
    examples = []
    for section in load_sections(check_id):
        if section.level == 3:
            kind, _, title = section.title.partition(": ")
            example = Example(check_id, kind, title, section.fences)
            if kind not in (*AUDIT_KINDS, *FIX_KINDS):
                raise ValueError(f"{example}: expected a heading that starts with one of {AUDIT_KINDS + FIX_KINDS}")
            if any(fence.attributes.keys().isdisjoint(FENCE_ROLES) for fence in example.fences):
                raise ValueError(f"{example}: expected one of {FENCE_ROLES} after the language of each fence")
            examples.append(example)
    return examples


def load_examples(kinds=(*AUDIT_KINDS, *FIX_KINDS)):
    return [example for check_id in CHECKS for example in load_check_examples(check_id) if example.kind in kinds]
