"""make's variables, and the expansion of references to them.

What `$(shell ...)` gives is unknown text, as in the shell. So is a variable that is
never defined, since the command line or the environment may give it.
"""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from devlint.make import functions, syntax
from devlint.model.shell import UNKNOWN_PART, is_known
from devlint.shell import paths, simple_commands, words
from devlint.shell.interpreter import Shell
from devlint.shell.state import Assignment, Table

Origin = Literal["default", "environment", "file", "command line", "override", "automatic"]
_FUNCTION = re.compile(r"([a-z-]+)\s+")
_CHARACTERS_A_STEP = 200


class Variable(NamedTuple):
    text: str
    is_recursive: bool = False
    """Its text is expanded at each use."""
    origin: Origin = "file"
    is_exported: bool | None = None
    """None if nothing says."""
    assignment: Assignment | None = None


class Change(NamedTuple):
    """A line such as `export NAME += text`."""

    name: str
    operator: str
    text: str
    modifiers: frozenset[str]
    assignment: Assignment | None


class Variables:
    def __init__(self, shell: Shell, evaluate: Callable[[str], None]) -> None:
        """`evaluate` reads the text of an `$(eval ...)`."""
        self._shell, self._evaluate = shell, evaluate
        self.table: Table[Variable] = Table()
        self._locals: Mapping[str, Variable] = {}
        self._expanding: set[str] = set()

    def get(self, name: str) -> Variable | None:
        return self._locals.get(name) or self.table.get(name)

    @contextmanager
    def having(self, more: Mapping[str, Variable]) -> Iterator[None]:
        before, self._locals = self._locals, {**self._locals, **more}
        try:
            yield
        finally:
            self._locals = before

    def changed(self, change: Change) -> Variable:
        """What its variable becomes. The text after `:=` is expanded already."""
        name, operator, text, modifiers, assignment = change
        old = self.get(name)
        is_exported = (
            True if "export" in modifiers else False if "unexport" in modifiers else old and old.is_exported
        )
        origin: Origin = "override" if "override" in modifiers else "file"
        is_outranked = old is not None and old.origin in ("command line", "override") and origin == "file"
        if old and (is_outranked or operator == "?="):
            return old._replace(is_exported=is_exported)
        if operator == "?=":
            self._shell.took_default = True
            if not self._shell.takes_defaults:
                return Variable(self._shell.unknowns.input(name), False, origin, is_exported)
        if operator == "+=" and old:
            more = text if old.is_recursive else self.expanded(text)
            text = f"{old.text} {more}" if self.as_tested(old.text) and more else more or old.text
            whole = assignment and assignment._replace(literal=None)
            return Variable(self._bounded(text), old.is_recursive, origin, is_exported, whole)
        return Variable(text, operator != ":=", origin, is_exported, assignment)

    def for_target(self, changes: Iterable[Change], inherited: Mapping[str, Variable]) -> dict[str, Variable]:
        """Each is exported as its line says, or else as the Makefile's or, since make 4.4, a parent's."""
        scope = dict(inherited)
        for change in changes:
            with self.having(scope):
                made = self.changed(change)
            if change.modifiers.isdisjoint(("export", "unexport")):
                outer = (
                    each.is_exported
                    for each in (self.table.get(change.name), inherited.get(change.name))
                    if each
                )
                made = made._replace(is_exported=next((each for each in outer if each is not None), None))
            scope[change.name] = made
        return scope

    def join(self, tables: Sequence[Table[Variable]]) -> None:
        """Where branches meet, whatever differs becomes unknown."""
        self.table = tables[0]
        for other in tables[1:]:
            for name, one, another in self.table.differences(other):
                is_exported = any(each and each.is_exported for each in (one, another)) or None
                is_same = one and another and one[:2] == another[:2]
                unknown = Variable(self._shell.unknowns.new(computed=True))
                self.table[name] = (one if one and is_same else unknown)._replace(is_exported=is_exported)

    def as_tested(self, text: str) -> str:
        """With its defaults, a Makefile is given no variable that it does not define."""
        if is_known(text) or not self._shell.takes_defaults:
            return text
        self._shell.took_default = True
        return UNKNOWN_PART.sub(lambda mark: "" if self._shell.unknowns.is_input(mark[0]) else mark[0], text)

    def is_filled(self, text: str) -> bool | None:
        text = self.as_tested(text)
        return True if UNKNOWN_PART.sub("", text) else None if text else False

    def expanded(self, text: str) -> str:
        parts, done, length = [], 0, 0
        for start, end in syntax.references(text):
            parts += [text[done:start], self.of_reference(text[start:end])]
            done, length = end, length + len(parts[-1])
            if length > words.MAX_LENGTH:
                return self._shell.unknowns.new()
        return "".join(parts) + text[done:]

    def of_reference(self, reference: str) -> str:
        self._shell.spend(1 + len(reference) // _CHARACTERS_A_STEP)
        found = self._of_reference(reference)
        self._shell.spend(len(found) // _CHARACTERS_A_STEP)
        return self._bounded(found)

    def _bounded(self, text: str) -> str:
        return text if len(text) <= words.MAX_LENGTH else self._shell.unknowns.new()

    def _of_reference(self, reference: str) -> str:
        opener, inner = reference[1:2], reference[2:-1]
        if opener not in ("(", "{"):
            return "$" if opener in ("$", "") else self.value(opener) if opener.strip() else ""
        inner = syntax.CONTINUATION.sub(" ", inner)
        if call := _FUNCTION.match(inner):
            return self._call(call[1], inner[call.end() :], opener)
        name, _, change = self.expanded(inner).partition(":")
        old, equals, new = change.partition("=")
        if not equals:
            return self.value(name)
        pattern, replacement = (old, new) if "%" in old else (f"%{old}", f"%{new}")
        return self._applied(functions.patsubst, [pattern, replacement, self.value(name)])

    def value(self, name: str) -> str:
        name = self.as_tested(name)
        variable = self.get(name)
        if variable is None:
            return self._shell.unknowns.input(name) if is_known(name) else self._shell.unknowns.new()
        if not variable.is_recursive:
            return variable.text
        if name in self._expanding:  # make stops with an error.
            return self._shell.unknowns.new()
        self._expanding.add(name)
        try:
            return self.expanded(variable.text)
        finally:
            self._expanding.discard(name)

    def _applied(self, function: Callable[..., str], given: list[str], is_for_each_word: bool = True) -> str:
        """An empty result of what is not given stays unknown, like the variable that it comes from."""
        tested = [self.as_tested(each) for each in given]
        if not all(map(is_known, tested)):
            unknown = self._shell.unknowns.new(computed=True)
            if not (is_for_each_word and all(map(is_known, tested[:-1]))):
                return unknown
            known = " ".join(filter(is_known, tested[-1].split()))
            return f"{self._applied(function, [*tested[:-1], known])} {unknown}".lstrip()
        self._shell.spend(len(tested[-1]) * len("".join(tested[:-1])) // _CHARACTERS_A_STEP**2)
        return function(*tested) or ("" if tested == given else self._shell.unknowns.input(repr(given)))

    def _call(self, name: str, text: str, opener: str) -> str:
        if name in functions.ON_TEXT:
            count, function = functions.ON_TEXT[name]
            given = [self.expanded(each) for each in syntax.arguments(text, opener, count)]
            if len(given) != count:
                return self._shell.unknowns.new()
            return self._applied(function, given, name in functions.FOR_EACH_WORD)
        match name, syntax.arguments(text, opener, 3 if name in ("if", "foreach") else None):
            case "if", [test, then, *otherwise] if (
                holds := self.is_filled(self.expanded(test.strip()))
            ) is not None:
                return self.expanded(then if holds else "".join(otherwise))
            case (("or" | "and"), given):
                return self._first(given, is_filled=name == "or")
            case "foreach", [variable, listed, body]:
                return self._for_each(self.expanded(variable).strip(), self.expanded(listed), body)
            case "call", [variable, *given]:
                return self._with_arguments(self.expanded(variable).strip(), list(map(self.expanded, given)))
            case (("info" | "warning" | "error"), _):
                return ""
            case "if", _:
                return self._shell.unknowns.new(computed=True)
        return self._of_one_argument(name, self.expanded(text))

    def _of_one_argument(self, function: str, text: str) -> str:
        match function:
            case "strip":
                return " ".join(list(filter(self.as_tested, text.split())) or text.split()[:1])
            case "abspath" | "realpath" if is_known(text):
                folder = self.value("CURDIR")
                return " ".join(posixpath.normpath(posixpath.join(folder, each)) for each in text.split())
            case "wildcard":
                found = (self.matching(each) for each in self.as_tested(text).split())
                # A file that is not in the project may be made later, or lie on the user's machine only.
                return " ".join(each or self._shell.unknowns.new(computed=True) for each in found)
            case "eval":
                self._evaluate(text)
                return ""
            case "shell":
                return self.output_of(text)
            case "value" if variable := self.get(text):
                return variable.text
            case "origin" if variable := self.get(text):
                return variable.origin
            case "origin" if self.is_filled(self.value(text)) is False:
                return "undefined"
        return self._shell.unknowns.new(computed=True)

    def matching(self, pattern: str) -> str:
        """The files of the project that fit. Only the last part of the path may be a pattern."""
        folder, name = posixpath.split(pattern)
        places = paths.in_project(self._shell, folder or ".")[:1] if is_known(pattern) else ()
        listed = [each for place in places for each in self._shell.around.names_in(place)]
        self._shell.spend(len(listed) // _CHARACTERS_A_STEP)
        found = (each for each in listed if fnmatchcase(each, name) and (each[0] != "." or name[0] == "."))
        return " ".join(posixpath.join(folder, each) for each in found)

    def output_of(self, command: str) -> str:
        command = re.sub(r"\s2>\S+$", "", command)
        name, *rest = command.split() or [""]
        if name == "uname" and rest in ([], ["-s"]):
            return "Linux"
        if name == "pwd" and not rest:
            return self.value("CURDIR")
        is_plain = re.fullmatch(r"[\w ,./=:+-]+", command) is not None
        printed = simple_commands.printed(self._shell, name, rest) if is_plain else None
        return self._shell.unknowns.new(computed=True) if printed is None else printed.replace("\n", " ")

    def _first(self, given: list[str], *, is_filled: bool) -> str:
        """`or` and `and` stop at the first argument that is filled, or empty."""
        value = ""
        for each in given:
            value = self.expanded(each.strip())
            if (holds := self.is_filled(value)) is None:
                return self._shell.unknowns.input(repr((value, given)))
            if holds == is_filled:
                break
        return value

    def _for_each(self, name: str, listed: str, body: str) -> str:
        found = []
        for word in self.as_tested(listed).split():
            with self.having({name: Variable(word, origin="automatic")}):
                found.append(self.expanded(body))
        return " ".join(found)

    def _with_arguments(self, name: str, given: list[str]) -> str:
        outer = (each for each in self._locals if each.isdigit())
        numbered = dict.fromkeys((*"123456789", *outer), "") | {
            str(at): each for at, each in enumerate((name, *given))
        }
        variable = self.get(name)
        with self.having({at: Variable(each, origin="automatic") for at, each in numbered.items()}):
            return self.expanded(variable.text) if variable and variable.is_recursive else self.value(name)
