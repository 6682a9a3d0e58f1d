"""`devlint-lsp`, the language server."""

import sys
from importlib.util import find_spec

import devlint

_USAGE = """usage: devlint-lsp [--stdio] [--version]

devlint's language server. An editor starts it, and speaks to it on standard input and output."""


def main() -> int:
    arguments = set(sys.argv[1:])
    if arguments & {"-h", "--help", "-V", "--version"}:
        print(_USAGE if arguments & {"-h", "--help"} else f"devlint-lsp {devlint.__version__}")
        return 0
    if find_spec("pygls") is None or find_spec("pygls.lsp.server") is None:
        advice = "install devlint with its `lsp` extra: pip install '.[lsp]' in its repository"
        print(f"devlint-lsp: error: the server needs pygls 2 or newer; {advice}", file=sys.stderr)
        return 2
    from devlint.integrations.lsp.server import server

    try:
        server.start_io()
    except KeyboardInterrupt:
        return 130
    return 0
