"""What each function and each import may do, closed over the names that it mentions.

Mentioning a function counts as calling it, and mentioning a class as making an object of it. A method counts
as called by any code that may have such an object and that names the method.
"""

import keyword
import os
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from devlint.index.closure import Closure, Reach, attribute_bit, union
from devlint.index.effects import (
    CALLS_GLOBAL,
    EDITS_IMPORTS,
    LOADS,
    MAY_EDIT_IMPORTS,
    MAY_LOAD_ANYWHERE,
    REFLECTS,
    TAKES_CARD,
    Effects,
    Vocabulary,
)
from devlint.index.texts import APPLIED, FileText, Part, PartKind, Texts
from devlint.ir.layout import ImportedName, bindings_of
from devlint.ir.outline_imports import ImportLine
from devlint.ir.resolver import Found, SearchPath, find_in, find_top_level, folder_of, package_file
from devlint.model.bits import positions

_MAX_DOTS = 12
"""Imports that rename each other can make a dotted name grow without end."""
_ABOUT_CODE = (".__doc__", ".__name__", ".__module__", ".__qualname__")
"""Reading one of these attributes of a function or a class does not count as calling it."""
_REMEMBERED = 2048
"""How many resolved imports, and sets of called methods, an index keeps for the code nearby."""
_NEVER_IMPORTED = frozenset({*keyword.kwlist, "self", "cls"})


class _Code(Struct, frozen=True, gc=False):
    """A `Part` of a file."""

    file: int
    """A position in `Shared.files`. The collector does not see a node, so none may refer to a `FileText`."""
    kind: PartKind
    name: tuple[str, ...] = ()


class _Member(Struct, frozen=True, gc=False):
    """A dotted name within a module."""

    file: int
    folders: tuple[Path, ...]
    dotted: str


class _Stars(Struct, frozen=True):
    """All the files that were read to see what a file's star imports provide."""

    file: FileText


class _Class(Struct, frozen=True, gc=False):
    file: int
    name: str
    named: int
    """The bits of all its methods' names."""
    bits: tuple[int, ...]
    methods: list[str | Reach]
    """Each by its name, until some code names it."""


class _StarImports(NamedTuple):
    modules: dict[str, tuple[Found, ...]]
    """Those that bind each name."""
    libraries: set[str]
    files: list[Path]


_Node = _Code | _Member | _Stars


class Shared:
    """What all of a project's indexes have in common."""

    def __init__(self, root: Path, texts: Texts, vocabulary: Vocabulary) -> None:
        self.root = root
        self.texts = texts
        self.vocabulary = vocabulary
        self.files: list[FileText] = []
        self._by_path: dict[Path, FileText] = {}
        self._laid_out = deque[FileText]()
        self._variables: dict[tuple[Path, str], int] = {}

    def file(self, path: Path) -> FileText:
        if (file := self._by_path.get(path)) is None:
            file = FileText(path, len(self.files), self.texts, self.vocabulary, self._laid_out)
            self.files.append(self._by_path.setdefault(path, file))
        return file

    def variable(self, path: Path, name: str) -> int:
        """The position of a global's bit."""
        return self._variables.setdefault((path, name), len(self._variables))


class EffectIndex:
    """For all the search paths that agree on the names that it has looked up."""

    def __init__(self, shared: Shared, path: SearchPath) -> None:
        self.search_path = path
        self.looked_up: set[str] = set()
        self.homes: set[Path] = set()
        """The folders in which its imports have found a top-level module or package."""
        self.used = 0
        """A bit for each file that an answer has rested on since this was last reset."""
        self._shared = shared
        self._vocabulary = shared.vocabulary
        self._code: Closure[_Node] = Closure(self._expand)
        self._modules: Closure[int] = Closure(self._expand_module)
        self._numbers: dict[Path, int] = {}
        self._paths: list[Path] = []
        self._by_effects: defaultdict[Effects, int] = defaultdict(int)
        """For each set of effects, the bits of the modules whose own top level has exactly those."""
        self._classes: list[_Class] = []
        self._completed: dict[tuple[int, int], Reach] = {}
        self._star_imports: dict[Path, _StarImports] = {}
        self._chains: dict[tuple[FileText, int, str], list[Found] | None] = {}

    @property
    def size(self) -> int:
        """How many files the index covers so far."""
        return len(self._paths)

    def rest(self) -> None:
        """Drop what only makes the next answers quicker."""
        for memo in (self._completed, self._chains, self._code.bit_sets, self._modules.bit_sets):
            memo.clear()

    def covers(self, module: Found) -> bool:
        return module.path in self._numbers

    def part(self, path: Path, part: Part) -> Reach:
        return self._answer(_Code(self._shared.file(path).number, *part))

    def definition(self, path: Path, name: tuple[str, ...]) -> Reach | None:
        """What a function or a class may do. A nested one gets the answer of the definition around it.

        None for one that the outline does not show, such as a lambda.
        """
        file = self._shared.file(path)
        known = next((name[:length] for length in (2, 1) if file.chunks(name[:length])), None)
        self.used |= self.module(path)
        return self.part(path, Part("definition", known)) if known else None

    def with_methods(self, reach: Reach) -> Reach:
        """Add the methods that the code names, of the classes that it may have objects of."""
        whole = reach | self._called_methods(reach.classes, reach.attributes) if reach.classes else reach
        self.used |= whole.files
        return whole

    def _called_methods(self, classes: int, attributes: int) -> Reach:
        asked, whole = [], Reach()
        old_classes = old_attributes = 0
        while (classes, attributes) != (old_classes, old_attributes):
            if known := self._completed.get((classes, attributes)):
                whole |= known
                break
            asked.append((classes, attributes))
            named = (
                *self._methods_named(classes & ~old_classes, attributes),
                *self._methods_named(old_classes, attributes & ~old_attributes),
            )
            found = {id(each): each for each in named}.values()  # Most of them are one shared answer.
            whole = union((whole, *found))
            old_classes, old_attributes = classes, attributes
            classes, attributes = classes | whole.classes, attributes | whole.attributes
        if len(self._completed) > _REMEMBERED:
            self._completed.clear()
        self._completed.update(dict.fromkeys(asked, whole))
        return whole

    def _methods_named(self, classes: int, attributes: int) -> Iterator[Reach]:
        for cls in map(self._classes.__getitem__, positions(classes) if attributes else ()):
            for at, bit in enumerate(cls.bits if cls.named & attributes else ()):
                if bit & attributes:
                    if isinstance(method := cls.methods[at], str):
                        node = _Code(cls.file, "definition", (cls.name, method))
                        method = cls.methods[at] = self._code.of(node)
                    yield method

    def decorated_in(self, modules: int) -> Reach:
        """What the decorated top-level functions of some modules may do."""
        found = Reach()
        for path in [self._paths[number] for number in positions(modules)]:
            for name, chunks in self._shared.file(path).layout.definitions.items():
                if any(chunk.keyword == "def" and chunk.start < chunk.head for chunk in chunks):
                    found |= self.part(path, Part("definition", (name,)))
        return found

    def global_name(self, path: Path, name: str) -> Reach:
        return self._answer(_Member(self._shared.file(path).number, (), name))

    def star_sources(self, path: Path, name: str) -> tuple[Found, ...]:
        """The modules behind a file's star imports that bind a name."""
        stars = self._stars(file := self._shared.file(path))
        self._answer(_Stars(file))
        return stars.modules.get(name, ())

    def imported_by(self, path: Path, line: ImportLine) -> Reach:
        effects, imports = self._imports(self._shared.file(path), [line])
        self.used |= self.module(path)
        return Reach(effects, imports)

    def module(self, path: Path) -> int:
        return 1 << self._number(path)

    def with_imported(self, modules: int) -> int:
        """Some modules, and all that they may import."""
        imports = 0
        while waiting := modules & ~imports:  # One that another imports brings nothing new.
            found = self._modules.of(waiting.bit_length() - 1)
            imports |= found.imports
            self.used |= found.files
        return imports

    def on_import(self, modules: int) -> Effects:
        """What the top levels of these very modules may do."""
        found = 0
        for effects, members in self._by_effects.items() if modules else ():
            if members & modules:
                found |= effects
        return found

    def having(self, effects: Effects, modules: int) -> list[Path]:
        """Those of some modules whose own top levels may have any of these effects."""
        found = sum(members for own, members in self._by_effects.items() if own & effects)
        return sorted(self._paths[number] for number in positions(found & modules))

    def dependencies(self) -> Iterator[Mapping[str, str]]:
        return (self._shared.file(self._paths[number]).seen for number in positions(self.used))

    def _answer(self, node: _Node) -> Reach:
        found = self._code.of(node)
        self.used |= found.files
        return found

    def _number(self, path: Path) -> int:
        number = self._numbers.get(path)
        if number is None:
            number = self._numbers[path] = len(self._paths)
            self._paths.append(path)
        return number

    def _expand_module(self, number: int) -> tuple[Reach, Iterable[int]]:
        file = self._shared.file(self._paths[number])
        own = self.with_methods(self._code.of(_Code(file.number, "on import")))
        self._by_effects[own.effects] |= 1 << number
        return Reach(imports=1 << number, files=own.files), positions(own.imports)

    def _expand(self, node: _Node) -> tuple[Reach, Iterable[_Node]]:
        edges: list[_Node] = []
        if isinstance(node, _Member):
            return self._expand_member(node, edges), edges
        if isinstance(node, _Stars):
            return Reach(files=sum(map(self.module, self._star_imports[node.file.path].files))), edges
        file, part = self._shared.files[node.file], Part(node.kind, node.name)
        text = file.read(part)
        effects, imports = self._imports(file, text.imports)
        effects |= text.effects
        edges += [_Code(file.number, *each) for each in text.parts]
        local: defaultdict[str, list[ImportedName]] = defaultdict(list)
        for line in text.imports if part.kind != "on import" else ():
            for name, binding in bindings_of(line):
                local[name].append(binding)
        for dotted in file.bound_among(text.names, local):
            if not dotted.endswith(_ABOUT_CODE):
                effects |= self._resolve(file, dotted, edges, local)
        for name in self._vocabulary.called_globals if effects & CALLS_GLOBAL else ():
            effects |= self._resolve(file, name, edges, local)
        is_top_level = part.kind in ("on import", "under main guard")
        if (effects & MAY_EDIT_IMPORTS and (is_top_level or text.imports or effects & REFLECTS)) or (
            is_top_level and file.calls_own_path_editor(text.names)
        ):
            effects |= EDITS_IMPORTS
        if effects & LOADS and effects & MAY_LOAD_ANYWHERE:
            effects |= TAKES_CARD
        variables = 1 << self._shared.variable(file.path, part.name[0]) if part.kind == "variable" else 0
        classes = self._class(file, part.name[0]) if part.kind == "object" else 0
        named = {word for dotted in text.names if "." in dotted for word in dotted.split(".")[1:]}
        attributes = reduce(or_, map(attribute_bit, named.union(text.attributes)), 0)
        return Reach(effects, imports, variables, self.module(file.path), classes, attributes), edges

    def _class(self, file: FileText, name: str) -> int:
        members = sorted(file.members(name))
        bits = tuple(map(attribute_bit, members))
        self._classes.append(
            _Class(file.number, name, reduce(or_, bits, 0), bits, [*map(sys.intern, members)])
        )
        return 1 << len(self._classes) - 1

    def _member(self, module: Found, dotted: str) -> _Member:
        # A namespace package has no file, so its listings are noted under the name that one would have.
        file = self._shared.file(module.path or package_file(module.folders[0]))
        return _Member(file.number, module.folders, sys.intern(dotted))

    def _expand_member(self, node: _Member, edges: list[_Node]) -> Reach:
        file, (head, _, rest) = self._shared.files[node.file], node.dotted.partition(".")
        if not head or head == APPLIED[1:]:
            return Reach(REFLECTS)  # The module itself is handed around.
        if node.dotted.count(".") > _MAX_DOTS:
            return Reach()
        effects = self._resolve(file, node.dotted, edges, {})
        if not edges and "__getattr__" in file.layout.definitions:
            effects |= REFLECTS
        if node.folders and (inner := self._find(file, node.folders, head)):
            edges.append(self._member(inner, rest))
        return Reach(effects | REFLECTS * (head == "__dict__"), files=self.module(file.path))

    def _resolve(
        self, file: FileText, dotted: str, edges: list[_Node], local: Mapping[str, list[ImportedName]]
    ) -> Effects:
        """Add the code that a name in a file can stand for. Returns the effects of a library's name."""
        head, dot, rest = dotted.partition(".")
        layout, effects = file.layout, 0
        bindings = local.get(head) or layout.bindings.get(head, [])
        for binding in bindings:
            effects |= self._follow(file, binding, dot + rest, edges)
        if head in layout.variables:
            edges.append(_Code(file.number, "variable", (sys.intern(head),)))
        if head in layout.definitions or not layout.is_sure:
            edges.append(
                _Code(
                    file.number, "decorator" if dot + rest == APPLIED else "definition", (sys.intern(head),)
                )
            )
        elif head == "globals":
            effects |= REFLECTS
        elif (layout.stars or file.runs) and not bindings and _may_come_from_star(head):
            stars = self._stars(file)
            edges += [self._member(module, dotted) for module in stars.modules.get(head, ())]
            edges.append(_Stars(file))
            for library in stars.libraries:
                effects |= self._vocabulary.of_name(f"{library}.{dotted}")
        return effects

    def _stars(self, file: FileText) -> "_StarImports":
        """What a file's star imports provide, and theirs. It is worked out once, for all of its names."""
        if file.path not in self._star_imports:
            found = self._star_imports[file.path] = _StarImports({}, set(), [file.path])
            seen = {file.path}
            for path in found.files:  # The list grows.
                importer = self._shared.file(path)
                modules = [Found(each, ()) for each in importer.runs]
                for star in importer.layout.stars if path == file.path or not importer.listed_exports else ():
                    chain = self._chain(importer, star.level, star.dotted)
                    if chain is None:
                        found.libraries.add(star.dotted)
                    else:
                        modules += chain[-1:]
                for module in modules:
                    if module.path and module.path not in seen:
                        seen.add(module.path)
                        found.files.append(module.path)
                        only = (module,)  # Most names have one source, and share this.
                        for name in self._shared.file(module.path).exports():
                            found.modules[name] = found.modules.get(name, ()) + only
        return self._star_imports[file.path]

    def _follow(self, file: FileText, binding: ImportedName, rest: str, edges: list[_Node]) -> Effects:
        module, name = binding.dotted, ""
        if binding.is_member:
            module, _, name = binding.dotted.rpartition(".")
        chain = self._chain(file, binding.level, module)
        if chain is None:
            return self._vocabulary.of_name(binding.dotted + rest)
        edges += [self._member(found, (name + rest).lstrip(".")) for found in chain[-1:]]
        return 0

    def _imports(self, file: FileText, lines: Iterable[ImportLine]) -> tuple[Effects, int]:
        """What importing the libraries among some lines does, and the project's modules among them."""
        effects = modules = 0
        for line in lines:
            names = [name for name, _ in line.names]
            for module in names if line.module is None else (line.module,):
                taken = () if line.module is None else names
                chain = self._chain(file, line.level, module)
                if chain is None:
                    for dotted in (module, *(f"{module}.{name}" for name in taken)):
                        effects |= self._vocabulary.of_import(dotted)
                    continue
                folders = chain[-1].folders if chain else ()
                for found in (*chain, *(self._find(file, folders, name) for name in taken if folders)):
                    # The packages around a file have been imported before it.
                    if (
                        found
                        and found.path
                        and not (found.folders and _is_within(file.path, found.folders[0]))
                    ):
                        modules |= self.module(found.path)
        return effects, modules

    def _chain(self, file: FileText, level: int, dotted: str) -> list[Found] | None:
        """A module after its packages. None for a library's, and empty if it is missing."""
        key = file, level, dotted
        if key not in self._chains:
            if len(self._chains) > _REMEMBERED:
                self._chains.clear()
            with self._shared.texts.recording(file.seen):
                self._chains[key] = self._find_chain(file, level, dotted.split(".") if dotted else [])
        return self._chains[key]

    def _find_chain(self, file: FileText, level: int, parts: list[str]) -> list[Found] | None:
        texts = self._shared.texts
        if level:
            folder = file.path
            for _ in range(level):
                folder = folder_of(folder)
            is_package = "__init__" in texts.modules_in(folder)
            chain = [Found(package_file(folder) if is_package else None, (folder,))]
        elif not parts:
            return []
        else:
            self.looked_up.add(parts[0])
            is_known = self._vocabulary.catalog.knows(parts[0])
            top = find_top_level(
                texts.module_in, self.search_path, self._shared.root, file.path, parts, is_known
            )
            if top is None:
                return None
            chain, parts = [top], parts[1:]
        for part in parts:
            if (inner := find_in(texts.module_in, chain[-1].folders, part)) is None:
                return []
            chain.append(inner)
        if not level:
            self.homes.add(folder_of(chain[0].folders[0] if chain[0].folders else chain[0].path or file.path))
        return chain

    def _find(self, file: FileText, folders: tuple[Path, ...], name: str) -> Found | None:
        with self._shared.texts.recording(file.seen):
            return find_in(self._shared.texts.module_in, folders, name)


def _is_within(path: Path, folder: Path) -> bool:
    return str(path).startswith(f"{folder}{os.sep}")


def _may_come_from_star(name: str) -> bool:
    """Looking reads every module behind the stars, so it is spared for `__version__` and its like."""
    return name.isidentifier() and name not in _NEVER_IMPORTED and not name.startswith("__")
