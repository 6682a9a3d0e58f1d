"""Variables and quotes as Dockerfiles and compose files have them: a small part of the shell's syntax."""

import re
from collections.abc import Callable, Mapping

from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.words import MAX_LENGTH

_REFERENCE = r"\$(?:(?P<name>[A-Za-z_]\w*)|\{(?P<braced>(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\})"
_BRACED = re.compile(r"(\w+)(?:(:?)([-+?])(.*))?", re.DOTALL)
_IN_COMPOSE = re.compile(rf"\$(?P<escaped>\$)|{_REFERENCE}")
_DOUBLE_QUOTED = r'"(?:\\.|[^"\\])*"'
_WORD = re.compile(rf"""(?:\\.|'[^']*'|{_DOUBLE_QUOTED}|{_REFERENCE}|\S)+""", re.DOTALL)
_PART = re.compile(rf"""'[^']*'|{_DOUBLE_QUOTED}|(?:\\.|{_REFERENCE}|[^'"])+|.""", re.DOTALL)
_SPECIAL = re.compile(r"""['"\\$]""")
_UNQUOTED = re.compile(rf"\\(?P<escaped>.)|{_REFERENCE}", re.DOTALL)
_IN_QUOTES = re.compile(rf'\\(?P<escaped>["$\\])|{_REFERENCE}')


def words(text: Embedded) -> list[Embedded]:
    """With their quotes still on."""
    return [text[found.start() : found.end()] for found in _WORD.finditer(text.text)]


def unquoted(word: Embedded, variables: "Variables | None" = None) -> Embedded:
    """With `variables`, the references outside single quotes are expanded."""
    if not _SPECIAL.search(word.text):
        return word
    parts = []
    for found in _PART.finditer(word.text):
        quote = found[0][0] if found[0][0] in "'\"" and found[0][1:] else ""
        part = word[found.start() + len(quote) : found.end() - len(quote)]
        pattern = _IN_QUOTES if quote else _UNQUOTED
        if quote == "'":
            parts.append(part)
        elif variables:
            parts.append(variables.expanded(part, pattern))
        else:
            parts.append(part.sub(_UNQUOTED, lambda each: each["escaped"] or each[0]))
    return word.joined(parts)


def substituted(
    shell: Shell, text: Embedded, pattern: re.Pattern[str], value_of: Callable[[re.Match[str]], str]
) -> Embedded:
    """Values that hold each other can double with each line, so those past a length are unknown."""
    size = 0

    def bounded(found: re.Match[str]) -> str:
        nonlocal size
        size += len(value := value_of(found))
        return value if size <= MAX_LENGTH else shell.unknowns.new()

    return text.sub(pattern, bounded)


class Variables:
    """Any other than those given may be set by whoever builds or starts the container."""

    def __init__(self, shell: Shell, given: Mapping[str, str]) -> None:
        self._shell, self._given = shell, given

    def get(self, name: str) -> str:
        return self._given[name] if name in self._given else self._shell.unknowns.input(name)

    def expanded(self, text: Embedded, pattern: re.Pattern[str] = _IN_COMPOSE) -> Embedded:
        return substituted(self._shell, text, pattern, lambda found: self._value(found, text, pattern))

    def _value(self, found: re.Match[str], text: Embedded, pattern: re.Pattern[str]) -> str:
        if found["braced"] is None:
            return found["escaped"] or self.get(found["name"])
        if not (form := _BRACED.fullmatch(found["braced"])):
            return self._shell.unknowns.new()
        name, colon, operator, other = form.groups()
        value = self.get(name)
        if operator in (None, "?"):
            return value
        if (is_set := self._shell.is_set(value, or_empty=not colon)) is None:
            return self._shell.unknowns.input(found[0])
        if is_set != (operator == "+"):
            return value if is_set else ""
        given = text.replaced(other)
        return (self.expanded(given) if pattern is _IN_COMPOSE else unquoted(given, self)).text
