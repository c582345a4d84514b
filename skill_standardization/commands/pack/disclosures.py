"""Find the secrets and the personal data in the files of an archive. No setting or waiver affects this scan."""

from typing import NamedTuple

from skill_standardization.analysis.personal_data import find_personal_data
from skill_standardization.analysis.shipped_files import convert_utf16
from skill_standardization.commands.pack.contents import PackedFile
from skill_standardization.core.messages import Message
from skill_standardization.core.paths import get_base_name
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.core.secrets import find_sensitive_ranges
from skill_standardization.engine.project import Project
from skill_standardization.filesystem.base import is_binary
from skill_standardization.parsers.source import Source

_CREDENTIAL_FILE = compile_lazily(
    r"(?i)(?:\.env(?:\.(?!example|sample|template|dist)\w+)?|\.npmrc|\.pypirc|\.git-credentials)$"
)


class Disclosure(NamedTuple):
    path: str
    line: int
    message: str


def _open_source(file: PackedFile) -> Source:
    return Source(file.real_path, file.name, convert_utf16(file.content))


def list_secrets(project: Project, files: list[PackedFile]) -> list[Disclosure]:
    disclosures = set()
    for source in map(_open_source, files):
        # In a file that exists to store credentials, a value needs no vendor's format.
        is_credential_file = _CREDENTIAL_FILE.match(get_base_name(source.name))
        secrets = find_sensitive_ranges(source.data) if is_credential_file else source.secrets
        lines = {source.get_line_number(secret.start): secret.kind for secret in reversed(secrets)}
        for line, kind in lines.items():
            message = Message("this text has the format of a credential ({kind})", kind=kind)
            disclosures.add(Disclosure(project.get_display_path(source.path), line, message))
    return sorted(disclosures)


def list_personal_data(project: Project, files: list[PackedFile]) -> list[Disclosure]:
    return [
        Disclosure(project.get_display_path(source.path), source.get_line_number(datum.start), datum.describe(source))
        for source in map(_open_source, files)
        if not is_binary(source.data)
        for datum in find_personal_data(source, project.config.get_settings(source.path).vocabulary["stand-in-users"])
    ]
