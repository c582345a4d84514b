"""The bytes of a file. This is the only module that converts offsets to lines and columns."""

import codecs
from bisect import bisect_left, bisect_right
from itertools import accumulate

from skill_standardization.core.caching import cached_property
from skill_standardization.core.findings import Span
from skill_standardization.core.markers import MarkerScan
from skill_standardization.core.secrets import Secret, find_credential_values, find_secrets, mask

# Counting newlines is faster for a few passes over the file, and an index is faster for many.
_MAX_UNINDEXED_PASSES = 4
_MAX_UNINDEXED_BYTES = 200_000
_CARRIAGE_RETURN = ord("\r")


class Source:
    def __init__(self, path: str, name: str, data: bytes) -> None:
        """`path` is relative to the project root, and `name` to the skill's directory."""
        self.path = path
        self.name = name
        self.data = data
        self.markers = MarkerScan(data)
        self._counted_bytes = 0
        self._last_line = 0, 1
        """The offset and result of the last `get_line_number`, from which the next one counts."""
        self._credentials_by_line: dict[int, list[Secret]] = {}
        self._last_column = 0, 0, 0
        """The line start, offset and column of the last `get_position`, so that a long line is decoded only once."""
        self.text_start = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0

    def span(self, start: int, end: int) -> Span:
        return tuple.__new__(Span, (self.path, start, end))  # twice as fast as `Span(...)`

    def text(self, start: int = 0, end: int | None = None) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    @cached_property
    def newline(self) -> str:
        return "\r\n" if self.data[: self.data.find(b"\n") + 1].endswith(b"\r\n") else "\n"

    @cached_property
    def lower_case(self) -> bytes:
        return self.data.lower()

    @cached_property
    def secrets(self) -> list[Secret]:
        return sorted(find_secrets(self.data, self.markers), key=lambda secret: secret.start)

    @cached_property
    def _max_secret_ends(self) -> list[int]:
        return list(accumulate((secret.end for secret in self.secrets), max))

    def get_masked_text(self, start: int, end: int) -> str:
        """Return a range of one line, without its secrets and credential values."""
        first = bisect_right(self._max_secret_ends, start)
        last = bisect_left(self.secrets, end, key=lambda secret: secret.start)
        values = (value for value in self.find_credentials(start) if value.start < end and value.end > start)
        return mask(self.data[start:end], [*self.secrets[first:last], *values], start).decode(errors="replace")

    def find_credentials(self, offset: int) -> list[Secret]:
        """Return the credential values on the line that contains `offset`."""
        start, end = self._find_line_range(offset)
        if start not in self._credentials_by_line:
            values = find_credential_values(self.data[start:end])
            self._credentials_by_line[start] = [value.shift(start) for value in values]
        return self._credentials_by_line[start]

    def align_offset(self, offset: int) -> int:
        """Return the start of the UTF-8 character that contains `offset`."""
        for candidate in range(offset, max(offset - 4, -1), -1):
            if not b"\x80" <= self.data[candidate : candidate + 1] < b"\xc0":
                return candidate
        return offset

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n")[:-1])]

    @property
    def line_count(self) -> int:
        return self.data.count(b"\n") + (0 if self.data.endswith(b"\n") else 1)

    def get_line_number(self, offset: int) -> int:
        start, number = self._last_line if self._last_line[0] <= offset else (0, 1)
        self._counted_bytes += abs(offset - start)
        if self._counted_bytes > _MAX_UNINDEXED_PASSES * len(self.data):
            return bisect_right(self._line_starts, offset)
        number += self.data.count(b"\n", start, offset)
        if offset >= 0:
            self._last_line = offset, number
        return number

    def get_position(self, offset: int) -> tuple[int, int]:
        """Return the one-based line and column of `offset`. Columns count code points."""
        start, _ = self._find_line_range(offset)
        cached_start, decoded_end, column = self._last_column
        if cached_start != start or decoded_end > offset:
            decoded_end, column = start, 0
        column += len(self.text(decoded_end, max(decoded_end, offset)))
        if self.data[offset : offset + 1] < b"\x80" or self.data[offset] >= 0xC0:  # not inside a character
            self._last_column = start, max(decoded_end, offset), column
        return self.get_line_number(offset), column + 1

    def get_line_start(self, number: int) -> int | None:
        return self._line_starts[number - 1] if 0 < number <= len(self._line_starts) else None

    def get_line(self, number: int) -> Span:
        return self.find_line(self._line_starts[number - 1])

    def find_line(self, offset: int) -> Span:
        """Return the span of the line that contains `offset`, without its line ending."""
        return self.span(*self._find_line_range(offset))

    def _find_line_range(self, offset: int) -> tuple[int, int]:
        content = self.data
        if len(content) > _MAX_UNINDEXED_BYTES and offset >= 0:
            number = bisect_right(self._line_starts, offset)
            start, end = self._line_starts[number - 1] or self.text_start, (self.get_line_start(number + 1) or 0) - 1
        else:
            start, end = content.rfind(b"\n", 0, offset) + 1 or self.text_start, content.find(b"\n", offset)
        end = len(content) if end < 0 else end
        return start, end - 1 if end > start and content[end - 1] == _CARRIAGE_RETURN else end

    def find_next_line(self, offset: int) -> int:
        """Return the start of the line after the one that contains `offset`."""
        return self.data.find(b"\n", offset) + 1 or len(self.data)

    def get_line_text(self, offset: int) -> str:
        return self.text(*self._find_line_range(offset))

    def get_text_before(self, offset: int, max_bytes: int = 200) -> str:
        """Return up to `max_bytes` of the text before `offset` on the same line."""
        start = offset - max_bytes if offset > max_bytes else 0
        return self.data[self.data.rfind(b"\n", start, offset) + 1 or start : offset].decode("utf-8", "replace")

    def get_text_after(self, offset: int, max_bytes: int = 200) -> str:
        return self.data[offset : offset + max_bytes].partition(b"\n")[0].decode("utf-8", "replace").rstrip("\r")
