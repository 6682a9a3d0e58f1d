"""Standard output and standard error, whatever they are connected to."""

import contextlib
import os
import sys
from typing import TextIO

from devlint.model.errors import DevlintError
from devlint.reports.report import printable


def emit(content: str | bytes, stream: TextIO | None) -> None:
    """A reader that has left, as `head` does, is no error."""
    if stream is None:
        return
    try:
        data = content if isinstance(content, bytes) else content.encode(stream.encoding, "backslashreplace")
        stream.buffer.write(data)
        stream.buffer.flush()
    except OSError as error:
        # Python flushes again on exit, and would print the same error then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise DevlintError(f"cannot write to standard output: {error.strerror}") from error


def say(message: str) -> None:
    """A line for the user, with paths shown from the working directory."""
    with contextlib.suppress(OSError):
        here = os.getcwd()
        if here != os.path.dirname(here):
            message = f" {message}".replace(f" {here}{os.sep}", " ")[1:]
    emit(printable(message) + "\n", sys.stderr)


def complain(level: str, message: str) -> None:
    say(f"devlint: {level}: {message}")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def wants_colour(on_terminal: bool) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (on_terminal and os.environ.get("TERM") != "dumb")
