"""All that the interpreter asks about devices and libraries. `entries/hooks.py` gives the answers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from devlint.ir import nodes
from devlint.model.sites import Site
from devlint.model.values import Arguments, Cell, Unknown, Value
from devlint.walk.core.objects import Function, Instance, Module

if TYPE_CHECKING:
    from devlint.walk.core.walker import Walker


class Hooks(Protocol):
    """Where a hook may return None, that leaves the matter to Python's own rules."""

    def import_library(self, w: "Walker", dotted: str, site: Site) -> Unknown:
        """Import a module that is not the project's."""

    def describes(self, w: "Walker", name: str) -> bool:
        """Whether anything is known about calling a library's name."""

    def call(self, w: "Walker", callee: Unknown, arguments: Arguments) -> Value:
        """Call something that the project does not define."""

    def call_instance(
        self, w: "Walker", instance: Instance, arguments: Arguments, run: Callable[[str], Value | None]
    ) -> Value:
        """Call an instance. `run` calls its method of some name, if the project defines one."""

    def method(self, w: "Walker", owner: Value, name: str) -> Value | None:
        """What to call for `owner.name(...)`, in place of the attribute."""

    def attribute(self, w: "Walker", owner: Cell, name: str) -> Value | None:
        """An attribute that the project has not set."""

    def set_attribute(
        self, w: "Walker", owner: Unknown | Instance, name: str | None, value: Value, site: Site
    ) -> None:
        """An attribute of an object has been assigned. Its name may not be known."""

    def may_give_settings(self, w: "Walker", function: Function, arguments: Arguments) -> bool:
        """False for a call that is worth following only for its effects, and never for its values."""

    def not_followed(self, w: "Walker", function: Function, arguments: Arguments) -> None:
        """A call of the project's was skipped."""

    def ran_unseen_code(self, w: "Walker") -> None:
        """A call is not walked again, and had called something of which nothing is known."""

    def item(self, w: "Walker", owner: Unknown | Instance, key: Value, site: Site) -> Value | None:
        """Index an object whose indexing the project does not define."""

    def operation(self, w: "Walker", symbol: str, operands: tuple[Value, ...], site: Site) -> Value | None:
        """Arithmetic or a comparison."""

    def equals(self, w: "Walker", left: Value, right: Value) -> Value | None:
        """`==`, between single values."""

    def iterate(self, w: "Walker", value: Unknown | Instance, site: Site) -> Value | None:
        """The items of an object whose iteration the project does not define."""

    def enter(self, w: "Walker", manager: Unknown, method: str, site: Site) -> None:
        """`__enter__` or `__exit__` of a library's context manager."""

    def assigned(self, w: "Walker", node: nodes.Assign, name: str, value: Value) -> None:
        """A statement has assigned a variable."""

    def read_global(self, w: "Walker", module: Module, name: str, value: Value) -> None:
        """A child process reads a global."""

    def write_global(self, w: "Walker", module: Module, name: str) -> None: ...
