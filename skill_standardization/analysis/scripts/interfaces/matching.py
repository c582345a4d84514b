"""Match the arguments of a documented command against a script's interface."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from skill_standardization.analysis.scripts.interfaces.model import (
    CLICK,
    UNBOUNDED,
    Dispatch,
    ExclusiveGroup,
    HandParsed,
    Parameter,
    Parser,
)
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.parsers.shell import Word

_FLAG = compile_lazily(r"(--[A-Za-z][\w-]*|-[A-Za-z][\w.-]*)(?:\[?=(.*))?", re.DOTALL)
_NEGATIVE_NUMBER = compile_lazily(r"-\d*\.?\d+")
_SUBCOMMAND = compile_lazily(r"(?!(?:help|(?:sub)?command|cmd|action)$)[a-z][a-z0-9_:-]*")
_MULTIPLE_VALUES = compile_lazily(r"[*?]|\{.*,|^[<{].*(?:s|list)[>}]$")
_FLAG_IN_SOURCE = compile_lazily(r"-(?=(-[A-Za-z][\w-]{0,200}+))")
_PLACEHOLDER_FLAG = compile_lazily(r"--(?:options?|flags?|args?|params?|arg\d|option\d|x{3})")
_VARIADIC_PLACEHOLDER = compile_lazily(
    r"\$|\.\.\.|…|[<{\[].*(?:option|flag|arg|param|参数|选项)|^(?-i:[A-Z_]*(?:OPTIONS|FLAGS|ARGS))$", re.IGNORECASE
)


class Mismatch(NamedTuple):
    kind: str
    """The name of a check, or a case of one that has its own message, such as missing-value."""
    word: Word | None
    actual: str
    expected: list[str]
    """The valid values."""
    context: str = ""
    """The preceding subcommands or, for an invalid choice, the option."""


def _parse_flag(word: Word) -> str | None:
    match = _FLAG.fullmatch(word.text)
    return match[1] if match and not _PLACEHOLDER_FLAG.fullmatch(match[1]) else None


def _may_be_variadic(word: Word) -> bool:
    if word.is_quoted:
        return word.text.endswith(("$@", "@}", "[@]}"))
    return bool(_VARIADIC_PLACEHOLDER.search(word.text))


def iter_flags(words: list[Word]) -> Iterator[tuple[Word, str]]:
    for word in words:
        if word.text == "--":
            return
        if (flag := _parse_flag(word)) and not word.is_quoted:
            yield word, flag


@lru_cache(maxsize=4)
def _list_source_flags(text: str) -> frozenset[str]:
    return frozenset(f"-{rest}" for rest in _FLAG_IN_SOURCE.findall(text))


def match_hand_parsed(interface: HandParsed, words: list[Word]) -> list[Mismatch]:
    return [
        Mismatch("unknown-flag", word, flag, interface.flags)
        for word, flag in iter_flags(words)
        if flag.startswith("--") and flag != "--help" and flag not in _list_source_flags(interface.text)
    ]


def may_name_subcommand(word: Word) -> bool:
    return word.is_literal and _SUBCOMMAND.fullmatch(word.text) is not None


def match_dispatch(dispatch: Dispatch, word: Word) -> list[Mismatch]:
    is_known = word.text in dispatch.commands or word.text in dispatch.compared_strings
    return [] if is_known else [Mismatch("unknown-command", word, word.text, dispatch.commands)]


def _is_choice(text: str, choices: tuple[str, ...]) -> bool:
    if set(text.split("/")) <= set(choices) or text in choices:  # `a/b` lists alternatives
        return True
    try:
        return str(int(text)) in choices  # `int` accepts `01`, `+1` and `1_000`
    except ValueError:
        return False


class _Matcher:
    """Consumes the words of a command as the script's parser would."""

    def __init__(self, parser: Parser, words: list[Word]) -> None:
        self.syntax = parser.syntax
        self.compared_strings = parser.compared_strings
        self.pending_words = list(reversed(words))
        self.subcommands: list[str] = []
        self.options: dict[str, Parameter] = {}
        self.missing_options: set[Parameter] = set()
        self.missing_groups: dict[ExclusiveGroup, list[str]] = {}
        self.is_complete = bool(words) and not any(map(_may_be_variadic, words))
        """Whether every word was consumed, and none can expand to options."""
        self.accepts_options = True
        self.accepts_short_help = False
        self.previous_switch: tuple[Word, str] | None = None
        self.last_list_value: tuple[Word, str] | None = None
        """The last word that an option with several values consumed, and that option."""
        self.mismatches: list[Mismatch] = []
        self.completeness_mismatches: list[Mismatch] = []
        """The mismatches that an abbreviated command or a synopsis may have."""
        self._enter_parser(parser)

    def _enter_parser(self, parser: Parser) -> None:
        self.parser = parser
        self.options = self.options | parser.options if self.syntax.inherits_options else parser.options
        self.positionals = list(parser.positionals)
        self.positional_words: list[tuple[Word, str | None]] = []
        """Each positional word, and the switch that directly precedes it."""
        self.is_position_known = True
        """Whether the positional argument that the next word fills is known."""
        self.is_count_known = True
        self.selected_options: dict[ExclusiveGroup, Parameter] = {}
        for option in dict.fromkeys(parser.options.values()):
            if option.is_required:
                self.missing_options.add(option)
            if option.group and option.group.is_required:
                self.missing_groups.setdefault(option.group, []).append(option.label)

    @property
    def is_exact(self) -> bool:
        """Whether the listed parameters alone decide how the words are parsed."""
        return not self.parser.is_open and self.compared_strings is None

    def match_words(self) -> None:
        while self.pending_words:
            word = self.pending_words.pop()
            if word.text == "--" and self.accepts_options:
                self.accepts_options = False
                can_continue = not self.parser.commands
            elif self.accepts_options and (flag := self._read_flag(word)):
                can_continue = self._match_option(word, flag)
            else:
                can_continue = self._match_positional(word)
            if not can_continue:
                self.is_complete = False
                return

    def _read_flag(self, word: Word) -> str | None:
        is_numeric_flag = self.syntax is CLICK and _NEGATIVE_NUMBER.fullmatch(word.text)
        return word.text if is_numeric_flag or word.text in self.options else _parse_flag(word)

    def _create_mismatch(self, kind: str, word: Word | None, actual: str, expected: Iterable[str] = ()) -> Mismatch:
        return Mismatch(kind, word, actual, list(expected), " ".join(self.subcommands))

    def _find_options(self, flag: str) -> tuple[list[Parameter], str | None]:
        """Return the options that `flag` selects, as in `-vn5`, and the value attached to the last one."""
        if flag in self.options:
            return [self.options[flag]], None
        if completions := self._list_completions(flag):
            return [self.options[completions[0]]], None
        options = []
        for index, letter in enumerate(flag[1:], 2):
            if (option := self.options.get(f"-{letter}")) is None:
                return [], None
            options.append(option)
            if option.max_values:
                return options, flag[index:] or None
        return options, None

    def _list_completions(self, flag: str) -> list[str]:
        is_prefix = self.parser.allows_abbreviations and flag not in self.options
        return [name for name in self.options if name.startswith(flag)] if is_prefix else []

    def _match_option(self, word: Word, flag: str) -> bool:
        options, attached_value = self._find_options(flag)
        completions = self._list_completions(flag)
        is_ambiguous = len({self.options[name] for name in completions}) > 1
        if not options or is_ambiguous:
            if flag == "-h" and self.accepts_short_help:
                return False
            if not self.parser.is_open and not word.is_quoted and flag not in (self.compared_strings or ()):
                kind = "ambiguous-flag" if is_ambiguous else "unknown-flag"
                self.mismatches.append(self._create_mismatch(kind, word, flag, completions or self.options))
            self.is_position_known = self.is_complete = False
            return True
        for option in options:
            self._select_option(word, option)
        values = []
        if attached_value or "=" in word.text:
            values.append(word._replace(text=attached_value or word.text.partition("=")[2]))
        if not values or self.syntax is CLICK:  # only click reads more values after an attached one
            self._consume_values(option, values)
        if values and not option.max_values and self.is_exact and flag.startswith("--"):
            self.mismatches.append(self._create_mismatch("switch-value", word, values[0].text, [flag]))
        elif len(values) < option.min_values and self.is_exact and not any(map(_may_be_multiple, values)):
            mismatch = self._create_mismatch("missing-value", word, str(len(values)), [str(option.min_values)])
            self.completeness_mismatches.append(mismatch._replace(context=f"{mismatch.context} {flag}".strip()))
        elif not option.max_values and self.pending_words:
            self.previous_switch = self.pending_words[-1], flag
        if len(values) > max(option.min_values, 1):
            self.last_list_value = values[-1], flag
        # A placeholder may represent several words, and a list of values may have consumed the subcommand.
        self.is_position_known &= option.min_values == option.max_values
        self.is_count_known &= (option.min_values, option.max_values) != (0, UNBOUNDED)
        self.is_count_known &= option.max_values < 2 or not any(map(_may_be_multiple, values))
        for value in values if option.min_values == option.max_values or not self.parser.commands else values[:1]:
            self._check_choice(option, value, option.label)
        return not any(option.ends_parsing for option in options)

    def _select_option(self, word: Word, option: Parameter) -> None:
        self.missing_options.discard(option)
        if option.group:
            self.missing_groups.pop(option.group, None)
            other = self.selected_options.setdefault(option.group, option)
            if other != option and self.is_exact:
                mismatch = self._create_mismatch("conflicting-options", word, option.label, [other.label])
                self.completeness_mismatches.append(mismatch)

    def _consume_values(self, option: Parameter, values: list[Word]) -> None:
        while self.pending_words and len(values) < option.max_values:
            word = self.pending_words[-1]
            is_forced = self.syntax.accepts_dash_values and len(values) < option.min_values
            if not is_forced and ((word.text.startswith("--") and " " not in word.text) or _parse_flag(word)):
                break
            values.append(self.pending_words.pop())

    def _match_positional(self, word: Word) -> bool:
        if self.syntax.stops_at_positional:
            return False
        is_value = word.text == "-" or " " in word.text or _NEGATIVE_NUMBER.fullmatch(word.text)
        if word.text.startswith("-") and self.accepts_options and not is_value:
            self.is_position_known = self.is_complete = False
        switch = self.previous_switch[1] if self.previous_switch and self.previous_switch[0] is word else None
        self.positional_words.append((word, switch))
        if self.positionals:
            positional = self.positionals[0]
            is_unambiguous = positional.min_values or len(self.positionals) == 1
            if self.is_position_known and is_unambiguous and not self.parser.commands:
                self._check_choice(positional, word, "")
            if positional.min_values == positional.max_values == 1:
                self.positionals.pop(0)
            else:
                self.is_position_known = False
            return not any(parameter.ends_parsing for parameter in (positional, *self.positionals[:1]))
        if not self.parser.commands:
            return True
        if word.text in self.parser.commands:
            # A click group passes its `help_option_names` to its subcommands.
            has_short_help = self.parser.is_open or self.options.get("-h", Parameter()).ends_parsing
            self.accepts_short_help |= self.syntax is CLICK and has_short_help
            self.subcommands.append(word.text)
            self._enter_parser(self.parser.commands[word.text])
            return True
        if self.is_position_known and word.is_literal and self.is_exact:
            self.mismatches.append(self._create_mismatch("unknown-command", word, word.text, self.parser.commands))
        return False

    def _check_choice(self, parameter: Parameter, value: Word, name: str) -> None:
        choices, text = parameter.choices, value.text
        if choices is None or not value.is_literal or not text or text in (self.compared_strings or ()):
            return
        is_placeholder = not text.isascii() and "".join(choices).isascii()
        if not _is_choice(text, choices) and not is_placeholder:
            self.mismatches.append(Mismatch("invalid-choice", value, text, list(choices), name))

    def iter_completeness_mismatches(self) -> Iterator[Mismatch]:
        """Yield the mismatches of a command that is meant to be run exactly as written."""
        yield from self.completeness_mismatches
        missing_names = sorted(option.label for option in self.missing_options)
        words, has_exact_count = self.positional_words, self.is_exact and self.is_count_known
        if has_exact_count and not any(_may_be_multiple(word) for word, _ in words):
            counts = accumulate(positional.min_values for positional in self.parser.positionals)
            pairs = zip(self.parser.positionals, counts, strict=True)
            missing_names += [item.label for item, count in pairs if item.min_values and count > len(words)]
        if missing_names and self.last_list_value and not self.missing_options:
            word, flag = self.last_list_value
            yield self._create_mismatch("consumed-argument", word, word.text, [missing_names[0], flag])
        elif missing_names:
            yield self._create_mismatch("missing-argument", None, "", missing_names)
        if not has_exact_count:
            return
        for labels in self.missing_groups.values():
            yield self._create_mismatch("missing-alternative", None, "", labels)
        max_count = sum(positional.max_values for positional in self.parser.positionals)
        if self.parser.commands:
            if self.parser.requires_command:
                yield self._create_mismatch("missing-command", None, "", self.parser.commands)
        elif len(words) > max_count and self.syntax.rejects_extra_positionals:
            word, switch = words[max_count]
            if switch:
                yield self._create_mismatch("switch-value", word, word.text, [switch])
            else:
                yield self._create_mismatch("unexpected-argument", word, word.text, [str(max_count)])


def _may_be_multiple(word: Word) -> bool:
    """Return whether `word` is a glob, a brace expansion or a plural placeholder."""
    return not word.is_quoted and _MULTIPLE_VALUES.search(word.text) is not None


def match_parser(parser: Parser, words: list[Word], is_runnable: bool) -> list[Mismatch]:
    """Return the mismatches of `words`. Counts and conflicts are checked only if the command `is_runnable` as given."""
    matcher = _Matcher(parser, words)
    matcher.match_words()
    if matcher.parser.commands and matcher.positionals != matcher.parser.positionals and not matcher.is_position_known:
        return []  # an optional positional argument may have consumed the subcommand
    if is_runnable and matcher.is_complete and parser.compared_strings is None and not matcher.mismatches:
        return list(islice(matcher.iter_completeness_mismatches(), 1))  # the others may have the same cause
    return matcher.mismatches
