"""Spell valid bash in the forms that tree-sitter parses rightly.

Every byte keeps its place, so the tree gives the structure and the original gives the text of each node.
"""

import re
from collections.abc import Callable
from contextlib import suppress

_BLANKS = re.compile(rb"(?:[ \t]|\\\n|\\\Z)*")
_WORD_END = re.compile(rb"(?:\\\n)*(?:[\s;&|()<>]|\\?\Z)")
_PLAIN = re.compile(rb"""[^\s;&|()<>\\'"`$]+""")
_IN_QUOTES = re.compile(rb"""\\.|["`$]""", re.DOTALL)
_IN_BRACKETS = re.compile(rb"""\\.|['"`$(){}]|(?<=[\s)])\]\](?![^\s;&|)<>])""", re.DOTALL)
_QUOTED = re.compile(rb"""'[^']*'|\$'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`""", re.DOTALL)
_NO_COMMAND = re.compile(rb"`\s*(?:#[^`\n]*)?`|\$\(\s*\)")
_PARAMETER = re.compile(rb"\$(?:[\w@*#?$!\[-]|\{\w+(?:\[[@*]\]|:?-[\w/.,]*)?\})")
_REDIRECTION = re.compile(rb"(\{\w+\})?(<<<|<<-?|<>|[<>](?!\()[>&|]?|&>>?)")
_DELIMITER = re.compile(rb"""[ \t]*((?:[^\s;&|()<>\\'"]|\\.|'[^'\n]*'|"[^"\n]*")+)""")
_LOOP_VARIABLE = re.compile(rb"[ \t]+\w+(?:([ \t])\s*do\s|(\s+)in\b([ \t]*[;\n])?)")
_NAME = re.compile(rb"[ \t]+[^\s(){}]+")
_COMPOUND = rb"(?:[({!]|(?:if|for|while|until|case|\[\[)\s)"
_MODIFIER = re.compile(
    rb"time(?:[ \t]+-p)?(?=[ \t]+(?:%s|\w+=))|coproc(?:[ \t]+\w+(?=[ \t]+\{))?(?=\s)"
    rb"|! (?=\(\(|(?:\{|if|for|while|until|case)\s)" % _COMPOUND
)
"""The interpreter looks for such a `!` in the text."""
_OPENERS = frozenset((b"if", b"then", b"elif", b"else", b"while", b"until", b"do", b"{", b"!", b"function"))
_CLOSERS = frozenset((b"fi", b"done", b"esac", b"}"))
_NEED_SEPARATOR = frozenset((b"then", b"elif", b"else", b"do", *_CLOSERS))
_FILLER = b"."
"""Part of a word, but of no name."""
_WILDCARD = re.compile(rb"[*?]|^\[(?=[^\[])")
"""The parser rejects some patterns of `case` that mix them with quotes, such as `*"a"*"b"*`."""


class _Unclosed(Exception):
    """The text is not valid, as the parser will say."""


class Respelling:
    def __init__(self, data: bytes, parses: Callable[[bytes], bool]) -> None:
        self._data, self._parses = data, parses
        # The parser can crash on a character beyond ASCII, which it hands to C's `isdigit`.
        self.spelled = bytearray(re.sub(rb"[\x80-\xff]", _FILLER, data))
        self.hidden: list[tuple[int, int]] = []
        """The stretches of text that the tree does not show, such as here-documents with their last lines."""
        self.documents: dict[int, tuple[int, int, bool]] = {}
        """By the place of its `<<`: where a here-document begins and ends, and whether it is expanded."""
        self._documents: list[tuple[int, bool, re.Pattern[bytes]]] = []
        """Those that begin on the next line, and what ends each."""
        with suppress(_Unclosed):
            self._commands(0, is_nested=False)

    def _fill(self, start: int, end: int, byte: bytes = b" ") -> None:
        self.spelled[start:end] = byte * (end - start)

    def _hide(self, start: int, end: int, byte: bytes = _FILLER) -> None:
        self._fill(start, end, byte)
        self.hidden.append((start, end))

    def _commands(self, at: int, *, is_nested: bool) -> int:
        """To the end, or past the `)` that closes a nested list."""
        data = self._data
        opened: list[bytes] = []
        is_first, closed = True, b""  # A command may begin here; what has just closed a compound one.
        is_piped = False
        while (start := _end(_BLANKS, data, at)) < len(data):
            self._fill(at, start)
            char, after, closed, has_gap = data[start : start + 1], closed, b"", start > at
            at = start + 1
            if (
                is_piped and char in b"#\n" and not is_first
            ):  # The parser may run on past the end of a pipeline.
                self.spelled[start - (char == b"#")] = ord(";")
                is_piped, is_first = False, True
            is_piped = char == b"|" or (is_piped and char != b"(" and not data.startswith(b"case ", start))
            if char == b"#":
                at = data.find(b"\n", start) % (len(data) + 1)
            elif found := _REDIRECTION.match(data, start):
                at, is_first = self._redirection(found), False
            elif char in b"\n;&|":
                at, is_first = self._past_documents(at) if char == b"\n" else at, True
            elif data.startswith(b"((", start) and (end := self._arithmetic(start, is_header=not is_first)):
                at, is_first, closed = end, True, b"))"
            elif char == b"(":
                opened.append(char)
                is_first = True
            elif char == b")":
                if is_nested and not opened:
                    return at
                if opened[-1:] == [b"("]:  # Or else it ends a pattern.
                    opened.pop()
                    closed = char
                is_first = True
            elif is_first and (found := _MODIFIER.match(data, start)):
                self._fill(start, at := found.end())
            else:
                at = start + 1 if is_first and data.startswith(b"!(", start) else self._word(start)
                word = data[start:at]
                if word in (b"==", b"=~") or (is_first and word == b"["):  # `[` is a command like any other.
                    self._fill(start, at, _FILLER)
                if not is_first:
                    continue
                if after and has_gap and word in _NEED_SEPARATOR and (after, word) != (b")", b"esac"):
                    self.spelled[start - 1 : start] = b";"
                if word == b"case":
                    opened.append(word)
                elif word == b"esac" and opened[-1:] == [b"case"]:
                    opened.pop()
                closed = word if word in _CLOSERS or word == b"[[" else b""
                is_first = bool(closed) or word in _OPENERS
                at = self._after_keyword(word, start, at)
                is_first |= word in (b"for", b"select") and data.endswith(b"do", start, at)
        self._fill(at, len(data))
        return len(data)

    def _after_keyword(self, word: bytes, start: int, at: int) -> int:
        if word == b"function":
            return _end(_NAME, self._data, at)
        if word == b"[[":
            end = self._closing(at, b"]]")
            if self._is_beyond_the_parser(b"", start, end):
                self._hide(at, end, b" ")
                self._fill(start, at, _FILLER)
            return end
        if word in (b"for", b"select") and (found := _LOOP_VARIABLE.match(self._data, at)):
            if found[1]:
                self._fill(*found.span(1), b";")
                return found.end() - 1
            self._fill(found.start(2), found.start(3) if found[3] else found.end(2))
            return found.end(2)
        return at

    def _is_beyond_the_parser(self, before: bytes, start: int, end: int) -> bool:
        """What holds a command is left as it is, so that it is either followed or reported."""
        text = bytes(self.spelled[start:end])
        return not re.search(rb"`|\$\((?!\()", text) and not self._parses(before + text)

    def _redirection(self, found: re.Match[bytes]) -> int:
        """Each becomes a plain one, of a file."""
        start, operator = found.start(2), found[2]
        self._fill(found.start(), start)
        if operator.startswith((b"<<", b"<>")):
            self._fill(start + 1, found.end())
        if operator in (b"<<", b"<<-") and (word := _DELIMITER.match(self._data, found.end())):
            last = re.escape(re.sub(rb"""\\(.)|['"]""", rb"\1", word[1]))
            last_line = re.compile(rb"(?m)^%s%s$" % (rb"\t*" * (operator == b"<<-"), last))
            self._documents.append((start, not re.search(rb"""[\\'"]""", word[1]), last_line))
            self._fill(*word.span(1), _FILLER)
            return word.end()
        return found.end()

    def _past_documents(self, at: int) -> int:
        for operator, is_expanded, last_line in self._documents:
            found = last_line.search(self._data, at)
            end = found.end() if found else len(self._data)
            self._fill(at, end)
            self.hidden.append((at, end + 1))
            self.documents[operator] = at, found.start() if found else end, is_expanded
            at = min(end + 1, len(self._data))
        self._documents.clear()
        return at

    def _word(self, start: int) -> int:
        data, at = self._data, start
        if data.startswith((b"<(", b">("), at):
            at = self._commands(at + 2, is_nested=True)
        while True:
            plain = slice(at, at := _end(_PLAIN, data, at))
            self.spelled[plain] = _WILDCARD.sub(b"%", self.spelled[plain])
            char = data[at : at + 1]
            if char == b"\\":
                if _WORD_END.match(data, at):
                    return max(at, start + 1)
                self._fill(at, at := at + 2, _FILLER)
            elif char == b"(" and at > start and data[at - 1] in b"?*+@!":
                self._hide(at, at := self._closing(at + 1, b")"))  # A pattern, as in `@(a|b)`.
            elif char and char in b"'\"`$":
                at = self._part(at, is_quoted=False)
            else:
                return max(at, start + 1)

    def _part(self, at: int, *, is_quoted: bool) -> int:
        """Past a quote or an expansion."""
        data = self._data
        if found := _NO_COMMAND.match(data, at):
            is_apart = not is_quoted and data[at - 1 : at].isspace()
            self._hide(at, found.end(), b" " if is_apart else _FILLER)
            return found.end()
        if found := _PARAMETER.match(data, at):
            return found.end()
        if not (is_quoted and data.startswith(b"$'", at)) and (found := _QUOTED.match(data, at)):
            return found.end()
        if data.startswith(b'"', at):
            at += 1
            while found := _IN_QUOTES.search(data, at):
                if found[0] == b'"':
                    return found.end()
                at = found.end() if found[0][1:] else self._part(found.start(), is_quoted=True)
            return len(data)
        if data.startswith(b"$(", at):
            end = data.startswith(b"((", at + 1) and self._arithmetic(at + 1)
            return end or self._commands(at + 2, is_nested=True)
        if data.startswith(b"${", at):
            end = self._closing(at + 2, b"}")
            if self._is_beyond_the_parser(b": ", at, end):
                self._hide(at, end)
            return end
        if data.startswith(b"$", at) and (is_quoted or not data.startswith(b'$"', at)):
            self._fill(at, at + 1, _FILLER)
        return at + 1

    def _arithmetic(self, start: int, *, is_header: bool = False) -> int:
        """Past `((...))`, which is worked out from its text. 0 if these are two subshells."""
        inner = self._closing(start + 2, b")")
        if not self._data.startswith(b")", inner):
            self._fill(start + 1, start + 2)
            self._fill(inner - 1, inner)
            return 0
        self._hide(start + 2, inner - 1, b" ")
        plain = (b";;" if is_header else b"0")[: inner - start - 3]
        self.spelled[start + 2 : start + 2 + len(plain)] = plain
        if not plain:
            self._fill(start - self._data.endswith(b"$", 0, start), inner + 1, _FILLER)
        return inner + 1

    def _closing(self, at: int, closer: bytes) -> int:
        """Past the bracket that closes one just opened."""
        depth = 0
        while found := _IN_BRACKETS.search(self._data, at):
            at = found.end()
            if found[0] == closer and not depth:
                return at
            if closer == b")":
                depth += (found[0] == b"(") - (found[0] == b")")
            if found[0] in (b"'", b'"', b"`", b"$"):
                at = self._part(found.start(), is_quoted=False)
        raise _Unclosed


def _end(pattern: re.Pattern[bytes], data: bytes, at: int) -> int:
    found = pattern.match(data, at)
    return found.end() if found else at
