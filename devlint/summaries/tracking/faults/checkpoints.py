"""Describe each state dict that is saved or loaded. The pipeline compares those of the whole project."""

import re
from collections.abc import Iterator

from devlint.model.entries import LaunchStep, Transfer, mark
from devlint.model.shell import site_of
from devlint.model.sites import Site
from devlint.model.training import KeysMismatched
from devlint.summaries.core import guards
from devlint.summaries.core.values import (
    Const,
    Derived,
    Either,
    Entries,
    Guard,
    Instance,
    Unknown,
    Value,
    constant,
    name_of,
    options_of,
    wholes,
)
from devlint.summaries.reports import position
from devlint.summaries.tracking import builtins, conditions, effects, objects, wrapping
from devlint.summaries.tracking.faults.attributes import is_real
from devlint.summaries.tracking.objects import Act, Finding, LibraryModel, Loaded, StateDict, Wrapped
from devlint.summaries.tracking.tracker import Tracker

_ANY = "\0"
"""In a file's name: a part that is not known."""
_FIELD = re.compile(r"\{[^{}]*\}|%[-\d.]*[a-z]")


def changed(t: Tracker) -> set[Value]:
    """Includes each state dict whose keys may have been edited."""
    return {each.subject for each in (*t.acts["edit"], *t.acts["escape"])}


def transfers(t: Tracker) -> Iterator[tuple[Transfer, Act]]:
    edited = changed(t)
    for act in t.acts["save"]:
        for keys, guard, value in _contents(act.subject, (), act.at.path):
            if type(value) is StateDict:
                path = guards.both(guard, value.at.path)
                model = Unknown() if value in edited else value.model
                yield from ((each, act) for each in _transfer(t, act, act.other, keys, model, path, False))
            elif not keys:
                yield from (
                    (each, act) for each in _transfer(t, act, act.other, keys, Unknown(), guard, False)
                )
    for act in t.acts["restore"]:
        for guard, state in options_of(act.other or Unknown()):
            *parts, whole = wholes(state)
            keys = tuple([constant(each.parts[-1]) for each in reversed(parts) if type(each) is Derived])
            if type(whole) is Loaded and whole not in edited and None not in keys and not act.at.is_muted:
                path = guards.both(act.at.path, guard)
                yield from (
                    (each, act) for each in _transfer(t, act, whole.file, keys, act.subject, path, True)
                )


def find(t: Tracker, mismatches: tuple[tuple[Transfer, Transfer], ...]) -> Iterator[Finding]:
    saves = {load.bare: (load, save) for load, save in mismatches}
    for transfer, act in transfers(t) if saves else ():
        load, save = saves.get(transfer.bare, (None, None))
        if load and save and save.at:
            yield _finding(act, site_of(save.at), save.prefixes[0], load.prefixes[0])
    yield from _in_memory(t)


def _finding(act: Act, saved_at: Site, saved: str, expected: str) -> Finding:
    event = KeysMismatched(
        site=act.at.site,
        trace=act.at.trace,
        saved_at=saved_at,
        saved=saved,
        expected=expected,
        state=act.written,
        is_strict=act.name != effects.LENIENT,
    )
    return Finding(event, f"{position(saved_at)} {saved} loaded as {expected}")


def _in_memory(t: Tracker) -> Iterator[Finding]:
    """A state dict that goes straight from one model to another."""
    edited = changed(t)
    for act in t.acts["restore"]:
        for guard, state in options_of(act.other or Unknown()):
            path = guards.both(act.at.path, guard)
            if type(state) is not StateDict or state in edited or act.at.is_muted or path is None:
                continue
            path = guards.both(path, state.at.path)
            saved, expected = (
                [] if path is None else _prefixes(t, each, path, act.at)
                for each in (state.model, act.subject)
            )
            unfit = [(one, other) for one in saved for other in expected if one != other]
            if unfit and None not in (*saved, *expected) and min(len(saved), len(expected)) == 1:
                yield _finding(act, state.at.site, unfit[0][0] or "", unfit[0][1] or "")


def _contents(
    value: Value, keys: tuple[object, ...], path: Guard
) -> Iterator[tuple[tuple[object, ...], Guard, Value]]:
    for guard, each in options_of(value):
        joined = guards.both(path, guard)
        if joined is not None and type(each) is Entries:
            for key, inner in each.known.items():
                yield from _contents(inner, (*keys, key), joined)
        elif joined is not None:
            yield keys, joined, each


def _prefixes(
    t: Tracker, model: Value, path: Guard, at: objects.Moment, *, is_inside: bool = False
) -> list[str | None]:
    """Those that the keys can have on a path. None stands for one that is not known."""
    found: list[str | None] = []
    for guard, each in options_of(model):
        joined = guards.both(path, guard)
        joined = guards.both(joined, each.at.path) if joined is not None and type(each) is Wrapped else joined
        if joined is None or conditions.is_contradictory(joined):
            continue
        around = [one for bare in objects.bare(each) for one in t.wrappers.get(bare, ())]
        if any(_is_asked_of_file(one.at.path) for one in around):
            return [None]
        missed = (
            []
            if is_inside
            else [one.at.path for one in around if conditions.is_contradictory((*joined, *one.at.path))]
        )
        if type(each) is Wrapped and conditions.is_possible(t, joined, each, at):
            own = f"{each.fact.holds_in}." * is_real(t, each)
            inside = _prefixes(t, each.inner, joined, at, is_inside=True)
            found += [None if inner is None else own + inner for inner in inside]
        elif not wrapping.is_surely_bare(t, each) or (
            missed and not conditions.is_possible(t, joined, each, at)
        ):
            found.append(None)
        elif (
            not missed
            or type(model) is not Either
            or not all(conditions.needs_only_gpu(t, guards.without(one, joined)) for one in missed)
        ):
            found.append("")
    return list(dict.fromkeys(found))


def _is_asked_of_file(path: Guard) -> bool:
    """A checkpoint that says whether to wrap the model has the keys that fit."""
    return any(type(each) is Loaded for subject in guards.subjects(path) for each in guards.leaves(subject))


def _transfer(
    t: Tracker,
    act: Act,
    file: Value | None,
    keys: tuple[object, ...],
    model: Value,
    path: Guard | None,
    is_load: bool,
) -> Iterator[Transfer]:
    prefixes = [] if path is None else _prefixes(t, model, path, act.at)
    bare = objects.bare(model)
    kinds = {each.cls.full_name if type(each) is Instance else _kind_of(each) for each in bare}
    site = act.at.site
    is_shown = not is_load and None not in prefixes  # A position is slow to work out.
    for name in dict.fromkeys(_texts(file or Unknown())) if prefixes else ():
        folder, _, last = name.rpartition("/")
        words = [*map(name_of, guards.leaves(file or Unknown())), name]
        yield Transfer(
            is_load,
            f"{act.at.scope.prefix} {getattr(site.piece, 'start', 0)} {site.index}",
            LaunchStep(str(site.path), site.piece.label, site.location, "", "") if is_shown else None,
            mark(last) if re.search(r"[A-Za-z]", last.rpartition(".")[0] or last.partition(".")[0]) else "",
            "" if _ANY in folder or _ANY in last[:1] else mark(f"/{folder.removeprefix('.').strip('/')}"),
            mark(repr(keys)) if keys else "",
            mark(min(kinds)) if len(kinds) == 1 else "",
            () if None in prefixes else tuple([each for each in prefixes if each is not None]),
            any(t.program.catalog.has_word("pretrained", each) for each in words),
        )


def _kind_of(model: Value) -> str:
    return model.kind if type(model) is LibraryModel and isinstance(model.kind, str) else ""


def _texts(file: Value) -> list[str]:
    return [re.sub(f"{_ANY}+", _ANY, _text(each)) for each in objects.alternatives(file)]


def _text(value: Value) -> str:
    if type(value) is Const:
        return value.value if type(value.value) is str else _ANY
    if type(value) is Unknown and value.default:
        return _text(value.default)
    if type(value) is Derived and value.operator in (builtins.PATH, "/"):
        return "/".join(map(_text, value.parts))
    if type(value) is Derived and value.operator in ("+", "str"):
        return "".join(map(_text, value.parts))
    if type(value) is Derived and value.operator == "%":
        return _FIELD.sub(_ANY, _text(value.parts[0]))
    return _ANY
