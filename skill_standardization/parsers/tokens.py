"""Estimate the number of model tokens in a text."""

# Lead bytes of kana, Han and Hangul in UTF-8.
_CJK_LEAD_BYTES = bytes(range(0xE3, 0xEE))


def estimate_tokens(content: bytes) -> int:
    """Count one token for each CJK character, and one for every four other bytes."""
    content = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    cjk_count = 0 if content.isascii() else len(content) - len(content.translate(None, _CJK_LEAD_BYTES))
    return cjk_count + (len(content) - 3 * cjk_count + 3) // 4
