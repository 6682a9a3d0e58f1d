"""What an entry point may do, from the effect index alone. It tells which are worth a walk."""

from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from devlint.facts.catalog import Catalog
from devlint.flow.core.host import Files, Host, Models
from devlint.flow.index.closure import Reach
from devlint.flow.index.effects import (
    CHOOSES_START_METHOD,
    EDITS_IMPORTS,
    MODELLED,
    REFLECTS,
    Vocabulary,
)
from devlint.flow.index.indexes import Indexes
from devlint.flow.index.texts import Part
from devlint.flow.python import scripts
from devlint.flow.stdlib.natives import EFFECTS
from devlint.model.entries import Entry, Prospect


def new_indexes(
    root: Path, files: Files, catalog: Catalog, models: Models, triggers: int, watched: Iterable[str]
) -> Indexes:
    """`watched` is the libraries that some trigger needs."""
    known = {**dict.fromkeys(models.acting_names, MODELLED), **EFFECTS}
    return Indexes(root, files, Vocabulary(catalog, known, models.acting_methods, triggers, watched))


def prospect(entry: Entry, host: Host) -> Prospect:
    """For `functions`, give one at a time. Call `host.indexes.note_dependencies` after the last."""
    path, vocabulary = Path(entry.path), host.indexes.vocabulary
    index = host.indexes.on(scripts.first_search_path(host, path, entry.is_run_from_its_folder))
    packages = scripts.packages_around(host, path)
    around = index.with_imported(sum(map(index.module, packages)))
    own = Reach(imports=index.module(path))
    if entry.kind in ("script", "package script"):
        own |= index.part(path, Part("under main guard"))
    file = host.indexes.shared.file(path)
    names = file.layout.definitions if entry.kind == "tests" else ()
    tests = [(name, *member) for name in names for member in [(), *zip(sorted(file.members(name)))]]
    for function in (*entry.functions, *tests):
        own |= index.global_name(path, function[0]) | (index.definition(path, function) or Reach())
    if entry.kind != "functions":  # The top level may make the objects whose methods the rest calls.
        made = index.part(path, Part("on import"))
        own |= Reach(classes=made.classes)
    own = index.with_methods(own)
    beyond = own.effects | index.on_import(index.with_imported(own.imports) & ~around)
    effects = beyond | index.on_import(around)
    active = vocabulary.sites(without=host.idle_triggers)
    package = None
    is_only_imported = entry.kind == "module" or not file.layout.under_main_guard.running
    if entry.kind in ("module", "script") and is_only_imported and not beyond & (active | EDITS_IMPORTS):
        for inner, outer in zip_longest(packages, packages[1:]):  # The innermost that adds a site.
            package, beside = inner, index.with_imported(index.module(outer)) if outer else 0
            if index.on_import(index.with_imported(index.module(inner)) & ~beside) & (active | EDITS_IMPORTS):
                break
    return Prospect(
        vocabulary.triggers_in((own.effects if entry.kind == "functions" else effects) & active),
        vocabulary.libraries_in(effects),
        vocabulary.starts_device(effects),
        bool(effects & CHOOSES_START_METHOD),
        bool(effects & EDITS_IMPORTS),
        bool(effects & REFLECTS),
        str(package) if package else None,
    )
