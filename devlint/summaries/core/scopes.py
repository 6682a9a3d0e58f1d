"""The project's modules, classes and functions, and the names that each binds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property

from devlint.ir import nodes
from devlint.ir.layout import mentioned
from devlint.ir.module import ModuleSummary
from devlint.ir.outline import Outline
from devlint.ir.resolver import Found
from devlint.model.entries import ALL_WORDS, QualifiedName, Reading

_COMPOUND = frozenset((nodes.If, nodes.For, nodes.While, nodes.With, nodes.Try))
_NAMING = frozenset((nodes.FunctionDef, nodes.ClassDef, nodes.LongAssign))
_WORD = re.compile(r"\w+")


class Scope:
    """A module, or the body of a function or a class."""

    def __init__(self, body: nodes.Block, outer: "Scope | None") -> None:
        self.body = body
        self.outer = outer
        self.module: Module = outer.module if outer else self  # type: ignore[assignment]
        self._defined: dict[nodes.Definition, Function | Class] = {}

    @cached_property
    def bindings(self) -> dict[str, list[nodes.Statement]]:
        """For each name, the statements that bind it. Star imports are under `*`."""
        found = defaultdict(list)
        for statement in statements_in(self.body):
            for name in bound_by(statement):
                found[name].append(statement)
        return dict(found)

    def defined(self, definition: nodes.Definition, owner: "Class | None" = None) -> "Function | Class":
        if definition not in self._defined:
            self._defined[definition] = (
                Function(definition, self, owner)
                if isinstance(definition, nodes.FunctionDef)
                else Class(definition, self)
            )
        return self._defined[definition]

    def release(self) -> None:
        """Cut its cycles. Freed at once, it costs less than a collection of all that is kept."""
        for each in self._defined.values():
            if inner := vars(each).get("_scope" if isinstance(each, Function) else "scope"):
                inner.release()
            vars(each).clear()
        vars(self).clear()

    @cached_property
    def prefix(self) -> str:
        return ""


class Module(Scope):
    """The cache is told of each function's body that is read, so reach one only through its `Function`."""

    def __init__(
        self,
        found: Found,
        file: ModuleSummary | None,
        files: int = 0,
        on_reading: Callable[[Reading], None] = lambda reading: None,
    ) -> None:
        super().__init__(file.body if file else (), None)
        self.found = found
        self.file = file
        self.files = files
        """What it was read from, as `Program` counts files."""
        self.prefix = f"{found.path}:"
        self._path = str(found.path)
        self._on_reading = on_reading

    @property
    def outline(self) -> Outline:
        """Whatever is made of it is outdated by nearly any edit of the file."""
        self.note_reading(word=ALL_WORDS)
        return self._outline.searched

    @property
    def _outline(self) -> Outline:
        return self.file.outline if self.file else Outline("", ())

    def note_reading(self, function: QualifiedName = (), word: str = "") -> None:
        self._on_reading(Reading(self._path, function, word))

    def note_global(self, name: str) -> None:
        """Another file looks the name up here."""
        self._on_reading(Reading("", name=name))

    def has_match(self, word: str, pattern: str) -> bool:
        """Whether the file's text holds a pattern, in which there is that word."""
        self.note_reading(word=word)
        found = re.search(pattern, self._outline.searched.code)
        around = self._outline.function_at(found.start()) if found else ()
        if found and not around:
            self.note_reading(word=ALL_WORDS)
        for length in range(len(around)):
            self.note_reading(around[: length + 1])
        return found is not None


class Function:
    def __init__(self, definition: nodes.FunctionDef, outer: Scope, owner: "Class | None") -> None:
        self.definition = definition
        self.outer = outer
        self.owner = owner
        self.name = definition.name
        self.full_name = f"{owner.full_name}.{self.name}" if owner else outer.prefix + self.name
        self.decorators = {_last_name(each) for each in definition.decorators}

    @property
    def scope(self) -> Scope:
        self.note_reading()
        return self._scope

    def note_reading(self) -> None:
        """A nested function is part of the one around it, which was read to find it."""
        if self.outer is self.outer.module:
            self.outer.module.note_reading(self.qualified_name)

    @cached_property
    def qualified_name(self) -> QualifiedName:
        return (self.owner.name, self.name) if self.owner else (self.name,)

    @cached_property
    def _scope(self) -> Scope:
        code = self.definition.code
        made = Scope(code.body if code else (), self.outer)
        made.prefix = f"{self.full_name}."
        made.bindings.update((each.name, [self.definition]) for each in self.parameters)
        return made

    @property
    def parameters(self) -> tuple[nodes.Parameter, ...]:
        return self.definition.code.parameters if self.definition.code else ()

    @property
    def is_bound(self) -> bool:
        """A call on an object passes that object. To tell this, nothing is parsed."""
        return self.owner is not None and self.decorators.isdisjoint(("staticmethod", "classmethod"))

    @property
    def takes_self(self) -> bool:
        return self.is_bound and bool(self.parameters) and self.parameters[0].kind.startswith("positional")

    @property
    def outline(self) -> Outline:
        """That of its file, for reading its `bodies` and nothing else."""
        return self.outer.module._outline

    @property
    def bodies(self) -> list[tuple[int, int]]:
        """Where its text lies, with that of its namesakes. Empty for a nested one."""
        self.note_reading()
        return self._bodies

    @property
    def code(self) -> str:
        """The text of its `bodies`, each after a line break."""
        return "".join([f"\n{self.outline.code[start:end]}" for start, end in self.bodies])

    @property
    def masked(self) -> str:
        """The same without strings and comments, and with every bracket round."""
        return "".join([f"\n{self.outline.masked[start:end]}" for start, end in self.bodies])

    @property
    def dotted(self) -> list[str]:
        """The names in its text, each with its attributes."""
        self.note_reading()
        return self._dotted

    @cached_property
    def _dotted(self) -> list[str]:
        return sorted(mentioned(self.outline, self._bodies))

    @cached_property
    def _bodies(self) -> list[tuple[int, int]]:
        module = self.outer.module
        return module._outline.bodies.get(self.qualified_name, []) if self.outer is module else []

    def holds(self, words: Set[str], pattern: str = "") -> bool:
        """Whether it has one of these words, in that pattern. If not, only the caller's words are read."""
        code = self.outline.code
        texts = (code[start:end] for start, end in self._bodies if self._may_name(words))
        if is_held := not self._bodies or any(re.search(pattern, each) for each in texts):
            self.note_reading()
        return is_held

    def _may_name(self, words: Iterable[str]) -> bool:
        return not self._bodies or not self._words.isdisjoint(words)

    @cached_property
    def _words(self) -> set[str]:
        return {word for body in self._bodies for word in _WORD.findall(self.outline.code, *body)}

    @property
    def is_property(self) -> bool:
        return not self.decorators.isdisjoint(("property", "cached_property", "lazy_property"))

    @cached_property
    def free_names(self) -> tuple[str, ...]:
        """For a nested function: the names that it may take from the functions around it."""
        if self.outer is self.outer.module or self.owner:
            return ()
        names = nodes.names_in(self.scope.body)
        return tuple(dict.fromkeys(name for name in names if name not in self.scope.bindings))


class Class:
    def __init__(self, definition: nodes.ClassDef, outer: Scope) -> None:
        self.definition = definition
        self.outer = outer
        self.name = definition.name
        self.full_name = outer.prefix + self.name

    def methods_naming(self, words: tuple[str, ...]) -> list[Function]:
        """A test on their text, which spares most from being parsed. The caller notes those that count."""
        for word in words:
            self.outer.module.note_reading(word=word)
        return [each for each in self.methods.values() if each._may_name(words)]

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.definition.body, self.outer)

    @cached_property
    def methods(self) -> dict[str, Function]:
        found = {}
        for statement in statements_in(self.definition.body):
            if type(statement) is nodes.FunctionDef:
                method = self.outer.defined(statement, self)
                if isinstance(method, Function) and method.decorators.isdisjoint(("setter", "deleter")):
                    found[statement.name] = method
        return found


def statements_in(block: nodes.Block) -> Iterator[nodes.Statement]:
    """Those of one scope, at any depth."""
    pending = list(block[::-1])
    while pending:
        yield (statement := pending.pop())
        if type(statement) in _COMPOUND:
            for nested in nodes.nested_blocks(statement)[::-1]:
                pending += nested[::-1]


def targets_of(statement: nodes.Statement) -> list[nodes.Expression]:
    """What a statement assigns to, with tuples taken apart."""
    if type(statement) is nodes.Assign:
        pending = list(statement.targets)
    elif type(statement) is nodes.AugmentedAssign or type(statement) is nodes.For:
        pending = [statement.target]
    elif type(statement) is nodes.With:
        pending = [target for _, target in statement.items if target]
    else:
        return []
    found = []
    while pending:
        target = pending.pop()
        if type(target) is nodes.Sequence:
            pending += target.items
        elif type(target) is nodes.Starred:
            pending.append(target.value)
        else:
            found.append(target)
    return found


def bound_by(statement: nodes.Statement) -> list[str]:
    if type(statement) is nodes.Assign and type(only := statement.targets[-1]) is nodes.Name:
        if len(statement.targets) == 1:  # By far the commonest.
            return [only.name]
    elif type(statement) in _NAMING:
        return [statement.name]  # type: ignore[attr-defined]
    if type(statement) is nodes.Import:
        return [alias or name.partition(".")[0] for name, alias in statement.names]
    return [each.name for each in targets_of(statement) if type(each) is nodes.Name]


def path_of(node: nodes.Expression) -> tuple[str, ...]:
    """The variable and the attributes that lead to a value. Items and calls on the way are passed over."""
    if type(node) is nodes.Name:
        return (node.name,)
    if type(node) is nodes.Attribute:
        return (*found, node.name) if (found := path_of(node.owner)) else ()
    if type(node) is nodes.Call:
        return path_of(node.callee)
    return path_of(node.owner) if type(node) is nodes.Subscript else ()


def _last_name(decorator: nodes.Expression) -> str:
    return "".join(path_of(decorator)[-1:])
