"""Reading and binding variables."""

import builtins
from typing import TYPE_CHECKING

from devlint.model.values import MISSING, Choice, Unknown, Value
from devlint.walk.core.computing import refined
from devlint.walk.core.objects import Lazy, Module, Scope
from devlint.walk.python import attributes, lazy_imports

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


_BUILTINS = frozenset(vars(builtins))


def read(w: "Walker", name: str) -> Value:
    frame = w.frame
    scope: Scope | None = frame.module if name in frame.global_names else frame.scope
    while scope is not None:
        value = scope.slots.get(name, MISSING)
        if type(value) is Choice:
            value = w.store.present(scope, name)
        if w.store.watch is not None:
            w.store.note_read(scope, name)
        if value is not MISSING:
            if w.process.started_by and isinstance(scope, Module):
                w.hooks.read_global(w, scope, name, value)
            if type(value) is Unknown:
                return refined(w, value)
            return value.load() if type(value) is Lazy else value
        scope = scope.parent
    return _unbound(w, name)


def _unbound(w: "Walker", name: str) -> Value:
    builtin = f"builtins.{name}"
    if builtin not in w.language.natives:
        if name not in _BUILTINS and (found := lazy_imports.from_lazy_stars(w, w.frame.module, name)):
            return found
        for library in reversed(w.frame.module.star_libraries):
            member = attributes.library_member(w, library, name)
            if member.name and (member.name in w.language.natives or w.hooks.describes(w, member.name)):
                return member
    if builtin in w.language.natives or name in ("object", "bytes", "type", "open"):
        return w.library(builtin)
    module = w.frame.module
    if w.frame.is_import and not (name in _BUILTINS or module.star_libraries or module.has_lazy_stars):
        module.reads_unbound = True
    return w.unknown(key=hash((module.name, name)))


def bind(w: "Walker", name: str, value: Value) -> None:
    frame = w.frame
    scope = frame.scope
    if name in frame.global_names:
        scope = frame.module
    elif name in frame.nonlocal_names:
        outer = scope.parent
        while outer is not None and name not in outer.slots:
            outer = outer.parent
        scope = outer or scope
    if scope is frame.module:
        w.hooks.write_global(w, frame.module, name)
        for earlier in frame.module.rebound if name in scope.slots else ():
            earlier.setdefault(name, scope.slots[name])
    w.store.set(scope, name, value)
