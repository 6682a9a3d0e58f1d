"""Options that are declared by a signature or a dataclass: fire, typer, tyro and `HfArgumentParser`.

Read in fire 0.7.1 (core.py, parser.py), typer 0.29.5 (main.py), tyro 1.0.17 (_cli.py) and transformers'
hf_argparser.py.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from devlint.rule_api import Value, model

if TYPE_CHECKING:
    from devlint.rule_api import LibraryCall

_ANNOTATION = (
    r"(?:Annotated\[)?(?:Optional\[)?(?:None\|)?"
    r"(?:(int|float|str|bool)|[Ll]ist\[(int|float|str)\])(?:\|None)?\]?(?:\]?$|,)"
)
_COMMANDS, _CALLBACK = "typer commands", "typer callback"
_MAX_NESTING = 4
_HF_PARSERS = ("transformers.HfArgumentParser()", "transformers.hf_argparser.HfArgumentParser()")


def _types(annotation: str) -> tuple[str | None, str | None]:
    """The built-in type that an annotation names, and that of its items."""
    found = re.match(_ANNOTATION, re.sub(r"\w+\.|[\"']", "", annotation))
    return (found[1] or "list", found[2]) if found else (None, None)


def typed_option(call: LibraryCall, name: str, annotation: str, default: Value | None) -> Value:
    """A default is not converted, so one of another type leaves the type open."""
    (kind, item), given = _types(annotation), call.type_of(default)
    if not annotation and given in ("int", "float", "str", "bool"):
        kind = given
    if given not in (kind, "NoneType", None):
        kind = item = None
    may_be_none = default is not None and given in ("NoneType", None)
    flags = _flags(name) if kind else ()
    return call.new.option(name, default, type=kind, item_type=item, may_be_none=may_be_none, flags=flags)


def _flags(name: str) -> tuple[str, ...]:
    return (f"--{name}", f"--{name.replace('_', '-')}")


def _unless_positional(call: LibraryCall, options: dict[str, Value]) -> dict[str, Value]:
    """These libraries take short flags, and some take arguments by position, which are not followed."""
    line = call.new.command_line()
    if line is None:
        return options
    is_short = any(flag[1] != "-" for flag in line.flags)
    if not is_short and (not line.words or line.words[0].startswith("-")):
        return options
    return {
        name: option if line.after(_flags(name)) or call.is_project_code(option) else call.new.unknown()
        for name, option in options.items()
    }


def _options(call: LibraryCall, owner: Value, prefix: str = "") -> dict[str, Value]:
    """The fields of a nested dataclass are options too."""
    found = {}
    for name, annotation, default in call.declared_by(owner):
        if default is None or not call.is_project_code(default):
            found[name] = typed_option(call, prefix + name, annotation, default)
            continue
        found[name] = default
        if prefix.count(".") < _MAX_NESTING and not (call.is_class(default) or call.signature(default)):
            for field, option in _options(call, default, f"{prefix}{name}.").items():
                call.do.set_attribute(default, field, option)
    return found


@model("fire.Fire", "fire.core.Fire", only_values=True)
def fire(call: LibraryCall) -> None:
    def run(component: Value) -> Value:
        # Fire reads each argument as a literal, whatever the type of its default.
        options = {
            name: call.new.option(
                name, default, type=_types(annotation)[0] if default is None else None, flags=_flags(name)
            )
            for name, annotation, default in call.declared_by(component)
        }
        return call.call(
            component, keywords={} if call.get(1, "command") else _unless_positional(call, options)
        )

    if component := call.get(0, "component"):
        commands = call.entries(component)
        call.do.each(call.new.one_of("command", commands.values()) if commands else component, run)


def _typer_options(call: LibraryCall, function: Value) -> dict[str, Value]:
    found = {}
    for name, annotation, default in call.declared_by(function):
        info = call.built_with(default, "typer.Option") or call.built_with(default, "typer.Argument")
        keywords = info.keywords if info else {}
        if any(word in keywords or f"{word}=" in annotation for word in ("callback", "parser", "click_type")):
            found[name] = call.new.unknown()
        else:
            given = info.get(0, "default") if info else default
            is_known = call.is_constant(given) and call.constant(given) is not ...
            option = typed_option(
                call, name, annotation or ("" if is_known else "?"), given if is_known else None
            )
            is_renamed = info is not None and any(
                str(call.constant(each))[:1] == "-" for each in info.positional
            )
            found[name] = call.new.unknown() if is_renamed and call.new.command_line() else option
    return _unless_positional(call, found)


@model("typer.run", only_values=True)
def typer_run(call: LibraryCall) -> None:
    if function := call.get(0, "function"):
        call.call(function, keywords=_typer_options(call, function))


@model("typer.Typer().command", "typer.Typer().callback", only_values=True)
def typer_decorator(call: LibraryCall) -> Value:
    return call.make("typer.decorator()")


@model("typer.decorator()", only_values=True)
def typer_register(call: LibraryCall) -> None:
    made, function = call.built_with(call.receiver), call.get(0)
    if made and function and (signature := call.signature(function)):
        table = _COMMANDS if made.method == "command" else _CALLBACK
        call.store(table, signature.name, function, made.receiver)
        for name, option in _typer_options(call, function).items():
            call.do.supply(function, name, option)


@model("typer.Typer()", only_values=True)
def typer_app(call: LibraryCall) -> None:
    for callback in call.stored(_CALLBACK, call.receiver).values():
        call.call(callback)
    if commands := call.stored(_COMMANDS, call.receiver):
        call.do.each(call.new.one_of("command", commands.values()), call.call)


@model("tyro.cli", only_values=True)
def tyro_cli(call: LibraryCall) -> Value | None:
    target = call.get(0, "f")
    if target is None or not call.is_project_code(target):
        return None
    options = _unless_positional(call, _options(call, call.get(None, "default") or target))
    if call.get(None, "args"):
        options = {name: call.new.unknown() for name in options}
    result = call.call(target, keywords=options)
    return None if call.get(None, "return_unknown_args") else result


@model(
    *(
        f"{parser}.parse_{source}"
        for parser in (*_HF_PARSERS, "trl.TrlParser()")
        for source in ("args_into_dataclasses", "args_and_config", "json_file", "yaml_file", "dict")
    ),
    only_values=True,
)
def hf_dataclasses(call: LibraryCall) -> Value | None:
    built = call.built_with(call.receiver)
    given = built and built.get(0, "dataclass_types")
    if not given:
        return None
    uses_defaults = call.method.startswith("parse_args") and not call.get(0, "args")

    def build(cls: Value) -> Value:
        options = _options(call, cls)
        return call.call(
            cls, keywords=options if uses_defaults else {name: call.new.unknown() for name in options}
        )

    made = [build(cls) for cls in call.items(given) or (given,)]
    if call.constant(call.get(1, "return_remaining_strings")) and call.method.startswith("parse_args"):
        made.append(call.new.unknown("list"))
    return call.new.sequence(made, kind="tuple")
