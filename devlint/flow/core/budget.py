"""Bounds on one walk. They are counted per entry point, so no result depends on what else is analysed.

A step is a statement, a call or a branch. A walk starts by following every call. As it gets long, it first
gives up the calls that can only compute a value, then those that can only start a device, and last those that
lead to a site.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import NamedTuple

from devlint.model.sites import Site


class Interest(IntEnum):
    VALUE = 0
    DEVICE = 1
    SITE = 2


class Allowance(NamedTuple):
    """For how many steps calls of each interest are followed."""

    value: int
    device: int
    site: int
    modules: int = 0
    """After this many, modules are loaded only when their names are used, and then without their effects."""


PROGRAM = Allowance(1_500, 4_000, 12_000, 60)
DISTANT_PROGRAM = Allowance(600, 1_200, 2_500, 16)
"""For a script that is more than two imports away from any site."""
FUNCTION = Allowance(150, 400, 1_500, 6)
"""For a function that nothing is seen to call, and for a module that is no script."""
SKIMMED = Allowance(0, 40, 200)
SET_UP = Allowance(100, 200, 200, 6)
"""For the constructor that runs before a method that nothing is seen to call."""
CHILD = Allowance(200, 1_000, 5_000)
MAX_DEPTH = 500
FREE_CALLS = 3
"""How often a function is always followed in one state of the process."""
REPEAT_STEPS = 1_000
"""After that, it is followed again only while all its calls together have cost less than this."""


class Budget:
    def __init__(self, allowance: Allowance = PROGRAM) -> None:
        self.steps = 0
        self.total = 0
        """The steps of the finished children, of which a quarter count."""
        self.ran_out_at: Site | None = None
        self.interests: dict[Hashable, Interest] = {}
        self.has_skipped = False
        self.modules = 0
        self._eager_modules = allowance.modules
        self._allowance = allowance
        self._for_imports = allowance._replace(value=allowance.value // 3)
        """For the calls at the top level of all imported modules together."""
        self._for_children = Allowance(*map(min, CHILD, allowance))
        self._import_steps = 0
        self._spent: dict[Hashable, list[int]] = {}

    @property
    def is_past_values(self) -> bool:
        return self.steps > self._allowance.value

    @property
    def is_long(self) -> bool:
        return self.steps > self._allowance.device

    @property
    def defers_definitions(self) -> bool:
        return self.modules > self._eager_modules // 2

    @property
    def may_load_more(self) -> bool:
        return self.modules < 20 + 3 * self._eager_modules

    def defers_imports(self, depth: int) -> bool:
        """The entry point's own imports are the last to be put off."""
        return self.modules > self._eager_modules * (4 if depth <= 1 else 1)

    def account(
        self, function: Hashable, site: Site, depth: int, interest: Callable[[], Interest]
    ) -> list[int] | None:
        """The calls and steps that a function has had, or None if this call is not to be followed."""
        account = self._admit(function, site, depth, interest)
        self.has_skipped |= account is None
        return account

    def _admit(
        self, function: Hashable, site: Site, depth: int, interest: Callable[[], Interest]
    ) -> list[int] | None:
        account = self._spent.get(function)
        if account and account[0] >= FREE_CALLS - self.is_long and account[1] > REPEAT_STEPS:
            return None
        if self.steps > self._allowance.value or depth > MAX_DEPTH:
            found = interest()
            if self.steps + self.total // 4 > self._allowance[found] or depth > MAX_DEPTH:
                if found is Interest.SITE or depth > MAX_DEPTH:
                    self.ran_out_at = self.ran_out_at or site
                return None
        account = account or self._spent.setdefault(function, [0, 0])
        account[0] += 1
        return account

    @contextmanager
    def child(self) -> Iterator[None]:
        saved = self.steps, self._allowance
        self.steps, self._allowance = 0, self._for_children
        try:
            yield
        finally:
            self.total += self.steps
            self.steps, self._allowance = saved

    @contextmanager
    def importing(self) -> Iterator[None]:
        if self._allowance is self._for_imports:
            yield
            return
        saved = self.steps, self._allowance
        self.steps, self._allowance = self._import_steps, self._for_imports
        try:
            yield
        finally:
            self._import_steps = self.steps
            self.steps, self._allowance = saved
