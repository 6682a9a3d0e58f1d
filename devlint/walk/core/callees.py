"""All that the facts say of one library's function or method. A walk calls the same few again and again."""

import sys
from functools import lru_cache

from msgspec import Struct

from devlint.facts.catalog import Catalog
from devlint.model.facts import CallFact, LauncherFact, RankFact


class Callee(Struct, frozen=True):
    family: str | None
    """The copy of `multiprocessing` that it belongs to, if it is not Python's own."""
    name: str
    """For one in such a copy, the name in the original."""
    facts: tuple[CallFact, ...]
    launcher: LauncherFact | None
    rank: RankFact | None
    ignores_ranks: bool
    tests_for_tensor: bool
    gives_task: bool


@lru_cache(maxsize=2**13)
def described(catalog: Catalog, spelled: str, method: str) -> Callee:
    """Either name may be empty."""
    family, name = (spelled and catalog.own_multiprocessing(spelled)) or (None, spelled)
    is_standard = spelled.partition(".")[0] in sys.stdlib_module_names
    return Callee(
        family,
        name,
        (name and catalog.calls(name)) or (method and catalog.methods(method)) or (),
        (name and catalog.launcher(name)) or (method and catalog.launcher_method(method)) or None,
        (spelled and catalog.rank(spelled)) or (method and catalog.rank_method(method)) or None,
        bool(spelled) and (is_standard or catalog.looks_like("ignores_ranks", spelled)),
        catalog.looks_like("tensor_test", method),
        catalog.looks_like("gives_task", method),
    )
