"""Find which bundled files an agent reaches from `SKILL.md`."""

from collections.abc import Iterator
from itertools import islice

from skill_standardization.core.caching import cached_property
from skill_standardization.core.markers import define_marker
from skill_standardization.core.paths import get_base_name, get_parent
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.memo import memoize
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.source import Source

# Converts ASCII letters to lower case, and all but letters and digits to spaces.
_WORD_TABLE = bytes(byte if bytes([byte]).isalnum() else 32 for byte in range(256)).lower()
_MAINTAINER_DOCUMENT = compile_lazily(
    r"(?i)(?:^|/)(?:(?:readme|contributing|agents|claude|todo|roadmap)(?:[._-]\w\w(?:[-_]\w\w)?)?\.md$"
    r"|(?:tests?|evals?|fixtures)/)"
)
_WILDCARDS = b"*", b"<", b"{", b"[", b"N", b"$"
_SEPARATOR = compile_lazily(b"[-_]")
_GLOB_EXPRESSION = rb"[-_](?:[*<{\[$]|N\b)"
_GLOB = compile_lazily(_GLOB_EXPRESSION)
_GLOB_MARKER = define_marker(_GLOB_EXPRESSION)
# A dump of a website, or a template, whose paths start at the directory that it is copied to.
_COPIED_DOCUMENT = compile_lazily(r"(?:^|/)(?:llms[^/]*$|templates/)")
_DISCLAIMED_HEADING = compile_lazily(
    r"(?i)^\W*(?:change ?log|(?:version|revision|change) history|history\W*$|release notes|roadmap|future|planned"
    r"|更新(?:日志|记录|履歴)|变更(?:日志|记录)|版本(?:历史|记录)|変更履歴|변경 ?이력)"
)
_MAX_UNINDEXED_LOOKUPS = 30
_MAX_SEARCHED_DOCUMENTS = 20
_MAX_INSTRUCTION_COUNT = 40
_MAX_AUTHORED_BYTES = 200_000


def _refers_to_directory(source: Source, directory: str) -> bool:
    """Return whether `source` names `directory` itself, not only as part of a file's path."""
    needle, content = get_base_name(directory).encode(errors="surrogateescape"), source.data
    offset = content.find(needle)
    while offset >= 0:
        rest = content[offset + len(needle) : offset + len(needle) + 2]
        if rest[:1] in b"\"'`)" or (rest[:1] == b"/" and not rest[1:].isalnum() and rest[1:] < b"\x80"):
            return True
        offset = content.find(needle, offset + len(needle))
    return False


def _contains_word(content: bytes, word: bytes, completions: tuple[bytes, ...] = (b"",)) -> bool:
    """Return whether `word` starts a word of `content` at an offset where one of `completions` starts too."""
    offset = -1
    while (offset := content.find(word, offset + 1)) >= 0:
        previous = content[offset - 1 : offset]
        if not previous.isalnum() and previous != b"-" and content.startswith(completions, offset):
            return True
    return False


def _refers_to_file(source: Source, target: Source) -> bool:
    name = get_base_name(target.name)
    stem = name.rpartition(".")[0]
    # Imports and many indexes omit the extension.
    needle = stem if not name.endswith(".md") or not stem.isalpha() else name
    encoded = needle.encode(errors="surrogateescape")
    if _contains_word(source.data, encoded) or (
        " " in needle and _contains_word(source.data, encoded.replace(b" ", b"%20"))
    ):
        return True
    # R-23 reports a case mismatch.
    return _contains_word(source.lower_case, name.encode(errors="surrogateescape").lower())


def _split_words(content: bytes) -> list[bytes]:
    return content.translate(_WORD_TABLE).split()


class ReferrerIndex:
    """Finds which of `sources` name a file, in time that is linear in their number."""

    def __init__(self, sources: list[Source]) -> None:
        self._sources = sources
        self._lookup_count = 0
        self._by_directory: dict[str, list[Source]] = {"": []}

    @cached_property
    def _by_word(self) -> dict[bytes, list[Source]]:
        index: dict[bytes, list[Source]] = {}
        for source in self._sources:
            for word in set(_split_words(source.data)):
                index.setdefault(word, []).append(source)
        return index

    @cached_property
    def _with_globs(self) -> list[Source]:
        return [source for source in self._sources if _GLOB_MARKER in source.markers]

    def _find_directory_referrers(self, directory: str) -> list[Source]:
        """Return at most two sources that name `directory` or an ancestor, since one may be the target itself."""
        if directory not in self._by_directory:
            referrers = islice((source for source in self._sources if _refers_to_directory(source, directory)), 2)
            self._by_directory[directory] = [*referrers, *self._find_directory_referrers(get_parent(directory))][:2]
        return self._by_directory[directory]

    def iter_referrers(self, target: Source) -> Iterator[Source]:
        stem = get_base_name(target.name).rpartition(".")[0].encode(errors="surrogateescape")
        words = _split_words(stem)[: 1 if b" " in stem else None] if len(self._sources) > 1 else []
        self._lookup_count += 1
        if self._lookup_count <= _MAX_UNINDEXED_LOOKUPS:  # building the index costs as much as many searches
            word = max(words, key=len, default=b"")
            candidates = self._sources
        else:
            word = b""
            candidates = min((self._by_word.get(word, []) for word in words), key=len, default=self._sources)
        for source in candidates:
            if (not word or word in source.lower_case) and _refers_to_file(source, target):
                yield source
        if self._with_globs and (prefixes := [stem[: match.end()] for match in _SEPARATOR.finditer(stem)]):
            globs = tuple(prefix + wildcard for prefix in prefixes for wildcard in _WILDCARDS)
            for source in self._with_globs:
                if _contains_word(source.data, prefixes[0], globs) and _GLOB.search(source.data):
                    yield source
        yield from self._find_directory_referrers(get_parent(target.name))

    def find_referrer(self, target: Source) -> Source | None:
        return next((source for source in self.iter_referrers(target) if source is not target), None)

    def has_referrer(self, target: Source) -> bool:
        """Test the directory first, since that result is shared by all of its files."""
        referrers = self._find_directory_referrers(get_parent(target.name))
        return any(source is not target for source in referrers) or self.find_referrer(target) is not None


@memoize
def get_entry_index(skill: Skill) -> ReferrerIndex:
    return ReferrerIndex(skill.docs_and_scripts[:1])


@memoize
def _get_instruction_index(skill: Skill) -> ReferrerIndex:
    return ReferrerIndex([document for document in skill.docs[1:] if not _MAINTAINER_DOCUMENT.search(document.name)])


@memoize
def is_background_document(skill: Skill, document: Document) -> bool:
    """Return whether `document` is not an instruction: it is for maintainers, a copy of a website, or unreferenced."""
    if skill.entry is None or document is skill.entry:
        return False
    if (
        _COPIED_DOCUMENT.search(document.name)
        or "/." in f"/{document.name}"
        or len(document.data) > _MAX_AUTHORED_BYTES
    ):
        return True
    if _MAINTAINER_DOCUMENT.search(document.name):
        name = document.name.encode(errors="surrogateescape")
        # A bare `README.md` in prose usually means that of the user's project.
        needles = [name] if b"/" in name else [b"](" + name, b"](./" + name]
        return not any(needle in skill.entry.data for needle in needles)
    if len(skill.docs) > _MAX_INSTRUCTION_COUNT or document.name.startswith("docs/"):  # a library or a manual
        return not _contains_word(skill.entry.data, get_base_name(document.name).encode(errors="surrogateescape"))
    return not _is_reachable(skill, document)


def _is_reachable(skill: Skill, document: Source) -> bool:
    """Search backwards for a chain of documents from `SKILL.md`. A search that is cut off counts as reachable."""
    pending, seen_names = [document], {document.name}
    for target in pending:
        if get_entry_index(skill).has_referrer(target) or len(pending) > _MAX_SEARCHED_DOCUMENTS:
            return True
        for referrer in islice(_get_instruction_index(skill).iter_referrers(target), _MAX_SEARCHED_DOCUMENTS):
            if referrer.name not in seen_names:
                seen_names.add(referrer.name)
                pending.append(referrer)
    return False


def is_disclaimed(document: Document, offset: int) -> bool:
    """Return whether the text at `offset` is struck through, or in a section about the past or the future."""
    if document.get_text_before(offset).count("~~") % 2:
        return True
    start = document.data.rfind(b"\n## ", 0, offset)
    return start >= 0 and _DISCLAIMED_HEADING.search(document.get_text_after(start + 4, 40)) is not None
