"""Walk summaries from an entry point, keep the state of the process, and emit events."""

# Importing these registers their evaluators, executors and natives. Their order resolves an import cycle.
from devlint.flow import expressions, statements, stdlib

__all__ = ["expressions", "statements", "stdlib"]
