"""What a walk needs from outside: the project's files, and the models of libraries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from devlint.facts.catalog import Catalog
from devlint.flow.tables import NATIVES
from devlint.ir.glances import Glance
from devlint.ir.module import ModuleSummary
from devlint.model.values import Value

if TYPE_CHECKING:
    from devlint.flow.library_call import LibraryCall


class Files(Protocol):
    """Every look-up goes through here, so that the cache knows what a result depends on."""

    def summary(self, path: Path) -> ModuleSummary | None:
        """None if the file cannot be read."""

    def glance(self, path: Path, function: tuple[str, ...]) -> Glance | None: ...

    def is_file(self, path: Path) -> bool: ...

    def module_in(self, folder: Path, name: str) -> tuple[Path | None, tuple[Path, ...]] | None:
        """The file of a module in a folder, and the folder of its submodules.

        A namespace package has no file.
        """

    def note_unreadable(self, path: Path) -> None: ...


Model = Callable[["LibraryCall"], Value | None]


@dataclass(frozen=True)
class Models:
    by_name: Mapping[str, Model] = field(default_factory=dict)
    by_method: Mapping[str, Model] = field(default_factory=dict)
    by_pattern: tuple[tuple[Callable[[str], object], Model], ...] = ()

    _for_name: dict[str, Model | None] = field(default_factory=dict)
    _results: set[str] = field(default_factory=set)
    _described: dict[str, bool] = field(default_factory=dict)

    def for_name(self, name: str) -> Model | None:
        if name not in self._for_name:
            matching = (model for matches, model in self.by_pattern if matches(name))
            self._for_name[name] = self.by_name.get(name) or next(matching, None)
        return self._for_name[name]

    def describes_result(self, name: str, catalog: Catalog) -> bool:
        """Whether enough is known about what a call returns to tell it from other unknowns."""
        if name not in self._described:
            known = self._results
            if not known:
                names = [*self.by_name, *NATIVES]
                for library in catalog.libraries:
                    names += [each for call in library.calls for each in call.names]
                    names += [each for launcher in library.launchers for each in launcher.names]
                known.update(each[: each.index("()") + 2] for each in names if "()" in each)
            self._described[name] = name in known or any(
                fnmatchcase(name, each) for each in known if "*" in each
            )
        return self._described[name]
