"""A real language client, over standard input and output."""

import asyncio
import sys
from collections import defaultdict
from contextlib import asynccontextmanager

from lsprotocol import types
from pygls.lsp.client import LanguageClient

from tests.scratch import LATE, SCRIPTS, TWO_FILES, WRITE, program, write


class Editor(LanguageClient):
    def __init__(self, folder):
        super().__init__("editor", "1")
        self.folder = folder
        self.version = 0
        self.inbox = defaultdict(asyncio.Queue)
        self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda p: self.inbox[p.uri].put_nowait(p.diagnostics)
        )
        self.feature(types.WINDOW_SHOW_MESSAGE)(lambda p: self.inbox["messages"].put_nowait(p.message))

    def uri(self, name):
        return (self.folder / name).as_uri()

    async def diagnostics(self, name):
        return await asyncio.wait_for(self.inbox[self.uri(name)].get(), 60)

    async def open(self, name, text):
        item = types.TextDocumentItem(self.uri(name), "python", self.version, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return await self.diagnostics(name)

    async def type(self, name, text):
        self.version += 1
        document = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        return await self.diagnostics(name)

    def save(self, name, text):
        write(self.folder, {name: text})
        self.text_document_did_save(
            types.DidSaveTextDocumentParams(types.TextDocumentIdentifier(self.uri(name)))
        )

    async def actions(self, name, diagnostic):
        document, context = (
            types.TextDocumentIdentifier(self.uri(name)),
            types.CodeActionContext([diagnostic]),
        )
        return await self.text_document_code_action_async(
            types.CodeActionParams(document, diagnostic.range, context)
        )


@asynccontextmanager
async def editor_on(folder):
    editor = Editor(folder)
    await editor.start_io(str(SCRIPTS / "devlint-lsp"))
    try:
        await editor.initialize_async(
            types.InitializeParams(types.ClientCapabilities(), root_uri=folder.as_uri())
        )
        editor.initialized(types.InitializedParams())
        yield editor
    finally:
        await editor.shutdown_async(None)
        editor.exit(None)
        await editor.stop()


def applied(text, edits):
    lines = text.splitlines(keepends=True)
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        start, end = (
            len("".join(lines[: at.line])) + at.character for at in (edit.range.start, edit.range.end)
        )
        text = text[:start] + edit.new_text + text[end:]
    return text


def test_unsaved_text_gets_diagnostics_with_a_trace_and_a_quick_fix(tmp_path):
    async def scenario():
        async with editor_on(
            write(tmp_path, {"config.py": TWO_FILES["config.py"], "train.py": ""})
        ) as editor:
            text = TWO_FILES["train.py"].replace("\n", "\r\n")
            (late,) = await editor.open("train.py", text)
            assert (late.code, late.severity) == ("DEV102", types.DiagnosticSeverity.Error)
            assert late.range == types.Range(types.Position(4, 0), types.Position(4, len(WRITE)))
            cause = late.related_information[-1].location
            assert (cause.uri, cause.range.start.line) == (editor.uri("config.py"), 2)

            (action,) = await editor.actions("train.py", late)
            fixed = applied(text, action.edit.changes[editor.uri("train.py")])
            assert fixed.startswith(f"import os\r\n\r\n{WRITE}\r\n\r\nimport config\r\n")
            assert not await editor.type("train.py", fixed)

            (wide,) = await editor.type("train.py", LATE.replace("os.environ", 'x = "😀"; os.environ'))
            assert wide.range.start.character == len('x = "😀"; ') + 1

    asyncio.run(scenario())


def test_saving_a_helper_refreshes_the_files_that_depend_on_it(tmp_path):
    async def scenario():
        harmless = "HAS_GPU = True\n"
        async with editor_on(write(tmp_path, {**TWO_FILES, "config.py": harmless})) as editor:
            await editor.open("config.py", harmless)
            for text, expected in ((TWO_FILES["config.py"], ["DEV102"]), (harmless, [])):
                await editor.type("config.py", text)
                editor.save("config.py", text)
                assert [diagnostic.code for diagnostic in await editor.diagnostics("train.py")] == expected
                await editor.diagnostics("config.py")

    asyncio.run(scenario())


def test_bad_settings_are_shown_and_the_server_goes_on(tmp_path):
    async def scenario():
        async with editor_on(write(tmp_path, {"devlint.toml": "selcet = []"})) as editor:
            assert not await editor.open("a.py", LATE)
            assert "did you mean `select`?" in editor.inbox["messages"].get_nowait()
            write(tmp_path, {"devlint.toml": ""})
            assert len(await editor.type("a.py", LATE)) == 1

    asyncio.run(scenario())


def test_the_server_names_the_missing_extra(tmp_path):
    start = (
        "import sys; sys.modules['pygls'] = None; from devlint.integrations.lsp import main; sys.exit(main())"
    )
    run = program(tmp_path, sys.executable, "-c", start)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert "`lsp` extra" in run.err
