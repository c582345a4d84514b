"""R-02: the entries of a marketplace have different names."""

from collections.abc import Iterator

from skill_standardization.core.findings import Problem, Severity
from skill_standardization.core.messages import Message, format_code
from skill_standardization.model.manifest import Manifest
from skill_standardization.rules.registry import Scope, check


@check("R-02/duplicate-plugin", Severity.NOTE, guidance="Remove or rename one entry.", scopes=[Scope.MANIFEST])
def check_duplicate_plugin(manifest: Manifest) -> Iterator[Problem]:
    """A marketplace should list each plugin name once.

    Users install a plugin by its name, so they can select only one of the entries.
    """
    names = set()
    for declaration in manifest.declarations:
        if (name := declaration.node.get("name")) and name.text:
            if name.text in names:
                yield Problem(
                    name.span, Message("an earlier entry also has the name {name}", name=format_code(name.text))
                )
            names.add(name.text)
