"""The scripts of a project that surely come to their main guard."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.ecosystem.recall import reading
from tests.ecosystem.recall.endings import Endings
from tests.ecosystem.recall.reading import Roots
from tests.ecosystem.recall.trials import Insertion


@dataclass
class Script:
    path: Path
    guard: ast.If
    roots: Roots
    endings: Endings

    @property
    def top(self) -> list[ast.stmt]:
        return [each for each in reading.body(self.path) if each.lineno < self.guard.lineno]

    @cached_property
    def modules(self) -> list[Path]:
        """Those that have run to their end by the guard."""
        return reading.surely_imported(self.path, self.top, self.roots)

    @cached_property
    def is_usable(self) -> bool:
        return not (
            reading.files_of("torch", self.roots)  # The planted lines would not get the real one.
            or self._is_imported_back()
            or self.endings.of_block(self.top, self.path)
            or any(map(self.endings.of_module, self.modules))
        )

    def _is_imported_back(self) -> bool:
        """Its top level would then run a second time, and perhaps before the cause."""
        statements = ((each, path) for path in self.modules for each in reading.body(path))
        return any(self.path in reading.imported(each, path, self.roots) for each, path in statements)

    def before_guard(self, *lines: str) -> Insertion:
        return Insertion(self.path, self.guard.lineno - 1, "\n".join(lines))


def find_scripts(root: Path) -> Iterator[Script]:
    """Each top-level package is first given a script that imports it, so that libraries count too."""
    for package in (*root.glob("*/__init__.py"), *root.glob("src/*/__init__.py")):
        if (name := package.parent.name).isidentifier():
            script = package.parent.with_name(f"planted_use_{name}.py")
            script.write_text(f'import {name}\nif __name__ == "__main__":\n    pass\n', encoding="utf-8")
    endings: dict[Roots, Endings] = {}
    for path in sorted(root.rglob("*.py")):
        if (path.parent / "__init__.py").exists() or "__main__" not in reading.text(path):
            continue
        if guard := next(filter(reading.is_main_guard, reading.body(path)), None):
            roots = (path.parent, root)
            yield Script(path, guard, roots, endings.setdefault(roots, Endings(roots)))
