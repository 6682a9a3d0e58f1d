"""What a walk needs from outside: the project's files, and the models of libraries."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from devlint.model.values import Value
from devlint.summary.module import ModuleSummary

if TYPE_CHECKING:
    from devlint.flow.library_call import LibraryCall


class Files(Protocol):
    """Every look-up goes through here, so that the cache knows what a result depends on."""

    def summary(self, path: Path) -> ModuleSummary | None:
        """None if the file cannot be read."""

    def is_file(self, path: Path) -> bool: ...

    def module_in(self, folder: Path, name: str) -> tuple[Path | None, tuple[Path, ...]] | None:
        """The file of a module in a folder, and the folder of its submodules. A namespace package has no file."""

    def note_unreadable(self, path: Path) -> None: ...


Model = Callable[["LibraryCall"], Value | None]


@dataclass(frozen=True)
class Models:
    by_name: Mapping[str, Model] = field(default_factory=dict)
    by_method: Mapping[str, Model] = field(default_factory=dict)
    by_pattern: tuple[tuple[Callable[[str], object], Model], ...] = ()

    def for_name(self, name: str) -> Model | None:
        return self.by_name.get(name) or next(
            (model for matches, model in self.by_pattern if matches(name)), None
        )
