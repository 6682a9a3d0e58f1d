"""The facts that hold for one project's releases, indexed for the walker."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TypeVar

from packaging.specifiers import InvalidSpecifier
from packaging.version import Version

from devlint.facts.names import NameTable, prefixes, top_level, words_of
from devlint.facts.releases import admits, newest_admitted
from devlint.model.facts import (
    AliasFact,
    CallFact,
    DeviceSyntax,
    Fact,
    ImportFact,
    LauncherFact,
    Library,
    NamingFact,
    NamingRole,
    OperationFact,
    OverrideFact,
    ProgramFact,
    Quantity,
    RankFact,
    ReleaseHint,
    Scalar,
    TrainingFact,
    VariableFact,
)

F = TypeVar("F", bound=Fact)
_ASKED_AT_EVERY_CALL = (
    "canonical", "looks_like", "has_word", "names", "_spellings", "calls", "methods", "launcher",
    "launcher_method", "operation", "operation_method", "operation_attribute", "rank", "rank_method",
    "training", "training_method",
)  # fmt: skip
"""Each catalog remembers the answers of these methods."""
_ANSWERS_KEPT = 2**13


class Catalog:
    """Files that share a library's name add up. Where only one fact can apply, the later file's does."""

    def __init__(self, libraries: Sequence[Library], versions: Mapping[str, str]) -> None:
        self.libraries = tuple(libraries)
        self._versions = versions
        self._pins: dict[str, str] = {}
        self._releases: dict[str, Version] = {}
        for library in libraries:
            newest = Version(library.newest)
            self._releases[library.name] = max(newest, self._releases.get(library.name, newest))
        for library in libraries:
            for distribution in library.distributions:
                self._pin(library.name, versions.get(_normalized(distribution), ""))
        self._hinted: Mapping[str, Version] = {}
        self._variants = {frozenset(self._hinted.items()): self}
        self._repinned: dict[frozenset[tuple[str, str]], Catalog] = {}
        for name in _ASKED_AT_EVERY_CALL:
            setattr(self, name, lru_cache(_ANSWERS_KEPT)(getattr(self, name)))

    def release(self, library_name: str) -> Version:
        """Raises `KeyError` for a library that has no fact file."""
        return self._hinted.get(library_name) or self._releases[library_name]

    def is_required(self, distribution: str) -> bool:
        return _normalized(distribution) in self._versions

    def with_versions(self, versions: Iterable[tuple[str, str]]) -> "Catalog":
        """The catalog for a script with pins of its own. Scripts share one if the facts are the same."""
        key = frozenset(
            (name, specifier)
            for name, specifier in versions
            if name in self._distributions and specifier != self._versions.get(name)
        )
        if key and key not in self._repinned:
            self._repinned[key] = Catalog(self.libraries, {**self._versions, **dict(key)})
        return self._repinned[key] if key else self

    def with_hints(self, text: str) -> "Catalog":
        """The catalog for code that holds `text`. A hint counts only where the library's pin admits it."""
        hinted = dict(self._hinted)
        for hint in self._usable_hints:
            if re.search(hint.pattern, text) and not (
                hint.unless_pattern and re.search(hint.unless_pattern, text)
            ):
                release = Version(hint.release)
                hinted[hint.library] = min(release, hinted.get(hint.library, release))
        key = frozenset(hinted.items())
        if key not in self._variants:
            variant = self._variants[key] = Catalog(self.libraries, self._versions)
            variant._hinted, variant._variants = hinted, self._variants
        return self._variants[key]

    def canonical(self, dotted: str) -> str:
        """The name under which the facts list `dotted`."""
        name, used = dotted, set()
        while (found := self._alias(name)) and not found[0].own_start_method and found[1] not in used:
            alias, prefix = found
            used.add(prefix)
            name = alias.names[prefix] + name[len(prefix) :]
        return name

    def own_multiprocessing(self, dotted: str) -> tuple[str, str] | None:
        """For a name in a copy of `multiprocessing`: the copy's library, and the name in the original."""
        if not dotted.startswith(self._multiprocessing_copies):
            return None
        found = self._alias(dotted)
        if found is None or not found[0].own_start_method:
            return None
        alias, prefix = found
        return alias.library, alias.names[prefix] + dotted[len(prefix) :]

    def imports(self, module: str) -> tuple[ImportFact, ...]:
        return self._imports.find(module)

    def calls(self, name: str) -> tuple[CallFact, ...]:
        return self._calls.find(name)

    def methods(self, method: str) -> tuple[CallFact, ...]:
        return self._methods.find(method)

    def overrides(self, library_name: str) -> tuple[OverrideFact, ...]:
        """Those that the project's requirements do not rule out."""
        return self._overrides.find(library_name)

    def operation(self, name: str) -> OperationFact | None:
        return _last(self._operations.find(name))

    def operation_method(self, method: str) -> OperationFact | None:
        return _last(self._operation_methods.find(method))

    def operation_attribute(self, name: str) -> tuple[OperationFact, ...]:
        return self._operation_attributes.find(name)

    def runs_model(self, method: str) -> bool:
        return method in self._model_methods

    def adds_hook(self, called: str) -> bool:
        """Whether a function or a method of this name may."""
        return called in self._hook_names

    def rank(self, name: str) -> RankFact | None:
        return _last(self._ranks.find(name))

    def rank_method(self, method: str) -> RankFact | None:
        return _last(self._rank_methods.find(method))

    def training(self, name: str) -> TrainingFact | None:
        return _last(self._training.find(name))

    def training_method(self, method: str) -> TrainingFact | None:
        return _last(self._training_methods.find(method))

    def training_attributes(self, does: str) -> frozenset[str]:
        return self._training_attributes.get(does, frozenset())

    def launcher(self, name: str) -> LauncherFact | None:
        return _last(self._launchers.find(name))

    def launcher_method(self, method: str) -> LauncherFact | None:
        return _last(self._launcher_methods.find(method))

    def variable(self, name: str) -> tuple[VariableFact, ...]:
        """Includes the facts that mark a variable as foreign."""
        return self._variables.find(name)

    def syntax(self, name: str) -> DeviceSyntax | None:
        return _last(self._syntaxes.find(name))

    def knows(self, top_level_module: str) -> bool:
        return top_level_module in self._modules

    def looks_like(self, role: NamingRole, name: str) -> bool:
        listed, patterns = self._spellings(role)
        return name in listed or any(each.search(name) for each in patterns)

    def _spellings(self, role: NamingRole) -> tuple[set[str], list[re.Pattern[str]]]:
        patterns = [re.compile(fact.pattern) for fact in self._namings.find(role) if fact.pattern]
        return set(self.names(role)), patterns

    def has_word(self, role: NamingRole, name: str) -> bool:
        """Whether a name or a word of it, as `gpu` is of `use_gpu` and `useGPU`, is listed for a role."""
        return any(self.looks_like(role, word) for word in (name, *words_of(name)))

    def names(self, role: NamingRole) -> tuple[str, ...]:
        """The names that are listed for a role, in order. Patterns are left out."""
        return tuple(name for fact in self._namings.find(role) for name in fact.names)

    @cached_property
    def _distributions(self) -> frozenset[str]:
        """Those that some fact depends on."""
        names = [name for library in self.libraries for name in library.distributions]
        for library in self.libraries:
            guarded: tuple[ImportFact | CallFact | OverrideFact, ...]
            guarded = (*library.imports, *library.calls, *library.overrides)
            conditions = [each for fact in guarded for each in (fact.when, *fact.unless)]
            conditions += [each for fact in library.launchers for each in (fact.when, fact.command_when)]
            names += [each.distribution for each in conditions if each and each.distribution]
        return frozenset(map(_normalized, names))

    @cached_property
    def constants(self) -> dict[str, Scalar]:
        facts = self._in_force(lambda lib: lib.constants)
        return {name: value for fact in facts for name, value in fact.values.items()}

    @cached_property
    def programs(self) -> dict[str, ProgramFact]:
        """By the words of the command, or by `-m` and the module."""
        return {
            name: fact
            for fact in self._in_force(lambda lib: lib.programs)
            for name in (*fact.names, *(f"-m {module}" for module in fact.modules))
        }

    @cached_property
    def program_names(self) -> frozenset[str]:
        """The first word of each."""
        return frozenset(name.split()[0] for name in self.programs)

    @cached_property
    def variable_names(self) -> frozenset[str]:
        """The device variables of every release."""
        facts = (fact for library in self.libraries for fact in library.variables if not fact.foreign)
        return frozenset(name for fact in facts for name in fact.names if "*" not in name)

    @cached_property
    def distinctive_variables(self) -> frozenset[str]:
        """Those whose names a program would not choose for a variable of its own."""
        facts = (
            fact for library in self.libraries for fact in library.variables if fact.role == "rendezvous"
        )
        return self.variable_names.difference(name for fact in facts for name in fact.names)

    @cached_property
    def rank_variables(self) -> dict[str, Quantity]:
        facts = self._in_force(lambda lib: lib.variables)
        return {name: fact.holds for fact in facts for name in fact.names if fact.holds}

    def rank_meaning(self, name: str) -> Quantity | None:
        """What a variable, an attribute or an option of this name says of the job. `_RANK` is `rank`."""
        return self._rank_meanings.get(name.strip("_").lower())

    @cached_property
    def _rank_meanings(self) -> dict[str, Quantity]:
        named = (each for fact in self._in_force(lambda lib: lib.ranks) for each in fact.attributes.items())
        return {name.strip("_").lower(): meaning for name, meaning in named}

    @cached_property
    def tensor_syntaxes(self) -> list[DeviceSyntax]:
        """How the operations spell devices."""
        names = dict.fromkeys(fact.syntax for fact in self._in_force(lambda lib: lib.operations))
        return [syntax for name in names if name and (syntax := self.syntax(name))]

    @cached_property
    def tensor_attributes(self) -> frozenset[str]:
        """Those of a tensor or a layer that are tensors in the same place."""
        facts = self._in_force(lambda lib: lib.operations)
        kept = (
            fact
            for fact in facts
            if fact.does == "parameters" or (fact.does, fact.dims) == ("follow", "same")
        )
        return frozenset(name for fact in kept for name in fact.attributes)

    @cached_property
    def _model_methods(self) -> frozenset[str]:
        facts = [fact for fact in self._in_force(lambda lib: lib.operations) if fact.only]
        runs = frozenset((*self.names("run_by_call")[:1], *(name for fact in facts for name in fact.run_by)))
        return runs.difference(name for fact in facts for name in fact.follows_input_in)

    @cached_property
    def _hook_names(self) -> frozenset[str]:
        facts = (fact for fact in self._in_force(lambda lib: lib.operations) if fact.does == "hook")
        return frozenset(name.rpartition(".")[2] for fact in facts for name in (*fact.names, *fact.methods))

    def _pin(self, library_name: str, specifier: str) -> None:
        if not specifier or library_name in self._pins:
            return
        try:
            release = newest_admitted(specifier, self._releases[library_name])
        except InvalidSpecifier:
            return
        if release is not None:
            self._pins[library_name], self._releases[library_name] = specifier, release

    def _alias(self, dotted: str) -> tuple[AliasFact, str] | None:
        aliases = self._aliases
        if top_level(dotted) not in self._modules:
            return None
        return next(((aliases[prefix], prefix) for prefix in prefixes(dotted) if prefix in aliases), None)

    def _in_force(self, group: Callable[[Library], Iterable[F]]) -> list[F]:
        return [
            fact
            for library in self.libraries
            for fact in group(library)
            if not fact.releases or admits(fact.releases, self.release(library.name))
        ]

    @cached_property
    def _usable_hints(self) -> list[ReleaseHint]:
        return [
            hint
            for library in self.libraries
            for hint in library.hints
            if Version(hint.release) != self._releases[library.name]
            and admits(self._pins.get(library.name, ""), Version(hint.release))
        ]

    @cached_property
    def _aliases(self) -> dict[str, AliasFact]:
        return {name: alias for alias in self._in_force(lambda lib: lib.aliases) for name in alias.names}

    @cached_property
    def _multiprocessing_copies(self) -> tuple[str, ...]:
        return tuple(name for name, alias in self._aliases.items() if alias.own_start_method)

    @cached_property
    def _imports(self) -> NameTable[ImportFact]:
        return NameTable(self._in_force(lambda lib: lib.imports), lambda fact: fact.modules)

    @cached_property
    def _calls(self) -> NameTable[CallFact]:
        return NameTable(self._in_force(lambda lib: lib.calls), lambda fact: fact.names)

    @cached_property
    def _methods(self) -> NameTable[CallFact]:
        return NameTable(self._in_force(lambda lib: lib.calls), lambda fact: fact.methods)

    @cached_property
    def _overrides(self) -> NameTable[OverrideFact]:
        facts = self._in_force(lambda lib: lib.overrides)
        possible = [
            fact for fact in facts if not fact.when.distribution or self.is_required(fact.when.distribution)
        ]
        return NameTable(possible, lambda fact: [fact.library])

    @cached_property
    def _operations(self) -> NameTable[OperationFact]:
        return NameTable(self._in_force(lambda lib: lib.operations), lambda fact: fact.all_names)

    @cached_property
    def _operation_methods(self) -> NameTable[OperationFact]:
        return NameTable(self._in_force(lambda lib: lib.operations), lambda fact: fact.methods)

    @cached_property
    def _operation_attributes(self) -> NameTable[OperationFact]:
        return NameTable(self._in_force(lambda lib: lib.operations), lambda fact: fact.attributes)

    @cached_property
    def _ranks(self) -> NameTable[RankFact]:
        return NameTable(self._in_force(lambda lib: lib.ranks), lambda fact: fact.names)

    @cached_property
    def _rank_methods(self) -> NameTable[RankFact]:
        return NameTable(self._in_force(lambda lib: lib.ranks), lambda fact: fact.methods)

    @cached_property
    def _training(self) -> NameTable[TrainingFact]:
        return NameTable(self._in_force(lambda lib: lib.training), lambda fact: fact.names)

    @cached_property
    def _training_methods(self) -> NameTable[TrainingFact]:
        return NameTable(self._in_force(lambda lib: lib.training), lambda fact: fact.methods)

    @cached_property
    def _training_attributes(self) -> dict[str, frozenset[str]]:
        found: dict[str, frozenset[str]] = {}
        for fact in self._in_force(lambda lib: lib.training):
            found[fact.does] = found.get(fact.does, frozenset()).union(fact.attributes)
        return found

    @cached_property
    def _launchers(self) -> NameTable[LauncherFact]:
        return NameTable(self._in_force(lambda lib: lib.launchers), lambda fact: fact.names)

    @cached_property
    def _launcher_methods(self) -> NameTable[LauncherFact]:
        return NameTable(self._in_force(lambda lib: lib.launchers), lambda fact: fact.methods)

    @cached_property
    def _variables(self) -> NameTable[VariableFact]:
        return NameTable(self._in_force(lambda lib: lib.variables), lambda fact: fact.names)

    @cached_property
    def _namings(self) -> NameTable[NamingFact]:
        return NameTable(self._in_force(lambda lib: lib.namings), lambda fact: [fact.role])

    @cached_property
    def _syntaxes(self) -> NameTable[DeviceSyntax]:
        return NameTable(self._in_force(lambda lib: lib.syntaxes), lambda fact: [fact.name])

    @cached_property
    def _modules(self) -> frozenset[str]:
        return frozenset(map(top_level, [*self._imports, *self._calls, *self._launchers, *self._aliases]))


def _last(facts: tuple[F, ...]) -> F | None:
    return facts[-1] if facts else None


def _normalized(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()
