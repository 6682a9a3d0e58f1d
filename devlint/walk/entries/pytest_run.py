"""A pytest run: every file is imported, and then the tests run in one process, in the default order."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from devlint.ir import nodes
from devlint.model.values import Arguments
from devlint.walk.core.budget import FUNCTION, NO_VALUES, ONE_OF_MANY
from devlint.walk.core.objects import Function, Generator, Module
from devlint.walk.entries import uncalled
from devlint.walk.python import calls, loops, scripts

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


_FULL_STEPS = 5_000
"""After this many, a test is followed only for its effects."""
_STEPS_TO_PARSE = 20


def run(w: "Walker", files: tuple[str, ...]) -> None:
    modules: list[Module] = []

    def collect(path: Path) -> None:
        scripts.begin(w, path, as_script=False)
        modules.extend(filter(None, [scripts.import_file(w, path)]))

    for path in sorted(map(Path, files), key=lambda path: path.name != "conftest.py"):
        with w.on_budget(FUNCTION._replace(modules=20)):
            w.survive(partial(collect, path))
    spent = 0
    conftests = [module for module in modules if module.path and module.path.name == "conftest.py"]
    for module in modules:
        summary = w.files.summary(module.path) if module.path and module not in conftests else None
        for chain in _tests_in(summary.body) if summary else ():
            with w.on_budget(ONE_OF_MANY if spent < _FULL_STEPS else NO_VALUES), w.in_mode(uncalled.MODE):
                w.survive(partial(_run_test, w, module, chain, conftests))
                spent += w.budget.steps + _STEPS_TO_PARSE


def _tests_in(block: nodes.Block) -> Iterator[tuple[nodes.Definition, ...]]:
    for statement in block:
        if isinstance(statement, nodes.FunctionDef) and statement.name.startswith("test"):
            yield (statement,)
        elif isinstance(statement, nodes.ClassDef) and (statement.name.startswith("Test") or statement.bases):
            yield from ((statement, *test) for test in _tests_in(statement.body))


def _automatic_fixtures(module: Module) -> Iterator[str]:
    for function in (each for each in module.slots.values() if isinstance(each, Function)):
        applied = (each for each in function.definition.decorators if isinstance(each, nodes.Call))
        if any(argument.keyword == "autouse" for call in applied for argument in call.arguments):
            yield function.definition.name


def _run_test(
    w: "Walker", module: Module, chain: tuple[nodes.Definition, ...], conftests: list[Module]
) -> None:
    test = chain[-1]
    code = w.files.body_of(test) if isinstance(test, nodes.FunctionDef) else None
    automatic = [name for holder in (*conftests, module) for name in _automatic_fixtures(holder)]
    for name in (*automatic, *(parameter.name for parameter in (code.parameters if code else ()))):
        fixtures = (holder.slots.get(name) for holder in (module, *conftests))
        if fixture := next((each for each in fixtures if isinstance(each, Function)), None):
            value = calls.call(w, fixture, Arguments(test, more_positional=True))
            if isinstance(value, Generator):
                loops.iterate(w, value, test)
    uncalled.call(w, module, chain)
