"""argparse, and the parsers that copy its methods."""

from typing import TYPE_CHECKING

from devlint.flow.computing import constant, key_of, lift, sequence, type_of, with_default
from devlint.flow.containers import any_of
from devlint.flow.objects import Instance
from devlint.flow.spawnability import PICKLES
from devlint.flow.tables import native
from devlint.model.values import MISSING, NONE, Arguments, Cell, Const, Unknown, Value

if TYPE_CHECKING:
    from devlint.flow.walker import Walker

_TYPES = {"builtins.int": int, "builtins.float": float, "builtins.str": str}
_FLAGS = {"store_true": False, "store_false": True}


@native(
    *(
        f"*.{name}"
        for name in ("add_argument_group", "add_mutually_exclusive_group", "add_subparsers", "add_parser")
    )
)
def _part_of_parser(w: "Walker", call: Arguments) -> Value | None:
    return call.receiver


@native("*.add_argument")
def _add_argument(w: "Walker", call: Arguments) -> Value | None:
    flags = [flag for value in call.positional if isinstance(flag := constant(w, value), str)]
    if not flags or not isinstance(call.receiver, Cell):
        return None
    spelled = next((flag for flag in flags if flag.startswith("--")), flags[0])
    name = constant(w, call.keywords.get("dest")) or spelled.lstrip("-").replace("-", "_")
    option = _option(
        w,
        call,
        name,
        is_required=not spelled.startswith("-") or bool(constant(w, call.keywords.get("required"))),
    )
    if ("option", name) in call.receiver.slots:  # Subcommands and paired flags may disagree about it.
        option = w.unknown(key=option.key)
    w.store.set(call.receiver, ("option", name), option)
    return w.unknown()


def _option(w: "Walker", call: Arguments, name: str, is_required: bool) -> Unknown:
    given = call.keywords
    action, count = constant(w, given.get("action")), constant(w, given.get("nargs"))
    default = given.get("default", Const(_FLAGS.get(action or "")))
    option = w.unknown(key=hash(("option", name, key_of(default))))
    converter = _TYPES.get(getattr(given["type"], "name", None) or "") if "type" in given else str
    if action in _FLAGS:
        option.type, option.optional = "bool", False
        return with_default(w, option, default)
    if call.more_keywords or ("action" in given and action not in ("store", "append")):
        return option
    kind = converter.__name__ if converter else None
    if action == "append" or count in ("+", "*") or isinstance(count, int):
        option.element, kind = w.unknown(kind), "list"
    if type_of(default) == "str":
        if converter is None:
            return option
        default = lift(w, "default", converter, [default], call.site)
    is_required &= count not in ("?", "*")
    option.optional = not is_required and type_of(default) in ("NoneType", None)
    option.optional |= isinstance(call.receiver, Instance)  # A subclass may take values from a file too.
    option.type = kind if is_required or type_of(default) in (kind, "NoneType") else None
    return option if is_required else with_default(w, option, default)


@native("*.set_defaults")
def _set_defaults(w: "Walker", call: Arguments) -> Value:
    if isinstance(parser := call.receiver, Cell):
        for name, value in call.keywords.items():
            before = parser.slots.get(("option", name))
            option = w.unknown(key=hash(("option", name, key_of(value))))
            option.type = (
                before.type if isinstance(before, Unknown) and before.type == type_of(value) else None
            )
            if constant(w, value) is not None or isinstance(value, Const):
                w.store.set(parser, ("option", name), with_default(w, option, value))
            else:  # A subcommand's function.
                earlier = w.store.options(parser.slots.get(("option", name), MISSING))
                choices = (*(each for _, each in earlier if each is not MISSING), value)
                w.store.set(parser, ("option", name), any_of(w, choices, hash(("command", name))))
        for slot, option_ in list(parser.slots.items()) if call.more_keywords else ():
            if isinstance(slot, tuple) and slot[0] == "option" and isinstance(option_, Unknown):
                w.store.set(parser, slot, w.unknown(key=option_.key))
    return NONE


@native("*.parse_args", "*.parse_known_args")
def _parse(w: "Walker", call: Arguments) -> Value | None:
    parser = call.receiver
    if not isinstance(parser, Cell):
        return None
    namespace = w.unknown("object", hash("options"))
    namespace.slots[PICKLES] = NONE
    namespace.made_by = parser.made_by if isinstance(parser, Unknown) else None
    overridden = bool(constant(w, call.get(0, "args")))
    for slot in parser.slots:
        if (
            isinstance(slot, tuple)
            and slot[0] == "option"
            and (option := w.store.present(parser, slot)) is not MISSING
        ):
            namespace.slots[slot[1]] = w.unknown(type_of(option)) if overridden else option
    is_pair = call.method == "parse_known_args"
    return sequence(w, "tuple", (namespace, w.unknown("list"))) if is_pair else namespace


@native("re.match", "re.fullmatch", "re.search")
def _check_by_pattern(w: "Walker", call: Arguments) -> None:
    """Patterns are never run, so what follows cannot count on an option's default having passed."""
    text = call.get(1, "string")
    if isinstance(text, Unknown) and text.example and len(text.example.when) == 1:
        other = (text.example.when[0].negated(),)
        if w.store.path.possible(other):
            w.store.path.assume(other)


@native("argparse.ArgumentParser().error", "argparse.ArgumentParser().exit")
def _error(w: "Walker", call: Arguments) -> Value:
    raise w.throw("SystemExit")
