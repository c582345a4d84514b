"""The HTML report, in a real browser."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest
from helpers import LINK_CHECK

import skill_standardization as skillstd
from skill_standardization.core.findings import Finding, Severity
from skill_standardization.core.results import Report, SkillSummary
from skill_standardization.report import render
from skill_standardization.report.formats import html as html_format

webdriver = pytest.importorskip("selenium.webdriver")
Select = pytest.importorskip("selenium.webdriver.support.select").Select
WebDriverWait = pytest.importorskip("selenium.webdriver.support.wait").WebDriverWait
Keys = webdriver.Keys


class Page:
    def __init__(self, driver):
        self.driver = driver

    def __getitem__(self, selector):
        return self.driver.find_element("css selector", selector)

    def get_texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)"
        return self.driver.execute_script(script, selector)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()
        return self.driver.switch_to.active_element

    def select_option(self, selector, value):
        Select(self[selector]).select_by_value(value)

    def get_rows(self, selector):
        """Return the text of each body row's cells in the table under `selector`, keyed by the row's heading."""
        script = "return [...document.querySelectorAll(arguments[0])].map(row => [...row.cells].map(c => c.innerText))"
        return {heading: cells for heading, *cells in self.driver.execute_script(script, f"{selector} tbody tr")}

    def get_bounds(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(node => node.getBoundingClientRect())"
        return self.driver.execute_script(script, selector)

    def open_url(self, url):
        """Load `url` as a new document, even if only its fragment differs from the current URL."""
        self.driver.get("about:blank")
        self.driver.get(url)

    def wait_until(self, predicate):
        WebDriverWait(self.driver, timeout=10, poll_frequency=0.05).until(lambda _: predicate())

    @contextmanager
    def emulate_screen(self, width, height, color_scheme="light"):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        features = [{"name": "prefers-color-scheme", "value": color_scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        try:
            yield
        finally:
            self.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
            self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})

    def render_findings(self, directory, rows):
        """Open the report of one skill, with a finding for each (severity, cause id, message) in `rows`."""
        span = {"skill": "rye", "path": "rye/SKILL.md", "line": 1, "column": 1, "end_line": 1, "end_column": 2}
        defaults = {"rule": "R-23", "check": "R-23/broken-link", "guidance": "Fix the link.", "context": "a line"}
        defaults |= {"fix": "manual", "underline": (0, 1), "digest": "", "size": None, "condition": None, **span}
        findings = [
            Finding(id=str(index), severity=severity, cause_id=cause_id, message=message, **defaults)
            for index, (severity, cause_id, message) in enumerate(rows)
        ]
        path = directory / "report.html"
        path.write_text(render(Report([SkillSummary("rye", "rye", "portable", "fail")], findings, [], [], 1), "html"))
        self.open_url(path.as_uri())

    def audit(self, workspace, *arguments):
        path = workspace.root.parent / "report.html"
        result = workspace.run("audit", "--format", "html", "--output", path, *arguments)
        assert result.code in (0, 1), result.err
        self.open_url(path.as_uri())
        return path.read_text()


@pytest.fixture(scope="module")
def driver():
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update disable-sync"
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield driver


@pytest.fixture
def page(driver):
    yield Page(driver)
    assert driver.get_log("browser") == []  # no script error, and no Content Security Policy violation


@pytest.fixture
def sample_report(workspace, page):
    workspace.write_severities({LINK_CHECK: "error"})
    workspace.write_skill("rye", "# Rye\n\nBake 🍞 as in [the table](ovens.md).\n\nSee [flour](Flour.md).\n")
    workspace.write("rye/flour.md", "# Flour\n")
    workspace.write("rye/scripts/timer.py", "import subprocess\nsubprocess.run(['sleep', '1'])\n")
    workspace.write("spelt/SKILL.md", "---\nname: spelt\n---\n\n# Spelt\n")
    workspace.write_skill("wheat")
    page.audit(workspace)


@pytest.fixture
def collection_report(workspace, page):
    """Audit a skill with an error, three with warnings, one with only a note, a clean one, a fixture and a manifest."""
    workspace.write("spelt/SKILL.md", "---\nname: spelt\n---\n\n# Spelt\n")
    workspace.write_severities({LINK_CHECK: "warning"})
    for name, link_count in ("barley", 1), ("emmer", 2), ("rye", 3):
        links = "".join(f"See [the table]({name}-{index}.md).\n\n" for index in range(link_count))
        workspace.write_skill(name, f"# Bread\n\n{links}", fields="oven: hot\n" * (name == "barley"))
    workspace.write("rye/scripts/timer.py", "import subprocess\nsubprocess.run(['sleep', '1'])\n")
    workspace.write("rye/scripts/knead.rb", "puts 1\n")
    workspace.write_skill("oat", fields="oven: hot\n")
    workspace.write_skill("wheat")
    workspace.write_skill("tests/fixtures/millet")
    workspace.write(".claude-plugin/plugin.json", '{"name": "bakery", "author": "Baker"}')
    page.audit(workspace, "--select", "R-01,R-04,R-23")


def test_the_report_has_an_overview_and_source_excerpts(page, sample_report):
    assert page["#outcome"].text == "The audit failed"
    assert page.get_texts("#verdicts b") == ["2", "0", "1"]
    assert page.get_texts("#chart h3") == ["L1 Identity", "L4 Interfaces"]
    assert page.get_texts("#worst .row > :first-child") == ["rye", "spelt"]
    assert page.get_texts("article:first-child .number")[:3] == ["6", "7", "8"]
    assert page["article mark"].text == "ovens.md"


@pytest.mark.parametrize(
    ("control", "value", "rules"),
    [
        ("#rule", "L4", ["R-23", "R-23"]),
        ("#rule", "R-23/broken-link", ["R-23"]),
        ("#skill", "spelt", ["R-04"]),
        ("#fix", "safe unsafe", ["R-23"]),
        ("#search", "OVENS bake", ["R-23"]),
        ("#search", "croissant\n", []),
        ("#error", " ", []),
    ],
)
def test_a_filter_narrows_the_findings_until_cleared(page, sample_report, control, value, rules):
    if page[control].tag_name == "select":
        page.select_option(control, value)
    else:
        page[control].send_keys(value)
    assert [check[:4] for check in page.get_texts("article .heading p code")] == rules
    page["#clear"].click()
    assert len(page.get_texts("article.error")) == 3


def test_the_report_is_usable_with_the_keyboard(page, sample_report):
    focused = page.press(Keys.TAB * 10)  # six section links and three tiles precede the first cause
    assert focused == page[".cause h3 a"]
    assert focused.value_of_css_property("outline-style") == "solid"
    assert page.press(Keys.ENTER) == page["#count"]
    assert len(page.get_texts("article")) == 1
    page["header [data-section=hosts]"].send_keys(Keys.ENTER)
    page.press(Keys.TAB, Keys.ENTER)
    assert page["#hosts li"].text.startswith("skipped spelt")


def test_causes_are_ranked_and_filter_the_findings(page, collection_report):
    expected_counts = ["1 error in 1 skill", "1 error in 1 manifest", "6 warnings in 3 skills", "2 notes in 2 skills"]
    assert page.get_texts(".cause-count") == expected_counts
    cause = ".cause.warning"
    assert page[f"{cause} h3"].text == "the link target … does not exist"
    assert page[f"{cause} .guidance"].text == "Add the file, or correct or remove the link."
    assert page.get_texts(f"{cause} .examples code")[:3] == ["barley-0.md", "emmer-0.md", "rye-0.md"]
    page[f"{cause} h3 a"].click()
    assert page.get_texts("article .heading p code") == [LINK_CHECK] * 6
    page[f"{cause} .examples a"].click()
    assert page.get_texts("article h3 code") == ["barley-0.md"]


@pytest.mark.parametrize(
    ("body", "fields", "command"),
    [
        ("See [flour](Flour.md).\n", "", "skillstd fix"),
        ("See [flour](flour.md).\n", "licence: MIT\n", "skillstd fix --unsafe"),
    ],
)
def test_a_fixable_cause_has_a_command(workspace, page, body, fields, command):
    workspace.write_skill("rye", f"# Rye\n\n{body}", fields)
    workspace.write("rye/flour.md", "# Flour\n")
    page.audit(workspace)
    (cause,) = skillstd.audit().causes
    assert page.get_texts(".cause .command") == [f"{command} --cause {cause.id}"]
    workspace.run(*page[".cause .command"].text.split()[1:])
    assert skillstd.audit().causes == []


def test_guidance_that_varies_within_a_cause_is_taken_from_an_example(workspace, page):
    workspace.write_skill("rye", "# Rye\n\nSee [flour](Flour.md) and [salt](Salt.md).\n")
    for name in "flour", "salt":
        workspace.write(f"rye/{name}.md", "# Notes\n")
    page.audit(workspace)
    assert page.get_texts(".examples code, .guidance code") == ["flour.md", "Flour.md", "Salt.md"]


def test_a_fixable_note_is_listed_and_its_link_shows_notes(workspace, page):
    workspace.write_severities({"R-23": "note"})
    workspace.write_skill("rye", "# Rye\n\nSee [flour](Flour.md) and [salt](salt.md).\n")
    workspace.write("rye/flour.md", "# Flour\n")
    workspace.write("spelt/SKILL.md", "---\nname: spelt\n---\n\n# Spelt\n")
    page.audit(workspace)
    assert page.get_texts(".cause-count") == ["1 error in 1 skill", "1 note in 1 skill"]
    page[".cause.note h3 a"].click()
    assert page.get_texts("article.note mark") == ["Flour.md"]


def test_the_first_screen_has_the_largest_cause_despite_many_small_errors(page, tmp_path):
    rows = [(Severity.ERROR, f"cause-{index}", "an error") for index in range(9)]
    with page.emulate_screen(1280, 720):
        page.render_findings(tmp_path, rows + [(Severity.WARNING, "links", "a warning")] * 90)
        assert page.get_texts(".cause-count b") == ["1", "1", "1", "1", "90"]
        assert page.get_bounds(".cause")[-1]["bottom"] <= 720
    assert page["#coverage"].text == "5 causes account for 94 of 99 errors and warnings"
    page["#causes .more"].click()
    assert len(page.get_texts(".cause")) == 10


def test_the_view_is_restored_by_a_reload_the_history_and_the_url(page, collection_report):
    initial_messages = page.get_texts("article h3")
    page.select_option("#skill", "rye")
    page["#search"].send_keys("rye-1")
    page["header [data-section=hosts]"].click()
    url = page.driver.current_url
    page.driver.refresh()
    assert page.get_texts("article h3 code") == ["rye-1.md"]
    page.driver.back()
    page.driver.back()
    page.wait_until(lambda: page.get_texts("article h3 code") == ["rye-0.md", "rye-1.md", "rye-2.md"])
    page.driver.back()
    page.wait_until(lambda: page.get_texts("article h3") == initial_messages)
    page.open_url(url)
    assert page.get_texts("article h3 code") == ["rye-1.md"]
    assert (page["#skill"].get_property("value"), page["#search"].get_property("value")) == ("rye", "rye-1")
    assert page.driver.switch_to.active_element == page["#hosts"]


def test_a_permalink_opens_one_finding_even_if_it_is_a_note(page, collection_report):
    page["#note"].click()
    message = page["article.note h3"].text
    page.open_url(page["article.note .permalink"].get_property("href"))
    assert [page["article h3"].text, len(page.get_texts("article"))] == [message, 1]
    assert 0 < page.get_bounds("article")[0]["top"] < page.driver.execute_script("return innerHeight")


@pytest.mark.parametrize("key", ["skill", "cause", "finding"])
def test_an_unknown_value_in_the_url_is_reported(page, sample_report, key):
    page.open_url(f"{page.driver.current_url}#{key}=%3Cu%3E%&page=-3&section=content")
    assert page["#hint"].text == f"This report has no such {key}. Reset the filters"
    page["#hint a"].click()
    assert len(page.get_texts("article")) == 3


def test_every_skill_and_manifest_is_listed_with_its_verdict_and_role(page, collection_report):
    rows = page.get_rows("#skill-table")
    assert list(rows) == ["barley", "emmer", "millet", "oat", "rye", "spelt", "wheat"]
    assert (rows["wheat"], rows["millet"][1]) == (["passes", "installed", "0", "0", "0"], "fixture")
    assert page.get_rows("#manifest-table") == {
        ".claude-plugin/plugin.json": ["has errors", "installed", "1", "0", "0"]
    }
    page["#manifest-table a"].click()
    assert page.get_texts("article h3 code") == ["author"]


def test_the_tiles_and_the_search_box_filter_the_skills(page, collection_report):
    page["#verdicts a:last-child"].click()
    assert sorted(page.get_rows("#skills")) == ["millet", "oat", "wheat"]
    page["#name"].send_keys("WHE")
    page.driver.refresh()
    assert list(page.get_rows("#skills")) == ["wheat"]
    page["#skill-table a"].click()
    assert page["#hint"].text == "wheat was audited, and has no findings."


def test_a_skill_with_only_notes_has_a_hint(page, collection_report):
    page.select_option("#skill", "oat")
    assert (page["#hint"].text, page.get_texts("article")) == ("1 note is hidden. Show it", [])
    page["#hint a"].click()
    assert (page["#hint"].text, len(page.get_texts("article.note"))) == ("", 1)


def test_hosts_and_capabilities_follow_the_skill_filter(page, collection_report):
    assert page.get_rows("#capabilities")["Network access"][:3] == ["0", "1", "6"]
    page.select_option("#skill", "spelt")
    assert page.get_rows("#hosts")["Codex"][0] == "skipped"
    assert {cells[0] for cells in page.get_rows("#capabilities").values()} == {"not detected"}
    page.select_option("#skill", "rye")
    assert {cells[0] for cells in page.get_rows("#hosts").values()} == {"loads"}
    assert {cells[0] for cells in page.get_rows("#capabilities").values()} == {"detected", "unknown"}
    page["#capabilities .explanation summary"].click()
    assert page.get_texts("#capabilities .explanation li") == ["rye/scripts/knead.rb"]


def test_a_passing_skill_that_a_host_skips_is_explained(workspace, page, collection_report):
    headline = "1 skill passes the audit, but is skipped by the open spec or the claude.ai upload."
    assert page["#hosts .explanation b"].text == headline
    reason, *_, options = page.get_texts("#hosts .explanation code")
    assert (reason, options) == ("oven", "--host spec --host claude-upload")
    page.audit(workspace, *options.split())
    assert (page.get_rows("#skill-table")["oat"][0], page.get_texts("#hosts .explanation")) == ("has errors", [])


def test_the_worst_skills_are_ordered_by_their_numbers_and_omit_notes(page, collection_report):
    assert " ".join(page.get_texts("#worst .row > :not(.bar)")) == "spelt 1 0 rye 0 3 emmer 0 2 barley 0 1"
    page["#worst .row:last-child"].click()
    assert (page["#note"].is_selected(), page.get_texts("article h3 code")) == (False, ["barley-0.md"])


@pytest.mark.parametrize(
    ("remote_url", "name"),
    [
        ("https://baker:sourdough@example.com/bakery/skills.git", "bakery/skills"),
        ("git@example.com:bakery/skills", "bakery/skills"),
        ("/srv/sourdough/skills", None),
    ],
)
def test_the_title_has_the_repository_and_the_commit(workspace, page, remote_url, name):
    workspace.write_skill("rye")
    workspace.commit()
    workspace.run_git("remote", "add", "origin", remote_url)
    commit = workspace.run_git("rev-parse", "HEAD").decode()[:10]
    assert "sourdough" not in page.audit(workspace)
    assert page.driver.title == page["h1"].text == f"Skill audit of {name or workspace.root.name} at {commit}"


@pytest.mark.parametrize(
    ("arguments", "suffix"),
    [
        ([], " at {commit}, with uncommitted changes"),
        (["wheat"], " at {commit}"),
        (["--changed", "HEAD~2...HEAD~1"], " at {parent}"),
        (["--untrusted"], ""),
    ],
)
def test_the_title_identifies_the_audited_content(workspace, page, arguments, suffix):
    for name in "rye", "wheat", "oat":
        workspace.write_skill(name)
        workspace.commit()
    workspace.write_skill("rye", "# Dark rye\n")
    commit, parent = (line[:10] for line in workspace.run_git("rev-parse", "HEAD", "HEAD~1").decode().split())
    page.audit(workspace, *arguments)
    assert page.driver.title == f"Skill audit of {workspace.root.name}" + suffix.format(commit=commit, parent=parent)


def test_code_spans_are_rendered_and_emoji_sequences_are_intact(workspace, page):
    cook = "👩🏽\u200d🍳"
    wales = "🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f"
    workspace.write_skill("rye", f"# Rye\n\n{cook} {wales} rye\u200dflour 🏴\U000e0061\U000e007f [it]({cook}.md)\n")
    page.audit(workspace, "--select", LINK_CHECK)
    assert page.get_texts("article h3, article h3 code") == [f"the link target {cook}.md does not exist", f"{cook}.md"]
    assert f"{cook} {wales} rye<U+200D>flour 🏴<U+E0061><U+E007F>" in page.get_texts("article .own")[0]


def test_unmatched_backticks_stay_text(page, tmp_path):
    page.render_findings(tmp_path, [(Severity.ERROR, "fence", "``` opens `<u>` and a ` remains")])
    assert page.get_texts("article h3, article h3 code, u") == ["``` opens <u> and a ` remains", "<u>"]


def test_the_verdict_states_the_scope(workspace, page):
    workspace.write_severities({LINK_CHECK: "warning"})
    workspace.write_skill("rye", "# Rye\n\nSee [it](gone.md).\n")
    page.audit(workspace)
    assert "skillstd.toml" in page["#scope"].text
    assert "Warnings alone fail this audit" in page["#scope"].text
    page.audit(workspace, "--select", "R-01")
    assert page["#outcome"].text == "The audit passed, with a limited scope"
    assert "R-01 selected" in page["#scope"].text
    assert "R-01 selected" in page["#not-checked"].text


def test_capability_evidence_has_a_location(page, sample_report):
    page["#capabilities summary"].click()
    page["#capabilities li summary"].click()
    assert page["#capabilities li li"].text.startswith("scripts/timer.py:2")


@pytest.mark.parametrize("skill", ["", "spelt"])
def test_every_column_fits_a_narrow_viewport_in_dark_mode(page, collection_report, skill):
    page.select_option("#skill", skill)
    with page.emulate_screen(390, 700, "dark"):
        assert page["html"].get_property("scrollWidth") <= 390
        assert max(bounds["right"] for bounds in page.get_bounds("tbody tr > *, .row > *")) <= 390
        assert page["body"].value_of_css_property("background-color") == "rgba(16, 20, 24, 1)"
        script = "return getComputedStyle(arguments[0], '::before').content"
        cell, heading = ("#skills td:last-child", '"Notes"') if skill else ("#hosts td:nth-child(5)", '"Unknown"')
        assert page.driver.execute_script(script, page[cell]) == heading


def test_skill_text_is_escaped_and_secrets_are_masked(workspace, page):
    markup = "</script><img src=x onerror=alert(1)><!--<script> $script"
    token = "ghp_" + "k3Jd9Qw7Zx2Lm5Vb8Nc1Rt4Yh6Gf0SaPeUi7"
    workspace.write_skill("<u>rye", f"# Rye\n\nSee [it](gone.md) \u202e `{markup}`\nkey: {token}\n", name=token)
    html = page.audit(workspace, "--notes")
    assert token[4:] not in html
    assert "default-src 'none'" in html
    assert f"<U+202E> `{markup}`" in page["#list"].text
    assert page.get_texts("#worst .row > :first-child") == ["<u>rye"]
    assert (page.get_texts("img, u"), len(page.get_texts("script"))) == ([], 2)


def test_a_clean_audit_is_displayed_as_passed(workspace, page):
    workspace.write_skill()
    page.audit(workspace)
    assert page.get_texts("#outcome, #count") == ["The audit passed", "Nothing found."]


def test_many_findings_are_paginated_and_searchable(page, tmp_path):
    page.render_findings(tmp_path, [(Severity.ERROR, "links", f"loaf-{index}.") for index in range(25_000)])
    assert page["#count"].text == "25,000 of 25,000 findings"
    page["#next"].click()
    page.driver.refresh()
    assert page.get_texts("article h3") == [f"loaf-{index}." for index in range(25, 50)]
    page["#search"].send_keys("loaf-9999")
    assert page.get_texts("article h3") == ["loaf-9999."]
    assert "Not collected" in page["#hosts"].text


def test_unused_waivers_and_unchecked_files_are_listed(workspace, page):
    workspace.write_skill("rye", "# Rye\n\nSee [it](gone.md).\n")
    workspace.run("baseline")
    workspace.write_skill("rye")
    workspace.write("rye/scripts/knead.py", "def (\n")
    page.audit(workspace)
    assert page["#waivers li"].text.startswith("1 baseline waiver is obsolete")
    page["#not-checked summary"].click()
    assert any(
        text.startswith("the script's capabilities are unknown") for text in page.get_texts("#not-checked summary")
    )
    assert page["#not-checked li li"].text == "rye/scripts/knead.py"


def patch_translation(monkeypatch, lookup):
    monkeypatch.setattr(html_format, "get_language", lambda: "zh")
    monkeypatch.setattr(html_format, "translate", lookup)


def test_an_english_page_embeds_no_translations(workspace, page):
    workspace.write_skill()
    assert '"translations"' not in page.audit(workspace)
    assert page["html"].get_attribute("lang") == "en"


@pytest.mark.parametrize("fragment", ["", "skill=rye", "skill=oat", "skill=wheat", "cause=0", "finding=0"])
def test_a_translated_page_has_no_english_label(workspace, page, collection_report, monkeypatch, fragment):
    """Replace each word of the templates and of the report's messages, so that only labels can remain English."""

    def replace_words(text):
        return re.sub(r"(\{\w+\})|[A-Za-z]+", lambda match: match[1] or "文", text)

    def build_content(*arguments):
        content = build_english_content(*arguments)
        content |= html_format.map_strings(
            replace_words, {key: content[key] for key in ("summary", "scope", "notChecked")}
        )
        for item in (*content["findings"], *content["causes"]):
            item |= {key: replace_words(item[key]) for key in ("title", "message", "guidance") if key in item}
        for row in (row for skill in content["skills"] for row in skill.get("hosts", ())):
            row["reasons"] = list(map(replace_words, row["reasons"]))
        return content

    build_english_content = html_format._build_content
    monkeypatch.setattr(html_format, "_build_content", build_content)
    patch_translation(monkeypatch, replace_words)
    page.audit(workspace, "--select", "R-01,R-04,R-23")
    page.open_url(f"{page.driver.current_url}#{fragment}")
    script = """
        for (const summary of document.querySelectorAll("summary")) summary.click();
        for (const node of document.querySelectorAll("script, noscript, code, .source, .examples")) node.remove();
        const attributes = [...document.querySelectorAll("*")].flatMap((node) => [node.ariaLabel, node.placeholder]);
        const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        const texts = [document.title, ...attributes];
        while (walker.nextNode()) texts.push(walker.currentNode.data);
        return texts.join(" ");
    """
    text = page.driver.execute_script(script).replace(workspace.root.name, "")
    identifiers = r"R-\d+/[\w-]+|\b[0-9a-f]{8}\b|\.claude-plugin/plugin\.json|\d+\.\d+\S*"
    words = set(re.findall("[A-Za-z]{2,}", re.sub(identifiers, "", text)))
    assert words == {"barley", "emmer", "millet", "oat", "rye", "spelt", "wheat"}
    assert page["html"].get_attribute("lang") == "zh-CN"


def test_translations_and_their_parameters_stay_text(workspace, page, monkeypatch):
    markup = "</title></noscript></script><u>$script"
    translations = {"Only {skill}.": "{skill}：仅此技能。"}
    patch_translation(monkeypatch, lambda text: translations.get(text, markup + text))
    workspace.write_skill("{count}")
    assert markup not in page.audit(workspace)
    page.select_option("#skill", "{count}")
    assert page["#hosts .caption"].text == f"{{count}}：仅此技能。 {markup}Show all skills"
    assert (page.get_texts("u"), len(page.get_texts("script"))) == ([], 2)
