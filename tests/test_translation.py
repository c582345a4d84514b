"""The Chinese catalog is complete, and the language changes only the text of a report."""

import gettext
import json
from string import Formatter

import polib
import pytest
from catalog import PO_PATH, list_texts
from helpers import BROKEN_LINK

TRANSLATIONS = {entry.msgid: entry.msgstr for entry in polib.pofile(PO_PATH)}
LINK_MESSAGE = TRANSLATIONS["the link target {path} does not exist"].format(path="`missing.md`")


def list_parameters(template):
    try:
        return {(name, format) for _, name, format, _ in Formatter().parse(template) if name is not None}
    except ValueError:  # a title or a guidance is no template, and may contain a single brace
        return None


@pytest.fixture
def broken_skills(workspace, monkeypatch):
    monkeypatch.delenv("LANGUAGE", raising=False)
    workspace.write_skill("rye", BROKEN_LINK, "argument-hint: [loaf]\n", name="Rye_Bread")
    workspace.write_skill("oat", BROKEN_LINK)
    return workspace


def test_every_text_is_translated():
    """After adding a message, run `python tests/catalog.py`, translate it in the `.po` file, and run that again."""
    assert [text for text in list_texts() if not TRANSLATIONS.get(text)] == []
    assert set(TRANSLATIONS) - set(list_texts()) == set()


def test_translations_have_the_parameters_of_their_texts():
    counts = {("count", ""), ("count", ",")}  # a singular may spell out its count
    for text, translation in TRANSLATIONS.items():
        expected, actual = list_parameters(text), list_parameters(translation)
        assert expected is None or expected <= actual <= expected | (counts if "1 " in text else set()), text


def test_the_compiled_catalog_is_current():
    with PO_PATH.with_suffix(".mo").open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert {text: compiled.gettext(text) for text in TRANSLATIONS} == TRANSLATIONS


@pytest.mark.parametrize(
    ("options", "variables", "setting", "is_chinese"),
    [
        ([], {}, None, False),
        (["--lang", "zh"], {}, None, True),
        (["--lang", "zh", "--workers", "2"], {}, None, True),
        ([], {"SKILLSTD_LANG": "zh"}, None, True),
        ([], {}, "zh", True),
        (["--lang", "en"], {"SKILLSTD_LANG": "zh"}, "zh", False),
        ([], {"SKILLSTD_LANG": "en"}, "zh", False),
        ([], {"LC_ALL": "zh_CN.UTF-8"}, None, True),
        ([], {"LC_ALL": "zh_CN.UTF-8"}, "en", False),
        (["--format", "markdown"], {"LC_ALL": "zh_CN.UTF-8"}, None, True),
        (["--format", "json"], {"LC_ALL": "zh_CN.UTF-8"}, None, False),
        (["--output", "-", "--format", "sarif"], {"LC_ALL": "zh_CN.UTF-8"}, None, False),
        (["--lang", "zh", "--format", "json"], {}, None, True),
    ],
)
def test_the_language_follows_its_sources_in_order(options, variables, setting, is_chinese, broken_skills, monkeypatch):
    broken_skills.run("audit")  # fills the cache in English
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    if setting:
        broken_skills.write("skillstd.toml", f'lang = "{setting}"\n')
    assert (LINK_MESSAGE in broken_skills.run("audit", *options).out) == is_chinese


def test_ids_and_order_do_not_depend_on_the_language(broken_skills):
    english, chinese = (broken_skills.audit("--lang", language)["findings"] for language in ("en", "zh"))
    assert [(item["id"], item["cause"]) for item in chinese] == [(item["id"], item["cause"]) for item in english]
    assert not any(item[key].isascii() for item in chinese for key in ("message", "guidance"))


def test_waivers_do_not_depend_on_the_language(broken_skills):
    broken_skills.run("baseline", "--lang", "zh")
    waivers = json.loads((broken_skills.root / ".skillstd-waivers.json").read_text(encoding="utf-8"))
    assert json.dumps(waivers, ensure_ascii=False).isascii()
    assert broken_skills.list_check_ids() == []
