"""Bounds on one walk. They are counted per entry point, so no result depends on what else is analysed.

A step is a statement, a call or a branch. A walk begins by following every call and import, for the sake of
their values. After that it follows those that the effect index says can matter, however late they come.
It gives one of those up only past its last step, and then it says so.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple


class Allowance(NamedTuple):
    values: int
    """For how many steps every call is followed."""
    devices: int
    """For how many more those are followed that may work with a device, since such values matter most."""
    modules: int
    """How many modules are imported for their values."""
    steps: int = 30_000
    """After this many, no call is followed."""


PROGRAM = Allowance(900, 400, 60, 450_000)
TEST_SCRIPT = Allowance(600, 0, 16, PROGRAM.steps)
"""For a test file among others. One that is a whole program is still followed to its end."""
LIBRARY_TEST = TEST_SCRIPT._replace(steps=9_000)
"""For one that a library ships. Each of those reaches most of the library."""
MODULE = Allowance(600, 0, 6)
FUNCTION = Allowance(150, 250, 6)
"""For a function that nothing is seen to call."""
SET_UP = Allowance(100, 100, 6)
"""For the constructor that runs before a method that nothing is seen to call."""
ONE_OF_MANY = FUNCTION._replace(steps=15_000)
"""For such a function in a package, and for one of the first tests of a pytest run."""
NO_VALUES = Allowance(0, 0, 0, 1_500)
UNLIMITED = Allowance(sys.maxsize, 0, sys.maxsize, sys.maxsize)
MAX_DEPTH = 500
_CHILD_VALUES = 200
_VALUES_AT_A_SITE = 100
"""What a function that holds a site may spend on the values that it needs, when it is first called."""
_SHORT = 300
"""Until then, no call is reused, no loop is shortened and no model's code is left out."""
_SHORT_IF_THOROUGH = 10_000


class Budget:
    def __init__(self, allowance: Allowance) -> None:
        self.steps = 0
        self.modules = 0
        self.has_skipped = False
        self._allowance = allowance
        self._values_until = allowance.values
        self._devices = allowance.devices
        self._left_for_imports: int | None = allowance.values // 3
        """For the calls at the top level of all imported modules together. None while one is running."""

    @property
    def is_of_program(self) -> bool:
        return self._allowance is PROGRAM

    @property
    def is_importing(self) -> bool:
        return self._left_for_imports is None

    @property
    def is_past_values(self) -> bool:
        return self.steps > self._values_until

    @property
    def is_past_devices(self) -> bool:
        return self.steps > self._values_until + self._devices

    @property
    def is_spent(self) -> bool:
        return self.steps > self._allowance.steps

    @property
    def is_short(self) -> bool:
        limit = _SHORT_IF_THOROUGH if self._allowance is UNLIMITED else _SHORT
        return self.steps <= limit and not self.is_past_values

    @property
    def is_unlimited(self) -> bool:
        return self._allowance is UNLIMITED

    @property
    def defers_definitions(self) -> bool:
        return self.modules > self._allowance.modules // 2

    def defers_imports(self, depth: int) -> bool:
        """The entry point's own imports are the last to be put off."""
        return self.modules > self._allowance.modules * (4 if depth <= 1 else 1)

    def at_site(self) -> AbstractContextManager[None]:
        return self._apart(_VALUES_AT_A_SITE)

    def child(self) -> AbstractContextManager[None]:
        return self._apart(min(_CHILD_VALUES, self._allowance.values))

    @contextmanager
    def importing(self) -> Iterator[None]:
        left, start = self._left_for_imports, self.steps
        if left is None:
            yield
            return
        self._left_for_imports = None
        try:
            with self._apart(left):
                yield
        finally:
            self._left_for_imports = left - (self.steps - start)

    @contextmanager
    def _apart(self, values: int) -> Iterator[None]:
        """Give some code an allowance of its own for values, which the code around it does not pay for."""
        before, devices, start = self._values_until, self._devices, self.steps
        self._devices = 0
        if self._allowance is not UNLIMITED:
            self._values_until = start + values
        try:
            yield
        finally:
            self._values_until, self._devices = before + self.steps - start, devices
