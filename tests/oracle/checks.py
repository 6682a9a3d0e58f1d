"""Derives what to run, and what should be seen, from the fact files themselves.

An import fact is checked by importing each of its modules. A call fact is checked by each line of its
`example`, where `{name}` stands for each of its exact names. A line that ends in `# starts nothing` shows a
condition under which the driver stays unstarted.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from devlint.facts.catalog import Catalog
from devlint.facts.names import prefixes, top_level
from devlint.facts.releases import admits
from devlint.model.facts import CONTEXT, DRIVER, FRAMEWORK, CallFact, Condition, ImportFact

OBSERVABLE = frozenset({DRIVER, "torch.init", "tensorflow.locked", "jax.backend"})
FRAMEWORKS = frozenset({"torch", "tensorflow", "jax", "cupy"})
_STARTS_NOTHING = "# starts nothing"
_PRELUDE_MODULES = {
    "accelerate": ["accelerate", "torch"],
    "cuda": ["cuda.bindings.driver", "cuda.bindings.runtime"],
    "jax": ["jax", "jax.extend.backend"],
    "numba": ["numba.cuda"],
}


@dataclass(frozen=True)
class Check:
    fact: ImportFact | CallFact
    prelude: str
    code: str
    reaches: frozenset[str]
    avoids: frozenset[str]
    imports: frozenset[str] = frozenset()
    sets: Mapping[str, str] = field(default_factory=dict)
    package: str = ""
    """The top-level module without which it cannot run."""
    loads_no_framework: bool = False


def derive(catalog: Catalog) -> Iterator[Check]:
    for library in catalog.libraries:
        for fact in (*library.imports, *library.calls):
            if admits(fact.releases, catalog.release(library.name)):
                yield from (_import_checks if isinstance(fact, ImportFact) else _call_checks)(catalog, fact)


def _import_checks(catalog: Catalog, fact: ImportFact) -> Iterator[Check]:
    env = fact.when.env if fact.when else {}
    setup = "".join(f"os.environ[{name!r}] = {value!r}; " for name, value in env.items())
    cases = [(_import_statement(module), module) for module in fact.modules if "*" not in module]
    for line in fact.example.splitlines():
        _, package, _, name, *_ = line.replace(",", " ").split()
        cases.append((line, f"{package}.{name}"))
    for code, module in cases:
        reached = _reached_by_importing(catalog, [module], env)
        yield Check(
            fact,
            prelude="import os",
            code=setup + code,
            reaches=OBSERVABLE & reached,
            avoids=OBSERVABLE - reached,
            imports=frozenset(map(top_level, fact.imports)),
            sets=fact.sets,
            package=top_level(module),
            loads_no_framework=FRAMEWORK not in reached,
        )


def _import_statement(module: str) -> str:
    package, _, name = module.rpartition(".")
    return f"from {package} import {name}" if package else f"import {name}"


def _call_checks(catalog: Catalog, fact: CallFact) -> Iterator[Check]:
    modules = _PRELUDE_MODULES.get(fact.library, [fact.library])
    prelude = "\n".join(f"import {module}" for module in ["os", "numpy", *modules])
    before = _reached_by_importing(catalog, modules, {})
    exact = [name for name in fact.names if "*" not in name]
    for line in fact.example.splitlines():
        for name in exact if "{name}" in line else [None]:
            # Other facts about the same call may account for more than this one says.
            related = [other for each in ([name] if name else fact.names) for other in catalog.calls(each)]
            reaches = _reached_by_calling([fact], before)
            allowed = _reached_by_calling([fact, *related], before) | before
            avoids = OBSERVABLE - allowed
            if line.endswith(_STARTS_NOTHING):
                reaches, avoids = reaches & {"jax.backend"}, frozenset({DRIVER})
            code = line.replace("{name}", name or "")
            yield Check(fact, prelude, code, OBSERVABLE & reaches, avoids, package=top_level(modules[0]))


def _reached_by_calling(facts: list[CallFact], before: frozenset[str]) -> frozenset[str]:
    applying = (fact for fact in facts if not any(each.milestone in before for each in fact.unless))
    return _closed({milestone for fact in applying for milestone in fact.reaches})


def _reached_by_importing(catalog: Catalog, modules: list[str], env: Mapping[str, str]) -> frozenset[str]:
    def holds(condition: Condition) -> bool:
        return bool(condition.env) and condition.env.items() <= env.items()

    reached: set[str] = set()
    for module in modules:
        for fact in (fact for name in prefixes(module) for fact in catalog.imports(name)):
            if (fact.when is None or holds(fact.when)) and not any(map(holds, fact.unless)):
                reached |= {*fact.reaches, *_reached_by_importing(catalog, list(fact.imports), env)}
    return _closed(reached)


def _closed(milestones: set[str]) -> frozenset[str]:
    return frozenset(milestones | {DRIVER} if CONTEXT in milestones else milestones)
