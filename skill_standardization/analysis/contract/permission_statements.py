"""Find the values that `references/permissions.md` states for the permission fields."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skill_standardization import data
from skill_standardization.analysis.contract.permissions import read_permissions_doc
from skill_standardization.analysis.contract.sections import strip_decoration
from skill_standardization.core.findings import Span
from skill_standardization.core.patterns import compile_lazily
from skill_standardization.model.skill import Skill
from skill_standardization.parsers.document import Document
from skill_standardization.parsers.terms import has_term

_WEIGHT_FIELD = "permission_weight"
# The value must end a clause, unless it is upper case: "High-risk operations" and "LOW / HIGH" state no level.
_LEVEL = compile_lazily(
    r"(?im)^[^\w\n]{0,12}(?:the )?(?P<scope>(?:overall |this skill's |本技能的?|整体|综合|总体|权限扫描){0,3})"
    r"(?:risk[ _]level|(?:permission[ _])?weight|风险等级|权限等级|(?:权限)?权重)"
    r"(?:[^\w\n]{0,8}(?:is|为|是))?[^\w\n]{0,12}(?:\n\s{0,8}+(?![-*+] )[^\w\n|#]{0,6})?"
    r"(?P<value>(?-i:LOW|MEDIUM|HIGH|CRITICAL)(?![A-Za-z-]| ?/)"
    r"|(?:low|medium|high|critical|[低中高]|严重)(?=(?:风险)?[*`]* ?(?:[.,;(|—。，；（]|\r?$)))"
)
# A row or line that starts with the field, or a quotation of the declaration.
_FIELD_VALUE = (
    r"(?im)(?:^[^\w\n]{0,12}|(?:声明了?|declare[sd]) ?`)%s[^\w\n]{1,12}"
    r"(?P<value>(?:%s)(?![\w.%%-]| ?/| [a-z])|(?:true|false)\b)"
)
_FIELD_PATTERNS = {
    _WEIGHT_FIELD: compile_lazily(
        r"(?i)(?:声明了?|declare[sd]) ?`permission_weight: ?(?P<value>low|medium|high|critical)`"
    ),
    **{name: compile_lazily(_FIELD_VALUE % (name, "0|no|none|无")) for name in ("sensitive_access", "critical_write")},
}
_LEVELS_BY_TERM = {"低": "LOW", "中": "MEDIUM", "高": "HIGH", "严重": "CRITICAL"}


class Statement(NamedTuple):
    span: Span
    value: str
    """An upper-case level, or "true" or "false"."""


def find_statements(skill: Skill, name: str) -> list[Statement]:
    """Return the statements about the whole skill's value of the field `name`, in file order."""
    document = read_permissions_doc(skill)
    if document is None:
        return []
    matches = list(_iter_prose_matches(document, _FIELD_PATTERNS[name].finditer(document.text())))
    if name != _WEIGHT_FIELD:
        return [Statement(span, "true" if match["value"].lower() == "true" else "false") for span, match in matches]
    levels = list(_iter_prose_matches(document, _LEVEL.finditer(document.text())))
    matches += [(span, match) for span, match in levels if match["scope"] or _is_in_summary(document, span)]
    return sorted(
        Statement(span, _LEVELS_BY_TERM.get(match["value"], match["value"].upper())) for span, match in matches
    )


def _iter_prose_matches(document: Document, matches: Iterator[re.Match[str]]) -> Iterator[tuple[Span, re.Match[str]]]:
    """Yield each of `matches` that is outside code blocks and HTML, with the span of its `value` group."""
    offset = index = 0
    for match in matches:
        offset, index = offset + len(match.string[index : match.start("value")].encode()), match.start("value")
        if not document.markdown.find_node(offset).find_ancestor("CodeBlock", "HtmlBlock"):
            yield document.span(offset, offset + len(match["value"].encode())), match


def _is_in_summary(document: Document, span: Span) -> bool:
    """Return whether `span` is about the whole skill. A level under `## Network` rates one capability only."""
    headings, terms = document.markdown.list_enclosing_headings(span.start), data.load("contract/permissions")
    if not headings or headings[0].level == 1:
        return True
    return has_term(strip_decoration(headings[0].text), (*terms["weight"], *terms["summary-titles"]))


def can_declare(skill: Skill, name: str, value: str) -> bool:
    """Return whether `references/permissions.md` stays correct if the field `name` is set to `value`."""
    stated_values = {statement.value for statement in find_statements(skill, name)}
    document = read_permissions_doc(skill)
    if document and value == "true" and not stated_values:
        # A denial in free text, such as "does not write outside the workspace", may refer to this field.
        return not has_term(document.text(), data.load("contract/permissions")["denials"])
    return stated_values <= {value}
