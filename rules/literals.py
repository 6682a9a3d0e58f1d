"""Whether a value can be respelled where it is written without changing what other code gets."""

import re

from devlint.rule_api import Site, Trace

_ASSIGNED_NAME = re.compile(r"(\w+)\s*(?::[^=]+)?=(?!=)")


def serves_only(origin: Site, use: Site, trace: Trace) -> bool:
    """It stands in the statement that uses it, or in a variable that only that statement reads."""
    if origin.statement == use.statement:
        return True
    assigned = _ASSIGNED_NAME.match(origin.piece.text(origin.statement))
    if not assigned or origin.path != use.path or any(step.is_import for step in trace):
        return False
    name = re.compile(rf"(?<!\w){assigned[1]}(?!\w)")
    uses = len(name.findall(use.piece.text(use.statement)))
    return uses > 0 and len(name.findall(origin.piece.code)) == 1 + uses
