"""Note the loads that leave each tensor on the device that saved it, with the kind of file that they read."""

from devlint.ir import nodes
from devlint.model.entries import Proviso, mark
from devlint.model.placements import HOST
from devlint.model.sites import Site
from devlint.summaries.core.frame import Frame
from devlint.summaries.core.scopes import path_of, statements_in, targets_of
from devlint.summaries.core.steps import Noted
from devlint.summaries.core.values import NONE, Arguments, Const, constant
from devlint.summaries.machines import files, notes, saves
from devlint.summaries.machines.notes import Note


def note_call(f: Frame, name: str, given: Arguments) -> None:
    fact = f.catalog.rank(name)
    if not (fact and fact.does == "load" and fact.file and fact.device) or given.star or given.double_star:
        return
    path = given.get(fact.file.position, fact.file.keyword)
    if path is None or given.get(fact.device.position, fact.device.keyword):
        return
    written = given.site_of(fact.file.position, fact.file.keyword)
    texts, uses = files.texts(f, path, written), _Uses(f, given.site)
    kinds = files.names(texts) or uses.clearest
    if files.is_common(f, kinds) and kinds:
        kinds = files.names(files.defaults(f, path)) or kinds
    words = [getattr(each, "name", "") for each in (f.function, *nodes.walk(written))]
    words += (name for each in uses.holders for name in each)
    kinds = [] if uses.holds_numbers or files.is_foreign(f, path, (*words, *texts)) else kinds
    notes.add(f, Note.LOAD, given.site, path, Const(tuple(kinds)), Const(None, uses.moved_to_host))


def saves_needed(f: Frame, load: Noted) -> tuple[Proviso, ...]:
    """None if the file is not the project's own. A caller may have named the file."""
    path, kinds = load.values[0], constant(load.values[1])
    assert isinstance(kinds, tuple)
    if not kinds or files.is_foreign(f, path, ()):
        return ()
    kinds = tuple(files.names(map(constant, files.parts(path)))) or kinds
    is_common = files.is_common(f, kinds)
    return tuple([Proviso("saved nearby" if is_common else "saved", mark(each)) for each in kinds])


def moved_to_host(load: Noted) -> Site | None:
    return getattr(load.values[2], "site", None)


class _Uses:
    """What a function does with the result of a load, under any of the names that it gives it."""

    def __init__(self, f: Frame, load: Site) -> None:
        self._f, self._catalog, self._load = f, f.catalog, load
        self.holders: set[tuple[str, ...]] = set()
        self.holds_numbers = False
        self.kinds: set[str] = set()
        self.moved_to_host: Site | None = None
        for statement in statements_in(f.scope.body):
            own = getattr(statement, "value", None) or getattr(statement, "iterable", None)
            for node in nodes.walk(own or getattr(statement, "test", None)):
                self._read(node)
            if own and self._is_loaded(own):
                self.holders.update(map(path_of, targets_of(statement)))

    @property
    def clearest(self) -> list[str]:
        whole = [each for each in (files.STATE_DICT, files.OPTIMIZER, files.MODEL) if each in self.kinds]
        return sorted(self.kinds.difference(whole)) or whole[:1]

    def _is_loaded(self, node: Site) -> bool:
        match node:
            case nodes.Conditional():
                return self._is_loaded(node.then) or self._is_loaded(node.otherwise)
            case nodes.Comprehension():
                return self._is_loaded(node.element)
            case nodes.Call(callee=nodes.Attribute() as method) if node is not self._load:
                return bool(self._catalog.operation_method(method.name)) and self._is_loaded(method.owner)
            case nodes.Name() | nodes.Attribute():
                return path_of(node) in self.holders
        return node is self._load

    def _read(self, node: Site) -> None:
        if type(node) is nodes.Subscript and self._is_loaded(node.owner):
            self._add_key(node.key)
        if type(node) is not nodes.Call or type(method := node.callee) is not nodes.Attribute:
            return
        first = node.arguments[0].value if node.arguments else None
        fact = self._catalog.rank_method(method.name)
        if first and fact and fact.does == "restore" and self._is_loaded(first):
            name = getattr(method.owner, "name", "")
            self.holds_numbers |= self._catalog.has_word("holds_numbers", name)
            if not saves.is_no_module(self._f, self._f.state.get(name, NONE)):
                self.kinds.add(
                    files.OPTIMIZER if files.is_of_optimizer(self._f, method) else files.STATE_DICT
                )
        if not self._is_loaded(method.owner):
            return
        moving = self._catalog.operation_method(method.name)
        if method.name in ("get", "pop") and first:
            self._add_key(first)
        elif moving and moving.does == "move":
            is_model = any(self._catalog.has_word("model", name) for each in self.holders for name in each)
            self.kinds.update([files.MODEL] if is_model else ())
            if HOST in (moving.to, getattr(first, "value", NONE)):
                self.moved_to_host = self.moved_to_host or node
        elif self._catalog.operation_method(f"module.{method.name}") and not moving:
            self.kinds.add(files.MODEL)

    def _add_key(self, key: Site) -> None:
        if type(key) is nodes.Constant and isinstance(key.value, str):
            self.kinds.add(files.key(key.value))
