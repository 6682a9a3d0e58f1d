"""Follow float64 arrays and tensors to the device that they are put on."""

from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.values import (
    Arguments,
    Const,
    Derived,
    Either,
    Entries,
    Items,
    Library,
    Value,
    constant,
    is_plain,
    options_of,
)
from devlint.summaries.machines import notes
from devlint.summaries.machines.notes import Note
from devlint.summaries.tensors import moves

_FLOAT64 = Derived("float64", ())
_ARITHMETIC = ("+", "-", "*", "/", "**", "Power")
_DEVICE = "<device>"
"""An attribute of what a move has given."""


def is_float64(f: Frame, value: Value) -> bool:
    """A value or a data type. A slice of such a value is one too, and so is arithmetic on it."""
    if type(value) is Library:
        return f.catalog.looks_like("float64_type", value.name)
    if type(value) is Const:
        return value.value == "float64"
    if type(value) is Derived and value.operator in _ARITHMETIC:
        return any(type(each) is Derived and is_float64(f, each) for each in value.parts)
    if type(value) is Derived and (value.operator == "item" or value.name == "T"):
        return is_float64(f, value.parts[0])
    return value == _FLOAT64


def may_be_float64(f: Frame, value: Value) -> bool:
    """It, or something that it holds."""
    for _, each in options_of(value):
        inner = each.values if isinstance(each, (Items, Entries)) else ()
        if is_float64(f, each) or any(may_be_float64(f, one) for one in inner):
            return True
    return False


def _data_type(f: Frame, given: Arguments) -> Value | None:
    named = (each for each in given.positional if type(each) is Library or _spells_type(each))
    return given.keywords.get("dtype") or next(named, None)


def _spells_type(value: Value) -> bool:
    return str(constant(value)).startswith(("float", "int", "uint"))


def _note(f: Frame, site: Site, device: Value | None, held: Value | None) -> None:
    if device and held and (is_float64(f, held) or held.is_symbolic or type(held) is Either):
        notes.add(f, Note.FLOAT64, site, device, held)


def call(f: Frame, name: str, given: Arguments, device: Value | None) -> Value | None:
    data_type = _data_type(f, given)
    kept = given.get(0, "data") if f.catalog.looks_like("keeps_data_type", name) else None
    if given.double_star or (kept and len(given.positional) > 1 and not data_type):
        return None
    _note(f, given.site, device, data_type or kept)
    if device:
        return None
    if data_type:
        is_maker = f.catalog.looks_like("host_data", name) or f.catalog.operation(name)
        return _FLOAT64 if is_maker and is_float64(f, data_type) else None
    if f.catalog.looks_like("gives_float64", name):
        is_number = ".random." in name and not given.values  # That is a plain float.
        return None if is_number else _FLOAT64
    return kept if kept and (is_float64(f, kept) or (kept.is_symbolic and not is_plain(kept))) else None


def method(
    f: Frame, receiver: Value, name: str, given: Arguments, written: Site | None, device: Value | None
) -> Value | None:
    data_type = _data_type(f, given) if name == "astype" or moves.is_move(f.program, name) else None
    if device and device is not data_type:
        _note(f, given.site, device, data_type or (None if given.get(1) else receiver))
        if moved := moves.method(f, receiver, name, given, written):
            f.state[moved, _DEVICE] = device
        return moved
    if f.catalog.looks_like("gives_float64", f".{name}") or (data_type and is_float64(f, data_type)):
        _note(f, given.site, f.state.get((receiver, _DEVICE)), data_type or _FLOAT64)
        return None if (receiver, _DEVICE) in f.state else _FLOAT64
    return (
        receiver if f.catalog.looks_like("keeps_data_type", f".{name}") and is_float64(f, receiver) else None
    )
