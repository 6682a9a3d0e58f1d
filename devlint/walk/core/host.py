"""What a walk needs from outside: the project's files, what is known of libraries, and the rules."""

import fnmatch
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import Any, Protocol

from msgspec import Struct

from devlint.facts.catalog import Catalog
from devlint.index.indexes import Indexes
from devlint.index.texts import Texts
from devlint.ir import nodes
from devlint.ir.module import ModuleSummary
from devlint.model.configs import Config
from devlint.model.entries import LaunchFormat
from devlint.model.events import Event
from devlint.model.placements import Operand
from devlint.model.project import Project
from devlint.model.sites import Site
from devlint.model.values import Value


class Files(Texts, Protocol):
    """Every look-up goes through here, so that the cache knows what a result depends on."""

    def summary(self, path: Path) -> ModuleSummary | None:
        """None if the file cannot be read."""

    def body_of(self, function: nodes.FunctionDef) -> nodes.Code | None:
        """Its `code`, noted as read."""

    def is_file(self, path: Path) -> bool: ...

    def names_in(self, folder: Path) -> list[str]:
        """Sorted. Empty if it is missing or outside the project."""

    def text(self, path: Path) -> str | None:
        """A file that is not code. None if it is missing, too large or outside the project."""

    def launch_file(self, path: Path, format: LaunchFormat) -> str | None:
        """None if it has another format, or cannot be read."""

    def launch_format(self, path: Path) -> LaunchFormat: ...

    def config(self, path: Path, syntax: str) -> Config | None:
        """A text file, parsed. None also if it is broken, which the user is warned of."""

    def check_interrupt(self) -> None:
        """Raises KeyboardInterrupt once the user has asked to stop."""

    def note_unreadable(self, path: Path) -> None: ...

    def note_global(self, name: str, path: Path | None = None) -> None:
        """A module is asked for a name by code that is not its own, or the one at `path` for `ALL_NAMES`."""


Model = Callable[[Any], Value | None]
"""It is given a `LibraryCall`."""


class Models:
    """The Python models of libraries. Of two that claim one name or method, the later has it."""

    def __init__(
        self,
        names: Iterable[tuple[str, Model]],
        methods: Iterable[tuple[str, Model]],
        only_values: Container[Model] = (),
    ) -> None:
        """The models in `only_values` have no effect but the values that they make."""
        listed = list(names)
        self.by_name = {name: model for name, model in listed if "*" not in name}
        self.by_method = dict(methods)
        self.acting_names = [name for name, model in listed if model not in only_values]
        self.acting_methods = [name for name, model in self.by_method.items() if model not in only_values]
        self._patterns = [
            (name.partition("*")[0], name.replace("[", "[[]"), model) for name, model in listed if "*" in name
        ]
        self._for_name: dict[str, Model | None] = {}
        self._results: set[str] = set()
        self._described: dict[str, bool] = {}

    def for_name(self, name: str) -> Model | None:
        if name not in self._for_name:
            near = (each for each in self._patterns if name.startswith(each[0]))  # Compiling is slow.
            matching = (model for _, pattern, model in near if fnmatch.fnmatchcase(name, pattern))
            self._for_name[name] = self.by_name.get(name) or next(matching, None)
        return self._for_name[name]

    def describes_result(self, name: str, catalog: Catalog, natives: Iterable[str]) -> bool:
        """Whether enough is known about what a call returns to tell it from other unknowns."""
        if name not in self._described:
            known = self._results
            if not known:
                names = [*self.by_name, *natives]
                for library in catalog.libraries:
                    names += [each for call in library.calls for each in call.names]
                    names += [each for launcher in library.launchers for each in launcher.names]
                known.update(each[: each.index("()") + 2] for each in names if "()" in each)
            self._described[name] = name in known or any(
                fnmatch.fnmatchcase(name, each) for each in known if "*" in each
            )
        return self._described[name]


class Host(Struct, frozen=True):
    project: Project
    files: Files
    catalog: Catalog
    models: Models
    indexes: Indexes
    judge: Callable[[Event], None]
    start_over: Callable[[], None]
    """Forget the events so far: the walk is done again."""
    local_triggers: frozenset[int] = frozenset()
    """Those that are judged where they stand. If a long walk does not come there, another starts there."""
    idle_triggers: frozenset[int] = frozenset()
    """Those that need a library which the project does not import."""
    caller_may_set_start_method: bool = False
    """The entry point is no script, and some file of the project chooses a start method."""
    installed: tuple[tuple[str, Path], ...] = ()
    """The installed packages that are followed, each with the folder that holds it."""
    movable_names: frozenset[str] = frozenset()
    """The top-level names for which an edit of the search path could find another of the project's files."""
    sent: Callable[[Site], Operand | None] = lambda site: None
    """Where the tensor that a collective is given lives. The summaries know that."""
    worker_triggers: frozenset[int] = frozenset()
    """Those that only start workers, which leaves the process as it was."""
    judged: tuple[type[Event], ...] = (Event,)
    """The events that the rules look at. Only a few rules judge a run of the tests."""
    process_triggers: frozenset[int] = frozenset()
    """Those where the program starts a process itself."""

    def judges(self, kind: type[Event]) -> bool:
        return issubclass(kind, self.judged)
