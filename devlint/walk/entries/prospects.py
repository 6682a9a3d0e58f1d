"""What an entry point may do, from the effect index alone. It tells which are worth a walk."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from devlint.facts.catalog import Catalog
from devlint.index.closure import Reach
from devlint.index.effects import (
    CHOOSES_START_METHOD,
    EDITS_IMPORTS,
    JOINS,
    MAY_EDIT_IMPORTS,
    MODELLED,
    PLACES_DATA,
    REFLECTS,
    SERVES,
    TAKES_CARD,
    USES_CONTEXT,
    Effects,
    Vocabulary,
)
from devlint.index.graph import EffectIndex
from devlint.index.indexes import Indexes
from devlint.index.texts import Part
from devlint.model.entries import Entry, Prospect
from devlint.walk.core.demand import Demand
from devlint.walk.core.host import Files, Host, Models
from devlint.walk.python import scripts
from devlint.walk.stdlib.natives import EFFECTS


def new_indexes(
    root: Path, files: Files, catalog: Catalog, models: Models, triggers: int, watched: Iterable[str]
) -> Indexes:
    """`watched` is the libraries that some trigger needs."""
    known = {**dict.fromkeys(models.acting_names, MODELLED), **EFFECTS}
    return Indexes(root, files, Vocabulary(catalog, known, models.acting_methods, triggers, watched))


class _Reached(Struct):
    index: EffectIndex
    is_library: bool
    called: Effects
    """Of all that runs besides the imports."""
    effects: Effects
    modules: int
    """Those that it imports, and the packages around it do not."""


def prospect(entry: Entry, host: Host) -> Prospect:
    """For `functions`, give one at a time. Call `host.indexes.note_dependencies` after the last."""
    path, vocabulary = Path(entry.path), host.indexes.vocabulary
    reached = _reached(entry, host)
    index, is_library, effects = reached.index, reached.is_library, reached.effects
    active = vocabulary.sites(without=host.idle_triggers)
    found = Prospect(
        vocabulary.triggers_in((reached.called if entry.kind == "functions" else effects) & active),
        vocabulary.libraries_in(effects),
        bool(effects & vocabulary.device_starts),
        bool(effects & CHOOSES_START_METHOD),
        bool(effects & (EDITS_IMPORTS | MAY_EDIT_IMPORTS * (not is_library))),
        bool(effects & REFLECTS),
        holds_something=bool(effects & vocabulary.exclusive),
    )
    if not is_library:
        return found
    # What is judged in place gives the same finding whichever module imports it.
    ordered = vocabulary.sites(without=host.idle_triggers | host.local_triggers) | EDITS_IMPORTS
    if index.on_import(index.module(path)) & (active | EDITS_IMPORTS | SERVES):
        return found
    if through := index.having(ordered, reached.modules):
        return found._replace(through=tuple(map(str, through)))
    package = _package_with_site(index, scripts.packages_around(host, path), active)
    return found._replace(package=str(package or path))


def foreseen(entry: Entry, host: Host) -> Demand:
    """What a program is all but sure to ask about, and so had better follow than start over for."""
    if entry.kind not in ("script", "package script"):
        return Demand()
    vocabulary, effects = host.indexes.vocabulary, _reached(entry, host).effects
    triggers = set(vocabulary.triggers_in(effects))
    likely = TAKES_CARD * bool(effects & JOINS) | USES_CONTEXT * bool(effects & CHOOSES_START_METHOD)
    likely |= PLACES_DATA * bool(triggers & host.worker_triggers - host.process_triggers)
    if scripts.packages_around(host, Path(entry.path)):  # There the index sees the rest far too often.
        return Demand(likely=likely)
    if effects & vocabulary.milestones(*host.catalog.names("preallocates")):
        likely |= vocabulary.milestones(*host.catalog.names("allocates_on_demand"))
    # Starting a process asks which devices are held.
    wanted = vocabulary.device_starts if triggers & host.process_triggers else 0
    return Demand(wanted | likely & TAKES_CARD, likely=likely | effects & MODELLED)


def _reached(entry: Entry, host: Host) -> _Reached:
    path = Path(entry.path)
    packages = scripts.packages_around(host, path)
    has_guard = bool(host.indexes.shared.file(path).layout.under_main_guard.running)
    is_library = entry.kind == "module" or (entry.kind == "script" and bool(packages) and not has_guard)
    index = host.indexes.on(
        scripts.first_search_path(host, path, entry.is_run_from_its_folder and not is_library)
    )
    called = _called(entry, host, index)
    around = index.with_imported(sum(map(index.module, packages)))
    modules = index.with_imported(called.imports | index.module(path))
    if entry.kind != "functions" and (called.effects | index.on_import(index.module(path))) & SERVES:
        called = index.with_methods(called | index.decorated_in(modules))
        modules = index.with_imported(called.imports | modules)
    effects = called.effects | index.on_import(modules | around)
    return _Reached(index, is_library, called.effects, effects, modules & ~around)


def _called(entry: Entry, host: Host, index: EffectIndex) -> Reach:
    """All that runs besides the imports."""
    path = Path(entry.path)
    file = host.indexes.shared.file(path)
    called = (
        Reach() if entry.kind == "functions" else Reach(classes=index.part(path, Part("on import")).classes)
    )
    if entry.kind in ("script", "package script"):
        called |= index.part(path, Part("under main guard"))
    names = file.layout.definitions if entry.kind == "tests" else ()
    tests = [(name, *member) for name in names for member in [(), *zip(sorted(file.members(name)))]]
    for function in (*entry.functions, *tests):
        called |= index.global_name(path, function[0]) | (index.definition(path, function) or Reach())
    return index.with_methods(called)


def _package_with_site(index: EffectIndex, packages: list[Path], sites: Effects) -> Path | None:
    """The innermost whose import reaches a site that those around it do not, or else the outermost."""
    for inner, outer in pairwise(packages):
        beyond = index.with_imported(index.module(inner)) & ~index.with_imported(index.module(outer))
        if index.on_import(beyond) & (sites | EDITS_IMPORTS):
            return inner
    return packages[-1] if packages else None
