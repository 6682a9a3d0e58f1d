"""Bounds on one walk. They are counted per entry point, so no result depends on what else is analysed."""

from collections.abc import Hashable

from devlint.model.sites import Site

STEPS = 100_000
"""Statements and calls per entry point, imports apart."""
IMPORT_STEPS = 50_000
"""The same for the top level of each imported module."""
MAX_DEPTH = 150
FREE_CALLS = 3
"""How often a function is always followed in one state of the process."""
REPEAT_STEPS = 1_000
"""After that, it is followed again only while all its calls together have cost less than this."""
RESERVING_LEVELS = 3
"""The outermost calls each leave a share of the steps for what comes after them."""


class Budget:
    def __init__(self) -> None:
        self.steps = 0
        self.deadline = STEPS
        self.level = 0
        self.ran_out_at: Site | None = None
        self._spent: dict[Hashable, list[int]] = {}

    @property
    def is_spent(self) -> bool:
        return self.steps > self.deadline

    def account(self, function: Hashable, site: Site, depth: int) -> list[int] | None:
        """The calls and steps that a function has had, or None if this call is not to be followed."""
        if self.steps > self.deadline or depth > MAX_DEPTH:
            self.ran_out_at = self.ran_out_at or site
            return None
        account = self._spent.setdefault(function, [0, 0])
        if account[0] >= FREE_CALLS and account[1] > REPEAT_STEPS:
            return None
        account[0] += 1
        return account

    def enter(self) -> int:
        """Start a call. Returns the steps held back, for `leave`."""
        self.level += 1
        reserve = (self.deadline - self.steps) // 4 if self.level <= RESERVING_LEVELS else 0
        self.deadline -= reserve
        return reserve

    def suspend(self) -> tuple[int, int]:
        """Start an import, which has an allowance of its own and costs its importer nothing."""
        saved = self.steps, self.deadline
        self.deadline = self.steps + IMPORT_STEPS
        return saved

    def resume(self, saved: tuple[int, int]) -> None:
        self.steps, self.deadline = saved

    def leave(self, reserve: int) -> None:
        self.level -= 1
        self.deadline += reserve
