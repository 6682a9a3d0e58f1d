"""The one place that gives text to Python's own parser. It may accept a text, but never rejects one."""

import ast
import re
import sys
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache, lru_cache

from devlint.ir import nodes
from devlint.ir.limits import exceeded_limit
from devlint.ir.lowering import Ranges
from devlint.ir.outline import quick_mask
from devlint.ir.with_ast.expressions import Node
from devlint.ir.with_ast.positions import Positions
from devlint.ir.with_ast.statements import Declined, Lowerer
from devlint.model.sites import Parsed

_LONG_FORMAT_STRING = re.compile(r"""\b[rR]?[fF][rR]?(?:\"\"\"|'''|["'][^\n]*\\\n)""")


def is_plainly_valid(code: str) -> bool:
    return _parse(code) is not None


def lower(code: str, piece: Parsed) -> nodes.Block | None:
    """None where libcst must be asked."""
    if not code.isascii() and not unicodedata.is_normalized(
        "NFKC", quick_mask(code)
    ):  # Python respells such names.
        return None
    tree = _parse(code)
    try:
        return None if tree is None else Lowerer(piece, None).block(tree.body)
    except Declined:
        return None


def ranges(code: str, piece: Parsed) -> Callable[[int], Ranges]:
    """For a text that `lower` accepted: the ranges of a site, by its number."""
    return cache(lambda index: _placed(code, piece)(index))


@lru_cache(maxsize=8)  # A tree is many times larger than its summary.
def _placed(code: str, piece: Parsed) -> Callable[[int], Ranges]:
    tree = _parse(code)
    assert tree is not None
    record: list[tuple[Node, Node]] = []
    Lowerer(piece, record).block(tree.body)
    positions = Positions(code)
    return lambda index: positions.of(*record[index])


def may_misplace(code: str) -> bool:
    """Before 3.12, Python gives wrong positions within an f-string of several lines."""
    return sys.version_info < (3, 12) and _LONG_FORMAT_STRING.search(code) is not None


def _parse(code: str) -> ast.Module | None:
    if exceeded_limit(code):
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Invalid escapes are the checked file's business.
        try:
            return ast.parse(code)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
