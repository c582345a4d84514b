"""The language of messages, which applies to the whole process."""

import os
from collections.abc import Callable

LANGUAGES = "en", "zh"
LANGUAGE_VARIABLE = "SKILLSTD_LANG"
CATALOG_DIRECTORY = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", "locale")
DOMAIN = "skillstd"

_language = "en"
_lookup: Callable[[str], str] | None = None
_accepts_setting = False


def get_language() -> str:
    return _language


def set_language(language: str, *, is_default: bool = False) -> None:
    """Translate the messages that are created later. If `is_default`, `apply_language_setting` may override it."""
    global _language, _lookup, _accepts_setting
    _language, _lookup, _accepts_setting = language, None, is_default
    if language != "en":
        import gettext

        _lookup = gettext.translation(DOMAIN, CATALOG_DIRECTORY, [language]).gettext


def apply_language_setting(language: str | None) -> None:
    if language and _accepts_setting:
        set_language(language)


def get_locale_language() -> str:
    """Return the language of the first variable that is set, in the order that gettext uses."""
    values = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return "zh" if next(filter(None, values), "").startswith("zh") else "en"


def translate(text: str) -> str:
    """Return the translation of the English `text`, or `text` if the catalog has none."""
    return _lookup(text) if _lookup and text else text
