"""Just enough of Python's lexical rules to tell code from strings and comments. Text has `\\n` line ends."""

import re
from collections.abc import Iterator

_OPENER = re.compile(r"""[#'"]""")
_STRUCTURE = re.compile(r"""[#'"()\[\]{}\n]|\\\n""")
_FORMATTED = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])$", re.IGNORECASE)
_IN_STRING = re.compile(r"""\\[^{]|['"\n{]""")
_IN_FIELD = re.compile(r"""['"()\[\]{}:#]""")
_IN_FORMAT_SPEC = re.compile(r"[{}\n]")
_MAX_NESTED_FIELDS = 20


def strings_and_comments(text: str) -> Iterator[tuple[int, int]]:
    """The offsets of each comment, and of each string from quote to quote."""
    position = 0
    while found := _OPENER.search(text, position):
        start = found.start()
        position = line_end(text, start) if found[0] == "#" else _string_end(text, start)
        yield start, position


def exact_mask(text: str) -> str:
    """The same text with each character of a comment turned into `#`, and of a string into `"`.

    It is exact, nested f-strings included, so an edit may rest on it. `outline.quick_mask` has other fillers.
    """
    parts = []
    position = 0
    for start, end in strings_and_comments(text):
        parts += [text[position:start], ("#" if text[start] == "#" else '"') * (end - start)]
        position = end
    return "".join(parts) + text[position:]


def logical_line_end(text: str, position: int) -> int:
    """The offset of the line end that closes the logical line beginning at `position`."""
    depth = 0
    while found := _STRUCTURE.search(text, position):
        token, position = found[0], found.end()
        if token == "\n" and depth <= 0:
            return found.start()
        if token == "#":
            position = line_end(text, position)
        elif token in "'\"":
            position = _string_end(text, found.start())
        elif token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
    return len(text)


def line_end(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _string_end(text: str, start: int, nesting: int = 0) -> int:
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    formatted = nesting < _MAX_NESTED_FIELDS and _FORMATTED.search(text, max(start - 2, 0), start)
    position = start + len(quote)
    while found := _IN_STRING.search(text, position):
        position = found.end()
        if text.startswith(quote, found.start()):
            return found.start() + len(quote)
        if found[0] == "\n" and len(quote) == 1:
            return found.start()
        if found[0] == "{" and formatted:
            doubled = text.startswith("{", position)
            position = position + 1 if doubled else _field_end(text, position, nesting + 1)
    return len(text)


def _field_end(text: str, position: int, nesting: int) -> int:
    """Skip an f-string's `{...}`, which since Python 3.12 may hold any quote, comment or line end."""
    depth = 0
    while found := _IN_FIELD.search(text, position):
        token, position = found[0], found.end()
        if token in "'\"":
            position = _string_end(text, found.start(), nesting)
        elif token == "#":
            position = line_end(text, position)
        elif token in "([{":
            depth += 1
        elif token != ":":
            depth -= 1
            if depth < 0:
                return position
        elif depth == 0:
            return _format_spec_end(text, position, nesting)
    return len(text)


def _format_spec_end(text: str, position: int, nesting: int) -> int:
    while found := _IN_FORMAT_SPEC.search(text, position):
        if found[0] != "{" or nesting >= _MAX_NESTED_FIELDS:
            return found.start() if found[0] == "\n" else found.end()
        position = _field_end(text, found.end(), nesting + 1)
    return len(text)
