"""The statically known command line of a script."""

from typing import NamedTuple

UNBOUNDED = 1_000_000


class Syntax(NamedTuple):
    """The rules of a parsing library. The defaults are those of argparse."""

    accepts_dash_values: bool = False
    """Whether an option consumes the next word even if that word starts with a dash."""
    rejects_extra_positionals: bool = True
    inherits_options: bool = False
    """Whether a subcommand accepts the options of its parent."""
    stops_at_positional: bool = False


ARGPARSE = Syntax()
CLICK = Syntax(accepts_dash_values=True)
COMMANDER = Syntax(accepts_dash_values=True, rejects_extra_positionals=False, inherits_options=True)
GETOPTS = Syntax(accepts_dash_values=True, rejects_extra_positionals=False, stops_at_positional=True)
PARSE_ARGS = Syntax(rejects_extra_positionals=False)


class ExclusiveGroup:
    """A set of mutually exclusive options, identified by this object."""

    def __init__(self, is_required: bool) -> None:
        self.is_required = is_required


class Parameter(NamedTuple):
    """An option, or a positional argument if it has no flags."""

    flags: tuple[str, ...] = ()
    min_values: int = 1
    max_values: int = 1
    choices: tuple[str, ...] | None = None
    is_required: bool = False
    ends_parsing: bool = False
    """True for `--help`, or for a positional argument that consumes all remaining words."""
    name: str = ""
    """The name of a positional argument."""
    group: ExclusiveGroup | None = None

    @property
    def label(self) -> str:
        return max(self.flags, key=len, default=self.name)


HELP = Parameter(("-h", "--help"), 0, 0, ends_parsing=True)


class Parser:
    """A command line that is declared to a parsing library."""

    def __init__(self, allows_abbreviations: bool = False, syntax: Syntax = ARGPARSE) -> None:
        self.syntax = syntax
        self.options: dict[str, Parameter] = {}
        self.positionals: list[Parameter] = []
        """The positional arguments before the subcommand."""
        self.commands: dict[str, Parser] = {}
        self.requires_command = False
        self.allows_abbreviations = allows_abbreviations
        self.is_open = False
        """Whether the parser may accept unlisted options or subcommands."""
        self.compared_strings: frozenset[str] | None = None
        """If the script also reads its arguments directly, the strings that it could compare an argument with."""

    def add(self, parameter: Parameter) -> None:
        self.options.update(dict.fromkeys(parameter.flags, parameter))
        if not parameter.flags and not self.commands:
            self.positionals.append(parameter)

    def open_recursively(self) -> None:
        pending, visited = [self], set()
        while pending:
            if (parser := pending.pop()) not in visited:  # aliases share one parser
                visited.add(parser)
                parser.is_open = True
                pending += parser.commands.values()


class HandParsed(NamedTuple):
    """A script that compares its arguments with literals, so every option that it accepts appears in `text`."""

    text: str
    flags: list[str]


class Dispatch(NamedTuple):
    """A script that compares its first argument with literals, and rejects any other value."""

    commands: list[str]
    compared_strings: frozenset[str]
    """The other strings that the script could compare the argument with."""


class NoCommandLine(NamedTuple):
    pass


class UnknownInterface(NamedTuple):
    reason: str
    exceeds_limit: bool = False


Interface = Parser | HandParsed | NoCommandLine | UnknownInterface
