"""The walker's generic call event: all that the model of a library sees of a walk, and may do to it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

from msgspec import Struct

from devlint.index.effects import ACTS, MODELLED, USES_DEVICE
from devlint.ir.nodes import Parameter
from devlint.model.configs import Config
from devlint.model.entries import ALL_NAMES, Launch
from devlint.model.events import DeviceUse, Event, Reached
from devlint.model.placements import CUDA
from devlint.model.sites import Site, Trace
from devlint.model.values import (
    MISSING,
    NONE,
    Arguments,
    Cell,
    Const,
    Mapping,
    Sequence,
    Shape,
    Unknown,
    Value,
)
from devlint.walk.core import containers
from devlint.walk.core.computing import constant, type_of
from devlint.walk.core.keys import key_of
from devlint.walk.core.objects import Class, Frame, Function, Instance, Module, Partial
from devlint.walk.core.shapes import shapes
from devlint.walk.core.slots import ITEM, Note, Slot
from devlint.walk.external import config_values, declarations, facts, workers
from devlint.walk.external.actions import Actions
from devlint.walk.external.new_values import NewValues
from devlint.walk.process import milestones, placement, start_methods
from devlint.walk.process.placement import Moves
from devlint.walk.python import attributes, calls
from devlint.walk.python.definitions import STANDS_FOR_DECORATED

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_T = TypeVar("_T")
_SEARCH_LIMIT = 5_000
_KEPT = Note[object]("kept by a model", ACTS)
_STORED = Slot("stored by a model")


class Signature(Struct, frozen=True):
    """A function of the project, as something that is about to call it sees it."""

    name: str
    site: Site
    parameters: tuple[Parameter, ...]
    given_positional: int
    given_keywords: frozenset[str]
    is_local: bool
    """It is a lambda or a nested function, which cannot be pickled."""
    is_decorated: bool


class LibraryCall:
    def __init__(self, walker: "Walker", arguments: Arguments, result: Cell) -> None:
        self._w = walker
        self._moves = len(walker.part(Moves).made)
        self.arguments = arguments
        self.site = arguments.site
        self.name = arguments.name
        self.method = arguments.method
        self.receiver = arguments.receiver
        self.result = result
        """What the call gives, unless the model returns something else."""
        self.new = NewValues(walker, arguments.site)
        self.do = Actions(walker, arguments.site)

    # Values

    def get(self, position: int | None, keyword: str | None = None) -> Value | None:
        return self.arguments.get(position, keyword)

    def constant(self, value: Value | None) -> Any:
        """A value's constant, or None if it has none."""
        return constant(self._w, value)

    def usual(self, value: Value | None) -> Any:
        """The same, but an option counts with its default."""
        found = [each.value for each in self.shapes(value) if each.is_default]
        return found[0] if len(found) == 1 else self.constant(value)

    def shapes(self, value: Value | None) -> tuple[Shape, ...]:
        return () if value is None else shapes(self._w, value)

    def cases(self, value: Value | None) -> Iterator[Value]:
        """Each thing that a value can be."""
        return iter(()) if value is None else (option for _, option in self._w.cases(value))

    def entries(self, value: Value | None) -> dict[object, Value] | None:
        """A dict's entries, if all of them are known."""
        known = isinstance(value, Mapping) and containers.is_closed(value)
        return dict(containers.entries(self._w, value)) if known and isinstance(value, Mapping) else None

    def items(self, value: Value | None) -> tuple[Value, ...] | None:
        """A list's items, if all of them are known."""
        found = containers.known_items(self._w, value) if isinstance(value, Sequence) else None
        return found.values if found and found.complete else None

    def assigned(self, value: Value | None, *path: str) -> Value | None:
        """What the program has assigned to an attribute of a library's object."""
        for name in path[:-1]:
            value = attributes.get(self._w, value, name, self.site) if isinstance(value, Unknown) else None
        found = self._w.store.present(value, path[-1]) if isinstance(value, Cell) else MISSING
        return None if found is MISSING else found

    def built_with(self, value: Value | None, name: str = "") -> Arguments | None:
        """The library call, or the index, that made a value. With `name`, only a call whose name ends so."""
        made_by = value.made_by if isinstance(value, Unknown) else None
        return made_by if made_by and made_by.name.endswith(name) else None

    def name_of(self, value: Value | None) -> str:
        """A library object's dotted name."""
        return (isinstance(value, Unknown) and value.name) or ""

    def type_of(self, value: Value | None) -> str | None:
        """The name of a single value's built-in type, if it is known."""
        return None if value is None else type_of(value)

    def is_constant(self, value: Value | None) -> bool:
        """Unlike `constant`, this tells None from a value that is not known."""
        return isinstance(value, Const) or self.constant(value) is not None

    def owner_of(self, value: Value | None) -> Value | None:
        """The object that a library's attribute or item was taken from."""
        return value.receiver if isinstance(value, Unknown) else None

    def base_of(self, value: Value | None) -> str:
        """The dotted name of the library's class that one of the project's classes derives from."""
        return self.name_of(value.library_base) if isinstance(value, Class) else ""

    def assigned_names(self, value: Value | None) -> list[str]:
        """The attributes that the program has assigned to an object."""
        if isinstance(value, Module):
            self._w.files.note_global(ALL_NAMES, value.path)
        return [name for name in value.slots if isinstance(name, str)] if isinstance(value, Cell) else []

    def has_assigned_items(self, value: Value | None) -> bool:
        """Whether the program has assigned to `value[...]`, where that is a library's object."""
        return isinstance(value, Cell) and bool(ITEM.keys_in(value))

    def identity(self, value: Value) -> int:
        return key_of(value)

    def signature(self, value: Value) -> Signature | None:
        positional, keywords = 0, set[str]()
        while isinstance(value, Partial):
            positional += len(value.positional)
            keywords |= set(value.keywords)
            value = value.function
        code = self._w.files.body_of(value.definition) if isinstance(value, Function) else None
        if code is None or not isinstance(value, Function):
            return None
        name, decorated = value.definition.name, value.is_wrapped or value.is_wrapper
        return Signature(
            name, code, code.parameters, positional, frozenset(keywords), value.is_nested, decorated
        )

    def declared_by(self, value: Value) -> list[declarations.Declared]:
        """A function's parameters, or the fields of a class or an instance, with annotations and defaults."""
        return declarations.declared_by(self._w, value)

    def config_of(self, value: Value | None) -> Config | None:
        """What `new.config` made a value from, unless the program has changed it since."""
        return config_values.intact_content(value)

    def setting_of(self, config: Value | None, key: object) -> Value | None:
        """What a value of `new.config` is known to hold under a key."""
        if isinstance(config, Unknown) and config.table and isinstance(key, (str, int)):
            return containers.setting(self._w, config, key)
        return None

    def is_project_code(self, value: Value | None) -> bool:
        return isinstance(value, (Function, Partial, Class, Instance))

    def is_on_card(self, value: Value) -> bool:
        """Whether a value is, or holds, something on a CUDA card on every path."""
        return placement.is_surely_on_card(self._w, value)

    def is_class(self, value: Value | None) -> bool:
        return isinstance(value, Class)

    def make(self, name: str, content: object = None) -> Unknown:
        """A new object of the library, which keeps `content` and can stand in for a decorated function."""
        made = self._w.unknown("object")
        made.name, made.made_by = name, self.arguments
        made.slots[STANDS_FOR_DECORATED] = NONE
        self.keep(content, made)
        return made

    # State, which follows branches as the program's own does

    def keep(self, content: object, on: Value | None = None, kind: type | None = None) -> None:
        """Keep an object on a value, or on the process.

        One of each type is kept; None forgets that of `kind`.
        """
        cell = self._w.process.notes if on is None else on
        if isinstance(cell, Cell):
            _KEPT.put(self._w.store, cell, content, kind or type(content))

    def kept(self, kind: type[_T], on: Value | None = None) -> list[_T]:
        """The objects of a type that can be kept there on the current path."""
        if on is None:
            self._w.ask(effects=MODELLED)
        options = self._w.store.options(self._w.process.notes if on is None else on)
        cells = [cell for _, cell in options if isinstance(cell, Cell)]
        return [
            each for cell in cells for each in _KEPT.kept(self._w.store, cell, kind) if isinstance(each, kind)
        ]

    def store(self, table: str, name: str, value: Value, on: Value | None) -> None:
        """Keep one of the program's values in a table on an object, as a parser keeps its options."""
        if isinstance(on, Cell):
            self._w.store.set(on, _STORED.at((table, name)), value)

    def stored(self, table: str, on: Value | None, *, name: str | None = None) -> dict[str, Value]:
        """What a table can hold on the current path. With a `name`, only that entry is looked for."""
        if not isinstance(on, Cell):
            return {}
        keys = cast("list[tuple[str, str]]", _STORED.keys_in(on) if name is None else [(table, name)])
        found = {key[1]: self._w.store.present(on, _STORED.at(key)) for key in keys if key[0] == table}
        return {key: value for key, value in found.items() if value is not MISSING}

    def is_referenced(self, value: Value, *, after_statement: bool = False) -> bool:
        """Whether the running code can still get at an object, now or once this statement has assigned."""
        w = self._w
        pending: list[Value] = [*self.arguments.positional, *self.arguments.keywords.values()]
        frame: Frame | None = w.frame
        while frame is not None:
            pending += (frame.scope, frame.scope.parent or frame.module, frame.module)
            frame = frame.parent
        replaced = w.frame.assigning if after_statement else None
        seen: set[int] = set()
        while pending and len(seen) < _SEARCH_LIMIT:
            for _, each in w.store.options(pending.pop()):
                if each is value:
                    return True
                if id(each) not in seen:
                    seen.add(id(each))
                    slots = each.slots if isinstance(each, Cell) else {}
                    pending += [held for name, held in slots.items() if name != replaced]
                    pending += getattr(each, "values", ())
        return False

    # The process

    @property
    def in_worker(self) -> bool:
        return self._w.process.is_worker

    @property
    def in_unsure_turn(self) -> bool:
        """The call is in a later turn of a loop whose length is unknown, so it may never be made."""
        return self._w.mode.in_unsure_turn

    def trace(self, message: str | None = None) -> Trace:
        """The way to this call. With a message, the call is its last step."""
        return self._w.trace(self.site, message) if message else self._w.trace()

    def reached(self, milestone: str) -> Reached | None:
        return milestones.reached(self._w, milestone)

    def reach(self, milestone: str, message: str) -> None:
        milestones.reach(self._w, milestone, self.site, f"{self.name}()", message)

    def act_as(self, name: str, *positional: Value, written: Site | None = None, **keywords: Value) -> Value:
        """Apply the facts of another name to this call, given other arguments. Messages name this call.

        `written` is the expression that a fix of the first argument would replace.
        """
        sites: dict[int | str, Site] = {0 if positional else next(iter(keywords)): written} if written else {}
        given = Arguments(self.site, [*positional], keywords, sites, name=self.name, method=self.method)
        return facts.apply_call(self._w, self._w.catalog.calls(name), given, self.result)

    def variable(self, name: str, *, on_every_path: bool = False) -> Value | None:
        """What the program, or its launch line, has put in an environment variable."""
        store, environment = self._w.store, self._w.process.environment
        if on_every_path and any(each is MISSING for _, each in store.options(store.get(environment, name))):
            return None
        value = store.present(environment, name)
        return None if value is MISSING else value

    @property
    def launch(self) -> Launch | None:
        """How a line of shell starts the program."""
        return self._w.program.launch

    def visible_cards(self) -> tuple[Shape, ...]:
        """The masks that can be in force."""
        return shapes(self._w, milestones.mask_in_force(self._w))

    def release_is(self, library: str, specifier: str) -> bool:
        from packaging.specifiers import SpecifierSet

        return SpecifierSet(specifier).contains(self._w.catalog.release(library), prereleases=True)

    def read_text(self, path: str) -> str | None:
        """A text file of the project, looked for from the script's folder and then from the root.

        None if there is none, or it is larger than 1 MiB. An edit to the file renews the cached result.
        """
        texts = map(self._w.files.text, self._candidates(path))
        return next((text for text in texts if text is not None), None)

    def read_config(self, path: str, syntax: str) -> Config | None:
        """A file that is found as by `read_text`, parsed as `yaml`, `json`, `toml` or `env`.

        None, and a warning, if that fails.
        """
        files = self._w.files
        for file in self._candidates(path):
            found = files.config(file, syntax)
            if found is not None or files.text(file) is not None:
                return found
        return None

    def _candidates(self, path: str) -> list[Path]:
        return [
            folder / path for folder in dict.fromkeys((self._w.program.folder, self._w.host.project.root))
        ]

    def throw(self, exception: str) -> NoReturn:
        """The call raises an exception, given by its class's name."""
        raise self._w.throw(exception)

    def emit(self, event: Event) -> None:
        self._w.emit(event)

    def defer(self, event: Event) -> None:
        """Emit an event at the end of the walk, unless it is withdrawn before then."""
        if not self._w.mode.on_other_machine:
            self._w.defer(event)

    # Running the program's code

    def call(self, function: Value, *positional: Value, keywords: dict[str, Value] | None = None) -> Value:
        """Call a function, or build an instance, with unknown values for the arguments that are not given."""
        given = Arguments(
            self.site, [*positional], dict(keywords or {}), more_positional=True, more_keywords=True
        )
        return calls.call(self._w, function, given)

    def call_with(
        self, function: Value, positional: Iterable[Value] = (), keywords: dict[str, Value] | None = None
    ) -> Value:
        """Like `call`, but the arguments that are not given keep their defaults."""
        return calls.call(self._w, function, Arguments(self.site, [*positional], dict(keywords or {})))

    def forward_to(self, function: Value) -> Value:
        """Call a function with this call's own arguments."""
        given = self.arguments
        passed = Arguments(
            self.site, given.positional, given.keywords, {}, given.more_positional, given.more_keywords
        )
        return calls.call(self._w, function, passed)

    def method_of(self, instance: Value, name: str) -> Value | None:
        return attributes.find_method(self._w, instance, name) if isinstance(instance, Instance) else None

    def fork(self, label: str, job: Callable[[], object], cannot_spawn: str) -> None:
        """Run a job in workers of the default start method."""
        w = self._w
        origin = workers.Origin(self.site, label, cannot_spawn=cannot_spawn)

        def run(method: Value) -> None:
            workers.work(
                w, workers.start(w, origin, start_methods.name_of(w, method), self.site), self.site, job
            )

        w.each(start_methods.fix_default(w, start_methods.STANDARD, self.site, label), run)

    def run_elsewhere(
        self,
        job: Callable[[], object],
        mask: str | None = None,
        started_by: "LibraryCall | None" = None,
        *,
        gets_tensor: bool = False,
    ) -> list[DeviceUse]:
        """Run a job in a fresh process, and say how it uses CUDA there.

        If an earlier call started that process, it has the program's models as they were then. Without a
        `mask`, a long walk may skip uses. With `gets_tensor`, it first unpickles a tensor that is on a card.
        """
        given = MISSING if mask is None else Const(mask)

        def watched() -> None:
            self._w.process.wanted |= USES_DEVICE * (mask is not None)
            if gets_tensor:
                placement.operate(self._w, CUDA, self.site, "receiving a value that lives there")
            job()

        child = workers.run_afresh(self._w, self.site, watched, given, (started_by or self)._moves)
        return child.uses if child else []


def run_model(w: "Walker", arguments: Arguments, result: Cell) -> Value | None:
    models = w.host.models
    model = (arguments.name and models.for_name(arguments.name)) or models.by_method.get(arguments.method)
    if model is None:
        return None
    return model(LibraryCall(w, arguments, result))
