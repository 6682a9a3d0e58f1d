"""Values with equal keys are taken to be equal, so a key must tell apart whatever can differ."""

import pytest

from tests.flow.walking import shown

PRELUDE = """
import lib
x, y = lib.x, lib.y
class Box:
    def first(self): pass
    def second(self): pass
a, b = Box(), Box()
"""


def are_equal(folder, left, right):
    code = f"{PRELUDE}probe.show({left}, {right})"
    first, second = shown(folder, code, lambda call, value: call.identity(value))
    return first == second


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("'a'", "'a'"),
        ("x", "lib.x"),
        ("[1, x]", "[1, x]"),
        ("str(x)", "f'{x}'"),
        ("x + 1", "x + 1"),
        ("x.name[0]", "x.name[0]"),
        ("lib.f(x, k=y)", "lib.f(x, k=y)"),
        ("a.first", "a.first"),
    ],
)
def test_equal(tmp_path, left, right):
    assert are_equal(tmp_path, left, right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("1", "True"),
        ("1", "'1'"),
        ("x", "y"),
        ("x", "str(x)"),
        ("[x, y]", "[y, x]"),
        ("x - y", "y - x"),
        ("lib.f(x)", "lib.f(y)"),
        ("lib.f(x)", "lib.g(x)"),
        ("x.pop()", "x.pop()"),
        ("a", "b"),
    ],
)
def test_different(tmp_path, left, right):
    assert not are_equal(tmp_path, left, right)
