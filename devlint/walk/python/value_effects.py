"""What a call may do, from the index and from the objects that it can get at."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from devlint.index.closure import Reach, attribute_bit
from devlint.index.effects import ACTS, HAS_DATASET, PLACES_DATA, REFLECTS, USES_DEVICE, Effects
from devlint.index.graph import EffectIndex
from devlint.index.texts import Part
from devlint.ir import nodes
from devlint.ir.layout import inner_texts
from devlint.ir.pieces import Piece
from devlint.model.bits import positions
from devlint.model.sites import Parsed
from devlint.model.values import NONE, Arguments, Cell, Choice, Const, Guard, Items, Unknown, Value
from devlint.walk.core.objects import (
    Class,
    Function,
    Generator,
    Instance,
    Lazy,
    Module,
    Partial,
    Scope,
    Super,
)
from devlint.walk.core.slots import KeyedSlot, Slot
from devlint.walk.python.finder import search_path

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_UNINDEXED = Reach(ACTS)


class Globals:
    """The globals that the program has assigned. Their values may hold code that the index cannot see."""

    def __init__(self) -> None:
        self.assigned: list[tuple[Module, str]] = []
        """The globals that have not yet been given a bit in `bits`."""
        self.by_position: dict[int, tuple[Module, str]] = {}
        self.bits = 0


class _Imported:
    """The modules that have run on the current path, as an index's bits. Most calls find few new ones."""

    def __init__(self) -> None:
        self._index: EffectIndex | None = None
        self._entries: list[Value] = []
        self._by_guard: dict[Guard, int] = {}

    def bits(self, w: "Walker", index: EffectIndex) -> int:
        entries, known = list(w.program.modules.slots.values()), len(self._entries)
        if index is not self._index or entries[:known] != self._entries:
            self._index, self._by_guard, known = index, {}, 0
        self._entries = entries
        for entry in entries[known:]:
            for guard, module in entry.options if isinstance(entry, Choice) else (((), entry),):
                if isinstance(module, Module) and module.path:
                    self._by_guard[guard] = self._by_guard.get(guard, 0) | index.module(module.path)
        found = 0
        for guard, bits in self._by_guard.items():
            found |= bits if w.store.path.possible(guard) else 0
        return found


class _Answers:
    """What an index has said of the walk's functions, classes and objects. Most searches meet the same."""

    def __init__(self) -> None:
        self._by_index: dict[EffectIndex, dict[Hashable, Reach]] = {}

    def of(self, index: EffectIndex) -> dict[Hashable, Reach]:
        return self._by_index.setdefault(index, {})


class _Mentions(NamedTuple):
    dotted: tuple[str, ...]
    variables: tuple[str, ...]
    marks: Effects


class _InnerCode:
    def __init__(self) -> None:
        self._known: dict[nodes.FunctionDef, _Mentions | None] = {}
        self._marks: dict[tuple[Parsed, str], Effects] = {}

    def of(self, w: "Walker", definition: nodes.FunctionDef) -> _Mentions | None:
        """The names that a function mentions. None if it has an import, which is left to the walk."""
        if definition not in self._known:
            inside = list(nodes.walk(w.files.body_of(definition)))
            # `a.b` mentions no more of `a` than that.
            owners = {id(node.owner) for node in inside if isinstance(node, nodes.Attribute)}
            dotted = {nodes.dotted_name(node) for node in inside if id(node) not in owners} - {""}
            variables = {node.name for node in inside if isinstance(node, nodes.Name)}
            if (place := (definition.piece, definition.name)) not in self._marks:
                self._marks[place] = _marks_in(w, definition)
            found = _Mentions(tuple(sorted(dotted)), tuple(sorted(variables)), self._marks[place])
            self._known[definition] = None if any(type(node) is nodes.Import for node in inside) else found
        return self._known[definition]


def _marks_in(w: "Walker", definition: nodes.FunctionDef) -> Effects:
    """Positions are slow to work out, so this takes all code of that name in the text around it."""
    file, piece = w.host.indexes.shared.file(definition.path), definition.piece
    if not isinstance(piece, Piece) or not (around := file.marks_in([(piece.start, piece.end)])):
        return 0
    outline = w.files.outline(definition.path)
    stretches = list(inner_texts(outline, definition.name, piece.start, piece.end)) if outline else []
    return file.marks_in(stretches) if stretches else around


class EffectSearch:
    """Gathers the effects of some values."""

    def __init__(self, w: "Walker") -> None:
        self._w = w
        self._index = w.host.indexes.on(search_path(w))
        self._seen: set[int] = set()
        self._pending: list[Value] = []
        self._answers = w.part(_Answers).of(self._index)
        self._imports = self._variables = self._classes = self._attributes = 0
        """As in a `Reach`."""
        self._variables_seen = 0
        self._unnamed: list[tuple[int, Value]] = []
        """The attributes of objects, each with its name's bit, until some code is found to name them."""
        self._methods = defaultdict[int, Effects](int)
        """By a name's bit: what the methods of that name do, on the libraries' objects."""
        self.effects: Effects = 0
        self.hidden = 0
        """The skipped calls that the values came from."""

    def add(self, reach: Reach | None) -> None:
        """None stands for code that the index does not have."""
        reach = reach or _UNINDEXED
        self.effects |= reach.effects
        self._imports |= reach.imports
        self._variables |= reach.variables
        self._classes |= reach.classes
        self._attributes |= reach.attributes

    def add_call(self, function: Function, arguments: Arguments) -> None:
        given = [*arguments.positional, *arguments.keywords.values()]
        receiver = arguments.get(0)
        if function.owner and isinstance(receiver, Instance) and function.owner in receiver.cls.ancestors:
            self._add_method(function, receiver, set())
            self._pending += given[1:]
        else:
            self._pending += (*given, function)

    def add_values(self, values: Iterable[Value]) -> None:
        self._pending += values

    def finish(self, enough: Effects, *, to_all: bool = False) -> Effects:
        """Stops at any effect in `enough`. `to_all` searches even the attributes that no code names."""
        w, pending, seen = self._w, self._pending, self._seen
        while not self.effects & enough and (pending or self._widen(to_all)):
            value = pending.pop()
            if type(value) is not Const and id(value) not in seen:
                seen.add(id(value))
                self._add_value(value)
        if self._imports and not self.effects & enough:
            modules = self._index.with_imported(self._imports)
            self.effects |= self._index.on_import(modules & ~w.part(_Imported).bits(w, self._index))
        return self.effects | PLACES_DATA * bool(self.effects & HAS_DATASET and self.effects & USES_DEVICE)

    def effects_of_method(self, name: str) -> Effects:
        """In any class that the search has met."""
        asked = Reach(classes=self._classes, attributes=attribute_bit(name))
        return self._index.with_methods(asked).effects if self._classes else 0

    def _widen(self, to_all: bool) -> bool:
        """Add the methods, attributes and globals that the code names. False if that gives no value."""
        if self._classes:
            if (asked := (self._classes, self._attributes)) not in self._answers:
                self._answers[asked] = self._index.with_methods(Reach(classes=asked[0], attributes=asked[1]))
            self.add(self._answers[asked])
        named = -1 if to_all else self._attributes
        self._pending += [value for bit, value in self._unnamed if bit & named]
        self._unnamed = [each for each in self._unnamed if not each[0] & named]
        for bit, effects in self._methods.items():
            self.effects |= effects if bit & named else 0
        self._add_globals()
        return bool(self._pending)

    def _add_attributes(self, owner: Cell) -> None:
        """The index covers a class's ordinary methods as a part of it."""
        self._unnamed += [
            (attribute_bit(name) if type(name) is str else -1, value)
            for name, value in owner.slots.items()
            if (value.owner is not owner or value.is_nested if type(value) is Function else _may_act(value))
        ]

    def _add_class(self, cls: Class) -> None:
        """What its objects can do."""
        for each in cls.ancestors:
            if id(each.slots) not in self._seen:
                self._seen.add(id(each.slots))
                if each.path and len(each.qualified_name) == 1:
                    if each not in self._answers:
                        self._answers[each] = self._index.part(each.path, Part("object", each.qualified_name))
                    self.add(self._answers[each])
                else:
                    self._pending += each.slots.values()
                self._add_attributes(each)

    def _add_method(self, method: Function, receiver: Instance, names: set[str]) -> None:
        """Of its own object, a method can use only the attributes that it names, unless it hands that on."""
        path, name = method.definition.path, method.qualified_name
        self._pending.append(method)
        used = None if method.is_nested else self._w.host.indexes.shared.file(path).receiver_attributes(name)
        if used is None:
            self._pending.append(receiver)
            return
        fresh = used - names
        names |= fresh
        self.hidden |= receiver.hidden_calls
        self._add_library_side(receiver)
        for holder in (receiver, *receiver.cls.ancestors):
            for attribute in sorted(fresh.intersection(holder.slots)):
                value = holder.slots[attribute]
                if holder is not receiver and isinstance(value, Function):
                    self._add_method(value, receiver, names)
                else:
                    self._pending += (
                        (value,) if holder is receiver or type(value) is Const else (value, receiver)
                    )

    def _add_value(self, value: Value) -> None:
        pending = self._pending
        if isinstance(value, Function):
            if value.is_nested:
                self._add_inner(value)
            else:
                self._add_definition(value.definition, value.qualified_name)
            if value.defaults:
                pending += value.defaults.values()
        elif isinstance(value, Class):
            self._add_definition(value, value.qualified_name)
            self._add_class(value)
        elif isinstance(value, Module):
            self.effects |= REFLECTS
        elif isinstance(value, Cell):
            self.hidden |= value.hidden_calls
            if isinstance(value, Instance):
                self._add_class(value.cls)
                self._add_attributes(value)
                self._add_library_side(value)
                return
            if value.slots:
                pending += filter(_may_act, value.slots.values())
            if isinstance(value, Unknown):
                self._add_unknown(value)
        elif isinstance(value, Lazy):
            if value.value is not None:
                pending.append(value.value)
            else:
                self.add(self._index.global_name(value.home.path, value.name) if value.home.path else None)
        else:
            pending += _parts_of(value)

    def _add_definition(self, code: nodes.FunctionDef | Class, name: tuple[str, ...]) -> None:
        known = self._answers.get((code, name))
        if known is None:
            found = self._index.definition(code.path, name) if code.path else None
            known = self._answers[code, name] = found or _UNINDEXED
        self.add(known)

    def _add_inner(self, function: Function) -> None:
        """A lambda or a nested function, which is already parsed, and the variables that it closes over."""
        definition = function.definition
        known = self._w.part(_InnerCode).of(self._w, definition)
        if known is None:
            self.add(None)
            return
        self.add(self._index.part(definition.path, Part("inner", known.dotted)))
        self.effects |= known.marks
        scope: Scope | None = function.scope
        while scope is not None and not isinstance(scope, Module):
            self._pending += [scope.slots[name] for name in known.variables if name in scope.slots]
            scope = scope.parent

    def _add_unknown(self, value: Unknown) -> None:
        if value.name and "(" in value.name:
            for method, effects in self._w.vocabulary.of_result(value.name).items():
                if method:
                    self._methods[attribute_bit(method)] |= effects
                else:
                    self.effects |= effects
        elif value.name:
            self.effects |= self._w.vocabulary.of_name(value.name)
        self._add_slots(value)
        self._pending += value.carries
        receiver = value.receiver
        if isinstance(receiver, Instance):  # An attribute that the project does not define.
            self.hidden |= receiver.hidden_calls
            self._add_slots(receiver)
        elif value.attribute and receiver and not (isinstance(receiver, Unknown) and receiver.birth < 0):
            self._pending.append(receiver)
        elif isinstance(receiver, Cell):  # An item.
            self.hidden |= receiver.hidden_calls

    def _add_library_side(self, instance: Instance) -> None:
        base = instance.cls.library_base
        if base and base.name:
            self.effects |= self._w.vocabulary.of_name(base.name)
        self._add_slots(instance)

    def _add_slots(self, cell: Cell) -> None:
        for slot in cell.slots:
            if type(slot) is not str:
                family = slot.family if isinstance(slot, KeyedSlot) else slot
                self.effects |= family.effects if isinstance(family, Slot) else 0

    def _add_globals(self) -> None:
        known, shared = self._w.part(Globals), self._w.host.indexes.shared
        while self._variables and known.assigned:
            module, name = known.assigned.pop()
            if module.path and type(module.slots.get(name)) is not Const:
                position = shared.variable(module.path, name)
                known.by_position[position] = module, name
                known.bits |= 1 << position
        fresh = self._variables & known.bits & ~self._variables_seen
        self._variables_seen |= fresh
        for module, name in map(known.by_position.__getitem__, positions(fresh)):
            self._pending.append(module.slots.get(name, NONE))


def _may_act(value: Value) -> bool:
    """A namespace holds hundreds of options, and none of them leads to any code."""
    return bool(not value.declaration or value.slots) if type(value) is Unknown else type(value) is not Const


def _parts_of(value: Value) -> Iterable[Value]:
    if isinstance(value, Choice):
        return [option for _, option in value.options]
    if isinstance(value, Items):
        return value.values
    if isinstance(value, Partial):
        return value.function, *value.positional, *value.keywords.values()
    if isinstance(value, Generator):
        return value.function, *value.arguments.positional, *value.arguments.keywords.values()
    return (value.instance,) if isinstance(value, Super) else ()
