"""What code may do, as a set of bits, and which of them a library's name stands for."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from fnmatch import fnmatchcase

from devlint.facts.catalog import Catalog
from devlint.facts.names import prefixes, top_level
from devlint.ir.run_magic import RUN_CALL
from devlint.model.entries import SpelledEffects
from devlint.model.facts import CONTEXT, DRIVER, HPU, MPI, TPU, CallFact, ImportFact, Library

Effects = int

ACTS = 1
"""It uses something that a rule or a model keeps track of, such as a pool or a session."""
EDITS_IMPORTS = 2
"""It changes what later imports find, at a top level or beside an import."""
USES_DEVICE = 4
LAUNCHES = 8
"""It starts another program."""
CHOOSES_START_METHOD = 16
REFLECTS = 32
"""It may run code whose name it works out as it runs."""
CALLS_GLOBAL = 64
"""It calls a library that looks for a function in the calling module."""
NAMES_CARD = 128
"""It may choose a card by its number."""
USES_CONTEXT = 256
"""It makes or uses a context of `multiprocessing`, or a queue or a lock of one."""
MODELLED = 512
"""It calls a model, which may keep some state."""
MAY_EDIT_IMPORTS = 1024
"""It changes the search path anywhere. Most of a library can reach such a function, and few imports care."""
SERVES = 2048
"""It builds an application, which may call any decorated function once start-up is over."""
RANKS = 4096
"""It joins or leaves a group, or enters a collective."""
ASKS_RANK = 8192
"""It asks about its group. That matters only to the code that gets the answer."""
JOINS = 16384
"""It joins or leaves the group of all ranks."""
TAKES_CARD = 32768
"""It selects a card, or loads a state onto the card that it was saved from."""
RESTORES = 65536
"""It puts a loaded state into a model."""
LOADS = 131072
"""It loads a state from a file."""
MAY_LOAD_ANYWHERE = 262144
"""It calls something of a loader's name without a device. Beside `LOADS`, that takes a card."""
HAS_DATASET = 524288
PLACES_DATA = 1048576
"""It both has a dataset and uses a device, so it may put some of the data there."""
_FIRST_FREE = 21
_OF_RANK_FACTS = {
    "join": RANKS | JOINS,
    "leave": RANKS | JOINS,
    "select": TAKES_CARD,
    "load": LOADS,
    "restore": RESTORES,
    "save": 0,
    **dict.fromkeys(("rank", "size", "backend", "is joined"), ASKS_RANK),
}
_METHOD_OF_RESULT = re.compile(r"[^(]*\(\)\.(?!__)(\w+)(?![\w*])")
_OTHER_CARD = r"(?!0\b|\)|(?<=:)\s)"
"""Not card 0, nor the colon of `if cuda:`."""
_STARTS = (DRIVER, CONTEXT, HPU, TPU)


class Vocabulary:
    """Gives each trigger and each milestone a bit, and reads the facts and models for what a name may do."""

    def __init__(
        self,
        catalog: Catalog,
        known: Mapping[str, Effects],
        modelled_methods: Iterable[str],
        triggers: int,
        watched: Iterable[str],
    ) -> None:
        """`known` has the names that no fact describes. The import of a `watched` library gets a bit too."""
        self.catalog = catalog
        self._bits: dict[Hashable, Effects] = {}
        self._sites = [self._bit(number) for number in range(-1, triggers)]
        self._watched = frozenset(watched)
        self._by_name: defaultdict[str, Effects] = defaultdict(int)
        self._patterns: defaultdict[str, list[tuple[str, str, Effects]]] = defaultdict(list)
        self._within: defaultdict[str, Effects] = defaultdict(int)
        self._of_name: dict[str, Effects] = {}
        self._on_results: defaultdict[str, list[tuple[str, str, Effects]]] = defaultdict(list)
        """By library: a call's pattern, a method of its result or nothing, and what that does."""
        self._of_result: dict[str, dict[str, Effects]] = {}
        self._of_import: dict[str, Effects] = {}
        self.by_word: defaultdict[str, Effects] = defaultdict(int, dict.fromkeys(modelled_methods, MODELLED))
        """Methods that count on any receiver, and keywords."""
        self.leaving: dict[str, Effects] = {}
        """For a milestone, the bit of the calls that undo it."""
        self.run_by_libraries = frozenset({"run", *catalog.names("run_by_call"), *catalog.names("hook")})
        """Methods that a base class calls: a process's or a thread's, a model's, and a trainer's hooks."""
        self.called_globals: set[str] = set()
        self.spellings: dict[re.Pattern[str], Effects] = {RUN_CALL: EDITS_IMPORTS | REFLECTS}
        """Text that runs another file, or names a card or an accelerator other than a CUDA card."""
        for name, effects in known.items():
            self._add(name if "(" in name else f"{name}()", effects)  # A model may act on its result too.
        for library in catalog.libraries:
            self._add_library(library)

    def site(self, trigger: int) -> Effects:
        return self._sites[trigger + 1]

    def sites(self, *, without: Iterable[int] = ()) -> Effects:
        return sum(self._sites) - sum(map(self.site, set(without)))

    def triggers_in(self, effects: Effects) -> tuple[int, ...]:
        return tuple(number for number, bit in enumerate(self._sites, -1) if effects & bit)

    def milestones(self, *names: Hashable) -> Effects:
        """None for a milestone that no code read so far can reach."""
        found = 0
        for name in names:
            found |= self._bits.get(name, 0)
        return found

    def spelled(self, effects: Effects) -> SpelledEffects:
        names = (key for key, bit in self._bits.items() if isinstance(key, str) and effects & bit)
        return effects % (1 << _FIRST_FREE), tuple(sorted(names))

    def read(self, spelled: SpelledEffects) -> Effects:
        return spelled[0] | sum(map(self._bit, spelled[1]))

    def libraries_in(self, effects: Effects) -> tuple[str, ...]:
        return tuple(name for name in sorted(self._watched) if effects & self.milestones(f"import:{name}"))

    @property
    def device_starts(self) -> Effects:
        return self.milestones(*_STARTS)

    @property
    def exclusive(self) -> Effects:
        """The milestones by which a process holds what no program that it starts can have too."""
        return self.milestones(HPU, TPU, MPI)

    def of_name(self, dotted: str) -> Effects:
        """What can come of having a library's member: calling it, its members, or what those return."""
        found = self._of_name.get(dotted)
        if found is None:
            name = self._listed_as(dotted)
            found = self._within.get(name, 0) if "." in name else 0  # `hasattr(library, ...)` is common.
            for prefix in prefixes(name):
                found |= self._by_name.get(prefix, 0)
            for start, pattern, effects in self._patterns.get(top_level(name), ()):
                if name.startswith(start) and fnmatchcase(name, pattern):
                    found |= effects
            self._of_name[dotted] = found
        return found

    def of_result(self, dotted: str) -> dict[str, Effects]:
        """What can still come of what a call has returned, by the method that code must name, or by ""."""
        found = self._of_result.get(dotted)
        if found is None:
            found = self._of_result[dotted] = {}
            call = self._listed_as(dotted)
            for pattern, method, effects in self._on_results.get(top_level(call), ()):
                if fnmatchcase(call, pattern) if "*" in pattern else call == pattern:
                    needed = "" if method in dotted else method
                    found[needed] = found.get(needed, 0) | effects
        return found

    def of_import(self, dotted: str) -> Effects:
        found = self._of_import.get(dotted)
        if found is None:
            top = top_level(dotted)
            self._of_import[dotted] = found = 0  # Facts may import each other.
            if self.catalog.knows(top) or top in self._watched:
                found = self._bit(f"import:{top}")
                for fact in (fact for name in prefixes(dotted) for fact in self.catalog.imports(name)):
                    found |= self._reaching(fact.reaches)
                    for other in fact.imports:
                        found |= self.of_import(other)
            self._of_import[dotted] = found
        return found

    def _listed_as(self, dotted: str) -> str:
        name = _base(self.catalog.canonical(dotted))
        return copy[1] if (copy := self.catalog.own_multiprocessing(name)) else name

    def _bit(self, key: Hashable) -> Effects:
        return self._bits.get(key) or self._bits.setdefault(key, 1 << _FIRST_FREE + len(self._bits))

    def _reaching(self, milestones: Iterable[str]) -> Effects:
        names = set(milestones)
        return sum(map(self._bit, sorted(names | {DRIVER} if CONTEXT in names else names)))

    def _add(self, name: str, effects: Effects) -> None:
        base = _base(name)
        if base != name or "**" in name:
            method = _METHOD_OF_RESULT.match(name)
            self._on_results[top_level(base)].append((base, method[1] if method else "", effects))
        start = base.partition("*")[0]
        if start != base:
            self._patterns[top_level(start)].append((start, f"{base}*", effects))
        else:
            self._by_name[base] |= effects
        for module in prefixes(start)[1:]:
            self._within[module] |= effects

    def _add_library(self, library: Library) -> None:
        for call in library.calls:
            effects = self._reaching(call.reaches)
            for milestone in call.leaves:
                effects |= self.leaving.setdefault(milestone, self._bit(("leaves", milestone)))
            if call.uses_device or (call.uses_device is None and CONTEXT in call.reaches):
                effects |= USES_DEVICE
            if not {HPU, TPU}.isdisjoint(call.reaches):
                effects |= USES_DEVICE
            if call.calls_global:
                effects |= CALLS_GLOBAL
                self.called_globals.add(call.calls_global)
            for name in call.names if effects else ():
                self._add(f"{name}()" if call.enters else name, effects)
            for method in call.methods if effects else ():
                self.by_word[method] |= effects
        for rank in library.ranks:
            effects = _OF_RANK_FACTS.get(rank.does, RANKS) | self._reaching(rank.reaches)
            for name in rank.names if effects else ():
                self._add(name, effects)
            for name in rank.names if rank.does == "load" else ():
                device = rank.device and rank.device.keyword
                unless = rf"(?!(?:[^()]|\([^()]*\))*{device}\s*=(?!\s*None))" if device else ""
                self.spellings[re.compile(rf"{name.rpartition('.')[2]}\b(?:\({unless}|(?!\())")] = (
                    MAY_LOAD_ANYWHERE
                )
            for method in rank.methods if rank.does == "restore" else ():
                self.by_word[method] |= effects
        for launcher in library.launchers:
            for name in launcher.names if launcher.start_method == "spawn" else ():
                self._add(name, CHOOSES_START_METHOD)
            if launcher.start_method_argument and launcher.start_method_argument.keyword:
                self.by_word[launcher.start_method_argument.keyword] |= CHOOSES_START_METHOD
        for syntax in library.syntaxes:
            for kind in sorted({HPU, TPU}.intersection(syntax.kinds)):
                self.spellings[re.compile(f"(?:{syntax.kinds[kind]})(?=[\"':])")] = (
                    self._bit(kind) | USES_DEVICE
                )
        for naming in library.namings:
            for name in naming.names if naming.role == "serves" else ():
                self._add(name, SERVES)
            for name in naming.names if naming.role == "dataset" else ():
                self._add(name, HAS_DATASET)
            for text in naming.names if naming.role == "names_card" else ():
                self.spellings[re.compile(re.escape(text) + _OTHER_CARD)] = NAMES_CARD
        facts: tuple[ImportFact | CallFact, ...] = (*library.imports, *library.calls)
        for condition in (each for fact in facts for each in (fact.when, *fact.unless) if each):
            if condition.milestone and condition.milestone.startswith("set:"):
                self._add(condition.milestone[4:].partition("=")[0], self._bit(condition.milestone))
            self._reaching(filter(None, [condition.milestone]))
        # A walk can come to these before the index has met them.
        self._reaching(name for fact in library.imports for name in fact.reaches)
        self._reaching(name for fact in library.variables for name in fact.read_at)


def _base(name: str) -> str:
    """The part of a name before any call or index."""
    return name.partition("(")[0].partition("[")[0]
