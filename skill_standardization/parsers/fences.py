"""Pair code fences as the author intended, to find where CommonMark pairs them differently."""

from bisect import bisect_left
from typing import NamedTuple

from skill_standardization.core.markers import define_marker
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.source import Source

_BACKTICKS = compile_lazily(rb"(```(?<!````)`*+)([^`\n]*+)(?:\n|\Z)")
_TILDES = compile_lazily(rb"(~~~(?<!~~~~)~*+)([^~\n]*+)(?:\n|\Z)")
_FENCE_MARKER = define_marker(rb"```|~~~")
_TILDES_MARKER = define_marker(rb"~~~")
_MARKDOWN_INFO_STRINGS = frozenset((b"", b"markdown", b"md"))
_CONTAINER_PREFIX = compile_lazily(rb"[ \t>]*+(?:(?:[-*+]|[0-9]{1,9}[.)])[ \t]++)*+")
_LANGUAGE = compile_lazily(rb"[\w{\[<.+#-][^`]{0,80}")
_OPEN_COMMENT = compile_lazily(rb"(?m)^[ \t]*+/\*[^\n]*+\n(?:[ \t]*+\*(?!/)[^\n]*+\n)*+\Z")
_HTML_LINE = compile_lazily(rb"(?m)^[ \t>*+0-9.)-]*+<")
_LINE_FEED = ord("\n")
_MAX_COMMENT_BYTES = 8000
_MAX_TRACED_DEFECTS = 20
"""Defects beyond this count are not traced to their cause, which keeps the run time linear."""


class FenceLine(NamedTuple):
    """A line that could open or close a fence."""

    start: int
    delimiter: bytes
    info: bytes
    indent: int
    next_line_start: int

    @property
    def end(self) -> int:
        return self.start + len(self.delimiter)

    def matches(self, opener: "FenceLine") -> bool:
        """Return whether this fence has the character, length and indentation to close `opener`."""
        return self.delimiter.startswith(opener.delimiter) and self.indent < opener.indent + 4


class FenceDefect(NamedTuple):
    opener: FenceLine
    inner: FenceLine | None
    """The opening fence nested in the block; None if the block continues to the end of the file."""
    closer: FenceLine | None
    """The intended closing fence; None if that fence is missing."""


class FencePairing(NamedTuple):
    pairs: list[tuple[FenceLine, FenceLine]]
    defects: list[FenceDefect]
    fence_lines: list[FenceLine]

    @property
    def is_unambiguous(self) -> bool:
        """Whether CommonMark pairs the fences the same way in any container."""
        return not self.defects and all(opener.indent == closer.indent for opener, closer in self.pairs)


def are_fences_isolated(content: bytes, pairing: FencePairing) -> bool:
    """Return whether no HTML block contains an opener, and no line of code can end the container of its fence."""
    previous_end = 0
    for opener, closer in pairing.pairs:
        line_start = opener.start - opener.indent
        if content.find(b"<", previous_end, line_start) >= 0:
            blank_line = max(content.rfind(blank, previous_end, line_start) for blank in (b"\n\n", b"\n\r\n"))
            if _HTML_LINE.search(content, max(blank_line, previous_end), line_start):
                return False
        if indent := opener.indent:
            lines = content[opener.next_line_start : closer.start].split(b"\n")
            quote_depth = content.count(b">", line_start, opener.start)
            prefixes = {line[:indent] for line in lines}
            if any(prefix.strip(b" \t\r>") or prefix.count(b">") != quote_depth for prefix in prefixes):
                return False
        previous_end = closer.next_line_start
    return True


def _is_container_prefix(content: bytes, start: int, end: int) -> bool:
    """Return whether the range has only indentation, quote and list markers. The `*` of a JSDoc line is no marker."""
    if content[start:end].strip() == b"*" and _OPEN_COMMENT.search(content, max(start - _MAX_COMMENT_BYTES, 0), start):
        return False
    return _CONTAINER_PREFIX.fullmatch(content, start, end) is not None


def _find_fence_lines(source: Source, start: int) -> list[FenceLine]:
    content, fences = source.data, []
    has_tildes = _TILDES_MARKER in source.markers
    for expression in (_BACKTICKS, _TILDES) if has_tildes else (_BACKTICKS,):
        for match in expression.finditer(content, start):
            offset, end = match.span()
            if offset and content[offset - 1] == _LINE_FEED:
                indent = 0
            else:
                indent = offset - (content.rfind(b"\n", 0, offset) + 1 or source.text_start)
                if indent and not _is_container_prefix(content, offset - indent, offset):
                    continue
            # Bypass the NamedTuple constructor, which would take half of this loop's time.
            fences.append(tuple.__new__(FenceLine, (offset, match[1], match[2].strip(), indent, end)))
    return sorted(fences) if has_tildes else fences


def pair_fences(source: Source, start: int) -> FencePairing:
    fences = _find_fence_lines(source, start) if _FENCE_MARKER in source.markers else []
    pairing = FencePairing([], [], fences)
    index, is_search_disabled = 0, False
    while index < len(fences):
        opener = fences[index]
        next_fence = fences[index + 1] if index + 1 < len(fences) else None
        is_closed_next = next_fence and next_fence[1:4] == (opener.delimiter, b"", opener.indent)
        if is_closed_next and opener.info not in _MARKDOWN_INFO_STRINGS:
            pairing.pairs.append((opener, fences[index + 1]))  # the fast path, for nearly every block
            index += 2
            continue
        match_index = _find_next_match(fences, index)
        if match_index is not None and _is_closer(source, fences, opener, match_index):
            pairing.pairs.append((opener, fences[match_index]))
            index = match_index + 1
            continue
        is_unpaired_closer = _looks_like_closer(source, opener)
        should_trace = is_unpaired_closer and len(pairing.defects) < _MAX_TRACED_DEFECTS
        if should_trace and (pair_index := _find_first_mispaired_fence(source, pairing)) is not None:
            (opener, inner), is_unpaired_closer = pairing.pairs[pair_index], False
            match_index = bisect_left(fences, inner)
            del pairing.pairs[pair_index:]
        if match_index is None:
            pairing.defects.append(FenceDefect(opener, None, None))
            break
        should_search = not (is_search_disabled or is_unpaired_closer)
        closer_index = _find_intended_closer(source, fences, match_index, opener) if should_search else None
        closer = None if closer_index is None else fences[closer_index]
        is_search_disabled = closer is None and len(pairing.defects) > _MAX_TRACED_DEFECTS
        pairing.defects.append(FenceDefect(opener, fences[match_index], closer))
        index = match_index if closer_index is None else closer_index + 1
    return pairing


def _find_first_mispaired_fence(source: Source, pairing: FencePairing) -> int | None:
    """Return the index of the pair whose closer was intended as an opener, which inverts every later fence."""
    last_defect = pairing.defects[-1] if pairing.defects else None
    min_offset = (last_defect.closer or last_defect.opener).start if last_defect else -1
    for index in reversed(range(len(pairing.pairs))):
        opener, closer = pairing.pairs[index]
        if opener.start < min_offset or not has_text_below(source, closer):
            return None
        if not _looks_like_closer(source, opener):
            return index if _is_introduced(source, closer) else None
    return None


def has_text_below(source: Source, fence: FenceLine) -> bool:
    return bool(source.get_text_after(fence.next_line_start).strip())


def _get_line_above(source: Source, fence: FenceLine) -> str:
    return source.get_line_text(source.find_line(fence.start).start - 1).strip()


def _is_introduced(source: Source, fence: FenceLine) -> bool:
    line_above = _get_line_above(source, fence)
    return not line_above or line_above.endswith((":", "：", "**")) or line_above.startswith("##")


def _looks_like_closer(source: Source, fence: FenceLine) -> bool:
    return not fence.info and not has_text_below(source, fence) and not _is_introduced(source, fence)


def _find_next_match(fences: list[FenceLine], opener_index: int) -> int | None:
    for index in range(opener_index + 1, len(fences)):
        info = fences[index].info
        is_fence = not info or (_LANGUAGE.fullmatch(info) and not _has_escaped_closer(fences, index))
        if is_fence and fences[index].matches(fences[opener_index]):
            return index
    return None


def _has_escaped_closer(fences: list[FenceLine], index: int) -> bool:
    """Return whether the fence after `fences[index]` is escaped with a zero-width space."""
    return index + 1 < len(fences) and fences[index + 1].info == "\u200b".encode()


def _is_closer(source: Source, fences: list[FenceLine], opener: FenceLine, index: int) -> bool:
    """Return whether `fences[index]` is bare and does not open a nested block in a Markdown sample."""
    if opener.info not in _MARKDOWN_INFO_STRINGS or not looks_like_opener(source, fences, index):
        return not fences[index].info
    has_closer = bool(_get_line_above(source, fences[index + 1])) and not has_text_below(source, fences[index + 1])
    return not fences[index].info and not (has_closer and _is_introduced(source, fences[index]))


def _find_intended_closer(source: Source, fences: list[FenceLine], start_index: int, opener: FenceLine) -> int | None:
    """Return the index of the fence that closes `opener`, if those from `start_index` on are nested."""
    depth = 1
    for index in range(start_index, len(fences)):
        if fences[index].matches(opener):
            is_opener = fences[index].info or (depth == 1 and looks_like_opener(source, fences, index))
            depth += 1 if is_opener else -1
            if depth == 0:
                return index
    return None


def looks_like_opener(source: Source, fences: list[FenceLine], index: int) -> bool:
    """Return whether text directly follows `fences[index]`, and the next fence can close it."""
    if index + 1 >= len(fences) or fences[index + 1].info:
        return False
    fence = fences[index]
    return has_text_below(source, fence) and fences[index + 1].start > fence.next_line_start + fence.indent
