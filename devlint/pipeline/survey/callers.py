"""Find, by name, the functions that lead to each site, and choose which of them to walk as entry points."""

from collections.abc import Callable, Collection, Iterable, Mapping

from devlint.model.entries import QualifiedName
from devlint.pipeline.records import Unit
from devlint.pipeline.survey.import_graph import ImportGraph

ROUNDS = 3
_LEVELS = 3
_CALLERS_PER_SITE = 6
_TOPS_PER_SITE = 3
_RUN_BY_THE_INSTANCE = ("run", "forward", "call")

Question = tuple[str, str, str]
"""A file, a name to find there, and another name that the file must hold."""
Mentions = Callable[[list[Question]], list[tuple[QualifiedName, ...]]]


def callers_of(
    units: Iterable[Unit], ask: Callable[[str, QualifiedName], Iterable[Question]], mentions: Mentions
) -> dict[Unit, list[Unit]]:
    """For each, the other functions and top levels that hold a name which is asked about it."""
    found: dict[Unit, list[Unit]] = {unit: [] for unit in sorted(units)}
    asked = [(unit, question) for unit in found for question in ask(*unit)]
    for (unit, (path, _, _)), functions in zip(asked, mentions([each for _, each in asked]), strict=True):
        found[unit] += [(path, each) for each in functions if (path, each) != unit]
    return found


class Callers:
    """`sites` says of each function with a site whether its callers matter."""

    def __init__(
        self, sites: Mapping[Unit, bool], files: Collection[str], graph: ImportGraph, mentions: Mentions
    ) -> None:
        self._files = files
        self._graph = graph
        self._mentions = mentions
        self._tried: set[Unit] = set()
        self._callers: dict[Unit, list[Unit]] = {}
        self._leading_to: dict[Unit, list[Unit]] = {site: [site] for site in sorted(sites)}
        level = {site: [site] for site in self._leading_to if sites[site]}
        for _ in range(_LEVELS):
            self._look_up({unit for units in level.values() for unit in units} - set(self._callers))
            for site, units in level.items():
                found = self._leading_to[site]
                callers = dict.fromkeys(caller for unit in units for caller in self._callers[unit])
                level[site] = [each for each in callers if each not in found][
                    : _CALLERS_PER_SITE + 1 - len(found)
                ]
                found += level[site]

    def uncalled(self, visited: set[Unit], round_: int) -> set[Unit]:
        """First the functions that nothing names; then the highest above each site not yet reached."""
        chosen: set[Unit] = set()
        for site, leading in self._leading_to.items():
            waiting = [unit for unit in leading if unit not in visited and unit not in self._tried]
            if round_ == 0:
                chosen.update([unit for unit in waiting if self._callers.get(unit) == []][:_TOPS_PER_SITE])
            elif site in waiting:
                tops = (unit for unit in waiting if set(waiting).isdisjoint(self._callers.get(unit, ())))
                chosen.add(site if round_ == ROUNDS - 1 else next(tops, site))
        self._tried |= chosen
        return chosen

    def _look_up(self, units: set[Unit]) -> None:
        for unit, callers in callers_of(units, self._questions, self._mentions).items():
            self._callers[unit] = [each for each in callers if each[1]]

    def _questions(self, path: str, function: QualifiedName) -> list[Question]:
        name, outermost = function[-1], function[0]
        if len(function) > 1 and (name.startswith("__") or name in _RUN_BY_THE_INSTANCE):
            name, function = function[-2], function[:-1]
        if len(function) > 2:
            return [(path, name, "")]
        users = [user for user in self._graph.users(path, outermost) if user[0] in self._files]
        if len(function) == 1:
            return [(user, known_as, "") for user, known_as in users]
        return [(path, name, ""), *((user, f".{name}", known_as) for user, known_as in users if user != path)]
