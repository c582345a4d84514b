"""The limits that bound the time to parse a script."""

import io

from skill_standardization import data
from skill_standardization.core.messages import Message

# Maps each byte to "a" (word), " " (space) or "." (punctuation, or a newline, which ends a statement).
_BYTE_CLASSES = b"".join(
    b"a" if byte > 127 or chr(byte).isalnum() or chr(byte) == "_" else b" " if chr(byte) in " \t\r" else b"."
    for byte in range(256)
)
_BRACKET_WEIGHT = 3


class LimitExceededError(Exception):
    """A script exceeds a limit. `reason` is a clause that names the `limit` and its `unit`."""

    def __init__(self, limit: int, unit: str) -> None:
        self.reason: str = Message("it exceeds the limit of {limit:,} {unit}", limit=limit, unit=unit)
        super().__init__(self.reason)


def get_script_limit(parser_name: str, name: str) -> int:
    return int(data.load("script-limits")[parser_name][name])


def require_size(content: bytes, parser_name: str) -> None:
    """Raise LimitExceededError if `content` has too many tokens. Parse time depends on tokens, not on bytes."""
    limit = get_script_limit(parser_name, "tokens")
    if len(content) > limit:
        classes = content.translate(_BYTE_CLASSES)
        if classes.count(b".") + classes.count(b" a") + classes.count(b".a") > limit:
            raise LimitExceededError(limit, Message("tokens"))
    # Parse time is quadratic in f-string fields, call keywords and the stages of an invalid pipeline,
    # and unclosed objects overflow the stack of the JavaScript parser.
    for character, limit in data.load("script-limits")[parser_name].get("signs", {}).items():
        if len(content) > limit and content.count(character.encode()) > limit:
            raise LimitExceededError(limit, Message("`{character}` characters", character=character))


def require_fit_for_libcst(content: bytes) -> None:
    """Raise LimitExceededError if an upper estimate of the nesting depth could overflow libcst's stack."""
    import tokenize

    require_size(content, "libcst")
    limit = get_script_limit("libcst", "depth")
    # The tokens since the last comma in each open bracket, and the `if` branches in each open block.
    token_counts, branch_counts, lambda_count = [0], [0], 0
    stream = io.StringIO(content.decode(errors="replace"), None)
    try:
        for token_type, text, *_ in tokenize.generate_tokens(stream.readline):
            if token_type == tokenize.NEWLINE:
                token_counts, lambda_count = [0], 0
            elif token_type == tokenize.INDENT:
                branch_counts.append(1)
            elif token_type == tokenize.DEDENT:
                branch_counts.pop()
            elif text in ("(", "[", "{"):
                token_counts[-1] += _BRACKET_WEIGHT
                token_counts.append(0)
            elif text in (")", "]", "}") and len(token_counts) > 1:
                token_counts.pop()
            elif text == ",":
                token_counts[-1] = lambda_count  # a comma between lambda parameters does not end the lambda
            elif token_type not in (tokenize.NL, tokenize.COMMENT):
                if text == "elif" or (text == "if" and token_counts == [0]):
                    branch_counts[-1] = branch_counts[-1] + 1 if text == "elif" else 1
                if text == "lambda":
                    lambda_count += 1
                token_counts[-1] += 1
            # Before Python 3.12, the code in an f-string is part of one token.
            is_f_string = token_type == tokenize.STRING and "f" in text[:2].lower()
            field_tokens = _estimate_field_tokens(text) if is_f_string else 0
            if sum(token_counts) + sum(branch_counts) + field_tokens > limit:
                raise LimitExceededError(limit, Message("levels of nesting"))
    except (tokenize.TokenError, SyntaxError):
        return  # libcst's tokenizer stops there too, before anything is parsed


def _estimate_field_tokens(text: str) -> int:
    """Return half the length of the longest `{...}` field in `text`; few tokens are shorter than two characters."""
    max_length = depth = start = 0
    for index, character in enumerate(text):
        if character == "{" and (depth or "{" not in (text[index - 1], text[index + 1 : index + 2])):
            start, depth = start if depth else index, depth + 1
        elif character == "}" and depth:
            max_length, depth = max(max_length, index - start), depth - 1
    return max_length // 2
