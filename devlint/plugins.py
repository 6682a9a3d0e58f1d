"""Find the rules, models and fact files of every package in the `devlint.rules` entry point group."""

import importlib
import pkgutil
import re
from collections.abc import Container, Iterator
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from msgspec import Struct
from msgspec.structs import replace

from devlint.model.errors import DevlintError
from devlint.rule_api import Model, Rule


class Plugins(Struct, frozen=True):
    rules: tuple[Rule, ...]
    models: tuple[Model, ...]
    fact_files: tuple[Path, ...]
    code_files: tuple[Path, ...]
    has_other_packages: bool
    """Besides devlint's own."""

    def running(self, opted_in: Container[str]) -> "Plugins":
        """Without the rules that are off by default, except for those codes."""
        return replace(
            self, rules=tuple(each for each in self.rules if each.on_by_default or each.code in opted_in)
        )


def all_rules() -> tuple[Rule, ...]:
    return plugins().rules


@cache
def plugins() -> Plugins:
    modules: dict[str, ModuleType] = {}
    for point in sorted(
        entry_points(group="devlint.rules"), key=lambda point: (point.name != "devlint", point.name)
    ):
        try:
            modules.update((module.__name__, module) for module in _modules(point.module))
        except (Exception, SystemExit) as error:
            raise DevlintError(f"the rule package {point.module} cannot be loaded: {error!r}") from error
    members = {id(member): member for module in modules.values() for member in vars(module).values()}.values()
    rules = sorted((member for member in members if isinstance(member, Rule)), key=lambda rule: rule.code)
    _check_rules(rules)
    folders = [Path(folder) for module in modules.values() for folder in getattr(module, "__path__", ())]
    return Plugins(
        tuple(rules),
        tuple(member for member in members if isinstance(member, Model)),
        tuple(path for folder in folders for path in fact_files_in(folder)),
        tuple(Path(module.__file__) for module in modules.values() if module.__file__),
        len({name.partition(".")[0] for name in modules}) > 1,
    )


def fact_files_in(package: Path) -> list[Path]:
    """In the order of their names, since the later of two files wins."""
    files = [*package.glob("frameworks/*.toml"), *package.glob("libraries/*/*.toml")]
    return sorted(files, key=lambda path: path.name)


def _modules(name: str) -> Iterator[ModuleType]:
    module = importlib.import_module(name)
    yield module
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if child.name != "__main__":
            yield from _modules(f"{name}.{child.name}")


def _check_rules(rules: list[Rule]) -> None:
    if not rules:
        raise DevlintError("no rules were found: devlint must be installed, for example with `pip install .`")
    seen: set[str] = set()
    for rule in rules:
        where = rule.check.__module__
        if not re.fullmatch(r"[A-Z]+[0-9]+", rule.code):
            raise DevlintError(
                f"{where}: the rule code {rule.code!r} is not capital letters followed by digits"
            )
        if not rule.events or not all(isinstance(event, type) for event in rule.events):
            raise DevlintError(f"{where}: the parameter of {rule.code} needs an event as its type")
        if taken := seen & {rule.code, rule.name}:
            raise DevlintError(f"{where}: another rule is already called {taken.pop()}")
        seen |= {rule.code, rule.name}
