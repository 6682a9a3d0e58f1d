"""Read a Makefile's lines into its variables and its rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from devlint.make import syntax
from devlint.make.variables import Change, Variable, Variables
from devlint.model.paths import as_on_linux, label_of
from devlint.model.shell import is_known
from devlint.shell import paths
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.script import extent_of
from devlint.shell.state import Assignment, Table

_MODIFIERS = r"((?:(?:export|unexport|override|private)\s+)*)"
_OPERATOR = r"(:{1,3}=|[?+!]?=)"
_ASSIGNMENT = re.compile(rf"\s*{_MODIFIERS}([^\s:=;]+?)\s*{_OPERATOR}[ \t]*")
_DEFINE = re.compile(rf"\s*{_MODIFIERS}define\s+([^\s=]+?)\s*{_OPERATOR}?\s*$")
_DIRECTIVE = re.compile(r"\s*([a-z-]+)(?:\s+|$|(?<=eq)(?=\())")
_TESTS = ("ifeq", "ifneq", "ifdef", "ifndef")
_QUOTED_PAIR = re.compile(r"""(["'])(.*?)\1\s*(["'])(.*?)\3""")
_BUILT_IN = {
    "MAKE": "make",
    "SHELL": "/bin/sh",
    "RM": "rm -f",
    "CC": "cc",
    "CXX": "g++",
    "AR": "ar",
    "OS": "",
}
"""`OS` is set on Windows only."""


@dataclass(eq=False)
class Rule:
    targets: list[str]
    prerequisites: list[str]
    pattern: str | None
    """That of the targets, in a static pattern rule."""
    adds: bool
    """Its recipe replaces no earlier one: it has two colons or a pattern, or its branch may not be taken."""
    recipe: list[tuple[Embedded, bool]] = field(default_factory=list)
    """Each line, and whether it is sure to be there."""


@dataclass
class _Conditional:
    untaken: Table[Variable] | None
    """The variables on the path that has taken no branch so far, if there is one."""
    ends: list[Table[Variable]] = field(default_factory=list)
    is_open: bool = False
    is_sure: bool = True


class Makefile:
    def __init__(self, shell: Shell, file: Embedded, given: Mapping[str, Variable]) -> None:
        """`given` is what the environment and the command line define."""
        self._shell = shell
        self.variables = Variables(shell, self._evaluate)
        self.rules: dict[str, list[Rule]] = defaultdict(list)
        self.specific: dict[str, list[Change]] = defaultdict(list)
        """The variables of a target, or of a pattern."""
        self.texts: list[str] = []
        self.is_whole = True
        """No file that it includes is missing."""
        self.lacks_rules = False
        """A Makefile that it needs is missing, and may hold `.ONESHELL`."""
        self.exports_all = False
        self.unread: list[Embedded] = []
        self.line = file
        self._rule: Rule | None = None
        self._conditionals: list[_Conditional] = []
        self._including: list[Path] = []
        folders = shell.state.folders
        built_in = _BUILT_IN | dict.fromkeys(("CURDIR", "PWD"), as_on_linux(folders[0]) if folders else "")
        for name, text in built_in.items():
            self.variables.table[name] = Variable(text, origin="default")
        for name, variable in given.items():
            if name != "SHELL":
                self.variables.table[name] = variable
        self._read_file(file.path, file)

    @property
    def _is_sure(self) -> bool:
        return all(each.is_sure for each in self._conditionals)

    def _read_file(self, path: Path, file: Embedded) -> None:
        folders = self._shell.state.folders
        name = label_of(path, folders[0] if folders else path.parent)
        self._change(Change("MAKEFILE_LIST", "+=", name.replace("$", "$$"), frozenset(), None))
        self.texts.append(file.text)
        self._including.append(path)
        self._read(file)
        self._including.pop()

    def _evaluate(self, text: str) -> None:
        before = self.line, self._rule
        self._read(self.line.replaced(text))
        self.line, self._rule = before

    def _read(self, text: Embedded) -> None:
        depth, lines = len(self._conditionals), syntax.lines(text)
        self._rule = None
        for line in lines:
            self.line, self._shell.place = line, extent_of(line[:1])
            self._shell.spend(1)
            is_skipped = bool(self._conditionals) and not self._conditionals[-1].is_open
            prefix = (self.variables.get(".RECIPEPREFIX") or Variable("")).text[:1] or "\t"
            if self._rule and line.text.startswith(prefix):
                self._rule.recipe += [(_as_recipe(line[1:], prefix), self._is_sure)] * (not is_skipped)
                continue
            code = syntax.without_comment(syntax.CONTINUATION.sub(" ", line.text))
            if assigned := _ASSIGNMENT.match(syntax.masked(code)):
                if not is_skipped:
                    self._rule = None
                    self._change(self._change_of(assigned, code, line))
            elif defined := _DEFINE.match(syntax.masked(code)):
                body = _body(lines)
                if not is_skipped:
                    self._rule = None
                    self._change(self._change_of(defined, code + body, None))
            elif code.strip() and not self._branch(code, depth) and not is_skipped:
                self._statement(line, code)
        while len(self._conditionals) > depth:
            self._branch("endif", depth)
        self._rule = None

    # Variables

    def _change_of(self, found: re.Match[str], code: str, line: Embedded | None) -> Change:
        name, operator = self.variables.expanded(code[slice(*found.span(2))]), (found[3] or "=")[-2:]
        written = text = code[found.end() :]
        if operator == ":=":
            text = self.variables.expanded(text)
        elif operator == "!=":
            operator, text = ":=", self.variables.output_of(self.variables.expanded(text))
        assignment = None
        if line is not None and self._shell.is_watched(name):
            is_one_line = line.text.startswith(code)
            at = line[found.start(2) : len(code.rstrip())] if is_one_line else line
            statement = line[found.start(1) : len(code.rstrip())] if is_one_line else line
            is_literal = is_one_line and text == written and "$" not in text
            literal = extent_of(line[found.end() : len(code)]) if is_literal else None
            assignment = Assignment(name, "plain", extent_of(at), extent_of(statement), literal)
            self._shell.reading.assigned[assignment] = None
        return Change(name, operator, text, frozenset(found[1].split()), assignment)

    def _change(self, change: Change) -> None:
        self.variables.table[change.name] = self.variables.changed(change)

    def _export(self, names: str, *, is_exported: bool) -> None:
        if not names.strip():
            self.exports_all = is_exported
        for name in self.variables.expanded(names).split():
            self.exports_all |= is_exported and not is_known(name)
            old = self.variables.table.get(name) or Variable(self._shell.unknowns.input(name))
            self.variables.table[name] = old._replace(is_exported=is_exported)

    # Conditionals

    def _branch(self, code: str, depth: int) -> bool:
        """False if the line is no part of a conditional."""
        keyword, rest = _directive(code)
        if keyword in _TESTS:
            is_reached = not self._conditionals or self._conditionals[-1].is_open
            self._conditionals.append(_Conditional(self.variables.table if is_reached else None))
        elif keyword not in ("else", "endif") or len(self._conditionals) <= depth:
            return False
        current = self._conditionals[-1]
        current.ends += [self.variables.table] * current.is_open
        current.is_open = False
        if keyword == "endif":
            self._conditionals.pop()
            if tables := [*current.ends, *filter(None, [current.untaken])]:
                self.variables.join(tables)
        elif current.untaken is not None:
            self.variables.table = current.untaken
            holds = self._holds(*_directive(rest)) if keyword == "else" else self._holds(keyword, rest)
            current.is_open, current.is_sure = holds is not False, current.is_sure and holds is not None
            if holds is None:
                self.variables.table = current.untaken.copy()
            elif holds:
                current.untaken = None
        return True

    def _holds(self, keyword: str, text: str) -> bool | None:
        variables, text = self.variables, text.strip()
        if keyword not in _TESTS:
            return True
        if keyword.endswith("def"):
            name = variables.expanded(text).strip()
            holds = variables.is_filled((variables.get(name) or Variable(variables.value(name))).text)
        else:
            left, right = (variables.as_tested(variables.expanded(each)) for each in _compared(text))
            if is_known(left + right):
                holds = left == right
            else:
                is_apart = (not left or not right) and variables.is_filled(left + right)
                holds = False if is_apart else None
        return holds if holds is None else holds != keyword.startswith("ifn")

    # Rules, and other directives

    def _statement(self, line: Embedded, code: str) -> None:
        keyword, rest = _directive(code)
        self._rule = None
        if keyword in ("export", "unexport"):
            self._export(rest, is_exported=keyword == "export")
        elif keyword in ("include", "-include", "sinclude"):
            for word in self.variables.expanded(rest).split():
                self._include(word, is_needed=keyword == "include")
        elif keyword == "undefine":
            self.variables.table[self.variables.expanded(rest).strip()] = None
        elif ":" in syntax.masked(code):
            self._add_rule(line, code)
        elif keyword != "vpath":
            expanded = self.variables.expanded(code).replace("$", "$$")
            if ":" in expanded:
                self._add_rule(line.replaced(expanded), expanded)
            elif self.variables.is_filled(expanded.strip()) and is_known(expanded):
                self.unread.append(line)

    def _include(self, word: str, *, is_needed: bool) -> None:
        around = self._shell.around

        def look(path: Path) -> Embedded | None:
            """No finding points into a file that is no Makefile by its name, such as `.env`."""
            if file := around.read_as(path, "make"):
                return file
            text = around.read_text(path)
            return None if text is None else self.line.replaced(text.lstrip("\ufeff").replace("\r\n", "\n"))

        found = paths.find(self._shell, word, lambda path: (file := look(path)) and (path, file))
        if not found:
            self.is_whole = False
            self.lacks_rules |= is_needed and not word.endswith(".env")
        elif found[0] not in self._including:
            self._read_file(*found)

    def _file_names(self, text: str) -> str:
        """To make, `./train.py` is `train.py`."""
        return re.sub(r"(?<!\S)(?:\./+)+(?=\S)", "", self.variables.as_tested(self.variables.expanded(text)))

    def _add_rule(self, line: Embedded, code: str) -> None:
        blotted = syntax.masked(code)
        colon = blotted.index(":")
        start = colon + 1 + blotted.startswith("::", colon)
        targets = self._file_names(code[:colon].removesuffix("&")).split()
        if assigned := _ASSIGNMENT.match(blotted, start):
            earlier = (each for target in targets[:1] for each in self.specific[target] if "%" not in target)
            with self.variables.having(self.variables.for_target(earlier, {})):
                change = self._change_of(assigned, code, line)
            if not self._is_sure:
                change = change._replace(
                    operator=":=", text=self._shell.unknowns.new(computed=True), assignment=None
                )
            for target in targets:
                self.specific[target].append(change)
            return
        end = blotted.index(";") if ";" in blotted else len(code)
        listed = self._file_names(code[start:end])
        pattern, is_static, rest = listed.partition(":")
        adds = start > colon + 1 or not self._is_sure or "%" in "".join(targets)
        self._rule = Rule(
            targets, (rest if is_static else listed).split(), pattern.strip() if is_static else None, adds
        )
        if ";" in blotted:
            recipe = line[syntax.masked(line.text).find(";") + 1 :]
            self._rule.recipe.append((_as_recipe(recipe, "\t"), self._is_sure))
        for target in targets:
            self.rules[target].append(self._rule)
        self.exports_all |= ".EXPORT_ALL_VARIABLES" in targets


def _directive(code: str) -> tuple[str, str]:
    found = _DIRECTIVE.match(code)
    return (found[1], code[found.end() :]) if found else ("", code)


def _compared(text: str) -> tuple[str, str]:
    if quoted := _QUOTED_PAIR.match(text):
        return quoted[2], quoted[4]
    inner = text[1 : syntax.closing(text, 0) - 1] if text.startswith("(") else text
    left, *right = syntax.arguments(inner, "(", 2)
    return left.rstrip(), "".join(right).lstrip()


def _body(lines: Iterator[Embedded]) -> str:
    """Up to the `endef` of a `define`."""
    found, depth = [], 0
    for line in lines:
        keyword = "" if line.text.startswith("\t") else _directive(line.text.partition("#")[0])[0]
        depth += (keyword == "define") - (keyword == "endef")
        if depth < 0:
            break
        found.append(syntax.CONTINUATION.sub(" ", line.text))
    return "\n".join(found)


def _as_recipe(line: Embedded, prefix: str) -> Embedded:
    """The shell gets a continued line as it stands, but for the tab that begins each part."""
    return line.sub(re.compile(rf"(?<=\n){re.escape(prefix)}"), lambda _: "")
