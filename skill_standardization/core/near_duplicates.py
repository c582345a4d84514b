"""Group nearly identical texts, in time that is linear in their number."""

import unicodedata
from collections.abc import Sequence
from functools import reduce
from itertools import repeat
from operator import or_
from zlib import crc32

from skill_standardization.core.patterns import compile_lazily

_MIN_SIMILARITY = 0.8
_MASK_BITS = 1021
_KEY_COUNT = 4
_KEY_LENGTH = 8
_MAX_BUCKET_SIZE = 16
# Chinese and Japanese have no spaces, so each pair of adjacent characters is a token.
_UNSPACED = r"\u3040-\u30ff\u3400-\u9fff"
_TOKEN = compile_lazily(rf"(?=([{_UNSPACED}]{{2}}))|([^\W_{_UNSPACED}]+)")
_ASCII_TOKEN_TABLE = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()


def compute_signature(text: str) -> str:
    """Return the MinHash keys of the token pairs in `text`, then a bit mask of its tokens, in hexadecimal.

    The signature is empty if `text` has too few distinct token pairs to compare.
    """
    tokens = _split_tokens(text)
    hashes = list(map(crc32, tokens))
    # The hash of "first second" continues that of "first".
    keys = sorted(set(map(crc32, tokens[1:], map(crc32, repeat(b" "), hashes))))[:_KEY_COUNT]
    mask = reduce(or_, [1 << value % _MASK_BITS for value in hashes], 0)
    return f"%0{_KEY_LENGTH}x" * _KEY_COUNT % tuple(keys) + f"{mask:x}" if len(keys) == _KEY_COUNT else ""


def _split_tokens(text: str) -> list[bytes]:
    if text.isascii():
        return text.encode().translate(_ASCII_TOKEN_TABLE).split()
    return [(pair or word).encode() for pair, word in _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())]


def group_near_duplicates(signatures: Sequence[str]) -> list[list[int]]:
    """Return groups of two or more indexes into `signatures`.

    Each member shares about 80% or more of its tokens (Jaccard index) with the first member of its group. A signature
    is compared only with a bounded number of first members that have one of its keys, so a rare pair is missed.
    """
    groups: list[list[int]] = []
    buckets: dict[str, list[tuple[int, list[int]]]] = {}
    mask_start = _KEY_COUNT * _KEY_LENGTH
    for index, signature in enumerate(signatures):
        if not signature:
            continue
        mask = int(signature[mask_start:], 16)
        keys = [signature[start : start + _KEY_LENGTH] for start in range(0, mask_start, _KEY_LENGTH)]
        if group := _find_group(buckets, keys, mask):
            group.append(index)
            continue
        groups.append([index])
        for key in keys:
            if len(bucket := buckets.setdefault(key, [])) < _MAX_BUCKET_SIZE:
                bucket.append((mask, groups[-1]))
    return [group for group in groups if len(group) > 1]


def _find_group(buckets: dict[str, list[tuple[int, list[int]]]], keys: list[str], mask: int) -> list[int] | None:
    for key in keys:
        for other_mask, group in buckets.get(key, ()):
            if (mask & other_mask).bit_count() >= _MIN_SIMILARITY * (mask | other_mask).bit_count():
                return group
    return None
