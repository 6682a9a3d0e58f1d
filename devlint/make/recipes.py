"""Work out the commands that make would run for a target, and the environment of each."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from devlint.make import functions, syntax
from devlint.make.makefile import Makefile, Rule
from devlint.make.variables import Variable
from devlint.model.shell import UNKNOWN_PART
from devlint.shell import state
from devlint.shell.embedded import Embedded
from devlint.shell.interpreter import Shell
from devlint.shell.options import SHELLS, command_name

_SPECIAL = re.compile(r"\.[A-Z_]+")
_PREFIXES = re.compile(rf"(?:[ \t@+-]|\\\n|{UNKNOWN_PART.pattern})*")
Scope = Mapping[str, Variable]


class Command(NamedTuple):
    """What one shell is given."""

    text: Embedded
    environment: Mapping[str, state.Variable]


class Recipes:
    def __init__(self, shell: Shell, makefile: Makefile) -> None:
        self._shell, self._makefile, self._variables = shell, makefile, makefile.variables
        self._patterns = [each for each in makefile.rules if "%" in each]
        self._specific_patterns = sorted((each for each in makefile.specific if "%" in each), key=len)
        self._made: set[tuple[str, tuple[tuple[str, Variable], ...]]] = set()
        self._open: dict[str, list[Rule]] = {}
        """The targets on the way to this one, with their rules."""
        every = self._variables.table.all()
        self._exported = [name for name in every if makefile.exports_all or every[name].is_exported]
        names = {*every, *(change.name for changes in makefile.specific.values() for change in changes)}
        self._lost_masks = sorted(filter(self._is_never_used, filter(shell.is_mask, names)))
        """Variables of make alone, which were most likely meant for the environment."""

    def goals(self) -> list[str]:
        """Every target. The first is the default, and a pattern stands for any that fits it."""
        stem = self._shell.unknowns.new()
        listed = (each for each in self._makefile.rules if not _SPECIAL.fullmatch(each))
        return [each.replace("%", stem, 1) for each in sorted(listed, key=lambda each: "%" in each)]

    def commands(self, target: str, inherited: Scope) -> Iterator[Command]:
        """Those of its prerequisites come first. They inherit its variables."""
        self._shell.spend(1)
        if (key := (target, tuple(inherited.items()))) in self._made or target in self._open:
            return
        rules = list(self._rules_for(target))
        siblings = (
            each.replace("%", stem, 1) for rule, stem in rules for each in rule.targets if "%" in each
        )
        self._made.update((each, key[1]) for each in (target, *siblings))  # A pattern rule makes all at once.
        listed = [each for rule, stem in rules for each in _needed(rule, stem)]
        scope, private = self._scope(target, inherited)
        self._open[target] = [rule for rule, _ in rules]
        for each in listed:
            yield from self.commands(each, {name: scope[name] for name in scope if name not in private})
        del self._open[target]
        for at, (rule, stem) in enumerate(rules):
            if rule.recipe and not any(later.recipe and not later.adds for later, _ in rules[at + 1 :]):
                ordered = sorted(rules, key=lambda each: each[0] is not rule)
                yield from self._of_recipe(rule, {**scope, **_automatic(target, stem, ordered)})

    def _rules_for(self, target: str) -> Iterator[tuple[Rule, str]]:
        """Each with its stem. Of the patterns, that with the shortest counts, and none twice in a chain."""
        own = self._makefile.rules.get(target, [])
        for rule in own:
            yield (
                rule,
                (syntax.stem_of(rule.pattern, target) or self._shell.unknowns.new()) if rule.pattern else "",
            )
        if not any(rule.recipe for rule in own):
            used = [rule for rules in self._open.values() for rule in rules]
            fitting = [
                (rule, stem)
                for pattern in self._patterns
                if (stem := syntax.stem_of(pattern, target)) and (pattern != "%" or not self._open)
                for rule in self._makefile.rules[pattern]
                if rule.recipe and rule not in used
            ]
            shortest = [each for each in fitting if len(each[1]) == min(len(stem) for _, stem in fitting)]
            yield from [each for each in shortest if self._has_sources(*each)] or shortest

    def _has_sources(self, rule: Rule, stem: str) -> bool:
        return all(
            each in self._makefile.rules or self._variables.matching(each) for each in _needed(rule, stem)
        )

    def _scope(self, target: str, inherited: Scope) -> tuple[Scope, set[str]]:
        patterns = (each for each in self._specific_patterns if syntax.stem_of(each, target))
        changes = [each for name in (*patterns, target) for each in self._makefile.specific.get(name, ())]
        private = {each.name for each in changes if "private" in each.modifiers}
        return self._variables.for_target(changes, inherited), private

    def _of_recipe(self, rule: Rule, scope: Scope) -> list[Command]:
        variables = self._variables
        before = variables.table.copy()
        with variables.having(scope):
            lines = [(each, is_sure) for line, is_sure in rule.recipe for each in self._expanded(line)]
            environment = self._environment(scope, before.differences(variables.table))
            is_shell = any(command_name(each) in SHELLS for each in variables.value("SHELL").split())
        variables.join([before, variables.table])  # What an `$(eval ...)` has set may or may not last.
        if ".ONESHELL" in self._makefile.rules and lines:
            return [Command(self._as_one(lines), environment)] * is_shell
        return [Command(line, environment) for line, _ in lines if is_shell]

    def _expanded(self, line: Embedded) -> Iterator[Embedded]:
        """A variable may hold several lines."""
        self._makefile.line = line
        parts, done = [], 0
        for start, end in syntax.references(line.text):
            parts += [
                line[done:start],
                line[start:end].replaced(self._variables.of_reference(line.text[start:end])),
            ]
            done = end
        for each in syntax.lines(line.joined([*parts, line[done:]]) if parts else line):
            prefixes = _PREFIXES.match(each.text)
            start = prefixes.end() if prefixes else 0
            kept = (
                at
                for at in range(start)
                if self._variables.is_filled(each.text[at].strip("@+-\\ \t\n")) is None
            )
            if (command := each[next(kept, start) :]).text.strip():
                yield command

    def _as_one(self, lines: list[tuple[Embedded, bool]]) -> Embedded:
        parts = []
        for line, is_sure in lines:
            before, after = (
                ("", "\n") if is_sure else (f"if {self._shell.unknowns.new()}; then :\n", "\nfi\n")
            )
            parts += [line[:0].replaced(before), line, line[len(line) :].replaced(after)]
        return lines[0][0].joined(parts)

    def _environment(
        self, scope: Scope, changed: list[tuple[str, Variable | None, Variable | None]]
    ) -> dict[str, state.Variable]:
        found = {}
        for name in dict.fromkeys(
            (*self._exported, *self._lost_masks, *scope, *(each[0] for each in changed))
        ):
            variable = self._variables.get(name)
            if variable is None or not name.isidentifier() or variable.origin in ("default", "automatic"):
                continue
            if variable.is_exported or (variable.is_exported is None and self._makefile.exports_all):
                found[name] = state.Variable(self._variables.value(name), True, variable.assignment)
            elif name in self._lost_masks and variable.is_exported is None:
                found[name] = state.Variable(self._variables.value(name), False, variable.assignment)
        return found

    def _is_never_used(self, name: str) -> bool:
        other_use = re.compile(rf"(?:[$({{]|export\s[^\n=]*){name}\b")
        return self._makefile.is_whole and not any(map(other_use.search, self._makefile.texts))


def _needed(rule: Rule, stem: str, *, with_order_only: bool = True) -> list[str]:
    usual, _, order_only = " ".join(rule.prerequisites).partition("|")
    return [each.replace("%", stem or "%", 1) for each in f"{usual} {order_only * with_order_only}".split()]


def _automatic(target: str, stem: str, rules: list[tuple[Rule, str]]) -> dict[str, Variable]:
    listed = [each for pair in rules for each in _needed(*pair, with_order_only=False)]
    values = {"@": target, "*": stem, "<": "".join(listed[:1]), "^": " ".join(dict.fromkeys(listed))}
    values["+"] = " ".join(listed)
    for name, text in list(values.items()):
        values[f"{name}D"] = functions.patsubst("%/", "%", functions.ON_TEXT["dir"][1](text))
        values[f"{name}F"] = functions.ON_TEXT["notdir"][1](text)
    return {name: Variable(text, origin="automatic") for name, text in values.items()}
