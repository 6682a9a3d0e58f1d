"""Check each function and class by itself, whether or not a script reaches it.

A function is run once, with a symbol for each parameter. Its *summary* is its result, and the steps that its
callers must know of: where two places meet, what it moves, which collectives it enters. A call puts the
arguments in place of the symbols and replays those steps. A fault that shows in a summary is reported there,
unless a caller has judged the same step again with what it passes.
"""

from devlint.summaries.core.program import Program
from devlint.summaries.roots import Checker

__all__ = ["Checker", "Program"]
