"""Scripts that a library runs for their globals. A model named `global:NAME` acts for that library."""

from functools import partial
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.values import Arguments
from devlint.walk.core.objects import Frame, Module
from devlint.walk.external.library_call import LibraryCall

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker

_PREFIX = "global:"


def read(w: "Walker", module: Module) -> None:
    """Each model runs once, at the statement for the first of its names that the module has."""
    done = set()
    for name, model in w.host.models.by_name.items():
        setting = name.removeprefix(_PREFIX)
        if setting == name:
            continue
        w.files.note_global(setting)
        if setting not in module.slots or model in done or module.path is None:
            continue
        summary = w.files.summary(module.path)
        sites = [each for each in summary.body if _binds(each, setting)] if summary else []
        if sites:
            done.add(model)
            reader = Frame(module, module, w.frame, None, "")
            reader.is_entry = True
            call = LibraryCall(w, Arguments(sites[-1], receiver=module, name=name), w.unknown())
            with w.in_frame(reader):
                w.survive(partial(model, call))


def _binds(statement: nodes.Statement, name: str) -> bool:
    if isinstance(statement, nodes.Assign):
        return any(isinstance(each, nodes.Name) and each.name == name for each in statement.targets)
    return isinstance(statement, nodes.FunctionDef) and statement.name == name
