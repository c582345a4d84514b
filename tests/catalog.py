"""Extract the translatable texts. Run this file to update `skillstd.po`, and to compile it after translating."""

import ast
import re
from pathlib import Path

import polib

from skill_standardization import data
from skill_standardization.core.language import CATALOG_DIRECTORY, DOMAIN
from skill_standardization.report.formats.html_texts import list_page_texts
from skill_standardization.rules.registry import list_builtin_checks

PACKAGE = Path(__file__).resolve().parent.parent / "skill_standardization"
PO_PATH = Path(CATALOG_DIRECTORY, "zh", "LC_MESSAGES", f"{DOMAIN}.po")
TEMPLATE_COUNTS = {"Message": 1, "pluralize": 2, "translate": 1}


def iter_source_texts():
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
                arguments = node.args[: TEMPLATE_COUNTS.get(node.func.id, 0)]
                yield from (argument.value for argument in arguments if isinstance(argument, ast.Constant))


def iter_strings(value):
    if isinstance(value, str):
        yield value
    else:
        for item in value.values() if isinstance(value, dict) else value:
            yield from iter_strings(item)


def iter_declared_texts():
    for check in list_builtin_checks():
        yield from (check.title, getattr(check.guidance, "template", check.guidance))
        if check.fixer:
            yield check.fixer.title
    yield from (rule["title"] for rule in data.load("rules").values())
    yield from iter_strings(data.load("hosts")["messages"])
    yield from (host["title"] for host in data.load("hosts")["hosts"].values())


def list_texts():
    texts = dict.fromkeys([*iter_source_texts(), *iter_declared_texts(), *list_page_texts()])
    return [text for text in texts if re.search("[A-Za-z]", re.sub(r"\{[^}]*\}", "", text))]


def update_catalog():
    old_entries = {entry.msgid: entry.msgstr for entry in polib.pofile(PO_PATH)}
    catalog = polib.POFile(wrapwidth=0)
    catalog.metadata = {"Language": "zh", "Content-Type": "text/plain; charset=UTF-8"}
    catalog.extend(polib.POEntry(msgid=text, msgstr=old_entries.get(text, "")) for text in sorted(list_texts()))
    catalog.save(str(PO_PATH))
    catalog.save_as_mofile(str(PO_PATH.with_suffix(".mo")))


if __name__ == "__main__":
    update_catalog()
