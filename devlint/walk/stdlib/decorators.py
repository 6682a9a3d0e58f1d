"""The standard library's wrappers around functions."""

from typing import TYPE_CHECKING

from devlint.model.values import Arguments, Value
from devlint.walk.core.objects import Function, Generator, Partial
from devlint.walk.core.tables import Table
from devlint.walk.python import calls
from devlint.walk.python.definitions import variant

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

native = Table()
_CHANGES: dict[str, dict[str, object]] = {
    "builtins.staticmethod": {"binding": "static"},
    "builtins.classmethod": {"binding": "class"},
    "builtins.property": {"binding": "property"},
    "functools.cached_property": {"binding": "property", "is_cached": True},
    "functools.cache": {"is_cached": True},
    "functools.lru_cache": {"is_cached": True},
    "functools.lru_cache()": {"is_cached": True},
    "functools.wraps()": {"is_wrapper": True},
    "contextlib.contextmanager": {},
    "contextlib.asynccontextmanager": {},
    "abc.abstractmethod": {},
}


@native(*_CHANGES)
def _wrap(w: "Walker", call: Arguments) -> Value | None:
    function = call.get(0)
    return variant(function, **_CHANGES[call.name]) if isinstance(function, Function) else None


@native(
    "builtins.property.setter",
    "dataclasses.dataclass",
    "dataclasses.dataclass()",
    "asyncio.run",
    "contextlib.closing",
    "contextlib.nullcontext",
    "contextlib.ExitStack().enter_context",
    "shutil.which",
)
def _unchanged(w: "Walker", call: Arguments) -> Value | None:
    return call.get(0)


@native("typing.cast")
def _cast(w: "Walker", call: Arguments) -> Value | None:
    return call.get(1)


@native("functools.partial")
def _partial(w: "Walker", call: Arguments) -> Value | None:
    if not call.positional or call.more_positional:
        return None
    return Partial(call.positional[0], tuple(call.positional[1:]), call.keywords, call.more_keywords)


@native("dataclasses.field")
def _field(w: "Walker", call: Arguments) -> Value | None:
    if factory := call.keywords.get("default_factory"):
        made = calls.call(w, factory, Arguments(call.site))
        return None if isinstance(made, Generator) else made
    return call.keywords.get("default")
