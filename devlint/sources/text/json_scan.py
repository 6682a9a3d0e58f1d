"""Find values in JSON bytes without building them, so that a notebook's outputs cost no memory."""

import json
import re
from collections.abc import Iterator

from devlint.sources.text.unreadable import UnreadableFile, location_of_byte

_SPACE = re.compile(rb"[ \t\r\n]*")
_SCALAR = re.compile(rb"[-+.\w]+")
# Repeats are bounded because the regular expression engine keeps a record of each.
_SHORT_STRINGS = re.compile(
    rb'(?:[\s,:\w.+-]*"[^"\\]{0,200}(?:\\.[^"\\]{0,200}){0,30}"){0,200}[\s,:\w.+-]*', re.DOTALL
)
_STRING_PART = re.compile(rb'[^"\\]*(?:\\.[^"\\]*){0,1000}', re.DOTALL)


class JsonScanner:
    """A cursor. After each turn of `members` or `items`, the caller must have moved past one value."""

    def __init__(self, data: bytes, position: int = 0) -> None:
        self._data = data
        self.position = position

    def peek(self) -> bytes:
        self._pass(_SPACE)
        return self._data[self.position : self.position + 1]

    def members(self) -> Iterator[object]:
        for _ in self._sequence(b"{", b"}"):
            if self.peek() != b'"':
                raise self.error("a key was expected")
            key = self.read()
            self._expect(b":")
            self.peek()
            yield key

    def items(self) -> Iterator[None]:
        return self._sequence(b"[", b"]")

    def read(self) -> object:
        self.peek()
        start = self.position
        self.skip()
        try:
            return json.loads(self._data[start : self.position].decode("utf-8"), strict=False)
        except (ValueError, RecursionError) as error:
            self.position = start
            undecodable = isinstance(error, UnicodeDecodeError)
            raise self.error("a value is not UTF-8" if undecodable else "a value is malformed") from None

    def skip(self) -> None:
        depth = 0
        while True:
            byte = self.peek()
            if byte == b'"':
                self._skip_string()
            elif byte in (b"[", b"{") or (depth and byte in (b"]", b"}")):
                depth += 1 if byte in b"[{" else -1
                self.position += 1
            elif not self._pass(_SHORT_STRINGS if depth else _SCALAR):
                raise self.error("a value was expected")
            if not depth:
                return
            self._pass(_SHORT_STRINGS)

    def error(self, problem: str) -> UnreadableFile:
        if self.position >= len(self._data):
            cause = "the notebook is cut short: its JSON ends too early"
        elif self._data.startswith(b"<<<<<<<", self.position):
            cause = "the notebook holds an unresolved merge conflict"
        else:
            cause = f"it is not a valid notebook: {problem}"
        return UnreadableFile(cause, location_of_byte(self._data, self.position))

    def _sequence(self, opener: bytes, closer: bytes) -> Iterator[None]:
        self._expect(opener)
        if self.peek() != closer:
            yield
            while self.peek() == b",":
                self.position += 1
                self.peek()
                yield
        self._expect(closer)

    def _expect(self, byte: bytes) -> None:
        if self.peek() != byte:
            raise self.error(f"`{byte.decode()}` was expected")
        self.position += 1

    def _pass(self, pattern: re.Pattern[bytes]) -> bool:
        found = pattern.match(self._data, self.position)
        if not found or found.end() == self.position:
            return False
        self.position = found.end()
        return True

    def _skip_string(self) -> None:
        end = self._data.find(b'"', self.position + 1)
        if end > 0 and self._data[end - 1 : end] != b"\\":
            self.position = end + 1
            return
        self.position += 1
        while self._pass(_STRING_PART):
            pass
        if not self._data.startswith(b'"', self.position):
            self.position = len(self._data)
        self._expect(b'"')
