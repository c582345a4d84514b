"""The language server: findings as the user types, quick fixes, and explanations on hover."""

import os
from collections.abc import Iterator
from difflib import SequenceMatcher
from io import StringIO

from lsprotocol import types
from pygls import uris
from pygls.lsp.server import LanguageServer

from skill_standardization.core.errors import SkillStdError
from skill_standardization.core.findings import Safety, Severity, Span
from skill_standardization.core.messages import Message, localize
from skill_standardization.core.version import __version__
from skill_standardization.engine.findings import CheckResult
from skill_standardization.lsp.session import AuditedSkill, audit_containing_skill, has_text_only_fix
from skill_standardization.report.common import format_message, make_printable
from skill_standardization.report.rules import render_explanation

_FIX_ALL = "source.fixAll.skillstd"
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTE: types.DiagnosticSeverity.Information,
}


class Server(LanguageServer):
    def __init__(self) -> None:
        # Full synchronization, since pygls splits lines at more characters than the protocol does.
        super().__init__("skillstd", __version__, types.TextDocumentSyncKind.Full)
        self.is_shut_down = False
        self.published_uris: dict[str, set[str]] = {}
        """The URIs that have diagnostics, by the path of their skill's entry file."""
        self.audit_errors: dict[str, str] = {}
        """The error of each URI that could not be audited, so that it is not displayed again on each keystroke."""

    def _get_open_uris(self) -> dict[str, str]:
        """Return the URI of each open file, by its resolved path."""
        # pygls percent-decodes its keys, so only the document has the URI that the client sent.
        return {path: file.uri for file in self.workspace.text_documents.values() if (path := _resolve_uri(file.uri))}

    def _get_uri(self, path: str) -> str:
        return self._get_open_uris().get(path) or uris.from_fs_path(path) or path

    def audit_uri(self, uri: str) -> AuditedSkill | None:
        open_texts = {path: self.workspace.get_text_document(uri).source for path, uri in self._get_open_uris().items()}
        try:
            audited = audit_containing_skill(path, open_texts) if (path := _resolve_uri(uri)) else None
        except (SkillStdError, OSError) as error:
            if str(error) not in self.audit_errors.values():
                self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"skillstd: {error}"))
            self.audit_errors[uri] = str(error)
            return None
        if fixed_error := self.audit_errors.get(uri):
            self.audit_errors = {key: error for key, error in self.audit_errors.items() if error != fixed_error}
        return audited

    def publish_skill(self, uri: str) -> AuditedSkill | None:
        """Publish diagnostics for every file of the skill that contains `uri`, since one file can break another."""
        audited = self.audit_uri(uri)
        if audited is None:
            return None
        by_path: dict[str, list[types.Diagnostic]] = {}
        for result in audited.results:
            by_path.setdefault(result.finding.path, []).append(self.build_diagnostic(audited, result))
        by_uri = {self._get_uri(audited.make_absolute(path)): diagnostics for path, diagnostics in by_path.items()}
        for target in sorted({uri, *by_uri, *self.published_uris.get(audited.entry_path, ())}):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(target, by_uri.get(target, [])))
        self.published_uris[audited.entry_path] = set(by_uri)
        return audited

    def publish_all(self) -> None:
        """Publish diagnostics for every known skill, and clear those of the skills that no longer exist."""
        entry_paths = set()
        for path in dict.fromkeys([*self.published_uris, *self._get_open_uris()]):
            if path not in entry_paths and (audited := self.publish_skill(self._get_uri(path))):
                entry_paths.add(audited.entry_path)
        stale_uris = [self.published_uris.pop(path) for path in self.published_uris.keys() - entry_paths]
        for uri in sorted(set().union(*stale_uris).difference(*self.published_uris.values())):
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def _count_code_units(self, text: str) -> int:
        return int(self.workspace.position_codec.client_num_units(text))

    def _compute_range(self, audited: AuditedSkill, span: Span) -> types.Range:
        source = None if span.is_whole_file else audited.skill.read_scanned_source(span.path)
        if source is None:
            return types.Range(types.Position(0, 0), types.Position(0, 0))
        end = span.end if span.end > span.start else max(span.start, source.find_line(span.start).end)
        # Editors remove the byte order mark when they load a file.
        skips_bom = source.text_start and audited.make_absolute(span.path) not in self._get_open_uris()
        start = source.text_start if skips_bom else 0
        return types.Range(*(self._compute_position(source.data[start:offset]) for offset in (span.start, end)))

    def _compute_position(self, prefix: bytes) -> types.Position:
        """Return the position at the end of `prefix`. In the protocol, unlike the reports, a lone CR ends a line."""
        line = prefix.count(b"\n") + prefix.count(b"\r") - prefix.count(b"\r\n")
        start = max(prefix.rfind(b"\n"), prefix.rfind(b"\r")) + 1
        return types.Position(line, self._count_code_units(prefix[start:].decode(errors="replace")))

    def build_diagnostic(self, audited: AuditedSkill, result: CheckResult) -> types.Diagnostic:
        finding, span = result.finding, self._compute_range(audited, result.problem.span)
        message = f"{format_message(finding)}\n{make_printable(finding.guidance)}"
        return types.Diagnostic(span, message, _SEVERITIES[finding.severity], finding.check, source="skillstd")

    def iter_results(
        self, audited: AuditedSkill, uri: str, lines: types.Range
    ) -> Iterator[tuple[CheckResult, types.Range]]:
        """Yield each result in the file `uri` that shares a line with `lines`, and its range."""
        path = _resolve_uri(uri)
        for result in audited.results:
            if audited.make_absolute(result.finding.path) == path:
                span = self._compute_range(audited, result.problem.span)
                if span.start.line <= lines.end.line and lines.start.line <= span.end.line:
                    yield result, span

    def build_edit(self, audited: AuditedSkill, finding_id: str | None) -> types.WorkspaceEdit | None:
        """Return the edit of `plan_fixes`, or None if it creates or moves a file or sets a mode."""
        edits = {}
        for path, before, after, _, made_executable in audited.plan_fixes(finding_id):
            if before is None or after is None or made_executable:
                return None
            edits[self._get_uri(audited.make_absolute(path))] = list(self._iter_text_edits(before, after))
        return types.WorkspaceEdit(changes=edits) if edits else None

    def _iter_text_edits(self, before: bytes, after: bytes) -> Iterator[types.TextEdit]:
        old, new = (StringIO(content.decode(errors="replace"), newline="").readlines() for content in (before, after))

        def get_position(line: int) -> types.Position:
            exceeds_end = line == len(old) > 0 and not old[-1].endswith(("\n", "\r"))
            return types.Position(line - 1, self._count_code_units(old[-1])) if exceeds_end else types.Position(line, 0)

        for operation, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            if operation != "equal":
                span = types.Range(get_position(start), get_position(end))
                yield types.TextEdit(span, "".join(new[new_start:new_end]))


def _resolve_uri(uri: str) -> str | None:
    path = uris.to_fs_path(uri) if uri.startswith("file:") else None
    # As on the command line, a symlinked file belongs to the skill that contains the symlink.
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)) if path else None


server = Server()


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def handle_text_change(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    server.publish_skill(params.text_document.uri)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def handle_close(params: types.DidCloseTextDocumentParams) -> None:
    # A skill that was never saved no longer exists once its file is closed.
    if server.publish_skill(params.text_document.uri) is None:
        server.publish_all()


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def handle_disk_change(params: types.DidSaveTextDocumentParams | types.DidChangeWatchedFilesParams) -> None:
    server.publish_all()


@server.feature(types.SHUTDOWN)
def record_shutdown(params: None) -> None:
    server.is_shut_down = True


@server.feature(types.INITIALIZED)
def watch_files(params: types.InitializedParams) -> None:
    workspace = server.client_capabilities.workspace
    if workspace and workspace.did_change_watched_files and workspace.did_change_watched_files.dynamic_registration:
        options = types.DidChangeWatchedFilesRegistrationOptions([types.FileSystemWatcher("**/*")])
        registration = types.Registration("skillstd-files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        server.client_register_capability(types.RegistrationParams([registration]))


@server.feature(types.TEXT_DOCUMENT_HOVER)
def handle_hover(params: types.HoverParams) -> types.Hover | None:
    uri, position = params.text_document.uri, params.position
    audited = server.audit_uri(uri)
    results = server.iter_results(audited, uri, types.Range(position, position)) if audited else ()
    # A finding about the whole file has an empty range, which matches its entire line.
    checks = (result.check for result, span in results if span.start == span.end or span.start <= position <= span.end)
    text = "\n".join(dict.fromkeys(map(render_explanation, checks)))
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix, _FIX_ALL]))
def list_code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    uri, kinds = params.text_document.uri, params.context.only
    audited = server.audit_uri(uri)
    if audited is None:
        return []
    actions: list[types.CodeAction] = []
    if not kinds or types.CodeActionKind.QuickFix in kinds:
        for result, _ in server.iter_results(audited, uri, params.range):
            fixer = result.check.fixer
            if fixer and has_text_only_fix(result) and (edit := server.build_edit(audited, result.finding.id)):
                is_safe, diagnostics = fixer.safety is Safety.SAFE, [server.build_diagnostic(audited, result)]
                title = localize(fixer.title) if is_safe else Message("{title} (unsafe)", title=localize(fixer.title))
                if any(action.title == title for action in actions):
                    title = Message("{title}, at column {column}", title=title, column=result.finding.column)
                actions.append(types.CodeAction(title, types.CodeActionKind.QuickFix, diagnostics, is_safe, edit=edit))
    requests_fix_all = not kinds or any(f"{_FIX_ALL}.".startswith(f"{getattr(kind, 'value', kind)}.") for kind in kinds)
    has_safe_fix = any(result.finding.fix == Safety.SAFE and has_text_only_fix(result) for result in audited.results)
    if requests_fix_all and has_safe_fix and (edit := server.build_edit(audited, None)):
        actions.append(types.CodeAction(Message("Apply all safe skillstd fixes"), _FIX_ALL, edit=edit))
    return actions
