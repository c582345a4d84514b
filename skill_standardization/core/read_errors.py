"""Why a file or directory cannot be read."""

from enum import Enum, auto
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.core.messages import Message, format_code


class ReadErrorKind(Enum):
    MISSING = auto()
    DANGLING_SYMLINK = auto()
    OUTSIDE_PROJECT = auto()
    LIMIT_EXCEEDED = auto()
    BINARY = auto()
    OTHER = auto()


class ReadError(NamedTuple):
    reason: str
    """A predicate whose subject is the file, such as "does not exist"."""
    kind: ReadErrorKind = ReadErrorKind.OTHER
    target: str = ""
    """The target of a dangling symlink."""

    def describe(self, path: str) -> Message:
        return Message("{path} {reason}.", path=path, reason=self.reason)


MISSING = ReadError(Message("does not exist"), ReadErrorKind.MISSING)
OUTSIDE = ReadError(
    Message("is a symlink to a path outside the project; pass --follow-links to read it"), ReadErrorKind.OUTSIDE_PROJECT
)
BINARY = ReadError(Message("is not a text file"), ReadErrorKind.BINARY)
NOT_REGULAR = ReadError(Message("is not a regular file"))
SYMLINK_LOOP = ReadError(Message("is a circular symlink"))


def make_dangling_error(target: str) -> ReadError:
    reason = Message("is a symlink to {target}, which does not exist", target=format_code(target))
    return ReadError(reason, ReadErrorKind.DANGLING_SYMLINK, target)


def make_limit_error(reason: str) -> ReadError:
    return ReadError(reason, ReadErrorKind.LIMIT_EXCEEDED)


def check_size(size: int, limit_name: str = "file-bytes") -> ReadError | None:
    """Return an error if `size` exceeds the limit named `limit_name` in data/limits.json."""
    limit = data.get_limit(limit_name)
    if size > limit:
        return make_limit_error(Message("exceeds the limit of {limit:,} bytes for one file", limit=limit))
    return None
