"""Find the code in a statement that Python runs, and a walk does not."""

import re

from devlint.ir import nodes
from devlint.ir.outline import quick_mask

_CALL = re.compile(r"[\w)\]] ?\(")
_HAS_METACLASS = re.compile(r"[^:]*\bmetaclass\s*=(?!\s*(?:abc\.)?ABCMeta\b)")


def has_metaclass(cls: nodes.ClassDef) -> bool:
    return _HAS_METACLASS.match(cls.text) is not None


def has_method_run_unseen(cls: nodes.ClassDef) -> bool:
    """A finalizer, or what builds the members of an enum."""
    names = {each.name for each in cls.body if isinstance(each, nodes.FunctionDef)}
    is_enum = any(nodes.dotted_name(base).endswith(("Enum", "Flag")) for base in cls.bases)
    return "__del__" in names or (is_enum and not names.isdisjoint(("__init__", "__new__")))


def has_hidden_calls(statement: nodes.Statement) -> bool:
    """The IR keeps no annotation and no class keyword, so its calls are counted against the text's."""
    kept: object
    if isinstance(statement, nodes.Assign) and statement.annotated:
        kept, own = statement, 0
    elif isinstance(statement, nodes.ClassDef):
        kept, own = statement.bases, 1
    elif isinstance(statement, nodes.FunctionDef):
        kept, own = (), 1
    else:
        return False
    header = statement.piece.text(statement.statement)
    masked = quick_mask(header)
    written = sum(masked[found.end() - 1] == "(" for found in _CALL.finditer(header))
    if written > own and isinstance(statement, nodes.FunctionDef) and statement.code:
        kept = statement.code.parameters
    return "environ" in masked or written > own + sum(type(node) is nodes.Call for node in nodes.walk(kept))
