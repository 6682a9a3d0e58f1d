"""When to lint, and what to publish."""

import asyncio
import contextlib
import os
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import devlint
from devlint.integrations.lsp.convert import Converter

_TYPING_PAUSE = 0.2


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts, because pygls splits lines at form feeds when it applies partial changes.
        super().__init__(
            "devlint", devlint.__version__, text_document_sync_kind=types.TextDocumentSyncKind.Full
        )
        self.open_files: dict[Path, str] = {}
        self.published: dict[Path, list[types.Diagnostic]] = {}
        self._one_at_a_time = asyncio.Lock()
        self._last_error = ""

    async def lint(
        self, paths: set[Path], *, affected: bool = False
    ) -> tuple[list[devlint.Finding], Converter]:
        """Findings that are true of the texts as they are on return."""
        # Forking from a process that has threads is unsafe, hence one job.
        settings = devlint.Settings(affected=affected, force_exclude=True, jobs=1)
        async with self._one_at_a_time:
            texts = None
            while texts != (current := self._texts()):
                texts = current
                present = [path for path in paths if path in texts or os.path.isfile(path)]
                try:
                    findings = await asyncio.to_thread(devlint.lint, present, settings, unsaved=texts)
                    self._last_error = ""
                except devlint.DevlintError as error:
                    findings = error.findings if isinstance(error, devlint.IncompleteRun) else []
                    self._show_once(str(error))
        converter = Converter(current, dict(self.open_files), self.workspace.position_codec.client_num_units)
        return [finding for finding in findings if finding.cell is None], converter

    async def refresh(self, paths: set[Path], *, dependents: bool = False) -> None:
        if dependents:
            paths = paths | self.open_files.keys() | {path for path, shown in self.published.items() if shown}
        findings, converter = await self.lint(paths, affected=dependents)
        for path in sorted(paths.union(finding.path for finding in findings)):
            if dependents or path in self.open_files:
                own = [converter.diagnostic(finding) for finding in findings if finding.path == path]
                self.publish(path, converter.uri(path), own)

    def publish(self, path: Path, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        self.published[path] = diagnostics
        version = self.workspace.get_text_document(uri).version if path in self.open_files else None
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def _texts(self) -> dict[Path, str]:
        return {path: self.workspace.get_text_document(uri).source for path, uri in self.open_files.items()}

    def _show_once(self, error: str) -> None:
        if error != self._last_error:
            self._last_error = error
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"devlint: {error}"))


server = Server()


def _path_of(uri: str) -> Path:
    """A document that was never saved stands in the working directory."""
    name = to_fs_path(uri) if uri.startswith("file:") else None
    return Path(os.path.abspath(name or "".join(c if c.isalnum() else "-" for c in uri)))


@server.feature(types.INITIALIZE)
def initialize(params: types.InitializeParams) -> None:
    """A workspace without settings, git or packaging files is then one project, as it is for the command."""
    root = params.workspace_folders[0].uri if params.workspace_folders else params.root_uri
    if root:
        with contextlib.suppress(OSError):
            os.chdir(_path_of(root))


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
async def did_open(params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    if document.language_id == "python" or document.uri.endswith(".py"):
        server.open_files[_path_of(document.uri)] = document.uri
        await server.refresh({_path_of(document.uri)})


@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
async def did_change(params: types.DidChangeTextDocumentParams) -> None:
    await asyncio.sleep(_TYPING_PAUSE)
    document, path = params.text_document, _path_of(params.text_document.uri)
    if (
        path in server.open_files
        and server.workspace.get_text_document(document.uri).version == document.version
    ):
        await server.refresh({path})


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
async def did_save(_params: types.DidSaveTextDocumentParams) -> None:
    await server.refresh(set(), dependents=True)


@server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
async def did_change_on_disk(_params: types.DidChangeWatchedFilesParams) -> None:
    await server.refresh(set(), dependents=True)


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
async def did_close(params: types.DidCloseTextDocumentParams) -> None:
    path = _path_of(params.text_document.uri)
    if uri := server.open_files.pop(path, None):
        server.publish(path, uri, [])


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
async def code_action(params: types.CodeActionParams) -> list[types.CodeAction]:
    path, kinds = _path_of(params.text_document.uri), params.context.only
    first, last = params.range.start.line + 1, params.range.end.line + 1
    # Editors ask at every move of the cursor, so only a place with a diagnostic is worth a run.
    shown = (diagnostic.range for diagnostic in server.published.get(path, ()))
    is_marked = any(at.start.line < last and first <= at.end.line + 1 for at in shown)
    if not is_marked or (kinds and types.CodeActionKind.QuickFix not in kinds):
        return []
    findings, converter = await server.lint({path})
    actions = (converter.quick_fix(f) for f in findings if f.line <= last and first <= f.end_line)
    return [action for action in actions if action]
