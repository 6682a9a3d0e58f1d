"""argparse, and the parsers that copy its methods. Read in argparse.py of Python 3.11."""

from __future__ import annotations

from contextlib import suppress
from itertools import takewhile
from typing import TYPE_CHECKING

from devlint.rule_api import CommandLine, Value, intents, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_OPTIONS = "argparse options"
_GIVEN, _SPELLINGS = "argparse: given on the launch line", "argparse: names by flag"
_POSITIONAL, _SUBCOMMANDS = "argparse: positional", "argparse: subcommands"
_TYPES = {"builtins.int": int, "builtins.float": float, "builtins.str": str}
_FLAGS = {"store_true": False, "store_false": True}


@model(
    methods=("add_argument_group", "add_mutually_exclusive_group", "add_subparsers", "add_parser"),
    only_values=True,
)
def part_of_parser(call: LibraryCall) -> Value | None:
    if call.method == "add_subparsers" and call.new.command_line():
        call.store(_SUBCOMMANDS, "", call.result, call.receiver)
        call.store(_POSITIONAL, "", call.new.constant(False), call.receiver)
    return call.receiver


@model(methods=("add_argument",), only_values=True)
def add_argument(call: LibraryCall) -> None:
    flags = [flag for flag in map(call.constant, call.arguments.positional) if isinstance(flag, str)]
    if not flags:
        return
    spelled = next((flag for flag in flags if flag.startswith("--")), flags[0])
    dest = call.constant(call.get(None, "dest"))
    name = dest if dest and isinstance(dest, str) else spelled.lstrip("-").replace("-", "_")
    is_required = not spelled.startswith("-") or bool(call.constant(call.get(None, "required")))
    is_local_rank = not {"--local_rank", "--local-rank"}.isdisjoint(flags)  # Whatever its `dest` is.
    option = _option(call, "local_rank" if is_local_rank else name, is_required)
    if call.stored(_OPTIONS, call.receiver, name=name):  # Subcommands and paired flags may disagree about it.
        option = call.new.unknown(same_as=option)
    else:
        is_switch = str(call.constant(call.get(None, "action"))).startswith(("store_", "count"))
        call.new.declare(option, intents.DeclaredOption(call.site, name, tuple(flags), not is_switch))
    call.store(_OPTIONS, name, option, call.receiver)
    if line := call.new.command_line():
        _read_line(call, line, name, flags)


def _read_line(call: LibraryCall, line: CommandLine, name: str, flags: list[str]) -> None:
    given, new, parser = call.arguments.keywords, call.new, call.receiver
    action, count = call.constant(given.get("action")), call.constant(given.get("nargs"))
    words = line.after(flags)
    if not flags[0].startswith("-"):  # Only those that come before every flag are followed.
        earlier = call.stored(_POSITIONAL, parser)
        leading = list(takewhile(lambda word: not word.startswith("-"), line.words))
        is_plain = count is None and all(map(call.constant, earlier.values())) and not line.is_open
        call.store(_POSITIONAL, name, new.constant(is_plain), parser)
        words = leading[len(earlier) :][:1] if is_plain else []
    for flag in flags:
        call.store(_SPELLINGS, flag, new.constant(name), parser)
    if words is None:
        return
    converter = _TYPES.get(call.name_of(given["type"])) if "type" in given else str
    value = new.unknown()
    if action in _FLAGS:
        value = new.constant(not _FLAGS[action])
    elif (
        converter
        and words
        and (action == "store" or "action" not in given)
        and not call.arguments.more_keywords
    ):
        if count in ("+", "*") or isinstance(count, int):
            value = new.given(words[: count if isinstance(count, int) else None], "list", converter.__name__)
        elif "nargs" not in given or count == "?":
            value = new.given(words, converter.__name__)
    call.store(_GIVEN, name, new.unknown() if name in call.stored(_GIVEN, parser) else value, parser)


def _as_launched(call: LibraryCall, line: CommandLine, options: dict[str, Value]) -> dict[str, Value]:
    parser, arguments = call.receiver, call.get(0, "args")
    is_other = arguments is not None and call.type_of(arguments) != "NoneType"
    if is_other and len(call.items(arguments) or ()) != len(line.words):
        return {
            name: call.new.as_launched(name, option, None, is_sure=False) for name, option in options.items()
        }
    given, spellings = call.stored(_GIVEN, parser), call.stored(_SPELLINGS, parser)
    for flag in (each for each in line.flags if each not in spellings):  # Cut short, or joined to its value.
        for spelled, name in spellings.items():
            if spelled.startswith(flag) or (len(spelled) == 2 and flag[1] != "-" and spelled[1] in flag):
                given[call.constant(name)] = call.new.unknown()
    # Another parser may read a file too, and a subcommand's defaults stand only if it is the one chosen.
    is_sure = call.built_with(parser, "argparse.ArgumentParser") is not None and not line.is_open
    is_sure &= not call.stored(_SUBCOMMANDS, parser) and call.get(1, "namespace") is None
    return {
        name: call.new.as_launched(name, option, given.get(name), is_sure=is_sure)
        for name, option in options.items()
    }


def _option(call: LibraryCall, name: str, is_required: bool) -> Value:
    given, new = call.arguments.keywords, call.new
    action, count = str(call.constant(given.get("action"))), call.constant(given.get("nargs"))
    default = given.get("default") or new.constant(_FLAGS.get(action))
    if action in _FLAGS:
        return new.option(name, default, type="bool", may_be_none=False)
    converter = _TYPES.get(call.name_of(given["type"])) if "type" in given else str
    has_own_action = "action" in given and action not in ("store", "append")
    is_text = call.type_of(default) == "str"
    if call.arguments.more_keywords or has_own_action or (is_text and converter is None):
        return new.unknown(same_as=new.option(name, default))
    if is_text and converter:
        default = _converted(call, converter, default)
    is_list = action == "append" or count in ("+", "*") or isinstance(count, int)
    single = converter.__name__ if converter else None
    kind, default_kind = "list" if is_list else single, call.type_of(default)
    is_required &= count not in ("?", "*")
    is_subclass = call.is_project_code(call.receiver)  # It may take values from a file too.
    return new.option(
        name,
        None if is_required else default,
        type=kind if is_required or default_kind in (kind, "NoneType") else None,
        item_type=single if is_list else None,
        may_be_none=is_subclass or (not is_required and default_kind in ("NoneType", None)),
    )


def _converted(call: LibraryCall, converter: type, default: Value) -> Value:
    """argparse passes a default that is a string through the option's type."""
    if call.is_constant(default):
        with suppress(ValueError):
            return call.new.constant(converter(call.constant(default)))
    return call.new.unknown(same_as=default)


@model(methods=("set_defaults",), only_values=True)
def set_defaults(call: LibraryCall) -> None:
    parser, new = call.receiver, call.new
    before = call.stored(_OPTIONS, parser)
    for name, value in call.arguments.keywords.items():
        if call.is_constant(value):
            kind = call.type_of(value)
            option = new.option(name, value, type=kind if call.type_of(before.get(name)) == kind else None)
        else:  # A subcommand's function.
            option = new.one_of(name, filter(None, (before.get(name), value)))
        call.store(_OPTIONS, name, option, parser)
    for name, option in call.stored(_OPTIONS, parser).items() if call.arguments.more_keywords else ():
        if not any(map(call.is_project_code, list(call.cases(option)))):
            call.store(_OPTIONS, name, new.unknown(same_as=option), parser)


@model(methods=("parse_args", "parse_known_args"), only_values=True)
def parse(call: LibraryCall) -> Value:
    options = call.stored(_OPTIONS, call.receiver)
    if line := call.new.command_line():
        options = _as_launched(call, line, options)
    elif call.constant(call.get(0, "args")):  # The arguments are given, so no default is sure to be used.
        options = {name: call.new.unknown(call.type_of(option)) for name, option in options.items()}
    _complete_declarations(call, list(options.values()))
    if call.built_with(call.receiver, "argparse.ArgumentParser") and call.get(0, "args") is None:
        options = {name: call.new.without_launcher(option) for name, option in options.items()}
    namespace = call.new.namespace(options, made_like=call.receiver)
    return call.new.constant((namespace, call.new.unknown("list"))) if "known" in call.method else namespace


def _complete_declarations(call: LibraryCall, options: list[Value]) -> None:
    """Only argparse's own parser is known to take its values from the command line alone."""
    built = call.built_with(call.receiver, "argparse.ArgumentParser")
    declared = [(each, found) for each in options if (found := call.new.declaration_of(each))]
    others = tuple(found._replace(others=()) for _, found in declared)
    for option, found in declared if built else ():
        call.new.declare(option, found._replace(parser=built.site if built else None, others=others))


@model("argparse.ArgumentParser().error", "argparse.ArgumentParser().exit", only_values=True)
def error(call: LibraryCall) -> None:
    call.throw("SystemExit")
