"""Cut a Dockerfile into instructions, as BuildKit does."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from devlint.shell.embedded import Embedded

_DIRECTIVES = re.compile(r"(?i)(?:#[ \t]*(?:syntax|check)[ \t]*=.*\n)*#[ \t]*escape[ \t]*=[ \t]*`")
_HEAD = re.compile(r"""\s*([A-Za-z]+)(?!\S)\s*((?:--(?:"[^"]*"|[^\s"])*\s+)*)""")
_HEREDOC = re.compile(r"""'[^']*'|"[^"]*"|(?<!\S)\d*<<(-?)[ \t]*(["']?)([A-Za-z_][\w.-]*)\2(?!\S)""")
_JSON_STRING = re.compile(r'"((?:\\.|[^"\\])*)"')
_JSON_ESCAPE = re.compile(r"\\(?:u....|.)")


class Instruction(NamedTuple):
    keyword: str
    """In upper case. Empty if the line begins with none."""
    flags: list[str]
    arguments: Embedded
    """As one line."""
    whole: Embedded
    heredocs: list[Embedded]

    def as_list(self) -> list[Embedded] | None:
        """The words of the exec form. Whatever is not JSON is shell."""
        with suppress(ValueError, RecursionError):
            items = json.loads(self.arguments.text)
            if isinstance(items, list) and all(isinstance(each, str) for each in items):
                strings = _JSON_STRING.finditer(self.arguments.text)
                return [
                    self.arguments[slice(*each.span(1))].sub(_JSON_ESCAPE, _unescaped) for each in strings
                ]
        return None


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"')).encode(errors="replace").decode()


@lru_cache(maxsize=256)  # Many compose files build the same images.
def instructions(path: Path, code: str) -> tuple[Instruction, ...]:
    return tuple(_cut_up(Embedded.whole(path, code)))


def _cut_up(file: Embedded) -> Iterator[Instruction]:
    escape = "`" if _DIRECTIVES.match(file.text) else r"\\"
    continuation = re.compile(rf"{escape}[ \t]*\n(?:[ \t]*(?:#.*)?\n)*")
    line = re.compile(rf"(?m)^[ \t]*([^#\s](?:{continuation.pattern}|.)*)")
    at = 0
    while found := line.search(file.text, at):
        whole, at = file[slice(*found.span(1))], found.end()
        text = whole.sub(continuation, lambda _: "")
        head = _HEAD.match(text.text)
        keyword, flags, start = (head[1].upper(), head[2].split(), head.end()) if head else ("", [], 0)
        heredocs = []
        for opening in _HEREDOC.finditer(text.text) if keyword in ("RUN", "COPY", "ADD") else ():
            tabs = r"\t*" * bool(opening[1])
            if opening[3] and (
                end := re.compile(rf"(?m)^{tabs}{re.escape(opening[3])} *$|\Z").search(file.text, at)
            ):
                heredocs.append(file[at + 1 : end.start()])
                at = end.end()
        yield Instruction(keyword, flags, text[start : len(text.text.rstrip())], whole, heredocs)
