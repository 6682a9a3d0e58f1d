"""The state of one function while it is summarised."""

from collections import defaultdict
from collections.abc import Callable
from enum import IntEnum
from typing import Any

from devlint.model.sites import Site, Trace
from devlint.summaries.core import guards
from devlint.summaries.core.program import Program
from devlint.summaries.core.scopes import Function, Scope
from devlint.summaries.core.steps import Step
from devlint.summaries.core.values import Either, Guard, Place, Symbol, Value

State = dict[Any, Value]
"""A variable by its name, an attribute by its object and name, and a module's place by `Place.weights`."""
_MOST_ALIKE = 3
"""Of steps that ask for the same thing under different conditions, the first few stand for all."""


class Stage(IntEnum):
    """How much a method knows of the attributes of `self`. Each stage rests only on the earlier ones."""

    OPEN = -1
    """Nothing: its caller has assigned some, so each is looked up at the call."""
    BUILDING = 0
    """Nothing: the constructor is running."""
    BUILT = 1
    """Those that only the constructor assigns."""
    WHOLE = 2


class Frame:
    def __init__(self, program: Program, scope: Scope, function: Function | None = None) -> None:
        self.program = program
        self.catalog = program.catalog
        self.hooks = program.hooks
        self.scope = scope
        self.function = function
        self.symbols: dict[str, Symbol] = {}
        self.own: Symbol | None = None
        self.own_names: set[str] = set()
        self.stage = Stage.WHOLE
        self.is_alone = False
        """No call of the project's code is followed, and the class is not looked at. See `screen.py`."""
        self.state: State = {}
        self.path: Guard = ()
        self.is_live = True
        self.loop: Guard | None = None
        self.jumps: list[tuple[Guard, State]] = []
        self.exits: list[tuple[Guard, Value, State]] = []
        self.yields: list[Value] = []
        self.steps: list[Step] = []
        self.trace: Trace = ()
        """The calls that lead to the step that is being replayed."""
        self.call_depth = 0
        self.nesting = 0
        """How many summaries are being applied, one inside another."""
        self.nested_calls: defaultdict[Function, int] = defaultdict(int)
        self.is_muted = False
        """An error here is expected, or is caught at once."""
        self.has_default_device = program.setting.sets_default_device
        self.tensors: dict[Value, None] = {}
        """The symbolic values that are used as tensors."""
        self.arrays: set[Value] = set()
        """Those that are used as a tensor or a NumPy array is. One that meets a tensor is taken for one."""
        self.on_host: set[Value] = set()
        """Those that are treated as if they were on the host."""
        self.working_device: Place | None = None
        """Where it last moved something off the host."""
        self.batches: dict[Value, dict[Value, Site]] = {}
        """For each value of which it has moved members: those, and where."""
        self.lost: dict[Site | None, list[Guard]] = {}
        """Where host tensors were made that something may have replaced since, and on which paths."""
        self.calls_unseen = False
        self.collectives = 0
        self.is_shadowed = False
        """A rank that has left this block answers the collectives of those that are still in it."""
        self.unseen: set[object] = set()
        self.replayed = 0
        self.cut: tuple[Site, str] | None = None
        """Where a limit cut the summary short, and why."""
        self.answered: set[tuple[str, Site]] = set()
        self.simplified: dict[object, Guard | None] = {}
        """What the conditions of callees came to. Each call on one object asks how that was built."""
        self.settings: dict[tuple[int, str], Value] = {}
        """The same for the attributes in them. See `access.setting`."""
        self.members: dict[object, tuple[Value, Value]] = {}
        """What other objects hold, each after its object, whose `id` must stay taken."""
        self._asked: dict[object, list[Guard]] = {}

    def emit(self, step: Step, likeness: object = None) -> None:
        """Add a step, unless one with that `likeness` is taken whenever this one is."""
        if likeness is not None:
            earlier = self._asked.setdefault(likeness, [])
            if len(earlier) >= _MOST_ALIKE or any(map(set(self.path).issuperset, earlier)):
                return
            earlier.append(self.path)
        step.guard, step.trace = self.path, self.trace
        self.steps.append(step)

    def each(self, value: Value, run: Callable[[Value], Value]) -> Value:
        """Run something on each alternative, under its conditions."""
        if type(value) is not Either:
            return run(value)
        path, results = self.path, []
        for guard, option in value.options:
            if (joined := guards.both(path, guard)) is not None:
                self.path = joined
                results.append((guard, run(option)))
        self.path = path
        return guards.either(results)
