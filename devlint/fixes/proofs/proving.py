"""Walk an entry point once more, to show that a fix is safe."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path

from devlint.fixes.proofs.hoists import HoistWitness
from devlint.fixes.proofs.spawns import SpawnWitness
from devlint.fixes.proofs.witness import Verdict, Witness
from devlint.model.entries import Entry
from devlint.model.intents import Hoist, Intent, UseSpawn
from devlint.model.sites import Site
from devlint.walk.core.host import Host
from devlint.walk.entries import hooks
from devlint.walk.entries.start import LANGUAGE, prepare
from devlint.walk.python import scripts

_NOT_REACHED = "the way to this line could not be followed in full"


def find_doubt(entry: Entry, host: Host, intent: Intent, site: Site) -> str | None:
    """Why an edit for the finding at `site` is not shown to be safe. None if it is, or needs no walk."""
    if not isinstance(intent, (Hoist, UseSpawn)):
        return None
    quiet = replace(host, judge=lambda event: None, installed=())  # Their imports are taken on trust.
    witness: Witness = (
        HoistWitness(quiet, LANGUAGE, hooks, intent)
        if isinstance(intent, Hoist)
        else SpawnWitness(quiet, LANGUAGE, hooks, site)
    )
    with closing(witness) as w:
        try:
            prepare(w, entry)
            if entry.kind in ("script", "package script"):
                scripts.run_script(w, Path(entry.path), entry.kind == "package script")
            elif entry.kind == "console script":
                scripts.run_console_script(w, Path(entry.path), entry.functions[0])
            else:
                scripts.import_file(w, Path(entry.path))
        except Verdict as verdict:
            return verdict.doubt
        finally:
            host.indexes.note_dependencies()
        return None if isinstance(w, SpawnWitness) and w.has_started else _NOT_REACHED
