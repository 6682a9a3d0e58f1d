"""How each kind of expression and statement is run."""

from devlint.walk.core.tables import joined
from devlint.walk.python import assignment, definitions, expressions, imports, loops, statements

EVALUATORS = joined([expressions.evaluates])
EXECUTORS = joined(module.executes for module in (assignment, definitions, imports, loops, statements))
