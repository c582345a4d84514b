"""Find the names that resemble a given name, in time that does not grow with the number of names."""

from collections.abc import Iterable, Iterator

_MIN_TYPO_LENGTH = 6
_MAX_CANDIDATES = 200
_INFLECTIONS = ("", "s", "es", "er", "ner", "or", "ing", "ning", "ion", "ed", "r", "ment")


class SimilarityIndex:
    """Two hyphenated names are similar if they differ by one typo, one inflection, or one added or removed word."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names_by_word: dict[str, list[str]] = {}
        self._results_by_name: dict[str, list[str]] = {}
        for name in names:
            for word in {word[:4] for word in name.split("-")}:
                self._names_by_word.setdefault(word, []).append(name)

    def find_similar(self, name: str) -> list[str]:
        if name not in self._results_by_name:
            self._results_by_name[name] = self._search(name)
        return self._results_by_name[name].copy()

    def _search(self, name: str) -> list[str]:
        groups = sorted(filter(None, (self._names_by_word.get(word[:4]) for word in name.split("-"))), key=len)
        candidates = {candidate for group in groups[:2] for candidate in group[:_MAX_CANDIDATES]}
        return sorted(candidate for candidate in candidates if candidate != name and is_similar(name, candidate))


def is_similar(name: str, other_name: str) -> bool:
    return is_misspelling(name, other_name) or _differs_by_word(name.split("-"), other_name.split("-"))


def is_misspelling(name: str, other_name: str) -> bool:
    """Return whether the names differ by one letter, by their hyphens, or by the inflection of one word."""
    if name.replace("-", "") == other_name.replace("-", ""):
        return True
    words, other_words = name.split("-"), other_name.split("-")
    if len(words) != len(other_words):
        return False
    differences = [pair for pair in zip(words, other_words, strict=True) if pair[0] != pair[1]]
    if len(differences) != 1:
        return False
    [(word, other_word)] = differences
    if any(map(str.isdigit, word + other_word)) or len(name) < _MIN_TYPO_LENGTH or min(len(word), len(other_word)) < 4:
        return False
    stems, other_stems = (
        {text.removesuffix(suffix).rstrip("e") for suffix in _INFLECTIONS} for text in (word, other_word)
    )
    return bool(stems & other_stems) or not set(_iter_deletions(word)).isdisjoint(_iter_deletions(other_word))


def _iter_deletions(word: str) -> Iterator[str]:
    yield word
    yield from (word[:index] + word[index + 1 :] for index in range(len(word)))


def _differs_by_word(words: list[str], other_words: list[str]) -> bool:
    shorter, longer = sorted((words, other_words), key=len)
    if len(shorter) == len(longer):
        return sorted(shorter) == sorted(longer)
    if len(longer) != len(shorter) + 1 or shorter[0] not in longer[:2]:
        return False
    return any(longer[:index] + longer[index + 1 :] == shorter for index in range(len(longer)))
