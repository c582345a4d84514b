"""The `lsp` command."""

from importlib.util import find_spec

import click

from skill_standardization.core.errors import UsageError
from skill_standardization.core.messages import Message, join_messages


@click.command()
@click.option("--stdio", is_flag=True, hidden=True, help="Ignored: standard I/O is the only transport.")
def lsp(stdio: bool) -> int:
    """Run the language server, which shows findings in an editor.

    The editor starts this command, and communicates with it over standard input and output.
    """
    if find_spec("pygls") is None:
        hint = Message('In a clone of skill-standardization, run: pip install ".[lsp]"')
        raise UsageError(join_messages([Message("The language server requires the `lsp` extra."), hint]))
    from skill_standardization.lsp.server import server

    server.start_io()
    return 0 if server.is_shut_down else 1  # as the protocol specifies
