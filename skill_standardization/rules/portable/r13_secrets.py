"""R-13: credentials left in a skill."""

from collections.abc import Iterator

from skill_standardization.analysis.shipped_files import list_shipped_texts
from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message
from skill_standardization.model.skill import Skill
from skill_standardization.rules.registry import Tag, check


@check(
    "R-13/embedded-secret",
    Severity.ERROR,
    guidance="Revoke the credential, and read the new one from an environment variable.",
    tags=[Tag.SECURITY],
)
def check_embedded_secret(skill: Skill) -> Iterator[Problem]:
    """A shipped text file must not contain a credential.

    Everyone who installs the skill receives a copy.

    Only tokens in a vendor's exact format, and private keys with a body, are reported; published examples, placeholders
    and scanner patterns are not. Reports never show the value. The finding is a note in a git-ignored data file that
    the documents only mention.
    """
    for source, _, may_be_local in list_shipped_texts(skill):
        for kind, start, end in source.secrets:
            message = Message("this text has the format of a credential ({kind})", kind=kind)
            yield Problem(source.span(start, end), message, severity=Severity.NOTE if may_be_local else None)
