"""A walker on a scratch project, for tests that look inside a walk."""

from devlint.facts.catalog import Catalog
from devlint.model.entries import Entry
from devlint.model.project import Project
from devlint.pipeline.pool.tasks import Tasks
from devlint.walk import entries
from tests.facts.shipped import LIBRARIES
from tests.scratch import write


def walk(folder, code, models, files=None, **entry):
    """Run `code` as main.py, with only these models, by name. Returns the events and the files looked at."""
    write(folder, {"main.py": code, **(files or {})})
    project = Project(folder, (folder / "main.py",))
    workspace, events = Tasks(project, {}, use_outline=True)._workspace, []
    catalog, models = Catalog(LIBRARIES, {}), entries.Models(models.items(), ())
    indexes = entries.new_indexes(folder, workspace, catalog, models, 0, ())
    host = entries.Host(project, workspace, catalog, models, indexes, events.append, events.clear)
    entries.walk(Entry("script", str(folder / "main.py"), **entry), host)
    return events, workspace.looked_at


def shown(folder, code, read=lambda call, value: call.constant(value), models=None, **options):
    """What `read` makes of each argument of each `probe.show(...)` that the code runs."""
    seen = []

    def show(call):
        seen.extend(read(call, value) for value in call.arguments.positional)

    walk(folder, f"import probe\n{code}\n", {"probe.show": show, **(models or {})}, **options)
    return seen
