"""From a script's bytes to its text, as Python reads them, and back."""

import codecs
import re
import tokenize
from collections.abc import Sequence
from typing import NamedTuple

from devlint.sources.text.lexing import exact_mask
from devlint.sources.text.splice import Splice, spliced
from devlint.sources.text.unreadable import UnreadableFile, location_of_byte

_DECLARATION = re.compile(
    rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)"
)
"""`tokenize` does not say whether, or where, a file declares its encoding."""
_SURROGATE = re.compile("[\ud800-\udfff]")
_ASCII = bytes(range(32, 127)).replace(b"\\", b"").replace(b"+", b"").replace(b"~", b"") + b"\r\n"
_WIDE_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class Script(NamedTuple):
    bom: bytes
    body: bytes | None
    """None where encoding the text gives it back."""
    encoding: str
    text: str
    """With the file's own line ends. Bytes that do not decode are surrogates."""
    fault: UnreadableFile | None
    """Why Python would refuse the file, although its code is plain to read."""

    def with_splices(self, splices: Sequence[Splice]) -> bytes:
        if self.body is None or self._encode(self.text) == self.body:
            return self.bom + self._encode(spliced(self.text, splices))
        # Some encodings spell one character in two ways, so untouched text is copied, not encoded again.
        parts, position = [self.bom], 0
        for start, end, content in splices:
            parts += [self.body[position : len(self._encode(self.text[:start]))], self._encode(content)]
            position = len(self._encode(self.text[:end]))
        return b"".join([*parts, self.body[position:]])

    def _encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


def refuse_other_content(data: bytes) -> None:
    """Name the usual things that stand where a script or a notebook should be."""
    if data.startswith(_WIDE_BOMS):
        raise UnreadableFile("it is saved as UTF-16 or UTF-32, which Python cannot read; save it as UTF-8")
    if data.startswith(b"version https://git-lfs."):
        raise UnreadableFile("it is a Git LFS pointer, not the file itself; run `git lfs pull`")


def decode_script(data: bytes) -> Script:
    if b"\0" in data:
        cause = "it holds null bytes, so it is binary or saved as UTF-16"
        raise UnreadableFile(cause, location_of_byte(data, data.index(b"\0")))
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    body = data[len(bom) :]
    encoding, fault = _encoding_of(body, bool(bom))
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError as error:
        advice = "" if _DECLARATION.match(body) else ", and no encoding is declared; save the file as UTF-8"
        cause = f"byte 0x{body[error.start]:02x} is not valid {encoding.upper()}{advice}"
        fault = fault or UnreadableFile(cause, location_of_byte(body, error.start, encoding))
        encoding = "utf-8"
        text = body.decode(encoding, "surrogateescape")
        if _SURROGATE.search(exact_mask(unix_line_ends(text))):
            raise fault from None
    return Script(bom, None if encoding == "utf-8" else body, encoding, text, fault)


def decode_shell(data: bytes) -> Script:
    """Bash knows no encodings: bytes that are not UTF-8 are kept as they are."""
    if b"\0" in data:
        raise UnreadableFile("it holds null bytes, so it is binary or saved as UTF-16")
    bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    return Script(bom, None, "utf-8", data[len(bom) :].decode("utf-8", "surrogateescape"), None)


def unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def without_surrogates(text: str) -> str:
    """Surrogates can be neither parsed nor printed. Each becomes one character, so columns hold."""
    return _SURROGATE.sub("\ufffd", text)


def _encoding_of(body: bytes, has_bom: bool) -> tuple[str, UnreadableFile | None]:
    if not _DECLARATION.match(body):
        return "utf-8", None
    # `tokenize` knows no CR line ends, and refuses a Latin-1 name on the very line that declares Latin-1.
    head = (line.decode("latin-1").encode("ascii", "replace") for line in body.splitlines(keepends=True))
    try:
        encoding = codecs.lookup(tokenize.detect_encoding(head.__next__)[0]).name
        if encoding in ("idna", "punycode") or _ASCII.decode(encoding) != _ASCII.decode("ascii"):
            raise ValueError(encoding)
    except (SyntaxError, LookupError):
        cause = "it declares the unknown encoding {!r}"
    except ValueError:
        cause = "it declares the encoding {!r}, which Python source cannot be in"
    else:
        if encoding == "utf-8" or not has_bom:
            return encoding, None
        cause = "it declares the encoding {!r} but begins with a UTF-8 byte order mark"
    declared = _DECLARATION.match(body)
    assert declared, "an encoding other than UTF-8 is declared"
    place = location_of_byte(body, declared.start(1))
    return "utf-8", UnreadableFile(cause.format(declared[1].decode()), place)
