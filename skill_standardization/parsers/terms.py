"""Match vocabulary in text: English terms as whole words in any case, Chinese ones anywhere."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from skill_standardization.core.patterns import compile_lazily

HAN = compile_lazily(r"[\u4e00-\u9fff]")


def _is_word_character(text: str, index: int) -> bool:
    return 0 <= index < len(text) and text[index].isascii() and (text[index].isalnum() or text[index] == "_")


def _is_inside_word(text: str, index: int) -> bool:
    return _is_word_character(text, index - 1) and _is_word_character(text, index)


@lru_cache(maxsize=1)  # consecutive searches often have the same text
def _convert_to_lower_case(text: str) -> str:
    return text.replace("İ", "i").lower()  # the only letter that is longer in lower case


@lru_cache(maxsize=256)
def _list_search_terms(terms: tuple[str, ...], is_ascii: bool) -> list[tuple[str, str]]:
    """Return each of `terms` with its lower-case form. With `is_ascii`, omit those that ASCII text cannot contain."""
    return [(term, term.lower()) for term in terms if not is_ascii or term.lower().isascii()]


def find_terms(text: str, terms: Iterable[str]) -> Iterator[tuple[str, int]]:
    """Yield each occurrence of one of `terms` in `text`, with its index."""
    lower_text = _convert_to_lower_case(text)
    for term, lower_term in _list_search_terms(tuple(terms), lower_text.isascii()):
        if lower_term not in lower_text:  # a third of the cost of `find` on a short text
            continue
        start = lower_text.find(lower_term)
        while start >= 0:
            if not _is_inside_word(lower_text, start) and not _is_inside_word(lower_text, start + len(term)):
                yield term, start
            start = lower_text.find(lower_term, start + len(term)) if term else -1


def has_term(text: str, terms: Iterable[str]) -> bool:
    return next(find_terms(text, terms), None) is not None
