"""Messages: whole-sentence English templates with named parameters, and the formatting of those parameters."""

from collections.abc import Iterable
from typing import Any, Self

from skill_standardization.core.language import get_language, translate
from skill_standardization.core.secrets import redact

_MAX_QUOTE_LENGTH = 100


class Message(str):
    """The text of `template.format(**parameters)` in the current language. Both are kept, for other languages.

    `template` must be a string literal. A parameter that is English text must itself be a Message.
    """

    __slots__ = "parameters", "template"
    template: str
    parameters: dict[str, Any]

    def __new__(cls, template: str, /, **parameters: Any) -> Self:
        if get_language() == "en":
            message = str.__new__(cls, template.format_map(parameters))
        else:
            values = {
                name: refresh_message(value) if isinstance(value, Message) else value
                for name, value in parameters.items()
            }
            message = str.__new__(cls, translate(template).format(**values))
        message.template, message.parameters = template, parameters
        return message

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)


def refresh_message(text: str) -> str:
    """Return `text` in the current language, if it is a Message. A constant is created before the language is set."""
    return Message(text.template, **text.parameters) if isinstance(text, Message) and get_language() != "en" else text


def localize(text: str) -> str:
    """Return a Message, or a declared English text such as a check's title, in the current language."""
    return refresh_message(text) if isinstance(text, Message) else translate(text)


def render_english(text: str) -> str:
    if not isinstance(text, Message):
        return text
    return text.template.format(**{name: render_english(value) for name, value in text.parameters.items()})


def pluralize(singular: str, plural: str, /, count: int, **parameters: Any) -> Message:
    """Return the Message of the template that agrees with `count`, which is also one of its parameters."""
    return Message(singular if count == 1 else plural, count=count, **parameters)


def join_messages(parts: Iterable[str | None], separator: str = " ") -> Message:
    """Concatenate whole sentences or independent clauses. Empty `parts` are omitted."""
    parameters = {f"part{index}": part for index, part in enumerate(filter(None, parts))}
    return Message(separator.join(f"{{{name}}}" for name in parameters), **parameters)


def format_code(text: str) -> str:
    """Quote `text` from a skill as a code span: on one line, truncated, and with secrets masked."""
    line = " ".join(redact(text).split())
    return f"`{line}`" if len(line) <= _MAX_QUOTE_LENGTH else f"`{line[:_MAX_QUOTE_LENGTH]}…`"


def format_list(items: Iterable[str], conjunction: str = "and", max_count: int = 8) -> str:
    """Return "a, b and c". `conjunction` is "and" or "or". Items beyond `max_count` are counted, not listed."""
    words = list(items)
    if len(words) > max_count:
        words[max_count - 1 :] = [Message("{count} more", count=len(words) - max_count + 1)]
    if len(words) < 2:
        return words[0] if words else ""
    head = join_messages(words[:-1], ", ")
    if conjunction == "or":
        return Message("{items} or {last_item}", items=head, last_item=words[-1])
    return Message("{items} and {last_item}", items=head, last_item=words[-1])


def find_closest_match(word: str, candidates: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(word[:_MAX_QUOTE_LENGTH], list(candidates), 1, cutoff)), None)


def format_suggestion(word: str, candidates: Iterable[str], cutoff: float = 0.4) -> str:
    """Return " Did you mean `x`?", with its leading space, or "" if no candidate reaches the similarity `cutoff`."""
    match = find_closest_match(word, candidates, cutoff)
    return Message(" Did you mean {match}?", match=format_code(match)) if match else ""


def add_suggestion(
    message: Message, word: str, candidates: Iterable[str], cutoff: float = 0.4, fallback: str = ""
) -> Message:
    return join_messages([message, format_suggestion(word, candidates, cutoff) or fallback], "")
