"""Problems, findings and the value types that they contain."""

from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    def is_at_least(self, level: str) -> bool:
        """Return whether this severity is at least `level`, which is a severity or "never"."""
        order = ("note", "warning", "error", "never")
        return order.index(self) >= order.index(level)


class Profile(StrEnum):
    PORTABLE = "portable"
    CONTRACT = "contract"


class Safety(StrEnum):
    SAFE = "safe"
    """The skill determines exactly one correct result, and the meaning is preserved."""
    UNSAFE = "unsafe"
    """The fix is deterministic, but moves or renames something, or chooses between conflicting values."""


class Span(NamedTuple):
    """A range of UTF-8 bytes in the file at the project-relative `path`. The default range means the whole file."""

    path: str
    start: int = -1
    end: int = -1

    @property
    def is_whole_file(self) -> bool:
        return self.start < 0


class Problem(NamedTuple):
    """What a check yields. The engine converts each Problem to a Finding."""

    span: Span
    message: str
    guidance: str | None = None
    """Replaces the check's general guidance."""
    severity: Severity | None = None
    """Replaces the check's severity."""
    condition: str | None = None
    """A key of `conditions` in data/hosts.json, which lists the effect on each host."""
    replacement: str | None = None
    """The correct value for the fixer to write, if the check has determined one."""
    subject: str = ""
    """Distinguishes problems whose spans have equal text. It is part of the stored digest."""
    size: int | None = None
    """The measured value, for a problem that reports a size."""
    cause: str | None = None
    """Shared by problems that have one cause but differing messages."""
    convention: str | None = None
    """Shared by notes that may follow one convention of a collection. Several such notes are reported as one."""
    is_certain: bool = False
    """Whether a note reports a definite but harmless defect, so that `fix --unsafe` needs no `--select` for it."""


class TextEdit(NamedTuple):
    """An edit of a fix, which replaces `old_text` with `new_text`. Lines and columns are counted as in Finding."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    old_text: str
    new_text: str
    prefix: str
    """The common start of both texts, so that `old_text` has no earlier match from the start of `line`."""


class Finding(NamedTuple):
    """One defect. Lines and columns count from 1, and columns count code points."""

    id: str
    rule: str
    check: str
    severity: Severity
    skill: str
    path: str
    line: int | None
    column: int | None
    end_line: int | None
    end_column: int | None
    message: str
    guidance: str
    context: str | None
    fix: str
    underline: tuple[int, int]
    """The range of `context` that contains the defect."""
    digest: str
    """A hash of the content that the finding refers to."""
    size: int | None
    cause_id: str
    """Equal for the findings that one decision or one kind of edit resolves."""
    condition: str | None
    edits: tuple[TextEdit, ...] = ()
    """Every edit of the fix, last position first. Empty if the fix is not a text edit, or could reveal a secret."""
    lapsed_reason: str | None = None
    """The reason of a waiver that matched until the content changed."""
    is_security: bool = False
    convention: str | None = None

    @property
    def cause(self) -> str:
        """`cause_id`, under its name in the JSON report."""
        return self.cause_id

    english_message: str | None = None
    """Set if `message` is in another language, since ids, the order and waivers must not depend on it."""

    def get_english_message(self) -> str:
        return self.english_message or self.message

    def get_position_key(self) -> tuple[str, int, int]:
        return self.path, self.line or 0, self.column or 0

    def remove_fix(self) -> "Finding":
        return self._replace(fix="manual", edits=())


def compute_short_id(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="surrogateescape")).hexdigest()[:12]
