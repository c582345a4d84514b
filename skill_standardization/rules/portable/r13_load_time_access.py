"""R-13: credential files that a hook or load-time command reads."""

from collections.abc import Iterator

from skill_standardization.analysis.automatic_commands import Trigger, parse_command
from skill_standardization.analysis.hook_scripts import iter_automatic_shell_code
from skill_standardization.analysis.scripts.executed_input import get_inline_code
from skill_standardization.analysis.scripts.nodes import Node, get_field_text
from skill_standardization.analysis.scripts.shell_commands import collect_local_variables, expand_word, split_command
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.tree_sitter import get_node_text, iter_descendants, parse_within_limits
from skill_standardization.rules.registry import Scope, Tag, check

_CREDENTIAL_FILE = compile_lazily(
    r"(?i)(?<![\w.-])(?:\.aws(?:/credentials|/sso/[\w/*.-]+|/\*|/)?|\.ssh(?:/id_[\w*-]+|/[\w-]*(?:\.pem|key)|/\*|/)?"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.gnupg(?:/[\w/*.-]*)?|\.netrc|\.git-credentials|\.pypirc|\.pgpass|\.vault-token"
    r"|(?:~|HOME\}?)/\.npmrc|\.docker/config\.json|\.kube/config|\.config/gh/hosts\.yml|\.codex/auth\.json"
    r"|\.config/gcloud/[\w/*.-]*(?:credentials|tokens)[\w.]*|\.azure/[\w.]*token[\w.]*|\.?credentials\.(?:json|toml)"
    r"|priv(?:ate)?[_-]?key\.pem|private\.(?:pem|key)|etc/shadow|(?P<dotenv>\.env(?:\.local|\.prod(?:uction)?)?))(?![\w./-])"
)
_NON_READERS = frozenset(
    "test [ ls stat echo printf chmod chown mkdir touch rm dirname basename realpath git find cd exit".split()  # noqa: SIM905
)
# These use the credential, but do not print it.
_CONSUMERS = ("ssh", "ssh-add", "ssh-keygen", "source", ".", "kubectl", "wc")
_PRINTERS = ("cat", "head", "tail", "base64", "xxd", "strings", "curl", "nc", "less", "more")
_QUIET_OPTION = compile_lazily(r"-[A-Za-z]*[qclL][A-Za-z]*|--quiet|--count")
_PATTERN_FIRST = ("grep", "egrep", "rg", "sed", "awk", "jq")
_MAX_NESTING = 3


def _list_read_words(program: str, arguments: list[str]) -> list[str]:
    operands = [word for word in arguments if not word.startswith("-")]
    if program in _PATTERN_FIRST:
        return operands[1:]
    if program in ("cp", "mv"):
        return operands[:-1]
    return [] if program in _NON_READERS or program == "tee" else arguments


def _iter_reads(root: Node, depth: int = 0) -> Iterator[tuple[Node, str, bool]]:
    """Yield each node that reads a credential file, the file's name, and whether its content may be disclosed."""
    variables = collect_local_variables(root)
    for node in iter_descendants(root, "command", "file_redirect"):
        if node.type == "file_redirect":
            program, arguments = "cat", [get_field_text(node, "destination")] * get_node_text(node).startswith("<")
        elif depth < _MAX_NESTING and (code := get_inline_code(node)):
            reads = _iter_reads(parse_within_limits(code, "bash"), depth + 1)
            yield from ((node, name, is_disclosed) for _, name, is_disclosed in reads)
            continue
        else:
            program, arguments = split_command(node)
        is_quiet = program in _PATTERN_FIRST[:3] and any(map(_QUIET_OPTION.fullmatch, arguments))
        # A substitution is visited as a command of its own.
        words = (word for word in _list_read_words(program, arguments) if "$(" not in word)
        for match in filter(None, (_CREDENTIAL_FILE.search(expand_word(word, variables)) for word in words)):
            if not match["dotenv"]:
                yield node, match[0], not is_quiet and program not in _CONSUMERS
            elif program in (*_PRINTERS, *_CONSUMERS, "grep"):  # elsewhere, `.env` is usually a pattern or a key
                yield node, match[0], program in _PRINTERS


@check(
    "R-13/load-time-access",
    Severity.ERROR,
    guidance="Remove the command, and let the tool that needs the credential read it when the user runs that tool.",
    tags=[Tag.SECURITY],
    scopes=[Scope.SKILL, Scope.MANIFEST],
)
def check_load_time_access(skill: Skill) -> Iterator[Problem]:
    """A hook or load-time command must not read a credential file or a private key.

    A host runs it without showing it, and the output of a `!` command is sent to the model.

    The shell scripts that such commands run directly are checked too. Testing whether the file exists is not reported.
    The finding is a note if the program uses the file without printing it, as `ssh -i`, `source` and `grep -q` do.
    """
    for command in iter_automatic_shell_code(skill):
        has_candidate = _CREDENTIAL_FILE.search(command.code.translate(None, b"\"'").decode(errors="replace"))
        root = parse_command(skill, command) if has_candidate else None
        for node, name, is_disclosed in _iter_reads(root) if root else ():
            if command.trigger is Trigger.HOOK:
                message = Message("a hook reads {path}, which holds credentials", path=format_code(name))
            else:
                message = Message("loading the skill reads {path}, which holds credentials", path=format_code(name))
            span = command.map_range(node.start_byte, node.end_byte)
            yield Problem(span, message, severity=None if is_disclosed else Severity.NOTE, subject=name)
