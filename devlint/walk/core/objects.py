"""The project's own modules, classes and functions, and the frames that run them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.values import Arguments, Cell, Items, Unknown, Value
from devlint.walk.core.store import Junction


class Scope(Cell):
    parent: "Scope | None" = None
    stands_for_module = False
    """The scope stands in for a module, to hold one top-level definition that is run lazily."""


class Module(Scope):
    sticky = True
    name = ""
    path: Path | None = None
    """None for a namespace package."""
    folders: tuple[Path, ...] = ()
    """Where its submodules are, if it is a package."""
    is_notebook = False
    reads_unbound = False
    """Its top level reads a name that nothing is seen to bind, as a snippet does."""
    has_lazy_stars = False
    """It has star imports that were not run."""

    def __init__(self, birth: int) -> None:
        super().__init__(birth)
        self.late_names: set[str] = set()
        """Globals that were assigned by code that a spawned process would not run again."""
        self.star_libraries: list[Unknown] = []
        self.rebound: list[dict[object, Value]] = []
        """For each group of lazy definitions: the old values of the names that have been rebound since."""


class Class(Scope):
    name = ""
    ancestors: tuple["Class", ...] = ()
    """The project's classes in its method resolution order, itself first."""
    library_base: Unknown | None = None
    fields: tuple[str, ...] = ()
    field_sites: tuple[tuple[str, Site], ...] = ()
    """The statements that declare its own fields."""
    importable = True
    path: Path | None = None
    qualified_name: tuple[str, ...] = ()

    def defines_any(self, names: tuple[str, ...]) -> bool:
        """Itself, or by one of the project's classes that it inherits from."""
        return any(name in each.slots for each in self.ancestors for name in names)


class Instance(Cell):
    def __init__(self, birth: int, cls: Class, site: Site) -> None:
        super().__init__(birth)
        self.cls = cls
        self.site = site
        self.likeness = self.key
        """Equal for instances whose unseen attributes are taken to be equal."""
        self.members: dict[object, Unknown] = {}


class Function(Cell):
    owner: Class | None = None
    qualified_name: tuple[str, ...] = ()
    defaults: dict[str, Value] | None = None
    """None if they are evaluated when they are needed."""
    binding = "instance"
    """Or `static`, `class` or `property`."""
    is_cached = False
    is_wrapped = False
    """A library's decorator stands in front of it, and may supply its arguments."""
    is_wrapper = False
    """It stands in for another function, as `functools.wraps` declares."""
    is_nested = False
    is_under_main_guard = False

    def __init__(self, birth: int, definition: nodes.FunctionDef, scope: Scope, module: Module) -> None:
        super().__init__(birth)
        self.definition = definition
        self.scope = scope
        self.module = module


class Partial(Value, Struct, eq=False):
    """A callable with some arguments given: a bound method, or `functools.partial`."""

    function: Value
    positional: tuple[Value, ...]
    keywords: dict[str, Value] = field(default_factory=dict)
    more_keywords: bool = False
    key: int = 0
    """Stands for the unseen keywords, once it has been asked for."""


class Super(Value, Struct, eq=False):
    after: Class
    instance: Value


class Generator(Value, Struct, eq=False):
    """A generator's call. Its body runs when it is iterated or entered."""

    function: Function
    arguments: Arguments


class Lazy(Value):
    """A name whose import was not run.

    Its module is loaded, without any effect, when the name is first used.
    """

    __slots__ = ("_find", "home", "name", "value")

    def __init__(self, home: Module, name: str, *find: Any) -> None:
        """`find` is a function and its arguments. A walk makes very many, and loads few."""
        self.home, self.name = home, name
        self._find = find
        self.value: Value | None = None

    def load(self) -> Value:
        if self.value is None:
            self.value = Unknown(-1)  # For an import cycle.
            self.value = self._find[0](*self._find[1:])
        return self.value


class Loop(Struct, eq=False):
    breaks: Junction
    continues: Junction
    cleanups: int


class Frame:
    """One running module, class body or function."""

    function: Function | None = None
    first_argument: Value | None = None
    exits: Junction | None = None
    statement: nodes.Statement | None = None
    """The outermost statement of this frame that is running."""
    is_import = False
    assigning: str | None = None
    """The name or attribute that the running assignment is about to replace."""
    is_entry = False
    """It stands for the unseen caller of an entry point, which traces leave out."""
    in_worker = ""
    """Set on the frame that stands for a child process: how a trace says so."""
    on_yield: Callable[[Items], None] | None = None
    has_closures = False
    catchers_outside = 0
    """How many of the mode's handlers are its callers'."""
    open = 0
    """How many branches, loops and `try` blocks are running."""
    nesting = 0
    """How many conditions, loops and blocks the running statement is written in, a main guard apart."""
    loop: Loop | None = None
    loop_depth = 0
    cleanups: tuple[Callable[[], object], ...] = ()
    global_names: frozenset[str] = frozenset()
    nonlocal_names: frozenset[str] = frozenset()
    qualified_name: tuple[str, ...] = ()

    def __init__(
        self, scope: Scope, module: Module, parent: "Frame | None", site: Site | None, message: str
    ) -> None:
        self.scope = scope
        self.module = module
        self.parent = parent
        self.site = site
        """Where the parent entered this frame."""
        self.message = message
        self.depth: int = parent.depth + 1 if parent else 0

    @property
    def is_called_by_name(self) -> bool:
        """False for a function that other code runs for the program, such as a thread's or a callback."""
        if self.function is None or (self.parent and self.parent.is_entry):
            return True
        name = getattr(getattr(self.site, "callee", None), "name", None)
        return name in self.qualified_name[-2:] and not self.function.is_wrapped

    @staticmethod
    def outermost() -> "Frame":
        """The frame below the first module of a process."""
        root = Module(0)
        return Frame(root, root, None, None, "")
