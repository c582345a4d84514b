"""Decide whether the reason for a new waiver is specific. Stored waivers are not subject to this."""

import unicodedata

from skill_standardization.core.patterns import compile_lazily

_MIN_WORD_COUNT = 2
_CHARACTERS_PER_WORD = 2
# Thai, kana and Han, which are written without spaces.
_UNSPACED_RANGES = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_UNSPACED_CHARACTER = compile_lazily(f"[{_UNSPACED_RANGES}]")
_WORD = compile_lazily(rf"[^\W\d_{_UNSPACED_RANGES}]+")
# Function words, placeholders, and words that only restate the category.
_STOP_WORDS = compile_lazily(
    r"\b(?:an|the|this|that|it|its|is|isn|are|was|be|to|of|me|my|we|not?|just|all|here|looks?|seems?|because|false"
    r"|positives?|fp|alarm|wrong|incorrect|ok|okay|fine|good|ignored?|skip|waived?|finding|problem|issue|real|reason"
    r"|todo|tbd|none|foo|bar|baz|asdf)\b"
    r"|误报|误判|誤報|假阳性|没有?问题|不是问题|忽略|跳过|可以|无需|不用|处理|属于|确认|原因|理由|待定|一个|[这那是的了个]"
)


def is_informative_reason(reason: str) -> bool:
    """Return whether `reason` has `_MIN_WORD_COUNT` distinct words that are not stop words."""
    text = _STOP_WORDS.sub(" ", unicodedata.normalize("NFKC", reason).lower())
    words = {word for word in _WORD.findall(text) if len(set(word)) > 1}
    return len(words) + len(set(_UNSPACED_CHARACTER.findall(text))) / _CHARACTERS_PER_WORD >= _MIN_WORD_COUNT
