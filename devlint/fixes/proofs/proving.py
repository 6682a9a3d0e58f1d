"""Walk an entry point once more, to show that a hoist is safe."""

from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from devlint.fixes.proofs.hoists import HoistWitness
from devlint.fixes.proofs.witness import Verdict
from devlint.model.entries import Entry
from devlint.model.intents import Hoist, Intent
from devlint.walk.core.host import Host
from devlint.walk.entries import hooks
from devlint.walk.entries.start import LANGUAGE, prepare
from devlint.walk.python import scripts


def find_doubt(entry: Entry, host: Host, intent: Intent) -> str | None:
    """Why an edit is not shown to be safe. None if it is, or needs no walk."""
    if not isinstance(intent, Hoist):
        return None
    quiet = replace(host, judge=lambda event: None, installed=())  # Their imports are taken on trust.
    with closing(HoistWitness(quiet, LANGUAGE, hooks, intent)) as w:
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
        return "the way to this line could not be followed in full"
