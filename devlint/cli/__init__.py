"""The `devlint` command."""

import gc
import os
import sys
from typing import NoReturn

_INTERRUPTED = 130


def main() -> NoReturn:
    # Outside its tasks, which collect for themselves, a run keeps nearly all that it makes.
    gc.set_threshold(0)
    try:
        status = _run()
    except KeyboardInterrupt:
        status = _INTERRUPTED
    gc.freeze()  # Or Python collects once more as it ends.
    sys.exit(status)


def _run() -> int:
    import click

    from devlint.cli.command import command
    from devlint.cli.streams import complain, emit
    from devlint.model.errors import DevlintError

    try:
        with command.make_context("devlint", sys.argv[1:]) as context:
            return int(command.invoke(context))
    except click.exceptions.Exit as request:
        return request.exit_code
    except BrokenPipeError:  # click prints --help itself
        emit("", sys.stdout)
        return 0
    except click.ClickException as error:
        complain("error", error.format_message())
    except DevlintError as error:
        complain("error", str(error))
    except Exception as error:
        if os.environ.get("DEVLINT_TRACEBACK"):
            raise
        complain("error", f"internal error: {error!r}; DEVLINT_TRACEBACK=1 shows where, for a bug report")
    return 2
