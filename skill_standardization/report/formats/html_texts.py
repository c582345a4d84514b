"""The source files of the HTML page, and the English templates in them."""

import json
import re
from html import unescape
from importlib.resources import files

from skill_standardization import data
from skill_standardization.analysis.roles import Role

TITLE = "Skill audit"
NOSCRIPT_TEMPLATE = "This report requires JavaScript. Use {option} for one that does not."

_SCRIPT_NAMES = "dom", "data", "language", "state", "overview", "findings", "skills", "tables", "main"
_STRING = r'"(?:[^"\\]|\\.)*"'
_TRANSLATION_CALL = re.compile(rf"\b(?:translate|pluralize)\(\s*({_STRING})(?:,\s*({_STRING}))?")
# A text node that is no `$placeholder`, or an attribute that `translateMarkup` in language.js translates.
_MARKUP_TEXT = re.compile(r'>\s*([^<$\s][^<]*?)\s*<|(?:aria-label|placeholder)="([^"]+)"')


def read_page_file(name: str) -> str:
    return (files(__package__) / "html_page" / name).read_text("utf-8")


def read_script() -> str:
    return "\n".join(['"use strict";', *(read_page_file(f"{name}.js") for name in _SCRIPT_NAMES)])


def list_page_texts() -> list[str]:
    """Return the English templates of the page, including the labels that it derives from the report's values."""
    texts = [TITLE, NOSCRIPT_TEMPLATE, *(role.value for role in Role), *data.load("layers").values()]
    texts += (category.capitalize().replace("_", " ") for category in data.load("capabilities")["points"])
    texts += (unescape(text or value) for text, value in _MARKUP_TEXT.findall(read_page_file("page.html")))
    texts += (json.loads(literal) for call in _TRANSLATION_CALL.findall(read_script()) for literal in call if literal)
    return list(dict.fromkeys(texts))
