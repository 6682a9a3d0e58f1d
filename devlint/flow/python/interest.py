"""Guess from its text where a function can lead, so that a long walk follows only the calls that can matter.

Names in the text are looked up in the live scopes, and in the objects that the call is given.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING

from devlint.flow.core.budget import Interest
from devlint.flow.core.objects import Class, Function, Instance, Lazy, Module, Partial
from devlint.model.values import Arguments, Choice, Unknown, Value

if TYPE_CHECKING:
    from devlint.flow.core.walker import Walker

_MAX_DEPTH = 6
_LOADING_DEPTH = 2
"""How far the search loads names whose definitions were put off."""
_MAX_LOOKS = 150


def of_call(w: "Walker", function: Function, arguments: Arguments) -> Interest:
    given = [
        each for value in (*arguments.positional, *arguments.keywords.values()) for each in _options(value)
    ]
    search = _Search(w)
    callbacks = (each for each in given if isinstance(each, (Function, Partial)))
    holders = tuple(each for each in given if isinstance(each, (Instance, Class)))
    leads: list[Value] = [function, *callbacks]
    if function.definition.name == "__init__" and holders and isinstance(holders[0], Instance):
        # What a constructor stores is what the instance's other methods go by.
        leads += _method_with_site(w, holders[0].cls)
    return _highest(search.of(each, holders, 0) for each in leads)


def _method_with_site(w: "Walker", cls: Class) -> list[Function]:
    if cls.methods_with_site is None:
        members = (member for ancestor in cls.ancestors for member in ancestor.slots.values())
        holding = (member for member in members if isinstance(member, Function) and _holds_site(w, member))
        cls.methods_with_site = list(islice(holding, 1))
    return cls.methods_with_site


def _holds_site(w: "Walker", function: Function) -> bool:
    glance = w.files.glance(function.definition.path, function.qualified_name)
    return glance is not None and bool(glance.triggers - w.host.idle_triggers)


def _options(value: Value) -> Iterable[Value]:
    return (option for _, option in value.options) if isinstance(value, Choice) else (value,)


def _highest(interests: Iterable[Interest]) -> Interest:
    highest = Interest.VALUE
    for interest in interests:
        if interest is Interest.SITE:
            return interest
        highest = max(highest, interest)
    return highest


class _Search:
    def __init__(self, w: "Walker") -> None:
        self._w = w
        self._known = w.budget.interests
        self._looks = 0

    def of(self, value: Value, holders: tuple[Instance | Class, ...], depth: int) -> Interest:
        if isinstance(value, Partial):
            bound = tuple(each for each in value.positional if isinstance(each, (Instance, Class)))
            return self.of(value.function, bound, depth)
        if isinstance(value, Class):
            return _highest(
                self.of(each, (value,), depth) for each in _members(value, ("__init__", "__post_init__"))
            )
        if isinstance(value, Instance):
            return _highest(
                self.of(each, (value,), depth) for each in _members(value.cls, ("__call__", "__getitem__"))
            )
        if isinstance(value, Unknown):
            is_framework = value.name and self._w.catalog.knows(value.name.partition(".")[0])
            return Interest.DEVICE if is_framework else Interest.VALUE
        if not isinstance(value, Function):
            return Interest.VALUE
        key = (value.key, *(holder.key for holder in holders))
        if key not in self._known:
            self._looks += 1
            if depth > _MAX_DEPTH or self._looks > _MAX_LOOKS:
                return Interest.VALUE
            self._known[key] = Interest.VALUE  # For recursion.
            self._known[key] = _highest(self._leads(value, holders, depth + 1))
        return self._known[key]

    def _leads(
        self, function: Function, holders: tuple[Instance | Class, ...], depth: int
    ) -> Iterator[Interest]:
        w = self._w
        if (
            function.is_nested
        ):  # Most likely a decorator's wrapper: it leads where the functions in its closure do.
            enclosed = (each for each in function.scope.slots.values() if isinstance(each, Function))
            yield from (
                self.of(each, holders, depth) for each in enclosed if function.scope is not function.module
            )
        names = function.qualified_name
        glances = (
            w.files.glance(function.definition.path, names[:length]) for length in range(len(names), 0, -1)
        )
        glance = next(filter(None, glances), None)
        if glance is None or glance.triggers - w.host.idle_triggers:
            yield Interest.SITE if glance else Interest.DEVICE
            return
        if not glance.names.isdisjoint(w.catalog.names("acts_in_function")):
            yield Interest.DEVICE
        scopes: list[Instance | Class | Module] = [function.module, *holders]
        if function.owner and not holders:
            scopes.append(function.owner)
        for scope in scopes:  # The list grows, by the objects whose attributes the text may use.
            bound = () if isinstance(scope, Module) else (scope,)
            for value in _named(
                scope, glance.names, load=depth <= _LOADING_DEPTH and not w.mode.in_uncalled_function
            ):
                if isinstance(value, (Instance, Class, Module)) and value not in scopes and len(scopes) < 12:
                    scopes.append(value)
                if value is not function:
                    yield self.of(value, bound if isinstance(value, Function) else (), depth)


def _members(cls: Class, names: Iterable[str]) -> Iterator[Value]:
    return (ancestor.slots[name] for ancestor in cls.ancestors for name in names if name in ancestor.slots)


def _named(scope: Instance | Class | Module, names: frozenset[str], load: bool) -> Iterator[Value]:
    cells = (
        (scope, *scope.cls.ancestors)
        if isinstance(scope, Instance)
        else scope.ancestors
        if isinstance(scope, Class)
        else (scope,)
    )
    for cell in cells:
        for name in sorted(cell.slots.keys() & names, key=str):
            value = cell.slots[name]
            yield from _options(value.load() if isinstance(value, Lazy) and load else value)
