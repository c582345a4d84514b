"""Evidence of a capability, and the classification of names and commands that all languages share."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.scripts.shell_commands import MAX_NAME_LENGTH, get_program_name, strip_wrappers
from skill_standardization.core.findings import Span
from skill_standardization.core.paths import get_suffix, is_under
from skill_standardization.core.patterns import compile_lazily

_WORD = compile_lazily(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NO_PATH = compile_lazily(r"://|[\n|^<>]|\s[^/\\]*$|^-")
_SEPARATOR = compile_lazily(r"[/\\]")


class Evidence(NamedTuple):
    category: str
    """A key of `points` in data/capabilities.json."""
    span: Span
    description: str
    """A short label, such as `subprocess.run` or `reads API_KEY`."""
    origin: str = "script"
    """One of script, hook, load-time and doc."""


@cache
def load_call_categories(language: str) -> dict[str, str]:
    """Return the category of each function of `language`, by dotted name."""
    return {
        ".".join(filter(None, (module, name))): category
        for category, modules in data.load("capabilities")[language]["calls"].items()
        for module, names in modules.items()
        for name in names
    }


@cache
def _load_shell_commands() -> dict[str, frozenset[str]]:
    return {category: frozenset(names) for category, names in data.load("capabilities")["shell"]["commands"].items()}


def _is_credential_name(name: str) -> bool:
    """Match the words of `name`, so that `tokenizer` is not a credential name. Neither is `TOKEN_LIMIT`."""
    sensitive, words = data.load("capabilities")["sensitive"], [word.lower() for word in _WORD.findall(name)]
    phrase = f" {' '.join(words)} "
    return any(f" {term} " in phrase for term in sensitive["terms"]) and set(words).isdisjoint(sensitive["unless"])


def scan_variable(name: str, span: Span) -> Iterator[Evidence]:
    """Yield the evidence for reading the environment variable `name`."""
    prefixes = tuple(data.load("capabilities")["sensitive"]["variable-prefixes"])
    if len(name) <= MAX_NAME_LENGTH and (name.startswith(prefixes) or _is_credential_name(name)):
        yield Evidence("sensitive_access", span, f"reads {name}")


def is_sensitive_path(path: str) -> bool:
    sensitive = data.load("capabilities")["sensitive"]
    if len(path) > MAX_NAME_LENGTH or _NO_PATH.search(path):
        return False
    parts = _SEPARATOR.split(path)
    if parts[-1] in sensitive["files"] or any(part in sensitive["folders"] for part in parts):
        return True
    # `token.py` is code about tokens, and `$TOKEN_DIR` is a variable.
    names = (part for part in parts if "$" not in part)
    return get_suffix(path) not in sensitive["code-and-media"] and any(map(_is_credential_name, names))


def scan_path(path: str, span: Span) -> Iterator[Evidence]:
    """Yield the evidence for opening or building `path`, which may be part of a path."""
    if is_sensitive_path(path):
        yield Evidence("sensitive_access", span, f"uses {path}")


def scan_command(words: list[str], span: Span) -> Iterator[Evidence]:
    """Yield the evidence for running the command line `words`."""
    command = strip_wrappers(words)
    if not command:
        return
    name, arguments = get_program_name(command[0]), command[1:]
    labels = [name, "exec"] if words[0] == "exec" else [name]
    if name == "git":
        while arguments[:1] in (["-C"], ["-c"]):
            arguments = arguments[2:]
    labels.append(" ".join(arguments[1:3] if arguments[:1] == ["-m"] else [name, *arguments[:1]]))
    labels.append(" ".join([name, *arguments[:2]]))
    if name == "find":
        if "-delete" in arguments:
            yield Evidence("file_delete", span, "find -delete")
        labels += [get_program_name(word) for option, word in pairwise(arguments) if option == "-exec"]
    for category, commands in _load_shell_commands().items():
        if not commands.isdisjoint(labels):
            yield Evidence(category, span, next(label for label in labels if label in commands))


def scan_subprocess(words: list[str], span: Span) -> Iterator[Evidence]:
    """Yield the evidence for the process `words`, except `subprocess_call`, which the caller has reported."""
    return (item for item in scan_command(words, span) if item.category != "subprocess_call")


def scan_write(base: str, path: str, span: Span) -> Iterator[Evidence]:
    """Yield the evidence for writing `path`, which starts at `base`, such as "home" or "absolute"."""
    directories = data.load("capabilities")["critical"]
    comparable_path = path.lower() if path[1:2] == ":" else path  # Windows ignores case
    is_critical = any(is_under(comparable_path, directory) for directory in directories.get(base, ()))
    if is_critical and not any(is_under(comparable_path, directory) for directory in directories["temporary"]):
        yield Evidence("critical_write", span, f"writes ~/{path}" if base == "home" else f"writes {path}")
