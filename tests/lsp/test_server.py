"""The language server, through a protocol client, in each position encoding."""

import asyncio
import re
import sys

import pytest
import pytest_asyncio
import pytest_lsp
from helpers import DESCRIPTION, LINK_CHECK, build_skill_text
from lsprotocol import types
from system_support import HAS_FILE_MODES

pytestmark = pytest.mark.asyncio(loop_scope="module")

SERVER = pytest_lsp.ClientServerConfig([sys.executable, "-m", "skill_standardization", "lsp"])
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
FIX_ALL = "source.fixAll.skillstd"
BROKEN_LINK = "See [the guide](guide.md).\n"
SCRIPT = 'import argparse\n\nparser = argparse.ArgumentParser()\nparser.add_argument("--hours")\nparser.parse_args()\n'


def make_uri(path):
    """Return the URI of `path`, with a lower-case drive letter as in the URIs that the server creates."""
    return re.sub(r"^file:///[A-Z]:", lambda match: match[0].lower(), path.as_uri())


class Editor:
    """Simulates the actions of an editor through the protocol client."""

    def __init__(self, client, encoding):
        self.client, self.encoding, self.texts = client, encoding, {}

    async def wait_until_processed(self):
        """Wait for the response to a request. The server handles messages in order, so all earlier ones are done."""
        document = types.TextDocumentIdentifier("untitled:nothing")
        await asyncio.wait_for(
            self.client.text_document_hover_async(types.HoverParams(document, types.Position(0, 0))), 30
        )

    async def set_text(self, path, text=None):
        uri, text = make_uri(path), path.read_bytes().decode() if text is None else text
        if path in self.texts:
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(
                types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(2, uri), [change])
            )
        else:
            self.client.text_document_did_open(
                types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "", 1, text))
            )
        self.texts[path] = text
        await self.wait_until_processed()

    async def close(self, path):
        del self.texts[path]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(make_identifier(path)))
        await self.wait_until_processed()

    async def send_file_change(self, path):
        event = types.FileEvent(make_uri(path), types.FileChangeType.Changed)
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
        await self.wait_until_processed()

    def get_diagnostics(self, path):
        diagnostics = self.client.diagnostics.get(make_uri(path), [])
        return [finding for finding in diagnostics if finding.severity != types.DiagnosticSeverity.Information]

    def get_check_ids(self, path):
        return [finding.code for finding in self.get_diagnostics(path)]

    async def request_code_actions(self, path, kind, first=0, last=99):
        lines = types.Range(types.Position(first, 0), types.Position(last, 0))
        context = types.CodeActionContext([], only=[kind])
        return await self.client.text_document_code_action_async(
            types.CodeActionParams(make_identifier(path), lines, context)
        )

    def compute_offset(self, text, position):
        lines, (codec, width) = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text), CODECS[self.encoding]
        start = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        assert len(start.encode(codec)) == position.character * width
        return len("".join(lines[: position.line]) + start)

    def apply_action(self, path, action):
        text = before = self.texts[path]
        assert list(action.edit.changes) == [make_uri(path)]
        for edit in reversed(action.edit.changes[make_uri(path)]):
            start, end = self.compute_offset(before, edit.range.start), self.compute_offset(before, edit.range.end)
            text = text[:start] + edit.new_text + text[end:]
        return text


def make_identifier(path):
    return types.TextDocumentIdentifier(make_uri(path))


@pytest_lsp.fixture(config=SERVER, scope="module", params=CODECS)
async def client(request, started: pytest_lsp.LanguageClient):
    general = types.GeneralClientCapabilities(position_encodings=[request.param])
    result = await started.initialize_session(types.InitializeParams(types.ClientCapabilities(general=general)))
    started.encoding = result.capabilities.position_encoding
    assert started.encoding == request.param
    yield
    await started.shutdown_session()


@pytest_asyncio.fixture(loop_scope="module")
async def editor(client, workspace):
    (workspace.root / ".git").mkdir()
    client.diagnostics.clear()
    client.messages.clear()
    editor = Editor(client, client.encoding)
    yield editor
    for path in list(editor.texts):
        await editor.close(path)


@pytest.mark.parametrize("parent", ["skills", "我的 技能 100%25"])
async def test_findings_follow_unsaved_text(editor, workspace, parent):
    entry = workspace.write_skill(f"{parent}/bread-plan")
    for body, expected_ids in [
        ("# Bread\n", []),
        (BROKEN_LINK, [LINK_CHECK]),
        ("# Bread\n", []),
        (BROKEN_LINK, [LINK_CHECK]),
    ]:
        await editor.set_text(entry, build_skill_text(body=body))
        assert editor.get_check_ids(entry) == expected_ids
    [finding] = editor.get_diagnostics(entry)
    assert (finding.source, finding.severity) == ("skillstd", types.DiagnosticSeverity.Warning)
    assert "guide.md" in finding.message
    assert list(editor.client.diagnostics) == [make_uri(entry)]
    await editor.close(entry)
    assert editor.get_check_ids(entry) == []
    assert entry.read_text() == build_skill_text()


async def test_an_unsaved_skill_is_audited(editor, workspace):
    entry = workspace.root / "bread-plan/SKILL.md"
    await editor.set_text(entry, build_skill_text(body=BROKEN_LINK))
    assert editor.get_check_ids(entry) == [LINK_CHECK]
    await editor.close(entry)
    assert editor.get_check_ids(entry) == []


async def test_a_change_to_a_script_updates_the_diagnostics_of_documents(editor, workspace):
    entry = workspace.write_skill(body="```bash\npython scripts/plan.py --hours 4\n```\n")
    script = workspace.write("bread-plan/scripts/plan.py", SCRIPT)
    for flag, expected_ids in [("--hours", []), ("--minutes", ["R-23/unknown-flag"]), ("--hours", [])]:
        await editor.set_text(script, SCRIPT.replace("--hours", flag))
        assert (editor.get_check_ids(entry), editor.get_check_ids(script)) == (expected_ids, [])


async def test_changes_on_disk_update_the_diagnostics(editor, workspace):
    entry = workspace.write_skill(body=BROKEN_LINK)
    await editor.set_text(entry)
    guide = workspace.write("bread-plan/guide.md", "# Guide\n")
    await editor.send_file_change(guide)
    assert editor.get_check_ids(entry) == []
    guide.unlink()
    await editor.send_file_change(guide)
    assert editor.get_check_ids(entry) == [LINK_CHECK]
    await editor.send_file_change(workspace.write("skillstd.toml", 'exclude = ["bread-plan"]\n'))
    assert editor.get_check_ids(entry) == []


async def test_a_symlinked_file_belongs_to_the_skill_that_contains_the_symlink(editor, workspace):
    workspace.write_skill(body="See [the notes](notes.md).\n")
    link = workspace.root / "bread-plan/notes.md"
    link.symlink_to(workspace.write("shared/notes.md", "# Notes\n"))
    await editor.set_text(link, BROKEN_LINK)
    assert editor.get_check_ids(link) == [LINK_CHECK]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_positions_use_the_negotiated_encoding(editor, workspace, newline):
    entry = workspace.write_skill()
    text = build_skill_text(body="# 面包\u2028🍞\x0c\n\n烤🍞é [指南](指南🥖.md) 完\n").replace("\n", newline)
    await editor.set_text(entry, text)
    [actual_range] = [finding.range for finding in editor.get_diagnostics(entry) if finding.code == LINK_CHECK]
    start, end = {"utf-8": (19, 32), "utf-16": (10, 17), "utf-32": (9, 15)}[editor.encoding]
    assert actual_range == types.Range(types.Position(7, start), types.Position(7, end))
    assert (
        text[editor.compute_offset(text, actual_range.start) : editor.compute_offset(text, actual_range.end)]
        == "指南🥖.md"
    )


async def test_positions_in_a_closed_file_skip_its_byte_order_mark(editor, workspace):
    notes = workspace.write("bread-plan/notes.md", "\ufeff" + BROKEN_LINK)
    await editor.set_text(workspace.write_skill(body="See [the notes](notes.md).\n"))
    assert [finding.range.start for finding in editor.get_diagnostics(notes)] == [types.Position(0, 16)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
async def test_quick_fix_and_fix_all_return_the_expected_edits(editor, workspace, newline):
    def build_text(name, first, last):
        body = f"烤🍞 [一]({first})\n\n```bash\n./scripts/bake.sh\n```\n\n烤🍞 [二]({last}) 完🥖"
        return build_skill_text(name, body, description=DESCRIPTION).replace("\n", newline)

    entry = workspace.write_skill()
    workspace.write("bread-plan/guide.md", "# Guide\n")
    # The safe fix for this script changes a file mode, which must not block the text edits.
    workspace.write("bread-plan/scripts/bake.sh", "#!/bin/sh\necho bake\n")
    before = workspace.snapshot()
    await editor.set_text(entry, build_text("loaf", "Guide.md", "GUIDE.md"))
    mode_ids = ["R-23/not-executable"] if HAS_FILE_MODES else []
    assert editor.get_check_ids(entry) == ["R-05/mismatch", "R-23/path-spelling", *mode_ids, "R-23/path-spelling"]
    assert editor.get_diagnostics(entry)[1].severity == types.DiagnosticSeverity.Error
    for line, is_safe, after in [
        (1, False, build_text("bread-plan", "Guide.md", "GUIDE.md")),
        (5, True, build_text("loaf", "guide.md", "GUIDE.md")),
        (11, True, build_text("loaf", "Guide.md", "guide.md")),
    ]:
        [action] = await editor.request_code_actions(entry, "quickfix", line, line)
        assert (action.is_preferred, action.title.endswith("(unsafe)")) == (is_safe, not is_safe)
        assert editor.apply_action(entry, action) == after
    assert not await editor.request_code_actions(entry, "quickfix", 8, 8)
    for kind in (FIX_ALL, "source.fixAll", "source"):
        [action] = await editor.request_code_actions(entry, kind)
        assert (action.kind, editor.apply_action(entry, action)) == (
            FIX_ALL,
            build_text("loaf", "guide.md", "guide.md"),
        )
    await editor.set_text(entry, editor.apply_action(entry, action))
    assert editor.get_check_ids(entry) == ["R-05/mismatch", *mode_ids]
    assert not await editor.request_code_actions(entry, FIX_ALL)
    assert workspace.snapshot() == before


async def test_hover_explains_the_finding_under_the_cursor(editor, workspace):
    entry = workspace.write_skill(body=BROKEN_LINK)
    await editor.set_text(entry)
    on, beside, above = [
        await editor.client.text_document_hover_async(
            types.HoverParams(make_identifier(entry), types.Position(*position))
        )
        for position in [(5, 18), (5, 1), (4, 0)]
    ]
    assert on.contents.value.startswith(f"{LINK_CHECK}: warning, portable profile")
    assert on.contents.value.strip() in workspace.run("explain", LINK_CHECK).out
    assert (beside, above) == (None, None)


async def test_a_file_outside_any_skill_has_no_diagnostics(editor, workspace):
    workspace.write_skill(body=BROKEN_LINK)
    readme = workspace.write("README.md", BROKEN_LINK)
    await editor.set_text(readme)
    assert not await editor.request_code_actions(readme, "quickfix")
    assert (editor.client.diagnostics, editor.client.messages) == ({}, [])


async def test_an_invalid_configuration_is_reported_once_until_fixed(editor, workspace):
    config = workspace.write("skillstd.toml", "select = [\n")
    entry = workspace.write_skill(body=BROKEN_LINK)
    for _ in range(3):
        await editor.set_text(entry)
    [message] = editor.client.messages
    assert message.type == types.MessageType.Error
    assert "skillstd.toml" in message.message
    assert editor.get_check_ids(entry) == []
    config.write_text('select = ["R-23"]\n')
    await editor.send_file_change(config)
    assert editor.get_check_ids(entry) == [LINK_CHECK]


async def test_without_the_extra_the_command_prints_what_to_install(workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    result = workspace.run("lsp")
    assert (result.code, result.out) == (2, "")
    assert 'pip install ".[lsp]"' in result.err
