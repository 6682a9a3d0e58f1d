"""How an analysis other than that of tensors and ranks takes part in the interpreter's work."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from devlint.model.sites import Site
from devlint.summaries.core.scopes import Function
from devlint.summaries.core.steps import Noted, Step
from devlint.summaries.core.values import Arguments, Value

if TYPE_CHECKING:
    from devlint.summaries.core.frame import Frame

Handlers = Mapping[type, Callable[[Any, Any], Any]]


class Hooks:
    """A hook that returns None or False leaves the work to the interpreter, as each of these does."""

    judges_places = True
    """Otherwise no meeting is a fault, and the machine may lack CUDA."""

    def __init__(self, handlers: Handlers | None = None) -> None:
        self.handlers = handlers
        """For each kind of node, what runs it in place of `EVALUATORS` and `EXECUTORS`."""

    def passed(self, f: "Frame", given: Arguments) -> None:
        """The arguments of a call have been evaluated."""

    def call(self, f: "Frame", callee: Value, given: Arguments) -> Value | None:
        return None

    def call_method(
        self, f: "Frame", receiver: Value, name: str, given: Arguments, written: Site | None
    ) -> Value | None:
        return None

    def call_super(self, f: "Frame", name: str, given: Arguments) -> Value | None:
        return None

    def attribute(self, f: "Frame", owner: Value, name: str, site: Site | None) -> Value | None:
        return None

    def element(self, f: "Frame", source: Value, site: Site) -> Value | None:
        return None

    def store(self, f: "Frame", owner: Value, name: object, value: Value, statement: Site) -> bool:
        """`name` is an attribute's, or the value of a key."""
        return False

    def follows(self, function: Function) -> bool:
        """Whether a callee is summarised. The constructors of `self` always are."""
        return True

    def replay(self, f: "Frame", step: Noted, values: Sequence[Value]) -> None:
        """A call has filled in the values of a step that these hooks noted in its callee."""

    def finished(self, f: "Frame") -> list[Step] | None:
        """The steps of the summary."""
        return None
