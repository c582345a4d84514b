"""The command line. Each command parses its arguments, calls `commands`, and passes the result to `report`."""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from typing import NoReturn

import click

from skill_standardization.cli.language import add_language_option
from skill_standardization.core.errors import RefusedError, SkillStdError
from skill_standardization.core.language import set_language
from skill_standardization.core.messages import Message, join_messages
from skill_standardization.core.version import __version__
from skill_standardization.report.output import print_error

# The commands of each module, which is imported only when one of them is used.
_COMMANDS = {
    "init": ["init"],
    "audit": ["audit"],
    "fix": ["fix", "undo"],
    "lsp": ["lsp"],
    "lifecycle": ["new", "bump", "refactor"],
    "pack": ["pack"],
    "waive": ["baseline", "waive"],
    "inspect": ["inspect"],
    "rules": ["rules"],
    "explain": ["explain"],
}
_MODULES = {command: f"{__name__}.{module}" for module, commands in _COMMANDS.items() for command in commands}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        return add_language_option(getattr(importlib.import_module(_MODULES[cmd_name]), cmd_name))


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="Start with `skillstd audit`. For a command's options, run `skillstd COMMAND --help`.",
)
@click.version_option(__version__, message="skillstd %(version)s")
def skillstd() -> None:
    """Audit agent skills, which are directories with a SKILL.md file.

    skillstd finds the defects that stop a host, such as Claude Code or Codex, from loading a skill, or an agent from
    following it.
    """


def run(arguments: list[str] | None = None) -> int:
    """Run one command, and return its exit code. Exceptions are printed as messages, without a traceback."""
    try:
        with skillstd.make_context("skillstd", sys.argv[1:] if arguments is None else list(arguments)) as context:
            return int(skillstd.invoke(context) or 0)
    except click.exceptions.Exit as exit_request:
        return exit_request.exit_code
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        print_error(usage.getvalue().rstrip())
    except SkillStdError as error:
        print_error(join_messages(["skillstd:", error.args[0]]))
        return 1 if isinstance(error, RefusedError) else 2
    except KeyboardInterrupt:
        print_error(Message("skillstd: interrupted."))
        return 130
    except OSError as error:
        subject = error.filename or Message("I/O error")
        print_error(Message("skillstd: {subject}: {reason}.", subject=subject, reason=error.strerror or error))
    except Exception as error:
        detail = f"{type(error).__name__}: {error}"
        print_error(Message("skillstd: internal error, please report it: {detail}", detail=detail))
    finally:
        set_language("en")
    return 2


def _drop_unwritten_output() -> None:
    """Redirect each stream that cannot be flushed, since a failed flush on exit would change the exit code."""
    for stream in (sys.stdout, sys.stderr):
        try:
            if not stream.closed:  # pygls closes standard output
                stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _handle_interrupt(signal_number: int, frame: object) -> None:
    """Raise KeyboardInterrupt and ignore further SIGINTs, which would interrupt worker shutdown or a rollback."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> NoReturn:
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        # Non-ASCII file names would not match the names in a skill's text, and the encoding is fixed at startup.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A redirected stream has the ANSI code page on Windows, and the C locale gives ASCII on macOS.
            is_legacy = sys.platform == "win32" or stream.encoding == "ascii"
            forces_utf8 = is_legacy and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if forces_utf8 else None, errors="backslashreplace")
    os.environ["PYTHONSAFEPATH"] = "1"  # prevents spawned workers from importing from the working directory
    # Syntax trees are many small objects, and garbage collection at the default rate takes a third of a run.
    gc.set_threshold(1_000_000, 20, 100)
    signal.signal(signal.SIGINT, _handle_interrupt)
    # This handler runs last. It skips the freeing of every object, which takes a tenth of a small audit.
    atexit.register(lambda: None if exit_code is None else os._exit(exit_code))
    exit_code: int | None = None
    exit_code = run()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # nothing catches KeyboardInterrupt after this point
    _drop_unwritten_output()
    sys.exit(exit_code)
